"""Turns counts, rates or running totals at given times into a count for each interval."""

import math
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, filterfalse, groupby, pairwise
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
from .timestamps import too_long

# So many equal steps in a row are a coarser part of the recording, and not chance gaps.
_COARSER_RUN = 20
# Gaps in a larger share of the time matter. A rate may then be a sparse export or a typed profile.
_FEW_GAPS = 0.05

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


def steps_between(rising: Sequence[float]) -> "array[int]":
    """Return the milliseconds from each distinct time to the next."""
    return array("q", filter(None, (round((b - a) * 1000) for a, b in pairwise(rising))))


def usual_step(seen: Counter[int]) -> int:
    """Return the median, without sorting every step."""
    steps = sorted(seen)
    reached = list(accumulate(seen[step] for step in steps))
    return steps[bisect_left(reached, reached[-1] / 2)] if steps else 0


def even_interval(steps: Sequence[int]) -> float | None:
    """Return the seconds between rows that lie on a grid, give or take gaps and jitter."""
    if len(seen := Counter(steps)) < 2:
        return steps[0] / 1000 if steps else None
    least, usual = min(seen), usual_step(seen)
    if any(step % least for step in seen):
        return _jittered_interval(seen, usual)
    # Any times at all lie on the grid of the clock that stamped them.
    if usual > least and (least <= 1000 or seen[usual] > max(2, len(steps) / 2)):
        return None
    runs = (len(list(run)) for step, run in groupby(steps) if step > least)
    return None if max(runs, default=0) >= _COARSER_RUN else least / 1000


def _jittered_interval(seen: Counter[int], usual: int) -> float | None:
    errors = {step: abs(step / usual - max(1, round(step / usual))) for step in seen}
    close = sum(seen[step] for step, error in errors.items() if error <= 0.05)
    if seen.total() < 3 or max(errors.values()) > 0.25 or close < seen.total() * 0.6:
        return None
    intervals = sum(round(step / usual) * times for step, times in seen.items())
    mean = sum(seen.elements()) / intervals / 1000
    rounded = (round(mean / unit) * unit for unit in (86400, 3600, 60, 1))
    return next((n for n in rounded if abs(n - mean) * intervals < mean / 4), round(mean, 3))


def grid_of(
    source: str, rising: Sequence[float], kind: LoadKind, hints: Hints, stated: float | None = None
) -> Grid:
    """Return the intervals that rows at these times belong to. `stated` is the file's own word."""
    steps, slots = steps_between(rising), None
    even = even_interval(steps)
    interval = hints.load_interval or stated or even or _common_interval(source, steps, kind)
    if even and abs(even - interval) < interval / 20:
        if any(step % round(interval * 1000) for step in set(steps)):
            moves = (round((second - before) / interval) for before, second in pairwise(rising))
            slots = dict(zip(rising, accumulate(moves, initial=0), strict=True))
    size = Grid(source, rising[0], interval, 0, slots).slot(rising[-1]) + 1
    if (size - 1) * interval > LONGEST_SECONDS:
        raise too_long(source)
    if size > 2 * MOST_ROWS:
        limit = f"the limit of {2 * MOST_ROWS:,} intervals"
        raise InputError(f"{source} spans more than {limit}. Give a longer --load-interval.")
    return Grid(source, rising[0], interval, size, slots)


def _common_interval(source: str, steps: Sequence[int], kind: LoadKind) -> float:
    """Return the longest interval that divides every step. Only a count needs its own interval."""
    if not steps:
        raise InputError(f"{source} has one time only. Give its length with --load-interval.")
    if kind != COUNT and (seconds := math.gcd(*{round(step / 1000) for step in steps})):
        return seconds
    raise InputError(
        f"{source}: the rows are not evenly spaced, so the time that each count covers is "
        "unknown. Give it with --load-interval, or give --load-kind messages with "
        "--load-column if each row's messages came at once."
    )


