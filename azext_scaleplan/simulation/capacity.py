"""Whether what keeps arriving is more than the app can ever work off."""

import math
from typing import Literal, NamedTuple

from ..definition.units import round_down
from .config import SimulationConfig
from .demand import Demand
from .inputs import DAY_SECONDS


class Shortfall(NamedTuple):
    limit: Literal["replicas", "partitions", "provider"]
    # Messages a second.
    rate: float
    capacity: float
    # In the unit of maxReplicas.
    busy: float
    enough: int


def recurring_rate(demand: Demand) -> float:
    """Of the stream and the daily bursts. A recording comes to an end, so it always drains."""
    days = max(1, math.ceil(demand.span_seconds / DAY_SECONDS))
    bursts = sum(pile.messages for pile in demand.bursts) / days / DAY_SECONDS
    return (demand.rate + bursts) * demand.growth


def shortfall(config: SimulationConfig, demand: Demand) -> Shortfall | None:
    rate, policy = recurring_rate(demand), config.policy
    # An execution's place is taken while it starts, and until the poll after it ends.
    least = demand.processing_seconds + config.startup_seconds * policy.is_job
    most = least + policy.polling_ms / 1000 * policy.is_job
    width = config.concurrency * config.parallelism
    limits: dict[Literal["replicas", "partitions", "provider"], float] = {
        "provider": min(config.tokens_per_minute / (demand.tokens or 1), config.messages_per_minute)
        / 60,
        "partitions": (config.partitions or math.inf) * config.concurrency / least,
        "replicas": policy.maximum * width / least,
    }
    limit = min(limits, key=limits.__getitem__)
    if round(rate / limits[limit], 9) < 1:
        return None
    enough = round_down(rate * most / width) + 1
    return Shortfall(limit, rate, limits[limit], rate * least / width, enough)
