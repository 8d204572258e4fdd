"""The times of a table's rows, their order and their spacing."""

import operator
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice, repeat
from statistics import median_low

from ..definition.assumptions import Assumption

# So many equal steps in a row are a coarser part of the recording, and not chance gaps.
_COARSER_RUN = 20


@dataclass(frozen=True)
class Timeline:
    # The time of each row, from that of the earliest.
    seconds: "array[float]"
    # If the rows have dates: the earliest in seconds since 1970, and the zone that they were in.
    epoch: float | None
    zone: str | None
    assumptions: Sequence[Assumption]
    # Whether the zone is UTC only because nothing names one.
    lacks_zone: bool = False

    @cached_property
    def order(self) -> Sequence[int]:
        """Return the rows from the earliest to the latest."""
        rows = range(len(self.seconds))
        is_rising = all(map(operator.le, self.seconds, islice(self.seconds, 1, None)))
        return rows if is_rising else array("I", sorted(rows, key=self.seconds.__getitem__))

    @cached_property
    def rising(self) -> "array[float]":
        return of_rows(self.seconds, self.order)

    @cached_property
    def steps(self) -> "array[int]":
        return steps_between(self.rising)

    @cached_property
    def interval(self) -> float | None:
        return even_interval(self.steps)

    @property
    def repeats(self) -> bool:
        """Return whether some rows share a time."""
        return len(self.steps) < len(self.seconds) - 1

    @property
    def is_paced(self) -> bool:
        """Return whether the rows are evenly spaced, with one at each time."""
        return self.interval is not None and not self.repeats


def timeline_of(seconds: Sequence[float], zone: str | None, *assumed: Assumption) -> Timeline:
    """Return the timeline of these times, which count from 1970 if they have a zone."""
    first = min(seconds)
    # These are whole microseconds, which is all that a float holds of a time since 1970.
    from_zero = array("d", (round((second - first) * 1e6) / 1e6 for second in seconds))
    return Timeline(from_zero, first if zone else None, zone, assumed)


def of_rows(values: "array[float]", rows: Sequence[int]) -> "array[float]":
    """Return the values of these rows, in their order."""
    return values if rows == range(len(values)) else array("d", map(values.__getitem__, rows))


def steps_between(rising: Sequence[float]) -> "array[int]":
    """Return the milliseconds from each distinct time to the next."""
    steps = map(operator.sub, islice(rising, 1, None), rising)
    return array("q", filter(None, map(round, map(operator.mul, steps, repeat(1000)))))


def even_interval(steps: Sequence[int]) -> float | None:
    """Return the seconds between rows that lie on a grid, give or take gaps and jitter."""
    if len(seen := Counter(steps)) < 2:
        return steps[0] / 1000 if steps else None
    least, usual = min(seen), median_low(steps)
    if any(step % least for step in seen):
        return _jittered_interval(seen, usual)
    # Any times at all lie on the grid of the clock that stamped them.
    if usual > least and (least <= 1000 or seen[usual] > max(2, len(steps) / 2)):
        return None
    runs = (len(list(run)) for step, run in groupby(steps) if step > least)
    return None if max(runs, default=0) >= _COARSER_RUN else least / 1000


def _jittered_interval(seen: Counter[int], usual: int) -> float | None:
    errors = {step: abs(step / usual - max(1, round(step / usual))) for step in seen}
    close = sum(seen[step] for step, error in errors.items() if error <= 0.05)
    if seen.total() < 3 or max(errors.values()) > 0.25 or close < seen.total() * 0.6:
        return None
    intervals = sum(round(step / usual) * times for step, times in seen.items())
    mean = sum(seen.elements()) / intervals / 1000
    rounded = (round(mean / unit) * unit for unit in (86400, 3600, 60, 1))
    return next((n for n in rounded if abs(n - mean) * intervals < mean / 4), round(mean, 3))
