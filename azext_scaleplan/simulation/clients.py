"""A fixed number of clients, each of which sends its next request when the last is answered."""

import math
from array import array
from bisect import bisect_left
from dataclasses import replace
from heapq import heappop, heappush
from itertools import chain

from .config import SimulationConfig
from .draws import Draws
from .messages import Messages
from .queue_model import SlotQueue
from .rate_limiter import Caller


class ClientQueue(SlotQueue):
    """With a weight of k, one simulated request stands for k that a client sends in a row."""

    def __init__(self, config: SimulationConfig, messages: Messages, caller: Caller) -> None:
        self._served: list[float] = []
        first_requests = array("d", [0]) * messages.clients
        super().__init__(config, replace(messages, arrivals=first_requests, services=self._served))
        draws = Draws(f"{config.seed} work", messages.mean_seconds, messages.spread)
        self._draws = chain.from_iterable(draws.blocks())
        self._admit = caller.admission(messages)
        self._finishes = [math.inf]
        self._slots = 0
        # When the first replica was ready. A wait until then is one request's, whatever the weight.
        self._ready_at = 0.0

    @property
    def messages(self) -> Messages:
        """Return the requests that were sent."""
        return replace(self._messages, clients=0, total=len(self.waits) * self._messages.weight)

    def advance(self, until: float) -> None:
        arrivals, services, waits = self._arrivals, self._served, self.waits
        finishes, now = self._finishes, self.now
        weight, span = self._messages.weight, self._messages.span_seconds
        while True:
            first = len(services)
            is_waiting = first < len(arrivals)
            if is_waiting and len(finishes) <= self._slots:
                start = self._admit(now, first) if self._admit else now
                cold = max(0.0, self._ready_at - arrivals[first])
                waits[first] = cold + (start - arrivals[first] - cold) / weight
                services.append(service := next(self._draws))
                heappush(finishes, min(start + service * weight, max(start, span) + service))
                continue
            gives_up = self._gives_up(first) if is_waiting else math.inf
            if min(finishes[0], gives_up) > until:
                break
            if finishes[0] <= gives_up:
                self.last_finish = now = heappop(finishes)
            else:
                now = max(now, gives_up)
                services.append(0)
                self.timed_out += 1
            if now < span:
                arrivals.append(now)
                waits.append(math.inf)
        self.now = until
        self.waiting, self.in_flight = len(arrivals) - len(services), len(finishes) - 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)

    def _gives_up(self, request: int) -> float:
        weight = self._messages.weight if self._slots else 1
        return self._arrivals[request] + self._patience * weight

    def add_slots(self, count: int) -> None:
        if not self._slots:
            self._ready_at = self.now
        self._slots += count

    def remove_slots(self, count: int, kill_at: float) -> int:
        """Let the requests in progress finish. Steady clients seldom see a scale-in."""
        self._slots -= count
        return 0

    def arrived_since(self, moment: float) -> float:
        messages = self._messages
        if messages.weight > 1 and self.in_flight and self.now < messages.span_seconds:
            return self.in_flight / messages.mean_seconds * (self.now - max(moment, self._ready_at))
        return len(self._arrivals) - bisect_left(self._arrivals, moment)

    def next_change(self) -> float:
        if not self.waiting:
            return self._finishes[0]
        return min(self._finishes[0], self._gives_up(len(self._services)))

    def deeper_than_until(self, depth: float) -> float:
        return self.now
