"""Finds and reads a table's times: numbers, durations, clock times or timestamps."""

import math
import re
from array import array
from collections.abc import Sequence
from dataclasses import replace
from datetime import timezone
from itertools import accumulate, pairwise, repeat
from operator import mul, truediv
from statistics import median_low

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError, UsageError
from ..definition.units import LONGEST_SECONDS, parse_duration
from .headings import UNITS, ColumnRole, is_time, role_of, unit_of
from .hints import TimeUnit
from .intervals import too_long
from .tables import Column, Kind, Table, listed
from .timeline import Timeline, timeline_of
from .timestamps import COMPACT, NO_YEAR, NOT_A_TIME, read_stamps
from .zones import zoned_timeline

_DAY = 86400
_EPOCH_SECONDS = (6e8, 1e10)  # 1989 to 2286
_SERIAL_DAYS = (32874, 55000)  # 1990 to 2050, in a spreadsheet's days since 1899-12-30
_SERIAL_1970 = 25569
# As milliseconds, a shorter span would be a recording of under ten seconds.
_SURELY_SECONDS = 10_000
_MIDNIGHT = re.compile("[ T]0?0:00(:00)?$")
# [days.]hours:minutes[:seconds], as a clock or a .NET TimeSpan shows it.
_ELAPSED = re.compile(r"(?:([0-9]+)\.)?([0-9]+):([0-9]{2}|[0-9](?=:))(?::([0-9]+(?:[.,][0-9]*)?))?")
_STARTS = "arrival|arrived|start|started"


def take_times(table: Table, plain_unit: TimeUnit | None = None) -> tuple[Column, Timeline, Table]:
    """Return the column of times, what it holds, and the rest of the table.

    `plain_unit` is the unit of numbers that name none. Without it the unit must be evident.
    """
    if len(names := table.hints.time_column) > 2:
        raise UsageError("--time-column takes one column, or a date column and a time column.")
    columns = [table.find(name, "--time-column") for name in names] or _time_columns(table)
    column, rest = _joined(table, columns), table.without(*columns)
    timeline = read_times(rest, column, plain_unit)
    if not timeline.zone and column.says("inter ?arrival|iat|delta|gap|since (last|previous)"):
        advice = "Add a column with its running sum, and name that with --time-column."
        raise table.refusal(column, f"is the time between messages. {advice}")
    if max(timeline.seconds) > LONGEST_SECONDS:
        raise too_long(table.name, " Check --time-unit." if column.kind is Kind.NUMBER else "")
    if column.kind is Kind.DATE and Kind.DATE in (c.kind for c in rest.columns) and not names:
        sentence = f"Several columns have dates. The times are taken from {column}."
        assumed = Assumption("time-column", sentence, "--time-column")
        timeline = replace(timeline, assumptions=[*timeline.assumptions, assumed])
    return column, timeline, rest


def _time_columns(table: Table) -> list[Column]:
    """Return the column of times, or one of dates and one of times of day."""
    lasts = "latency|duration|(response|processing|idle|wait) time"
    possible = [c for c in table.filled() if c.kind is Kind.DATE or not c.says(lasts)]
    if not possible:
        raise _no_time_column(table.name, table.columns)
    best, *others = sorted(possible, key=_rank)
    if best.kind is not Kind.DATE:
        return [best]
    has_clock = any(":" in _MIDNIGHT.sub("", cell) for cell in best.sample)
    if not has_clock and (clocks := list(filter(_is_time_of_day, others))):
        return [best, clocks[0]]
    # One date on every row is that of the export.
    if len(table.lines) > 1 and all(map(best.sample[0].__eq__, best)):
        return [next((column for column in others if is_time(column.name)), best)]
    return [best]


def _is_time_of_day(column: Column) -> bool:
    is_hour = column.kind is Kind.NUMBER and column.says("^(hour|hr|stunde)( of day)?$")
    return is_hour or (column.kind is Kind.CLOCK and column.role is not ColumnRole.WORK)


