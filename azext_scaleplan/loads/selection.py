"""Picks the rows of a load's table that belong to the app: its series, and one metric."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise

from ..definition.errors import UsageError
from . import arrival_metrics as metrics
from .arrival_metrics import metric_role, not_arrivals, shown
from .headings import Role, role_of, same_name, says, words
from .tables import Kind, Table
from .timeline import Timeline

_MOST_SERIES = 10_000
_AGGREGATIONS = "^(total|sum|(metric )?value|average|maximum|minimum|count)$"


def of_wanted_series(table: Table) -> tuple[Table, list[str]]:
    """Return the rows that --load-series keeps, and the columns that it chose by."""
    if not set(table.hints.load_series) - {metrics.ALL}:
        return table, []
    columns = table.label_columns()
    chosen = metrics.wanted_series(table.name, dimensions(table, columns), table.hints.load_series)
    for column in columns:
        if values := chosen.get(table.label(column)):
            table = table.where([cell in values for cell in table.columns[column]])
    if not table.lines:
        raise UsageError(f"--load-series: no row of {table.name} has all of those values.")
    return table, list(chosen)


def of_one_metric(table: Table) -> Table:
    """Return a table with a row for each metric and time as one with the metric as a heading.

    `az monitor metrics list -o table`, AzureMetrics in Log Analytics and k6 write such tables.
    """
    values = {words(h): c for c, h in enumerate(table.header) if says(h, _AGGREGATIONS)}
    is_azure = bool(values.keys() & {"total", "average", "maximum", "minimum"})
    column = table.headed("^(metric|metric name|name)$" if is_azure else "^metric( name)?$")
    if column is None or not values or table.columns[column].kind is not Kind.TEXT:
        return table
    if is_azure:  # Its times are in UTC, though `-o table` does not say so.
        table = replace(table, hints=replace(table.hints, default_zone="UTC"))
    names = list(dict.fromkeys(table.columns[column]))
    name, is_named = _metric(table, names)
    if len(names) > 1:
        kept = list(map(name.__eq__, table.columns[column]))
        table = table.where(kept, *metrics.note_unused(names, [name]))
    if table.hints.load_column and not is_named:  # The flag names a column, and not a metric.
        return table
    return _headed(table.with_column(column, [""] * len(table.lines)), name, values)


def _metric(table: Table, names: list[str]) -> tuple[str, bool]:
    """Return the metric to read, and whether --load-column names it."""
    chosen = [n for n in names if any(same_name(n, wanted) for wanted in table.hints.load_column)]
    if len(chosen) > 1:
        raise UsageError(f"--load-column takes one metric of {table.name}.")
    name = chosen[0] if chosen else metrics.arrival_metric(table.name, names)
    if metric_role(name) is Role.GAUGE:
        raise not_arrivals(table.name, shown([name]), Role.GAUGE)
    return name, bool(chosen)


def _headed(table: Table, name: str, values: Mapping[str, int]) -> Table:
    sums = [key for key in ("total", "sum", "value", "metric value") if key in values]
    if not sums and list(values) != ["count"]:
        raise metrics.not_a_total(table.name, next(iter(values)), shown([name]))
    key = sums[0] if sums else "count"
    header = list(table.header)
    header[values[key]] = f"{name} (Sum)" if key in ("total", "sum") else name
    return replace(table, header=header, count_column=values[key])


def source_columns(table: Table, timeline: Timeline) -> list[int]:
    """Return the columns that name a queue or an app."""
    return [c for c in table.label_columns(timeline.columns) if metrics.is_source(table.header[c])]


def series_columns(table: Table, timeline: Timeline, counts: Collection[int]) -> list[int]:
    """Return the columns that tell several series apart."""

    def is_series(column: int) -> bool:
        heading, values = table.header[column], set(table.columns[column])
        if metrics.is_source(heading) or metrics.is_part(heading):
            return True
        if role_of(heading) is Role.LABEL and len(values) == len(table.lines):
            return False  # It is a row's number or id.
        return any(map(metrics.TOTAL.fullmatch, values)) or _takes_turns(table, timeline, column)

    return list(filter(is_series, table.label_columns([*timeline.columns, *counts])))


def _takes_turns(table: Table, timeline: Timeline, column: int) -> bool:
    """Return whether rows of one time differ in the column, or a few values alternate in it."""
    keys, seconds = table.row_keys([column]), timeline.seconds
    ties = [seconds[a] == seconds[b] for a, b in pairwise(timeline.order) if keys[a] != keys[b]]
    return any(ties) or (len(ties) == len(keys) - 1 and len(set(keys)) <= len(keys) / 4)


def dimensions(table: Table, columns: Collection[int]) -> dict[str, Collection[str]]:
    """Return the values of each column, but for those such as ids, which have too many."""
    found = ((table.label(column), dict.fromkeys(table.columns[column])) for column in columns)
    return {label: values for label, values in found if len(values) <= _MOST_SERIES}
