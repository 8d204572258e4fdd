"""The replicas of an app: they start, take work and go as the autoscaler says."""

import math
from collections import deque
from collections.abc import Iterator

from ..autoscaler.policy import Readings
from ..autoscaler.replay import replaying
from ..autoscaler.steps import NEVER, Step
from .config import SimulationConfig
from .gauges import Gauges
from .meter import Meter
from .queue_model import SlotQueue


class Fleet:
    # Only the executions of a job can keep others from starting.
    blocked = None

    def __init__(self, config: SimulationConfig, queue: SlotQueue, span_seconds: float) -> None:
        self._config, self._queue = config, queue
        self.gauges = Gauges(config, queue, span_seconds)
        self._count = self._ready = config.start.count(config.policy)
        self.billed = Meter(self._count)
        # Replicas at the idle rate, which needs the app to be at a minimum above zero.
        self.idle = Meter(0)
        self.killed_at_stops = 0
        self.steps: list[Step] = []
        self._idle_at = config.policy.minimum or -1
        # [when ready, replicas], oldest first.
        self._starting: deque[list[float]] = deque()
        self._readings: Readings = ()
        # At the maximum, any reading from this one up has the same effect.
        self._plenty = math.inf
        if trigger := config.trigger:
            self._plenty = 2 * config.policy.maximum * trigger.target + trigger.activation + 1
        self._maximum = config.policy.maximum
        self._plenty_until = 0.0
        self.gauges.ready_replicas = self._ready
        queue.add_slots(config.slots(self._ready))

    def run(self, end_ms: int, paced: bool) -> Iterator[int]:
        policy, start = self._config.policy, self._config.start
        return replaying(policy, start, self._signal, self.steps, end_ms=end_ms, paced=paced)

    def _signal(self, now_ms: int, replicas: int) -> tuple[Readings, int]:
        queue, starting, now = self._queue, self._starting, now_ms / 1000
        if replicas != self._count:
            self._resize(replicas)
        while starting and starting[0][0] <= now:
            ready_at, count = starting.popleft()
            queue.advance(ready_at)
            self._set_ready(self._ready + int(count))
        queue.advance(now)
        if replicas == self._idle_at and not starting:
            # Work is spread evenly, so each message in flight keeps another replica active.
            idle = replicas - queue.in_flight if replicas > queue.in_flight else 0
            if idle != self.idle.level:
                self.idle.set(now, idle)
        if queue.waiting > self._plenty and replicas == self._maximum:
            readings = self.gauges.read(self._plenty)
            if self._plenty_until <= now:
                self._plenty_until = queue.deeper_than_until(self._plenty)
            changes = self._plenty_until if self._ready else queue.next_change()
        else:
            readings = self.gauges.read()
            # Readings that have just changed will likely change again, so do not look ahead.
            if readings != self._readings and replicas:
                self._readings = readings
                return readings, now_ms
            changes = queue.next_change()
        if starting and starting[0][0] < changes:
            changes = starting[0][0]
        until = self.gauges.steady_until(changes)
        if until == math.inf:
            return readings, NEVER
        return readings, now_ms if until == now and replicas else int(until * 1000) + 1

    def _resize(self, replicas: int) -> None:
        now, surplus = self._queue.now, self._count - replicas
        self._count, self._plenty_until = replicas, 0
        self.billed.set(now, replicas)
        if self.idle.level:
            self.idle.set(now, 0)
        if surplus < 0:
            self._starting.append([now + self._config.startup_seconds, -surplus])
            return
        # Kubernetes removes replicas that are not ready before those that are.
        while surplus and self._starting:
            removed = min(surplus, int(self._starting[-1][1]))
            self._starting[-1][1] -= removed
            surplus -= removed
            if not self._starting[-1][1]:
                self._starting.pop()
        self._set_ready(self._ready - surplus)

    def _set_ready(self, ready: int) -> None:
        config, queue = self._config, self._queue
        gain = config.slots(ready) - config.slots(self._ready)
        self._ready, self._plenty_until = ready, 0
        self.gauges.ready_replicas = ready
        if gain > 0:
            queue.add_slots(gain)
        elif gain:
            killed = queue.remove_slots(-gain, queue.now + config.grace_seconds)
            self.killed_at_stops += 0 if self._count else killed
