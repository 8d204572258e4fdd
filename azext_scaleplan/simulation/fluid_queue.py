"""Approximates a load too large to simulate message by message.

It keeps counts in place of messages, and moves them on a few seconds at a time by the mean and the
variance that single messages would have. The waits are those of a sample of the messages.
"""

import math
from array import array
from bisect import bisect_left
from statistics import NormalDist, fmean

from .config import SimulationConfig
from .messages import Messages
from .queue_model import QueueModel
from .rate_limiter import Calls

_STEP_SECONDS = 15
_NORMAL = NormalDist()


class FluidQueue(QueueModel):
    def __init__(self, config: SimulationConfig, messages: Messages) -> None:
        super().__init__(config, messages)
        self._weight, self._variance = messages.weight, messages.spread**2
        self._sample = sorted(self._services[:: max(1, len(self._services) // 2000)])
        self._sample_seconds = sum(self._sample)
        self._service = messages.mean_seconds
        # Processing times that were recorded can change over the run.
        self._drifts = isinstance(self._services, array)
        self._piles = [math.inf, *reversed([pile.second for pile in messages.piles])]
        self._slots = 0
        self._arrived = 0.0
        # The first sampled message that has not been started.
        self._next = 0
        self._per_minute = min(
            config.messages_per_minute, config.tokens_per_minute / (messages.mean_tokens or 1)
        )
        self._charge = messages.mean_tokens
        # The provider's present minute: what it will still take, and what it has refused.
        self._minute, self._allowed, self._refused = -1.0, math.inf, 0.0
        self._throttled = self._peak = 0.0

    @property
    def calls(self) -> Calls:
        return Calls(round(self._throttled + self._refused), self._peak * self._charge, self._peak)

    def advance(self, until: float) -> None:
        while True:
            if self._piles[-1] < until or self._piles[-1] == 0:
                if self._piles[-1] <= self.now:
                    come = self._arrived_by(self._piles.pop() + 1e-9)
                    self.waiting, self._arrived = self.waiting + come - self._arrived, come
                    continue
            if self.now >= until:
                return
            end = min(until, self._piles[-1])
            if self._per_minute < math.inf and (self.waiting or self.next_change() < end):
                end = min(end, (self.now // 60 + 1) * 60)
            elif end > self.now + _STEP_SECONDS:
                calm = max(self.next_change(), self.deeper_than_until(self._slots))
                end = min(end, max(self.now + _STEP_SECONDS, calm))
            self._step(end)

    def _step(self, end: float) -> None:
        now, slots, gauss = self.now, self._slots, self._random.gauss
        seconds = end - now
        if self._drifts and self._next < len(self._services):
            self._service = fmean(self._services[self._next : self._next + 30])
        if self._per_minute < math.inf and now // 60 != self._minute:
            self._throttled += self._refused
            self._minute, self._allowed, self._refused = now // 60, self._per_minute, 0
        service, arrived = self._service, max(self._arrived, self._arrived_by(end))
        come, begun = arrived - self._arrived, self._arrived - self.waiting
        at_once = min(self.waiting, slots - self.in_flight, self._allowed)
        present = self.waiting + self.in_flight
        # What would be left if there were a slot for everything,
        stays = math.exp(-seconds / service)
        new_stays = service / seconds * (1 - stays)
        variance = present * stays * (1 - stays) + come * new_stays * (1 - new_stays)
        left = present * stays + come * new_stays + gauss(0, math.sqrt(variance))
        # and if every slot were busy throughout.
        capacity = slots * seconds / service
        net = come - capacity - gauss(0, math.sqrt(capacity * self._variance))
        left = max(left, present + net)
        if come < capacity and stays < 0.1:
            # Short messages queue and clear within a step. Halfin and Whitt's formula gives the
            # chance that some wait, and reflected Brownian motion how many.
            slack = 2 * math.sqrt(slots) * (1 - math.sqrt(come / capacity))
            density = _NORMAL.pdf(slack)
            left = max(min(left, slots), present + net)
            if self._random.random() * (density + slack * _NORMAL.cdf(slack)) < density:
                noise = 2 * (come + capacity * self._variance) * self._random.expovariate(1)
                left = max(left, slots + (net + math.sqrt(net * net + noise)) / 2)
        left = max(0, min(round(left), present + come)) if slots else present + come
        busy = min(left, slots)
        started = max(0, self.waiting + come - (left - busy))
        pace = slots / service
        if left > busy:
            pace = (started - at_once) / seconds
        if started > self._allowed:
            self._refused = min(slots, max(self._refused, started - self._allowed))
            started = self._allowed
            busy = min(busy, round(self.in_flight * stays + started * new_stays))
        if self._per_minute < math.inf:
            self._allowed -= started
            self._peak = max(self._peak, self._per_minute - self._allowed + self._refused)
        waiting = self.waiting + come - started
        if waiting and self._patience < math.inf:
            expired = max(0, waiting - (arrived - self._arrived_by(end - self._patience)))
            waiting, pace = waiting - expired, pace + expired / seconds
        self._start_samples(begun + at_once, arrived - waiting, pace)
        if present or come:
            self.last_finish = end
        self.now, self._arrived, self.waiting, self.in_flight = end, arrived, waiting, busy
        self.peak_in_flight = max(self.peak_in_flight, busy)

    def _start_samples(self, at_once: float, begun: float, pace: float) -> None:
        """Those up to `at_once` start now, and up to `begun` at this pace or as they come."""
        first, end = self._next, min(len(self.waits), math.ceil(begun / self._weight - 1e-9))
        if end <= first:
            return
        self._next, now, arrivals = end, self.now, self._arrivals
        gap = self._weight / pace if pace > 0 else 0
        origin = now - at_once / self._weight * gap
        self.waits[first:end] = array(
            "d",
            [
                wait if wait > 0 else 0
                for index, arrival in enumerate(arrivals[first:end], first)
                for start in [origin + index * gap]
                for wait in [(start if start > now else now) - arrival]
            ],
        )

    def _arrived_by(self, moment: float) -> float:
        """Each sampled message is the first of those that it stands for."""
        arrivals = self._arrivals
        index = bisect_left(arrivals, moment)
        if 0 < index < len(arrivals):
            before, after = arrivals[index - 1], arrivals[index]
            # A gap much longer than the last one is a pause, not a thin stream.
            if after - before < 4 * (before - arrivals[index - 2]) + _STEP_SECONDS or index == 1:
                return math.ceil((index - (after - moment) / (after - before)) * self._weight)
        return index * self._weight

    def add_slots(self, count: int) -> None:
        self._slots += count

    def remove_slots(self, count: int, kill_at: float) -> int:
        grace, removed = kill_at - self.now, self.in_flight * count / self._slots
        # A message is caught in flight in proportion to its length.
        beyond = sum(
            service - grace for service in self._sample[bisect_left(self._sample, grace) :]
        )
        killed = int(removed * beyond / self._sample_seconds + self._random.random())
        self._slots -= count
        self.in_flight = min(self._slots, round(self.in_flight - removed))
        self.interrupted += killed
        self.waiting += killed
        return killed

    def arrived_since(self, moment: float) -> float:
        return max(0, self._arrived - self._arrived_by(moment))

    def next_change(self) -> float:
        if self.in_flight or (self.waiting and (self._slots or self._patience < math.inf)):
            return self.now
        index = int(self._arrived // self._weight)
        return max(self.now, self._arrivals[index]) if index < len(self._arrivals) else math.inf

    def deeper_than_until(self, depth: float) -> float:
        if not self._slots or self._patience < math.inf:
            return self.now
        return self.now + max(0, self.waiting - depth) / 2 * self._service / self._slots
