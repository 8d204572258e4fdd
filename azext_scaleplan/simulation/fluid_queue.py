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
from .queue_model import SlotQueue
from .rate_limiter import Caller

_STEP_SECONDS = 15
_INSTANT = 1e-6
_NORMAL = NormalDist()


class FluidQueue(SlotQueue):
    def __init__(self, config: SimulationConfig, messages: Messages, caller: Caller) -> None:
        super().__init__(config, messages)
        self._weight, self._variance = messages.weight, messages.spread**2
        self._sample = sorted(self._services[:: max(1, len(self._services) // 2000)])
        self._sample_seconds = sum(self._sample)
        self._service = messages.mean_seconds
        # Processing times that were recorded can change over the run.
        self._drifts = isinstance(self._services, array)
        self._bursts = [math.inf, *reversed([burst.second for burst in messages.bursts])]
        self._slots = 0
        self._arrived = 0.0
        # The first sampled message that has not been started.
        self._next = 0
        self._caller, self._is_limited = caller, config.limits.are_set
        # Messages that the provider never takes use up none of its quota.
        is_oversized = messages.mean_tokens > config.limits.largest_message_tokens
        self._charge = 0 if is_oversized else messages.mean_tokens
        # When the provider's present window ends, and how many it has refused in it.
        self._window_ends, self._refused = 0.0, 0.0

    def advance(self, until: float) -> None:
        while True:
            if self._bursts[-1] < until or self._bursts[-1] == 0:
                if self._bursts[-1] <= self.now:
                    come = self._arrived_by(self._bursts.pop() + 1e-9)
                    self.waiting, self._arrived = self.waiting + come - self._arrived, come
                    continue
            if self.now >= until:
                return
            end = min(until, self._bursts[-1])
            if self._is_limited and (self.waiting or self.next_change() < end):
                if self.now >= self._window_ends:
                    offset = self._caller.offset_seconds
                    following = self._caller.limiter.next_window(self.now + offset + _INSTANT)
                    self._window_ends, self._refused = following - offset, 0
                end = min(end, self._window_ends)
            elif end > self.now + _STEP_SECONDS:
                calm = max(self.next_change(), self.deeper_than_until(self._slots))
                end = min(end, max(self.now + _STEP_SECONDS, calm))
            self._step(end)

    def _step(self, end: float) -> None:
        now, slots, gauss = self.now, self._slots, self._random.gauss
        seconds = end - now
        if self._drifts and self._next < len(self._services):
            self._service = fmean(self._services[self._next : self._next + 30])
        allowed = self._room() if self._is_limited else math.inf
        service, arrived = self._service, max(self._arrived, self._arrived_by(end))
        come, begun = arrived - self._arrived, self._arrived - self.waiting
        at_once = min(self.waiting, slots - self.in_flight, allowed)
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
        if self._is_limited:
            self._call(min(started, allowed), refused=min(slots, started - allowed))
        if started > allowed:
            started = allowed
            busy = min(busy, round(self.in_flight * stays + started * new_stays))
        waiting = self.waiting + come - started
        if waiting and self._patience < math.inf:
            expired = max(0, waiting - (arrived - self._arrived_by(end - self._patience)))
            waiting, pace = waiting - expired, pace + expired / seconds
        self._start_samples(begun + at_once, arrived - waiting, pace)
        if present or come:
            self.last_finish = end
        self.now, self._arrived, self.waiting, self.in_flight = end, arrived, waiting, busy
        self.peak_in_flight = max(self.peak_in_flight, busy)

    def _room(self) -> float:
        caller = self._caller
        moment = self.now + caller.offset_seconds + _INSTANT
        return caller.limiter.room(moment, self._charge, caller.calls_per_message)

    def _call(self, taken: float, refused: float) -> None:
        """Count the calls of a step. A slot that is refused waits for the next window."""
        caller, calls = self._caller, self._caller.calls_per_message
        moment = self.now + caller.offset_seconds + _INSTANT
        caller.limiter.take(moment, taken * self._charge, taken * calls)
        if (more := refused - self._refused) > 0:
            caller.limiter.refuse(moment, more * self._charge, more * calls)
            caller.throttled_messages += more
            self._refused = refused

    def _start_samples(self, at_once: float, begun: float, pace: float) -> None:
        """Start those up to `at_once` now, and up to `begun` at this pace or as they come."""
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
        """Count the arrivals. Each sampled message is the first of those that it stands for."""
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
        if self._most_deliveries > 1:
            self.waiting += killed
        else:
            self.dead_lettered += killed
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
