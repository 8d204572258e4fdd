"""What the rules read while the work goes on."""

import math

from ..autoscaler.policy import Readings, traffic_reading
from .line import Line
from .rig import Rig

RATE_SECONDS = 15  # An HTTP or TCP rule counts arrivals over this long (scale-app.md).
# After the load, a cron rule is followed for messages left over, until this many turns help none.
_MOST_FRUITLESS_TURNS = 200


class Gauges:
    def __init__(self, rig: Rig, line: Line, span_seconds: float) -> None:
        self._rig, self._line, self._span = rig, line, span_seconds
        self._takes_traffic, self._counts_in_flight = rig.takes_traffic, rig.counts_in_flight
        self._fed = rig.fed is not None
        self._rate = self.largest = 0.0
        self._fruitless, self._left = 0, 0.0
        self._turn()

    def read(self, most: float = math.inf) -> Readings:
        """The rule that sees the messages reads no more than `most`."""
        line = self._line
        if line.now >= self._next_turn:
            self._turn()
        reading = line.waiting + line.in_flight if self._counts_in_flight else line.waiting
        if self._takes_traffic:
            self._rate = line.arrived_since(line.now - RATE_SECONDS) / RATE_SECONDS
            reading = traffic_reading(self._rate, reading)
        if reading > self.largest:
            self.largest = reading
        if not self._fed:
            return self._before
        return self._before + (reading if reading < most else most,) + self._after  # noqa: RUF005

    def steady_until(self, line_changes: float) -> float:
        """The readings hold until then, if the line does not change before `line_changes`."""
        line = self._line
        if self._rate:
            return line.now
        if self._next_turn < line_changes and (
            self._next_turn < self._span or line.waiting or line.in_flight
        ):
            return self._next_turn
        return line_changes

    def _turn(self) -> None:
        rig, line = self._rig, self._line
        readings, self._next_turn = list(rig.held), math.inf
        for index, schedule in rig.schedules.items():
            readings[index], until = schedule.at(rig.clock_seconds + line.now)
            self._next_turn = min(self._next_turn, until - rig.clock_seconds)
        if line.now > self._span:
            left = line.waiting + line.in_flight
            self._fruitless, self._left = (self._fruitless + 1) * (left == self._left), left
            if self._fruitless > _MOST_FRUITLESS_TURNS:
                self._next_turn = math.inf
        self._before = tuple(readings[: rig.fed])
        self._after = () if rig.fed is None else tuple(readings[rig.fed + 1 :])
