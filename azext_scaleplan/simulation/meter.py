"""A count over time, and the area under it."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from operator import mul, sub


class Meter:
    def __init__(self, level: float) -> None:
        self.level = level
        self._seconds, self._levels = array("d", [0]), array("d", [level])

    def set(self, second: float, level: float) -> None:
        self.level = level
        self._seconds.append(second)
        self._levels.append(level)

    def lower_at(self, seconds: Sequence[float]) -> None:
        """Take one off at each of these sorted times. Between them, only the mean is kept."""
        first, last, level = seconds[0], seconds[-1], self.level - len(seconds)
        if first < last:
            self.set(first, level + (sum(seconds) - first * len(seconds)) / (last - first))
        self.set(last, level)

    def area(
        self, since: float, until: float, scale: Callable[[float], float] | None = None
    ) -> float:
        """Return the area between two times. `scale` turns each count into what is summed."""
        first = bisect_right(self._seconds, since)
        end = max(first, bisect_left(self._seconds, until))
        edges = [since, *self._seconds[first:end], until]
        levels = self._levels[first - 1 : end]
        heights = map(scale, levels) if scale else levels
        return float(sum(map(mul, heights, map(sub, edges[1:], edges))))
