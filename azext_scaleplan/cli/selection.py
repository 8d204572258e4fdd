"""Chooses the apps or jobs that a command is about."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..definition import prose
from ..definition.errors import NotFoundError, UsageError
from ..definition.resource import Address, Resource

if TYPE_CHECKING:
    from ..live.client import Arm


@dataclass(frozen=True)
class Selected:
    resource: Resource
    # Set for a live resource.
    arm: "Arm | None" = None
    # It is defined by the flags alone.
    from_scratch: bool = False


def select(cli_ctx: Any, group: str | None, flags: Mapping[str, Any]) -> list[Selected]:
    # az marks a configured default, and would print that mark.
    group_given = bool(group) and not getattr(group, "is_default", False)
    name, revision, is_job = flags.get("name"), flags.get("revision"), "job" in flags
    asked = Address(None, str(group) if group else None, name, is_job, revision)
    if is_job and revision:
        raise UsageError("A job has no revisions. Leave out --revision.")
    if "ids" in flags:
        if name or "file" in flags:
            raise UsageError(f"Give either --ids or {'-n' if name else '--file'}, not both.")
        return _live(cli_ctx, _addresses(flags["ids"], revision))
    if "file" in flags:
        subscription = cli_ctx.data.get("subscription_id")
        return [
            Selected(
                _from_file(flags["file"], replace(asked, subscription=subscription), group_given)
            )
        ]
    if "scale_rule_type" in flags and not (name or revision or group_given):
        return [Selected(Resource(address=Address(is_job=is_job)), from_scratch=True)]
    if not name and revision and "--" in revision:
        name = revision.partition("--")[0]
    if not name and not is_job:
        name = cli_ctx.config.get("defaults", "containerapp", None)
    if not name and not group:
        raise UsageError(
            "Name the app with -n and -g, --ids or --file, or set a default with "
            "`az config set defaults.group=GROUP defaults.containerapp=NAME`."
        )
    return _live(cli_ctx, [replace(asked, name=name or None)])


def _addresses(ids: list[str], revision: str | None) -> list[Address]:
    addresses = []
    # `--ids @-` hands over all the lines of standard input as one value.
    for resource_id in " ".join(ids).split():
        address = Address.from_id(resource_id)
        if address is None:
            raise UsageError(
                f"--ids: '{resource_id}' is not the ID of a container app, revision or job."
            )
        addresses.append(replace(address, revision=address.revision or revision))
    if not addresses:
        raise UsageError("--ids is empty.")
    return addresses


def _live(cli_ctx: Any, addresses: list[Address]) -> list[Selected]:
    from concurrent.futures import ThreadPoolExecutor

    from ..live.client import Arm
    from ..live.resources import fetch_resource

    arms = {
        key: Arm(cli_ctx, key) for key in dict.fromkeys(item.subscription for item in addresses)
    }

    def fetch(address: Address) -> Selected:
        arm = arms[address.subscription]
        return Selected(fetch_resource(arm, address), arm)

    # Results keep the order of the IDs, and one failure fails the command.
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(fetch, addresses))


def _from_file(path: str, asked: Address, group_given: bool) -> Resource:
    from ..files.definitions import read_resources

    everything = read_resources(path, asked.is_job)
    found = [item for item in everything if _matches(item, asked, group_given)]
    if len(found) > 1 and not asked.revision:
        found = [item for item in found if item.active] or found
    file = everything[0].file
    if not found:
        wanted = (
            asked.revision or asked.name or ("a job" if asked.is_job else f"group {asked.group}")
        )
        raise NotFoundError(f"{file} does not hold {wanted}. It holds: {_names(everything)}.")
    if len(found) > 1:
        flag = "-g" if len({item.name for item in found}) == 1 else "-n"
        raise UsageError(
            f"{file} holds several definitions. Pick one with {flag}: {_names(found)}."
        )
    resource, address = found[0], found[0].address
    # The flags say where a file that does not say so itself is deployed.
    address = replace(
        address,
        subscription=address.subscription or asked.subscription,
        group=address.group or asked.group,
        name=address.name or asked.name,
    )
    return replace(resource, name=resource.name or asked.name, address=address)


def _matches(resource: Resource, asked: Address, group_given: bool) -> bool:
    address = resource.address

    def fits(wanted: str | None, *names: str | None) -> bool:
        return (
            not wanted or not any(names) or wanted.lower() in (str(name).lower() for name in names)
        )

    return (
        fits(asked.name, resource.name, address.name)
        and fits(asked.revision, resource.latest_revision or "?")
        and fits(asked.group if group_given else None, address.group)
        and (resource.is_job or not asked.is_job)
    )


def _names(resources: list[Resource]) -> str:
    return prose.candidates([resource.name or "(no name)" for resource in resources])
