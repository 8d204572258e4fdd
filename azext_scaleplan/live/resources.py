"""Fetches apps and jobs, and one revision of an app."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from ..definition.arm import Json, dig
from ..definition.attachments import SYSTEM_IDENTITY
from ..definition.errors import InputError, NotFoundError, UsageError
from ..definition.prose import candidates
from ..definition.resource import Address, Resource, read_resource
from .client import Arm
from .revisions import as_revision, read_revision


@dataclass(frozen=True)
class Fetched(Resource):
    """A resource with what only a running app or job has."""

    running_status: str | None = None
    created: str | None = None
    # The principal ID of "system", and of each user-assigned identity's ID in lower case.
    principals: Mapping[str, str] = field(default_factory=dict)


def find_resource(arm: Arm, address: Address) -> Resource:
    """Fetch what -n and -g name. Where no app fits them, a job may."""
    try:
        return fetch_resource(arm, address)
    except NotFoundError:
        if not address.is_job and not address.revision:
            with suppress(NotFoundError, InputError):
                return fetch_resource(arm, replace(address, is_job=True))
        raise


def fetch_resource(arm: Arm, address: Address) -> Resource:
    """Fetch an app, job or revision. A group or a name is enough if only one fits it."""
    address = replace(address, subscription=arm.subscription)
    if address.group and address.name:
        document = arm.get(address.path)
    else:
        document = only_one(arm.get_all(replace(address, name=None).path), address)
    resource = listed_resource(document, address)
    if not address.revision:
        return resource
    document = arm.get(f"{resource.address.path}/revisions/{quote(address.revision, safe='')}")
    revision = read_revision(document)
    resource = replace(resource, created=dig(document, "properties", "createdTime"))
    return as_revision(resource, replace(revision, name=revision.name or address.revision))


def listed_resource(document: Json, asked: Address) -> Fetched:
    """Read an app or a job as Azure returned it for that address, or in that list."""
    stated = Address.from_id(dig(document, "id"))
    address = stated or replace(asked, name=asked.name or dig(document, "name"), revision=None)
    kind = "Microsoft.App/jobs" if asked.is_job else "Microsoft.App/containerApps"
    if (
        str(dig(document, "type") or kind).lower() != kind.lower()
        or (dig(document, "id") and (not stated or stated.is_job != asked.is_job))
        or not isinstance(dig(document, "properties", "template"), dict)
    ):
        path = asked.path if asked.group and asked.name else address.path
        raise InputError(f"Azure's reply for {path} is not a {_noun(asked)}.")
    resource = read_resource({**document, "id": dig(document, "id") or address.path})
    status = dig(document, "properties", "runningStatus")
    return Fetched(
        **{**vars(resource), "address": address},
        running_status=status if isinstance(status, str) else None,
        created=dig(document, "systemData", "createdAt"),
        principals=_principals(dig(document, "identity")),
    )


def _noun(address: Address) -> str:
    return "job" if address.is_job else "container app"


def _principals(identity: Json | None) -> dict[str, str]:
    assigned = dig(identity, "userAssignedIdentities")
    holders = {**(assigned if isinstance(assigned, dict) else {}), SYSTEM_IDENTITY: identity}
    found = {name.lower(): dig(holder, "principalId") for name, holder in holders.items()}
    return {name: value for name, value in found.items() if value and isinstance(value, str)}


def only_one(found: list[Json], address: Address) -> Json:
    """Return the one document of a list that has the name, or its only one if none is given."""
    kind = _noun(address)
    if address.name:
        found = [item for item in found if str(item.get("name")).lower() == address.name.lower()]
        if not found:
            raise NotFoundError(f"The subscription has no {kind} named '{address.name}'.")
        places = [Address.from_id(item.get("id")) for item in found]
        names = sorted(str(place.group) for place in places if place)
        several = f"Several resource groups have a {kind} named '{address.name}'. Pick one with -g"
    else:
        if not found:
            raise NotFoundError(f"Resource group '{address.group}' has no {kind}.")
        names = sorted(str(item.get("name")) for item in found)
        several = f"Resource group '{address.group}' has several {kind}s. Pick one with -n"
    if len(found) > 1:
        raise UsageError(f"{several}: {candidates(names)}.")
    return found[0]
