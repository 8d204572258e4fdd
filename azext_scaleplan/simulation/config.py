"""Everything about a run but its messages."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..autoscaler.policy import Policy, Readings, Trigger
from ..autoscaler.replay import Start
from .inputs import RateLimits


class Schedule:
    """What a cron rule reads over time, worked out as far as it is asked for."""

    def __init__(self, changes: Iterator[tuple[float, float]]) -> None:
        self._changes = changes
        self._seconds: list[float] = []
        self._readings: list[float] = []

    def at(self, second: float) -> tuple[float, float]:
        """Return the reading, and until when it holds."""
        while not self._seconds or self._seconds[-1] <= second:
            moment, reading = next(self._changes, (math.inf, 0))
            self._seconds.append(moment)
            self._readings.append(reading)
        following = bisect_right(self._seconds, second)
        return self._readings[following - 1], self._seconds[following]


@dataclass(frozen=True)
class SimulationConfig:
    policy: Policy
    start: Start
    # The rule that sees the messages, if one does, and what the others read. If its own reads
    # fail, its place in `held` is None.
    fed: int | None
    held: Readings
    concurrency: int
    startup_seconds: float
    # How long work may go on: in an app once it is told to stop, in a job once it is started.
    grace_seconds: float
    schedules: Mapping[int, Schedule] = field(default_factory=dict)
    # The second of those schedules at which the run starts.
    clock_seconds: float = 0
    parallelism: int = 1
    partitions: int | None = None
    counts_in_flight: bool = True
    request_timeout: float = math.inf
    # Whether a message whose work is killed comes back to the queue.
    redelivers: bool = True
    # Whether an HTTP or TCP rule counts the connections that the ingress holds open.
    holds_connections: bool = False
    limits: RateLimits = field(default_factory=RateLimits)
    calls_per_message: float = 1
    # When the run starts, on the clock of a rate limiter that it shares.
    limiter_offset_seconds: float = 0
    seed: int = 0

    @property
    def trigger(self) -> Trigger | None:
        return None if self.fed is None else self.policy.triggers[self.fed]

    @property
    def takes_traffic(self) -> bool:
        return self.trigger is not None and self.trigger.rule.scaler.takes_traffic

    def slots(self, ready: int) -> int:
        """Return how many messages the ready replicas can take. Each needs a partition."""
        return min(ready, self.partitions or ready) * self.concurrency
