"""Findings that are particular to one service: Service Bus, Event Hubs, Storage and RabbitMQ."""

import re
from collections.abc import Iterator

from ..definition import prose
from ..definition.arm import dig
from ..definition.attachments import services_in, variables_of
from ..definition.catalogue import is_true
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.unknown import Unknown, is_open, known_parts
from .metadata import STOPS_ALL
from .requirements import IDENTITY, is_set, may_have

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
_STRATEGIES = ("blobMetadata", "azureFunction", "goSdk", "dapr")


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
        value = rule.metadata.get(key, "")
        if re.search("[./]", "".join(known_parts(value))) or _ENDPOINT.fullmatch(value):
            host = _HOST.fullmatch(value)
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
        f"unread, and the {resource.kind} stays at one for each partition"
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


def rabbitmq_mode(_definition: Definition, rule: Rule) -> Iterator[Finding]:
    metadata = rule.metadata
    if rule.type != "rabbitmq" or is_open(metadata):
        return
    if is_set(rule, "value") and not {"mode", "queueLength"} & metadata.keys():
        message = f"{rule.subject} has a value but no mode, {STOPS_ALL}."
        yield Finding("metadata-invalid", message, "Add mode=QueueLength.", rule.name, key="value")
    protocol, mode = metadata.get("protocol", "auto"), metadata.get("mode", "QueueLength")
    if (metadata.get("host", "") if protocol == "auto" else protocol).startswith("amqp"):
        keys = [key for key in ("useRegex", "excludeUnacknowledged") if is_true(metadata.get(key))]
        keys += ["mode"] * (mode != "QueueLength" and not isinstance(mode, Unknown))
        if keys:
            yield Finding(
                "metadata-invalid",
                f"The {keys[0]} of {rule.label} needs the management API, not AMQP, {STOPS_ALL}.",
                "Set protocol to http, and point the host at the management port.",
                rule.name,
                key=keys[0],
            )


CHECKS = (servicebus_entity, host_for_name, other_service, checkpoint_strategy, rabbitmq_mode)
