"""Chooses the apps or jobs that a command is about."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..definition import prose
from ..definition.errors import NotFoundError, PlanError, UsageError
from ..definition.model import Definition
from ..definition.resource import Address, Resource
from ..definition.unknown import Unknown, is_telling
from ..files.text import display_name
from ..simulation import progress
from .flags import Options

if TYPE_CHECKING:
    from ..iac.contents import FileOptions
    from ..live.client import Arm

_YES = ("1", "yes", "true", "on")

Value = TypeVar("Value")


@dataclass(frozen=True)
class Selected:
    resource: Resource
    # Set for a live resource.
    arm: "Arm | None" = None
    # It is defined by the flags alone.
    from_scratch: bool = False
    one_of_several: bool = False
    _memory: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def remembered(self, key: str, read: Callable[[], Value]) -> Value:
        """Return what `read` gives, which is called only the first time for a key."""
        if key not in self._memory:
            self._memory[key] = read()
        value: Value = self._memory[key]
        return value

    def as_it_ran(self, current: Definition) -> Definition | None:
        """Return its settings, or None if it takes the flags to say what they were."""
        unknown = None in current.settings.values() or any(rule.unknown for rule in current.rules)
        return None if self.from_scratch or unknown else current


def select(cli_ctx: Any, group: str | None, options: Options) -> list[Selected]:
    refuse_stray_file_flags(options)
    group_given = is_given(group)
    name, revision, is_job = options.name, options.revision, options.job
    # A configured default is a kind of text that az would print with its mark.
    asked = Address(None, str(group) if group else None, name, is_job, revision)
    if is_job and revision:
        raise UsageError("A job has no revisions. Leave out --revision.")
    if options.ids:
        if name or options.file:
            raise UsageError(f"Give either --ids or {'-n' if name else '--file'}, not both.")
        return _live(cli_ctx, addresses_of(options.ids, revision))
    if options.file:
        asked = replace(asked, subscription=cli_ctx.data.get("subscription_id"))
        how = file_options(cli_ctx, options)
        return [Selected(_from_file(options.file, how, asked, group_given))]
    if options.scale_rule_type and not (name or revision or group_given):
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
    return _live(cli_ctx, [replace(asked, name=name or None)], or_job=True)


def addresses_of(ids: Sequence[str], revision: str | None) -> list[Address]:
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


def _live(cli_ctx: Any, addresses: list[Address], or_job: bool = False) -> list[Selected]:
    """Return the resources in the order of the addresses. One failure fails the command."""
    from ..live.client import READING
    from ..live.inventory import Estate

    progress.announce(READING)
    estate, selection = Estate(cli_ctx), []
    for address, outcome in zip(addresses, estate.fetch(addresses, or_job), strict=True):
        if isinstance(outcome, PlanError):
            raise outcome
        arm = estate.arm(address.subscription)
        selection.append(Selected(outcome, arm, one_of_several=len(addresses) > 1))
    return selection


def is_given(group: str | None) -> bool:
    """Return whether the group was typed, and is not a default that az marks as such."""
    return bool(group) and not getattr(group, "is_default", False)


def file_options(cli_ctx: Any, options: Options) -> "FileOptions":
    from ..iac.contents import FileOptions
    from ..iac.templates.parameters import read_parameters

    # az keeps its own Bicep in its settings folder, and prefers it unless it is told not to.
    folders = [str(Path(cli_ctx.config.config_dir, "bin")), os.environ.get("PATH", "")]
    if str(cli_ctx.config.get("bicep", "use_binary_from_path", "")).lower() in _YES:
        folders.reverse()
    return FileOptions(
        parameters=read_parameters(options.parameters),
        restore=not options.no_restore,
        compiler_path=os.pathsep.join(filter(None, folders)),
    )


def refuse_stray_file_flags(options: Options) -> None:
    for flag in (Options.parameters, Options.no_restore, Options.against_live, Options.exclude):
        if options.has(flag) and not (options.file or options.files):
            raise UsageError(f"{flag.option} needs --file.")


def _from_file(path: str, options: "FileOptions", asked: Address, group_given: bool) -> Resource:
    from ..iac.batch import read_resources

    found = matching(read_resources(path, asked.is_job, options), asked, group_given, may_name=True)
    if len(found) > 1 and not asked.revision:
        found = [item for item in found if not item.switched_off] or found
        found = [item for item in found if item.active and not item.other_trigger] or found
    if len(found) == 1:
        return placed(found[0], asked)
    flag, choices = "-n", _names(found)
    if len({item.app_key for item in found}) == 1:
        files = (item.parameter_file or str(item.file) for item in found)
        flag, choices = "--parameters", prose.candidates(list(files))
    elif len({item.identifier for item in found}) == 1:
        flag = "-g"
    raise UsageError(
        f"{display_name(path)} holds several definitions. Pick one with {flag}: {choices}."
    )


def placed(resource: Resource, asked: Address) -> Resource:
    """Return the resource with the parts of its address that only the flags give."""
    address = resource.address
    # -n is no live name where it only picks, by a label, an app whose name is worked out.
    is_label = asked.name and resource.is_called(asked.name) and (resource.name or resource.alias)
    name = None if is_label else asked.name
    if not (asked.subscription or asked.group or name):
        return resource
    address = replace(
        address,
        subscription=address.subscription or asked.subscription,
        group=address.group or asked.group,
        name=address.name or name,
    )
    return replace(resource, name=resource.name or name, address=address)


def matching(
    everything: list[Resource], asked: Address, group_given: bool, may_name: bool
) -> list[Resource]:
    """Return those that the flags pick, or raise an error if there is none.

    With `may_name`, -n may be the live name of the only app whose name the deployment decides.
    """

    def fits(wanted: str | None, actual: str | None) -> bool:
        return not wanted or not actual or wanted.lower() == actual.lower()

    found = [
        item
        for item in everything
        if fits(asked.revision, item.latest_revision or "?")
        and fits(asked.group if group_given else None, item.address.group)
        and (item.is_job or not asked.is_job)
    ]
    if name := asked.name:
        possible = [item for item in found if item.may_be_called(name)]
        fitting = [it for it in possible if isinstance(it.alias, Unknown) and is_telling(it.alias)]
        is_alone = len({item.app_key for item in possible}) == 1
        lone = possible if is_alone and (may_name or not everything[0].identifier) else []
        found = [item for item in found if item.is_called(name)] or fitting or lone
    if not found:
        wanted = asked.revision or name or ("a job" if asked.is_job else f"group {asked.group}")
        files = {item.file for item in everything}
        source = files.pop() if len(files) == 1 else "The input"
        raise NotFoundError(f"{source} does not hold {wanted}. It holds: {_names(everything)}.")
    return found


def _names(resources: list[Resource]) -> str:
    return prose.candidates([*dict.fromkeys(item.identifier or "(no name)" for item in resources)])
