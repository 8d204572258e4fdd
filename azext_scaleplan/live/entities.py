"""Finds a rule's namespace or account, and reads its queues, subscriptions or event hub."""

import re
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any
from urllib.parse import quote

from ..definition.arm import Json, dig
from ..definition.errors import InputError, NotFoundError, PlanError, UsageError
from ..definition.observed import Entity, Gap
from ..definition.places import STORAGE, Holder, Place, Service
from ..definition.units import LARGEST_NUMBER, parse_duration
from .client import Arm, cause_of, permission_for
from .threads import side_by_side

# A 404 that is about the request, and says nothing of the entity.
_NOT_ABOUT_IT = (None, "InvalidResourceType", "NoRegisteredProviderFound", "ResourceGroupNotFound")
# What Go reads differently, and repeats within repeats, which Go runs quickly and Python may not.
_NOT_PORTABLE = re.compile(r"\[:|\{,|[*+?}|].*\)[*+{]")
_MOST_REPEATS = 4
# Each namespace or account takes a read to search.
_MOST_SEARCHED = 30


class UnreadError(InputError):
    """A fact that could not be read. The text is the reason alone."""

    def __init__(self, reason: str, permission: str | None = None) -> None:
        super().__init__(reason)
        self.permission = permission

    @classmethod
    def of(cls, error: PlanError, permission: str) -> "UnreadError":
        return cls(cause_of(error), permission_for(error, permission))

    def gap(self, subject: str) -> Gap:
        return Gap(subject, str(self), self.permission)


def fetch_holder(arm: Arm, service: Service, holder: Holder | None) -> Json:
    """Return the document of a namespace or storage account, which has its ID."""
    permission = f"{service.type}/read"
    if holder is None:
        raise UnreadError(f"the rule does not name its {service.noun}; give --namespace NAME")
    try:
        if holder.id:
            return {**arm.get(quote(holder.id, "/()"), service.api_version), "id": holder.id}
    except PlanError as error:
        raise UnreadError.of(error, permission) from None
    for found, document in _holders(arm, service).items():
        if found.name == holder.name:
            return {**document, "id": found.id}
    # The list has only what this login may read, so this is no sign that it does not exist.
    raise UnreadError(
        f"{service.noun} '{holder.name}' is not among those that you can read in this "
        "subscription; if it is in another, give its ID with --namespace",
        permission,
    )


def _holders(arm: Arm, service: Service) -> dict[Holder, Json]:
    """Return the namespaces or storage accounts of the subscription."""
    path = f"/subscriptions/{quote(arm.subscription, '')}/providers/{service.type}"
    try:
        listed = arm.get_all(path, service.api_version)
    except PlanError as error:
        raise UnreadError.of(error, f"{service.type}/read") from None
    named = ((Holder.of(str(document.get("id"))), document) for document in listed)
    return {holder: document for holder, document in named if holder and holder.id}


def find_holder(arm: Arm, place: Place, group: str | None) -> Holder | None:
    """Return the one holder that has the rule's entity, where a connection string hides its name.

    The app's resource group is searched first. None says that the search cannot tell.
    """
    if not place.name or place.is_pattern:
        return None

    def has_it(holder: Holder) -> bool:
        try:
            names = arm.get_all(
                quote(list_path(place, str(holder.id)), "/()%"), place.service.api_version
            )
        except NotFoundError:
            return False
        return str(place.name).lower() in (plain_name(str(it.get("name"))).lower() for it in names)

    try:
        holders = list(_holders(arm, place.service))
        near = [it for it in holders if f"/resourcegroups/{group}/".lower() in str(it.id).lower()]
        for searched in (near, holders):
            if len(searched) > _MOST_SEARCHED:
                return None
            found = list(compress(searched, side_by_side(partial(has_it, it) for it in searched)))
            if found:
                return Holder(found[0].name) if len(found) == 1 else None
    except PlanError:
        pass  # The one that could not be read may be the one.
    return None


def with_tier(place: Place, holder: Json) -> Place:
    tier = dig(holder, "sku", "tier") or dig(holder, "sku", "name")
    return replace(place, tier=tier.lower() if isinstance(tier, str) else None)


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
    """Return the narrowest resource that holds all that the rule reads."""
    path = list_path(place, holder_id)
    if place.is_pattern or not place.name:
        return path.rpartition("/")[0] if place.topic else holder_id
    return f"{path}/{_segment(place.name)}"


def fetch_entities(arm: Arm, place: Place, holder_id: str) -> list[Entity]:
    """Return what the rule reads. The list is empty only if Azure says that there is none."""
    if not place.name:
        raise UnreadError(f"the rule's metadata does not name its {place.kind}")
    path, version = list_path(place, holder_id), place.service.api_version
    pattern = _pattern(place.name) if place.is_pattern else None
    names = filter(None, [place.topic, None if pattern else place.name])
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
        raise UnreadError.of(error, _permission(place)) from None
    named = ((plain_name(str(document.get("name"))), document) for document in listed)
    return [
        _entity(document, name, f"{path}/{_segment(name)}")
        for name, document in named
        if pattern.fullmatch(name)  # KEDA takes a name only if all of it matches.
    ]


def listed_names(arm: Arm, place: Place, holder_id: str) -> list[str]:
    """Return the names of all the queues of the holder, or all the subscriptions of the topic."""
    try:
        listed = arm.get_all(quote(list_path(place, holder_id), "/()%"), place.service.api_version)
    except PlanError as error:
        raise UnreadError.of(error, _permission(place)) from None
    return [str(document.get("name")) for document in listed]


def _permission(place: Place) -> str:
    return "/".join([place.service.type, *list_path(place, "").split("/")[1::2], "read"])


def _segment(name: str) -> str:
    """Return a name as part of a path, where Resource Manager writes a slash as a tilde."""
    return quote(name.replace("/", "~"), "")


def plain_name(name: str) -> str:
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
    active = dig(counts, "activeMessageCount")
    return Entity(
        name=name,
        id=path,
        # A Storage queue has the one count, which is never below the true one.
        active=count_of(dig(properties, "approximateMessageCount") if active is None else active),
        dead_lettered=count_of(dig(counts, "deadLetterMessageCount")),
        scheduled=count_of(dig(counts, "scheduledMessageCount")),
        lock_seconds=lock,
        has_sessions=dig(properties, "requiresSession") is True,
        status=status if isinstance(status, str) else None,
        forwards=bool(dig(properties, "forwardTo")),
        partitions=count_of(dig(properties, "partitionCount")) or None,
        created=dig(properties, "createdAt"),
    )


def count_of(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value <= LARGEST_NUMBER else None
