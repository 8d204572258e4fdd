"""The proposed scale block, for the user's own YAML, Bicep or Terraform."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from ..apply.differences import replica_differences
from ..definition.arm import Json, RuleBlock, unwrap
from ..definition.credentials import MASK, masked
from ..definition.errors import InputError
from ..definition.model import Definition

# For a credential, or a value that the source leaves to the deployment.
YOURS = "<YOURS>"
# hashicorp/terraform-provider-azurerm 5.2.0, internal/services/containerapps.
_MOST_AZURERM_REPLICAS = 300
_AZURERM_RULE_TYPES = """
    activemq artemis-queue aws-cloudwatch aws-dynamodb aws-dynamodb-streams aws-kinesis-stream
    aws-sqs-queue azure-app-insights azure-blob azure-data-explorer azure-eventhub
    azure-log-analytics azure-monitor azure-pipelines azure-queue azure-servicebus cassandra cpu
    cron datadog elasticsearch external external-push gcp-pubsub gcp-stackdriver gcp-storage
    github-runner graphite http huawei-cloudeye ibmmq influxdb kafka kubernetes-workload liiklus
    memory metrics-api mongodb mssql mysql nats-jetstream new-relic openstack-metric
    openstack-swift postgresql predictkube prometheus pulsar rabbitmq redis redis-cluster
    redis-cluster-streams redis-sentinel redis-sentinel-streams redis-streams selenium-grid
    solace-event-queue stan tcp
""".split()  # noqa: SIM905
_AZURERM_APP_PLACE = "These replace the limits and rules in the template of azurerm_container_app."
_AZURERM_JOB_PLACE = "This replaces scale in event_trigger_config of azurerm_container_app_job."
_TERRAFORM_NAMES = {
    "minReplicas": "min_replicas",
    "maxReplicas": "max_replicas",
    "minExecutions": "min_executions",
    "maxExecutions": "max_executions",
    "pollingInterval": "polling_interval_in_seconds",
    "cooldownPeriod": "cooldown_period_in_seconds",
}
_OUTSIDE = ("cpu", "memory", "terminationGracePeriodSeconds", "replicaTimeout")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\"}


def snippet(before: Definition, after: Definition, language: str) -> str:
    """Return the scale block of `after` in "yaml", "bicep" or "terraform", with notes above it."""
    outside = [(item.setting, item.after) for item in replica_differences(before, after)]
    return _snippet(
        masked(after.resource.scale, "scale", after.resource), after.is_job, outside, language
    )


def snippet_of(result: Json, language: str) -> str:
    outside = [(c["setting"], c["to"]) for c in result["changes"] if c["setting"] in _OUTSIDE]
    return _snippet(result["scale"], result["proposed"]["kind"] == "job", outside, language)


def _snippet(shown: Json, is_job: bool, outside: list[tuple[str, Any]], language: str) -> str:
    scale = _filled(shown)
    if not isinstance(scale.get("rules", []), list) or YOURS in scale.get("rules", []):
        raise InputError("--emit needs every rule, and the source leaves some to the deployment.")
    scale = {key: scale[key] for key in (*_TERRAFORM_NAMES, *scale) if key in scale}
    if "rules" in scale:
        scale["rules"] = scale.pop("rules")
    place = "properties.configuration.eventTriggerConfig" if is_job else "properties.template"
    notes = [f"This replaces the scale block in {place}."]
    if language == "yaml":
        lines = _yaml(scale)
    elif language == "bicep":
        lines = list(_bicep("scale: ", scale))
    elif refused := _refused_by_azurerm(scale, is_job):
        lines = list(_hcl_object("scale = ", scale))
        notes.insert(0, f"The azurerm provider refuses {refused}, so this is for azapi_resource.")
    else:
        notes = [_AZURERM_JOB_PLACE if is_job else _AZURERM_APP_PLACE]
        if scale.get("cooldownPeriod") == 0:
            scale["cooldownPeriod"] = 1
            notes.append("The cooldown is 1 in place of 0, which that provider refuses.")
        lines = list(_terraform(scale, is_job))
    if any(YOURS in line for line in lines):
        notes.append(f"Where it says {YOURS}, keep the value or expression that you have now.")
    notes += [f"Outside this block, also set {setting} to {value}." for setting, value in outside]
    mark = "//" if language == "bicep" else "#"
    return "".join(f"{line}\n" for line in (*(f"{mark} {note}" for note in notes), *lines))


def _filled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item) for item in value]
    return YOURS if value in (None, MASK) else value


class _Dumper(yaml.SafeDumper):
    """Quotes all that is not a plain word, since YAML readers differ on what is a number."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        plain = re.fullmatch(r"[A-Za-z][\w/.-]+", data, re.ASCII)
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if plain else '"')


