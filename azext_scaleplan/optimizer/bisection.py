"""Finds where a test stops holding, in few tries."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence


def index_near(values: Sequence[float], value: float) -> int:
    """Of the last that is at most `value`, or else of the first."""
    return max(0, bisect_right(values, value) - 1)


def last_that_holds(values: Sequence[float], near: float, holds: Callable[[float], bool]) -> int:
    """The index of the last value that holds, or -1. It looks near first, in growing steps."""
    low, high = -1, len(values)
    index, step = index_near(values, near), 1
    while low < index < high:
        if holds(values[index]):
            low, index = index, min(index + step, len(values) - 1)
        else:
            high, index = index, max(index - step, 0)
        step *= 2
    rest = range(low + 1, high)
    return low + bisect_left(rest, True, key=lambda middle: not holds(values[middle]))
