"""The present and the proposed settings on the same load, each as what-if reports it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ..analysis.evaluation import share_waiting
from ..analysis.result import Assumptions, loads_of
from ..analysis.scenario import Scenario
from ..definition import prose
from ..definition.arm import Json
from ..definition.errors import PlanError
from ..definition.model import Definition
from ..optimizer.draft import Draft
from .what_if import what_if

_FEW_INTERRUPTED = 0.01


def outcomes_of(
    current: Definition | None,
    draft: Draft,
    scenarios: Sequence[Scenario],
    assumptions: Assumptions,
    weakness: str | None,
) -> tuple[Json, list[str]]:
    """Also what the summary says of them. A proposal that misses becomes infeasible."""
    scenarios = [_unmeasured(scenario) for scenario in scenarios]
    proposed, before = what_if(draft.definition, scenarios), None
    if current == draft.definition:
        before = proposed
    elif current:
        # The pins may supply or mend what the present settings lack.
        with suppress(PlanError):
            before = what_if(current, scenarios)
    for item in proposed["assumptions"]:
        assumptions.add(item["message"], item["flag"])
    if proposed["passed"] is False and not draft.obstacles:
        missed = next(target for target in proposed["targets"] if not target["met"])
        draft.obstacles.append(missed["message"])
    outcome = {"current": before and _figures(before), "proposed": _figures(proposed)}
    if draft.obstacles:
        return outcome, []
    told = [_comparison(None if before is proposed else before, proposed, scenarios)]
    if weakness and before and before["passed"]:
        told.append(f"The present settings pass this run as a whole, but {weakness}.")
    return outcome, told + _lost_work(proposed)


def _lost_work(result: Json) -> list[str]:
    """No target covers it, so settings can pass and still lose work, or do much of it twice."""
    told = [
        problem["message"]
        for load in loads_of(result)
        if load["deadLetteredMessages"]
        or load["timedOutRequests"]
        or load["interruptedMessages"] > _FEW_INTERRUPTED * load["messages"]
        for problem in load["problems"]
        if problem["code"] in ("work-interrupted", "requests-time-out")
    ]
    return told[:1]


def _unmeasured(scenario: Scenario) -> Scenario:
    """The result says once how well the model fits, and of the settings that really ran."""
    if recorded := scenario.load.recorded:
        recorded = replace(recorded, measured=None, incomplete=None)
    return replace(scenario, load=replace(scenario.load, recorded=recorded))


def _figures(result: Json) -> Json:
    return {
        key: result[key] for key in result if key not in ("definition", "findings", "assumptions")
    }


def _comparison(before: Json | None, after: Json, scenarios: Sequence[Scenario]) -> str:
    """Such as "95% of messages wait up to 80 s, for $12.00 a month against $30.00 now"."""
    clauses = []
    loads = loads_of(after)
    for scenario, load in zip(scenarios, loads, strict=True):
        values = {target["name"]: target["value"] for target in load["targets"]}
        of = f" of '{scenario.name}'" * (len(loads) > 1)
        if values.get("maxWait") is not None:
            noun = "the other " * ("drainWithin" in values) + f"arrivals{of}"
            clauses.append(share_waiting(scenario.goals.percentile, noun, values["maxWait"]))
        if values.get("drainWithin") is not None:
            pile = "burst" if scenario.load.bursts else "backlog"
            clauses.append(f"the {pile}{of} clears in {prose.duration(values['drainWithin'])}")
    currency, now = after["cost"]["currency"], _cost(before) if before else None
    if (cost := _cost(after)) is not None:
        monthly = " a month" * any(load["cost"]["monthly"] is not None for load in loads)
        subject = "the loads together cost" if len(loads) > 1 else "it costs"
        against = "" if now is None else f", against {prose.money(now, currency)} now"
        clauses.append(f"{subject} {prose.money(cost, currency)}{monthly}{against}")
    missing = "; the present settings miss" * bool(before and before["passed"] is False)
    text = prose.listing(clauses or ["the cost is not known"]) + missing
    return prose.sentence(f"then {text}" if before else text)


def _cost(result: Json) -> float | None:
    bills = [load["cost"]["monthly"] or load["cost"]["run"] for load in loads_of(result)]
    totals = [bill["total"] for bill in bills]
    return None if None in totals else float(sum(totals))
