"""Gathers what `propose` needs to know, and asks for the proposal."""

from ..apply.application import not_applicable
from ..commands.propose import ProposeRequest, propose
from ..commands.track_record import with_track_record
from ..definition.arm import Json
from ..definition.changes import changed
from ..definition.environment import Environment
from ..definition.model import Definition
from ..definition.reader import read_definition
from . import inputs
from .applying import apply_of
from .flags import Options
from .scenarios import scenario_of
from .selection import Selected


def proposal(selected: Selected, options: Options, loads: list[Options]) -> Json:
    resource, environment = selected.resource, Environment()
    if selected.arm:
        from ..live.environment import fetch_environment

        with_quota = any(not load.core_quota for load in loads)
        resource, environment = fetch_environment(selected.arm, resource, with_quota)
    current, pins = read_definition(resource), inputs.changes_of(options)
    pinned = changed(current, pins)
    brief = ProposeRequest(
        [scenario_of(load, pinned, environment, selected) for load in loads],
        pins,
        options.allow_lower_min,
        options.allow_new_rules,
    )
    result, proposed = propose(
        None if selected.from_scratch else current, pinned, brief, environment
    )
    result = _with_accuracy(result, brief, pinned, selected.as_it_ran(current) if pins else None)
    if not result["feasible"]:
        apply = not_applicable("Infeasible: there is nothing safe to apply.").result
        return {**result, "apply": apply, "snippet": None}
    snippet = None
    if options.emit:
        from ..iac.snippets import snippet_of

        snippet = snippet_of(result, options.emit)
    return {**result, "apply": apply_of(current, proposed, options, loads), "snippet": snippet}


def _with_accuracy(
    result: Json, brief: ProposeRequest, pinned: Definition, ran: Definition | None
) -> Json:
    """Of the load that the model fits worst."""
    accuracies: list[Json] = []
    for scenario in brief.scenarios:
        result = with_track_record(result, ran or pinned, scenario, ran is not None)
        accuracies += filter(None, [result["accuracy"]])
    worst = min(accuracies, key=lambda accuracy: accuracy["fit"] != "poor", default=None)
    return {**result, "accuracy": worst}
