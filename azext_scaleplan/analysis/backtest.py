"""How well the model predicts the replicas that an app really ran."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, get_args

from ..autoscaler.app import Ramp
from ..autoscaler.steps import Step
from ..definition import prose
from ..definition.arm import Json
from ..definition.errors import InputError
from ..definition.model import Definition
from ..definition.recorded import Measured, Recorded
from ..definition.units import round_up, tidy
from ..simulation import progress
from ..simulation.inputs import Goals
from ..simulation.meter import Meter
from ..simulation.run import simulate
from .prepared import PreparedScenario
from .scenario import Scenario

MOST_POINTS = 720
# A fit is poor if the replica-seconds are off by more than this, or if more than this share of the
# busy time is off by more than one replica and by more than this.
POOR_PERCENT = 20
_MOST_PARTINGS = 5
# The ramps fit alike if their errors are within this share of each other.
_TIE_PERCENT = 5


class _Interval(NamedTuple):
    # From the start of the run.
    second: float
    measured: float
    predicted: float = 0

    @property
    def error(self) -> float:
        return round(self.predicted - self.measured, 6)


@dataclass(frozen=True)
class _Fit:
    # Every interval within the run, of which some may not be measured.
    intervals: Sequence[_Interval]
    step: float
    idle_count: int

    @cached_property
    def compared(self) -> list[_Interval]:
        return [item for item in self.intervals if not math.isnan(item.measured)]

    @cached_property
    def busy(self) -> list[_Interval]:
        """An app that idles for most of the week is easy to predict for most of the week."""
        idle = self.idle_count
        return [item for item in self.compared if not item.measured == item.predicted == idle]

    @property
    def measured_seconds(self) -> float:
        return sum(item.measured for item in self.compared) * self.step

    @property
    def error_seconds(self) -> float:
        return sum(item.error for item in self.compared) * self.step

    @property
    def absolute_seconds(self) -> float:
        return sum(abs(item.error) for item in self.compared) * self.step

    @property
    def is_poor(self) -> bool:
        share = POOR_PERCENT / 100
        far = sum(abs(item.error) > max(1, item.measured * share) for item in self.busy)
        off = abs(self.error_seconds) > self.measured_seconds * share
        return off or far > len(self.busy) * share

    def to_json(self) -> Json:
        measured, error = self.measured_seconds, self.error_seconds
        return {
            "withinOnePercent": _within_one(self.compared),
            "busyWithinOnePercent": _within_one(self.busy),
            "replicaSeconds": {
                "measured": round(measured),
                "predicted": round(measured + error),
                "error": round(error),
                "errorPercent": tidy(round(100 * error / measured, 1)) if measured else None,
                "absoluteError": round(self.absolute_seconds),
            },
        }


def backtest(definition: Definition, scenario: Scenario, recorded: Recorded) -> Json:
    """`definition` has the settings that were measured. Raises if there is nothing to compare."""
    progress.announce("Comparing with the measured replicas")
    # Only the recorded load really came.
    load = replace(scenario.load, queue_depths=(), bursts=(), arrival_rate=None, at=None)
    scenario = replace(scenario, load=load, goals=Goals())
    prepared = PreparedScenario.of(definition, scenario)
    config, notes = prepared.config(), []
    measured = recorded.measured
    assert measured is not None and recorded.epoch is not None
    step, idle = measured.interval_seconds, config.policy.idle_count
    intervals, unborn = _within_run(measured, recorded, idle)
    if unborn:
        notes.append(
            f"The first {prose.duration(unborn * step)} are left out: no replica ran, against a "
            f"minimum of {idle:,}, so the app was not deployed or was stopped."
        )
    first = intervals[0]
    if config.start.replicas is None and first.second < step and first.measured > idle:
        config = replace(config, start=replace(config.start, replicas=round(first.measured)))
    messages, fits = prepared.messages(), {}
    for ramp in get_args(Ramp):
        steps = simulate(replace(config, start=replace(config.start, ramp=ramp)), messages).steps
        fits[ramp] = _Fit(_predicted(intervals, steps, measured), step, idle)
    if unread := [rule.label for rule in definition.rules if rule not in prepared.read]:
        notes.append(f"The model has no readings for {prose.listing(unread)}.")
    fit = fits[config.start.ramp]
    report = {
        "fit": "poor" if fit.is_poor else "good",
        "minutes": tidy(len(fit.compared) * step / 60),
        "busyMinutes": tidy(len(fit.busy) * step / 60),
        "intervalSeconds": tidy(step),
        "aggregation": measured.aggregation,
        **fit.to_json(),
        "partings": _partings(fit, recorded.epoch),
        "ramp": config.start.ramp,
        "betterRamp": _better(fits),
        "ramps": {ramp: one.to_json() for ramp, one in fits.items()},
        "series": _series(fit, recorded.span_seconds, measured),
        "notes": notes,
    }
    return {"summary": _summary(report), **report}


def _within_run(measured: Measured, recorded: Recorded, idle: int) -> tuple[list[_Interval], int]:
    """The intervals, and how many at the start are blanked because the app was not running."""
    step, offset = measured.interval_seconds, measured.epoch - (recorded.epoch or 0)
    everything = (_Interval(offset + n * step, count) for n, count in enumerate(measured.replicas))
    intervals = [item for item in everything if 0 <= item.second <= recorded.span_seconds - step]
    # Azure Monitor answers 0 for the time before an app existed.
    born = next((n for n, item in enumerate(intervals) if item.measured > 0), len(intervals))
    unborn = sum(item.measured == 0 for item in intervals[:born]) if idle else 0
    if unborn:
        intervals[:born] = [item._replace(measured=math.nan) for item in intervals[:born]]
    if all(math.isnan(item.measured) for item in intervals):
        raise InputError("No replicas were measured in the time that the load covers.")
    return intervals, unborn


def _predicted(
    intervals: Sequence[_Interval], steps: Sequence[Step], measured: Measured
) -> list[_Interval]:
    """Aggregated as the measurement is."""
    length, seconds = measured.interval_seconds, [step.ms / 1000 for step in steps]
    counts, meter = [step.replicas for step in steps], Meter(0)
    for second, count in zip(seconds, counts, strict=True):
        meter.set(second, count)

    def over(since: float) -> float:
        if measured.aggregation == "average":
            return meter.area(since, since + length) / length
        return max(counts[bisect_right(seconds, since) - 1 : bisect_left(seconds, since + length)])

    return [item._replace(predicted=over(item.second)) for item in intervals]


def _within_one(intervals: Sequence[_Interval]) -> float | None:
    if not intervals:
        return None
    # Rounded down, so that 100 means all of them.
    return tidy(1000 * sum(abs(item.error) <= 1 for item in intervals) // len(intervals) / 10)


def _partings(fit: _Fit, epoch: float) -> list[Json]:
    """The largest stretches in which the two are over one replica apart, in the order of time."""
    sides = groupby(fit.intervals, lambda item: (item.error > 1) - (item.error < -1))
    stretches = [list(items) for side, items in sides if side]
    stretches.sort(key=lambda items: -abs(sum(item.error for item in items)))
    found = []
    for items in sorted(stretches[:_MOST_PARTINGS]):
        widest = max(items, key=lambda item: abs(item.error))
        since = datetime.fromtimestamp(epoch + items[0].second, timezone.utc)
        found.append(
            {
                "at": f"{since:%Y-%m-%dT%H:%MZ}",
                "fromSeconds": tidy(items[0].second),
                "toSeconds": tidy(items[-1].second + fit.step),
                "measured": _rounded(widest.measured),
                "predicted": _rounded(widest.predicted),
            }
        )
    return found


def _better(fits: dict[str, _Fit]) -> str | None:
    (least, ramp), (most, _) = sorted((fit.absolute_seconds, ramp) for ramp, fit in fits.items())
    return ramp if most - least > most * _TIE_PERCENT / 100 else None


def _series(fit: _Fit, span_seconds: float, measured: Measured) -> Json:
    step = fit.step * round_up(span_seconds / fit.step / MOST_POINTS)
    groups: list[list[_Interval]] = [[] for _ in range(round_up(span_seconds / step))]
    for item in fit.intervals:
        groups[int(item.second // step)].append(item)

    def point(values: list[float]) -> float | None:
        if not (known := [value for value in values if not math.isnan(value)]):
            return None
        is_peak = measured.aggregation == "maximum"
        return _rounded(max(known) if is_peak else sum(known) / len(known))

    return {
        "stepSeconds": tidy(step),
        "measured": [point([item.measured for item in group]) for group in groups],
        "predicted": [point([item.predicted for item in group]) for group in groups],
    }


def _rounded(count: float) -> float:
    return tidy(round(count, 2))


def _summary(report: Json) -> str:
    seconds, busy = report["replicaSeconds"], report["busyWithinOnePercent"]
    text = (
        f"The model is within one replica for {report['withinOnePercent']}% of "
        f"{prose.counted(report['minutes'], 'minutes')}"
    )
    if busy is not None and report["busyMinutes"] < report["minutes"]:
        text += f" ({busy}% of the {prose.number(report['busyMinutes'])} busy)"
    text += (
        f", and predicts {seconds['predicted']:,} replica-seconds against {seconds['measured']:,}"
    )
    percent = seconds["errorPercent"]
    return f"{text} measured{f' ({percent:+,}%)' if percent else ''}."
