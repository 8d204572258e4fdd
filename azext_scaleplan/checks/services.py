"""Findings that are particular to one scaler, from what its source code in KEDA accepts."""

import re
from collections.abc import Iterator

from ..definition import prose
from ..definition.arm import dig, reach
from ..definition.attachments import services_in, variables_of
from ..definition.catalogue import is_true
from ..definition.credentials import is_printable
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.unknown import Unknown, is_open, known_parts
from .metadata import STOPS_ALL
from .requirements import FROM_ENV, IDENTITY, has, is_set, known_value, may_have

_SERVICES = {
    "azure-servicebus": "Service Bus",
    "azure-eventhub": "Event Hubs",
    "azure-queue": "Storage queues",
}
# Keys that only a rule for that service would have.
_OWN_KEYS = {
    "azure-servicebus": ("namespace", "topicName", "subscriptionName"),
    "azure-eventhub": ("eventHubName", "eventHubNamespace", "consumerGroup"),
    "azure-queue": ("accountName",),
}
_BARE_NAMES = {
    "azure-servicebus": ("namespace",),
    "azure-eventhub": ("eventHubNamespace", "storageAccountName"),
    "azure-queue": ("accountName",),
    "azure-blob": ("accountName",),
}
_HOST = re.compile(r"(?:\w+://)?([A-Za-z0-9-]{1,50})\.[A-Za-z0-9.:/-]+")
# The property of a namespace or an account, as a template refers to it.
_ENDPOINT = re.compile(
    r"\{reference .*\.(serviceBusEndpoint|primaryEndpoints\.\w+)\}", re.IGNORECASE
)
_WILDCARD = re.compile(r"[\w./-]*\*[\w./*-]*")
_STRATEGIES = ("blobMetadata", "azureFunction", "goSdk", "dapr")
# go-autorest's EnvironmentFromName, in lower case.
_CLOUD = re.compile("private|azure(china|german|public|stack|usgovernment)?cloud|azureusgovernment")
_HOSTS_AND_PORTS = r"([^\s,/]+:[0-9]+(\s*,\s*|$))+", "a list of HOST:PORT"
_REDIS_FORMS = (
    ("address", _HOSTS_AND_PORTS[0], "HOST:PORT"),
    ("addresses", *_HOSTS_AND_PORTS),
    ("host", r"(?![^:]*:[0-9]+$)[^/]+", "a host name alone"),
    ("port", "[0-9, ]+", "a number"),
)
# For each scaler: a key, the pattern that its value must fit, and that pattern in words.
_FORMS = {
    "azure-queue": [("queueName", "[a-z0-9-]+", "a name of lower-case letters, digits and -")],
    "azure-pipelines": [("organizationURL", "https?://.*[^/]", "a URL with no / at its end")],
    "github-runner": [
        ("owner", "[^/]+", "the name of an account alone"),
        ("repos", "[^/]+", "a list of repository names without their owner"),
        ("githubApiURL", r"(?!https://github\.com)https?://.+", "the URL of GitHub's API"),
    ],
    "kafka": [
        ("bootstrapServers", *_HOSTS_AND_PORTS),
        ("partitionLimitation", "[0-9, -]+", "a list such as 1,2,10-20"),
        ("version", r"0(\.[0-9]+){3}|[1-9][0-9]*(\.[0-9]+){2}", "a version such as 2.8.0"),
    ],
    "rabbitmq": [("host", "(amqp|http)s?://.+", "a URL that starts with amqp(s) or http(s)")],
    "redis": _REDIS_FORMS,
    "redis-streams": _REDIS_FORMS,
}


def servicebus_entity(_definition: Definition, rule: Rule) -> Iterator[Finding]:
    if rule.type != "azure-servicebus":
        return
    keys = ("queueName", "topicName", "subscriptionName")
    certain = [key for key in keys if is_set(rule, key)]
    possible = [key for key in keys if key in rule.metadata or is_open(rule.metadata)]
    if len(certain) > 1 and "queueName" in certain:
        problem = f"sets {prose.listing(certain)} together"
    elif "queueName" in possible or len(possible) == 2:
        return
    elif possible:
        problem = f"has {possible[0]} but no {keys[1] if possible[0] == keys[2] else keys[2]}"
    else:
        problem = "names no queue or topic"
    yield Finding(
        "servicebus-entity-invalid",
        f"{rule.subject} {problem}, {STOPS_ALL}.",
        "Give either queueName alone, or topicName with subscriptionName.",
        rule.name,
        key=possible[-1] if possible else "metadata",
    )


def host_for_name(definition: Definition, rule: Rule) -> Iterator[Finding]:
    # With a connection string, the scaler does not read these keys.
    for key in _BARE_NAMES.get(rule.type, ()) if may_have(definition, rule, IDENTITY) else ():
        value = rule.metadata.get(key) or known_value(definition, rule, key) or ""
        if re.search("[./]", "".join(known_parts(value))) or _ENDPOINT.fullmatch(value):
            host = is_printable(value, key, definition.resource) and _HOST.fullmatch(value)
            yield Finding(
                "namespace-is-hostname",
                f"{key} of {rule.label} is an address. KEDA adds the domain itself, so it looks "
                "up a host that does not exist and never gets a reading.",
                f"Set it to '{host[1]}'." if host else "Give the resource's bare name.",
                rule.name,
                key=key,
            )


