"""Gives each step of the autoscaler its reason."""

from collections.abc import Sequence

from ..autoscaler.policy import Policy
from ..autoscaler.steps import Cause, Step
from ..definition import prose
from ..definition.arm import Json
from ..definition.units import tidy


def timeline(policy: Policy, steps: Sequence[Step], ceiling: str = "the maximum") -> list[Json]:
    """`ceiling` names what the policy's maximum stands for."""
    return [
        {
            "seconds": tidy(step.ms / 1000),
            "replicas": step.replicas,
            "code": step.cause.value,
            "reason": prose.sentence(_reason(policy, step, ceiling)),
        }
        for step in steps
    ]


def _reason(policy: Policy, step: Step, ceiling: str) -> str:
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
