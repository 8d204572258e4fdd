"""Fetches apps, revisions and jobs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from ..definition.arm import Json, dig
from ..definition.attachments import SYSTEM_IDENTITY
from ..definition.errors import InputError, NotFoundError, UsageError
from ..definition.prose import candidates
from ..definition.resource import Address, Resource, read_resource
from .client import Arm


@dataclass(frozen=True)
class Fetched(Resource):
    """With what only a running app or job has."""

    running_status: str | None = None
    created: str | None = None
    # The principal ID of "system", and of each user-assigned identity's ID in lower case.
    principals: Mapping[str, str] = field(default_factory=dict)


def fetch_resource(arm: Arm, address: Address) -> Resource:
    """Without a name, the only one in the group; without a group, the only one of that name."""
    address = replace(address, subscription=arm.subscription)
    if address.group and address.name:
        document = arm.get(address.path)
    else:
        document = only_one(arm.get_all(replace(address, name=None).path), address)
    resource = listed_resource(document, address)
    if not address.revision:
        return resource
    path = f"{resource.address.path}/revisions/{quote(address.revision, safe='')}"
    revision = read_resource(document := arm.get(path))
    resource = replace(resource, created=dig(document, "properties", "createdTime"))
    return as_revision(resource, replace(revision, name=revision.name or address.revision))


def as_revision(resource: Resource, revision: Resource) -> Resource:
    """A revision holds the template alone; ingress and the environment are its app's."""
    return replace(
        resource,
        name=revision.name,
        scale=revision.scale,
        containers=revision.containers,
        grace_seconds=revision.grace_seconds,
        active=revision.active,
        latest_revision=revision.name,
        superseded=(revision.scale, revision.containers) != (resource.scale, resource.containers)
        and revision.name != resource.latest_revision,
    )


def is_revision(resource: Resource) -> bool:
    """Whether it stands for one revision, and not for the app."""
    return resource.latest_revision is not None and resource.name == resource.latest_revision


def revision_documents(arm: Arm, resource: Resource) -> list[Json]:
    return arm.get_all(f"{resource.address.path}/revisions")


def fetch_revisions(arm: Arm, resource: Resource) -> list[Resource]:
    return [read_resource(item) for item in revision_documents(arm, resource)]


def listed_resource(document: Json, asked: Address) -> Fetched:
    """An app or a job as Azure returned it for that address, or in that list."""
    address = Address.from_id(dig(document, "id")) or replace(
        asked, name=asked.name or dig(document, "name"), revision=None
    )
    if document.get("id") and dig(document, "properties") is None:
        raise InputError(f"Azure's reply for {address.path} has no properties.")
    resource = read_resource({**document, "id": dig(document, "id") or address.path})
    status = dig(document, "properties", "runningStatus")
    return Fetched(
        **{**vars(resource), "address": address},
        running_status=status if isinstance(status, str) else None,
        created=dig(document, "systemData", "createdAt"),
        principals=_principals(dig(document, "identity")),
    )


def _principals(identity: Json | None) -> dict[str, str]:
    assigned = dig(identity, "userAssignedIdentities")
    holders = {**(assigned if isinstance(assigned, dict) else {}), SYSTEM_IDENTITY: identity}
    found = {name.lower(): dig(holder, "principalId") for name, holder in holders.items()}
    return {name: value for name, value in found.items() if value and isinstance(value, str)}


def only_one(found: list[Json], address: Address) -> Json:
    kind = "job" if address.is_job else "container app"
    if address.name:
        found = [item for item in found if str(item.get("name")).lower() == address.name.lower()]
        if not found:
            raise NotFoundError(f"The subscription has no {kind} named '{address.name}'.")
        places = [Address.from_id(item.get("id")) for item in found]
        names = sorted(str(place.group) for place in places if place)
        several = f"Several resource groups have a {kind} named '{address.name}'. Pick one with -g"
    else:
        if not found:
            hint = "" if address.is_job else " For a job, add --job."
            raise NotFoundError(f"Resource group '{address.group}' has no {kind}.{hint}")
        names = sorted(str(item.get("name")) for item in found)
        several = f"Resource group '{address.group}' has several {kind}s. Pick one with -n"
    if len(found) > 1:
        raise UsageError(f"{several}: {candidates(names)}.")
    return found[0]
