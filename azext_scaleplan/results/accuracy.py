"""The model's accuracy as results give it."""

import math
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Literal, TypedDict

from ..definition.json_numbers import optional
from ..definition.units import round_up, tidy

if TYPE_CHECKING:
    from ..analysis.backtest import Backtest, Fit, Interval

MOST_POINTS = 720


class ReplicaSecondsResult(TypedDict):
    measured: int
    predicted: int
    error: int
    errorPercent: float | None
    absoluteError: int


class FitResult(TypedDict):
    withinOnePercent: float | None
    busyWithinOnePercent: float | None
    replicaSeconds: ReplicaSecondsResult


class PartingResult(TypedDict):
    at: str
    fromSeconds: float
    toSeconds: float
    measured: float
    predicted: float


class ComparedSeriesResult(TypedDict):
    stepSeconds: float
    measured: list[float | None]
    predicted: list[float | None]


class AccuracyResult(FitResult):
    summary: str
    fit: Literal["good", "poor"]
    minutes: float
    busyMinutes: float
    intervalSeconds: float
    aggregation: str
    partings: list[PartingResult]
    ramp: str
    betterRamp: str | None
    ramps: dict[str, FitResult]
    series: ComparedSeriesResult
    notes: list[str]


def accuracy_result(test: "Backtest", notes: Sequence[str] = ()) -> AccuracyResult:
    fit = test.fit
    return {
        "summary": fit.summary,
        "fit": "poor" if fit.is_poor else "good",
        "minutes": tidy(fit.minutes),
        "busyMinutes": tidy(fit.busy_minutes),
        "intervalSeconds": tidy(fit.step),
        "aggregation": test.aggregation,
        **_fit(fit),
        "partings": [_parting(stretch, test) for stretch in fit.partings],
        "ramp": test.ramp,
        "betterRamp": test.better_ramp,
        "ramps": {ramp: _fit(one) for ramp, one in test.fits.items()},
        "series": _series(test),
        "notes": [*test.notes, *notes],
    }


def _fit(fit: "Fit") -> FitResult:
    return {
        "withinOnePercent": optional(fit.within_one_percent),
        "busyWithinOnePercent": optional(fit.busy_within_one_percent),
        "replicaSeconds": {
            "measured": round(fit.measured_seconds),
            "predicted": round(fit.predicted_seconds),
            "error": round(fit.error_seconds),
            "errorPercent": optional(fit.error_percent),
            "absoluteError": round(fit.absolute_seconds),
        },
    }


def _parting(stretch: Sequence["Interval"], test: "Backtest") -> PartingResult:
    widest = max(stretch, key=lambda interval: abs(interval.error))
    since = datetime.fromtimestamp(test.epoch + stretch[0].second, timezone.utc)
    return {
        "at": f"{since:%Y-%m-%dT%H:%MZ}",
        "fromSeconds": tidy(stretch[0].second),
        "toSeconds": tidy(stretch[-1].second + test.fit.step),
        "measured": _rounded(widest.measured),
        "predicted": _rounded(widest.predicted),
    }


def _series(test: "Backtest") -> ComparedSeriesResult:
    step = test.fit.step * round_up(test.span_seconds / test.fit.step / MOST_POINTS)
    groups: list[list[Interval]] = [[] for _ in range(round_up(test.span_seconds / step))]
    for interval in test.fit.intervals:
        groups[int(interval.second // step)].append(interval)

    def point(values: list[float]) -> float | None:
        if not (known := [value for value in values if not math.isnan(value)]):
            return None
        return _rounded(max(known) if test.aggregation == "maximum" else sum(known) / len(known))

    return {
        "stepSeconds": tidy(step),
        "measured": [point([interval.measured for interval in group]) for group in groups],
        "predicted": [point([interval.predicted for interval in group]) for group in groups],
    }


def _rounded(count: float) -> float:
    return tidy(round(count, 2))
