"""What rules read over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .recorded import Note


@dataclass(frozen=True)
class Series:
    # Rising from zero. Each value holds until the next time, and the last time ends the run.
    seconds: Sequence[float]
    # By rule key. None is a failed read.
    values: Mapping[str, Sequence[float | None]]
    # Time zero in seconds since 1970, if the source had dates; taken as UTC unless `zoned`.
    epoch: float | None = None
    zoned: bool = True
    ignored_columns: Sequence[str] = ()
    # What reading it took for granted.
    assumptions: Sequence[Note] = ()
