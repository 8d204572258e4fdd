"""The executions of a job. Each replica of one starts, takes one batch of messages and ends."""

import math
from collections import deque
from collections.abc import Iterator
from heapq import heappop, heappush
from typing import NamedTuple

from ..autoscaler.job import executions_to_start, starting_step
from ..autoscaler.policy import Readings, milliseconds
from ..autoscaler.steps import Cause, Step
from .config import SimulationConfig
from .exact_queue import ExactQueue
from .gauges import Gauges
from .messages import Messages
from .meter import Meter


class Blocked(NamedTuple):
    """Polls that started nothing for waiting messages, only because executions were running."""

    polls: int
    # At the first of them:
    second: float
    running: int
    waiting: int


class Executions:
    # A job is never stopped for being idle.
    killed_at_stops = 0

    def __init__(self, config: SimulationConfig, queue: ExactQueue, messages: Messages) -> None:
        self._config, self._queue, self._span = config, queue, messages.span_seconds
        self._running = config.start.replicas or 0
        self.steps = [Step(0, self._running, Cause.START)]
        self.billed = Meter(self._running * config.parallelism)
        self.idle = Meter(0)
        self.gauges = Gauges(config, queue, self._span)
        self.blocked: Blocked | None = None
        # (when they take their messages, executions), oldest first.
        self._starting: deque[tuple[float, int]] = deque()
        # (when, replicas that end, executions that end)
        self._endings = [(math.inf, 0, 0)]
        if self._running:
            # They have just begun on earlier work.
            end = min(messages.mean_seconds, config.grace_seconds)
            heappush(self._endings, (end, int(self.billed.level), self._running))

    def run(self, end_ms: int, paced: bool) -> Iterator[int]:
        """Poll until the end. If `paced`, yield the time of each poll before it."""
        end_seconds = end_ms / 1000
        config, queue, policy = self._config, self._queue, self._config.policy
        gauges = self.gauges
        now_ms = config.start.offsets(policy, config.held)[0]
        while (now := now_ms / 1000) < end_seconds:
            if paced:
                yield now_ms
            self._advance(now)
            readings = gauges.read()
            if now >= self._span and not queue.waiting and queue.next_change() == math.inf:
                break
            polls = 1
            if step := starting_step(policy, now_ms, readings, self._running):
                self._running = step.replicas
                self.steps.append(step)
                self.billed.set(now, self.billed.level + step.desired * config.parallelism)
                self._starting.append((now + config.startup_seconds, step.desired))
            else:
                ready = self._starting[0][0] if self._starting else math.inf
                changes = gauges.steady_until(min(queue.next_change(), self._endings[0][0], ready))
                if changes == math.inf:
                    break
                polls = max(1, -((now_ms - int(changes * 1000)) // policy.polling_ms))
                if self._is_blocked(readings):
                    first = self.blocked or Blocked(0, now, self._running, int(queue.waiting))
                    self.blocked = first._replace(polls=first.polls + polls)
            now_ms += polls * policy.polling_ms
        self._advance(min(end_seconds, queue.now + config.startup_seconds + config.grace_seconds))

    def _is_blocked(self, readings: Readings) -> bool:
        config, waiting = self._config, self._queue.waiting
        if not waiting or self._running >= config.policy.maximum:
            return False
        coming = sum(count for _, count in self._starting) * config.parallelism * config.concurrency
        return not coming and executions_to_start(config.policy, readings, 0) > 0

    def _advance(self, now: float) -> None:
        while self._starting and self._starting[0][0] <= now:
            self._take_work(*self._starting.popleft())
        self._queue.advance(now)
        before, last = self._running, 0.0
        while self._endings[0][0] <= now:
            moment, replicas, executions = heappop(self._endings)
            self.billed.set(moment, self.billed.level - replicas)
            if executions:
                self._running, last = self._running - executions, moment
        # One step stands for all that end between two polls.
        if self._running < before:
            self.steps.append(Step(milliseconds(last), self._running, Cause.EXECUTIONS_FINISHED))

    def _take_work(self, now: float, executions: int) -> None:
        config, batch, width = self._config, self._config.concurrency, self._config.parallelism
        self._queue.advance(now)
        kill_at = now - config.startup_seconds + config.grace_seconds
        ends = self._queue.hand_over(executions * width * batch, kill_at)
        if batch > 1:
            ends = [max(ends[first : first + batch]) for first in range(0, len(ends), batch)]
        working = range(0, len(ends), width)
        for first in working:
            *others, last = sorted(ends[first : first + width])
            for end in others:
                heappush(self._endings, (end, 1, 0))
            heappush(self._endings, (last, 1, 1))
        # A replica that finds no message ends at once.
        if unused := executions * width - len(ends):
            heappush(self._endings, (now, unused, executions - len(working)))
