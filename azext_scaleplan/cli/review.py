"""The `review` command: gathers the apps with their loads and quotas, and reviews them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..analysis.scenario import Scenario
from ..commands.assessment import ReviewedApp, with_workers
from ..commands.processes import Processes, processes_for
from ..commands.review import ReviewRequest, review
from ..definition import prose
from ..definition.environment import Environment
from ..definition.errors import NotFoundError, PlanError, UsageError
from ..definition.inventory import Inventory
from ..definition.model import Definition
from ..definition.reader import read_definition
from ..definition.resource import Address, Resource
from ..simulation import progress
from .emitting import emitted, require_files
from .flags import Options
from .gathering import gather_files, gather_live, refuse_scope_clashes
from .live_flags import refuse_live_clashes
from .measuring import has_no_load
from .output import deliver, errors_as_exits, require_outputs, write_outputs
from .progress import progress_shown
from .propose import request_of
from .quotas import shared_quotas, with_limits
from .scenario_file import AppScenario, EstateScenario, read_scenario
from .scenarios import pricing_of, profile_of, stated_scenario
from .selection import Selected, is_given

if TYPE_CHECKING:
    from ..live.inventory import Estate

# Each app's history is itself read side by side.
_READ_AT_ONCE = 4
# A week has thousands of steps, and hundreds of those would not fit in memory.
_MOST_TIMELINE_STEPS = 100


def review_scale(cmd: Any, resource_group_name: str | None = None, **raw: Any) -> Any:
    with errors_as_exits(), progress_shown():
        options = Options.parsed(raw)
        _refuse_clashes(options, resource_group_name)
        scenario = read_scenario(options)
        loads = [load for app in (scenario.default, *scenario.apps.values()) for load in app.loads]
        for load in loads:
            refuse_live_clashes(load, "review")
        require_outputs(options, loads)
        require_files(options)
        gather = _from_files if options.files else _from_azure
        answer = review(gather(cmd.cli_ctx, resource_group_name, options, scenario))
        answer = emitted(cmd.cli_ctx, options, answer)
        write_outputs("review", options, loads, [answer])
    return deliver(cmd.cli_ctx, "review", options, [answer])


def _refuse_clashes(options: Options, group: str | None) -> None:
    if not (options.files or options.ids or options.all or group):
        raise UsageError("Say what to review: -g, --all, --ids, or --file with --scenario.")
    refuse_scope_clashes(options, is_given(group))
    if options.files and not options.scenario:
        raise UsageError(
            "--file needs --scenario, which gives each app's load and targets. To check the "
            "definitions alone, run `check`."
        )
    if options.emit not in (None, "patch"):
        raise UsageError(
            "review takes only --emit patch. For one app's scale block, run `propose`."
        )
    for flag in (Options.baseline, Options.emit):
        if options.has(flag) and not options.files:
            raise UsageError(f"{flag.option} needs --file.")


def _from_files(
    cli_ctx: Any, group: str | None, options: Options, scenario: EstateScenario
) -> ReviewRequest:
    found = _read(gather_files(cli_ctx, group, options, options.files), options.files)
    named = _named(scenario, found.resources, prose.listing(options.files))
    before = _baseline(cli_ctx, group, options) if options.baseline else []
    scenarios = _scenarios(cli_ctx, scenario, named, len(found.resources))
    progress.announce("Reading the loads")
    apps = []
    for index, (resource, own) in enumerate(zip(found.resources, scenarios, strict=True)):
        app = ReviewedApp(resource, reason="Not simulated: it is not in the scenario.")
        if index in named or not scenario.apps:
            app = _reviewed(Selected(resource, one_of_several=True), own)
            same = (
                it
                for it in before
                if it.is_called(resource.identifier or "") and not it.other_trigger
            )
            app = replace(app, is_gated=True, baseline=next(map(read_definition, same), None))
        apps.append(app)
    return ReviewRequest(
        apps=apps,
        quotas=shared_quotas([app.request for app in apps], scenarios),
        is_live=False,
        always_propose=options.propose or bool(options.emit),
        skipped=found.skipped,
        unread=found.unread,
    )


def _scenarios(
    cli_ctx: Any, scenario: EstateScenario, named: Mapping[int, AppScenario], apps: int
) -> list[AppScenario]:
    return with_limits(cli_ctx, [named.get(index, scenario.default) for index in range(apps)])


def _baseline(cli_ctx: Any, group: str | None, options: Options) -> list[Resource]:
    """Read the main branch's files, with its own copy of each parameter file where it has one."""
    assert options.baseline
    ours, theirs = (
        path if path.is_dir() else path.parent
        for path in map(Path, (options.files[0], options.baseline))
    )

    def counterpart(entry: str) -> str:
        if not Path(entry).absolute().is_relative_to(ours.absolute()):
            return entry
        copy = theirs / Path(entry).absolute().relative_to(ours.absolute())
        return str(copy) if copy.is_file() else entry

    entries = {Options.parameters.name: tuple(map(counterpart, options.parameters))}
    found = gather_files(cli_ctx, group, Options(entries).over(options), [options.baseline])
    for unread in found.unread:
        raise type(unread.error)(f"--baseline: {unread.error}")
    return found.resources


