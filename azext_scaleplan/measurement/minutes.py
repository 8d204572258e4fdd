"""Lines the metrics of a worker up minute by minute, and refuses those that cannot show it."""

import itertools
import math
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace

from ..definition import prose
from ..definition.telemetry import Signal, Telemetry

MINUTE = 60
# With fewer, the processing time would be off by a fifth or more.
_FEWEST_MESSAGES = 200
_FEWEST_BUSY_MINUTES = 30
# Completions while the app has no replica, above which they cannot be a matter of timing.
_MOST_BY_OTHERS = 0.05
# A Storage queue counts as empty at a level that it touches in this share of two hours.
_ANCHOR_MINUTES, _ANCHOR_SHARE = 120, 0.1


class UnmeasurableError(Exception):
    """The metrics cannot tell. The text is the reason, for the middle of a sentence."""


@dataclass(frozen=True)
class Minutes:
    """One value, or NaN, for each minute."""

    first_second: float
    arrived: Sequence[float]
    # Where Azure does not count what is taken, these are the completions too.
    taken: Sequence[float]
    completed: Sequence[float]
    # What waits or is being worked on.
    depth: Sequence[float]
    replicas: Sequence[float]

    def since(self, second: float) -> "Minutes":
        first = max(0, math.ceil((second - self.first_second) / MINUTE))
        completed = self.completed[first:]
        return Minutes(
            first_second=self.first_second + first * MINUTE,
            arrived=self.arrived[first:],
            taken=self.taken[first:] if self.counts_taken else completed,
            completed=completed,
            depth=self.depth[first:],
            replicas=self.replicas[first:],
        )

    def without(self, seconds: Set[float]) -> "Minutes":
        """Return them with no record of the work in the minutes that begin at these times."""
        if not seconds:
            return self

        def blanked(values: Sequence[float]) -> list[float]:
            times = itertools.count(self.first_second, MINUTE)
            return [math.nan if at in seconds else n for at, n in zip(times, values, strict=False)]

        completed = blanked(self.completed)
        taken = blanked(self.taken) if self.counts_taken else completed
        return replace(self, taken=taken, completed=completed, depth=blanked(self.depth))

    @property
    def counts_taken(self) -> bool:
        return self.taken is not self.completed

    @property
    def completed_share(self) -> float:
        """Return the completions for each delivery. The rest were abandoned or lost their lock."""
        pairs = zip(self.taken, self.completed, strict=True)
        known = [pair for pair in pairs if not math.isnan(sum(pair))]
        taken = sum(taken for taken, _ in known)
        return sum(completed for _, completed in known) / taken if taken else 1

    def require_enough(self, noun: str) -> None:
        done, busy = total(self.completed), sum(count > 0 for count in self.completed)
        if done < _FEWEST_MESSAGES or busy < _FEWEST_BUSY_MINUTES:
            raise UnmeasurableError(
                f"only {prose.counted(done, noun)} in {prose.counted(busy, 'minutes')} are on "
                f"record as done, and it takes {_FEWEST_MESSAGES} in {_FEWEST_BUSY_MINUTES}"
            )


def total(values: Iterable[float]) -> float:
    return sum(value for value in values if not math.isnan(value))


def aligned(telemetry: Telemetry, signal: Signal) -> list[float]:
    """Return the signal's value for each minute of the arrivals."""
    arrivals, series = (telemetry.series.get(key) for key in (Signal.ARRIVED, signal))
    if arrivals is None or series is None:
        reason = telemetry.unread.get(signal, f"Azure Monitor has no metric of {signal.value}")
        raise UnmeasurableError(reason)
    if {arrivals.interval_seconds, series.interval_seconds} != {MINUTE}:
        raise UnmeasurableError("Azure Monitor did not give its metrics by the minute")
    size, shift = len(arrivals.values), round((series.seconds[0] - arrivals.seconds[0]) / MINUTE)
    values = [math.nan] * min(size, max(0, shift)) + list(series.values[max(0, -shift) :])
    return values[:size] + [math.nan] * (size - len(values))


