"""What the user has said about a file, to settle what its content leaves open."""

from collections.abc import Sequence
from dataclasses import dataclass

# In seconds, by the names that the flags take.
UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
UNIT_NAMES = {
    "ns": "nanoseconds",
    "us": "microseconds",
    "ms": "milliseconds",
    "s": "seconds",
    "min": "minutes",
    "h": "hours",
    "d": "days",
}
RATES = {"per-second": 1, "per-minute": 60, "per-hour": 3600}
COUNT, RUNNING_TOTAL, MESSAGES = "count", "running-total", "messages"


@dataclass(frozen=True)
class Hints:
    """Each field but `default_zone` holds the flag of its name."""

    sheet: str | None = None
    decimal_mark: str | None = None
    time_column: Sequence[str] = ()
    time_unit: str | None = None
    date_order: str | None = None
    time_zone: str | None = None
    default_zone: str | None = None
    load_column: Sequence[str] = ()
    load_kind: str | None = None
    load_series: Sequence[str] = ()
    load_interval: float | None = None
    load_gaps: str | None = None
    token_columns: Sequence[str] = ()
    processing_time: float | None = None
    processing_column: str | None = None
    processing_unit: str | None = None


NO_HINTS = Hints()
