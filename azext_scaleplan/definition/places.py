"""Where in Azure a rule reads: a queue, a subscription or an event hub, and what holds it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .arm import dig
from .catalogue import is_true
from .credentials import is_credential
from .errors import UsageError
from .model import Definition, Rule


class Role(NamedTuple):
    name: str
    # The IDs of that role and of the wider built-in ones that also do.
    accepted: tuple[str, ...]


class Service(NamedTuple):
    # The resource type that holds the entities, what people call it, and the key that names it.
    type: str
    noun: str
    key: str
    # Stable versions that every cloud has.
    api_version: str
    role: Role


# The IDs are those of Azure's built-in roles reference.
SERVICE_BUS = Service(
    "Microsoft.ServiceBus/namespaces",
    "namespace",
    "namespace",
    "2024-01-01",
    Role(
        "Azure Service Bus Data Receiver",
        ("4f6d3b9b-027b-4f4c-9142-0e5a2a2247e0", "090c5cfd-751d-490a-894a-3ce6f1109419"),
    ),
)
EVENT_HUBS = Service(
    "Microsoft.EventHub/namespaces",
    "namespace",
    "eventHubNamespace",
    "2024-01-01",
    Role(
        "Azure Event Hubs Data Receiver",
        ("a638d3c7-ab3a-418d-83e6-5f17a39d4fde", "f526a384-b230-433a-b45c-95f59c4a2dec"),
    ),
)
STORAGE = Service(
    "Microsoft.Storage/storageAccounts",
    "storage account",
    "accountName",
    "2023-01-01",
    Role(
        "Storage Queue Data Reader",
        ("19e7f393-937e-4f77-808e-94535e297925", "974c5e8b-45b9-4653-ba55-5f855dd0fb88"),
    ),
)
CHECKPOINT_ROLE = Role(
    "Storage Blob Data Reader",
    (
        "2a2b9908-6ea1-4ae2-8e65-a410df84e7d1",
        "ba92f5b4-2d11-453d-a403-e96b0029c9fe",
        "b7e6dc6d-f1e8-4753-8033-0f276bb0955b",
    ),
)
SERVICES = {"azure-servicebus": SERVICE_BUS, "azure-eventhub": EVENT_HUBS, "azure-queue": STORAGE}

_NAME = r"[A-Za-z0-9][A-Za-z0-9-]{0,62}"
_HOLDER_ID = re.compile(
    rf"(/subscriptions/[\w-]+/resourceGroups/[\w()-][\w().-]*/providers/([\w.]+/\w+)/({_NAME}))/?",
    re.IGNORECASE,
)
_HOST = re.compile(rf"(?:\w+://)?({_NAME})(?:\.[A-Za-z0-9.-]+(?::443)?/?)?")
_IN_CONNECTION = re.compile(rf"(?:Endpoint=sb://|AccountName=)({_NAME})", re.IGNORECASE)


class Holder(NamedTuple):
    """A namespace or a storage account. Its ID and type are known if the user gave the ID."""

    name: str
    id: str | None = None
    type: str | None = None

    @classmethod
    def of(cls, text: str | None) -> "Holder | None":
        """Read a name, a host name or an ID."""
        if match := _HOLDER_ID.fullmatch(text or ""):
            return cls(match[3].lower(), match[1], match[2].lower())
        match = _HOST.fullmatch(text or "")
        return cls(match[1].lower()) if match else None

    def fits(self, service: Service) -> bool:
        return self.type in (None, service.type.lower())


@dataclass(frozen=True)
class Namespaces:
    """What --namespace says, by rule name; None stands for every rule that needs it."""

    by_rule: Mapping[str | None, Holder] = field(default_factory=dict)
    # Whether it was said of several apps at once, so that it may not be meant for each.
    shared: bool = False

    def require_used(self, definition: Definition) -> None:
        for name, holder in self.by_rule.items():
            rules = [rule for rule in definition.rules if name in (None, rule.name)]
            if not any(r.type in SERVICES and holder.fits(SERVICES[r.type]) for r in rules):
                raise UsageError(
                    f"--namespace fits no rule{f' named {name!r}' if name else ''}. It is for "
                    "Service Bus, Event Hubs and Storage queue rules, and an ID must be of the "
                    "rule's service."
                )

    def located(self, holder: Holder, service: Service) -> Holder:
        """Return the holder with its ID, if that was given."""
        given = (item for item in self.by_rule.values() if item.id and item.fits(service))
        return next((item for item in given if item.name == holder.name), holder)


@dataclass(frozen=True)
class Place:
    service: Service
    kind: Literal["queue", "subscription", "event hub"]
    # None where a connection string hides it.
    holder: Holder | None
    name: str | None
    topic: str | None = None
    is_pattern: bool = False
    # A connection string may lead somewhere other than the holder.
    certain: bool = True
    # Whether it took --namespace to find the holder.
    from_flag: bool = False
    # The pricing tier of the holder in lower case, once it has been read.
    tier: str | None = None

    @property
    def label(self) -> str:
        topic = f" of topic '{self.topic}'" if self.topic else ""
        if self.is_pattern:
            return f"the {self.kind}s{topic} that match '{self.name}'"
        return f"{self.kind} '{self.name}'{topic}" if self.name else f"the {self.kind}"

    @property
    def holder_label(self) -> str:
        noun = self.service.noun
        return f"{noun} '{self.holder.name}'" if self.holder else f"its {noun}"

    def is_same(self, other: "Place") -> bool:
        """Return whether both may be the same entity."""
        mine, theirs = (
            (place.service, place.kind, str(place.name).lower(), str(place.topic).lower())
            for place in (self, other)
        )
        holders = {place.holder.name for place in (self, other) if place.holder}
        return mine == theirs and len(holders) < 2


def identity_of(rule: Rule) -> str | None:
    """Return the rule's identity in lower case. KEDA prefers it to a connection string."""
    identity = (rule.written.identity or "none").lower()
    return None if identity == "none" else identity


