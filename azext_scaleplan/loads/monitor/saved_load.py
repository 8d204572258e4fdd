"""Writes and reads --save-load: a reply of Azure Monitor, with our own data under one more key.

Every later release must read version 1. tests/stored/saved-load-1*.json hold it to that.
"""

import json
import math
from array import array
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any

from ...definition.arm import Json
from ...definition.assumptions import Assumption
from ...definition.errors import InputError
from ...definition.recorded import Recorded
from ...definition.telemetry import Execution, Signal, Telemetry
from ...definition.time_series import TimeSeries
from ...definition.units import LARGEST_NUMBER, tidy
from ...files.output import SAVED_LOAD, SAVED_LOAD_KEY, write_output
from .history import SOURCE, History
from .replicas import REPLICAS
from .response_times import RESPONSE_TIME

_VERSION = 1


def save_load(path: str, history: History) -> None:
    metrics = [_metric(history.metric, "total", history.arrivals, dimensions=history.dimensions)]
    if times := history.response_milliseconds:
        metrics.append(_metric(RESPONSE_TIME, "average", times, unit="MilliSeconds"))
    if history.replicas:
        metrics.append(_metric(REPLICAS, "maximum", history.replicas))
    own = {
        "version": _VERSION,
        "assumptions": [assumption._asdict() for assumption in history.assumptions],
        "incomplete": history.incomplete,
        "telemetry": _telemetry_json(history.telemetry),
    }
    document = {SAVED_LOAD_KEY: own, "interval": metrics[0]["interval"], "value": metrics}
    write_output(SAVED_LOAD, path, json.dumps(document, separators=(",", ":")) + "\n")


def _metric(
    name: str,
    aggregation: str,
    series: TimeSeries,
    unit: str = "Count",
    dimensions: Mapping[str, str] | None = None,
) -> Json:
    points = [
        {
            "timeStamp": datetime.fromtimestamp(second, timezone.utc).isoformat(),
            **({} if math.isnan(value) else {aggregation: tidy(value)}),
        }
        for second, value in zip(series.seconds, series.values, strict=True)
    ]
    pairs = [{"name": {"value": key}, "value": value} for key, value in (dimensions or {}).items()]
    return {
        "name": {"value": name},
        "unit": unit,
        "interval": f"PT{tidy(series.interval_seconds or 60)}S",
        "timeseries": [{"metadatavalues": pairs, "data": points}],
    }


def _telemetry_json(telemetry: Telemetry) -> Json:
    return {
        "series": {
            signal.value: {
                "start": series.seconds[0],
                "interval": series.interval_seconds,
                "values": [None if math.isnan(value) else tidy(value) for value in series.values],
            }
            for signal, series in telemetry.series.items()
        },
        "unread": {signal.value: reason for signal, reason in telemetry.unread.items()},
        "executions": telemetry.executions,
        "containerStartSeconds": telemetry.container_start_seconds,
        "containersSince": telemetry.containers_since,
        "settingsSince": telemetry.settings_since,
    }


def is_saved_load(reply: Any) -> bool:
    return isinstance(reply, dict) and SAVED_LOAD_KEY in reply


def with_saved_data(recorded: Recorded, reply: Json, whole: bool) -> Recorded:
    """Add what --save-load kept beside the metrics. The telemetry goes with the `whole` load."""
    try:
        match own := reply[SAVED_LOAD_KEY]:
            case {"version": 1, "assumptions": [*saved], "incomplete": None | str() as incomplete}:
                # The first release saved no telemetry.
                telemetry = _telemetry(own["telemetry"]) if whole and "telemetry" in own else None
                return replace(
                    recorded,
                    source=SOURCE,
                    assumptions=[*map(_assumption, saved), *recorded.assumptions],
                    incomplete=incomplete,
                    telemetry=telemetry,
                )
            case {"version": int(version)} if version > _VERSION:
                raise InputError(f"{recorded.source} needs a newer release of this extension.")
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        pass
    raise InputError(
        f"{recorded.source}: {SAVED_LOAD_KEY} is not as --save-load wrote it. Save it again."
    )


def _assumption(saved: Any) -> Assumption:
    match saved:
        case {"message": str(message), "flag": None | str() as flag}:
            code = str(saved.get("code", "saved-load"))
            return Assumption(code, message, flag, saved.get("important") is True)
    raise ValueError(saved)


def _telemetry(saved: Json) -> Telemetry:
    """Read the signals that this release knows, since a later one may save more."""
    series, unread = saved["series"], saved["unread"]
    return Telemetry(
        series={
            signal: _series(series[signal.value]) for signal in Signal if signal.value in series
        },
        unread={signal: str(unread[signal.value]) for signal in Signal if signal.value in unread},
        executions=[Execution(_number(start), _number(end)) for start, end in saved["executions"]],
        container_start_seconds=list(map(_number, saved["containerStartSeconds"])),
        containers_since=_number(saved["containersSince"]),
        settings_since=_number(saved["settingsSince"]),
    )


def _series(saved: Json) -> TimeSeries:
    start, interval = round(_number(saved["start"])), round(_number(saved["interval"]))
    values = array(
        "d", [math.nan if value is None else _number(value) for value in saved["values"]]
    )
    if not values:
        raise ValueError(saved)
    return TimeSeries(range(start, start + len(values) * interval, interval), values, interval)


def _number(saved: Any) -> float:
    if not 0 <= saved <= LARGEST_NUMBER:
        raise ValueError(saved)
    return float(saved)
