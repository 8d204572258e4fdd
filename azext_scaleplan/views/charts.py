"""What the charts show, whatever draws them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..definition import prose
from ..simulation.intervals import means, peaks, round_interval, round_number


class Line(NamedTuple):
    # Empty, or such as "current" where a chart compares two.
    name: str
    # Each value holds until the next. None is not known.
    changes: Sequence[tuple[float, float | None]]
    # From and until when messages came that are never done.
    losses: Sequence[tuple[float, float]] = ()
    # Where they matter, as they do for cost. The changes are then the highest values.
    means: Sequence[tuple[float, float]] = ()

    @property
    def peak(self) -> float:
        return max((value for _, value in self.changes if value is not None), default=0)


class Chart(NamedTuple):
    title: str
    note: str
    lines: Sequence[Line]
    in_seconds: bool = False
    # A level to draw across it, and its name.
    limit: tuple[float, str] | None = None
    # Whether it is one of the few that a page of text has room for.
    in_text: bool = True
    # Whether it is the one that a page of one screen shows.
    is_main: bool = False

    @property
    def peak(self) -> float:
        return max(line.peak for line in self.lines)

    def spelled(self, value: float) -> str:
        return prose.duration(value) if self.in_seconds else prose.number(value)


class Charts(NamedTuple):
    """Over the same stretch of time, in seconds from the start of the run."""

    since: float
    until: float
    charts: Sequence[Chart]

    def share(self, second: float) -> float:
        return (second - self.since) / (self.until - self.since)

    def columns(self, line: Line, count: int) -> list[float | None]:
        return peaks(line.changes, self.since, (self.until - self.since) / count, count)

    def mean_columns(self, line: Line, count: int) -> list[float]:
        return means(line.means, self.since, (self.until - self.since) / count, count)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """How far along each is, from 0 to 1, and its label."""
        step = round_interval((self.until - self.since) / most)
        seconds = range(math.ceil(self.since / step) * step, int(self.until) + 1, step)
        return [(self.share(second), clock(second, step)) for second in seconds]


class Point(NamedTuple):
    seconds: float
    cost: float
    passed: bool
    # "current", "proposed" or empty.
    name: str
    description: str


class Curve(NamedTuple):
    """What each choice of settings costs, against how long its messages take."""

    seconds_title: str
    cost_title: str
    points: Sequence[Point]
    limit: float | None


def levels(peak: float, most: int, in_seconds: bool = False, least: float = 0) -> list[float]:
    """Round values from zero, the last of which is at or above the peak."""
    rough = max(least, (peak or 1) / most)
    step = round_interval(rough) if in_seconds and rough >= 1 else round_number(rough)
    return [step * index for index in range(max(1, math.ceil(peak / step - 1e-9)) + 1)]


def clock(seconds: float, step: float = 1) -> str:
    """A short label for a multiple of the step: 90s, 5m, 7h30m or 3d."""
    if seconds < 120 and step < 60:
        return f"{prose.number(seconds)}s" if seconds else "0"
    units = [("d", 86400)] if seconds >= 2 * 86400 or step >= 86400 else []
    text, rest = "", round(seconds)
    for unit, size in (*units, ("h", 3600), ("m", 60), ("s", 1)):
        amount, rest = divmod(rest, size)
        if amount:
            text += f"{amount}{unit}"
    return text or "0"


def short(value: float) -> str:
    """At most six characters: 950, 12,000, 1.25M."""
    if value < 100_000:
        return prose.number(round(value) if value >= 100 else round(value, 2))
    rounded = float(f"{value:.3g}")
    power = min(4, int(math.log10(rounded)) // 3)
    return f"{prose.number(rounded / 1000**power)}{' kMBT'[power]}"
