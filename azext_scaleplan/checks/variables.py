"""Compares what a rule watches with what the container's own variables say that it reads.

Only a variable whose whole name says what it holds counts, such as QUEUE_NAME or
ServiceBus__QueueName. RESULTS_QUEUE may name a queue that the app only writes to.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..definition.arm import dig
from ..definition.attachments import values_of
from ..definition.credentials import quoted_value
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.unknown import Unknown, is_open
from .requirements import FROM_ENV, has, known_value


class _Setting(NamedTuple):
    key: str
    # What the variable's name says, in lower case and without separators.
    noun: str
    default: str | None = None
    # Without the service's name before it, the noun could mean something else.
    needs_service: bool = False


_QUEUE = _Setting("queueName", "queue")
_REDIS_DATABASE = _Setting("databaseIndex", "(db|database)(index)?", "0", needs_service=True)
# For each scaler: how variables call its service, and the settings that they may repeat.
_SETTINGS = {
    "azure-servicebus": (
        "servicebus|a?sb",
        [
            _QUEUE,
            _Setting("topicName", "topic"),
            _Setting("subscriptionName", "subscription", needs_service=True),
            _Setting("namespace", "(fullyqualified)?namespace", needs_service=True),
        ],
    ),
    "azure-queue": ("storage", [_QUEUE]),
    "azure-eventhub": (
        "eventhubs?|eh",
        [
            _Setting("eventHubName", "(eventhub|name)", needs_service=True),
            _Setting("consumerGroup", "consumergroup", "$Default"),
            _Setting("blobContainer", "(blob)?checkpoint(store|blob)?container"),
            _Setting("eventHubNamespace", "(fullyqualified)?namespace", needs_service=True),
        ],
    ),
    "kafka": (
        "kafka",
        [_Setting("topic", "topics?"), _Setting("consumerGroup", "consumergroup(id)?|groupid")],
    ),
    "rabbitmq": ("rabbit(mq)?|amqp", [_QUEUE]),
    "redis": ("redis", [_Setting("listName", "list"), _REDIS_DATABASE]),
    "redis-streams": (
        "redis",
        [_Setting("stream", "stream"), _Setting("consumerGroup", "consumergroup"), _REDIS_DATABASE],
    ),
    "azure-pipelines": ("azp", [_Setting("poolName", "pool", needs_service=True)]),
    "github-runner": ("(github|gh)?runner", [_Setting("labels", "labels")]),
}
# GitHub gives every runner these.
_IMPLIED_LABELS = {"self-hosted", "linux", "x64"}


def differs_from_container(definition: Definition, rule: Rule) -> Iterator[Finding]:
    service, settings = _SETTINGS.get(rule.type, ("", []))
    resource = definition.resource
    if not settings or is_open(rule.metadata) or has(rule, "useRegex=true"):
        return
    variables = values_of(resource.containers)
    for setting in settings:
        watched = _watched(definition, rule, setting)
        named = {name: variables[name] for name in variables if _names(name, service, setting)}
        if not watched or not named or is_open(list(named.values())) or not all(named.values()):
            continue
        name, value = next(iter(named.items()))
        # Another rule may watch the variable's source, and this one a second source.
        all_watched = {
            word
            for other in definition.rules
            if other is not rule and other.type == rule.type
            for word in _words(_watched(definition, other, setting) or value)
        }
        said = _words(*named.values()) if setting.default else _all_words(definition)
        if _words(watched) - _IMPLIED_LABELS <= said or _words(value) & all_watched:
            continue
        ours = quoted_value(watched, setting.key, resource, "one value")
        theirs = quoted_value(value, setting.key, resource, "another")
        yield Finding(
            "rule-differs-from-container",
            f"{setting.key} of {rule.label} is {ours}, but the container's {name} is {theirs}, so "
            f"the {resource.kind} may scale on work that it does not take.",
            f"Make {setting.key} and {name} agree.",
            rule.name,
            key=setting.key,
        )


def _watched(definition: Definition, rule: Rule, setting: _Setting) -> str | None:
    if setting.key in rule.metadata or setting.key + FROM_ENV in rule.metadata:
        return known_value(definition, rule, setting.key)
    return setting.default


def _names(variable: str, service: str, setting: _Setting) -> bool:
    prefix = f"((azure)?({service})){'' if setting.needs_service else '?'}"
    pattern = f"(app|worker)?{prefix}(input|source)?({setting.noun})(name)?"
    return bool(re.fullmatch(pattern, re.sub("[^a-z0-9]", "", variable.lower())))


def _words(*texts: str) -> set[str]:
    """Return the names in lists, hosts and paths, so that a namespace matches its host name."""
    return {word for text in texts for word in re.findall(r"[\w$-]+", text.lower())}


def _all_words(definition: Definition) -> set[str]:
    """Return every name that any container is given, in a variable or on its command line."""
    texts: list[str] = []
    for container in definition.resource.containers:
        texts += values_of([container]).values()
        texts += [str(dig(container, key)) for key in ("command", "args")]
    return _words(*(text for text in texts if not isinstance(text, Unknown)))


CHECKS = (differs_from_container,)
