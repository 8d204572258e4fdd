"""Reads the parts of a reply of the Azure Monitor metrics API, or of `az monitor metrics list`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import lru_cache
from typing import Any

from dateutil.parser import isoparse

from ...definition.errors import InputError, UsageError
from ...definition.time_series import TimeSeries
from ...definition.units import LARGEST_NUMBER, parse_duration
from ..arrival_metrics import shown

# Every series of a span has the same times. This many are the minutes of three weeks.
_CACHED_TIMES = 32_768
# With a filter, the API returns this many series unless asked for more.
_DEFAULT_TOP = 10

Metric = Mapping[str, Any]


@dataclass(frozen=True)
class Series:
    # By their names in lower case.
    dimensions: Mapping[str, str]
    points: Sequence[Mapping[str, Any]]

    def column(self, name: str) -> list[Any]:
        """Return each point's value for a key, however that is spelt."""
        keys = (key for point in self.points for key in point if _plain(key) == name)
        key = next(keys, name)
        return [point.get(key) for point in self.points]

    def has(self, aggregation: str) -> bool:
        return any(value is not None for value in self.column(aggregation))


def is_metrics_reply(document: Any) -> bool:
    """Return whether it is a whole reply, or its list of metrics, or one of them."""
    metrics = _listed(document)
    if isinstance(document, dict) and document.get("value") == []:
        return True
    return any(isinstance(metric, dict) and "timeseries" in _lowered(metric) for metric in metrics)


def metrics_in(reply: Any, source: str, name: str | None = None) -> list[Metric]:
    """Return all the metrics of a reply, or the entries of one."""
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
    """Return the series of a metric that have points."""
    if (code := str(metric.get("errorcode") or "Success")).lower() != "success":
        name = shown([name_of(metric)])
        raise InputError(
            f"{source}: Azure could not read {name} ({shown([code])}). Export it again."
        )
    found = []
    for one in _objects(metric.get("timeseries"), source):
        pairs = _objects(one.get("metadatavalues"), source)
        dimensions = {shown([name_of(pair).lower()]): str(pair.get("value")) for pair in pairs}
        if points := _checked(one.get("data"), source):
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


@lru_cache(maxsize=_CACHED_TIMES)
def moment_of(text: str) -> float | None:
    """Return an ISO 8601 time in seconds since 1970. Azure leaves the Z off some of its times."""
    try:
        moment: datetime = isoparse(text.strip())
        return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
    except (ValueError, OverflowError):
        return None


def values_of(series: Series, aggregation: str, source: str, name: str) -> TimeSeries:
    """Return one aggregation of a series, in the order of time."""
    values: dict[float, float] = {}
    for stamp, given in zip(series.column("timestamp"), series.column(aggregation), strict=True):
        if (second := moment_of(str(stamp))) is None:
            raise InputError(f"{source}: {name} has a point without a readable timeStamp.")
        if (value := _number(given)) is None:
            article = "an" if aggregation == "average" else "a"
            raise InputError(
                f"{source}: {article} {aggregation} of {name} is not a number from 0 to 10^15."
            )
        if values.setdefault(second, value) != value and not math.isnan(value):
            raise InputError(f"{source}: {name} has two {aggregation}s for one time.")
    rising = sorted(values)
    return TimeSeries(rising, [values[second] for second in rising])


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


def _plain(key: str) -> str:
    """Return a key in one spelling. az, the API and the SDKs each spell timeStamp their own way."""
    return key.lower().replace("_", "")


def _lowered(node: Mapping[str, Any]) -> dict[str, Any]:
    return {_plain(key): value for key, value in node.items()}


def _objects(nodes: Any, source: str) -> list[dict[str, Any]]:
    return list(map(_lowered, _checked(nodes, source)))


def _checked(nodes: Any, source: str) -> list[dict[str, Any]]:
    if not isinstance(nodes or [], list) or not all(isinstance(n, dict) for n in nodes or []):
        raise InputError(f"{source} is not laid out as `az monitor metrics list` prints it.")
    return nodes or []
