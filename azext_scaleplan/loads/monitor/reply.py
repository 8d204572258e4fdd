"""The parts of a reply of the Azure Monitor metrics API, or of `az monitor metrics list`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...definition.errors import InputError, UsageError
from ...definition.units import LARGEST_NUMBER, parse_duration
from ..arrival_metrics import shown
from ..hints import NO_HINTS
from ..intervals import Samples
from ..tables import Column, Table
from ..times import read_times

# With a filter, the API returns this many series unless asked for more.
_DEFAULT_TOP = 10

Metric = Mapping[str, Any]


@dataclass(frozen=True)
class Series:
    # By their names in lower case.
    dimensions: Mapping[str, str]
    points: Sequence[Mapping[str, Any]]

    def has(self, aggregation: str) -> bool:
        return any(point.get(aggregation) is not None for point in self.points)


def is_metrics_reply(document: Any) -> bool:
    """The whole reply, or its list of metrics, or one of them."""
    metrics = _listed(document)
    if isinstance(document, dict) and document.get("value") == []:
        return True
    return any(isinstance(metric, dict) and "timeseries" in _lowered(metric) for metric in metrics)


def metrics_in(reply: Any, source: str, name: str | None = None) -> list[Metric]:
    """All of them, or the entries of one."""
    metrics = _objects(_listed(reply), source)
    return [metric for metric in metrics if not name or name_of(metric).lower() == name.lower()]


def name_of(node: Mapping[str, Any], key: str = "value") -> str:
    name = node.get("name")
    return str((_lowered(name).get(key) if isinstance(name, dict) else name) or "").strip()


def interval_of(node: Any) -> float | None:
    text = _lowered(node).get("interval") if isinstance(node, Mapping) else None
    try:
        return parse_duration(str(text)) or None
    except UsageError:  # Older versions of az print 0:01:00. The points' spacing says the same.
        return None


def series_of(metric: Metric, source: str) -> list[Series]:
    """Those that have points."""
    if (code := str(metric.get("errorcode") or "Success")).lower() != "success":
        name = shown([name_of(metric)])
        raise InputError(
            f"{source}: Azure could not read {name} ({shown([code])}). Export it again."
        )
    found = []
    for one in _objects(metric.get("timeseries"), source):
        pairs = _objects(one.get("metadatavalues"), source)
        dimensions = {shown([name_of(pair).lower()]): str(pair.get("value")) for pair in pairs}
        if points := _objects(one.get("data"), source):
            found.append(Series(dimensions, points))
    return found


def require_distinct(series: Sequence[Series], source: str, name: str) -> None:
    if len({tuple(one.dimensions.items()) for one in series}) < len(series):
        raise InputError(f"{source} holds the same series of {name} twice. Give one export.")


def require_uncut(series: Sequence[Series], source: str, otherwise: str = "") -> None:
    if len(series) == _DEFAULT_TOP:
        raise InputError(
            f"{source} has {_DEFAULT_TOP} series, which is where Azure cuts the list short. Export "
            f"with --top 1000{otherwise}."
        )


def samples_of(series: Series, aggregation: str, source: str, name: str) -> Samples:
    """In seconds since 1970."""
    points = series.points
    stamps = Column(str(point.get("timestamp") or "").replace("\0", "") for point in points)
    table = Table(source, ",", ["UTC"], range(len(points)), [stamps], NO_HINTS)
    try:
        times = read_times(table, [0])
    except InputError:
        raise InputError(
            f"{source}: {name} has a point without a readable timeStamp, or spans over 366 days."
        ) from None
    values: dict[float, float] = {}
    for second, point in zip(times.seconds, points, strict=True):
        if (value := _number(point.get(aggregation))) is None:
            article = "an" if aggregation == "average" else "a"
            raise InputError(
                f"{source}: {article} {aggregation} of {name} is not a number from 0 to 10^15."
            )
        if second in values and value != values[second] and not math.isnan(value):
            raise InputError(f"{source}: {name} has two {aggregation}s for one time.")
        values.setdefault(second, value)
    rising = sorted(values)
    return Samples(rising, [values[second] for second in rising])


def _number(value: Any) -> float | None:
    if value is None:
        return math.nan
    try:
        if not isinstance(value, bool) and 0 <= float(value) <= LARGEST_NUMBER:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    return None


def _listed(document: Any) -> list[Any]:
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