_Dumper.add_representer(str, _Dumper.represent_str)


def _yaml(scale: Json) -> list[str]:
    return yaml.dump({"scale": scale}, Dumper=_Dumper, sort_keys=False, width=2**20).splitlines()


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return (f"  {line}" if line else line for line in lines)


def _escaped(text: str, code: str) -> str:
    return "".join(
        _ESCAPES.get(char) or (char if " " <= char <= "~" else code.format(ord(char)))
        for char in text
    )


def _bicep_text(text: str) -> str:
    return "'" + _escaped(text, "\\u{{{:X}}}").replace("'", "\\'").replace("${", "\\${") + "'"


def _bicep(lead: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield lead + "{"
        for key, item in value.items():
            name = key if _IDENTIFIER.fullmatch(key) else _bicep_text(key)
            yield from _indented(_bicep(f"{name}: ", item))
        yield "}"
    elif isinstance(value, list):
        yield lead + "["
        for item in value:
            yield from _indented(_bicep("", item))
        yield "]"
    else:
        yield lead + (_bicep_text(value) if isinstance(value, str) else str(value).lower())


def _hcl(value: Any) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    text = _escaped(value, "\\U{:08X}").replace('"', '\\"')
    return '"' + text.replace("${", "$${").replace("%{", "%%{") + '"'


def _attributes(values: Json) -> Iterator[str]:
    """Yield the attributes lined up, as `terraform fmt` leaves them."""
    given = {key: value for key, value in values.items() if value is not None}
    width = max(map(len, given), default=0)
    return (f"{key:{width}} = {_hcl(value)}" for key, value in given.items())


def _block(name: str, *parts: Iterator[str]) -> Iterator[str]:
    yield f"{name} {{"
    for part in parts:
        yield from _indented(part)
    yield "}"


def _terraform(scale: Json, is_job: bool) -> Iterator[str]:
    def body() -> Iterator[str]:
        yield from _attributes({name: scale.get(key) for key, name in _TERRAFORM_NAMES.items()})
        for rule in scale.get("rules", []):
            yield ""
            yield from _terraform_rule(unwrap(rule, is_job))

    return _block("scale", body()) if is_job else body()


def _terraform_rule(rule: RuleBlock) -> Iterator[str]:
    auth = [
        _block(
            "authentication",
            _attributes(
                {
                    "secret_name": it.get("secretRef"),
                    "trigger_parameter": it.get("triggerParameter"),
                }
            ),
        )
        for it in rule.auth or ()
    ]
    metadata, keys = rule.metadata, set(rule.metadata)
    # The short forms have no room for an identity or for other keys.
    if rule.wrapper in ("http", "tcp") and not rule.identity and len(keys) == 1:
        if keys < {"concurrentRequests", "concurrentConnections"}:
            values = {"name": rule.name, "concurrent_requests": next(iter(metadata.values()))}
            return _block(f"{rule.wrapper}_scale_rule", _attributes(values), *auth)
    if rule.wrapper == "azureQueue" and not rule.identity and keys == {"queueName", "queueLength"}:
        length = metadata["queueLength"]
        queue = {
            "name": rule.name,
            "queue_name": metadata["queueName"],
            "queue_length": int(length) if length.isdecimal() else length,
        }
        return _block("azure_queue_scale_rule", _attributes(queue), *auth)
    identity = "System" if str(rule.identity).lower() == "system" else rule.identity
    entries = {_hcl_key(key): value for key, value in metadata.items()}
    return _block(
        "custom_scale_rule" if rule.wrapper else "rules",
        _attributes({"name": rule.name, "custom_rule_type": rule.type, "identity_id": identity}),
        _block("metadata =", _attributes(entries)),
        *auth,
    )


def _refused_by_azurerm(scale: Json, is_job: bool) -> str | None:
    maximum = scale.get("maxReplicas")
    if isinstance(maximum, int) and maximum > _MOST_AZURERM_REPLICAS:
        return f"more than {_MOST_AZURERM_REPLICAS} replicas"
    for rule in scale.get("rules", []):
        if (rule_type := unwrap(rule, is_job).type) not in _AZURERM_RULE_TYPES:
            return f"the rule type {_hcl(rule_type)}"
    return None


def _hcl_object(lead: str, value: Any, end: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        yield lead + "{"
        for key, item in value.items():
            yield from _indented(_hcl_object(f"{_hcl_key(key)} = ", item))
        yield "}" + end
    elif isinstance(value, list):
        yield lead + "["
        for item in value:
            yield from _indented(_hcl_object("", item, end=","))
        yield "]" + end
    else:
        yield lead + _hcl(value) + end


def _hcl_key(key: str) -> str:
    return key if _IDENTIFIER.fullmatch(key) else _hcl(key)
