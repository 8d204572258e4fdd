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
from ..results.common import Answer
from .flags import Options, flags_of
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


def check_scale(cmd: Any, resource_group_name: str | None = None, **raw: Any) -> Any:
    with errors_as_exits(), _collector_paused():
        options = Options.parsed(raw)
        _refuse_clashes(options, is_given(resource_group_name))
        gather = _from_files if options.files else _from_azure
        subjects, found = gather(cmd.cli_ctx, resource_group_name, options)
        if options.core_quota:
            quota = Environment(Allowance("cores", options.core_quota, 0))
            subjects = [replace(subject, environment=quota) for subject in subjects]
        gate = Gate(options.fail_on or "error", options.ignore)
        result = check(subjects, found.gaps, found.unread, gate)
        if options.sarif_report:
            _write_report(options.sarif_report, result)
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
    return deliver(cmd.cli_ctx, "check", options, [Answer(result, failed=not result["passed"])])


@contextmanager
def _collector_paused() -> Iterator[None]:
    """All that is read lives to the end. Rescanning it took a third of the time of 10,000 apps."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _refuse_clashes(options: Options, group_given: bool) -> None:
    given = {flag.option for flag in flags_of("check") if options.has(flag)}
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
    refuse_live_clashes(options, "check")
    if options.sarif_report:
        report = Path(options.sarif_report).expanduser()
        # Only an earlier report is overwritten, so that a slip cannot cost a template.
        if options.sarif_report == "-" or (report.is_file() and _is_other_than_sarif(report)):
            raise UsageError(
                f"--report cannot write {options.sarif_report}. Name a new .sarif file."
            )


def _is_other_than_sarif(path: Path) -> bool:
    from ..files.text import read_bytes

    start = b"" if path.suffix == ".sarif" else read_bytes(str(path))[:1000]
    return bool(start.strip()) and b"sarif" not in start


def _from_files(
    cli_ctx: Any, group: str | None, options: Options
) -> tuple[list[Subject], Inventory]:
    from ..iac.batch import read_batch

    paths = options.files
    found = read_batch(paths, file_options(cli_ctx, options), options.job, list(options.exclude))
    if not found.resources and not found.unread:
        error = InputError(f"No container app or job was found in {', '.join(paths)}.")
        found.unread.append(Unread(paths[0], error))
    asked = Address(
        cli_ctx.data.get("subscription_id"),
        str(group) if group else None,
        options.name,
        options.job,
        options.revision,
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
    if options.against_live and resources:
        return _compared(_estate(cli_ctx), resources, found, options), found
    return [Subject(item) for item in resources], found


def _estate(cli_ctx: Any) -> "Estate":
    from ..live.inventory import Estate

    return Estate(cli_ctx)


def _compared(
    estate: "Estate", resources: list[Resource], found: Inventory, options: Options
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
    if options.core_quota:
        return subjects
    quotas = iter(estate.quotas([subject.live for subject in subjects if subject.live]))
    return [replace(item, environment=next(quotas)) if item.live else item for item in subjects]


def _nameless(resource: Resource) -> PlanError:
    return InputError(
        f"{resource.file}: the live name of {resource.mention} is not known, so it cannot be "
        "compared. Give -n, or the --parameters that decide it."
    )


def _from_azure(
    cli_ctx: Any, group: str | None, options: Options
) -> tuple[list[Subject], Inventory]:
    group, revision = str(group) if group and not options.all else None, options.revision
    name = options.name or (revision or "").partition("--")[0]
    if not (name or group or options.ids or options.all):
        raise UsageError("Say what to check: --file, -n, -g, --ids or --all.")
    if options.ids:
        addresses = list(dict.fromkeys(addresses_of(options.ids, revision)))
    else:
        addresses = [Address(None, group, name, options.job, revision)] * bool(name)
    estate = _estate(cli_ctx)
    found = Inventory() if addresses else estate.everything(group, options.job)
    for address, outcome in zip(addresses, estate.fetch(addresses), strict=True):
        if isinstance(outcome, Resource):
            found.resources.append(outcome)
        else:
            found.unread.append(Unread(address.path, outcome))
    if not found.resources and not found.unread:
        scope = f"Resource group '{group}'" if group else "The subscription"
        kinds = "job" if options.job else "container app or job"
        found.unread.append(Unread(scope, NotFoundError(f"{scope} has no {kinds}.")))
    if options.live:
        from .live import diagnosed_subjects

        return diagnosed_subjects(estate, found.resources, options), found
    if options.core_quota:
        return [Subject(item) for item in found.resources], found
    return list(map(Subject, found.resources, estate.quotas(found.resources))), found


def _write_report(path: str, result: Json) -> None:
    from ..files.output import write_private
    from ..views.sarif import sarif_text

    write_private(path, sarif_text(result))
