"""What the rules read while the work goes on."""

import math

from ..autoscaler.policy import CONNECTION_HELD_SECONDS, Readings, held_connections, traffic_reading
from .config import SimulationConfig
from .queue_model import QueueModel

RATE_SECONDS = 15  # An HTTP or TCP rule counts arrivals over this long (scale-app.md).
# After the load, a cron rule is followed for messages left over, until this many turns help none.
_MOST_FRUITLESS_TURNS = 200


class Gauges:
    def __init__(self, config: SimulationConfig, queue: QueueModel, span_seconds: float) -> None:
        self._config, self._queue, self._span = config, queue, span_seconds
        self._takes_traffic, self._counts_in_flight = config.takes_traffic, config.counts_in_flight
        self._fed = config.fed is not None and config.held[config.fed] is not None
        self.ready_replicas = 0
        self._rate = self.largest = 0.0
        self._fruitless, self._left = 0, 0.0
        self._turn()

    def read(self, most: float = math.inf) -> Readings:
        """Return the readings. That of the rule that sees the messages is at most `most`."""
        queue = self._queue
        if queue.now >= self._next_turn:
            self._turn()
        reading = queue.waiting + queue.in_flight if self._counts_in_flight else queue.waiting
        if self._takes_traffic:
            self._rate = queue.arrived_since(queue.now - RATE_SECONDS) / RATE_SECONDS
            reading = traffic_reading(self._rate, reading)
            # Idle connections do not keep an app awake after its last request.
            if reading and self._config.holds_connections:
                recent = queue.arrived_since(queue.now - CONNECTION_HELD_SECONDS)
                reading = max(reading, round(held_connections(recent, self.ready_replicas), 1))
        if reading > self.largest:
            self.largest = reading
        if not self._fed:
            return self._before
        return self._before + (reading if reading < most else most,) + self._after  # noqa: RUF005

    def steady_until(self, queue_changes: float) -> float:
        """Return until when the readings hold, if the queue next changes at `queue_changes`."""
        queue = self._queue
        if self._rate:
            return queue.now
        if self._next_turn < queue_changes and (
            self._next_turn < self._span or queue.waiting or queue.in_flight
        ):
            return self._next_turn
        return queue_changes

    def _turn(self) -> None:
        config, queue = self._config, self._queue
        readings, self._next_turn = list(config.held), math.inf
        for index, schedule in config.schedules.items():
            readings[index], until = schedule.at(config.clock_seconds + queue.now)
            self._next_turn = min(self._next_turn, until - config.clock_seconds)
        if queue.now > self._span:
            left = queue.waiting + queue.in_flight
            self._fruitless = self._fruitless + 1 if left == self._left else 0
            self._left = left
            if self._fruitless > _MOST_FRUITLESS_TURNS:
                self._next_turn = math.inf
        place = config.fed if self._fed and config.fed is not None else len(readings)
        self._before, self._after = tuple(readings[:place]), tuple(readings[place + 1 :])
