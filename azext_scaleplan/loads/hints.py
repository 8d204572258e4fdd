"""What the user has said about a file, to settle what its content leaves open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal

TimeUnit = Literal["ns", "us", "ms", "s", "min", "h", "d"]
LoadKind = Literal["count", "per-second", "per-minute", "per-hour", "running-total", "messages"]
DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal["point", "comma"]
GapFill = Literal["zero", "hold"]

COUNT: Final = "count"
RUNNING_TOTAL: Final = "running-total"
MESSAGES: Final = "messages"
# The seconds that each kind of rate is per.
RATES: dict[LoadKind, int] = {"per-second": 1, "per-minute": 60, "per-hour": 3600}


@dataclass(frozen=True)
class Hints:
    """Each field but `default_zone` holds the flag of its name."""

    sheet: str | None = None
    decimal_mark: DecimalMark | None = None
    time_column: Sequence[str] = ()
    time_unit: TimeUnit | None = None
    date_order: DateOrder | None = None
    time_zone: str | None = None
    # The zone of times about which neither the file nor the user says anything.
    default_zone: str | None = None
    load_column: Sequence[str] = ()
    load_kind: LoadKind | None = None
    load_series: Sequence[str] = ()
    load_interval: float | None = None
    load_gaps: GapFill | None = None
    token_columns: Sequence[str] = ()
    processing_time: float | None = None
    processing_column: str | None = None
    processing_unit: TimeUnit | None = None


NO_HINTS = Hints()