def queue_minutes(telemetry: Telemetry) -> Minutes:
    """Return the minutes of a Service Bus or Storage queue."""
    completed, arrived = aligned(telemetry, Signal.COMPLETED), aligned(telemetry, Signal.ARRIVED)
    replicas = [math.nan] * len(arrived)
    if Signal.REPLICAS in telemetry.series:
        replicas = aligned(telemetry, Signal.REPLICAS)
    if Signal.DEPTH not in {*telemetry.series, *telemetry.unread}:
        depth = _running_depth(arrived, completed)
    else:
        depth = aligned(telemetry, Signal.DEPTH)
        arrived, completed = _with_zeros(arrived, depth), _with_zeros(completed, depth)
    taken = completed
    if Signal.TAKEN in telemetry.series and any(aligned(telemetry, Signal.TAKEN)):
        taken = _with_zeros(aligned(telemetry, Signal.TAKEN), depth)
    minutes = Minutes(
        first_second=telemetry.series[Signal.ARRIVED].seconds[0],
        arrived=arrived,
        taken=taken,
        completed=completed,
        depth=depth,
        replicas=replicas,
    )
    _require_own_work(minutes)
    return minutes


def request_minutes(telemetry: Telemetry) -> Minutes:
    """Return the minutes of an HTTP app. By Little's law, its depth is the rate times the time."""
    requests = aligned(telemetry, Signal.ARRIVED)
    times = aligned(telemetry, Signal.RESPONSE_MILLISECONDS)
    depth = [n and n / MINUTE * ms / 1000 for n, ms in zip(requests, times, strict=True)]
    return Minutes(
        first_second=telemetry.series[Signal.ARRIVED].seconds[0],
        arrived=requests,
        taken=requests,
        completed=requests,
        depth=depth,
        replicas=aligned(telemetry, Signal.REPLICAS),
    )


def _with_zeros(counts: list[float], depth: Sequence[float]) -> list[float]:
    """Read a missing count as 0 if Azure leaves out those of many minutes that have a depth."""
    blank = [math.isnan(n) and level >= 0 for n, level in zip(counts, depth, strict=True)]
    if sum(blank) <= sum(n == 0 and level > 0 for n, level in zip(counts, depth, strict=True)):
        return counts
    if sum(blank) < sum(level >= 0 for level in depth) / 10:
        return counts
    return [0 if is_blank else count for count, is_blank in zip(counts, blank, strict=True)]


def _running_depth(arrived: Sequence[float], completed: Sequence[float]) -> list[float]:
    """Return the sum of what came less what went, pinned to 0 where the queue is seen to rest."""
    depth: list[float] = []
    levels: list[float] = []
    level, empty = 0.0, math.nan
    for came, went in zip([*arrived, math.nan], [*completed, 0], strict=True):
        is_missing = math.isnan(came - went)
        if not is_missing:
            levels.append(level := level + came - went)
        if levels and (is_missing or len(levels) == _ANCHOR_MINUTES):
            if levels.count(lowest := min(levels)) >= max(5, len(levels) * _ANCHOR_SHARE):
                empty = lowest
            elif lowest < empty:
                empty = math.nan
            depth += [one - empty for one in levels]
            levels = []
        if is_missing:
            depth.append(empty := math.nan)
    return depth[:-1]


def _require_own_work(minutes: Minutes) -> None:
    """Refuse a queue whose completions are not those of this app's replicas."""
    if minutes.completed_share < 0.5:
        raise UnmeasurableError(
            "most messages are received and never completed, as when a worker receives and "
            "deletes or keeps failing"
        )
    replicas = minutes.replicas
    by_others = sum(
        count
        for index, count in enumerate(minutes.completed)
        if count > 0 and replicas[index] == 0 and not any(replicas[max(0, index - 2) : index + 2])
    )
    if by_others > total(minutes.completed) * _MOST_BY_OTHERS:
        raise UnmeasurableError(
            "messages are completed while the app has no replica, so something else reads them too"
        )
