"""Reads a load's table that has a count, a rate or a running total for each interval."""

import math
from array import array
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError, UsageError
from ..definition.recorded import Recorded
from ..definition.time_series import TimeSeries
from .arrival_metrics import ALL
from .hints import COUNT, RUNNING_TOTAL
from .intervals import Grid, grid_of, recorded_counts, summed
from .load_columns import kind_of_counts
from .load_details import Detail, filled
from .load_times import LoadTimes
from .numerals import NO_VALUE, numbers
from .tables import Table


def _series_rows(
    table: Table, order: Sequence[int], labels: Collection[int]
) -> list[Sequence[int]]:
    """The rows of each series, in the order of time."""
    if not labels:
        return [order]
    numbered: dict[tuple[str, ...], int] = {}
    keys = zip(*(table.columns[column] for column in labels), strict=True)
    series_of = array("I", (numbered.setdefault(key, len(numbered)) for key in keys))
    series = [array("I") for _ in numbered]
    for row in order:
        series[series_of[row]].append(row)
    return list(series)


def read_counts(
    table: Table,
    columns: Sequence[int],
    labels: Collection[int],
    times: LoadTimes,
    details: Mapping[str, Detail],
) -> Recorded:
    """`columns` are added up, and so are the series that `labels` tell apart."""
    notes: list[Assumption] = []
    seconds, series = times.seconds, _series_rows(table, times.order, labels)
    values = {column: numbers(table, column, NO_VALUE, whole=True) for column in columns}
    if ALL not in table.hints.load_series or len(series) > 1:
        series = [_without_copies(table, seconds, rows, values, notes) for rows in series]
    samples = {c: [_samples(seconds, values[c], rows) for rows in series] for c in columns}
    kinds = {kind_of_counts(table, column, samples[column], times.interval) for column in columns}
    if len(kinds) > 1:
        raise UsageError(f"--load-column: {table.labels(columns)} are not of one kind.")
    (kind,) = kinds
    grid = grid_of(table.name, times.rising, kind, table.hints)
    recorded = recorded_counts(
        grid, [s for each in samples.values() for s in each], kind, table.hints
    )
    meaning = {
        COUNT: f"the arrivals in the {prose.duration(grid.interval)} from each row's time",
        RUNNING_TOTAL: "a running total of arrivals",
    }.get(kind, f"a rate {kind.replace('-', ' ')}")
    notes.insert(
        0,
        Assumption(
            "load-kind",
            f"The column {' + '.join(map(table.label, columns))} holds {meaning}.",
            "--load-kind",
        ),
    )
    notes += recorded.assumptions  # type: ignore[arg-type]
    fields: dict[str, Any] = {"epoch": times.epoch}
    if details:
        weights = array("d", map(_sum_of_known, zip(*values.values(), strict=True)))
        for field, detail in details.items():
            means = _means(grid, recorded, detail, kind, seconds, weights, series)
            fields[field] = filled(means, table.label(detail.column), notes)
    return replace(recorded, assumptions=list(dict.fromkeys(notes)), **fields)


def _sum_of_known(values: Sequence[float]) -> float:
    return sum(value for value in values if not math.isnan(value))


def _samples(seconds: Sequence[float], values: Sequence[float], rows: Sequence[int]) -> TimeSeries:
    return TimeSeries(
        array("d", map(seconds.__getitem__, rows)), array("d", map(values.__getitem__, rows))
    )


def _without_copies(
    table: Table,
    seconds: Sequence[float],
    rows: Sequence[int],
    values: Mapping[int, Sequence[float]],
    notes: list[Assumption],
) -> Sequence[int]:
    """A row that repeats another, as where two exports overlap, counts once."""
    kept = array("I", rows[:1])
    for row in rows[1:]:
        last = kept[-1]
        if seconds[row] != seconds[last]:
            kept.append(row)
        elif all(math.isnan(cells[last]) for cells in values.values()):
            kept[-1] = row
        elif all(cells[row] == cells[last] or math.isnan(cells[row]) for cells in values.values()):
            notes.append(
                Assumption(
                    "repeated-rows",
                    "A row with the time and value of another counts once.",
                    "--load-series",
                )
            )
        elif ALL in table.hints.load_series:
            kept.append(row)
        else:
            raise InputError(
                f"{table.name}: lines {table.lines[last]} and {table.lines[row]} have the same "
                "time and different values. Give --load-series all to add such rows up, "
                "--load-kind messages for a log (with --load-column for batches), or --time-zone "
                "if the clocks went back."
            )
    return kept


def _means(
    grid: Grid,
    recorded: Recorded,
    detail: Detail,
    kind: str,
    seconds: Sequence[float],
    weights: Sequence[float],
    series: Sequence[Sequence[int]],
) -> "array[float]":
    """The detail for one message of each interval."""
    if detail.is_total and kind != COUNT:
        raise InputError(
            f"{grid.source}: sums of tokens or of time need a count beside them. Give "
            "--token-columns none or --processing-column none."
        )
    pairs = list(zip(detail.values, weights, strict=True))
    amounts = [value if detail.is_total else value * weight for value, weight in pairs]
    known = [0 if math.isnan(value) else weight for value, weight in pairs]
    totals, messages = (
        summed(grid, [_samples(seconds, column, rows) for rows in series])
        for column in (amounts, known)
    )
    means = array("d")
    for second, count in zip(recorded.seconds, recorded.counts or (), strict=True):
        slot = round(second / grid.interval)
        means.append(
            totals[slot] / messages[slot] if messages[slot] > 0 else math.nan if count else 0
        )
    return means
