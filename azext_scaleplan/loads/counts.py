"""Reads a load's table that has a count, a rate or a running total for each interval."""

import math
from array import array
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, filterfalse, groupby, pairwise

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError, UsageError
from ..definition.recorded import Recorded
from ..definition.time_series import TimeSeries
from .arrival_metrics import ALL
from .columns import Meaning, meaning_of
from .details import Detail, Details
from .hints import COUNT, RATES, RUNNING_TOTAL
from .intervals import Grid, grid_of, recorded_counts, steps_between, summed
from .tables import Table
from .timeline import Timeline
from .times import of_rows

# With more of the counts unknown, what fills them would be much of the answer.
_MOST_UNKNOWN = 0.2
# Two sources may agree on fewer different counts than this by chance.
_TELLING_VALUES = 3

# The values of each column that is added up, by row.
_Values = Mapping[int, "array[float]"]


def read_counts(
    table: Table,
    timeline: Timeline,
    columns: Sequence[int],
    labels: Collection[int],
    details: Details,
) -> Recorded:
    """Return the sum of `columns`, and of the series that the columns `labels` tell apart."""
    values = {column: table.numbers(column, whole=True) for column in columns}
    groups, copies = _series_rows(table, timeline, labels, values)

    def split(by_row: "array[float]") -> list[TimeSeries]:
        return [TimeSeries(of_rows(timeline.seconds, g), of_rows(by_row, g)) for g in groups]

    def means(detail: Detail) -> "array[float]":
        if detail.is_total and meaning.kind != COUNT:
            raise InputError(
                f"{table.name}: sums of tokens or of time need a count beside them. Give "
                "--token-columns none or --processing-column none."
            )
        amounts, weights = (summed(grid, split(part)) for part in _weighted(detail, values))
        slots = (round(second / grid.interval) for second in recorded.seconds)
        pairs = zip(slots, recorded.counts or (), strict=True)
        return array("d", (_mean(amounts[slot], weights[slot], count) for slot, count in pairs))

    by_column = {column: split(values[column]) for column in columns}
    meaning, *others = {meaning_of(table, c, by_column[c], timeline) for c in columns}
    if others:
        raise UsageError(f"--load-column: {table.labels(columns)} are not of one kind.")
    grid = grid_of(table.name, timeline.rising, meaning.kind, table.hints)
    series = [one for column in columns for one in by_column[column]]
    recorded = _on_grid(table, timeline, grid, series, meaning)
    assumed = [_described(table, columns, meaning, grid), *copies, *recorded.assumptions]
    return details.added_to(replace(recorded, assumptions=assumed), means)


def _on_grid(
    table: Table, timeline: Timeline, grid: Grid, series: Sequence[TimeSeries], meaning: Meaning
) -> Recorded:
    (kind, window), spacing = meaning, timeline.interval or grid.interval
    if window and window != spacing:
        kind, series = "per-second", [_divided(one, window) for one in series]
    # A row's interval is put in the middle of its window, which ends at the row's time.
    epoch = timeline.epoch - (window + spacing) / 2 if window and timeline.epoch else timeline.epoch
    if kind in RATES and len(series) > 1:
        _require_aligned(grid, series)
    recorded = recorded_counts(grid, series, kind, table.hints)
    if kind == COUNT and not table.hints.load_gaps:
        _require_mostly_known(grid, timeline, series, len(recorded.seconds))
    return replace(recorded, epoch=epoch)


def _divided(series: TimeSeries, divisor: float) -> TimeSeries:
    return replace(series, values=[value / divisor for value in series.values])


def _require_aligned(grid: Grid, series: Sequence[TimeSeries]) -> None:
    """Refuse rates that were sampled in turn, since each would count for only part of the time."""
    step = min(min(steps_between(one.seconds), default=math.inf) for one in series) / 1000
    if grid.interval * 1.5 < step < math.inf:
        raise InputError(
            f"{grid.source}: its series are sampled at different times. Give the time between "
            f"the rows of one series, as in --load-interval {step:g}s."
        )


