"""A count over time, and the area under it."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from operator import mul, sub


class Meter:
    def __init__(self, level: float) -> None:
        self.level = level
        self._seconds, self._levels = array("d", [0]), array("d", [level])

    def set(self, second: float, level: float) -> None:
        self.level = level
        self._seconds.append(second)
        self._levels.append(level)

    def area(
        self, since: float, until: float, scale: Callable[[float], float] | None = None
    ) -> float:
        """`scale` turns each count into what is wanted of it."""
        first = bisect_right(self._seconds, since)
        end = max(first, bisect_left(self._seconds, until))
        edges = [since, *self._seconds[first:end], until]
        levels = self._levels[first - 1 : end]
        return float(sum(map(mul, map(scale or float, levels), map(sub, edges[1:], edges))))
