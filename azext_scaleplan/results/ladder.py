"""The ladder from a rule's reading to the replicas that it asks for."""

from typing import TypedDict

from ..autoscaler.job import desired_executions
from ..autoscaler.policy import Policy, thousandths
from ..definition.units import LARGEST_NUMBER, round_down, tidy

Rung = TypedDict("Rung", {"rule": str | None, "from": float, "to": float | None, "replicas": int})


def ladder(policy: Policy, index: int) -> list[Rung]:
    """Return rungs of `from` and `to`, both included, while the other rules read zero."""
    trigger = policy.triggers[index]
    rule = trigger.rule
    if rule.scaler.kind == "schedule":
        readings = (0, tidy(rule.target or 0))
        return [_rung(policy, index, reading, reading) for reading in readings]
    tops = {0, trigger.activation if trigger.activation < LARGEST_NUMBER else 0}
    tops.update(thousandths(trigger.target) * count / 1000 for count in range(1, policy.maximum))
    grain = 1 if rule.scaler.counts_things or not rule.scaler.fractional else 0.001
    rungs: list[Rung] = []
    bottom: float = 0
    for top in [*sorted({round_down(top / grain) * grain for top in tops if top >= 0}), None]:
        rung = _rung(policy, index, bottom, top and tidy(top))
        if rungs and rungs[-1]["replicas"] == rung["replicas"]:
            rungs[-1]["to"] = rung["to"]
        else:
            rungs.append(rung)
        bottom = tidy((top or 0) + grain)
    return rungs


def _rung(policy: Policy, index: int, bottom: float, top: float | None) -> Rung:
    trigger = policy.triggers[index]
    reading = LARGEST_NUMBER * 1000 if top is None else top
    if policy.is_job:
        readings = tuple(reading if other is trigger else 0 for other in policy.triggers)
        count = desired_executions(policy, readings)
    elif trigger.is_active(reading) or policy.idle_count or trigger.rule.scaler.wakes == "never":
        count = trigger.plain_count(trigger.reported(reading))
        count = max(policy.floor, min(count, policy.maximum))
    else:
        count = 0
    return {"rule": trigger.rule.name, "from": bottom, "to": top, "replicas": count}
