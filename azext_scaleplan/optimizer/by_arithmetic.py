"""Proposes settings from formulas, where there is no load with a time target to search on."""

from ..analysis.assumptions import about_rule, about_startup
from ..analysis.ceilings import Ceilings
from ..analysis.scenario import Scenario
from ..definition.assumptions import Assumption
from ..definition.model import Definition
from .draft import Draft
from .sizing import Sizing
from .tune_limits import check_limits, tune_maximum, tune_minimum
from .tune_rule import keep_activation, tune_target


def work_out(
    draft: Draft,
    scenario: Scenario,
    ceilings: Ceilings,
    may_lower: bool,
    assumptions: list[Assumption],
) -> None:
    worker, goals, index = scenario.worker, scenario.goals, draft.rule_index
    sizing = None if index is None else Sizing(index, scenario.load, worker, goals)
    if sizing:
        tune_target(draft, sizing)
    else:
        several = sum(rule.scaler.counts_things for rule in draft.definition.rules) > 1
        reason = "Only the target of a queue, HTTP or TCP rule can be worked out."
        if several and not scenario.rule_name:
            reason = "One rule is tuned at a time; --scale-rule-name picks it."
        draft.keep("target", reason)
    tune_minimum(draft, worker, goals, may_lower)
    check_limits(draft, ceilings)
    tune_maximum(draft, ceilings, sizing.needs(draft.definition) if sizing else [])
    if sizing:
        keep_activation(draft, sizing.rule(draft.definition))
        _note_model(draft.definition, sizing, assumptions)
    if goals.max_wait is not None:
        assumptions += about_startup(worker)


def _note_model(definition: Definition, sizing: Sizing, assumptions: list[Assumption]) -> None:
    rule, concurrency = sizing.rule(definition), sizing.worker.concurrency
    assumptions += about_rule(rule)
    if rule.scaler.kind == "gauge":
        assumptions.append(
            Assumption(
                "reading-is-messages",
                f"The reading of {rule.label} is the number of messages.",
                "--target",
            )
        )
    if rule.scaler.takes_traffic and concurrency:
        assumptions.append(
            Assumption(
                "traffic-reading",
                "The rule reads the rate or the number in progress, whichever is more; that is an "
                "estimate.",
                "--target",
            )
        )
    if definition.is_job and concurrency:
        assumptions.append(
            Assumption(
                "one-batch", "An execution takes one batch of messages and ends.", "--concurrency"
            )
        )