def _require_mostly_known(
    grid: Grid, timeline: Timeline, series: Sequence[TimeSeries], known: int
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


def _described(table: Table, columns: Sequence[int], meaning: Meaning, grid: Grid) -> Assumption:
    is_smoothed = (meaning.window or 0) > grid.interval
    if meaning.window:
        held = f"the arrivals in the {prose.duration(meaning.window)} up to each row's time"
        held += ", which hides any shorter peak" if is_smoothed else ""
    elif meaning.kind == COUNT:
        held = f"the arrivals in the {prose.duration(grid.interval)} from each row's time"
    elif meaning.kind == RUNNING_TOTAL:
        held = "a running total of arrivals"
    else:
        held = f"a rate {meaning.kind.replace('-', ' ')}"
    sentence = f"The column {' + '.join(map(table.label, columns))} holds {held}."
    return Assumption("load-kind", sentence, "--load-kind", important=is_smoothed)


def _series_rows(
    table: Table, timeline: Timeline, labels: Collection[int], values: _Values
) -> tuple[list[Sequence[int]], list[Assumption]]:
    """Return the rows of each series in the order of time, with no time twice in a series."""
    groups = [timeline.order]
    if labels:
        keys, by_key = table.row_keys(labels), defaultdict[int, "array[int]"](partial(array, "I"))
        for row in timeline.order:
            by_key[keys[row]].append(row)
        groups = list(by_key.values())
    if not timeline.repeats:
        return groups, []
    known = bytes(not all(map(math.isnan, row)) for row in zip(*values.values(), strict=True))
    groups = [array("I", filter(known.__getitem__, rows)) for rows in groups]
    seconds = timeline.seconds
    ties = [(a, b) for rows in groups for a, b in pairwise(rows) if seconds[a] == seconds[b]]
    return _untied(table, seconds, groups, ties, values) if ties else (groups, [])


def _untied(
    table: Table,
    seconds: Sequence[float],
    groups: Sequence[Sequence[int]],
    ties: Sequence[tuple[int, int]],
    values: _Values,
) -> tuple[list[Sequence[int]], list[Assumption]]:
    """Return series in which no time repeats. Rows are dropped only where exports overlap."""
    add_up = ALL in table.hints.load_series
    layers = [_layers(rows, seconds) for rows in groups if rows]
    if not (add_up and len(groups) == 1) and _are_copies(table, ties, values):
        sentence = (
            f"{len(ties):,} rows repeat earlier ones, as where exports overlap, and count once."
        )
        assumed = Assumption("repeated-rows", sentence, "--load-series", important=True)
        return [first for first, *_ in layers], [assumed]
    if not add_up:
        earlier, later = (table.lines[row] for row in ties[0])
        raise InputError(
            f"{table.name}: lines {earlier} and {later} have the same time. Give --load-series all "
            "to add such rows up, --load-kind messages for a log (with --load-column for batches), "
            "or --time-zone if the clocks went back. If one is a copy, remove it."
        )
    return list(chain.from_iterable(layers)), []


def _are_copies(table: Table, ties: Sequence[tuple[int, int]], values: _Values) -> bool:
    """Return whether the file goes back in time and repeats a varied run of rows, cell for cell."""
    keys = table.row_keys(range(len(table.columns)))
    repeated = {tuple(column[row] for column in values.values()) for row, _ in ties}
    return len(repeated) >= _TELLING_VALUES and all(
        keys[a] == keys[b] and abs(a - b) > 1 for a, b in ties
    )


def _layers(rows: Sequence[int], seconds: Sequence[float]) -> list[Sequence[int]]:
    """Return the first row of each time, then the second of each time that has one, and so on."""
    layers = defaultdict[int, "array[int]"](partial(array, "I"))
    for _, same in groupby(rows, seconds.__getitem__):
        for depth, row in enumerate(same):
            layers[depth].append(row)
    return list(layers.values())


def _weighted(detail: Detail, values: _Values) -> tuple["array[float]", "array[float]"]:
    """Return for each row the detail's sum, and the number of messages that the sum is of."""
    amounts, weights = array("d"), array("d")
    for value, *counts in zip(detail.values, *values.values(), strict=True):
        messages = sum(filterfalse(math.isnan, counts))
        amounts.append(value if detail.is_total else value * messages)
        weights.append(0 if math.isnan(value) else messages)
    return amounts, weights


def _mean(amount: float, messages: float, arrivals: float) -> float:
    if messages > 0:
        return amount / messages
    return math.nan if arrivals else 0
