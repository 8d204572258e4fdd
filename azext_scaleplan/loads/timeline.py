"""Puts the rows of a load's table in the order of time, and finds how they are spaced."""

from array import array
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError
from ..definition.units import LONGEST_SECONDS
from .headings import UNITS, Role, is_time, says
from .hints import TimeUnit
from .intervals import even_interval, steps_between, usual_step
from .tables import Kind, Table
from .times import no_time_column, of_rows, read_times, rising_order, scaled
from .timestamps import too_long

_WEEK = 7 * 86400
# As milliseconds, a shorter span would be a recording of under ten seconds.
_SURELY_SECONDS = 10_000
_TOKENS = {Role.PROMPT, Role.OUTPUT, Role.TOKENS}
_COUNTS = {Role.ARRIVALS, Role.COUNT, Role.UNKNOWN, Role.GAUGE, Role.OUTCOME}


@dataclass(frozen=True)
class Timeline:
    columns: Sequence[int]
    # The time of each row, from zero.
    seconds: "array[float]"
    # The rows from the earliest to the latest, and their times.
    order: Sequence[int]
    rising: "array[float]"
    # The spacing, if it is even, and whether some rows share a time.
    interval: float | None
    repeats: bool
    epoch: float | None
    zone: str | None
    assumptions: Sequence[Assumption]


def read_timeline(table: Table, columns: Sequence[int], roles: Collection[Role]) -> Timeline:
    """Return the times in `columns`. The roles of the other columns help to settle their unit."""
    times, label = read_times(table, columns), table.label(columns[0])
    if times.zone is None and says(label, "inter ?arrival|iat|delta|gap|since (last|previous)"):
        raise InputError(
            f"{table.name}: {label} is the time between messages. Add a column with its running "
            "sum, and name that with --time-column."
        )
    first, assumed = min(times.seconds), list(times.assumptions)
    # These are whole microseconds, which is all that a float holds of a time since 1970.
    seconds = array("d", (round((second - first) * 1e6) / 1e6 for second in times.seconds))
    order = rising_order(seconds)
    if not (times.certain or times.zone):
        unit = _likely_unit(table, columns[0], of_rows(seconds, order), set(roles))
        seconds = scaled(seconds, unit)
        taken = f"{UNITS[unit].plural}, which spans {prose.duration(max(seconds))}"
        sentence = f"The numbers in {label} are taken as {taken}."
        assumed.append(Assumption("time-unit", sentence, "--time-unit", important=True))
    rising = of_rows(seconds, order)
    _require_short(table, columns[0], rising[-1])
    if [cells.kind for cells in table.columns].count(Kind.DATE) > 1 and not table.hints.time_column:
        sentence = f"Of the columns with dates, {label} gives the arrivals."
        assumed.append(Assumption("time-column", sentence, "--time-column"))
    steps = steps_between(rising)
    return Timeline(
        columns,
        seconds,
        order,
        rising,
        interval=even_interval(steps),
        repeats=len(steps) < len(rising) - 1,
        epoch=first if times.zone else None,
        zone=times.zone,
        assumptions=assumed,
    )


def _require_short(table: Table, column: int, span_seconds: float) -> None:
    if span_seconds > LONGEST_SECONDS:
        is_numeric = table.columns[column].kind is Kind.NUMBER
        raise too_long(table.name, " Check --time-unit." if is_numeric else "")


def _likely_unit(table: Table, column: int, rising: Sequence[float], roles: set[Role]) -> TimeUnit:
    heading = table.header[column]
    named = is_time(heading) or says(heading, "arrival|arrived|start|started|elapsed")
    if not (named or table.hints.time_column) and (heading or len(table.header) == 1):
        raise no_time_column(table)
    _require_short(table, column, rising[-1] / 1000)
    steps = steps_between(rising)
    usual = usual_step(Counter(steps)) / 1000
    if rising[-1] > LONGEST_SECONDS and usual >= 1:
        return "ms"
    if roles & _COUNTS and even_interval(steps):
        unit = _unit_of_counts(usual)
    else:
        unit = _unit_of_messages(rising, usual, has_tokens=bool(roles & _TOKENS))
    if unit is None:
        raise InputError(
            f"{table.name}: the numbers in {table.label(column)} have no unit, and more than one "
            "is plausible. Give --time-unit ms, s, min or h."
        )
    return unit


def _unit_of_counts(step: float) -> TimeUnit | None:
    if step == 1:  # Rows numbered 0, 1, 2 may be seconds, minutes or hours.
        return None
    return "s" if step % 1000 else "ms"


def _unit_of_messages(rising: Sequence[float], step: float, has_tokens: bool) -> TimeUnit | None:
    if rising[-1] < _SURELY_SECONDS:
        return "s"
    if has_tokens and (step >= 1000 or (step >= 100 and rising[-1] > _WEEK)):
        return "ms"  # Calls to a model are not recorded minutes apart, for weeks.
    return "s" if step < 100 and any(second % 1 for second in rising) else None
