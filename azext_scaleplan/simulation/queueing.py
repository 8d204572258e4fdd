"""Closed-form facts about random arrivals and the queues that they make."""

import math
from collections.abc import Iterator

# Past this mean the normal approximation of a Poisson count is off by less than one in a million.
_NORMAL_FROM = 1e7


def arrivals_to_count_on(mean: float, probability: float) -> int:
    """The largest n such that at least n arrivals come, with this probability."""
    if mean > _NORMAL_FROM:
        from statistics import NormalDist

        return math.floor(NormalDist(mean, math.sqrt(mean)).inv_cdf(1 - probability))
    return next((n for n, chance in _poisson_cdf(mean) if chance > 1 - probability), 0)


def chance_of_more_than(count: float, mean: float) -> float:
    """P(N > count) for a Poisson count N."""
    if mean > _NORMAL_FROM:
        return math.erfc((count - mean) / math.sqrt(2 * mean)) / 2
    at_most = 0.0
    for n, chance in _poisson_cdf(mean):
        if n > count:
            break
        at_most = chance
    return max(0.0, 1 - at_most)


def replicas_for_wait(
    busy_slots: float, concurrency: int, wait_in_services: float, late_share: float, most: int
) -> int | None:
    """The fewest replicas at which at most `late_share` of messages wait longer (Erlang C).

    The wait is in units of the mean processing time. None if `most` replicas are not enough.
    """
    # The Erlang B recursion forgets where it began within a few standard deviations.
    slots = max(0, math.floor(busy_slots - 10 * math.sqrt(busy_slots)))
    blocked = 1.0
    for replicas in range(math.floor(busy_slots / concurrency) + 1, most + 1):
        while slots < replicas * concurrency and blocked:
            slots += 1
            blocked = busy_slots * blocked / (slots + busy_slots * blocked)
        spare = replicas * concurrency - busy_slots
        waits = replicas * concurrency * blocked / (spare + busy_slots * blocked)
        if waits * math.exp(-spare * wait_in_services) <= late_share:
            return replicas
    return None


def _poisson_cdf(mean: float) -> Iterator[tuple[int, float]]:
    if mean <= 0:
        yield 0, 1.0
        return
    reach = 10 * math.sqrt(mean) + 20
    total = 0.0
    for n in range(max(0, math.floor(mean - reach)), math.ceil(mean + reach)):
        total += math.exp(n * math.log(mean) - mean - math.lgamma(n + 1))
        yield n, total
