"""How many executions an event-driven job starts at a poll.

KEDA 2.18.1, pkg/scaling/scaledjob/metrics.go and executor/scale_jobs.go, default strategy. There
is no ramp, tolerance, cooldown or scale-in.
"""

from collections import deque

from ..definition.units import round_up
from .policy import Policy, Readings, Trigger
from .steps import NEVER, Cause, Step


def leading_trigger(policy: Policy, readings: Readings) -> tuple[Trigger | None, float]:
    """Return the active rule with the largest reading, which decides whatever the targets are."""
    leader, largest = None, 0.0
    for trigger, reading in zip(policy.triggers, readings, strict=True):
        if reading is not None and trigger.is_active(reading):
            reported = trigger.reported(reading)
            if reported > largest:
                leader, largest = trigger, reported
    return leader, largest


def desired_executions(policy: Policy, readings: Readings) -> int:
    """Return what the reading asks for, on top of the minimum, which is a standing pool."""
    leader, reading = leading_trigger(policy, readings)
    room = policy.maximum - (policy.minimum if policy.minimum <= policy.maximum else 0)
    return policy.idle_count + (round_up(min(reading / leader.target, room)) if leader else 0)


def executions_to_start(policy: Policy, readings: Readings, running: int) -> int:
    if running < policy.idle_count:
        return policy.idle_count - running
    _, reading = leading_trigger(policy, readings)
    return max(0, min(round_up(reading), desired_executions(policy, readings) - running))


def starting_step(policy: Policy, now: int, readings: Readings, running: int) -> Step | None:
    """Return the step of a poll that starts executions. Its `desired` is how many it starts."""
    started = executions_to_start(policy, readings, running)
    if not started:
        return None
    leader, _ = leading_trigger(policy, readings)
    rule = None if running < policy.idle_count or leader is None else leader.rule
    return Step(now, running + started, Cause.EXECUTIONS_STARTED, rule, started)


class JobScaler:
    """Counts running executions, each of which lasts `lifetime_ms`."""

    watches = True

    def __init__(self, policy: Policy, running: int, lifetime_ms: int = NEVER) -> None:
        self.policy = policy
        self.replicas = running
        self._lifetime_ms = lifetime_ms
        self._endings = deque([(lifetime_ms, running)] if running else [])

    def next_deadline(self) -> int:
        return min(self._endings[0][0], NEVER) if self._endings else NEVER

    def notice(self, now: int, _readings: Readings) -> Step | None:
        if self.next_deadline() > now:
            return None
        self.replicas -= self._endings.popleft()[1]
        return Step(now, self.replicas, Cause.EXECUTIONS_FINISHED)

    def poll(self, now: int, readings: Readings) -> Step | None:
        step = starting_step(self.policy, now, readings, self.replicas)
        if step:
            self.replicas = step.replicas
            self._endings.append((now + self._lifetime_ms, step.desired))
        return step

    def sync(self, _now: int, _readings: Readings) -> None:
        """Do nothing, since the Kubernetes autoscaler has no part in jobs."""
