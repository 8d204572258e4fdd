"""Closes the loop between the autoscaler and the work."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from ..autoscaler.policy import milliseconds
from ..autoscaler.replay import replay
from ..autoscaler.steps import Step
from ..definition.units import LONGEST_SECONDS
from . import progress
from .executions import Blocked, Executions
from .fleet import Fleet
from .line import Line
from .messages import Messages
from .meter import Meter
from .provider import Calls
from .queue import Queue
from .rig import Rig


@dataclass(frozen=True)
class Run:
    rig: Rig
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

    def arrived_between(self, since: float, until: float) -> range:
        arrivals = self.messages.arrivals
        return range(bisect_left(arrivals, since), bisect_left(arrivals, until))


def simulate(rig: Rig, messages: Messages) -> Run:
    """What is not done a year after the load is over counts as stranded."""
    span = messages.span_seconds
    last_second = span + LONGEST_SECONDS
    line = _line(rig, messages)
    progress.follow(lambda: line.now / span if line.now < span else None)
    workers: Executions | Fleet
    if isinstance(line, Queue) and rig.policy.is_job:
        workers = Executions(rig, line, messages)
        workers.run(last_second)
        steps, idle, killed, blocked = workers.steps, Meter(0), 0, workers.blocked
    else:
        workers = Fleet(rig, line, span)
        steps = replay(rig.policy, rig.start, workers.signal, milliseconds(last_second))
        idle, killed, blocked = workers.idle, workers.killed_at_stops, None
    end = max(span, steps[-1].ms / 1000, line.last_finish)
    if line.in_flight:
        line.advance(end := last_second)
    timed_out = line.timed_out + _too_slow(rig, messages, line.waits) * messages.weight
    stranded = round(line.waiting)
    if messages.weight > 1:
        lost = line.waits.count(math.inf) * messages.weight
        stranded, timed_out = (0, lost) if rig.takes_traffic else (stranded, 0)
    return Run(
        rig,
        messages,
        steps,
        end,
        line.last_finish,
        line.waits,
        workers.billed,
        idle,
        min(stranded, messages.total),
        line.dead_lettered,
        min(timed_out, messages.total),
        line.interrupted,
        line.calls,
        round(line.peak_in_flight),
        workers.gauges.largest,
        killed,
        blocked,
    )


def _line(rig: Rig, messages: Messages) -> Line:
    if messages.weight == 1:
        return Queue(rig, messages)
    from .flow import Flow

    return Flow(rig, messages)


def _too_slow(rig: Rig, messages: Messages, waits: "array[float]") -> int:
    """Marks the HTTP requests that were started, but answered after the time-out."""
    timeout, services = rig.request_timeout, messages.services
    if not rig.trigger or rig.trigger.rule.scaler.kind != "http" or not waits:
        return 0
    if max(waits) + max(services) <= timeout:
        return 0
    slow = 0
    for index, (wait, service) in enumerate(zip(waits, services, strict=True)):
        if timeout < wait + service < math.inf:
            waits[index], slow = math.inf, slow + 1
    return slow
