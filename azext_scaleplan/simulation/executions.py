"""The executions of a job. Each replica of one starts, takes one batch of messages and ends.

All that one poll starts begin together, so they are handled as lists and not one by one.
"""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from ..autoscaler.job import executions_to_start, starting_step
from ..autoscaler.policy import Readings, milliseconds
from ..autoscaler.steps import Cause, Step
from .config import SimulationConfig
from .gauges import Gauges
from .messages import Messages
from .meter import Meter
from .queue_model import QueueModel
from .rate_limiter import Caller


class Blocked(NamedTuple):
    """Polls that started nothing for waiting messages, only because executions were running."""

    polls: int
    # These three are of the first such poll.
    second: float
    running: int
    waiting: int


class _Started(NamedTuple):
    """When the messages that were handed over end."""

    in_turn: list[float]
    soonest_first: list[float]


class _Ends:
    """The times at which things that are under way end, soonest first."""

    def __init__(self) -> None:
        self.times = [math.inf]

    def add(self, times: Sequence[float]) -> None:
        self.times += times
        self.times.sort()

    def pop_until(self, moment: float) -> list[float]:
        ended = self.times[: bisect_right(self.times, moment)]
        del self.times[: len(ended)]
        return ended


class JobQueue(QueueModel):
    """The messages of a job, which replicas take once and do not come back for more."""

    def __init__(self, config: SimulationConfig, messages: Messages, caller: Caller) -> None:
        super().__init__(config, messages)
        self._admit = caller.admission(messages)
        self._arrived = 0
        # The first message that has never been started, and earlier ones that have come back.
        self._next = 0
        self._returned: list[int] = []
        self._ends = _Ends()
        # When the replica timeout interrupts messages, and which.
        self._kills: list[tuple[float, list[int]]] = []

    def advance(self, until: float) -> None:
        if self._ends.times[0] <= until:
            self.last_finish = self._ends.pop_until(until)[-1]
            while self._kills and self._kills[0][0] <= until:
                self._returned += filter(self._comes_back, heappop(self._kills)[1])
                self._returned.sort()
        # A backlog is there from the start.
        self.now, self._arrived = until, bisect_left(self._arrivals, until or 1e-9, self._arrived)
        self.waiting = self._arrived - self._next + len(self._returned)
        self.in_flight = len(self._ends.times) - 1

    def hand_over(self, count: int, kill_at: float) -> _Started:
        """Start up to this many messages."""
        now, again = self.now, self._returned[:count]
        del self._returned[:count]
        first, end = self._next, min(self._arrived, self._next + count - len(again))
        self._next = end
        ends = self._start_each(again)
        if self._admit:
            ends += self._start_each(range(first, end))
        else:
            self.waits[first:end] = array("d", [now - it for it in self._arrivals[first:end]])
            ends += [now + service for service in self._services[first:end]]
        ordered = sorted(ends)
        if ordered and ordered[-1] > kill_at:
            taken = zip([*again, *range(first, end)], ends, strict=True)
            killed = [message for message, finish in taken if finish > kill_at]
            for message in killed:
                self.waits[message] = math.inf
            heappush(self._kills, (kill_at, killed))
            ends = [min(finish, kill_at) for finish in ends]
            ordered = sorted(ends)
        self._ends.add(ordered)
        self.peak_in_flight = max(self.peak_in_flight, len(self._ends.times) - 1)
        return _Started(ends, ordered)

    def _start_each(self, messages: Sequence[int]) -> list[float]:
        ends = []
        for message in messages:
            start = self._admit(self.now, message) if self._admit else self.now
            self.waits[message] = start - self._arrivals[message]
            ends.append(start + self._services[message])
        return ends

    def next_change(self) -> float:
        if self._arrived == len(self._arrivals):
            return self._ends.times[0]
        return min(self._ends.times[0], self._arrivals[self._arrived])