def other_service(definition: Definition, rule: Rule) -> Iterator[Finding]:
    if rule.type not in _SERVICES:
        return
    for evidence, services in _clues(definition, rule):
        # Event Hubs has the same endpoints as Service Bus.
        alike = rule.type == "azure-eventhub" and "azure-servicebus" in services
        if rule.type in services or alike:
            return
        if services:
            yield Finding(
                "wrong-scaler-type",
                f"{rule.subject} reads {_SERVICES[rule.type]}, but {evidence} points to "
                f"{_SERVICES[services[0]]}. If so, it never gets a reading.",
                f"Use a custom rule of type {services[0]}.",
                rule.name,
            )
            return


def _clues(definition: Definition, rule: Rule) -> Iterator[tuple[str, tuple[str, ...]]]:
    resource = definition.resource
    for entry in rule.written.auth or ():
        if entry.get("triggerParameter") == "connection":
            name = entry.get("secretRef", "")
            yield "its secret", resource.secrets.known.get(name) or services_in(name)
    if name := rule.metadata.get("connectionFromEnv"):
        yield "its variable", variables_of(resource.containers).known.get(name) or services_in(name)
    for service in (rule.type, *_OWN_KEYS):
        if key := next((key for key in _OWN_KEYS[service] if key in rule.metadata), None):
            yield f"its key {key}", (service,)


def checkpoint_strategy(definition: Definition, rule: Rule) -> Iterator[Finding]:
    strategy = rule.metadata.get("checkpointStrategy")
    if rule.type != "azure-eventhub" or isinstance(strategy, Unknown) or is_open(rule.metadata):
        return
    resource, container = definition.resource, rule.metadata.get("blobContainer")
    fix = "Set checkpointStrategy to blobMetadata, which current SDKs use"
    fix += "." if container else ", and blobContainer to the consumer's checkpoint container."
    runs_functions = _runs_functions(definition, rule)
    if strategy is None:
        if not container and runs_functions:
            return
        layout = "retired SDKs" if container else "Azure Functions"
        problem = f"has no checkpointStrategy, so KEDA expects the checkpoints of {layout}"
    elif strategy not in _STRATEGIES:
        problem = f"has a checkpointStrategy that is not {prose.listing(_STRATEGIES, 'or')}"
    elif strategy != "azureFunction" and not container:
        problem = f"has the checkpointStrategy {strategy} but no blobContainer"
        fix = "Set blobContainer to the consumer's checkpoint container."
    elif strategy == "dapr" and not resource.dapr and resource.extent != "partial":
        problem = "expects the checkpoints of Dapr, which is not enabled"
    elif strategy == "goSdk" and resource.dapr:
        problem = "has the checkpointStrategy goSdk, but Dapr keeps its checkpoints elsewhere"
        fix = "If Dapr reads the hub, use blobMetadata from Dapr 1.10 on, or dapr before that."
    elif strategy in ("goSdk", "dapr") and runs_functions:
        problem = f"has the checkpointStrategy {strategy}, but the app runs Azure Functions"
    elif strategy == "azureFunction" and container and not runs_functions:
        if isinstance(container, Unknown) or container == "azure-webjobs-eventhub":
            return
        problem = "expects the checkpoints of Azure Functions, and ignores its blobContainer"
    else:
        return
    most = definition.settings["maxReplicas"]
    yield Finding(
        "eventhub-checkpoint-mismatch",
        f"{rule.subject} {problem}. Where it finds no checkpoint, every retained event counts as "
        f"unread, and the {resource.kind} stays at one replica for each partition"
        f"{f', up to {most:,}' if most else ''}.",
        fix,
        rule.name,
        key="checkpointStrategy",
    )


def _runs_functions(definition: Definition, rule: Rule) -> bool:
    containers = definition.resource.containers
    names = [*variables_of(containers).known, *(dig(item, "image") for item in containers)]
    names += [rule.metadata.get("storageConnectionFromEnv")]
    names += [entry.get("secretRef") for entry in rule.written.auth or ()]
    return definition.resource.is_function_app or any(
        re.search("azurewebjobs|functions?_|azure-functions", str(name), re.I) for name in names
    )


def rabbitmq_mode(definition: Definition, rule: Rule) -> Iterator[Finding]:
    metadata = rule.metadata
    if rule.type != "rabbitmq" or is_open(metadata):
        return
    if is_set(rule, "value") and not {"mode", "queueLength"} & metadata.keys():
        message = f"{rule.subject} has a value but no mode, {STOPS_ALL}."
        yield Finding("metadata-invalid", message, "Add mode=QueueLength.", rule.name, key="value")
    host = known_value(definition, rule, "host") or metadata.get("host", "")
    protocol, mode = metadata.get("protocol", "auto"), metadata.get("mode", "QueueLength")
    if (host if protocol == "auto" else protocol).startswith("amqp"):
        keys = [key for key in ("useRegex", "excludeUnacknowledged") if is_true(metadata.get(key))]
        if mode != "QueueLength" and not isinstance(mode, Unknown):
            keys.append("mode")
        if known_value(definition, rule, "timeout") not in (None, "0"):
            keys.append("timeout")
        if keys:
            yield Finding(
                "metadata-invalid",
                f"The {keys[0]} of {rule.label} needs the management API, not AMQP, {STOPS_ALL}.",
                "Set protocol to http, and point the host at the management port.",
                rule.name,
                key=keys[0],
            )


