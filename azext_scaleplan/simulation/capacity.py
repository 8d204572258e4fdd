"""Tells whether what keeps arriving is more than the app can ever work off."""

import math
from functools import lru_cache
from typing import Literal, NamedTuple

from ..autoscaler.job import desired_executions
from ..autoscaler.policy import Policy, Readings
from ..definition.units import LONGEST_SECONDS, round_down, round_up
from .config import SimulationConfig
from .demand import Demand
from .draws import quantiles
from .inputs import DAY_SECONDS

# "rules" stands for rules that never ask for the maximum, such as a cron rule alone.
Limit = Literal["replicas", "rules", "partitions", "provider"]

_ENDLESS_BACKLOG = 1e12
# A shorter recording may be of one rush, which the hours after it would work off.
_RECURS_FROM_SECONDS = 0.95 * DAY_SECONDS


class Shortfall(NamedTuple):
    limit: Limit
    # These two are in messages a second.
    rate: float
    capacity: float
    # These are in the unit of maxReplicas.
    available: float
    enough: int


def shortfall(config: SimulationConfig, demand: Demand) -> Shortfall | None:
    """Return None if the queue does not grow without end."""
    rate, policy, limits = _recurring_rate(demand), config.policy, config.limits
    if not rate:
        return None
    width, seconds = config.concurrency * config.parallelism, demand.processing_seconds
    if policy.is_job:
        seconds = _execution_seconds(
            seconds,
            demand.spread,
            width=width,
            startup=config.startup_seconds,
            timeout=config.grace_seconds,
            polling=policy.polling_ms / 1000,
        )
    available = _mean_count(config)
    by_tokens = limits.tokens_per_minute / (demand.tokens or 1)
    capacities: dict[Limit, float] = {
        "provider": min(by_tokens, limits.requests_per_minute / config.calls_per_message) / 60,
        "partitions": (config.partitions or math.inf) * config.concurrency / seconds,
        "replicas": policy.maximum * width / seconds,
        "rules": available * width / seconds,
    }
    limit = min(capacities, key=capacities.__getitem__)
    if rate < capacities[limit] * (1 - 1e-9):
        return None
    enough = round_down(rate * seconds / width) + 1
    return Shortfall(limit, rate, capacities[limit], available, enough)


def _recurring_rate(demand: Demand) -> float:
    """Return the messages a second in the long run. Clients that wait their turn add none."""
    if demand.clients:
        return 0
    rate = demand.rate
    rate += sum(it.messages for it in demand.bursts if it.second < DAY_SECONDS) / DAY_SECONDS
    if demand.span_seconds >= _RECURS_FROM_SECONDS:
        rate += demand.recorded_messages / demand.span_seconds
    return rate * demand.growth


@lru_cache
def _execution_seconds(
    mean: float, spread: float, *, width: int, startup: float, timeout: float, polling: float
) -> float:
    """Return how long an execution holds its place: until the poll after its slowest message."""
    factors, total = quantiles(spread), 0.0
    for index, factor in enumerate(factors):
        chance = ((index + 1) / len(factors)) ** width - (index / len(factors)) ** width
        total += chance * round_up(min(startup + mean * factor, timeout) / polling) * polling
    return total


def _mean_count(config: SimulationConfig) -> float:
    """Return the mean count that the rules ask for while the queue is never empty."""
    policy, readings = config.policy, list(config.held)
    if config.fed is not None and readings[config.fed] is not None:
        readings[config.fed] = _ENDLESS_BACKLOG
    if None in readings and not policy.is_job:
        # A failing rule blocks scale-in.
        least = min(config.start.count(policy), policy.maximum)
    else:
        least = 0
    count = max(least, _desired(policy, tuple(readings)))
    if count >= policy.maximum or not config.schedules:
        return count
    second, area, horizon = 0.0, 0.0, 7.0 * DAY_SECONDS
    while second < horizon:
        until = math.inf
        for index, schedule in config.schedules.items():
            readings[index], changes = schedule.at(second)
            until = min(until, changes)
        if until - second > horizon:
            horizon = LONGEST_SECONDS  # The rule depends on the date.
        until = min(until, horizon)
        area += max(least, _desired(policy, tuple(readings))) * (until - second)
        second = until
    return area / horizon


def _desired(policy: Policy, readings: Readings) -> int:
    if policy.is_job:
        return desired_executions(policy, readings)
    counts = [
        trigger.plain_count(trigger.reported(reading))
        for trigger, reading in zip(policy.triggers, readings, strict=True)
        if reading
    ]
    return min(policy.maximum, max([policy.idle_count, *counts]))
