"""Reads the replicas that an app ran, from the Replicas metric of Azure Monitor."""

from collections.abc import Sequence
from typing import Any, Literal

from ...definition.errors import InputError
from ...definition.recorded import Measured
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


def read_measured(path: str) -> Measured:
    data, name = read_bytes(path), display_name(path)
    require_content(data, name)
    documents = list(json_documents(data, name)) if is_json(data) else []
    if len(documents) != 1 or not is_metrics_reply(documents[0]):
        raise InputError(f"{name} is not one reply of Azure Monitor. {_EXPORT}")
    return _measured(documents[0], name)


def measured_in(reply: Any, source: str) -> Measured | None:
    """Return the replicas, where an export of arrivals has them as well."""
    try:
        return _measured(reply, source)
    except InputError:
        return None


def _measured(reply: Any, source: str) -> Measured:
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
    return Measured(grid.first, grid.interval, summed(grid, samples), aggregation)


def _aggregation(series: Sequence[Series], source: str) -> Literal["maximum", "average"]:
    for aggregation in ("maximum", "average"):
        if any(one.has(aggregation) for one in series):
            return aggregation
    # A Total adds up the samples within each minute, so it is a multiple of the count.
    raise InputError(f"{source} has no Maximum or Average of {REPLICAS}. {_EXPORT}")
