"""Reads a load's table that has a count, a rate or a running total for each interval."""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, filterfalse

from ..definition.assumptions import Assumption
from ..definition.errors import InputError, UsageError
from ..definition.recorded import Recorded
from ..definition.time_series import TimeSeries
from .arrival_metrics import ALL
from .details import with_details
from .hints import COUNT, RATES
from .intervals import IntervalGrid, grid_of, recorded_counts, summed
from .meaning import Meaning, meaning_of
from .tables import Column, Table, listed
from .timeline import Timeline, of_rows, steps_between

# With more of the counts unknown, what fills them would be much of the answer.
_MOST_UNKNOWN = 0.2
# Two sources may agree on fewer different counts than this by chance.
_TELLING_VALUES = 3

# For each column that is added up, its value in each row.
_Values = Sequence["array[float]"]


def read_counts(
    table: Table,
    clock: Column,
    timeline: Timeline,
    columns: Sequence[Column],
    labels: Sequence[Column],
) -> Recorded:
    """Return the sum of `columns`, and of the series that the columns `labels` tell apart."""
    values = [table.numbers(column, whole=True) for column in columns]
    groups, copies = _series_rows(table, timeline, labels, values)

    def split(by_row: "array[float]") -> list[TimeSeries]:
        return [TimeSeries(of_rows(timeline.seconds, g), of_rows(by_row, g)) for g in groups]

    def per_message(detail: "array[float]", is_total: bool) -> "array[float]":
        if is_total and meaning.kind != COUNT:
            advice = "Give --token-columns none or --processing-column none."
            raise InputError(f"{table.name} has sums, but no count to divide them by. {advice}")
        amounts, weights = (summed(grid, split(p)) for p in _weighted(detail, is_total, values))
        slots = (round(second / grid.interval) for second in recorded.seconds)
        pairs = zip(slots, recorded.counts or (), strict=True)
        return array("d", (n and amounts[slot] / (weights[slot] or math.nan) for slot, n in pairs))

    by_column = dict(zip(columns, map(split, values), strict=True))
    meaning, *others = {meaning_of(table, c, by_column[c], clock, timeline) for c in columns}
    if others:
        raise UsageError(f"--load-column: {listed(columns)} mix counts, rates or running totals.")
    grid = grid_of(table.name, timeline.rising, meaning.kind, table.hints)
    recorded = _on_grid(table, timeline, grid, [s for c in columns for s in by_column[c]], meaning)
    assumed = [meaning.described(columns, grid.interval), *copies, *recorded.assumptions]
    return with_details(replace(recorded, assumptions=assumed), table.without(*labels), per_message)


def _on_grid(
    table: Table,
    timeline: Timeline,
    grid: IntervalGrid,
    series: Sequence[TimeSeries],
    meaning: Meaning,
) -> Recorded:
    (kind, window), spacing, epoch = meaning, timeline.interval or grid.interval, timeline.epoch
    if window and window != spacing:
        kind = "per-second"
        series = [replace(one, values=[value / window for value in one.values]) for one in series]
    if window and epoch:  # A row's interval is put in the middle of the window that it ends.
        epoch -= (window + spacing) / 2
    if kind in RATES and len(series) > 1:
        _require_aligned(grid, series)
    recorded = recorded_counts(grid, series, kind, table.hints)
    if kind == COUNT and not table.hints.load_gaps:
        _require_mostly_known(grid, timeline, series, len(recorded.seconds))
    return replace(recorded, epoch=epoch)


def _require_aligned(grid: IntervalGrid, series: Sequence[TimeSeries]) -> None:
    """Refuse rates that were sampled in turn, since each would count for only part of the time."""
    known = (list(compress(one.seconds, map(math.isfinite, one.values))) for one in series)
    step = min(min(steps_between(seconds), default=math.inf) for seconds in known) / 1000
    if grid.interval * 1.5 < step < math.inf:
        raise InputError(
            f"{grid.source}: its series are sampled at different times. Give the time between "
            f"the rows of one series, as in --load-interval {step:g}s."
        )


