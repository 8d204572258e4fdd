"""Completes a scenario with what Azure has measured of its app."""

from dataclasses import replace

from ..analysis.routing import load_flags
from ..analysis.scenario import Scenario
from ..definition.errors import PlanError, UsageError
from ..definition.model import Definition
from ..definition.reader import read_definition
from ..simulation import progress
from .flags import Options
from .selection import Selected


def measured_scenario(
    options: Options,
    definition: Definition,
    selected: Selected | None,
    scenario: Scenario,
    proposing: bool,
) -> Scenario:
    """Measure the worker. A proposal for a running app with no load reads the last week first."""
    ran = read_definition(selected.resource) if selected and selected.resource.name else definition
    is_unasked = proposing and bool(selected and selected.arm) and has_no_load(options, scenario)
    if is_unasked:
        from ..measurement.scenario import without_history
        from .live import history_of

        try:
            definition.require_sound()
            recorded = history_of(options, definition, selected)
        except PlanError as error:
            if options.save_load or (options.namespace and isinstance(error, UsageError)):
                raise
            return without_history(ran, scenario, str(error))
        scenario = replace(scenario, load=replace(scenario.load, recorded=recorded))
    if scenario.load.recorded and scenario.load.recorded.telemetry:
        from ..measurement.scenario import Purpose, measure

        progress.announce("Measuring the worker")
        purpose = Purpose(
            is_proposal=proposing,
            is_unasked=is_unasked,
            has_calls_flag=options.has(Options.calls_per_message),
        )
        return measure(ran, scenario, purpose)
    return scenario


def has_no_load(options: Options, scenario: Scenario) -> bool:
    load = scenario.load
    given = load_flags(load) or load.metrics or load.at or load.duration is not None
    return not given and not scenario.readings and not options.has(Options.history)
