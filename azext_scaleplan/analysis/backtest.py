"""Tests how well the model predicts the replicas that an app really ran."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple, get_args

from ..autoscaler.app import Ramp
from ..autoscaler.steps import Step
from ..definition import prose
from ..definition.errors import InputError
from ..definition.model import Definition
from ..definition.recorded import Recorded
from ..definition.time_series import TimeSeries
from ..definition.units import tidy
from ..simulation import progress
from ..simulation.inputs import Goals
from ..simulation.meter import Meter
from ..simulation.run import simulate
from .prepared import PreparedScenario
from .scenario import Scenario

# A fit is poor if the replica-seconds are off by more than this, or if more than this share of the
# busy time is off by more than one replica and by more than this.
POOR_PERCENT = 20
_MOST_PARTINGS = 5
# The ramps fit alike if their errors are within this share of each other.
_TIE_PERCENT = 5


class Interval(NamedTuple):
    # From the start of the run.
    second: float
    measured: float
    predicted: float = 0

    @property
    def error(self) -> float:
        return round(self.predicted - self.measured, 6)


@dataclass(frozen=True)
class Fit:
    # Every interval within the run, of which some may not be measured.
    intervals: Sequence[Interval]
    step: float
    idle_count: int

    @cached_property
    def compared(self) -> list[Interval]:
        return [item for item in self.intervals if not math.isnan(item.measured)]

    @cached_property
    def busy(self) -> list[Interval]:
        """Return the intervals in which not both are idle, since those are easy to predict."""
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

    @property
    def predicted_seconds(self) -> float:
        return self.measured_seconds + self.error_seconds

    @property
    def error_percent(self) -> float | None:
        measured = self.measured_seconds
        return tidy(round(100 * self.error_seconds / measured, 1)) if measured else None

    @property
    def minutes(self) -> float:
        return len(self.compared) * self.step / 60

    @property
    def busy_minutes(self) -> float:
        return len(self.busy) * self.step / 60

    @property
    def within_one_percent(self) -> float | None:
        return _within_one(self.compared)

    @property
    def busy_within_one_percent(self) -> float | None:
        return _within_one(self.busy)

    @property
    def partings(self) -> list[list[Interval]]:
        """Return the largest stretches in which the two are over one replica apart, by time."""
        sides = groupby(self.intervals, lambda item: (item.error > 1) - (item.error < -1))
        stretches = [list(items) for side, items in sides if side]
        stretches.sort(key=lambda items: -abs(sum(item.error for item in items)))
        return sorted(stretches[:_MOST_PARTINGS])

    @property
    def summary(self) -> str:
        minutes = prose.counted(self.minutes, "minutes")
        text = f"The model is within one replica for {self.within_one_percent}% of {minutes}"
        if 0 < self.busy_minutes < self.minutes:
            text += (
                f" ({self.busy_within_one_percent}% of the {prose.number(self.busy_minutes)} busy)"
            )
        text += (
            f", and predicts {round(self.predicted_seconds):,} replica-seconds against "
            f"{round(self.measured_seconds):,} measured"
        )
        return f"{text} ({self.error_percent:+,}%)." if self.error_percent else f"{text}."


@dataclass(frozen=True)
class Backtest:
    fits: Mapping[Ramp, Fit]
    # The one that the scenario uses.
    ramp: Ramp
    aggregation: Literal["maximum", "average"]
    # When the run began, in seconds since 1970, and how long it lasted.
    epoch: float
    span_seconds: float
    notes: Sequence[str]

    @property
    def fit(self) -> Fit:
        return self.fits[self.ramp]

    @property
    def better_ramp(self) -> Ramp | None:
        (least, ramp), (most, _) = sorted((fit.absolute_seconds, r) for r, fit in self.fits.items())
        return ramp if most - least > most * _TIE_PERCENT / 100 else None


def backtest(definition: Definition, scenario: Scenario, recorded: Recorded) -> Backtest:
    """Run the settings that were measured on the load. Raise if there is nothing to compare."""
    progress.announce("Comparing with the measured replicas")
    # Only the recorded load really came.
    load = replace(scenario.load, queue_depths=(), bursts=(), arrival_rate=None, at=None, factor=1)
    scenario = replace(scenario, load=load, goals=Goals())
    prepared = PreparedScenario.of(definition, scenario)
    config, notes = prepared.config(), []
    measured, aggregation = recorded.measured, recorded.measured_aggregation
    assert measured is not None and recorded.epoch is not None
    step, idle = measured.interval_seconds or 60, config.policy.idle_count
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
        fits[ramp] = Fit(_predicted(intervals, steps, step, aggregation), step, idle)
    if unread := [rule.label for rule in definition.rules if rule not in prepared.read]:
        notes.append(f"The model has no readings for {prose.listing(unread)}.")
    return Backtest(
        fits=fits,
        ramp=config.start.ramp,
        aggregation=aggregation,
        epoch=recorded.epoch,
        span_seconds=recorded.span_seconds,
        notes=notes,
    )


def _within_run(measured: TimeSeries, recorded: Recorded, idle: int) -> tuple[list[Interval], int]:
    """Return the intervals, and how many at the start are blank since the app did not run."""
    step, points = (
        measured.interval_seconds or 60,
        zip(measured.seconds, measured.values, strict=True),
    )
    everything = (Interval(second - (recorded.epoch or 0), count) for second, count in points)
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
    intervals: Sequence[Interval], steps: Sequence[Step], length: float, aggregation: str
) -> list[Interval]:
    """Return the intervals with the model's count, aggregated as the measurement is."""
    seconds = [step.ms / 1000 for step in steps]
    counts, meter = [step.replicas for step in steps], Meter(0)
    for second, count in zip(seconds, counts, strict=True):
        meter.set(second, count)

    def over(since: float) -> float:
        if aggregation == "average":
            return meter.area(since, since + length) / length
        return max(counts[bisect_right(seconds, since) - 1 : bisect_left(seconds, since + length)])

    return [item._replace(predicted=over(item.second)) for item in intervals]


def _within_one(intervals: Sequence[Interval]) -> float | None:
    if not intervals:
        return None
    # Rounded down, so that 100 means all of them.
    return tidy(1000 * sum(abs(item.error) <= 1 for item in intervals) // len(intervals) / 10)
