"""Finds the interval at which rows were recorded."""

import heapq
import math
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, groupby, islice, pairwise
from operator import le

# So many equal steps in a row are a coarser part of the recording, and not chance gaps.
_COARSER_RUN = 20
_BLOCK_ROWS = 20_000


def rising_order(seconds: Sequence[float]) -> Sequence[int]:
    """The rows from the earliest to the latest."""
    rows = len(seconds)
    if all(map(le, seconds, islice(seconds, 1, None))):
        return range(rows)
    # In blocks, since one sort of a million rows would take 70 MB.
    blocks = (range(rows)[start : start + _BLOCK_ROWS] for start in range(0, rows, _BLOCK_ROWS))
    key = seconds.__getitem__
    return array("I", heapq.merge(*(array("I", sorted(b, key=key)) for b in blocks), key=key))


def steps_between(rising: Sequence[float]) -> "array[int]":
    """The milliseconds from each distinct time to the next."""
    return array("q", filter(None, (round((b - a) * 1000) for a, b in pairwise(rising))))


def usual_step(seen: Counter[int]) -> int:
    """The median, without sorting every step."""
    steps = sorted(seen)
    reached = list(accumulate(seen[step] for step in steps))
    return steps[bisect_left(reached, reached[-1] / 2)] if steps else 0


def even_interval(steps: Sequence[int]) -> float | None:
    """In seconds, if the rows lie on a grid, give or take gaps and a sampler's jitter."""
    if not steps:
        return None
    seen = Counter(steps)
    least, usual = min(seen), usual_step(seen)
    if all(step % least == 0 for step in seen):
        # Any times at all lie on the grid of the clock that stamped them.
        if usual > least and (least <= 1000 or seen[usual] > max(2, len(steps) / 2)):
            return None
        runs = (sum(1 for _ in run) for step, run in groupby(steps) if step > least)
        return None if any(run >= _COARSER_RUN for run in runs) else least / 1000
    errors = {step: abs(step / usual - max(1, round(step / usual))) for step in seen}
    close = sum(seen[step] for step, error in errors.items() if error <= 0.05)
    if len(steps) < 3 or max(errors.values()) > 0.25 or close < len(steps) * 0.6:
        return None
    intervals = sum(round(step / usual) * times for step, times in seen.items())
    mean = sum(steps) / intervals / 1000
    rounded = (round(mean / unit) * unit for unit in (86400, 3600, 60, 1))
    return next((n for n in rounded if abs(n - mean) * intervals < mean / 4), round(mean, 3))


def common_interval(steps: Sequence[int]) -> float | None:
    """The longest interval, of a second or more, that divides every step."""
    return math.gcd(*{round(step / 1000) for step in steps}) or None