class Executions:
    # A job is never stopped for being idle.
    killed_at_stops = 0

    def __init__(self, config: SimulationConfig, queue: JobQueue) -> None:
        self._config, self._queue, self._span = config, queue, queue.messages.span_seconds
        self._running = config.start.replicas or 0
        self.steps = [Step(0, self._running, Cause.START)]
        self.billed, self.idle = Meter(self._running * config.parallelism), Meter(0)
        self.gauges = Gauges(config, queue, self._span)
        self.blocked: Blocked | None = None
        # When executions take their messages, and how many they are, oldest first.
        self._starting: deque[tuple[float, int]] = deque()
        self._replica_ends, self._execution_ends = _Ends(), _Ends()
        # Those that run at the start have just begun on earlier work.
        end = min(queue.messages.mean_seconds, config.grace_seconds)
        self._replica_ends.add([end] * self._running * config.parallelism)
        self._execution_ends.add([end] * self._running)

    def run(self, end_ms: int, paced: bool) -> Iterator[int]:
        """Poll until the end. If `paced`, yield the time of each poll before it."""
        config, queue, policy = self._config, self._queue, self._config.policy
        now_ms = config.start.offsets(policy, config.held)[0]
        while now_ms < end_ms:
            if paced:
                yield now_ms
            self._advance(now := now_ms / 1000)
            readings = self.gauges.read()
            if now >= self._span and not queue.waiting and queue.next_change() == math.inf:
                break
            polls = 1
            if step := starting_step(policy, now_ms, readings, self._running):
                self._running = step.replicas
                self.steps.append(step)
                self.billed.set(now, self.billed.level + step.desired * config.parallelism)
                self._starting.append((now + config.startup_seconds, step.desired))
            else:
                if (changes := self._next_change()) == math.inf:
                    break
                polls = max(1, -((now_ms - int(changes * 1000)) // policy.polling_ms))
                if self._is_blocked(readings):
                    first = self.blocked or Blocked(0, now, self._running, int(queue.waiting))
                    self.blocked = first._replace(polls=first.polls + polls)
            now_ms += polls * policy.polling_ms
        self._advance(min(end_ms / 1000, queue.now + config.startup_seconds + config.grace_seconds))

    def _next_change(self) -> float:
        """Return the soonest that a poll could start an execution."""
        ready = self._starting[0][0] if self._starting else math.inf
        soonest = min(self._execution_ends.times[0], ready)
        if self._running < self._config.policy.maximum or not self._queue.waiting:
            soonest = min(soonest, self._queue.next_change())
        return self.gauges.steady_until(soonest)

    def _is_blocked(self, readings: Readings) -> bool:
        policy = self._config.policy
        if not self._queue.waiting or self._running >= policy.maximum or self._starting:
            return False
        return executions_to_start(policy, readings, 0) > 0

    def _advance(self, now: float) -> None:
        while self._starting and self._starting[0][0] <= now:
            self._take_work(*self._starting.popleft())
        self._queue.advance(now)
        if self._replica_ends.times[0] > now:
            return
        self.billed.lower_at(self._replica_ends.pop_until(now))
        # One step stands for all that end between two polls.
        if ended := self._execution_ends.pop_until(now):
            self._running -= len(ended)
            self.steps.append(
                Step(milliseconds(ended[-1]), self._running, Cause.EXECUTIONS_FINISHED)
            )

    def _take_work(self, now: float, executions: int) -> None:
        config, batch, width = self._config, self._config.concurrency, self._config.parallelism
        self._queue.advance(now)
        kill_at = now - config.startup_seconds + config.grace_seconds
        started = self._queue.hand_over(executions * width * batch, kill_at)
        ends = _last_of_each(started.in_turn, batch)
        # A replica that finds no message ends at once.
        unused = [now] * (executions * width - len(ends))
        # Sorting is most of a job's run time, so an order that is already known is used again.
        ordered = unused + (started.soonest_first if batch == 1 else sorted(ends))
        self._replica_ends.add(ordered)
        self._execution_ends.add(ordered if width == 1 else _last_of_each(ends + unused, width))


def _last_of_each(ends: list[float], size: int) -> list[float]:
    """Return the latest end in each group of this size."""
    if size == 1:
        return ends
    return [max(ends[first : first + size]) for first in range(0, len(ends), size)]
