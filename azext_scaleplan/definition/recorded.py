"""Arrivals as a file recorded them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .assumptions import Assumption

# A sentence, and the flag that changes what it says.
Note = tuple[str, str | None] | Assumption


@dataclass(frozen=True)
class Measured:
    """The replicas that an app really ran."""

    # The start of the first interval, in seconds since 1970.
    epoch: float
    interval_seconds: float
    # For each interval; NaN where Azure has no value.
    replicas: Sequence[float]
    aggregation: Literal["maximum", "average"]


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
    assumptions: Sequence[Note] = ()
    measured: Measured | None = None
    # Says how much of the time is not on record, where that is enough to matter.
    incomplete: str | None = None
