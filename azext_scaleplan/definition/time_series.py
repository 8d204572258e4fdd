"""Values over time, as a file or Azure Monitor recorded them."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class TimeSeries:
    # The time of each value. Where the source has dates, these are seconds since 1970.
    seconds: Sequence[float]
    # NaN stands for a time that has no value.
    values: Sequence[float]
    # The time that each value covers, where the source states it.
    interval_seconds: float | None = None
