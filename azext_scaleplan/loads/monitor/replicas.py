"""Reads the replicas that an app ran, from the Replicas metric of Azure Monitor."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from ...definition.errors import InputError
from ...definition.recorded import Recorded
from ...definition.time_series import TimeSeries
from ...files.text import display_name, read_bytes
from ..formats import is_json, json_documents, require_content
from ..hints import COUNT, NO_HINTS
from ..intervals import grid_of, summed
from .reply import (
    Series,
    interval_of,
    is_metrics_reply,
    metrics_in,
    require_distinct,
    require_uncut,
    series_of,
    values_of,
)

REPLICAS = "Replicas"
_EXPORT = (
    "Give --measured the JSON of `az monitor metrics list --resource APP_ID --metric Replicas "
    "--aggregation Maximum --interval 1m`."
)


def with_measured_file(recorded: Recorded, path: str) -> Recorded:
    """Add the replicas of --measured to a load."""
    data, name = read_bytes(path), display_name(path)
    require_content(data, name)
    documents = list(json_documents(data, name)) if is_json(data) else []
    if len(documents) != 1 or not is_metrics_reply(documents[0]):
        raise InputError(f"{name} is not one reply of Azure Monitor. {_EXPORT}")
    measured, aggregation = _measured(documents[0], name)
    if recorded.epoch is None:
        raise InputError(
            f"{recorded.source} has no dates, so --measured cannot be lined up with it."
        )
    since, until = measured.seconds[0], measured.seconds[-1] + (measured.interval_seconds or 0)
    if since >= recorded.epoch + recorded.span_seconds or until <= recorded.epoch:
        raise InputError(
            f"{name} and {recorded.source} cover different times. Export both with the same "
            "--start-time and --end-time."
        )
    return replace(recorded, measured=measured, measured_aggregation=aggregation)


def with_replicas_of(recorded: Recorded, reply: Any, source: str) -> Recorded:
    """Add the replicas to a load, where the export of its arrivals has them as well."""
    try:
        measured, aggregation = _measured(reply, source)
    except InputError:
        return recorded
    return replace(recorded, measured=measured, measured_aggregation=aggregation)


def _measured(reply: Any, source: str) -> tuple[TimeSeries, Literal["maximum", "average"]]:
    metrics = metrics_in(reply, source, REPLICAS)
    series = [one for metric in metrics for one in series_of(metric, source)]
    aggregation = _aggregation(series, source)
    require_distinct(series, source, REPLICAS)
    require_uncut(series, source)
    if any(set(one.dimensions) - {"revisionname"} for one in series) and len(series) > 1:
        raise InputError(f"{source} splits {REPLICAS} by something other than revision. {_EXPORT}")
    samples = [values_of(one, aggregation, source, REPLICAS) for one in series]
    rising = sorted({second for one in samples for second in one.seconds})
    stated = interval_of(metrics[0]) or interval_of(reply)
    try:
        grid = grid_of(source, rising, COUNT, NO_HINTS, stated)
    except InputError:
        raise InputError(f"{source}: the interval of {REPLICAS} is not known. {_EXPORT}") from None
    if len({grid.slot(second) for second in rising}) < len(rising):
        raise InputError(f"{source}: the points of {REPLICAS} are closer than its interval.")
    seconds = [grid.first + slot * grid.interval for slot in range(grid.size)]
    return TimeSeries(seconds, summed(grid, samples), grid.interval), aggregation


def _aggregation(series: Sequence[Series], source: str) -> Literal["maximum", "average"]:
    for aggregation in ("maximum", "average"):
        if any(one.has(aggregation) for one in series):
            return aggregation
    # A Total adds up the samples within each minute, so it is a multiple of the count.
    raise InputError(f"{source} has no Maximum or Average of {REPLICAS}. {_EXPORT}")
