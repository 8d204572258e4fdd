"""Finds a rule's namespace or account, and reads its queues, subscriptions or event hub."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from ..definition.arm import Json, dig
from ..definition.errors import InputError, NotFoundError, PlanError, UsageError
from ..definition.observed import Entity, Gap
from ..definition.places import STORAGE, Holder, Place, Service
from ..definition.units import LARGEST_NUMBER, parse_duration
from .client import Arm, cause_of
from .metrics import Query

# A 404 that is about the request, and says nothing of the entity.
_NOT_ABOUT_IT = (None, "InvalidResourceType", "NoRegisteredProviderFound", "ResourceGroupNotFound")
# What Go reads differently, and repeats within repeats, which Go runs quickly and Python may not.
_NOT_PORTABLE = re.compile(r"\[:|\{,|[*+?}|].*\)[*+{]")
_MOST_REPEATS = 4


class UnreadError(InputError):
    """The text is the reason alone."""

    def __init__(self, reason: str, permission: str | None = None) -> None:
        super().__init__(reason)
        self.permission = permission

    def gap(self, subject: str) -> Gap:
        return Gap(subject, str(self), self.permission)


def fetch_holder(arm: Arm, service: Service, holder: Holder | None) -> Json:
    """Its document, which has its ID."""
    permission = f"{service.type}/read"
    if holder is None:
        raise UnreadError(f"the rule does not name its {service.noun}; give --namespace NAME")
    try:
        if holder.id:
            return {**arm.get(quote(holder.id, "/()"), service.api_version), "id": holder.id}
        path = f"/subscriptions/{quote(arm.subscription, '')}/providers/{service.type}"
        listed = arm.get_all(path, service.api_version)
    except PlanError as error:
        raise UnreadError(cause_of(error), permission) from None
    for document in listed:
        found = Holder.of(str(document.get("id")))
        if found and found.id and found.name == holder.name:
            return {**document, "id": found.id}
    # The list has only what this login may read, so this is no sign that it does not exist.
    raise UnreadError(
        f"{service.noun} '{holder.name}' is not among those that you can read in this "
        "subscription; if it is in another, give its ID with --namespace",
        permission,
    )


def refuses_keys(holder: Json) -> bool:
    settings = dig(holder, "properties")
    return (
        dig(settings, "disableLocalAuth") is True or dig(settings, "allowSharedKeyAccess") is False
    )


def list_path(place: Place, holder_id: str) -> str:
    if place.service is STORAGE:
        return f"{holder_id}/queueServices/default/queues"
    if place.topic:
        return f"{holder_id}/topics/{_segment(place.topic)}/subscriptions"
    return f"{holder_id}/{'eventhubs' if place.kind == 'event hub' else 'queues'}"


def scope_of(place: Place, holder_id: str) -> str:
    """The narrowest resource that holds all that the rule reads."""
    path = list_path(place, holder_id)
    if place.is_pattern or not place.name:
        return path.rpartition("/")[0] if place.topic else holder_id
    return f"{path}/{_segment(place.name)}"


def fetch_entities(arm: Arm, place: Place, holder_id: str) -> list[Entity]:
    """Empty only if Azure says that there is none."""
    if not place.name:
        raise UnreadError(f"the rule's metadata does not name its {place.kind}")
    path, version = list_path(place, holder_id), place.service.api_version
    pattern = _pattern(place.name) if place.is_pattern else None
    names = [place.topic or "topic", *[place.name] * (not pattern)]
    if any(name.strip(".") == "" or "$" in name for name in names):
        raise UnreadError(f"Azure Resource Manager has no {place.kind} by such a name")
    try:
        if not pattern:
            path = scope_of(place, holder_id)
            return [_entity(arm.get(quote(path, "/()%"), version), place.name, path)]
        listed = arm.get_all(quote(path, "/()%"), version)
    except PlanError as error:
        if isinstance(error, NotFoundError) and error.code not in _NOT_ABOUT_IT and not pattern:
            return []
        steps = list_path(place, "").split("/")[1::2]
        raise UnreadError(cause_of(error), "/".join([place.service.type, *steps, "read"])) from None
    named = ((_plain(str(document.get("name"))), document) for document in listed)
    return [
        _entity(document, name, f"{path}/{_segment(name)}")
        for name, document in named
        if pattern.fullmatch(name)  # KEDA takes a name only if all of it matches.
    ]


def entity_query(
    place: Place, holder_id: str, entities: Sequence[Entity], metric: str, aggregation: str
) -> Query:
    """Azure Monitor knows queues, topics and hubs, but not subscriptions."""
    splits = place.is_pattern and not place.topic
    name = str(place.topic or place.name)
    names = {_plain(text).lower() for text in ([e.name for e in entities] if splits else [name])}

    def keep(value: str | None) -> bool:
        return not splits if value is None else _plain(value).lower() in names

    path = quote(holder_id, "/()")
    return Query(path, metric, aggregation, "EntityName", None if splits else name, keep)


def _segment(name: str) -> str:
    """Azure Resource Manager writes the slash of an entity's name as a tilde."""
    return quote(name.replace("/", "~"), "")


def _plain(name: str) -> str:
    return name.replace("~", "/")


def _pattern(text: str) -> re.Pattern[str]:
    try:
        if not _NOT_PORTABLE.search(text) and len(re.findall(r"\.[*+]", text)) <= _MOST_REPEATS:
            return re.compile(text, re.ASCII)
    except (re.error, OverflowError, RecursionError):
        pass
    raise UnreadError("its regular expression cannot be run here as KEDA runs it")


def _entity(document: Json, name: str, path: str) -> Entity:
    properties = dig(document, "properties")
    counts = dig(properties, "countDetails")
    try:
        lock = parse_duration(str(dig(properties, "lockDuration"))) or None
    except UsageError:
        lock = None
    status = dig(properties, "status")
    return Entity(
        name,
        path,
        count_of(dig(counts, "activeMessageCount")),
        count_of(dig(counts, "deadLetterMessageCount")),
        count_of(dig(counts, "scheduledMessageCount")),
        lock,
        dig(properties, "requiresSession") is True,
        status if isinstance(status, str) else None,
        bool(dig(properties, "forwardTo")),
        count_of(dig(properties, "partitionCount")) or None,
        dig(properties, "createdAt"),
    )


def count_of(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value <= LARGEST_NUMBER else None
