"""Cuts time into round intervals, and finds the highest or the mean value in each."""

import math
from collections.abc import Iterable
from itertools import chain, pairwise

from .inputs import DAY_SECONDS
from .meter import Meter

_SECONDS = (1, 2, 5, 10, 15, 30)
_ROUND = (
    *_SECONDS,
    *(60 * minutes for minutes in _SECONDS),
    *(3600 * hours for hours in (1, 2, 3, 4, 6, 12)),
)


def round_number(least: float) -> float:
    """Return the smallest of 1, 2 or 5 times a power of ten that is at least this."""
    power: float = 10 ** math.floor(math.log10(least))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)


def round_interval(least: float) -> int:
    """Return the shortest round time on a clock that is at least this many seconds."""
    if least > _ROUND[-1]:
        return round(round_number(max(1, least / DAY_SECONDS))) * DAY_SECONDS
    return next(seconds for seconds in _ROUND if seconds >= least)


def peaks(
    changes: Iterable[tuple[float, float | None]], since: float, step: float, count: int
) -> list[float | None]:
    """Return the highest value in each interval, or None. A value holds until the next."""
    found: list[float | None] = [None] * count
    for (begin, value), (end, _) in pairwise(chain(changes, [(since + step * count, None)])):
        if value is not None:
            first = math.floor((begin - since) / step + 1e-9)
            last = max(first + 1, math.ceil((end - since) / step - 1e-9))
            for index in range(max(0, first), min(count, last)):
                if (peak := found[index]) is None or value > peak:
                    found[index] = value
    return found


def means(
    changes: Iterable[tuple[float, float]], since: float, step: float, count: int
) -> list[float]:
    meter = Meter(0)
    for second, value in changes:
        meter.set(second, value)
    edges = (since + step * index for index in range(count + 1))
    return [meter.area(begin, end) / step for begin, end in pairwise(edges)]
