"""The present and the proposed settings on the same load, each as what-if reports it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ..analysis.evaluation import RunFacts, share_waiting
from ..analysis.scenario import Scenario
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import PlanError
from ..definition.model import Definition
from ..optimizer.draft import Draft
from ..results.propose import Outcomes
from .what_if import Trial, try_loads

_FEW_INTERRUPTED = 0.01


def outcomes_of(
    current: Definition | None,
    draft: Draft,
    scenarios: Sequence[Scenario],
    assumptions: list[Assumption],
    weakness: str | None,
) -> tuple[Outcomes, list[str]]:
    """Also what the summary says of them. A proposal that misses becomes infeasible."""
    scenarios = [_unmeasured(scenario) for scenario in scenarios]
    proposed, before = try_loads(draft.definition, scenarios), None
    if current == draft.definition:
        before = proposed
    elif current:
        # The pins may supply or mend what the present settings lack.
        with suppress(PlanError):
            before = try_loads(current, scenarios)
    assumptions += proposed.assumptions
    if proposed.passed is False and not draft.obstacles:
        targets = (target for facts in _facts(proposed) for target in facts.targets)
        draft.obstacles.append(next(target.message for target in targets if not target.met))
    outcome: Outcomes = {"current": before.result if before else None, "proposed": proposed.result}
    if draft.obstacles:
        return outcome, []
    told = [_comparison(None if before is proposed else before, proposed, scenarios)]
    if weakness and before and before.passed:
        told.append(f"The present settings pass this run as a whole, but {weakness}.")
    return outcome, told + _lost_work(proposed)


def _facts(trial: Trial) -> list[RunFacts]:
    return [answer.facts for answer in trial.answers if answer.facts]


def _lost_work(trial: Trial) -> list[str]:
    """No target covers it, so settings can pass and still lose work, or do much of it twice."""
    told = [
        problem.text
        for facts in _facts(trial)
        if facts.lost or facts.interrupted > _FEW_INTERRUPTED * facts.messages
        for problem in facts.problems
        if problem.code in ("work-interrupted", "requests-time-out")
    ]
    return told[:1]


def _unmeasured(scenario: Scenario) -> Scenario:
    """The result says once how well the model fits, and of the settings that really ran."""
    if recorded := scenario.load.recorded:
        recorded = replace(recorded, measured=None, incomplete=None)
    return replace(scenario, load=replace(scenario.load, recorded=recorded))


def _comparison(before: Trial | None, after: Trial, scenarios: Sequence[Scenario]) -> str:
    """Such as "95% of messages wait up to 80 s, for $12.00 a month against $30.00 now"."""
    clauses, loads = [], _facts(after)
    for scenario, facts in zip(scenarios, loads, strict=False):
        wait, drain = facts.value_of("maxWait"), facts.value_of("drainWithin")
        of = f" of '{scenario.name}'" if len(loads) > 1 else ""
        if wait is not None:
            noun = f"arrivals{of}" if drain is None else f"the other arrivals{of}"
            clauses.append(share_waiting(scenario.goals.percentile, noun, wait))
        if drain is not None:
            pile = "burst" if scenario.load.bursts else "backlog"
            clauses.append(f"the {pile}{of} clears in {prose.duration(drain)}")
    now = _cost(before) if before else None
    if (cost := _cost(after)) is not None:
        currency = loads[0].currency
        monthly = " a month" if any(facts.is_monthly for facts in loads) else ""
        subject = "the loads together cost" if len(loads) > 1 else "it costs"
        against = "" if now is None else f", against {prose.money(now, currency)} now"
        clauses.append(f"{subject} {prose.money(cost, currency)}{monthly}{against}")
    missing = "; the present settings miss" if before and before.passed is False else ""
    text = prose.listing(clauses or ["the cost is not known"]) + missing
    return prose.sentence(f"then {text}" if before else text)


def _cost(trial: Trial) -> float | None:
    costs = [facts.cost for facts in _facts(trial)]
    return None if None in costs or not costs else sum(filter(None, costs))
