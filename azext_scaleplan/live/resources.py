"""Fetches apps, revisions and jobs."""

from dataclasses import replace
from urllib.parse import quote

from ..definition.arm import Json, dig
from ..definition.errors import InputError, NotFoundError, UsageError
from ..definition.prose import candidates
from ..definition.resource import Address, Resource, read_resource
from .client import Arm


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
    revision = read_resource(arm.get(path))
    # A revision holds the template alone; ingress and the environment are its app's.
    return replace(
        resource,
        name=revision.name or address.revision,
        scale=revision.scale,
        containers=revision.containers,
        grace_seconds=revision.grace_seconds,
        active=revision.active,
        latest_revision=revision.name or address.revision,
        superseded=(revision.scale, revision.containers) != (resource.scale, resource.containers)
        and revision.name != resource.latest_revision,
    )


def fetch_revisions(arm: Arm, resource: Resource) -> list[Resource]:
    return [read_resource(item) for item in arm.get_all(f"{resource.address.path}/revisions")]


def listed_resource(document: Json, asked: Address) -> Resource:
    """An app or a job as Azure returned it for that address, or in that list."""
    address = Address.from_id(dig(document, "id")) or replace(
        asked, name=asked.name or dig(document, "name"), revision=None
    )
    if document.get("id") and dig(document, "properties") is None:
        raise InputError(f"Azure's reply for {address.path} has no properties.")
    resource = read_resource({**document, "id": dig(document, "id") or address.path})
    return resource if resource.address == address else replace(resource, address=address)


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
