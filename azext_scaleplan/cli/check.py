"""The `check` command: gathers the apps and jobs, checks them, and reports."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from knack.events import EVENT_CLI_SUCCESSFUL_EXECUTE
from knack.log import get_logger

from ..commands.check import CheckRequest, Subject, check
from ..definition.errors import InputError, NotFoundError, PlanError, UsageError
from ..definition.findings import WORST_FIRST
from ..definition.inventory import Inventory, Unread
from ..definition.prose import printable
from ..definition.resource import Address, Resource
from ..results.check import CheckResult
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
        subjects, found = gather(cmd.cli_ctx, resource_group_name, options)
        answer = check(
            CheckRequest(
                subjects=subjects,
                skipped=found.skipped,
                unread=found.unread,
                fail_on=next(
                    (it for it in WORST_FIRST if it == (options.fail_on or "error")), None
                ),
                ignores=options.ignore,
                core_quota=options.core_quota,
            )
        )
        if options.sarif_report:
            _write_report(options.sarif_report, answer.result)
    for unread in found.unread:
        get_logger(__name__).error("%s", printable(str(unread.error)))
    if found.unread:
        exit_code = min(unread.error.exit_code for unread in found.unread)
        if not subjects and not found.skipped:
            raise SystemExit(exit_code)
        # Registered first, so it wins over the 4 of a failed check.
        cmd.cli_ctx.register_event(
            EVENT_CLI_SUCCESSFUL_EXECUTE, lambda *_, **__: sys.exit(exit_code)
        )
    return deliver(cmd.cli_ctx, "check", options, [answer])


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause the garbage collector, which frees nothing and took a third of a large run."""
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
        from ..files.output import SARIF, require_writable

        require_writable(SARIF, options.sarif_report, [*options.files, *options.parameters])


def gather(cli_ctx: Any, group: str | None, options: Options) -> tuple[list[Subject], Inventory]:
    """Return the apps and jobs that the options name, and what was skipped or could not be read."""
    return (_from_files if options.files else _from_azure)(cli_ctx, group, options)


def _from_files(
    cli_ctx: Any, group: str | None, options: Options
) -> tuple[list[Subject], Inventory]:
    from ..iac.batch import read_batch

    found = read_batch(options.files, file_options(cli_ctx, options), options.job, options.exclude)
    asked = Address(
        subscription=cli_ctx.data.get("subscription_id"),
        group=str(group) if group else None,
        name=options.name,
        is_job=options.job,
        revision=options.revision,
    )
    resources = found.resources
    if resources:
        resources = matching(resources, asked, is_given(group), may_name=options.against_live)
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
    named = [item for item in resources if item.address.name and not item.switched_off]
    outcomes = iter(estate.fetch([replace(item.address, revision=None) for item in named]))
    subjects = []
    for item in resources:
        if item.switched_off:  # Deploying leaves the live app as it is.
            subjects.append(Subject(item))
            continue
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
        addresses = [Address(None, group, name, options.job, revision)] if name else []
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


def _write_report(path: str, result: CheckResult) -> None:
    from ..files.output import SARIF, write_output
    from ..views.sarif import sarif_text

    write_output(SARIF, path, sarif_text(dict(result)))
