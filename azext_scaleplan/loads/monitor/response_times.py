"""Takes the processing time of recorded requests from Azure Monitor's ResponseTime."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...definition.assumptions import Assumption
from ...definition.errors import InputError
from ...definition.recorded import Measured, Recorded
from ..hints import Hints
from ..intervals import Grid, Samples, summed
from .reply import interval_of, metrics_in, samples_of, series_of

RESPONSE_TIME = "ResponseTime"
_NOTE = (
    "A request takes the mean response time of its interval, which includes any time that it "
    "waited. Where there is none{}, it takes the overall mean."
)


class _Point(NamedTuple):
    # Since 1970.
    second: float
    requests: float
    response_seconds: float


def with_response_times(
    recorded: Recorded, reply: Any, grid: Grid, requests: Sequence[Samples], hints: Hints
) -> Recorded:
    """As it is, unless the reply has one series of average response times for these requests."""
    wanted = not hints.processing_time and (hints.processing_column or "").lower() != "none"
    if not wanted or str(recorded.column).lower() != "requests":
        return recorded
    try:
        known = list(_points(reply, grid, requests))
    except InputError:
        return recorded
    # The simulation adds the cold start itself.
    warm = [point for point in known if not _woke(recorded.measured, point.second)]
    if not (points := warm or known):
        return recorded
    if recorded.measured is None:
        sentences = [_NOTE.format(""), "Cold starts count as work: the export has no Replicas."]
    else:
        sentences = [_NOTE.format(", or the app woke from zero")]
    if not warm:
        sentences.append("Every response time on record includes a cold start.")
    notes = [
        *recorded.assumptions,
        Assumption("response-times", " ".join(sentences), "--processing-time"),
    ]
    return replace(recorded, work_seconds=_means(points, grid, recorded), assumptions=notes)


def _points(reply: Any, grid: Grid, requests: Sequence[Samples]) -> Iterator[_Point]:
    """Those that have both requests and a response time."""
    metrics = metrics_in(reply, grid.source, RESPONSE_TIME)
    series = [one for metric in metrics for one in series_of(metric, grid.source)]
    # Averages by status cannot be combined without their weights.
    if len(series) != 1 or str(metrics[0].get("unit") or "milliseconds").lower() != "milliseconds":
        return
    times = samples_of(series[0], "average", grid.source, RESPONSE_TIME)
    interval = interval_of(metrics[0]) or interval_of(reply) or grid.interval
    for samples in requests:
        for second, count in zip(samples.seconds, samples.values, strict=True):
            index = bisect_right(times.seconds, second) - 1
            covered = index >= 0 and second < times.seconds[index] + interval
            if covered and count > 0 and times.values[index] > 0:
                yield _Point(second, count, times.values[index] / 1000)


def _means(points: Sequence[_Point], grid: Grid, recorded: Recorded) -> "array[float]":
    """For each row, by request, since --load-interval may put several points into one."""
    seconds, counts = [p.second for p in points], [p.requests for p in points]
    spent = [p.requests * p.response_seconds for p in points]
    totals, weights = (summed(grid, [Samples(seconds, values)]) for values in (spent, counts))
    overall = sum(spent) / sum(counts)
    slots = (round(second / grid.interval) for second in recorded.seconds)
    return array("d", (totals[n] / weights[n] if weights[n] > 0 else overall for n in slots))


def _woke(measured: Measured | None, moment: float) -> bool:
    if measured is None:
        return False
    slot = int((moment - measured.epoch) // measured.interval_seconds)
    return slot >= 0 and 0 in measured.replicas[max(0, slot - 1) : slot + 1]
