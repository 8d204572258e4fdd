"""Findings about rules that KEDA accepts, but whose server then refuses the connection."""

import re
from collections.abc import Iterator

from ..definition import prose
from ..definition.catalogue import is_true
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.unknown import Unknown, is_open
from .requirements import has, known_value, may_have

# The hosted Kafka services that take only SASL over TLS.
_SECURED_KAFKA = {
    "Event Hubs": re.compile(r"\.servicebus\.(windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)"),
    "Confluent Cloud": re.compile(r"\.confluent\.cloud"),
}
_REDIS_TLS_PORT = "6380"  # Of Azure Cache for Redis.
_NO_READING = "so it never gets a reading"


def _setting(definition: Definition, rule: Rule, key: str) -> str:
    """Return as much of a setting as is known. A host's suffix often is, when its name is not."""
    return known_value(definition, rule, key) or rule.metadata.get(key, "")


def _may_be_on(definition: Definition, rule: Rule, key: str, off: str) -> bool:
    value = rule.metadata.get(key, off)
    return value != off or is_open(rule.metadata) or may_have(definition, rule, f"auth:{key}")


def kafka_security(definition: Definition, rule: Rule) -> Iterator[Finding]:
    if rule.type not in ("kafka", "apache-kafka"):
        return
    servers = _setting(definition, rule, "bootstrapServers").lower()
    service = next((name for name, host in _SECURED_KAFKA.items() if host.search(servers)), None)
    has_sasl = _may_be_on(definition, rule, "sasl", off="none")
    missing = {}
    if not _may_be_on(definition, rule, "tls", off="disable"):
        missing["tls"] = "tls=enable"
    if not has_sasl:
        missing["sasl"] = "sasl=plaintext"
    if service and missing:
        yield Finding(
            "scaler-cannot-connect",
            f"{service} takes only SASL over TLS, and {rule.label} does not enable "
            f"{prose.listing(missing, 'or')}, {_NO_READING}.",
            f"Add {prose.listing(missing.values())} to its metadata.",
            rule.name,
            key="bootstrapServers",
        )
    elif not has_sasl and has(rule, "auth:password"):
        yield Finding(
            "scaler-cannot-connect",
            f"{rule.subject} has a password but no sasl, so KEDA connects without signing in.",
            "Add the broker's mechanism, such as sasl=plaintext, to its metadata.",
            rule.name,
            key="auth",
            mild=True,
        )


def redis_security(definition: Definition, rule: Rule) -> Iterator[Finding]:
    switch = rule.metadata.get("enableTLS")
    if not rule.type.startswith("redis") or isinstance(switch, Unknown) or is_open(rule.metadata):
        return
    address, host, port = (_setting(definition, rule, key) for key in ("address", "host", "port"))
    address = (address or f"{host}:{port}").lower()
    needs_tls = ".redis.cache." in address and address.endswith(f":{_REDIS_TLS_PORT}")
    if needs_tls and not is_true(switch) and not may_have(definition, rule, "auth:tls"):
        yield Finding(
            "scaler-cannot-connect",
            f"Port {_REDIS_TLS_PORT} of Azure Cache for Redis takes only TLS, and {rule.label} "
            f"does not enable it, {_NO_READING}.",
            "Add enableTLS=true to its metadata.",
            rule.name,
            key="metadata",
        )


CHECKS = (kafka_security, redis_security)
