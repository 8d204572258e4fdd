"""Draws the messages of a run: when each comes, how long it takes and what it is charged."""

import heapq
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, count, islice, pairwise, repeat
from operator import mul
from typing import NamedTuple

from ..definition.recorded import Recorded
from ..definition.units import round_up
from .demand import Demand
from .draws import Draws

# More than this are not simulated one by one: a third as many stand for them.
MOST_EXACT = 3_000_000


class Stretch(NamedTuple):
    """The messages of one backlog or burst."""

    second: float
    first: int
    end: int


@dataclass(frozen=True)
class Messages:
    """In the order of arrival."""

    span_seconds: float
    arrivals: "array[float]"
    services: Sequence[float]
    mean_seconds: float
    spread: float
    # None where all are charged the same.
    tokens: Sequence[float] | None
    mean_tokens: float
    bursts: Sequence[Stretch]
    # How many real messages each stands for, and how many there are in all.
    weight: int
    total: int
    # Clients that send requests as the run goes on. There are then no arrivals beforehand.
    clients: int = 0

    def between(self, since: float, until: float) -> "Messages":
        """Return those of one part of the run, as a run of their own."""
        first, end = (bisect_left(self.arrivals, moment) for moment in (since, until))
        if until >= self.span_seconds:
            end = len(self.arrivals)
        return replace(
            self,
            span_seconds=min(until, self.span_seconds) - since,
            arrivals=array("d", [moment - since for moment in self.arrivals[first:end]]),
            services=self.services[first:end],
            tokens=self.tokens and self.tokens[first:end],
            bursts=[
                Stretch(burst.second - since, burst.first - first, burst.end - first)
                for burst in self.bursts
                if first <= burst.first < end
            ],
            total=(end - first) * self.weight,
        )


def weight_for(demand: Demand, most_exact: float) -> int:
    expected = demand.expected_messages
    return round_up(expected / (most_exact / 3)) if expected > most_exact else 1


def draw_messages(demand: Demand, seed: int, weight: int = 1) -> Messages:
    """Return the messages, or with a weight of k every k-th."""
    share = demand.growth / weight
    clients = max(1, round(demand.clients * demand.growth)) if demand.clients else 0
    arrivals, rows = (array("d"), None) if clients else _flowing(demand, seed, weight)
    total = (len(arrivals) - _recorded_count(demand, share)) * weight
    total += _recorded_count(demand, demand.growth)
    bursts = []
    for second, messages in demand.all_bursts:
        first, size = bisect_right(arrivals, second), max(1, round(messages / weight))
        arrivals[first:first] = array("d", [second]) * size
        if rows is not None:
            rows[first:first] = array("i", [-1]) * size
        bursts.append(Stretch(second, first, first + size))
        total += messages
    services: Sequence[float]
    mean = demand.processing_seconds
    if rows is None or demand.row_seconds is None:
        services = Draws(f"{seed} work", mean, demand.spread).take(len(arrivals))
    else:
        factors = chain.from_iterable(Draws(f"{seed} work", 1, demand.spread).blocks())
        services = array("d", map(mul, _looked_up(rows, demand.row_seconds, mean), factors))
    tokens = None
    if rows is not None and demand.row_tokens is not None:
        tokens = array("d", _looked_up(rows, demand.row_tokens, demand.tokens))
    return Messages(
        span_seconds=demand.span_seconds,
        arrivals=arrivals,
        services=services,
        mean_seconds=mean,
        spread=demand.spread,
        tokens=tokens,
        mean_tokens=demand.tokens,
        bursts=bursts,
        weight=weight,
        total=total,
        clients=clients,
    )


def _recorded_count(demand: Demand, share: float) -> int:
    return int(demand.recorded_messages * share + 0.5)


def _looked_up(rows: Sequence[int], values: Sequence[float], mean: float) -> Iterator[float]:
    return map((array("d", values) + array("d", [mean])).__getitem__, rows)


def _flowing(demand: Demand, seed: int, weight: int) -> "tuple[array[float], array[int] | None]":
    """Return the stream's and the recording's times, and if rows differ each one's row or -1."""
    share, spread = demand.growth / weight, weight**-0.5
    stream = array("d")
    if demand.rate:
        gaps = Draws(f"{seed} stream", 1 / (demand.rate * share), spread)
        stream = _stream(gaps, demand.span_seconds)
    if demand.recorded is None:
        return stream, None
    sizes = _row_sizes(demand.recorded, share * demand.recorded_factor)
    if demand.recorded.counts is None:
        arrivals = _at_their_times(demand.recorded, sizes)
    else:
        arrivals = _in_their_intervals(demand.recorded, sizes, Draws(f"{seed} file", 1, spread))
    if demand.row_seconds is None and demand.row_tokens is None:
        return (array("d", heapq.merge(arrivals, stream)) if stream else arrivals), None
    rows = array("i", chain.from_iterable(map(repeat, count(), sizes)))
    if not stream:
        return arrivals, rows
    pairs = heapq.merge(zip(arrivals, rows, strict=True), zip(stream, repeat(-1)))
    arrivals, rows = array("d"), array("i")
    for moment, row in pairs:
        arrivals.append(moment)
        rows.append(row)
    return arrivals, rows


def _stream(gaps: Draws, span: float) -> "array[float]":
    arrivals, moment = array("d"), 0.0
    for block in gaps.blocks():
        block[0] += moment
        arrivals.fromlist(list(accumulate(block)))
        if (moment := arrivals[-1]) >= span:
            break
    del arrivals[bisect_left(arrivals, span) :]
    return arrivals


def _row_sizes(recorded: Recorded, share: float) -> Sequence[int]:
    """Return whole messages for each row. Fractions carry over, so the total is kept."""
    if recorded.counts is None and share == 1:
        return [1] * len(recorded.seconds)
    counts = repeat(1.0, len(recorded.seconds)) if recorded.counts is None else recorded.counts
    totals = (int(total * share + 0.5) for total in accumulate(counts, initial=0.0))
    return [after - before for before, after in pairwise(totals)]


def _at_their_times(recorded: Recorded, sizes: Sequence[int]) -> "array[float]":
    """Return the rows' times. Any extra messages of a row are spread until the next row."""
    if max(sizes, default=0) <= 1:
        return array("d", chain.from_iterable(map(repeat, recorded.seconds, sizes)))
    gaps = pairwise(chain(recorded.seconds, [recorded.span_seconds]))
    return array(
        "d",
        (
            moment + (following - moment) * index / size
            for (moment, following), size in zip(gaps, sizes, strict=True)
            for index in range(size)
        ),
    )


def _in_their_intervals(recorded: Recorded, sizes: Sequence[int], gaps: Draws) -> "array[float]":
    """Return random times within each interval, from random gaps that are scaled to fill it."""
    arrivals, series = array("d"), chain.from_iterable(gaps.blocks())
    ends = pairwise(chain(recorded.seconds, [recorded.span_seconds]))
    for (begin, following), size in zip(ends, sizes, strict=True):
        if size:
            *offsets, whole = accumulate(islice(series, size + 1))
            scale = min(recorded.interval_seconds or 0, following - begin) / whole
            arrivals.fromlist([begin + offset * scale for offset in offsets])
    return arrivals