def place_of(definition: Definition, rule: Rule, namespaces: Namespaces) -> Place | None:
    """Return where the rule reads, or None if that is not an Azure resource that we can read."""
    if not (service := SERVICES.get(rule.type)):
        return None
    holder, certain, from_flag = _holder(definition, rule, service, namespaces)
    if holder and (located := namespaces.located(holder, service)).id and not holder.id:
        holder, from_flag = located, True
    kind: Literal["queue", "subscription", "event hub"] = "queue"
    name, topic = setting_of(definition, rule, "queueName"), None
    if service is EVENT_HUBS:
        kind, name = "event hub", setting_of(definition, rule, "eventHubName")
    elif service is SERVICE_BUS and not name:
        kind, topic = "subscription", setting_of(definition, rule, "topicName")
        name = topic and setting_of(definition, rule, "subscriptionName")
    is_pattern = service is SERVICE_BUS and bool(name) and is_true(rule.metadata.get("useRegex"))
    return Place(
        service,
        kind,
        holder,
        name,
        topic=topic,
        is_pattern=is_pattern,
        certain=certain,
        from_flag=from_flag,
    )


def setting_of(definition: Definition, rule: Rule, key: str) -> str | None:
    """Return a name from the metadata or the variable that it points to, never a credential."""
    value = rule.metadata.get(key) or _variable(definition, rule.metadata.get(f"{key}FromEnv"))
    return None if is_credential(key, value) else value


def _variable(definition: Definition, name: str | None) -> str | None:
    containers = definition.resource.containers
    entries = dig(containers[0], "env") if containers and name else None
    for entry in entries if isinstance(entries, list) else ():
        if dig(entry, "name") == name and isinstance(value := dig(entry, "value"), str):
            return value
    return None


def _holder(
    definition: Definition, rule: Rule, service: Service, namespaces: Namespaces
) -> tuple[Holder | None, bool, bool]:
    """Return the holder, whether it is certain, and whether the flag gave it."""
    written = Holder.of(setting_of(definition, rule, service.key))
    if identity_of(rule):
        return written, True, False
    if not (secrets := _connection_secrets(rule)):
        text = _variable(definition, rule.metadata.get("connectionFromEnv"))
        if inline := _IN_CONNECTION.search(text or rule.metadata.get("connection", "")):
            return Holder(inline[1].lower()), True, False
    named, general = (namespaces.by_rule.get(key) for key in (rule.name, None))
    if named and named.fits(service):
        return named, not namespaces.shared, True
    if general and general.fits(service) and not (written and namespaces.shared):
        # One name cannot be sure to hold for rules with different connection strings.
        alike = all(
            _connection_secrets(other) == secrets
            and other.metadata.get("connectionFromEnv") == rule.metadata.get("connectionFromEnv")
            for other in definition.rules
            if other.type == rule.type
            and not identity_of(other)
            and other.name not in namespaces.by_rule
        )
        if alike or not written:
            return general, alike and not namespaces.shared, True
    # Beside a connection string KEDA ignores the key, but people mostly keep it true.
    return written, False, False


def _connection_secrets(rule: Rule) -> list[object]:
    entries = rule.written.auth or ()
    return [
        item.get("secretRef") for item in entries if item.get("triggerParameter") == "connection"
    ]
