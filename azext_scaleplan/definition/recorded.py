"""Arrivals and readings as a file or Azure Monitor recorded them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from .assumptions import Assumption
from .telemetry import Telemetry
from .time_series import TimeSeries


@dataclass(frozen=True)
class Recorded:
    source: str
    # Rising from zero: when each message came or, with `counts`, when each interval began.
    seconds: Sequence[float]
    # To the last message, or to the end of the last interval.
    span_seconds: float
    # Messages in each interval, which may be fractions. Time that no interval covers has none.
    counts: Sequence[float] | None = None
    interval_seconds: float | None = None
    # The heading or metric that the counts are from.
    column: str | None = None
    # Time zero in seconds since 1970, and the zone that the times were read in, if they had dates.
    epoch: float | None = None
    zone: str | None = None
    # For each row, and for one message of that row. A lone total of tokens counts as the prompt.
    prompt_tokens: Sequence[float] | None = None
    output_tokens: Sequence[float] | None = None
    work_seconds: Sequence[float] | None = None
    # What reading it took for granted.
    assumptions: Sequence[Assumption] = ()
    # The replicas that the app really ran, for each interval, in seconds since 1970.
    measured: TimeSeries | None = None
    measured_aggregation: Literal["maximum", "average"] = "maximum"
    # Says how much of the time is not on record, where that is enough to matter.
    incomplete: str | None = None
    # What --history read beside the arrivals, from which the worker is measured.
    telemetry: Telemetry | None = None


@dataclass(frozen=True)
class RecordedReadings:
    """What rules read over time, as the table of --readings gives it."""

    # Rising from zero. Each value holds until the next time, and the last time ends the run.
    seconds: Sequence[float]
    # By rule key. None is a failed read.
    values: Mapping[str, Sequence[float | None]]
    # Time zero in seconds since 1970, if the source had dates; taken as UTC unless `zoned`.
    epoch: float | None = None
    zoned: bool = True
    ignored_columns: Sequence[str] = ()
    assumptions: Sequence[Assumption] = ()
