"""Finds the interval at which rows were recorded."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice, pairwise
from operator import le
from statistics import median_low

# So many equal steps in a row are a coarser part of the recording, and not chance gaps.
_COARSER_RUN = 20


def rising_order(seconds: Sequence[float]) -> Sequence[int]:
    """The rows from the earliest to the latest."""
    rows = len(seconds)
    if all(map(le, seconds, islice(seconds, 1, None))):
        return range(rows)
    # One integer for the microsecond and the row takes half the memory of a sort with keys.
    first = min(seconds)
    keys = [round((second - first) * 1e6) * rows + row for row, second in enumerate(seconds)]
    keys.sort()
    return array("I", (key % rows for key in keys))


def steps_between(rising: Sequence[float]) -> "array[int]":
    """The milliseconds from each distinct time to the next."""
    return array("q", filter(None, (round((b - a) * 1000) for a, b in pairwise(rising))))


def even_interval(steps: Sequence[int]) -> float | None:
    """In seconds, if the rows lie on a grid, give or take gaps and a sampler's jitter."""
    if not steps:
        return None
    seen = Counter(steps)
    least, usual = min(seen), median_low(steps)
    if all(step % least == 0 for step in seen):
        mostly_longer = any(n > max(2, len(steps) / 2) for s, n in seen.items() if s > least)
        coarser = len(seen) > 1 and any(
            step > least and sum(1 for _ in run) >= _COARSER_RUN for step, run in groupby(steps)
        )
        # Any times at all lie on the grid of the clock that stamped them.
        by_chance = least <= 1000 and usual > least
        return None if mostly_longer or coarser or by_chance else least / 1000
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
