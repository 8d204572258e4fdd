"""Takes the processing time of recorded requests from Azure Monitor's ResponseTime."""

import math
from array import array
from bisect import bisect_right
from dataclasses import replace
from typing import Any

from ..definition.errors import InputError
from ..definition.recorded import Measured, Recorded
from .hints import Hints
from .metric_reply import interval_of, metrics_in, samples_of, series_of

RESPONSE_TIME = "ResponseTime"
_NOTE = (
    "A request takes the mean response time of its interval, which includes any time that it "
    "waited. Where there is none, or the app woke from zero, it takes the overall mean."
)


def with_response_times(recorded: Recorded, reply: Any, hints: Hints) -> Recorded:
    """As it is, unless the reply has one series of average response times for these requests."""
    wanted = not hints.processing_time and (hints.processing_column or "").lower() != "none"
    if not wanted or str(recorded.column).lower() != "requests":
        return recorded
    try:
        times = _times(recorded, reply)
    except InputError:
        return recorded
    counts, epoch = recorded.counts or (), recorded.epoch or 0
    known = [row for row, seconds in enumerate(times) if seconds > 0 and counts[row]]
    # The simulation adds the cold start itself.
    warm = [row for row in known if not _woke(recorded.measured, epoch + recorded.seconds[row])]
    if not (rows := warm or known):
        return recorded
    mean = sum(times[row] * counts[row] for row in rows) / sum(counts[row] for row in rows)
    work = array("d", [mean]) * len(counts)
    for row in rows:
        work[row] = times[row]
    notes = [*recorded.assumptions, (_NOTE, "--processing-time")]
    if not warm:
        notes.append(("Every response time on record includes a cold start.", "--processing-time"))
    return replace(recorded, work_seconds=work, assumptions=notes)


def _times(recorded: Recorded, reply: Any) -> list[float]:
    """In seconds for each row, or NaN."""
    source = recorded.source
    metrics = metrics_in(reply, source, RESPONSE_TIME)
    series = [one for metric in metrics for one in series_of(metric, source)]
    # Averages by status cannot be combined without their weights.
    if len(series) != 1 or str(metrics[0].get("unit") or "milliseconds").lower() != "milliseconds":
        return []
    samples = samples_of(series[0], "average", source, RESPONSE_TIME)
    interval = interval_of(metrics[0]) or recorded.interval_seconds or 0
    times = []
    for second in recorded.seconds:
        moment = (recorded.epoch or 0) + second
        point = bisect_right(samples.seconds, moment) - 1
        covered = point >= 0 and moment < samples.seconds[point] + interval
        times.append(samples.values[point] / 1000 if covered else math.nan)
    return times


def _woke(measured: Measured | None, moment: float) -> bool:
    if measured is None:
        return False
    slot = int((moment - measured.epoch) // measured.interval_seconds)
    return slot >= 0 and 0 in measured.replicas[max(0, slot - 1) : slot + 1]
