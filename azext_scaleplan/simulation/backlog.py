"""How soon a backlog is taken up, if every message takes the mean processing time."""

from bisect import bisect_left
from dataclasses import dataclass

from ..autoscaler.job import executions_wanted
from ..autoscaler.policy import Policy, Readings, milliseconds
from ..autoscaler.replay import Start, replay
from ..autoscaler.steps import NEVER
from ..definition.units import round_up


@dataclass(frozen=True)
class Backlog:
    rule_index: int
    messages: int
    arrival_rate: float
    # Messages that one replica, or one execution of a job, takes at a time.
    batch: int
    processing_seconds: float
    startup_seconds: float

    def job_cycle_seconds(self, policy: Policy) -> float:
        """An execution takes one batch, and its place is filled at the next poll."""
        polling = policy.polling_ms / 1000
        return round_up((self.startup_seconds + self.processing_seconds) / polling) * polling

    def seconds_until_started(
        self, policy: Policy, first: int | None, limit: float
    ) -> float | None:
        """Until the `first` messages have begun, or with None until nothing is left waiting.

        None if that takes longer than `limit` seconds.
        """
        if policy.is_job:
            seconds = self._by_executions(policy, first)
        else:
            end_ms = milliseconds(max(limit, 0)) + _Drain.STEP_MS
            drain = _Drain(self, policy, first, end_ms)
            replay(policy, Start(), drain.signal, end_ms)
            seconds = None if drain.done_ms is None else drain.done_ms / 1000
        return seconds if seconds is not None and seconds <= limit else None

    def _by_executions(self, policy: Policy, first: int | None) -> float | None:
        trigger, cycle = policy.triggers[self.rule_index], self.job_cycle_seconds(policy)
        goal = self.messages if first is None else first
        arrivals = self.arrival_rate * cycle if first is None else 0
        readings = [0.0] * len(policy.triggers)
        taken, waves = 0.0, 0
        while taken < goal:
            readings[self.rule_index] = self.messages - taken
            wanted = executions_wanted(policy, tuple(readings))
            gain = wanted * self.batch - arrivals
            if gain <= 0:
                return None
            # Waves are all alike until the reading asks for fewer.
            fewer_at = max((wanted - policy.idle_count - 1) * trigger.target, trigger.activation)
            spare = self.messages - taken - fewer_at
            alike = max(1, int(min(spare, goal - taken) // gain))
            taken, waves = taken + alike * gain, waves + alike
        return policy.polling_ms / 1000 + (waves - 1) * cycle + self.startup_seconds


class _Drain:
    """While messages wait, every ready slot starts one at once and another as each ends."""

    STEP_MS = 15_000

    def __init__(self, backlog: Backlog, policy: Policy, first: int | None, end_ms: int) -> None:
        self._end_ms = end_ms
        self.done_ms: int | None = None
        self._backlog = backlog
        self._policy = policy
        self._first = first
        self._service_ms = backlog.processing_seconds * 1000
        # [when ready, replicas], oldest first.
        self._cohorts = [[0, policy.idle_count]]
        self._finished_by_removed = 0
        self._previous_ms = 0
        # A reading that stands for a long stretch in which its exact value cannot matter.
        self._held: tuple[Readings, int] = ((), 0)

    def signal(self, now: int, replicas: int) -> tuple[Readings, int]:
        if now < self._held[1]:
            return self._held
        readings = [0.0] * len(self._policy.triggers)
        if self.done_ms is None:
            self._resize(self._previous_ms, replicas)
            if self._is_done(now):
                moments = range(self._previous_ms, now + 1)
                self.done_ms = moments[bisect_left(moments, True, key=self._is_done)]
        if self.done_ms is not None:
            return tuple(readings), NEVER
        self._previous_ms = now
        index = self._backlog.rule_index
        trigger = self._policy.triggers[index]
        in_flight = trigger.rule.scaler.counts_in_flight is not False
        readings[index] = self._arrived(now) - self._taken(now, 0 if in_flight else 1)
        hold_ms = self._saturated_ms(readings[index]) if replicas == self._policy.maximum else 0
        if not (replicas or self._backlog.arrival_rate or trigger.is_active(readings[index])):
            hold_ms = NEVER  # Nothing will wake it.
        self._held = tuple(readings), min(now + hold_ms, self._end_ms)
        return tuple(readings), max(now + self.STEP_MS, self._held[1])

    def _saturated_ms(self, reading: float) -> int:
        """For at least this long, the reading keeps the app awake, busy and at its maximum."""
        trigger = self._policy.triggers[self._backlog.rule_index]
        slots = self._policy.maximum * self._backlog.batch
        enough = max(2 * self._policy.maximum * trigger.target, trigger.activation) + 2 * slots
        return int((reading - enough) / slots * self._service_ms)

    def _arrived(self, now: int) -> float:
        return self._backlog.messages + self._backlog.arrival_rate * now / 1000

    def _is_done(self, now: int) -> bool:
        goal = int(self._arrived(now)) if self._first is None else self._first
        return self._taken(now, 1) >= goal

    def _taken(self, now: int, begun: int) -> int:
        """Messages finished by now, and with `begun` 1 also those in progress."""
        rounds = sum(
            count * (int((now - ready) // self._service_ms) + begun)
            for ready, count in self._cohorts
            if ready <= now
        )
        return self._finished_by_removed + rounds * self._backlog.batch

    def _resize(self, now: int, replicas: int) -> None:
        surplus = sum(count for _, count in self._cohorts) - replicas
        if surplus < 0:
            self._cohorts.append([now + milliseconds(self._backlog.startup_seconds), -surplus])
        elif surplus:
            # What the removed replicas were working on goes back to the queue.
            finished = self._taken(now, 0)
            for cohort in reversed(self._cohorts):
                removed = min(surplus, cohort[1])
                cohort[1], surplus = cohort[1] - removed, surplus - removed
            self._cohorts = [cohort for cohort in self._cohorts if cohort[1]]
            self._finished_by_removed += finished - self._taken(now, 0)
