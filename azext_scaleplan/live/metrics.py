"""Reads one metric of Azure Monitor over one span of time."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple

from ..definition.errors import InputError, PlanError
from ..definition.observed import METRIC_LAG_SECONDS, RECENT_SECONDS, STALL_SECONDS, Gap
from ..definition.time_series import TimeSeries
from ..loads.monitor.reply import interval_of, metrics_in, series_of, values_of
from .client import Arm, RequestError, gap_of, quoted_literal
from .threads import attempt_each

PERMISSION = "Microsoft.Insights/metrics/read"
NO_VALUES = "Azure Monitor has no values for it"
MINUTE, HOUR, DAY, WEEK = 60, 3600, 86400, 7 * 86400
_API_VERSION = "2024-02-01"
_MOST_SERIES = 1000
_MOST_POINTS = 200_000


class NoValuesError(InputError):
    """The read worked, and found nothing."""


@dataclass(frozen=True)
class Query:
    resource_id: str
    metric: str
    aggregation: Literal["total", "average", "minimum", "maximum"]
    # The value to ask for, by dimension. "*" asks for a series for each value.
    filters: Mapping[str, str] = field(default_factory=dict)
    # Picks among the series by their value of the first dimension, None if Azure did not split.
    keep: Callable[[str | None], bool] | None = None
    # How the series that are kept make one.
    combine: Callable[[list[float]], float] = sum
    interval_seconds: int = MINUTE


class Span(NamedTuple):
    """A stretch of time, in seconds since 1970."""

    since: int
    until: int

    @classmethod
    def before(cls, now: datetime, seconds: float) -> "Span":
        """Return the latest whole minutes that Azure Monitor has had the time to fill in."""
        until = int(now.timestamp() - METRIC_LAG_SECONDS) // MINUTE * MINUTE
        return cls(until - round(seconds / MINUTE) * MINUTE, until)

    @property
    def seconds(self) -> int:
        return self.until - self.since

    def pieces(self, seconds: int) -> list["Span"]:
        starts = range(self.since, self.until, seconds)
        return [Span(start, min(start + seconds, self.until)) for start in starts]


class Past(NamedTuple):
    """A metric over a long span, of which any part may be missing."""

    series: TimeSeries | None
    # Why some or all of it is missing. A read that failed comes before one that found nothing.
    problems: Sequence[PlanError]

    @property
    def failure(self) -> PlanError | None:
        return next((item for item in self.problems if not isinstance(item, NoValuesError)), None)

    def gap(self, subject: str) -> Gap:
        return gap_of(subject, self.problems[0], PERMISSION)


def known_values(series: TimeSeries) -> list[float]:
    return [value for value in series.values if not math.isnan(value)]


def fetch_shared(arm: Arm, query: Query, span: Span) -> Past:
    """Read a metric that other apps may ask for too, such as that of a whole namespace."""
    return arm.once(repr((query, span)), partial(fetch_past, arm, query, span))


def fetch_past(arm: Arm, query: Query, span: Span, piece_seconds: int = WEEK) -> Past:
    """Read a long span by the week. If Azure cannot give a week at once, read it by the day."""

    def read(piece: Span) -> TimeSeries | None:
        return _fetch(arm, query, piece, keep=False)

    pieces = span.pieces(piece_seconds)
    outcomes = attempt_each(read, pieces)
    if pieces[0].seconds > DAY and any(_was_too_long(outcome, query) for outcome in outcomes):
        return fetch_past(arm, query, span, DAY)
    problems = [outcome for outcome in outcomes if isinstance(outcome, PlanError)]
    problems.sort(key=lambda problem: isinstance(problem, NoValuesError))
    found = [outcome for outcome in outcomes if isinstance(outcome, TimeSeries)]
    if not found and not query.filters:
        return Past(None, [*problems, NoValuesError(NO_VALUES)])
    intervals = Counter(int(series.interval_seconds or MINUTE) for series in found)
    interval = max(intervals, key=intervals.__getitem__, default=query.interval_seconds)
    if len(intervals) > 1:
        problems.insert(0, InputError("Azure gave some days at another interval"))
    idle = [piece for piece, outcome in zip(pieces, outcomes, strict=True) if outcome is None]
    parts = [_zeros(piece, interval) for piece in idle]
    parts += [series for series in found if series.interval_seconds == interval]
    # Where two pieces meet, both may have the point.
    return Past(_combined(parts, interval, max) if parts else None, problems)


def _was_too_long(outcome: TimeSeries | PlanError | None, query: Query) -> bool:
    if isinstance(outcome, TimeSeries):
        return (outcome.interval_seconds or 0) > query.interval_seconds
    return isinstance(outcome, RequestError) and outcome.status not in (401, 403, 429)


def _fetch(arm: Arm, query: Query, span: Span, keep: bool) -> TimeSeries | None:
    """Return at least one value, or None for a count of which nothing happened in that time."""
    ends = (f"{datetime.fromtimestamp(end, timezone.utc):%Y-%m-%dT%H:%M:%SZ}" for end in span)
    parameters = {
        "metricnames": query.metric,
        "aggregation": query.aggregation.capitalize(),
        "interval": "PT1H" if query.interval_seconds == HOUR else "PT1M",
        "timespan": "/".join(ends),
    }
    if query.filters:
        terms = (f"{name} eq {quoted_literal(value)}" for name, value in query.filters.items())
        parameters |= {"$filter": " and ".join(terms), "top": str(_MOST_SERIES)}
    path = f"{query.resource_id}/providers/Microsoft.Insights/metrics"
    reply = arm.get(path, _API_VERSION, parameters, keep=keep)
    dimension = next(iter(query.filters), "").lower()
    try:
        metrics = metrics_in(reply, "", query.metric)
        listed = [series for metric in metrics for series in series_of(metric, "")]
        parts = [
            values_of(series, query.aggregation, "", query.metric)
            for series in listed
            if not query.keep or query.keep(series.dimensions.get(dimension))
        ]
    except InputError:
        raise InputError(f"Azure Monitor's reply for {query.metric} cannot be read") from None
    if len(listed) >= _MOST_SERIES:
        raise InputError(f"{query.metric} has more than the limit of {_MOST_SERIES:,} series")
    # An entity that was idle throughout has no series, where a busy one has zeros. Without a
    # filter, the callers believe that only if the metric has a series at another time.
    if metrics and not parts and query.aggregation == "total":
        return None
    if not any(map(known_values, parts)):
        raise NoValuesError(NO_VALUES)
    steps = (after - before for part in parts for before, after in pairwise(part.seconds))
    interval = max(MINUTE, round(interval_of(reply) or min(steps, default=MINUTE)))
    return _combined(parts, interval, query.combine)


def _zeros(span: Span, interval: int) -> TimeSeries:
    seconds = range(span.since + -span.since % interval, span.until, interval) or [span.since]
    return TimeSeries(seconds, [0.0] * len(seconds), interval)


def _combined(
    parts: Sequence[TimeSeries], interval: int, combine: Callable[[list[float]], float]
) -> TimeSeries:
    """Return one value for each interval from the first point to the last, or NaN."""
    first = round(min(part.seconds[0] for part in parts))
    size = round((max(part.seconds[-1] for part in parts) - first) / interval) + 1
    if size > _MOST_POINTS:
        raise InputError("Azure Monitor's reply has times far from those asked for")
    seconds = range(first, first + size * interval, interval)
    if len(parts) == 1 and len(parts[0].seconds) == size:
        return TimeSeries(seconds, array("d", parts[0].values), interval)
    slots: list[list[float]] = [[] for _ in seconds]
    for part in parts:
        for second, value in zip(part.seconds, part.values, strict=True):
            if not math.isnan(value):
                slots[round((second - first) / interval)].append(value)
    values = array("d", [combine(slot) if slot else math.nan for slot in slots])
    return TimeSeries(seconds, values, interval)


class Recent:
    """Reads the last few minutes of metrics, and notes each that could not be read."""

    def __init__(self, arm: Arm, now: datetime) -> None:
        self._arm, self._span = arm, Span.before(now, STALL_SECONDS)
        self.gaps: list[Gap] = []

    def series(self, query: Query, subject: str | None = None) -> TimeSeries | None:
        """Return the time that a stall takes. Without a subject, a failure is not noted."""
        try:
            series = _fetch(self._arm, query, self._span, keep=True)
            if series is None and not query.filters:
                raise NoValuesError(NO_VALUES)
        except PlanError as error:
            if subject:
                self.gaps.append(gap_of(subject, error, PERMISSION))
            return None
        return _last(series or _zeros(self._span, MINUTE), STALL_SECONDS)

    def happened(self, query: Query) -> bool:
        """Return whether any minute is known to have a value above zero."""
        series = self.series(query)
        return series is not None and any(known_values(series))

    def whole(self, query: Query, subject: str) -> list[float] | None:
        """Return the values, if no minute lacks its own."""
        if not (series := self.series(query, subject)):
            return None
        known = known_values(series)
        if len(known) * (series.interval_seconds or MINUTE) < STALL_SECONDS:
            self.gaps.append(Gap(subject, "some minutes have no value"))
            return None
        return known

    def mean(self, query: Query, subject: str) -> float | None:
        """Return the mean of the minutes that have a value. A total becomes a rate a second."""
        if not (series := self.series(query, subject)):
            return None
        known, interval = known_values(_last(series, RECENT_SECONDS)), series.interval_seconds or 1
        if not known:
            self.gaps.append(Gap(subject, NO_VALUES))
            return None
        if (lacking := RECENT_SECONDS - len(known) * interval) > 0:
            minutes = f"{lacking / MINUTE:g} of the {RECENT_SECONDS // MINUTE} minutes"
            self.gaps.append(Gap(f"part of {subject}", f"there is no value for {minutes}"))
        return sum(known) / len(known) / (interval if query.aggregation == "total" else 1)


def _last(series: TimeSeries, seconds: float) -> TimeSeries:
    count = math.ceil(seconds / (series.interval_seconds or MINUTE))
    return TimeSeries(series.seconds[-count:], series.values[-count:], series.interval_seconds)
