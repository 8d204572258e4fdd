"""Finds where a test stops holding, in few tries."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import TypeVar

Number = TypeVar("Number", int, float)


def last_that_holds(
    values: Sequence[Number], near: float, holds: Callable[[Number], bool]
) -> Number | None:
    """Return the last of the rising values that holds. Those close to `near` are tried first."""
    low, high = -1, len(values)
    index, step = max(0, bisect_right(values, near) - 1), 1
    while low < index < high:
        if holds(values[index]):
            low, index = index, min(index + step, len(values) - 1)
        else:
            high, index = index, max(index - step, 0)
        step *= 2
    low += bisect_left(range(low + 1, high), True, key=lambda middle: not holds(values[middle]))
    return values[low] if low >= 0 else None


def first_that_holds(counts: range, near: int, holds: Callable[[int], bool]) -> int | None:
    """Return the first of the counts that holds, where all after it hold too."""
    failing = last_that_holds(counts, near, lambda count: not holds(count))
    first = counts.start if failing is None else failing + 1
    return first if first in counts else None