def _require_mostly_known(
    grid: IntervalGrid, timeline: Timeline, series: Sequence[TimeSeries], known: int
) -> None:
    if known >= grid.size * (1 - _MOST_UNKNOWN):
        return
    # A query leaves out the intervals in which nothing came, but then it has no zeros either.
    has_zeros = any(0 in one.values for one in series)
    expected = grid.size if has_zeros else len(set(map(grid.slot, timeline.rising)))
    if expected - known > grid.size * _MOST_UNKNOWN:
        raise InputError(
            f"{grid.source} has a count for only {known:,} of its {grid.size:,} intervals. "
            "Give --load-gaps zero if nothing arrived in the others, or --load-gaps hold if the "
            "load went on as before."
        )


def _series_rows(
    table: Table, timeline: Timeline, labels: Sequence[Column], values: _Values
) -> tuple[list[Sequence[int]], list[Assumption]]:
    """Return the rows of each series in the order of time, with no time twice in a series."""
    if not labels and not timeline.repeats:
        return [timeline.order], []
    layers, ties = _layers(timeline, table.row_keys(labels), values)
    add_up, is_one_series = ALL in table.hints.load_series, len({key for key, _ in layers}) == 1
    if ties and not (add_up and is_one_series) and _are_copies(table, ties, values):
        sentence = f"{len(ties):,} rows are copies, as where exports overlap, and are left out."
        assumed = Assumption("repeated-rows", sentence, "--load-series", important=True)
        return [rows for (_, layer), rows in layers.items() if not layer], [assumed]
    if ties and not add_up:
        earlier, later = (table.lines[row] for row in ties[0])
        raise InputError(
            f"{table.name}: lines {earlier} and {later} have the same time. Give --load-series all "
            "to add such rows up, --load-kind messages for a log (with --load-column for batches), "
            "or --time-zone if the clocks went back. If one is a copy, remove it."
        )
    return list(layers.values()), []


def _layers(
    timeline: Timeline, keys: Sequence[int], values: _Values
) -> tuple[dict[tuple[int, int], "array[int]"], list[tuple[int, int]]]:
    """Return the rows that have a value by series and layer, and the pairs that share a time.

    A series' first row for a time goes to layer 0, its second to layer 1, and so on.
    """
    has_value = bytes(map(any, zip(*(map(math.isfinite, one) for one in values), strict=True)))
    layers = defaultdict[tuple[int, int], "array[int]"](partial(array, "I"))
    ties, latest, seconds = [], dict[int, tuple[int, int]](), timeline.seconds
    for row in filter(has_value.__getitem__, timeline.order):
        before, layer = latest.get(keys[row], (row, 0))
        if is_tie := before != row and seconds[before] == seconds[row]:
            ties.append((before, row))
        latest[keys[row]] = row, (layer := layer + 1 if is_tie else 0)
        layers[keys[row], layer].append(row)
    return layers, ties


def _are_copies(table: Table, ties: Sequence[tuple[int, int]], values: _Values) -> bool:
    """Return whether the file goes back in time and repeats a varied run of rows, cell for cell."""
    keys = table.row_keys(table.columns)
    counts = {row: tuple(str(column[row]) for column in values) for tie in ties for row in tie}
    return len(set(counts.values())) >= _TELLING_VALUES and all(
        (keys[a], counts[a]) == (keys[b], counts[b]) and abs(a - b) > 1 for a, b in ties
    )


def _weighted(detail: "array[float]", is_total: bool, values: _Values) -> _Values:
    """Return for each row the sum of its tokens or times, and the messages that the sum is of."""
    amounts, weights = array("d"), array("d")
    for value, *counts in zip(detail, *values, strict=True):
        messages = sum(filterfalse(math.isnan, counts))
        amounts.append(value if is_total else value * messages)
        weights.append(0 if math.isnan(value) else messages)
    return amounts, weights
