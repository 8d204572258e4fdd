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
from ..definition.errors import InputError, NotFoundError, PlanError
from ..definition.findings import WORST_FIRST
from ..definition.inventory import Inventory, Unread
from ..definition.prose import printable
from ..definition.resource import Resource
from ..results.check import CheckResult
from .flags import Options
from .gathering import gather_files, gather_live, refuse_scope_clashes
from .live_flags import refuse_live_clashes
from .output import deliver, errors_as_exits
from .selection import (
    is_given,
)

if TYPE_CHECKING:
    from ..live.inventory import Estate


def check_scale(cmd: Any, resource_group_name: str | None = None, **raw: Any) -> Any:
    with errors_as_exits(), _collector_paused():
        options = Options.parsed(raw)
        _refuse_clashes(options, is_given(resource_group_name))
        gather = _from_files if options.files else _from_azure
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
    refuse_scope_clashes(options, group_given)
    refuse_live_clashes(options, "check")
    if options.sarif_report:
        from ..files.output import SARIF, require_writable

        require_writable(SARIF, options.sarif_report, [*options.files, *options.parameters])


def _from_files(
    cli_ctx: Any, group: str | None, options: Options
) -> tuple[list[Subject], Inventory]:
    found = gather_files(cli_ctx, group, options, options.files, may_name=options.against_live)
    if options.against_live and found.resources:
        from ..live.inventory import Estate

        return _compared(Estate(cli_ctx), found, options), found
    return [Subject(item) for item in found.resources], found


def _compared(estate: "Estate", found: Inventory, options: Options) -> list[Subject]:
    """Return the apps with their live counterparts. A failed read is added to `found`."""
    resources = found.resources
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
    estate, found = gather_live(cli_ctx, group, options)
    if options.live:
        from .live import diagnosed_subjects

        subjects = diagnosed_subjects(estate, found.resources, options)
        found.unread += _without_live_facts(subjects)
        return subjects, found
    if options.core_quota:
        return [Subject(item) for item in found.resources], found
    return list(map(Subject, found.resources, estate.quotas(found.resources))), found


def _without_live_facts(subjects: list[Subject]) -> Iterator[Unread]:
    """Yield each app of which --live could read nothing beyond its definition."""
    for subject in subjects:
        diagnosis, resource = subject.diagnosis, subject.resource
        if diagnosis and diagnosis.gaps and diagnosis.case.observation.nothing_read:
            message = (
                f"--live could read nothing about {resource.mention}: {diagnosis.gaps[0].text}"
            )
            yield Unread(resource.address.path, InputError(message))


def _write_report(path: str, result: CheckResult) -> None:
    from ..files.output import SARIF, write_output
    from ..views.sarif import sarif_text

    write_output(SARIF, path, sarif_text(dict(result)))