def _from_azure(
    cli_ctx: Any, group: str | None, options: Options, scenario: EstateScenario
) -> ReviewRequest:
    from ..live.threads import side_by_side

    estate, found = gather_live(cli_ctx, group, options)
    resources = _read(found, ()).resources
    named = _named(scenario, resources, "what was read from Azure")
    scenarios = _scenarios(cli_ctx, scenario, named, len(resources))
    done = count(1)

    def measured(resource: Resource, own: AppScenario) -> ReviewedApp:
        app = _live_app(estate, resource, own, processes)
        progress.announce(f"Measuring: {next(done):,} of {len(resources):,} apps")
        return app

    with processes_for(len(resources)) as processes:
        tasks = (partial(measured, *pair) for pair in zip(resources, scenarios, strict=True))
        apps = side_by_side(tasks, _READ_AT_ONCE)
    quotas = shared_quotas([app.request for app in apps], scenarios)
    unread = []
    for item in found.unread:
        if address := Address.from_id(item.source):
            resource = Resource(name=address.name, address=address)
            apps.append(
                ReviewedApp(
                    resource,
                    reason=str(item.error),
                    is_unread=True,
                    is_gated=scenario.default.is_gated,
                )
            )
        else:
            unread.append(item)
    return ReviewRequest(apps, quotas, is_live=True, unread=unread)


def _live_app(
    estate: "Estate", resource: Resource, scenario: AppScenario, processes: Processes
) -> ReviewedApp:
    arm = estate.arm(resource.address.subscription)
    app = _reviewed(Selected(resource, arm, one_of_several=True), scenario)
    measured = processes.one(with_workers, app) if app.request else app
    if isinstance(measured, PlanError):
        return replace(app, request=None, reason=str(measured))
    return measured


def _reviewed(selected: Selected, scenario: AppScenario) -> ReviewedApp:
    resource, options = selected.resource, scenario.options
    if trigger := resource.other_trigger:
        return ReviewedApp(resource, reason=f"A {trigger.lower()} job does not scale.")
    app = ReviewedApp(resource, is_gated=scenario.is_gated)
    try:
        request = request_of(selected, options, scenario.loads, describe=_unmeasured)
    except PlanError as error:
        if selected.arm and _had_no_traffic(selected, options, error):
            pricing = pricing_of(options, read_definition(resource), profile_of(selected))
            return replace(app, reason="It had no traffic.", unused=pricing)
        return replace(app, reason=str(error))
    calls_given = [load.has(Options.calls_per_message) for load in scenario.loads]
    return replace(app, request=request, has_calls_flag=all(calls_given))


def _unmeasured(
    options: Options, definition: Definition, environment: Environment, selected: Selected
) -> Scenario:
    """Return the scenario with its load. Measuring the worker is left to another process."""
    scenario = stated_scenario(options, definition, environment, selected)
    if selected.arm and has_no_load(options, scenario):
        from .live import history_of

        definition.require_sound()
        load = replace(scenario.load, recorded=history_of(options, definition, selected))
        scenario = replace(scenario, load=load)
    return replace(scenario, most_timeline_steps=_MOST_TIMELINE_STEPS)


def _had_no_traffic(selected: Selected, options: Options, error: PlanError) -> bool:
    from ..live.history import NoArrivalsError, had_no_requests
    from .live import history_span

    if isinstance(error, NoArrivalsError):
        return True
    # An API that scales on cpu, or not at all, has no rule whose arrivals could be read.
    definition = read_definition(selected.resource)
    is_api = selected.resource.ingress == "http" and all(
        rule.scaler.per_replica or rule.type == "cron" for rule in definition.rules
    )
    assert selected.arm
    span = history_span(options, selected)
    return is_api and had_no_requests(selected.arm.optional, selected.resource, span)


def _read(found: Inventory, paths: Sequence[str]) -> Inventory:
    """Raise the reason if there is no app at all to review."""
    if found.resources:
        return found
    for unread in found.unread:
        raise unread.error
    skipped = "".join(f" {item.message}" for item in found.skipped[:1])
    raise NotFoundError(f"No container app or job was found in {', '.join(paths)}.{skipped}")


def _named(
    scenario: EstateScenario, resources: Sequence[Resource], source: str
) -> dict[int, AppScenario]:
    """Return the scenario's apps by their places among the resources."""
    named: dict[int, AppScenario] = {}
    for name, app in scenario.apps.items():
        matches = [index for index, resource in enumerate(resources) if resource.is_called(name)]
        if not matches:
            held = prose.candidates([resource.mention for resource in resources])
            raise NotFoundError(f"The scenario has app '{name}', but {source} holds only {held}.")
        if len(matches) > 1 or matches[0] in named:
            places = prose.candidates(
                [
                    str(it.parameter_file or it.file or it.address.group)
                    for it in map(resources.__getitem__, matches)
                ]
            )
            raise UsageError(
                f"The scenario's app '{name}' is defined more than once ({places}). Pick one "
                "with --parameters, --exclude or -g."
            )
        named[matches[0]] = app
    return named
