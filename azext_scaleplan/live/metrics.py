"""Reads one metric of Azure Monitor over one span of time."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from itertools import pairwise

from ..definition.errors import InputError, PlanError
from ..definition.observed import METRIC_LAG_SECONDS, RECENT_SECONDS, STALL_SECONDS, Gap
from ..loads.monitor.reply import interval_of, metrics_in, samples_of, series_of
from .client import Arm, cause_of, quoted_literal

PERMISSION = "Microsoft.Insights/metrics/read"
NO_VALUES = "Azure Monitor has no values for it"
_API_VERSION = "2024-02-01"
_MOST_SERIES = 1000
_MINUTE = 60


class NoValuesError(InputError):
    """The read worked, and found nothing."""


@dataclass(frozen=True)
class Query:
    resource_id: str
    metric: str
    aggregation: str
    dimension: str | None = None
    # The one value of the dimension to ask for; None splits by it.
    value: str | None = None
    # Picks among the series of a split by their value, which is None if Azure did not split.
    keep: Callable[[str | None], bool] | None = None
    # How the series that are kept make one.
    combine: Callable[[list[float]], float] = sum


@dataclass(frozen=True)
class Points:
    interval: float
    # By seconds since 1970, rising. NaN is a point with no value.
    values: Mapping[float, float]

    @property
    def known(self) -> list[float]:
        return [value for value in self.values.values() if not math.isnan(value)]

    @property
    def is_whole(self) -> bool:
        """Whether every interval of the time that a stall takes has a value."""
        return len(self.known) * self.interval >= STALL_SECONDS

    def last(self, seconds: float) -> "Points":
        end = max(self.values) + self.interval
        kept = {
            at: value for at, value in self.values.items() if at + self.interval > end - seconds
        }
        return Points(self.interval, kept)


def settled_until(now: datetime) -> datetime:
    """The end of the last minute that Azure Monitor has had the time to fill in."""
    return (now - timedelta(seconds=METRIC_LAG_SECONDS)).replace(second=0, microsecond=0)


def fetch_points(arm: Arm, query: Query, since: datetime, until: datetime) -> Points:
    """Raises unless there is at least one value."""
    span = (f"{end.astimezone(timezone.utc):%Y-%m-%dT%H:%M:%SZ}" for end in (since, until))
    parameters = {
        "metricnames": query.metric,
        "aggregation": query.aggregation.capitalize(),
        "interval": "PT1M",
        "timespan": "/".join(span),
    }
    if query.dimension:
        parameters["$filter"] = f"{query.dimension} eq {quoted_literal(query.value or '*')}"
        parameters["top"] = str(_MOST_SERIES)
    reply = arm.get(
        f"{query.resource_id}/providers/Microsoft.Insights/metrics", _API_VERSION, parameters
    )
    try:
        series = [s for m in metrics_in(reply, "", query.metric) for s in series_of(m, "")]
        samples = [
            samples_of(one, query.aggregation, "", query.metric)
            for one in series
            if not query.keep or query.keep(one.dimensions.get(str(query.dimension).lower()))
        ]
    except InputError:
        raise InputError(f"Azure Monitor gave an error or unreadable {query.metric}") from None
    if len(series) >= _MOST_SERIES:
        raise InputError(f"{query.metric} has more than the limit of {_MOST_SERIES:,} series")
    found: dict[float, list[float]] = {}
    for one in samples:
        for second, value in zip(one.seconds, one.values, strict=True):
            found.setdefault(second, []).extend([] if math.isnan(value) else [value])
    if not any(found.values()):
        raise NoValuesError(NO_VALUES)
    values = {at: query.combine(found[at]) if found[at] else math.nan for at in sorted(found)}
    return Points(interval_of(reply) or _spacing(values), values)


def _spacing(rising: Iterable[float]) -> float:
    return min((after - before for before, after in pairwise(rising)), default=_MINUTE)


class Recent:
    """The last few minutes of metrics, with a note of each that could not be read."""

    def __init__(self, arm: Arm, now: datetime) -> None:
        self._arm, self._until = arm, settled_until(now)
        self.gaps: list[Gap] = []

    def points(self, query: Query, subject: str | None) -> Points | None:
        """Without a subject, a failure is not noted."""
        since = self._until - timedelta(seconds=STALL_SECONDS)
        try:
            return fetch_points(self._arm, query, since, self._until).last(STALL_SECONDS)
        except PlanError as error:
            self._note(subject, cause_of(error))
            return None

    def whole(self, query: Query, subject: str) -> list[float] | None:
        """Only if no minute lacks its value."""
        points = self.points(query, subject)
        if points and not points.is_whole:
            self._note(subject, "some minutes have no value")
        return points.known if points and points.is_whole else None

    def mean(self, query: Query, subject: str) -> float | None:
        """Of the minutes that have a value. A Total becomes a rate for each second."""
        if not (points := self.points(query, subject)):
            return None
        if not (known := points.last(RECENT_SECONDS).known):
            self._note(subject, NO_VALUES)
            return None
        if (lacking := RECENT_SECONDS - len(known) * points.interval) > 0:
            minutes = f"{lacking / _MINUTE:g} of the {RECENT_SECONDS // _MINUTE} minutes"
            self._note(f"part of {subject}", f"there is no value for {minutes}")
        return sum(known) / len(known) / (points.interval if query.aggregation == "total" else 1)

    def _note(self, subject: str | None, reason: str) -> None:
        if subject:
            self.gaps.append(Gap(subject, reason, PERMISSION))