def servicebus_pattern(definition: Definition, rule: Rule) -> Iterator[Finding]:
    if rule.type != "azure-servicebus" or isinstance(rule.metadata.get("useRegex"), Unknown):
        return
    for key in ("queueName", "subscriptionName"):
        name = known_value(definition, rule, key) or ""
        if has(rule, "useRegex=true") and not _is_go_pattern(name):
            problem = f"is not a regular expression that Go accepts, {STOPS_ALL}"
            fix = "Write a pattern such as orders-.*, with no look-around."
        elif (
            not has(rule, "useRegex=true")
            and _WILDCARD.fullmatch(name)
            and not is_open(rule.metadata)
        ):
            problem = "has a *, which no name can have, so the rule never gets a reading"
            fix = "Set useRegex to true and write a pattern such as orders-.*, or give one name."
        else:
            continue
        message = f"{key} of {rule.label} {problem}."
        yield Finding("servicebus-entity-invalid", message, fix, rule.name, key=key)


def _is_go_pattern(text: str) -> bool:
    # Python reads neither these escapes nor these classes as Go does.
    common = re.sub(r"\\[pP]\{\w+\}|\\[pPzQE]|\[:\w+:\]|(?<=\()\?<\w+>", "x", text)
    try:
        re.compile(common)
    except (re.error, OverflowError, RecursionError):
        return False
    return not re.search(r"\(\?<?[=!]", common)


def unnamed_event_hub(definition: Definition, rule: Rule) -> Iterator[Finding]:
    if rule.type != "azure-eventhub" or may_have(definition, rule, IDENTITY):
        return
    connection = known_value(definition, rule, "connection") or ""
    named = any(may_have(definition, rule, f"eventHubName{end}") for end in ("", FROM_ENV))
    if connection.startswith("Endpoint=") and "EntityPath" not in connection and not named:
        yield Finding(
            "metadata-invalid",
            f"Neither {rule.label} nor its connection string names an event hub, {STOPS_ALL}.",
            "Add eventHubName to its metadata.",
            rule.name,
            key="metadata",
        )


def azure_cloud(definition: Definition, rule: Rule) -> Iterator[Finding]:
    has_identity = has(rule, "cloud") and may_have(definition, rule, IDENTITY)
    if rule.type not in _SERVICES or (rule.type == "azure-servicebus" and not has_identity):
        return
    cloud = (known_value(definition, rule, "cloud") or "AzurePublicCloud").lower()
    if cloud == "private" and not may_have(definition, rule, "endpointSuffix"):
        problem, fix = "is Private but there is no endpointSuffix", "Add endpointSuffix."
    elif not _CLOUD.fullmatch(cloud):
        problem = "names no Azure cloud"
        fix = "Use AzurePublicCloud, AzureUSGovernmentCloud, AzureChinaCloud or Private."
    else:
        return
    message = f"cloud of {rule.label} {problem}, {STOPS_ALL}."
    yield Finding("metadata-invalid", message, fix, rule.name, key="cloud")


def malformed_setting(definition: Definition, rule: Rule) -> Iterator[Finding]:
    for key, pattern, form in _FORMS.get(rule.type, ()):
        value = known_value(definition, rule, key)
        if value and not re.fullmatch(pattern, value):
            message = f"{key} of {rule.label} is not {form}, so the rule never gets a reading."
            yield Finding("metadata-invalid", message, "Write it in that form.", rule.name, key=key)


def resource_rule_settings(definition: Definition, rule: Rule) -> Iterator[Finding]:
    if rule.scaler.kind != "utilization" or definition.is_job:
        return
    names = [reach(container, "name") for container in definition.resource.containers]
    wanted = known_value(definition, rule, "containerName")
    if wanted and names and all(type(name) is str for name in names) and wanted not in names:
        yield Finding(
            "metadata-invalid",
            f"containerName of {rule.label} names no container, so the rule never gets a reading.",
            f"Name one of: {prose.candidates(names)}.",
            rule.name,
            key="containerName",
        )
    if not may_have(definition, rule, "type") and "metricType" not in rule.metadata:
        yield Finding(
            "metadata-invalid",
            f"{rule.subject} has no type in its metadata, and KEDA has no default for it.",
            "Add type=Utilization.",
            rule.name,
            key="metadata",
            mild=True,  # Container Apps translates the type, and may supply one.
        )


CHECKS = (
    servicebus_entity,
    servicebus_pattern,
    host_for_name,
    other_service,
    azure_cloud,
    unnamed_event_hub,
    checkpoint_strategy,
    rabbitmq_mode,
    malformed_setting,
    resource_rule_settings,
)
