"""Gathers what `propose` needs to know, and asks for the proposal."""

from ..definition.arm import Json
from ..definition.changes import changed
from ..definition.environment import Surroundings
from ..definition.reader import read_definition
from . import inputs
from .applying import apply_of
from .inputs import Flags
from .selection import Selected


def proposal(selected: Selected, flags: Flags, loads: list[Flags]) -> Json:
    from ..planning.apply import not_applicable
    from ..planning.propose import Brief, propose

    resource, surroundings = selected.resource, Surroundings()
    if selected.arm:
        from ..live.surroundings import fetch_surroundings

        resource, surroundings = fetch_surroundings(
            selected.arm, resource, "core_quota" not in flags
        )
    brief = Brief(
        inputs.load_of(flags),
        inputs.worker_of(flags),
        inputs.goals_of(flags),
        inputs.quotas_of(flags),
        inputs.changes_of(flags),
        "allow_lower_min" in flags,
    )
    current = read_definition(resource)
    pinned = changed(current, brief.pins)
    result, proposed = propose(
        pinned if selected.from_scratch else current, pinned, brief, surroundings
    )
    if not result["feasible"]:
        return {
            **result,
            "apply": not_applicable("Infeasible: there is nothing safe to apply.").result,
        }
    return {**result, "apply": apply_of(current, proposed, flags, loads)}
