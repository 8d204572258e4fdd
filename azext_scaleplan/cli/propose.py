"""Gathers what `propose` needs to know, and asks for the proposal."""

from collections.abc import Callable
from functools import partial

from ..analysis.scenario import Scenario
from ..commands.propose import ProposeRequest, propose
from ..definition.changes import changed
from ..definition.environment import Environment
from ..definition.model import Definition
from ..definition.reader import read_definition
from ..results.common import Answer
from ..results.propose import ProposeResult
from . import inputs
from .flags import Options
from .scenarios import scenario_of
from .selection import Selected

Describe = Callable[[Options, Definition, Environment, Selected], Scenario]
_MEASURED: Describe = partial(scenario_of, proposing=True)


def proposal(selected: Selected, options: Options, loads: list[Options]) -> Answer[ProposeResult]:
    return propose(request_of(selected, options, loads))


def request_of(
    selected: Selected, options: Options, loads: list[Options], describe: Describe = _MEASURED
) -> ProposeRequest:
    """Return the request. `describe` builds the scenario of each load."""
    resource, environment = selected.resource, Environment()
    if selected.arm:
        from ..live.environment import fetch_environment

        with_quota = any(not load.core_quota for load in loads)
        resource, environment = fetch_environment(selected.arm, resource, with_quota)
    current, pins = read_definition(resource), inputs.changes_of(options)
    pinned = changed(current, pins)
    scenarios = [describe(load, pinned, environment, selected) for load in loads]
    return ProposeRequest(
        current=current,
        pinned=pinned,
        pins=pins,
        scenarios=scenarios,
        environment=environment,
        delivery=inputs.delivery_of(options, scenarios[0]),
        from_scratch=selected.from_scratch,
        measured=selected.as_it_ran(current) if pins else None,
        allow_lower_min=options.allow_lower_min,
        allow_new_rules=options.allow_new_rules,
        flags_only=options.flags_only,
    )
