"""Closed-form facts about random arrivals."""

import math
from collections.abc import Iterator

# Past this mean the normal approximation of a Poisson count is off by less than one in a million.
_NORMAL_FROM = 1e7


def arrivals_to_count_on(mean: float, probability: float) -> int:
    """Return the largest n such that at least n arrivals come, with this probability."""
    if mean > _NORMAL_FROM:
        from statistics import NormalDist

        return math.floor(NormalDist(mean, math.sqrt(mean)).inv_cdf(1 - probability))
    return next((n for n, chance in _poisson_cdf(mean) if chance > 1 - probability), 0)


def _poisson_cdf(mean: float) -> Iterator[tuple[int, float]]:
    if mean <= 0:
        yield 0, 1.0
        return
    reach = 10 * math.sqrt(mean) + 20
    total = 0.0
    for n in range(max(0, math.floor(mean - reach)), math.ceil(mean + reach)):
        total += math.exp(n * math.log(mean) - mean - math.lgamma(n + 1))
        yield n, total
