"""Takes the processing time of recorded requests from Azure Monitor's ResponseTime."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...definition.assumptions import Assumption
from ...definition.errors import InputError
from ...definition.recorded import Recorded
from ...definition.time_series import TimeSeries
from ..hints import Hints
from ..intervals import IntervalGrid, summed
from .reply import interval_of, metrics_in, series_of, values_of

RESPONSE_TIME = "ResponseTime"
_MEANS = (
    "A request takes the mean response time of its interval, which includes any time that it "
    "waited. Where there is none{}, it takes the overall mean."
)


class _Point(NamedTuple):
    # Since 1970.
    second: float
    requests: float
    response_seconds: float


def response_times_in(reply: Any, source: str) -> TimeSeries | None:
    """Return the average response times of a reply, in milliseconds, if it has one series."""
    try:
        metrics = metrics_in(reply, source, RESPONSE_TIME)
        series = [one for metric in metrics for one in series_of(metric, source)]
        # Averages by status cannot be combined without their weights.
        if len(series) != 1 or str(metrics[0].get("unit") or "").lower() not in (
            "",
            "milliseconds",
        ):
            return None
        times = values_of(series[0], "average", source, RESPONSE_TIME)
    except InputError:
        return None
    return replace(times, interval_seconds=interval_of(metrics[0]) or interval_of(reply))


def with_response_times(
    recorded: Recorded,
    milliseconds: TimeSeries | None,
    grid: IntervalGrid,
    requests: Sequence[TimeSeries],
    hints: Hints,
) -> Recorded:
    """Give the recorded requests their response times, unless the flags say how long they take."""
    wanted = not hints.processing_time and (hints.processing_column or "").lower() != "none"
    if not wanted or milliseconds is None or str(recorded.column).lower() != "requests":
        return recorded
    known = list(_points(milliseconds, grid, requests))
    # The simulation adds the cold start itself.
    warm = [point for point in known if not _woke(recorded.measured, point.second)]
    if not (points := warm or known):
        return recorded
    if recorded.measured is None:
        message = f"{_MEANS.format('')} Cold starts count as work: the export has no Replicas."
    else:
        message = _MEANS.format(", or the app woke from zero")
    if not warm:
        message += " Every response time on record includes a cold start."
    assumption = Assumption("response-times", message, "--processing-time")
    return replace(
        recorded,
        work_seconds=_means(points, grid, recorded),
        assumptions=[*recorded.assumptions, assumption],
    )


def _points(
    times: TimeSeries, grid: IntervalGrid, requests: Sequence[TimeSeries]
) -> Iterator[_Point]:
    """Yield the times that have both requests and a response time."""
    interval = times.interval_seconds or grid.interval
    for series in requests:
        for second, count in zip(series.seconds, series.values, strict=True):
            index = bisect_right(times.seconds, second) - 1
            covered = index >= 0 and second < times.seconds[index] + interval
            if covered and count > 0 and times.values[index] > 0:
                yield _Point(second, count, times.values[index] / 1000)


def _means(points: Sequence[_Point], grid: IntervalGrid, recorded: Recorded) -> "array[float]":
    """Return each row's mean by request, since --load-interval may put several points in one."""
    seconds, counts = [p.second for p in points], [p.requests for p in points]
    spent = [p.requests * p.response_seconds for p in points]
    totals, weights = (summed(grid, [TimeSeries(seconds, values)]) for values in (spent, counts))
    overall = sum(spent) / sum(counts)
    slots = (round(second / grid.interval) for second in recorded.seconds)
    return array("d", (totals[n] / weights[n] if weights[n] > 0 else overall for n in slots))


def _woke(measured: TimeSeries | None, moment: float) -> bool:
    if measured is None:
        return False
    slot = int((moment - measured.seconds[0]) // (measured.interval_seconds or 60))
    return slot >= 0 and 0 in measured.values[max(0, slot - 1) : slot + 1]
