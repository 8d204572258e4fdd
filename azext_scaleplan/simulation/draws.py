"""Seeded gamma-distributed numbers, looked up in a table of quantiles, which is quick."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from random import Random

_QUANTILES = 4096
_BLOCK = 4096


class Draws:
    """An endless series with this mean and spread (standard deviation over mean)."""

    def __init__(self, seed: str, mean: float, spread: float) -> None:
        self._random = Random(seed)
        # Repeated, so that any two bytes are an index.
        self._table = [mean * value for value in quantiles(spread)] * (2**16 // _QUANTILES)
        self._unused: list[float] = []

    def take(self, count: int) -> list[float]:
        """Return the next values, which are the same however the series is cut up."""
        values, table = self._unused, self._table
        while len(values) < count:
            values += [table[i] for i in memoryview(self._random.randbytes(2 * _BLOCK)).cast("H")]
        self._unused = values[count:]
        del values[count:]
        return values

    def blocks(self) -> Iterator[list[float]]:
        while True:
            yield self.take(_BLOCK)


@lru_cache
def quantiles(spread: float) -> list[float]:
    """Return equally likely values of a gamma distribution, with a mean of exactly 1."""
    if spread < 1e-4:
        return [1.0] * _QUANTILES
    shape = 1 / spread**2
    # The density of y = log(x) is smooth for every shape, so a plain sum integrates it.
    low, high = -12 / shape - 6 * spread, math.log(1 + 6 * spread + 14 / shape)
    step = (high - low) / _QUANTILES
    middles = (low + (index + 0.5) * step for index in range(_QUANTILES))
    below = list(accumulate((math.exp(shape * (y - math.expm1(y))) for y in middles), initial=0.0))
    values = []
    for index in range(_QUANTILES):
        mass = (index + 0.5) / _QUANTILES * below[-1]
        cell = bisect_left(below, mass)
        short = (below[cell] - mass) / (below[cell] - below[cell - 1])
        values.append(math.exp(low + (cell - short) * step))
    mean = math.fsum(values) / _QUANTILES
    return [value / mean for value in values]
