"""The two loops that scale an app.

KEDA polls the rules and moves the app between zero and one (pkg/scaling/executor, 2.18.1). The
Kubernetes autoscaler moves it between one and many (pkg/controller/podautoscaler, 1.34).
"""

from collections import deque
from functools import lru_cache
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
    """Return the most replicas that one pass may leave."""
    return max(current + 4 if ramp == "fast" else 4, 2 * current)


def desired_count(reading: float, target: float, current: int) -> int:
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
        self._recommendations: deque[tuple[int, int]] = deque()
        self._floor = policy.floor
        rules = enumerate(trigger.rule for trigger in policy.triggers)
        self._traffic = [(index, rule) for index, rule in rules if rule.scaler.takes_traffic]
        # Whether anything happens between polls and passes.
        self.watches = bool(self._traffic) and not policy.idle_count
        # A long run meets the same few readings again and again.
        self._active_rule = lru_cache(4096)(self._first_active)
        self._desired = lru_cache(16384)(self._most_desired)

    def next_deadline(self) -> int:
        """Return the soonest that a poll or pass could act differently on the same readings."""
        peak_ends = (
            self._recommendations[0][0] + SCALE_IN_WINDOW_MS
            if len(self._recommendations) > 1
            else NEVER
        )
        return peak_ends if peak_ends < self._stop_ms else self._stop_ms

    def notice(self, now: int, readings: Readings) -> Step | None:
        """Wake the app for traffic, which is seen as it comes and not at a poll."""
        serving = None
        for index, rule in self._traffic:
            if readings[index]:
                serving = rule
        if serving or self._serving:
            self._last_active_ms = now
        self._serving = serving is not None
        if serving and self.replicas == 0:
            return self._move(now, self._floor, Cause.WOKEN_BY_REQUEST, serving)
        return None

    def poll(self, now: int, readings: Readings) -> Step | None:
        policy = self.policy
        self._stop_ms = NEVER
        failed = None in readings
        if active := self._active_rule(readings):
            if self.replicas == 0 or not failed:
                self._last_active_ms = now
            if self.replicas == 0:
                return self._move(now, self._floor, Cause.WOKEN_BY_POLL, active)
        elif failed:
            pass  # KEDA cannot tell whether there is work, so it leaves the count alone.
        elif policy.minimum > 0:
            return self._move(now, max(self.replicas, self._floor), Cause.RAISED_TO_MINIMUM)
        elif self._last_active_ms is None:
            return self._move(now, 0, Cause.STOPPED_NEVER_ACTIVE)
        elif now - self._last_active_ms >= policy.cooldown_ms:
            return self._move(now, 0, Cause.STOPPED)
        elif self.replicas:
            self._stop_ms = self._last_active_ms + policy.cooldown_ms
        return None

    def sync(self, now: int, readings: Readings) -> Step | None:
        policy, current, recommendations = self.policy, self.replicas, self._recommendations
        while recommendations and now - recommendations[0][0] >= SCALE_IN_WINDOW_MS:
            recommendations.popleft()
        if not self._synced:
            self._synced = True
            recommendations.append((now, current))
        if current == 0:
            return None
        if current < self._floor:
            return self._move(now, self._floor, Cause.RAISED_TO_MINIMUM)
        if current > policy.maximum:
            return self._move(now, policy.maximum, Cause.LOWERED_TO_MAXIMUM)
        desired, rule = self._desired(readings, current)
        # The rule that failed might have asked for more, so the others cannot shrink the app.
        if desired < current and None in readings:
            return None
        while recommendations and recommendations[-1][1] <= desired:
            recommendations.pop()
        recommendations.append((now, desired))
        stabilized = recommendations[0][1]
        if self._ramp == "fast":
            # With a behavior block, the peak only holds replicas; it never adds any.
            stabilized = max(desired, min(stabilized, current))
        if stabilized == current:
            return None
        count = max(self._floor, min(stabilized, policy.maximum, step_limit(self._ramp, current)))
        if count == current:
            return None
        self.replicas = count
        cause = Cause.SCALED_OUT if count > current else Cause.SCALED_IN
        return Step(now, count, cause, rule, desired, stabilized)

    def _first_active(self, readings: Readings) -> Rule | None:
        for trigger, reading in zip(self.policy.triggers, readings, strict=True):
            if reading is not None and (self.policy.never_idle or trigger.is_active(reading)):
                return trigger.rule
        return None

    def _most_desired(self, readings: Readings, current: int) -> tuple[int, Rule | None]:
        desired, rule = 0, None
        for trigger, reading in zip(self.policy.triggers, readings, strict=True):
            if reading is not None:
                count = desired_count(trigger.reported(reading), trigger.target, current)
                if count > desired:
                    desired, rule = count, trigger.rule
        return desired, rule

    def _move(self, now: int, count: int, cause: Cause, rule: Rule | None = None) -> Step | None:
        if count == self.replicas:
            return None
        self.replicas = count
        return Step(now, count, cause, rule)
