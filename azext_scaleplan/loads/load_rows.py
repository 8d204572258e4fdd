"""Picks the rows of a load's table that belong to the app: one metric, and its series."""

from array import array
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

from ..definition.assumptions import Assumption
from ..definition.errors import UsageError
from .arrival_metrics import (
    added_series,
    arrival_metric,
    is_part,
    is_source,
    metric_role,
    not_a_total,
    not_arrivals,
    note_unused,
    shown,
    wanted_series,
)
from .cells import TEXT
from .headings import Role, is_label, same_name, says
from .load_times import LoadTimes
from .tables import Table

_MOST_SERIES = 10_000
_AGGREGATIONS = "^(total|sum|value|average|maximum|minimum|count)$"


def of_one_metric(table: Table, notes: list[Assumption]) -> Table:
    """A table with a row for each metric and time, as one with the metric's name as a heading.

    `az monitor metrics list -o table` and the AzureMetrics table of Log Analytics are such tables.
    """
    every = range(len(table.header))
    values = {table.header[c].lower(): c for c in every if says(table.header[c], _AGGREGATIONS)}
    named = "^metric( name)?$" + ("|^name$" if set(values) - {"count", "value", "sum"} else "")
    column = next((c for c in every if says(table.header[c], named)), None)
    if column is None or not values or table.columns[column].kind != TEXT:
        return table
    names = list(dict.fromkeys(table.columns[column]))
    wanted = table.hints.load_column
    chosen = [name for name in names if any(same_name(name, one) for one in wanted)]
    if len(chosen) > 1:
        raise UsageError(f"--load-column takes one metric of {table.name}.")
    name = chosen[0] if chosen else arrival_metric(table.name, names)
    if metric_role(name) is Role.GAUGE:
        raise not_arrivals(table.name, shown([name]), Role.GAUGE)
    if len(names) > 1:
        notes += note_unused(names, [name])
        table = table.where([cell == name for cell in table.columns[column]])
    if wanted and not chosen:
        return table
    if "count" in values and len(values) == 1 and not same_name(table.header[column], "name"):
        values["value"] = values["count"]
    total = next((values[key] for key in ("total", "sum", "value") if key in values), None)
    if total is None:
        raise not_a_total(table.name, next(iter(values)), shown([name]))
    header = list(table.header)
    header[total] = f"{name} (Sum)" if says(header[total], "total|sum") else name
    if metric_role(header[total]) is Role.OUTCOME and not chosen:
        raise not_arrivals(
            table.name, shown([name]), Role.OUTCOME, " To use it, name it with --load-column."
        )
    table = table.with_column(column, ("" for _ in table.lines))
    return replace(table, header=header, hints=replace(table.hints, load_column=[str(total + 1)]))


def of_wanted_series(table: Table, clock: Collection[int]) -> tuple[Table, list[str]]:
    """The rows that --load-series keeps, and the columns that it chose by."""
    if not table.hints.load_series:
        return table, []
    columns = table.label_columns(clock)
    chosen = wanted_series(table.name, _dimensions(table, columns), table.hints.load_series)
    for column in columns:
        if values := chosen.get(table.label(column)):
            table = table.where([cell in values for cell in table.columns[column]])
    if not table.lines:
        raise UsageError(f"--load-series: no row of {table.name} has all of those values.")
    return table, list(chosen)


def note_series(
    table: Table, columns: Collection[int], chosen: Collection[str]
) -> list[Assumption]:
    return added_series(table.name, _dimensions(table, columns), chosen, table.hints.load_series)


def source_columns(table: Table, clock: Collection[int]) -> list[int]:
    return [column for column in table.label_columns(clock) if is_source(table.header[column])]


def series_columns(table: Table, used: Collection[int], times: LoadTimes) -> list[int]:
    """The columns that name a series, or that tell apart rows of one time."""

    def splits_ties(column: int) -> bool:
        cells = array("q", map(hash, table.columns[column]))
        if is_label(table.header[column]) and len(set(cells)) == len(cells):
            return False  # A row's number or id.
        ties = ((a, b) for a, b in pairwise(times.order) if times.seconds[a] == times.seconds[b])
        return any(cells[a] != cells[b] for a, b in ties)

    return [
        column
        for column in table.label_columns(used)
        if is_source(table.header[column])
        or is_part(table.header[column])
        or (times.repeats and splits_ties(column))
    ]


def _dimensions(table: Table, columns: Collection[int]) -> dict[str, dict[str, None]]:
    """The values of each column, but for those such as ids, which have too many."""
    found = {}
    for column in columns:
        values: dict[str, None] = {}
        for cell in table.columns[column]:
            values[cell] = None
            if len(values) > _MOST_SERIES:
                break
        else:
            found[table.label(column)] = values
    return found
