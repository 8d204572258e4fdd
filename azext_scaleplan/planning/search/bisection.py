"""Finds where a test stops holding, in few tries."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence


def last_that_holds(values: Sequence[float], near: float, holds: Callable[[float], bool]) -> int:
    """The index of the last value that holds, or -1. It looks near first, in growing steps."""
    low, high = -1, len(values)
    index, step = max(0, bisect_right(values, near) - 1), 1
    while low < index < high:
        if holds(values[index]):
            low, index = index, min(index + step, len(values) - 1)
        else:
            high, index = index, max(index - step, 0)
        step *= 2
    rest = range(low + 1, high)
    return low + bisect_left(rest, True, key=lambda middle: not holds(values[middle]))