def _no_time_column(name: str, columns: Sequence[Column]) -> InputError:
    return InputError(
        f"{name} has no column known to hold times. Name it with --time-column, and its unit with "
        f"--time-unit. It has {listed(columns)}."
    )


def _rank(column: Column) -> tuple[bool, ...]:
    """Return a key that sorts the column most likely to hold the times of arrival first."""
    role = role_of(column.name)
    is_arrival = column.says(r"(enqueu|arriv|receiv|submit|creat|insert)\w*|queued|sent")
    is_arrival = is_arrival and role is not ColumnRole.OTHER
    is_named = is_time(column.name) or (is_arrival and role is not ColumnRole.ARRIVALS)
    return (
        column.kind is not Kind.DATE,
        column.kind is Kind.TEXT and not is_named,
        not (is_named or column.kind is Kind.CLOCK or column.says(_STARTS)),
        role is ColumnRole.WORK,
        column.says(r"end|ended|to|until|(finish|complet|process|expir|updat|ingest)\w*"),
        not is_arrival or column.says("time received"),
    )


def _joined(table: Table, columns: Sequence[Column]) -> Column:
    """Return one column with a time in every row."""
    for column in columns:
        if not (column.sample and all(column)):
            raise table.error(column, "" if column.sample else 0, "the time is missing.")
    if len(columns) == 1:
        return columns[0]
    days, clocks = columns
    form = "{} {}:00" if clocks.kind is Kind.NUMBER else "{} {}"
    joined = days.holding(map(form.format, (_MIDNIGHT.sub("", day) for day in days), clocks))
    return replace(joined, heading=f"{days.heading} {clocks.heading}")


def read_times(table: Table, column: Column, plain_unit: TimeUnit | None = None) -> Timeline:
    if column.kind is Kind.NUMBER:
        if table.hints.time_unit or not all(map(COMPACT.fullmatch, column)):
            return _from_numbers(table, column, plain_unit)
    if column.kind is Kind.DURATION:
        return timeline_of(durations(table, column), None)
    if column.kind is Kind.CLOCK and column.sample[0][-1].isdigit():
        return _undated(durations(table, column))
    seconds, first_day = read_stamps(table, column)
    if first_day.year == NO_YEAR:
        return _undated(seconds)
    if (offset := first_day.utcoffset()) is not None:
        return timeline_of(seconds, str(timezone(offset)))
    return zoned_timeline(table, column, seconds)


def durations(table: Table, column: Column) -> "array[float]":
    """Return cells such as 1m30s or 00:01:30 in seconds. An empty cell is NaN."""

    def parse(cell: str) -> float:
        if clock := _ELAPSED.fullmatch(cell):
            days, hours, minutes, rest = (float(n.replace(",", ".")) for n in clock.groups("0"))
            return days * _DAY + hours * 3600 + minutes * 60 + rest
        try:
            return parse_duration(cell) if cell else math.nan
        except UsageError:
            raise table.error(column, cell, NOT_A_TIME) from None

    return array("d", map(parse, column))


def _undated(seconds: "array[float]") -> Timeline:
    """Return times of day, which go on into the next day where they fall back by nearly a day."""
    steps = array("d", (b - a for a, b in pairwise(seconds)))
    longest = min(max(3600, max(steps, default=0)), _DAY / 4)
    falls = [step for step in steps if step < 0]
    if not falls or not all(0 < step + _DAY <= longest for step in falls):
        return timeline_of(seconds, None)
    assumed = Assumption("past-midnight", "The times have no date, and run past midnight.")
    onward = accumulate((step + _DAY if step < 0 else step for step in steps), initial=0.0)
    return timeline_of(array("d", onward), None, assumed)


