"""The `check` command: gathers the apps and jobs, checks them, and reports."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knack.events import EVENT_CLI_SUCCESSFUL_EXECUTE
from knack.log import get_logger

from ..commands.check import Gate, Subject, check
from ..definition.arm import Json
from ..definition.environment import Allowance, Environment
from ..definition.errors import InputError, NotFoundError, PlanError, UsageError
from ..definition.inventory import Inventory, Unread
from ..definition.prose import printable
from ..definition.resource import Address, Resource
from .flags import parsed
from .live_flags import refuse_live_clashes
from .output import deliver, errors_as_exits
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

Flags = dict[str, Any]


def check_scale(cmd: Any, resource_group_name: str | None = None, **raw: Any) -> Any:
    with errors_as_exits(), _collector_paused():
        flags = parsed(raw)
        _refuse_clashes(flags, is_given(resource_group_name))
        gather = _from_files if "file" in flags else _from_azure
        subjects, found = gather(cmd.cli_ctx, resource_group_name, flags)
        if "core_quota" in flags:
            quota = Environment(Allowance("cores", flags["core_quota"], 0))
            subjects = [replace(subject, environment=quota) for subject in subjects]
        gate = Gate(flags.get("fail_on", "error"), flags.get("ignore", ()))
        result = check(subjects, found.gaps, found.unread, gate)
        if "report" in flags:
            _write_report(flags["report"], result)
    for unread in found.unread:
        get_logger(__name__).error("%s", printable(str(unread.error)))
    if found.unread:
        exit_code = min(unread.error.exit_code for unread in found.unread)
        if not subjects:
            raise SystemExit(exit_code)
        # Registered first, so it wins over the 4 of a failed check.
        cmd.cli_ctx.register_event(
            EVENT_CLI_SUCCESSFUL_EXECUTE, lambda *_, **__: sys.exit(exit_code)
        )
    return deliver(cmd.cli_ctx, "check", flags, [result])


@contextmanager
def _collector_paused() -> Iterator[None]:
    """All that is read lives to the end. Rescanning it took a third of the time of 10,000 apps."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _refuse_clashes(flags: Flags, group_given: bool) -> None:
    given = {*flags, *["resource_group"] * group_given}
    for one, others in (
        ("all", ("name", "resource_group", "ids", "file", "revision")),
        ("ids", ("name", "file")),
        ("job", ("revision",)),
    ):
        if one in given and (other := next((name for name in others if name in given), None)):
            raise UsageError(f"Give either --{one} or --{other.replace('_', '-')}, not both.")
    refuse_stray_file_flags(flags)
    refuse_live_clashes(flags, "check")
    if "report" in flags:
        report = Path(flags["report"]).expanduser()
        # Only an earlier report is overwritten, so that a slip cannot cost a template.
        if flags["report"] == "-" or (report.is_file() and _is_other_than_sarif(report)):
            raise UsageError(f"--report cannot write {flags['report']}. Name a new .sarif file.")


def _is_other_than_sarif(path: Path) -> bool:
    from ..files.text import read_bytes

    start = b"" if path.suffix == ".sarif" else read_bytes(str(path))[:1000]
    return bool(start.strip()) and b"sarif" not in start


def _from_files(cli_ctx: Any, group: str | None, flags: Flags) -> tuple[list[Subject], Inventory]:
    from ..iac.batch import read_batch

    paths, options = flags["file"], file_options(cli_ctx, flags)
    found = read_batch(paths, options, "job" in flags, flags.get("exclude", []))
    if not found.resources and not found.unread:
        error = InputError(f"No container app or job was found in {', '.join(paths)}.")
        found.unread.append(Unread(paths[0], error))
    asked = Address(
        cli_ctx.data.get("subscription_id"),
        str(group) if group else None,
        flags.get("name"),
        "job" in flags,
        flags.get("revision"),
    )
    resources = found.resources
    if resources:
        source = (
            "The input" if len({item.file for item in resources}) > 1 else str(resources[0].file)
        )
        resources = matching(resources, asked, is_given(group), source)
    # Old revisions are history: nothing can be done about them.
    resources = [item for item in resources if item.active or asked.revision] or resources
    if len(resources) > 1:
        asked = replace(asked, name=None)
    resources = [placed(item, asked) for item in resources]
    if "against_live" in flags and resources:
        return _compared(_estate(cli_ctx), resources, found, flags), found
    return [Subject(item) for item in resources], found


def _estate(cli_ctx: Any) -> "Estate":
    from ..live.inventory import Estate

    return Estate(cli_ctx)


def _compared(
    estate: "Estate", resources: list[Resource], found: Inventory, flags: Flags
) -> list[Subject]:
    named = [item for item in resources if item.address.name]
    outcomes = iter(estate.fetch([replace(item.address, revision=None) for item in named]))
    subjects = []
    for item in resources:
        outcome = next(outcomes) if item.address.name else _nameless(item)
        if isinstance(outcome, Resource):
            subjects.append(Subject(item, compared=True, live=outcome))
            continue
        # A new app has nothing to lose. A group that does not exist is more likely a slip.
        is_new = isinstance(outcome, NotFoundError) and outcome.code in (None, "ResourceNotFound")
        subjects.append(Subject(item, compared=is_new))
        if not is_new:
            found.unread.append(Unread(str(item.file), outcome))
    if "core_quota" in flags:
        return subjects
    quotas = iter(estate.quotas([subject.live for subject in subjects if subject.live]))
    return [replace(item, environment=next(quotas)) if item.live else item for item in subjects]


def _nameless(resource: Resource) -> PlanError:
    return InputError(
        f"{resource.file}: the live name of {resource.mention} is not known, so it cannot be "
        "compared. Give -n, or the --parameters that decide it."
    )


def _from_azure(cli_ctx: Any, group: str | None, flags: Flags) -> tuple[list[Subject], Inventory]:
    group, revision = str(group) if group and "all" not in flags else None, flags.get("revision")
    name = flags.get("name") or (revision or "").partition("--")[0]
    if not (name or group or "ids" in flags or "all" in flags):
        raise UsageError("Say what to check: --file, -n, -g, --ids or --all.")
    if "ids" in flags:
        addresses = list(dict.fromkeys(addresses_of(flags["ids"], revision)))
    else:
        addresses = [Address(None, group, name, "job" in flags, revision)] * bool(name)
    estate = _estate(cli_ctx)
    found = Inventory() if addresses else estate.everything(group, "job" in flags)
    for address, outcome in zip(addresses, estate.fetch(addresses), strict=True):
        if isinstance(outcome, Resource):
            found.resources.append(outcome)
        else:
            found.unread.append(Unread(address.path, outcome))
    if not found.resources and not found.unread:
        scope = f"Resource group '{group}'" if group else "The subscription"
        kinds = "job" if "job" in flags else "container app or job"
        found.unread.append(Unread(scope, NotFoundError(f"{scope} has no {kinds}.")))
    if "live" in flags:
        from .live import diagnosed_subjects

        return diagnosed_subjects(estate, found.resources, flags), found
    if "core_quota" in flags:
        return [Subject(item) for item in found.resources], found
    return list(map(Subject, found.resources, estate.quotas(found.resources))), found


def _write_report(path: str, result: Json) -> None:
    from ..files.output import write_private
    from ..views.sarif import sarif_text

    write_private(path, sarif_text(result))
