"""Which settings meet the targets within the quotas?"""

from dataclasses import dataclass, replace

from ..autoscaler.replay import Start
from ..definition import prose
from ..definition.arm import Json
from ..definition.changes import Changes, find_rule, rule_names
from ..definition.credentials import masked
from ..definition.environment import Surroundings
from ..definition.errors import UsageError
from ..definition.model import Definition, Rule
from ..definition.units import tidy
from ..simulation.inputs import Goals, Load, Quotas, Worker
from .ceilings import Ceilings, above_quota, ceilings_of
from .draft import Draft
from .result import Assumptions, common_result, definition_json
from .routing import combined_depth, load_flags, rule_for
from .sizing import Sizing
from .tune_limits import tune_maximum, tune_minimum
from .tune_rule import can_tune_activation, fit_target_to_load, tune_activation, tune_target


@dataclass(frozen=True)
class Brief:
    load: Load
    worker: Worker
    goals: Goals
    quotas: Quotas
    pins: Changes
    allow_lower_min: bool = False


def propose(
    current: Definition, pinned: Definition, brief: Brief, surroundings: Surroundings
) -> tuple[Json, Definition]:
    """The result without its `apply`, and the proposed definition."""
    # A job runs with its limits swapped, but no proposal should keep them so.
    pinned.require_sound("min-above-max")
    worker, goals = brief.worker, brief.goals
    assumptions = Assumptions()
    rule = _rule_to_tune(pinned, brief)
    index = None if rule is None else list(pinned.rules).index(rule)
    sizing = None if index is None else Sizing(index, brief.load, worker, goals)
    _check_brief(brief, rule, sizing)
    ceilings = ceilings_of(pinned, worker, brief.quotas, surroundings, assumptions)
    draft = _tuned(pinned, brief, sizing, ceilings)
    if draft.obstacles and brief.allow_lower_min:
        # The load may need the head start that the present minimum gives.
        steady = _tuned(pinned, replace(brief, allow_lower_min=False), sizing, ceilings)
        if not steady.obstacles:
            draft = steady
            draft.keep("minReplicas", "From a lower minimum, the load could not be met in time.")
    if sizing:
        _note_model(draft.definition, sizing, assumptions)
    if goals.max_wait is not None or goals.drain_within is not None:
        assumptions.about_startup(worker)
    proposed = draft.definition
    changes, kept = draft.account(current)
    fastest = ceilings.fastest_safe_seconds(proposed.require("maxReplicas"))
    summary = _summary(draft, changes, fastest)
    result = {
        **common_result(current, summary, assumptions, above_quota(current, ceilings)),
        "proposed": definition_json(proposed),
        "scale": masked(proposed.resource.scale),
        "changes": changes,
        "kept": kept,
        "ceilings": ceilings.to_json(),
        "minProcessingSeconds": None if fastest is None else tidy(fastest),
        "concurrencyThatFits": ceilings.concurrency_that_fits()
        if ceilings.tightest.replicas < 1
        else None,
        "feasible": not draft.obstacles,
        "obstacles": draft.obstacles,
    }
    return result, proposed


def _tuned(pinned: Definition, brief: Brief, sizing: Sizing | None, ceilings: Ceilings) -> Draft:
    draft = Draft(pinned, brief.pins, sizing.rule_index if sizing else None)
    allowed = ceilings.tightest.replicas
    if sizing:
        tune_target(draft, sizing)
    else:
        several = sum(rule.scaler.counts_things for rule in pinned.rules) > 1
        reason = "Only the target of a queue, HTTP or TCP rule can be worked out."
        if several and not brief.pins.rule_name:
            reason = "One rule is tuned at a time; --scale-rule-name picks it."
        draft.keep("target", reason)
    warm = min(sizing.warm_count(draft.definition), allowed) if sizing else 0
    tune_minimum(draft, brief.worker, brief.goals, warm, brief.allow_lower_min)
    if sizing is None:
        tune_maximum(draft, ceilings, [])
        return draft
    if can_tune_activation(draft, sizing):
        # Size for the load first; the threshold then takes what that leaves.
        draft.definition = draft.trial("activation", 0)
    fit_target_to_load(draft, sizing, allowed)
    tune_maximum(draft, ceilings, sizing.needs(draft.definition))
    if draft.definition.require("minReplicas") <= draft.definition.require("maxReplicas"):
        tune_activation(draft, sizing)
    return draft


