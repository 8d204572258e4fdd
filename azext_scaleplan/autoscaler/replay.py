"""Plays readings to the autoscaler on its two clocks."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .app import SYNC_SECONDS, AppScaler, Ramp
from .job import JobScaler
from .policy import Policy, Readings, milliseconds
from .steps import NEVER, Cause, Step

# Given the time and the replica count since the last call: the readings, and until when they hold.
# Readings that change all the time hold until the time given, and are read at each poll and pass.
Signal = Callable[[int, int], tuple[Readings, int]]


@dataclass(frozen=True)
class Start:
    """The state at time zero. What is None takes the value that is slowest to reach capacity."""

    replicas: int | None = None
    poll_offset_ms: int | None = None
    sync_offset_ms: int | None = None
    sync_ms: int = milliseconds(SYNC_SECONDS)
    ramp: Ramp = "documented"
    # At or before zero; None if no rule has ever been active.
    last_active_ms: int | None = 0

    def count(self, policy: Policy) -> int:
        return policy.idle_count if self.replicas is None else self.replicas

    def offsets(self, policy: Policy, readings: Readings) -> tuple[int, int]:
        """Return the milliseconds until the first poll and the first autoscaler pass."""
        poll = policy.polling_ms if self.poll_offset_ms is None else self.poll_offset_ms
        if self.sync_offset_ms is not None:
            return poll, self.sync_offset_ms
        pairs = zip(policy.triggers, readings, strict=True)
        awake = self.count(policy) or any(
            reading and trigger.rule.scaler.takes_traffic for trigger, reading in pairs
        )
        # The slowest pass is the one that just misses the poll which wakes the app.
        return poll, (0 if awake else poll % self.sync_ms) or self.sync_ms


def held(readings: Readings) -> Signal:
    return lambda _now, _replicas: (readings, NEVER)


def stepped(times_ms: Sequence[int], rows: Sequence[Readings]) -> Signal:
    """Return a signal in which each row holds from its time until the next."""

    def signal(now: int, _replicas: int) -> tuple[Readings, int]:
        following = bisect_right(times_ms, now)
        return rows[following - 1], times_ms[following] if following < len(rows) else NEVER

    return signal


def replay(
    policy: Policy, start: Start, signal: Signal, end_ms: int = NEVER, lifetime_ms: int = NEVER
) -> list[Step]:
    """Return the start and every change, until the end or until nothing more can change.

    `lifetime_ms` is how long an execution of a job lasts.
    """
    steps: list[Step] = []
    for _ in replaying(policy, start, signal, steps, end_ms=end_ms, lifetime_ms=lifetime_ms):
        pass
    return steps


def replaying(
    policy: Policy,
    start: Start,
    signal: Signal,
    steps: list[Step],
    *,
    end_ms: int,
    lifetime_ms: int = NEVER,
    paced: bool = False,
) -> Iterator[int]:
    """Add each change to `steps`. If `paced`, yield each time before the signal is read at it."""
    count = start.count(policy)
    scaler = (
        JobScaler(policy, count, lifetime_ms)
        if policy.is_job
        else AppScaler(policy, count, start.ramp, start.last_active_ms)
    )
    steps.append(Step(0, count, Cause.START))
    readings, holds_until = signal(0, count)
    next_poll, next_sync = start.offsets(policy, readings)
    now = changed_ms = 0
    polled_ms = synced_ms = -1
    watches, polling_ms, sync_ms = scaler.watches, policy.polling_ms, start.sync_ms
    while True:
        step: Step | None = scaler.notice(now, readings) if watches else None
        if step:
            steps.append(step)
            changed_ms = now
        if now == next_poll:
            polled_ms, next_poll = now, now + polling_ms
            if polled := scaler.poll(now, readings):
                steps.append(step := polled)
                changed_ms = now
        if now == next_sync:
            synced_ms, next_sync = now, now + sync_ms
            # A pass at the very instant of a wake comes too early to see it.
            if not step and (synced := scaler.sync(now, readings)):
                steps.append(synced)
                changed_ms = now
        if holds_until > now and polled_ms > changed_ms < synced_ms:
            # Both loops have seen this state and left it, as they will until something happens.
            # Only their last turns before then matter: they refresh the timers.
            horizon = min(holds_until, scaler.next_deadline())
            if horizon > end_ms or horizon == NEVER:
                return
            if horizon > next_poll:
                next_poll += (horizon - 1 - next_poll) // polling_ms * polling_ms
            if horizon > next_sync:
                next_sync += (horizon - 1 - next_sync) // sync_ms * sync_ms
        elif holds_until > next_poll and polled_ms > changed_ms:
            # The same goes for the polls alone, until the next pass.
            horizon = min(holds_until, next_sync, scaler.next_deadline())
            next_poll += max(0, horizon - 1 - next_poll) // polling_ms * polling_ms
        following = next_poll if next_poll < next_sync else next_sync
        if watches:
            if now < holds_until < following:
                following = holds_until
            if policy.is_job and now < scaler.next_deadline() < following:
                following = scaler.next_deadline()
        now, previous = following, readings
        if now > end_ms:
            return
        if paced:
            yield now
        readings, holds_until = signal(now, scaler.replicas)
        if readings != previous:
            changed_ms = now - 1  # A poll or pass at this instant sees the new readings.