def summed(grid: Grid, series: Iterable[TimeSeries], kind: LoadKind = COUNT) -> "array[float]":
    """Return the arrivals of all the series in each interval, or NaN where none has a value."""
    # The last row of a running total ends an interval and begins none.
    sums = array("d", [math.nan]) * (grid.size - 1 if kind == RUNNING_TOTAL else grid.size)
    for one in series if sums else ():
        pairs = zip(map(grid.slot, one.seconds), one.values, strict=True)
        placed: _Placed = (pair for pair in pairs if not math.isnan(pair[1]))
        if kind == RUNNING_TOTAL:
            placed = _gains(placed, len(sums) - 1)
        elif kind in RATES:
            placed = _amounts(placed, grid.interval / RATES[kind])
        for slot, value in placed:
            sums[slot] = value if math.isnan(sums[slot]) else sums[slot] + value
    return sums


def _amounts(rates: _Placed, periods: float) -> _Placed:
    """Return what the mean rate of each interval comes to."""
    for slot, same in groupby(rates, itemgetter(0)):
        yield slot, fmean([rate for _, rate in same]) * periods


def _gains(totals: _Placed, last_slot: int) -> _Placed:
    """Return what a running total gains from each row to the next, spread evenly between them."""
    for (since, before), (until, after) in pairwise(totals):
        slots = range(since, until) or [min(since, last_slot)]
        for slot in slots:
            yield slot, (after - before if after >= before else after) / len(slots)


def recorded_counts(
    grid: Grid, series: Sequence[TimeSeries], kind: LoadKind, hints: Hints
) -> Recorded:
    counts = summed(grid, series, kind)
    if not any(count > 0 for count in counts):
        raise no_arrivals(grid.source)
    assumed = list(_evened_out(grid, series, kind))
    if missing := sum(map(math.isnan, counts)):
        fill, assumption = _gap_fill(grid, missing, len(counts), kind, hints)
        assumed.append(assumption)
        if math.isnan(counts[0]):  # Time zero always has a row.
            counts[0] = 0
        if fill == "hold":
            for slot in filter(lambda slot: math.isnan(counts[slot]), range(len(counts))):
                counts[slot] = counts[slot - 1]
    slots = array("I", (slot for slot, count in enumerate(counts) if not math.isnan(count)))
    return Recorded(
        grid.source,
        seconds=array("d", (round(slot * grid.interval, 6) for slot in slots)),
        span_seconds=round(len(counts) * grid.interval, 6),
        counts=array("d", map(counts.__getitem__, slots)),
        interval_seconds=grid.interval,
        assumptions=assumed,
    )


def known_steps(series: TimeSeries) -> Iterator[tuple[float, float]]:
    """Return each value with the next, passing over those that are missing."""
    return pairwise(filterfalse(math.isnan, series.values))


def _evened_out(grid: Grid, series: Sequence[TimeSeries], kind: LoadKind) -> Iterator[Assumption]:
    steps = chain.from_iterable(map(known_steps, series))
    if kind == RUNNING_TOTAL and any(after < before for before, after in steps):
        sentence = "Where the running total falls, it began again from 0."
        yield Assumption("total-restarted", sentence, "--load-kind")
    if grid.slots:
        sentence = f"Rows a little early or late are set {prose.duration(grid.interval)} apart."
        yield Assumption("rows-evened", sentence, "--load-interval")


def _gap_fill(
    grid: Grid, missing: int, intervals: int, kind: LoadKind, hints: Hints
) -> tuple[GapFill, Assumption]:
    share = f"{missing:,} of the {intervals:,} intervals of {prose.duration(grid.interval)}"
    is_open = not hints.load_gaps and missing > intervals * _FEW_GAPS
    if is_open and kind in RATES:
        raise InputError(
            f"{grid.source} gives no rate for {share}. Give --load-gaps hold if a rate lasts "
            "until the next row, or --load-gaps zero if nothing arrived."
        )
    fill: GapFill = hints.load_gaps or ("hold" if kind in RATES else "zero")
    taken = "the value before is held" if fill == "hold" else "nothing arrives then"
    sentence = f"There is no value for {share}; {taken}."
    return fill, Assumption("load-gaps", sentence, "--load-gaps", important=is_open)
