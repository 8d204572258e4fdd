"""Turns counts, rates or running totals at given times into a count for each interval."""

import math
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from operator import itemgetter
from statistics import fmean

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError
from ..definition.recorded import Recorded
from ..definition.time_series import TimeSeries
from ..definition.units import LONGEST_SECONDS
from .hints import COUNT, RATES, RUNNING_TOTAL, Hints
from .rows import MOST_ROWS
from .spacing import common_interval, even_interval, steps_between
from .timestamps import too_long

# A rate that is missing for a larger share of the time may be a sparse export or a typed profile.
_FEW_GAPS = 0.05

Samples = TimeSeries

# Values, each with the number of its interval.
_Placed = Iterator[tuple[int, float]]


@dataclass(frozen=True)
class Grid:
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
    return InputError(f"{source} records no arrivals. Export a time that had some.")


def grid_of(
    source: str, rising: Sequence[float], kind: str, hints: Hints, stated: float | None = None
) -> Grid:
    """The intervals that rows at these times belong to. `stated` is what the file says."""
    first, steps = rising[0], steps_between(rising)
    interval, slots = hints.load_interval or stated, None
    even = even_interval(steps)
    if even and (interval is None or abs(even - interval) < interval / 20):
        interval = interval or even
        if any(step % round(interval * 1000) for step in set(steps)):
            slots = {first: 0}
            for before, second in pairwise(rising):
                slots[second] = slots[before] + round((second - before) / interval)
    if interval is None and kind != COUNT:
        interval = common_interval(steps)
    if interval is None and not steps:
        raise InputError(f"{source} has one time only. Give its length with --load-interval.")
    if interval is None:
        raise InputError(
            f"{source}: the rows are not evenly spaced, so the time that each count covers is "
            "unknown. Give it with --load-interval, or give --load-kind messages with "
            "--load-column if each row's messages came at once."
        )
    size = Grid(source, first, interval, 0, slots).slot(rising[-1]) + 1
    if (size - 1) * interval > LONGEST_SECONDS:
        raise too_long(source)
    if size > 2 * MOST_ROWS:
        raise InputError(
            f"{source} spans more than the limit of {2 * MOST_ROWS:,} intervals. "
            "Give a longer --load-interval."
        )
    return Grid(source, first, interval, size, slots)


def summed(grid: Grid, series: Sequence[TimeSeries]) -> "array[float]":
    """For each interval, the sum of the values in it, or NaN if it has none."""
    return _added(grid, chain.from_iterable(_placed(grid, samples) for samples in series))


def recorded_counts(grid: Grid, series: Sequence[TimeSeries], kind: str, hints: Hints) -> Recorded:
    notes: list[Assumption] = []
    placed = [_placed(grid, samples) for samples in series]
    if kind == RUNNING_TOTAL:
        # The last row ends an interval and begins none.
        gains = (_gains(totals, grid.size - 2, notes) for totals in placed)
        counts = _added(grid, chain.from_iterable(gains))[:-1]
    elif kind in RATES:
        amounts = (_amounts(rates, grid.interval / RATES[kind]) for rates in placed)
        counts = _added(grid, chain.from_iterable(amounts))
    else:
        counts = summed(grid, series)
    if not any(count > 0 for count in counts):
        raise no_arrivals(grid.source)
    if grid.slots:
        sentence = f"Rows a little early or late are set {prose.duration(grid.interval)} apart."
        notes.append(Assumption("rows-evened", sentence, "--load-interval"))
    _fill_gaps(grid, counts, kind, hints, notes)
    slots = array("I", (slot for slot, count in enumerate(counts) if not math.isnan(count)))
    return Recorded(
        grid.source,
        array("d", (round(slot * grid.interval, 6) for slot in slots)),
        round(len(counts) * grid.interval, 6),
        array("d", map(counts.__getitem__, slots)),
        grid.interval,
        assumptions=list(dict.fromkeys(notes)),
    )


def _placed(grid: Grid, samples: TimeSeries) -> _Placed:
    pairs = zip(samples.seconds, samples.values, strict=True)
    return ((grid.slot(second), value) for second, value in pairs if not math.isnan(value))


def _added(grid: Grid, placed: _Placed) -> "array[float]":
    sums = array("d", [math.nan]) * grid.size
    for slot, value in placed:
        sums[slot] = value if math.isnan(sums[slot]) else sums[slot] + value
    return sums


def _amounts(rates: _Placed, periods: float) -> _Placed:
    """Rates that share an interval are averaged."""
    for slot, same in groupby(rates, itemgetter(0)):
        yield slot, fmean([rate for _, rate in same]) * periods


def _gains(totals: _Placed, last_slot: int, notes: list[Assumption]) -> _Placed:
    """What a running total gains from each row to the next, spread evenly between them."""
    for (since, before), (until, after) in pairwise(totals):
        if after < before:
            notes.append(
                Assumption(
                    "total-restarted",
                    "Where the running total falls, it began again from 0.",
                    "--load-kind",
                )
            )
        slots = range(since, until) or [min(since, last_slot)]
        for slot in slots:
            yield slot, (after - before if after >= before else after) / len(slots)


def _fill_gaps(
    grid: Grid, counts: "array[float]", kind: str, hints: Hints, notes: list[Assumption]
) -> None:
    missing = sum(map(math.isnan, counts))
    treatment = hints.load_gaps or ("hold" if kind in RATES else "zero")
    share = f"{missing:,} of the {len(counts):,} intervals of {prose.duration(grid.interval)}"
    if kind in RATES and not hints.load_gaps and missing > len(counts) * _FEW_GAPS:
        raise InputError(
            f"{grid.source} gives no rate for {share}. Give --load-gaps hold if a rate lasts "
            "until the next row, or --load-gaps zero if nothing arrived."
        )
    if missing:
        taken = "the value before is held" if treatment == "hold" else "nothing arrives then"
        notes.append(
            Assumption("load-gaps", f"There is no value for {share}; {taken}.", "--load-gaps")
        )
    # Time zero always has a row.
    for slot in chain([0], range(1, len(counts)) if treatment == "hold" and missing else ()):
        if math.isnan(counts[slot]):
            counts[slot] = counts[slot - 1] if slot else 0
