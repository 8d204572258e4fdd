"""Reads arrivals from a reply of the Azure Monitor metrics API, or `az monitor metrics list`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..definition.errors import InputError, UsageError
from ..definition.recorded import Recorded
from ..definition.units import LARGEST_NUMBER, parse_duration
from .arrival_metrics import (
    WHAT_TO_GIVE,
    added_series,
    arrival_metric,
    metric_role,
    not_arrivals,
    shown,
    wanted_series,
)
from .headings import Role, same_name
from .hints import COUNT, MESSAGES, NO_HINTS, Hints, Note
from .intervals import Samples, grid_of, recorded_counts
from .tables import Column, Table
from .times import read_times

_NO_COUNTS = (Role.GAUGE, Role.WORK, Role.OTHER, Role.PROMPT, Role.OUTPUT, Role.TOKENS)
# With a filter, the API returns this many series unless asked for more.
_DEFAULT_TOP = 10


@dataclass(frozen=True)
class _Series:
    dimensions: Mapping[str, str]
    points: Sequence[Mapping[str, Any]]


def is_metrics_reply(document: Any) -> bool:
    """The whole reply, or its list of metrics, or one of them."""
    metrics = _metrics(document)
    if isinstance(document, dict) and document.get("value") == []:
        return True
    return any(isinstance(metric, dict) and "timeseries" in _lowered(metric) for metric in metrics)


def read_metrics_reply(reply: Any, source: str, hints: Hints = NO_HINTS) -> Recorded:
    """`source` names the reply in messages."""
    if hints.load_kind == MESSAGES:
        raise UsageError(f"--load-kind: {source} holds metrics, and no row for each message.")
    metrics = _objects(_metrics(reply), source)
    names = list(dict.fromkeys(_name(metric) for metric in metrics))
    if not names:
        raise InputError(f"{source} holds no metrics. {WHAT_TO_GIVE}.")
    chosen = [_named(source, metrics, name) for name in hints.load_column]
    chosen = list(dict.fromkeys(chosen)) or [arrival_metric(source, names)]
    notes: list[Note] = []
    series = [
        _samples(one, source, name)
        for name in chosen
        for one in _kept([m for m in metrics if _name(m) == name], source, hints, notes)
    ]
    if unused := [name for name in names if name not in chosen]:
        notes.append((f"Metrics not used: {shown(unused)}.", "--load-column"))
    kind = hints.load_kind or COUNT
    rising = sorted({second for samples in series for second in samples.seconds})
    grid = grid_of(source, rising, kind, hints, _interval(reply))
    recorded = recorded_counts(grid, series, kind, hints)
    notes += recorded.assumptions
    return replace(recorded, column=shown(chosen), epoch=grid.first, zone="UTC", assumptions=notes)


def _metrics(document: Any) -> list[Any]:
    if isinstance(document, dict):
        document = _lowered(document).get("value", [document])
    return document if isinstance(document, list) else []


def _lowered(node: Mapping[str, Any]) -> dict[str, Any]:
    """az, the API and the SDKs each spell keys such as timeStamp in their own way."""
    return {key.lower().replace("_", ""): value for key, value in node.items()}


def _objects(nodes: Any, source: str) -> list[dict[str, Any]]:
    if not isinstance(nodes or [], list) or not all(isinstance(n, dict) for n in nodes or []):
        raise InputError(f"{source} is not laid out as `az monitor metrics list` prints it.")
    return [_lowered(node) for node in nodes or []]


def _name(node: Mapping[str, Any], key: str = "value") -> str:
    name = node.get("name")
    return str((_lowered(name).get(key) if isinstance(name, dict) else name) or "").strip()


def _named(source: str, metrics: Sequence[Mapping[str, Any]], wanted: str) -> str:
    for metric in metrics:
        if any(same_name(_name(metric, key), wanted) for key in ("value", "localizedvalue")):
            return _name(metric)
    there = shown([_name(metric) for metric in metrics])
    raise UsageError(f"--load-column: {source} has no metric '{wanted}'. It has {there}.")


def _interval(reply: Any) -> float | None:
    text = _lowered(reply).get("interval") if isinstance(reply, dict) else None
    try:
        return parse_duration(str(text)) or None
    except UsageError:  # Older versions of az print 0:01:00. The points' spacing says the same.
        return None


def _kept(
    metrics: Sequence[Mapping[str, Any]], source: str, hints: Hints, notes: list[Note]
) -> list[_Series]:
    """The series to add up, from the entries of one metric."""
    name = shown([_name(metrics[0])])
    series = [one for metric in metrics for one in _series(metric, source, name)]
    if len(series) == _DEFAULT_TOP and not hints.load_series:
        raise InputError(
            f"{source} has {_DEFAULT_TOP} series, which is where Azure cuts the list short. Export "
            "with --top 1000 or without a split, or give --load-series all if none is missing."
        )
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
        notes.append((sentence, "--load-series"))
    series = [s for s in series if all(s.dimensions.get(key) in chosen[key] for key in chosen)]
    if not series:
        raise InputError(f"{source} has no points of {name}. Check the filter and the time span.")
    if len({tuple(one.dimensions.items()) for one in series}) < len(series):
        raise InputError(f"{source} holds the same series of {name} twice. Give one export.")
    notes += added_series(source, _dimensions(series), chosen, hints.load_series)
    if same_name(name, "IncomingMessages") and "entityname" not in series[0].dimensions:
        sentence = "IncomingMessages is not split by EntityName, so it covers the whole namespace."
        notes.append((sentence, "--load"))
    if metric_role(name) is Role.OUTCOME:
        notes.append((f"{name} stands in for arrivals, which it does not count.", "--load-column"))
    return series


def _series(metric: Mapping[str, Any], source: str, name: str) -> list[_Series]:
    role = metric_role(name)
    if role in _NO_COUNTS or str(metric.get("unit") or "count").lower() not in (
        "count",
        "unspecified",
    ):
        raise not_arrivals(source, name, role)
    if (code := str(metric.get("errorcode") or "Success")).lower() != "success":
        raise InputError(
            f"{source}: Azure could not read {name} ({shown([code])}). Export it again."
        )
    found = []
    for one in _objects(metric.get("timeseries"), source):
        pairs = _objects(one.get("metadatavalues"), source)
        dimensions = {shown([_name(pair).lower()]): str(pair.get("value")) for pair in pairs}
        if points := _objects(one.get("data"), source):
            found.append(_Series(dimensions, points))
    return found


def _dimensions(series: Sequence[_Series]) -> dict[str, dict[str, None]]:
    found: dict[str, dict[str, None]] = {}
    for one in series:
        for dimension, value in one.dimensions.items():
            found.setdefault(dimension, {})[value] = None
    return found


def _samples(series: _Series, source: str, name: str) -> Samples:
    name, points = shown([name]), series.points
    if all(point.get("total") is None for point in points):
        for other in ("average", "maximum", "minimum", "count"):
            if any(point.get(other) is not None for point in points):
                raise InputError(
                    f"{source} has the {other} of {name}, which is not the number of arrivals. "
                    "Export it with --aggregation Total."
                )
    stamps = Column(str(point.get("timestamp") or "").replace("\0", "") for point in points)
    table = Table(source, ",", ["UTC"], range(len(points)), [stamps], NO_HINTS)
    try:
        times = read_times(table, [0])
    except InputError:
        raise InputError(
            f"{source}: {name} has a point without a readable timeStamp, or spans over 366 days."
        ) from None
    totals: dict[float, float] = {}
    for second, point in zip(times.seconds, points, strict=True):
        total = _total(point.get("total"), source, name)
        if second in totals and total != totals[second] and not math.isnan(total):
            raise InputError(f"{source}: {name} has two totals for one time.")
        totals.setdefault(second, total)
    rising = sorted(totals)
    return Samples(rising, [totals[second] for second in rising])


def _total(value: Any, source: str, name: str) -> float:
    if value is None:
        return math.nan
    try:
        if not isinstance(value, bool) and 0 <= float(value) <= LARGEST_NUMBER:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{source}: a total of {name} is not a number from 0 to 10^15.")
