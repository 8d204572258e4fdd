"""The part of a `what-if` result that is about replicas."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

from ..analysis.scenario import Scenario
from ..analysis.steady_state import SteadyState
from ..autoscaler.policy import Policy, is_capped_by_room
from ..autoscaler.steps import Cause, Step
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.json_numbers import optional
from ..definition.units import tidy


class RuleReading(TypedDict):
    name: str | None
    type: str
    given: bool
    reading: float | None
    unit: str
    target: float | None
    activation: float | None
    active: bool
    desiredReplicas: int | None
    documentedReplicas: int | None


class TimelineStep(TypedDict):
    seconds: float
    replicas: int
    code: str
    reason: str


class HeldMemory(TypedDict):
    peakReplicas: int


class ReplicaFigures(TypedDict):
    desiredReplicas: int
    limitedBy: str
    rules: list[RuleReading]
    timeline: list[TimelineStep]
    peakReplicas: int
    timeToCapacitySeconds: float | None
    # With a memory reading: the count if each replica holds that much, whatever its load.
    heldMemory: HeldMemory | None


def replica_figures(
    steady: SteadyState, steps: Sequence[Step], scenario: Scenario, held_memory_peak: int | None
) -> ReplicaFigures:
    by_cores = is_capped_by_room(steady.policy, steady.definition)
    ceiling = "all that the cores allow" if by_cores else "the maximum"
    return {
        "desiredReplicas": steady.replicas,
        "limitedBy": steady.limited_by,
        "rules": _rule_readings(steady),
        "timeline": [
            {
                "seconds": tidy(step.ms / 1000),
                "replicas": step.replicas,
                "code": step.cause.value,
                "reason": prose.sentence(_reason(steady.policy, step, ceiling)),
            }
            for step in steps[: scenario.most_timeline_steps]
        ],
        "peakReplicas": max(step.replicas for step in steps),
        "timeToCapacitySeconds": steady.seconds_to_capacity(steps, scenario.worker.startup),
        "heldMemory": None if held_memory_peak is None else {"peakReplicas": held_memory_peak},
    }


def about_timeline(steps: Sequence[Step], scenario: Scenario) -> Iterator[Assumption]:
    if len(steps) > (most := scenario.most_timeline_steps):
        message = f"The timeline lists the first {most:,} of {len(steps):,} steps."
        yield Assumption("timeline-cut", message)


def _rule_readings(steady: SteadyState) -> list[RuleReading]:
    rows: list[RuleReading] = []
    for trigger, reading in zip(steady.policy.triggers, steady.readings, strict=True):
        rule, given = trigger.rule, steady.given.get(trigger.rule.key)
        documented = given.documented if given else None
        rows.append(
            {
                "name": rule.name,
                "type": rule.type,
                "given": given is not None,
                "reading": optional(given.value if given else 0),
                "unit": rule.scaler.unit,
                "target": optional(rule.target),
                "activation": optional(rule.activation),
                "active": reading is not None and trigger.is_active(reading),
                "desiredReplicas": None if reading is None else trigger.plain_count(reading),
                "documentedReplicas": None
                if documented is None
                else trigger.plain_count(documented),
            }
        )
    return rows


def _reason(policy: Policy, step: Step, ceiling: str) -> str:
    """Say why the count changed. `ceiling` names what the policy's maximum stands for."""
    rule = step.rule.label if step.rule else "no rule"
    if step.cause is Cause.SCALED_OUT:
        asks = f"{rule} asks for {step.desired:,}"
        if step.stabilized > step.desired:
            asks = f"the rules asked for {step.stabilized:,} within the last 5 minutes"
        if step.replicas == step.stabilized:
            return asks
        limit = ceiling if step.replicas == policy.maximum else "the most for one step"
        return f"{asks}; {step.replicas:,} is {limit}"
    if step.cause is Cause.SCALED_IN:
        most = f"the most asked for in the last 5 minutes is {step.stabilized:,}"
        return most if step.stabilized == step.replicas else f"{most}; it keeps {step.replicas:,}"
    if step.cause is Cause.EXECUTIONS_STARTED:
        purpose = f"for {rule}" if step.rule else "to keep the minimum"
        return f"a poll starts {prose.counted(step.desired, 'executions')} {purpose}"
    cooldown = prose.duration(policy.cooldown_ms / 1000) if step.cause is Cause.STOPPED else ""
    return {
        Cause.START: "the starting count",
        Cause.WOKEN_BY_POLL: f"a poll finds {rule} active and wakes the app",
        Cause.WOKEN_BY_REQUEST: f"traffic for {rule} wakes the app at once",
        Cause.RAISED_TO_MINIMUM: "the count is raised to the minimum",
        Cause.LOWERED_TO_MAXIMUM: f"the count is lowered to {ceiling}",
        Cause.STOPPED: f"no rule has been active for the cooldown of {cooldown}",
        Cause.STOPPED_NEVER_ACTIVE: "no rule is active, and none has been",
        Cause.EXECUTIONS_FINISHED: "executions end",
    }[step.cause]
