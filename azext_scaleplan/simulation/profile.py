"""A run over time, in a bounded number of steps, worked out from its waits."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from operator import add, countOf, indexOf

from .intervals import means, peaks, round_interval
from .run import Run

MOST_STEPS = 200
_MOST_PROBES = 5000
_AROUND_THE_PEAK = 300
_NEIGHBOURS = 16


@dataclass(frozen=True)
class RunProfile:
    from_seconds: int
    step_seconds: int
    # Of the messages that come in each step:
    arrivals: list[int]
    never_done: list[int]
    mean_replicas: list[float]
    # The highest in each step:
    replicas: list[int]
    backlog: list[int]
    wait_seconds: list[float]


def profile_of(run: Run) -> RunProfile:
    edges = _edges(run)
    since, step, count = edges.start, edges.step, len(edges) - 1
    parts = [run.arrived_between(*pair) for pair in pairwise(edges)]
    longest = [_longest(run, part) for part in parts]
    probes = _probes(run, [message for message, _ in longest if message is not None])
    backlog, waits = [0.0] * count, [0.0] * count
    for index, waiting, waited in _sightings(run, probes, edges):
        if 0 <= index < count:
            backlog[index] = max(backlog[index], waiting)
            waits[index] = max(waits[index], waited)
    weight = run.messages.total / (len(run.waits) or 1)
    counts = [(change.ms / 1000, change.replicas) for change in run.steps]
    return RunProfile(
        from_seconds=since,
        step_seconds=step,
        arrivals=[round(len(part) * weight) for part in parts],
        never_done=[round(never * weight) for _, never in longest],
        mean_replicas=means(counts, since, step, count),
        replicas=[int(replicas or 0) for replicas in peaks(counts, since, step, count)],
        backlog=[round(waiting * weight) for waiting in backlog],
        wait_seconds=waits,
    )


def _edges(run: Run) -> range:
    """Return the edges from a step before anything happens, to a step after the last thing does."""
    arrivals, changes = run.messages.arrivals, list(run.steps[1:])
    moments = [
        *arrivals[:1],
        *arrivals[-1:],
        *(step.ms / 1000 for step in changes[:1] + changes[-1:]),
    ]
    first = min(moments, default=0)
    last = max(*moments, run.last_finish, first + 1)
    if run.stranded:
        last = max(last, run.end_seconds)
    step = round_interval((last - first) / (MOST_STEPS - 4))
    return range(max(0, int(first // step) - 1) * step, (int(last // step) + 3) * step, step)


def _longest(run: Run, part: range) -> tuple[int | None, int]:
    """Return the message with the longest wait that ends, and how many are never done."""
    waits = memoryview(run.waits)[part.start : part.stop]
    longest, never = max(waits, default=0), 0
    if longest == math.inf:
        longest, never = max(filter(math.isfinite, waits), default=0), countOf(waits, math.inf)
    return part.start + indexOf(waits, longest) if longest else None, never


def _probes(run: Run, longest: list[int]) -> list[int]:
    """Return the messages to read the backlog by: an even sample, and those near its peaks."""
    waits, every = run.waits, range(len(run.waits))
    probes = set(every[:: len(waits) // _MOST_PROBES + 1])
    probes.update(burst.first for burst in run.messages.bursts)
    for rank, message in enumerate(sorted(longest, key=waits.__getitem__, reverse=True), 1):
        reach = max(_NEIGHBOURS, _AROUND_THE_PEAK // rank)
        probes.update(every[max(0, message - reach) : message + reach])
    if run.config.request_timeout < math.inf:
        return sorted(probes)
    # Nothing tells when a dead letter left the queue.
    return sorted({*_stranded(run)[:1], *(m for m in probes if waits[m] < math.inf)})


def _stranded(run: Run) -> range:
    """Return the last messages to come, which are the stranded ones or stand in for them."""
    count = len(run.waits)
    return range(max(0, count - math.ceil(run.stranded / run.messages.weight)), count)


def _sightings(run: Run, probes: list[int], edges: range) -> Iterator[tuple[int, float, float]]:
    """Yield a step, how many wait at some instant of it, and how long the first has waited.

    The queue is first in, first out: when a message is at its front, all that came since wait too.
    """
    arrivals, waits, patience = run.messages.arrivals, run.waits, run.config.request_timeout
    starts = [arrivals[message] + min(waits[message], patience) for message in probes]
    # One that was interrupted starts again after those behind it, but did not hold them up.
    passed = [
        min(start, *map(add, arrivals[m : m + _NEIGHBOURS], waits[m : m + _NEIGHBOURS]))
        if run.interrupted
        else start
        for m, start in zip(
            probes[: bisect_left(probes, _stranded(run).start)], starts, strict=False
        )
    ]
    fronts = [*accumulate(reversed(passed), min)][::-1] + [math.inf] * (len(probes) - len(passed))
    for message, start, front in zip(probes, starts, fronts, strict=True):
        if arrivals[message] < front < math.inf:
            yield _step_before(front, edges), _arrived(run, front) - message, 0
        if 0 < waits[message] < math.inf:
            yield _step_before(start, edges), 0, waits[message]
    for index, edge in enumerate(edges):
        first = bisect_right(fronts, edge)
        if first < len(probes) and (arrival := arrivals[probes[first]]) < edge:
            waiting = _arrived(run, edge) - probes[first]
            yield index - 1, waiting, edge - arrival
            yield index, waiting, edge - arrival


def _step_before(moment: float, edges: range) -> int:
    return math.ceil((moment - edges.start) / edges.step) - 1


def _arrived(run: Run, moment: float) -> float:
    """Count the arrivals. Those that one message stands for come evenly until the next."""
    arrivals = run.messages.arrivals
    count = bisect_left(arrivals, moment)
    if run.messages.weight > 1 and 0 < count < len(arrivals):
        return count - (arrivals[count] - moment) / (arrivals[count] - arrivals[count - 1])
    return count