def _rule_to_tune(definition: Definition, brief: Brief) -> Rule | None:
    named, flags = brief.pins.rule_name, load_flags(brief.load)
    fed = [rule_for(definition, flag, named) for flag in flags]
    picked = find_rule(definition, named) if named else None
    for flag, rule in zip(flags, fed, strict=True):
        if rule != (picked or fed[0]):
            raise UsageError(
                f"One rule is tuned at a time: {flag} is for {rule.label}, not "
                f"{(picked or fed[0]).label}."
            )
    if fed:
        return fed[0]
    if picked:
        tunable = picked.scaler.kind not in ("schedule", "rate") and not picked.scaler.per_replica
        return picked if tunable else None
    rules = [rule for rule in definition.rules if rule.scaler.counts_things]
    if len(rules) < 2:
        return rules[0] if rules else None
    if brief.goals.max_wait is not None:
        raise UsageError(f"Say which rule to tune with --scale-rule-name. {rule_names(definition)}")
    return None


def _check_brief(brief: Brief, rule: Rule | None, sizing: Sizing | None) -> None:
    goals, flags = brief.goals, load_flags(brief.load)
    if goals.drain_within is not None and not (sizing and sizing.pile):
        raise UsageError("--drain-within needs a backlog: give --queue-depth or --burst.")
    if rule is None:
        return
    combined_depth(rule, brief.load)
    if flags or goals.max_wait is not None:
        brief.worker.require_concurrency(flags[0] if flags else "--max-wait")


def _note_model(definition: Definition, sizing: Sizing, assumptions: Assumptions) -> None:
    rule, load = sizing.rule(definition), sizing.load
    assumptions.about_rule(rule)
    if rule.scaler.kind == "gauge":
        assumptions.add(f"The reading of {rule.label} is the number of messages.", "--target")
    if rule.scaler.takes_traffic and sizing.worker.concurrency:
        assumptions.add(
            "The rule reads the rate or the number in progress, whichever is more; that is an "
            "estimate.",
            "--target",
        )
    if load.arrival_rate or load.request_rate:
        assumptions.add(
            "Arrivals are random at a steady rate, and the climb to that rate is over.", "--burst"
        )
    if sizing.pile and sizing.deadline is not None:
        assumptions.add(
            "The backlog finds it idle, and each message takes the mean time.", "--processing-time"
        )
        assumptions.about_autoscaler(definition, Start())
        if load.arrival_rate and sizing.goals.max_wait is not None:
            assumptions.add(
                "The wait target does not cover messages that queue behind a burst.",
                "--drain-within",
            )
    if definition.is_job and sizing.worker.concurrency:
        assumptions.add("An execution takes one batch of messages and ends.", "--concurrency")


def _summary(draft: Draft, changes: list[Json], fastest: float | None) -> str:
    if draft.obstacles:
        return f"Infeasible. {draft.obstacles[0]}"
    label = draft.definition.resource.mention
    moves = [
        f"{item['setting']} to {prose.number(item['to'])}"
        if isinstance(item["to"], int | float)
        else f"the {item['setting']}"
        for item in changes
    ]
    text = (
        f"For {label}, set {prose.listing(moves)}."
        if moves
        else f"No change to {label} follows from what was given."
    )
    if fastest is not None:
        text += (
            " The maximum keeps within the quota unless messages take under "
            f"{prose.duration(fastest)}."
        )
    return text
