"""Gathers the apps and jobs that the flags of a command for many of them name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..definition.errors import NotFoundError, UsageError
from ..definition.inventory import Inventory, Unread
from ..definition.resource import Address, Resource
from .flags import FLAGS, Options
from .selection import (
    addresses_of,
    file_options,
    is_given,
    matching,
    placed,
    refuse_stray_file_flags,
)

if TYPE_CHECKING:
    from ..live.inventory import Estate


def refuse_scope_clashes(options: Options, group_given: bool) -> None:
    given = {flag.option for flag in FLAGS if options.has(flag)}
    if group_given:
        given.add("--resource-group")
    for one, others in (
        ("--all", ("--name", "--resource-group", "--ids", "--file", "--revision")),
        ("--ids", ("--name", "--file")),
        ("--job", ("--revision",)),
    ):
        if one in given and (other := next((name for name in others if name in given), None)):
            raise UsageError(f"Give either {one} or {other}, not both.")
    refuse_stray_file_flags(options)


def gather_files(
    cli_ctx: Any, group: str | None, options: Options, paths: Sequence[str], may_name: bool = False
) -> Inventory:
    """Return what the paths define. With `may_name`, -n may give an unnamed app its live name."""
    from ..iac.batch import read_batch

    found = read_batch(paths, file_options(cli_ctx, options), options.job, options.exclude)
    asked = Address(
        subscription=cli_ctx.data.get("subscription_id"),
        group=str(group) if group else None,
        name=options.name,
        is_job=options.job,
        revision=options.revision,
    )
    resources = found.resources
    if resources:
        resources = matching(resources, asked, is_given(group), may_name=may_name)
    # Old revisions are history: nothing can be done about them.
    resources = [item for item in resources if item.active or asked.revision] or resources
    if len(resources) > 1:
        asked = replace(asked, name=None)
    found.resources = [placed(item, asked) for item in resources]
    return found


def gather_live(cli_ctx: Any, group: str | None, options: Options) -> "tuple[Estate, Inventory]":
    """Return the live apps and jobs, and the estate from which more can be read about them."""
    from ..live.inventory import Estate

    group, revision = str(group) if group and not options.all else None, options.revision
    name = options.name or (revision or "").partition("--")[0]
    if not (name or group or options.ids or options.all):
        raise UsageError("Say what to check: --file, -n, -g, --ids or --all.")
    if options.ids:
        addresses = list(dict.fromkeys(addresses_of(options.ids, revision)))
    else:
        addresses = [Address(None, group, name, options.job, revision)] if name else []
    estate = Estate(cli_ctx)
    found = Inventory() if addresses else estate.everything(group, options.job)
    for address, outcome in zip(
        addresses, estate.fetch(addresses, or_job=not options.ids), strict=True
    ):
        if isinstance(outcome, Resource):
            found.resources.append(outcome)
        else:
            found.unread.append(Unread(address.path, outcome))
    if not found.resources and not found.unread:
        scope = f"Resource group '{group}'" if group else "The subscription"
        kinds = "job" if options.job else "container app or job"
        found.unread.append(Unread(scope, NotFoundError(f"{scope} has no {kinds}.")))
    return estate, found
