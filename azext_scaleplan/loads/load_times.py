"""Reads the times of a load's table, and the unit of plain numbers that do not state one."""

from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError
from ..definition.units import LONGEST_SECONDS
from .cells import DATE, NUMBER
from .headings import is_time, says
from .hints import UNIT_NAMES
from .spacing import even_interval, rising_order, steps_between, usual_step
from .tables import Table
from .times import read_times, scaled
from .timestamps import too_long

_WEEK = 7 * 86400
# As milliseconds, a shorter span would be a recording of under ten seconds.
_SURELY_SECONDS = 10_000


@dataclass(frozen=True)
class LoadTimes:
    # Each row's time, from zero.
    seconds: "array[float]"
    # The rows from the earliest to the latest, and their times.
    order: Sequence[int]
    rising: "array[float]"
    # The spacing, if it is even, and whether some rows share a time.
    interval: float | None
    repeats: bool
    epoch: float | None
    zone: str | None


def read_load_times(
    table: Table, clock: Sequence[int], has_tokens: bool, has_counts: bool, notes: list[Assumption]
) -> LoadTimes:
    times, label = read_times(table, clock), table.label(clock[0])
    if times.zone is None and says(label, "inter ?arrival|iat|delta|gap|since (last|previous)"):
        raise InputError(
            f"{table.name}: {label} is the time between messages. Add a column with its running "
            "sum, and name that with --time-column."
        )
    notes += times.notes
    first = min(times.seconds)
    if max(times.seconds) - first > LONGEST_SECONDS * 1000:  # Even as milliseconds.
        raise too_long(table.name, " Check --time-unit.")
    # Whole microseconds, which is all that a float holds of a time since 1970.
    seconds = array("d", (round((second - first) * 1e6) / 1e6 for second in times.seconds))
    order = rising_order(seconds)
    if not times.certain and times.zone is None:
        unit = _likely_unit(table, clock[0], in_order(seconds, order), has_tokens, has_counts)
        seconds = scaled(seconds, unit)
        span = prose.duration(max(seconds))
        sentence = f"The numbers in {label} are taken as {UNIT_NAMES[unit]}, which spans {span}."
        notes.append(Assumption("time-unit", sentence, "--time-unit"))
    rising = in_order(seconds, order)
    if rising[-1] > LONGEST_SECONDS:
        numeric = table.columns[clock[0]].kind == NUMBER
        raise too_long(table.name, " Check --time-unit." if numeric else "")
    if sum(cells.kind == DATE for cells in table.columns) > 1 and not table.hints.time_column:
        notes.append(
            Assumption(
                "time-column",
                f"Of the columns with dates, {label} gives the arrivals.",
                "--time-column",
            )
        )
    steps = steps_between(rising)
    return LoadTimes(
        seconds,
        order,
        rising,
        even_interval(steps),
        len(steps) < len(rising) - 1,
        first if times.zone else None,
        times.zone,
    )


def in_order(values: "array[float]", order: Sequence[int]) -> "array[float]":
    return values if isinstance(order, range) else array("d", map(values.__getitem__, order))


def _likely_unit(
    table: Table, column: int, rising: Sequence[float], has_tokens: bool, has_counts: bool
) -> str:
    heading, span = table.header[column], rising[-1]
    named = is_time(heading) or says(heading, "arrival|arrived|start|started|elapsed")
    if not named and not table.hints.time_column and (heading or len(table.header) == 1):
        every = table.labels(range(len(table.header)))
        raise InputError(
            f"{table.name} has no column known to hold times. Name it with --time-column, and "
            f"its unit with --time-unit. It has {every}."
        )
    steps = steps_between(rising)
    usual = usual_step(Counter(steps)) / 1000
    if span > LONGEST_SECONDS and usual >= 1:
        return "ms"
    if has_counts and even_interval(steps):
        # Rows numbered 0, 1, 2 may be seconds, minutes or hours.
        if usual != 1:
            return "ms" if usual % 1000 == 0 else "s"
    elif span < _SURELY_SECONDS:
        return "s"
    elif has_tokens and (usual >= 1000 or (usual >= 100 and span > _WEEK)):
        return "ms"  # Calls to a model are not recorded minutes apart, for weeks.
    elif usual < 100 and any(second % 1 for second in rising):
        return "s"
    raise InputError(
        f"{table.name}: the numbers in {table.label(column)} have no unit, and more than one is "
        "plausible. Give --time-unit ms, s, min or h."
    )
