"""Simulates each message, with a heap of the times at which busy slots finish."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from heapq import heappop, heappush, heapreplace
from itertools import chain

from .config import SimulationConfig
from .messages import Messages
from .queue_model import SlotQueue
from .rate_limiter import Caller

_FINISHES = -1


class ExactQueue(SlotQueue):
    def __init__(self, config: SimulationConfig, messages: Messages, caller: Caller) -> None:
        super().__init__(config, messages)
        self._admit = caller.admission(messages)
        # Idle slots are only counted, so that a high concurrency costs nothing.
        self._finishes = [math.inf]
        self._idle = 0
        self._arrived = 0
        # The first message that has never been started, and earlier ones that have come back.
        self._next = 0
        self._returned: list[int] = []
        # Work whose slot has gone: when it ends, and the message if that interrupts it.
        self._leaving: list[tuple[float, int]] = []

    def advance(self, until: float) -> None:
        if self._leaving and self._leaving[0][0] <= until:
            self._see_off(until)
        finishes, idle, since = self._finishes, self._idle, self.now
        arrivals = self._arrivals
        # A backlog is there from the start.
        arrived = self._arrived = bisect_left(arrivals, until or 1e-9, self._arrived)
        if self._next < arrived or self._returned:
            services, waits, admit, patience = (
                self._services,
                self.waits,
                self._admit,
                self._patience,
            )
            pending: Iterable[int] = range(self._next, arrived)
            if self._returned:
                pending = chain(self._returned, pending)
            for message in pending:
                arrival = arrivals[message]
                start = finishes[0]
                if start <= arrival:
                    start = arrival
                elif idle:
                    idle -= 1
                    start = arrival if arrival > since else since
                    heappush(finishes, start)
                elif start > until:
                    break
                elif start - arrival > patience:
                    self.timed_out += 1
                    continue
                if admit:
                    start = admit(start, message)
                waits[message] = wait = start - arrival
                heapreplace(finishes, arrival + wait + services[message])
            else:
                message = arrived
            if self._returned:
                del self._returned[: bisect_left(self._returned, message)]
            if message < arrived and until - arrivals[message] > patience:
                expired = bisect_left(arrivals, until - patience) - message
                self.timed_out += expired
                message += expired
            if message > self._next:
                self._next = message
            if len(finishes) + len(self._leaving) > self.peak_in_flight + 1:
                self.peak_in_flight = len(finishes) + len(self._leaving) - 1
        while finishes[0] <= until:
            self.last_finish = heappop(finishes)
            idle += 1
        self.now, self._idle = until, idle
        self.waiting = arrived - self._next + len(self._returned)
        self.in_flight = len(finishes) - 1 + len(self._leaving)

    def _see_off(self, until: float) -> None:
        leaving = self._leaving
        while leaving and (moment := leaving[0][0]) <= until:
            back = []
            while leaving and leaving[0][0] == moment:
                if (message := heappop(leaving)[1]) != _FINISHES and self._comes_back(message):
                    back.append(message)
            if back:
                self.advance(moment)
                self._returned = sorted(self._returned + back)
            self.last_finish = max(self.last_finish, moment)

    def add_slots(self, count: int) -> None:
        self._idle += count

    def remove_slots(self, count: int, kill_at: float) -> int:
        finishes = sorted(self._finishes)[:-1]
        slots = len(finishes) + self._idle
        # Every n-th slot from a random one, so that each is as likely to go as any other.
        phase = int(self._random.random() * slots)
        self._finishes, killed = [], Counter[float]()
        for index, finish in enumerate(finishes):
            if (index * count + phase) % slots + count < slots:
                self._finishes.append(finish)
            elif finish > kill_at:
                killed[finish] += 1
            else:
                heappush(self._leaving, (finish, _FINISHES))
        self._idle = slots - count - len(self._finishes)
        self._finishes.append(math.inf)
        # The heap does not say which message a slot holds, but its finishing time does.
        message = self._next
        missing = total = killed.total()
        while missing:
            message -= 1
            if killed[finish := self._finish(message)]:
                killed[finish] -= 1
                missing -= 1
                self.waits[message] = math.inf
                heappush(self._leaving, (kill_at, message))
        return total

    def _finish(self, message: int) -> float:
        return self._arrivals[message] + self.waits[message] + self._services[message]

    def arrived_since(self, moment: float) -> float:
        return self._arrived - bisect_left(self._arrivals, moment, 0, self._arrived)

    def next_change(self) -> float:
        moment = self._finishes[0]
        if self._arrived < len(self._arrivals) and self._arrivals[self._arrived] < moment:
            moment = self._arrivals[self._arrived]
        if self._leaving and self._leaving[0][0] < moment:
            moment = self._leaving[0][0]
        if self._next < self._arrived:
            return min(moment, self._arrivals[self._next] + self._patience)
        return moment

    def deeper_than_until(self, depth: float) -> float:
        slots = len(self._finishes) - 1
        surplus = int(self._arrived - self._next - depth) - slots
        if not slots or surplus <= 0 or self._patience < math.inf:
            return self.now
        if self._admit:  # A throttled queue is asked again at every pass.
            surplus = min(surplus, 4 * slots)
        return self.now + sum(self._services[self._next : self._next + surplus]) / slots