def _from_numbers(table: Table, column: Column, plain_unit: TimeUnit | None) -> Timeline:
    """Return numbers as times, in the unit that their size, heading or spacing shows."""
    values = table.numbers(column, {}, largest=1e20)
    named, is_guess = table.hints.time_unit or unit_of(column.heading), False
    if unit := _unix_unit(table, column, values):
        timeline = timeline_of(scaled(values, unit), "UTC")
        held = f"{UNITS[unit].plural} since 1970"
    elif named in (None, "d") and _are_serials(values, named == "d" or column.says("date|datum")):
        # With fewer than nine decimals, a day's fraction does not hold milliseconds.
        digits = 3 if max(map(len, column.sample)) > 14 else 0
        wall = array("d", (round((day - _SERIAL_1970) * _DAY, digits) for day in values))
        timeline, held = zoned_timeline(table, column, wall), "a spreadsheet's dates"
    else:
        unit = named or plain_unit or _likely_unit(table, column, timeline_of(values, None))
        timeline, held = timeline_of(scaled(values, unit), None), UNITS[unit].plural
        if named or plain_unit:
            return timeline
        held += f", which spans {prose.duration(max(timeline.seconds))}"
        is_guess = True
    sentence = f"The times in {column} are read as {held}."
    assumed = [Assumption("time-unit", sentence, "--time-unit", is_guess), *timeline.assumptions]
    return timeline if table.hints.time_unit else replace(timeline, assumptions=assumed)


def _unix_unit(table: Table, column: Column, values: Sequence[float]) -> TimeUnit | None:
    lowest = min(values)
    for name, unit in UNITS.items():
        allowed = unit.seconds <= 1 and table.hints.time_unit in (None, name)
        if allowed and _EPOCH_SECONDS[0] <= lowest * unit.seconds < _EPOCH_SECONDS[1]:
            if "e" in column.sample[0].lower() and len(set(values)) < 3:
                raise table.error(column, 0, "the times were rounded when saved, as in 1.8E+12.")
            return name
    return None


def _are_serials(values: Sequence[float], are_days: bool) -> bool:
    low, high = min(values), max(values)
    is_within = _SERIAL_DAYS[0] < low and high < min(_SERIAL_DAYS[1], low + 367)
    return is_within and (are_days or any(value % 1 for value in values))


def _likely_unit(table: Table, column: Column, plain: Timeline) -> TimeUnit:
    is_named = is_time(column.name) or column.says(f"{_STARTS}|elapsed") or table.hints.time_column
    if not is_named and (column.name or not table.columns):
        raise _no_time_column(table.name, [column, *table.columns])
    if plain.rising[-1] > LONGEST_SECONDS * 1000:
        return "ms"  # It is too long in either unit, and is refused for that.
    if unit := _fitting_unit(table, plain):
        return unit
    raise table.refusal(column, "has times with no unit. Give --time-unit ms, s, min or h.")


def _fitting_unit(table: Table, plain: Timeline) -> TimeUnit | None:
    """Return seconds or milliseconds, if only one of them fits the steps and the span."""
    span, step = plain.rising[-1], median_low(plain.steps or [0]) / 1000
    if span > LONGEST_SECONDS and step >= 1:
        return "ms"
    counts = table.having(
        ColumnRole.ARRIVALS,
        ColumnRole.COUNT,
        ColumnRole.UNKNOWN,
        ColumnRole.GAUGE,
        ColumnRole.OUTCOME,
    )
    if counts and plain.interval:
        if step == 1:  # Rows numbered 0, 1, 2 may be seconds, minutes or hours.
            return None
        return "s" if step % 1000 else "ms"
    if span < _SURELY_SECONDS or (step < 100 and not all(map(float.is_integer, plain.seconds))):
        return "s"
    # Calls to a model are not recorded minutes apart, for weeks.
    are_far_apart = step >= (100 if span > 7 * _DAY else 1000)
    return (
        "ms"
        if are_far_apart and table.having(ColumnRole.PROMPT, ColumnRole.OUTPUT, ColumnRole.TOKENS)
        else None
    )


def scaled(values: "array[float]", unit: TimeUnit) -> "array[float]":
    """Return the values in seconds. Dividing by 1,000 is exact, unlike multiplying by 0.001."""
    if (size := UNITS[unit].seconds) < 1:
        return array("d", map(truediv, values, repeat(round(1 / size))))
    return array("d", map(mul, values, repeat(size)))
