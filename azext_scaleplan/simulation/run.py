"""Closes the loop between the autoscaler and the work."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import merge

from ..autoscaler.policy import milliseconds
from ..autoscaler.steps import WAKES, Cause, Step
from ..definition.units import LONGEST_SECONDS
from . import progress
from .config import SimulationConfig
from .exact_queue import ExactQueue
from .executions import Blocked, Executions, JobQueue
from .fleet import Fleet
from .messages import Messages
from .meter import Meter
from .queue_model import QueueModel, SlotQueue
from .rate_limiter import Asked, Caller, RateLimiter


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
    # Of the dead-lettered messages, those that are larger than the provider's token limit.
    oversized: int
    throttled_messages: int
    # By all the apps that share the rate limiter.
    asked: Asked
    peak_in_flight: int
    # Of the rule that sees the messages.
    largest_reading: float
    killed_at_stops: int
    blocked: Blocked | None

    @property
    def lost(self) -> int:
        return self.dead_lettered + self.timed_out

    @property
    def done(self) -> int:
        return self.messages.total - self.stranded - self.lost

    @property
    def peak_replicas(self) -> int:
        return max(step.replicas for step in self.steps)

    @property
    def cold_starts(self) -> int:
        """Count the wakes from zero. Every execution of a job starts cold."""
        started = sum(step.desired for step in self.steps if step.cause is Cause.EXECUTIONS_STARTED)
        return started + sum(step.cause in WAKES for step in self.steps)

    def arrived_between(self, since: float, until: float) -> range:
        arrivals = self.messages.arrivals
        return range(bisect_left(arrivals, since), bisect_left(arrivals, until))


def simulate(
    config: SimulationConfig, messages: Messages, limiter: RateLimiter | None = None
) -> Run:
    """Run one app. What is not done a year after the load is over counts as stranded."""
    simulation = _Simulation(config, messages, limiter or RateLimiter(config.limits))
    for _ in simulation.turns(paced=False):
        pass
    return simulation.result()


def simulate_together(
    apps: Sequence[tuple[SimulationConfig, Messages]], limiter: RateLimiter
) -> list[Run]:
    """Run the apps on one clock and one rate limiter, taking turns at their polls and passes."""
    simulations = [_Simulation(config, messages, limiter) for config, messages in apps]
    for _ in merge(*(simulation.turns(paced=True) for simulation in simulations)):
        pass
    return [simulation.result() for simulation in simulations]


class _Simulation:
    def __init__(self, config: SimulationConfig, messages: Messages, limiter: RateLimiter) -> None:
        self._config, self._messages = config, messages
        self._last_second = messages.span_seconds + LONGEST_SECONDS
        self._caller = Caller(limiter, config.calls_per_message, config.limiter_offset_seconds)
        self._queue: QueueModel
        self._workers: Executions | Fleet
        if config.policy.is_job:
            self._queue = batches = JobQueue(config, messages, self._caller)
            self._workers = Executions(config, batches)
        else:
            self._queue = slots = _queue_for(config, messages, self._caller)
            self._workers = Fleet(config, slots, messages.span_seconds)

    def turns(self, paced: bool) -> Iterator[int]:
        """Run to the end. If `paced`, yield the limiter's time before going on to it."""
        queue, span = self._queue, self._messages.span_seconds
        progress.follow(lambda: queue.now / span if queue.now < span else None)
        offset_ms = milliseconds(self._config.limiter_offset_seconds)
        for now_ms in self._workers.run(milliseconds(self._last_second), paced):
            yield now_ms + offset_ms

    def result(self) -> Run:
        config, queue, workers = self._config, self._queue, self._workers
        end = max(self._messages.span_seconds, workers.steps[-1].ms / 1000, queue.last_finish)
        if queue.in_flight:
            queue.advance(end := self._last_second)
        messages = queue.messages
        timed_out = queue.timed_out + _mark_too_slow(config, messages, queue.waits)
        stranded = round(queue.waiting)
        if messages.weight > 1 and config.takes_traffic:
            stranded, timed_out = 0, queue.waits.count(math.inf) * messages.weight
        oversized = _mark_oversized(config, messages, queue.waits) * messages.weight
        return Run(
            config=config,
            messages=messages,
            steps=workers.steps,
            end_seconds=end,
            last_finish=queue.last_finish,
            waits=queue.waits,
            billed=workers.billed,
            idle=workers.idle,
            stranded=min(stranded, messages.total),
            dead_lettered=min(queue.dead_lettered + oversized, messages.total),
            timed_out=min(timed_out, messages.total),
            interrupted=queue.interrupted,
            oversized=min(oversized, messages.total),
            throttled_messages=round(self._caller.throttled_messages),
            asked=self._caller.limiter.asked,
            peak_in_flight=round(queue.peak_in_flight),
            largest_reading=workers.gauges.largest,
            killed_at_stops=workers.killed_at_stops,
            blocked=workers.blocked,
        )


def _queue_for(config: SimulationConfig, messages: Messages, caller: Caller) -> SlotQueue:
    if messages.clients:
        from .clients import ClientQueue

        return ClientQueue(config, messages, caller)
    if messages.weight == 1:
        return ExactQueue(config, messages, caller)
    from .fluid_queue import FluidQueue

    return FluidQueue(config, messages, caller)


def _mark_too_slow(config: SimulationConfig, messages: Messages, waits: "array[float]") -> int:
    """Mark and count the HTTP requests that were started, but answered after the time-out."""
    timeout, services = config.request_timeout, messages.services
    if not config.trigger or config.trigger.rule.scaler.kind != "http" or not waits:
        return 0
    if max(waits) + max(services, default=0) <= timeout:
        return 0
    slow = 0
    for index, (wait, service) in enumerate(zip(waits, services, strict=False)):
        if timeout < wait + service < math.inf:
            waits[index], slow = math.inf, slow + 1
    return slow


def _mark_oversized(config: SimulationConfig, messages: Messages, waits: "array[float]") -> int:
    """Mark and count the messages that were started, but that the provider never takes."""
    largest, charges = config.limits.largest_message_tokens, messages.tokens
    if largest == math.inf or max(charges or [messages.mean_tokens]) <= largest:
        return 0
    count = 0
    for index, wait in enumerate(waits):
        if wait < math.inf and (not charges or charges[index] > largest):
            waits[index], count = math.inf, count + 1
    return count
