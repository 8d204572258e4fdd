"""Closes the loop between the autoscaler and the work."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from ..autoscaler.policy import milliseconds
from ..autoscaler.replay import replay
from ..autoscaler.steps import WAKES, Cause, Step
from ..definition.units import LONGEST_SECONDS
from . import progress
from .config import SimulationConfig
from .exact_queue import ExactQueue
from .executions import Blocked, Executions
from .fleet import Fleet
from .messages import Messages
from .meter import Meter
from .queue_model import QueueModel
from .rate_limiter import Calls


@dataclass(frozen=True)
class Run:
    config: SimulationConfig
    messages: Messages
    steps: Sequence[Step]
    # When the load was over and nothing more could change.
    end_seconds: float
    last_finish: float
    # For each message; infinite for one that was never done.
    waits: "array[float]"
    billed: Meter
    idle: Meter
    stranded: int
    dead_lettered: int
    timed_out: int
    interrupted: int
    calls: Calls
    peak_in_flight: int
    # Of the rule that sees the messages.
    largest_reading: float
    killed_at_stops: int = 0
    blocked: Blocked | None = None

    @property
    def done(self) -> int:
        return self.messages.total - self.stranded - self.dead_lettered - self.timed_out

    @property
    def cold_starts(self) -> int:
        """Count the wakes from zero. Every execution of a job starts cold."""
        started = sum(step.desired for step in self.steps if step.cause is Cause.EXECUTIONS_STARTED)
        return started + sum(step.cause in WAKES for step in self.steps)

    def arrived_between(self, since: float, until: float) -> range:
        arrivals = self.messages.arrivals
        return range(bisect_left(arrivals, since), bisect_left(arrivals, until))


def simulate(config: SimulationConfig, messages: Messages) -> Run:
    """What is not done a year after the load is over counts as stranded."""
    span = messages.span_seconds
    last_second = span + LONGEST_SECONDS
    queue = _queue(config, messages)
    progress.follow(lambda: queue.now / span if queue.now < span else None)
    workers: Executions | Fleet
    if isinstance(queue, ExactQueue) and config.policy.is_job:
        workers = Executions(config, queue, messages)
        workers.run(last_second)
        steps, idle, killed, blocked = workers.steps, Meter(0), 0, workers.blocked
    else:
        workers = Fleet(config, queue, span)
        steps = replay(config.policy, config.start, workers.signal, milliseconds(last_second))
        idle, killed, blocked = workers.idle, workers.killed_at_stops, None
    end = max(span, steps[-1].ms / 1000, queue.last_finish)
    if queue.in_flight:
        queue.advance(end := last_second)
    timed_out = queue.timed_out + _too_slow(config, messages, queue.waits) * messages.weight
    stranded = round(queue.waiting)
    if messages.weight > 1:
        lost = queue.waits.count(math.inf) * messages.weight
        stranded, timed_out = (0, lost) if config.takes_traffic else (stranded, 0)
    return Run(
        config,
        messages,
        steps,
        end,
        queue.last_finish,
        queue.waits,
        workers.billed,
        idle,
        min(stranded, messages.total),
        queue.dead_lettered,
        min(timed_out, messages.total),
        queue.interrupted,
        queue.calls,
        round(queue.peak_in_flight),
        workers.gauges.largest,
        killed,
        blocked,
    )


def _queue(config: SimulationConfig, messages: Messages) -> QueueModel:
    if messages.weight == 1:
        return ExactQueue(config, messages)
    from .fluid_queue import FluidQueue

    return FluidQueue(config, messages)


def _too_slow(config: SimulationConfig, messages: Messages, waits: "array[float]") -> int:
    """Marks the HTTP requests that were started, but answered after the time-out."""
    timeout, services = config.request_timeout, messages.services
    if not config.trigger or config.trigger.rule.scaler.kind != "http" or not waits:
        return 0
    if max(waits) + max(services) <= timeout:
        return 0
    slow = 0
    for index, (wait, service) in enumerate(zip(waits, services, strict=True)):
        if timeout < wait + service < math.inf:
            waits[index], slow = math.inf, slow + 1
    return slow
