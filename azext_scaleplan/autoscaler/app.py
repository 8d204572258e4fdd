"""The two loops that scale an app.

KEDA polls the rules and moves the app between zero and one (pkg/scaling/executor, 2.18.1). The
Kubernetes autoscaler moves it between one and many (pkg/controller/podautoscaler, 1.34).
"""

from collections import deque
from typing import Literal

from ..definition.model import Rule
from .policy import Policy, Readings, thousandths
from .steps import NEVER, Cause, Step

Ramp = Literal["documented", "fast"]

# Defaults of the Kubernetes autoscaler, none of which Container Apps lets you set.
SYNC_SECONDS = 15
SCALE_IN_WINDOW_MS = 300_000
TOLERANCE_PERCENT = 10


def step_limit(ramp: Ramp, current: int) -> int:
    """The most replicas that one pass may leave."""
    return max(current + 4 if ramp == "fast" else 4, 2 * current)


def wanted_count(reading: float, target: float, current: int) -> int:
    total, each = thousandths(reading), thousandths(target)
    # A difference this small is not worth acting on.
    if abs(total - each * current) * 100 <= each * current * TOLERANCE_PERCENT:
        return current
    return -(-total // each)


class AppScaler:
    def __init__(
        self, policy: Policy, replicas: int, ramp: Ramp, last_active_ms: int | None
    ) -> None:
        self.policy = policy
        self.replicas = replicas
        self._ramp = ramp
        self._last_active_ms = last_active_ms
        self._stop_ms = NEVER
        self._serving = False
        self._synced = False
        # (when, count), with falling counts: the first is the peak of the scale-in window.
        self._wants: deque[tuple[int, int]] = deque()

    def next_deadline(self) -> int:
        """The soonest that a poll or pass could act differently on the same readings."""
        peak_ends = self._wants[0][0] + SCALE_IN_WINDOW_MS if len(self._wants) > 1 else NEVER
        return min(self._stop_ms, peak_ends)

    def notice(self, now: int, readings: Readings) -> Step | None:
        """Traffic is seen as it comes, without waiting for a poll."""
        serving = None
        for trigger, reading in zip(self.policy.triggers, readings, strict=True):
            if reading and trigger.rule.scaler.takes_traffic:
                serving = trigger.rule
        if serving or self._serving:
            self._last_active_ms = now
        self._serving = serving is not None
        if serving and self.replicas == 0:
            return self._move(now, self.policy.floor, Cause.WOKEN_BY_REQUEST, serving)
        return None

    def poll(self, now: int, readings: Readings) -> Step | None:
        policy = self.policy
        self._stop_ms = NEVER
        failed = None in readings
        active = None
        for trigger, reading in zip(policy.triggers, readings, strict=True):
            if reading is not None and (policy.never_idle or trigger.is_active(reading)):
                active = trigger.rule
                break
        if active:
            if self.replicas == 0 or not failed:
                self._last_active_ms = now
            if self.replicas == 0:
                return self._move(now, policy.floor, Cause.WOKEN_BY_POLL, active)
        elif failed:
            pass  # KEDA cannot tell whether there is work, so it leaves the count alone.
        elif policy.minimum > 0:
            return self._move(now, max(self.replicas, policy.floor), Cause.RAISED_TO_MINIMUM)
        elif self._last_active_ms is None:
            return self._move(now, 0, Cause.STOPPED_NEVER_ACTIVE)
        elif now - self._last_active_ms >= policy.cooldown_ms:
            return self._move(now, 0, Cause.STOPPED)
        elif self.replicas:
            self._stop_ms = self._last_active_ms + policy.cooldown_ms
        return None

    def sync(self, now: int, readings: Readings) -> Step | None:
        policy, current, wants = self.policy, self.replicas, self._wants
        while wants and now - wants[0][0] >= SCALE_IN_WINDOW_MS:
            wants.popleft()
        if not self._synced:
            self._synced = True
            wants.append((now, current))
        if current == 0:
            return None
        if current < policy.floor:
            return self._move(now, policy.floor, Cause.RAISED_TO_MINIMUM)
        if current > policy.maximum:
            return self._move(now, policy.maximum, Cause.LOWERED_TO_MAXIMUM)
        wanted, rule = 0, None
        for trigger, reading in zip(policy.triggers, readings, strict=True):
            if reading is not None:
                count = wanted_count(trigger.reported(reading), trigger.target, current)
                if count > wanted:
                    wanted, rule = count, trigger.rule
        # The rule that failed might have asked for more, so the others cannot shrink the app.
        if wanted < current and None in readings:
            return None
        while wants and wants[-1][1] <= wanted:
            wants.pop()
        wants.append((now, wanted))
        peak = wants[0][1]
        if self._ramp == "fast":
            # With a behavior block, the peak only holds replicas; it never adds any.
            peak = max(wanted, min(peak, current))
        count = max(policy.floor, min(peak, policy.maximum, step_limit(self._ramp, current)))
        if count == current:
            return None
        self.replicas = count
        cause = Cause.SCALED_OUT if count > current else Cause.SCALED_IN
        return Step(now, count, cause, rule, wanted, peak)

    def _move(self, now: int, count: int, cause: Cause, rule: Rule | None = None) -> Step | None:
        if count == self.replicas:
            return None
        self.replicas = count
        return Step(now, count, cause, rule)
