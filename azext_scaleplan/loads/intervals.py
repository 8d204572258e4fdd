"""Turns counts, rates or running totals at given times into a count for each interval."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, compress, filterfalse, groupby, pairwise
from operator import itemgetter
from statistics import fmean

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError
from ..definition.recorded import Recorded
from ..definition.time_series import TimeSeries
from ..definition.units import LONGEST_SECONDS
from .hints import COUNT, RATES, RUNNING_TOTAL, GapFill, Hints, LoadKind
from .tables import MOST_ROWS
from .timeline import even_interval, steps_between

# Gaps in a larger share of the time matter. A rate may then be a sparse export or a typed profile.
_FEW_GAPS = 0.05

# Values, each with the number of its interval.
_Placed = Iterator[tuple[int, float]]


@dataclass(frozen=True)
class IntervalGrid:
    source: str
    first: float
    interval: float
    size: int
    # The interval of each distinct time, where rows come a little early or late.
    slots: dict[float, int] | None = None

    def slot(self, second: float) -> int:
        if self.slots:
            return self.slots[second]
        return math.floor((second - self.first + 5e-4) / self.interval)


def no_arrivals(source: str) -> InputError:
    return InputError(f"{source} records no arrivals. Export a period that had traffic.")


def too_long(source: str, advice: str = "") -> InputError:
    return InputError(f"{source} spans more than the limit of 366 days.{advice}")


def grid_of(
    source: str, rising: Sequence[float], kind: LoadKind, hints: Hints, stated: float | None = None
) -> IntervalGrid:
    """Return the intervals that rows at these times belong to. `stated` is the file's own word."""
    steps, slots = steps_between(rising), None
    even = even_interval(steps)
    interval = hints.load_interval or stated or even or _common_interval(source, steps, kind)
    if even and abs(even - interval) < interval / 20:
        if any(step % round(interval * 1000) for step in set(steps)):
            moves = (round((second - before) / interval) for before, second in pairwise(rising))
            slots = dict(zip(rising, accumulate(moves, initial=0), strict=True))
    size = IntervalGrid(source, rising[0], interval, 0, slots).slot(rising[-1]) + 1
    if (size - 1) * interval > LONGEST_SECONDS:
        raise too_long(source)
    if size > 2 * MOST_ROWS:
        limit = f"the limit of {2 * MOST_ROWS:,} intervals"
        raise InputError(f"{source} spans more than {limit}. Give a longer --load-interval.")
    return IntervalGrid(source, rising[0], interval, size, slots)


def _common_interval(source: str, steps: Sequence[int], kind: LoadKind) -> float:
    """Return the longest interval that divides every step. Only a count needs its own interval."""
    if not steps:
        raise InputError(f"{source} has one time only. Give the interval with --load-interval.")
    if kind != COUNT and (seconds := math.gcd(*{round(step / 1000) for step in steps})):
        return seconds
    raise InputError(
        f"{source}: the rows are not evenly spaced, so the time that each count covers is "
        "unknown. Give it with --load-interval, or give --load-kind messages with "
        "--load-column if each row's messages came at once."
    )


def summed(
    grid: IntervalGrid, series: Iterable[TimeSeries], kind: LoadKind = COUNT
) -> "array[float]":
    """Return the arrivals of all the series in each interval, or NaN where none has a value."""
    # The last row of a running total ends an interval and begins none.
    sums = array("d", [math.nan]) * (grid.size - 1 if kind == RUNNING_TOTAL else grid.size)
    for one in series if sums else ():
        pairs = zip(map(grid.slot, one.seconds), one.values, strict=True)
        placed: _Placed = compress(pairs, map(math.isfinite, one.values))
        if kind == RUNNING_TOTAL:
            placed = _gains(placed, len(sums) - 1)
        elif kind in RATES:
            periods, by_slot = grid.interval / RATES[kind], groupby(placed, itemgetter(0))
            placed = ((slot, fmean([rate for _, rate in same]) * periods) for slot, same in by_slot)
        for slot, value in placed:
            sums[slot] = value if math.isnan(sums[slot]) else sums[slot] + value
    return sums


def _gains(totals: _Placed, last_slot: int) -> _Placed:
    """Return what a running total gains from each row to the next, spread evenly between them."""
    for (since, before), (until, after) in pairwise(totals):
        slots = range(since, until) or [min(since, last_slot)]
        for slot in slots:
            yield slot, (after - before if after >= before else after) / len(slots)


def recorded_counts(
    grid: IntervalGrid, series: Sequence[TimeSeries], kind: LoadKind, hints: Hints
) -> Recorded:
    counts = summed(grid, series, kind)
    if not any(count > 0 for count in counts):
        raise no_arrivals(grid.source)
    assumed = []
    steps = chain.from_iterable(map(known_steps, series))
    if kind == RUNNING_TOTAL and any(after < before for before, after in steps):
        sentence = "A fall in the running total is taken as a restart from 0."
        assumed.append(Assumption("total-restarted", sentence, "--load-kind"))
    if grid.slots:
        sentence = f"Slightly uneven rows are taken as {prose.duration(grid.interval)} apart."
        assumed.append(Assumption("rows-evened", sentence, "--load-interval"))
    if any(map(math.isnan, counts)):
        assumed.append(_fill_gaps(grid, counts, kind, hints.load_gaps))
    slots = array("I", compress(range(len(counts)), map(math.isfinite, counts)))
    return Recorded(
        grid.source,
        seconds=array("d", (round(slot * grid.interval * 1e6) / 1e6 for slot in slots)),
        span_seconds=round(len(counts) * grid.interval, 6),
        counts=array("d", map(counts.__getitem__, slots)),
        interval_seconds=grid.interval,
        assumptions=assumed,
    )


def known_steps(series: TimeSeries) -> Iterator[tuple[float, float]]:
    """Return each value with the next, passing over those that are missing."""
    return pairwise(filterfalse(math.isnan, series.values))


def _fill_gaps(
    grid: IntervalGrid, counts: "array[float]", kind: LoadKind, fill: GapFill | None
) -> Assumption:
    """Put the value before in each gap if it is to be held, and return what was done."""
    gaps = array("I", (slot for slot, count in enumerate(counts) if math.isnan(count)))
    share = f"{len(gaps):,} of the {len(counts):,} intervals of {prose.duration(grid.interval)}"
    is_open = not fill and len(gaps) > len(counts) * _FEW_GAPS
    if is_open and kind in RATES:
        raise InputError(
            f"{grid.source} gives no rate for {share}. Give --load-gaps hold if a rate lasts "
            "until the next row, or --load-gaps zero if nothing arrived."
        )
    holds = fill == "hold" or (not fill and kind in RATES)
    for slot in gaps:
        if holds or not slot:  # Time zero always has a row.
            counts[slot] = counts[slot - 1] if slot else 0
    taken = "the previous value is used" if holds else "they count as no arrivals"
    sentence = f"There is no value for {share}, so {taken}."
    return Assumption("load-gaps", sentence, "--load-gaps", important=is_open)
