"""Reads arrivals from a reply of the Azure Monitor metrics API, or `az monitor metrics list`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...definition.assumptions import Assumption
from ...definition.errors import InputError, UsageError
from ...definition.recorded import Recorded
from ...definition.time_series import TimeSeries
from ..arrival_metrics import (
    ALL,
    WHAT_TO_GIVE,
    added_series,
    arrival_metric,
    metric_role,
    not_a_total,
    not_arrivals,
    note_unused,
    shown,
    wanted_series,
)
from ..headings import OF_A_MESSAGE, ColumnRole, same_name
from ..hints import COUNT, MESSAGES, NO_HINTS, Hints
from ..intervals import grid_of, no_arrivals, recorded_counts, summed
from .gaps import Whole, without_gaps
from .replicas import REPLICAS, with_replicas_of
from .reply import (
    Metric,
    Series,
    interval_of,
    metrics_in,
    name_of,
    require_distinct,
    require_uncut,
    series_of,
    values_of,
)
from .response_times import RESPONSE_TIME, response_times_in, with_response_times
from .saved_load import is_saved_load, with_saved_data

_NO_COUNTS = (ColumnRole.GAUGE, ColumnRole.OTHER, *OF_A_MESSAGE)


def read_metrics_reply(reply: Any, source: str, hints: Hints = NO_HINTS) -> Recorded:
    """Return the arrivals of a reply, which `source` names in messages."""
    if hints.load_kind == MESSAGES:
        raise UsageError(f"--load-kind: {source} holds metrics, and no row for each message.")
    metrics = metrics_in(reply, source)
    names = list(dict.fromkeys(name_of(metric) for metric in metrics))
    if not names:
        raise InputError(f"{source} holds no metrics. {WHAT_TO_GIVE}.")
    chosen = [_named(source, metrics, name) for name in hints.load_column]
    chosen = list(dict.fromkeys(chosen)) or [arrival_metric(source, names)]
    notes: list[Assumption] = []
    series = [
        _totals(one, source, name)
        for name in chosen
        for one in _kept([m for m in metrics if name_of(m) == name], source, hints, notes)
    ]
    kind, interval = hints.load_kind or COUNT, interval_of(reply)
    counts, incomplete = series, None
    if kind == COUNT:
        whole = _whole(series, source, hints, interval)
        counts, incomplete = [whole.counts], whole.incomplete
        notes += whole.assumptions
    grid = grid_of(source, _times(counts), kind, hints, interval)
    recorded = recorded_counts(grid, counts, kind, hints)
    recorded = replace(
        recorded, column=shown(chosen), epoch=grid.first, zone="UTC", incomplete=incomplete
    )
    used = list(chosen)
    # The other metrics are of the whole app, so they do not go with a part of its load.
    if is_all := set(hints.load_series) <= {ALL}:
        recorded = with_replicas_of(recorded, reply, source)
        times = response_times_in(reply, source)
        recorded = with_response_times(recorded, times, grid, series, hints)
    if recorded.measured:
        used.append(REPLICAS)
    if recorded.work_seconds:
        used.append(RESPONSE_TIME)
    if is_saved_load(reply):
        return with_saved_data(recorded, reply, whole=is_all)
    return replace(recorded, assumptions=[*notes, *note_unused(names, used), *recorded.assumptions])


def _times(series: Sequence[TimeSeries]) -> list[float]:
    return sorted({second for one in series for second in one.seconds})


def _whole(series: Sequence[TimeSeries], source: str, hints: Hints, stated: float | None) -> Whole:
    """Add the series up at Azure's own interval, and treat their gaps as --history does."""
    times = _times(series)
    own = hints if stated is None else replace(hints, load_interval=None)
    grid = grid_of(source, times, COUNT, own, stated)
    counts = summed(grid, series)
    if not any(count > 0 for count in counts):
        raise no_arrivals(source)
    seconds = [grid.first + slot * grid.interval for slot in range(grid.size)]
    return without_gaps(
        TimeSeries(seconds, counts, grid.interval),
        source=source,
        treatment=hints.load_gaps,
        asked_seconds=grid.size * grid.interval,
    )


def _named(source: str, metrics: Sequence[Metric], wanted: str) -> str:
    for metric in metrics:
        if any(same_name(name_of(metric, key), wanted) for key in ("value", "localizedvalue")):
            return name_of(metric)
    there = shown([name_of(metric) for metric in metrics])
    raise UsageError(f"--load-column: {source} has no metric '{wanted}'. It has {there}.")


def _kept(
    metrics: Sequence[Metric], source: str, hints: Hints, notes: list[Assumption]
) -> list[Series]:
    """Return the series to add up, from the entries of one metric."""
    name = shown([name_of(metrics[0])])
    series = [one for metric in metrics for one in _series(metric, source, name)]
    if not hints.load_series:
        otherwise = " or without a split, or give --load-series all if none is missing"
        require_uncut(series, source, otherwise)
    chosen = wanted_series(source, _dimensions(series), hints.load_series)
    if same_name(name, "Transactions") and not chosen and not hints.load_column:
        calls = [one.dimensions.get("apiname") for one in series]
        if "PutMessage" not in calls:
            raise InputError(
                f"{source}: Transactions counts polls and deletes too. Export it with "
                "--filter \"ApiName eq 'PutMessage'\", or give --load-column Transactions."
            )
        chosen = {"apiname": {"PutMessage"}}
        sentence = "Each PutMessage call, to any queue of the account, is one arrival."
        notes.append(Assumption("storage-transactions", sentence, "--load-series"))
    series = [s for s in series if all(s.dimensions.get(key) in chosen[key] for key in chosen)]
    if not series:
        raise InputError(f"{source} has no points of {name}. Check the filter and the time span.")
    require_distinct(series, source, name)
    notes += added_series(source, _dimensions(series), chosen, hints.load_series)
    if same_name(name, "IncomingMessages") and "entityname" not in series[0].dimensions:
        sentence = "IncomingMessages is not split by EntityName, so it covers the whole namespace."
        notes.append(Assumption("whole-namespace", sentence, "--load", important=True))
    if metric_role(name) is ColumnRole.OUTCOME:
        sentence = f"{name} stands in for arrivals, which it does not count."
        notes.append(Assumption("outcome-as-arrivals", sentence, "--load-column", important=True))
    return series


def _series(metric: Metric, source: str, name: str) -> list[Series]:
    role = metric_role(name)
    if role in _NO_COUNTS:
        raise not_arrivals(source, name, role)
    if (unit := str(metric.get("unit") or "Count")).lower() not in ("count", "unspecified"):
        raise not_arrivals(source, name, role, f" Its unit is '{shown([unit])}', not Count.")
    return series_of(metric, source)


def _dimensions(series: Sequence[Series]) -> dict[str, dict[str, None]]:
    found: dict[str, dict[str, None]] = {}
    for one in series:
        for dimension, value in one.dimensions.items():
            found.setdefault(dimension, {})[value] = None
    return found


def _totals(series: Series, source: str, name: str) -> TimeSeries:
    name = shown([name])
    if not series.has("total"):
        for other in filter(series.has, ("average", "maximum", "minimum", "count")):
            raise not_a_total(source, other, name)
    return values_of(series, "total", source, name)
