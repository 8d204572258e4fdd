"""Picks the rows of a load's table that belong to the app: its series, and one metric."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import pairwise

from ..definition.errors import UsageError
from . import arrival_metrics as metrics
from .headings import ColumnRole, role_of, same_name, words
from .tables import Column, Kind, Table
from .timeline import Timeline

_MOST_SERIES = 10_000
_AGGREGATIONS = "^(total|sum|(metric )?value|average|maximum|minimum|count)$"


def of_wanted_series(table: Table) -> tuple[Table, list[str]]:
    """Return the rows that --load-series keeps, and the columns that it chose by."""
    if not set(table.hints.load_series) - {metrics.ALL}:
        return table, []
    chosen = metrics.wanted_series(table.name, dimensions(table.labels()), table.hints.load_series)
    tests = [map(chosen[str(c)].__contains__, c) for c in table.labels() if str(c) in chosen]
    if not any(kept := list(map(all, zip(*tests, strict=True)))):
        raise UsageError(f"--load-series: no row of {table.name} has all of those values.")
    return table.where(kept), list(chosen)


def of_one_metric(table: Table) -> Table:
    """Return a table with a row for each metric and time as one with the metric as a heading.

    `az monitor metrics list -o table`, AzureMetrics in Log Analytics and k6 write such tables.
    """
    values = {words(column.name): column for column in table.columns if column.says(_AGGREGATIONS)}
    is_azure = bool(values.keys() & {"total", "average", "maximum", "minimum"})
    column = table.headed("^(metric|metric name|name)$" if is_azure else "^metric( name)?$")
    if not (column and values and column.kind is Kind.TEXT):
        return table
    names, hints = list(dict.fromkeys(column)), table.hints
    chosen = _chosen_metric(table, names)
    name = chosen or metrics.arrival_metric(table.name, names)
    if metrics.metric_role(name) is ColumnRole.GAUGE:
        raise metrics.not_arrivals(table.name, metrics.shown([name]), ColumnRole.GAUGE)
    if is_azure:  # Its times are in UTC, though `-o table` does not say so.
        table = replace(table, hints=replace(hints, default_zone="UTC"))
    if chosen or not hints.load_column:  # Else the flag names a column, and not a metric.
        table = _headed(table.without(column), name, values, is_chosen=bool(chosen))
    return table.where([cell == name for cell in column], *metrics.note_unused(names, [name]))


def _chosen_metric(table: Table, names: list[str]) -> str | None:
    chosen = [name for name in names if any(same_name(name, n) for n in table.hints.load_column)]
    if len(chosen) > 1:
        raise UsageError(f"--load-column takes one metric of {table.name}.")
    return next(iter(chosen), None)


def _headed(table: Table, metric: str, values: dict[str, Column], is_chosen: bool) -> Table:
    """Return the table with the column of the metric's sums named after it, as the count."""
    key = next((key for key in ("total", "sum", "value", "metric value") if key in values), "count")
    if key == "count" and list(values) != [key]:
        raise metrics.not_a_total(table.name, next(iter(values)), metrics.shown([metric]))
    name = f"{metric} (Sum)" if key in ("total", "sum") else metric
    if role_of(name) is ColumnRole.OUTCOME and not is_chosen:
        raise metrics.not_arrivals(table.name, metrics.shown([metric]), ColumnRole.OUTCOME)
    columns = [replace(values[key], name=name, heading=name), *table.without(values[key]).columns]
    return replace(table, columns=columns, hints=replace(table.hints, load_column=[name]))


def series_columns(table: Table, timeline: Timeline, is_log: bool) -> list[Column]:
    """Return the columns that tell series apart. In a log, only a queue or an app is a series."""

    def is_series(column: Column) -> bool:
        if is_log or column.says(metrics.SOURCE) or column.says(metrics.PART):
            return not is_log or column.says(metrics.SOURCE)
        values, keys, seconds = set(column), table.row_keys([column]), timeline.seconds
        if role_of(column.name) is ColumnRole.LABEL and len(values) == len(keys):
            return False  # It is a row's number or id.
        # For each change from one row to the next, whether both have the same time.
        ties = [seconds[a] == seconds[b] for a, b in pairwise(timeline.order) if keys[a] != keys[b]]
        takes_turns = len(ties) == len(keys) - 1 and len(values) <= len(keys) / 4
        return any(ties) or takes_turns or any(map(metrics.TOTAL.fullmatch, values))

    return list(filter(is_series, table.labels()))


def dimensions(columns: Iterable[Column]) -> dict[str, Collection[str]]:
    """Return the values of each column, but for those such as ids, which have too many."""
    found = ((str(column), dict.fromkeys(column)) for column in columns)
    return {label: values for label, values in found if len(values) <= _MOST_SERIES}
