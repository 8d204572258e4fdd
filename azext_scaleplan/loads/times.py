"""Finds and reads a table's times: numbers, durations, clock times or timestamps."""

import heapq
import math
import re
from array import array
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import timezone
from itertools import islice, pairwise
from operator import le
from zoneinfo import ZoneInfo

from ..definition.assumptions import Assumption
from ..definition.errors import InputError, UsageError
from ..definition.units import parse_duration
from .headings import UNITS, Role, is_time, role_of, says, unit_of
from .hints import TimeUnit
from .tables import Kind, Table
from .timestamps import COMPACT, Stamps, read_stamps
from .zones import in_utc, stated_zone

_DAY = 86400
_EPOCH_SECONDS = (6e8, 1e10)  # 1989 to 2286
_SERIAL_DAYS = (32874, 55000)  # 1990 to 2050, in a spreadsheet's days since 1899-12-30
_SERIAL_1970 = 25569
_MIDNIGHT = re.compile("[ T]0?0:00(:00)?$")
# [days.]hours:minutes[:seconds], as a clock or a .NET TimeSpan shows it.
_ELAPSED = re.compile(
    r"(?:([0-9]+)\.)?([0-9]+):([0-9]{2}|[0-9]+(?=:))(?::([0-9]{1,2}(?:[.,][0-9]*)?))?"
)
_SORTED_ROWS = 20_000


@dataclass(frozen=True)
class Times:
    seconds: "array[float]"
    # The zone that they were read in, if they have dates and so count from 1970.
    zone: str | None = None
    # Whether the file or the user gave the zone, or for plain numbers the unit.
    certain: bool = True
    assumptions: Sequence[Assumption] = ()


def time_columns(table: Table, taken: Collection[int] = ()) -> list[int]:
    """Return the column of times, or one of dates and one of times of day."""
    if len(table.hints.time_column) > 2:
        raise UsageError("--time-column takes one column, or a date column and a time column.")
    if table.hints.time_column:
        return [table.find(name, "--time-column") for name in table.hints.time_column]
    free = [column for column in table.filled_columns(taken) if not _is_duration(table, column)]
    if not free:
        raise no_time_column(table)
    best, *others = sorted(free, key=lambda column: _rank(table, column))
    return _beside_dates(table, best, others) if table.columns[best].kind is Kind.DATE else [best]


def no_time_column(table: Table) -> InputError:
    return InputError(
        f"{table.name} has no column known to hold times. Name it with --time-column, and its "
        f"unit with --time-unit. It has {table.labels(range(len(table.header)))}."
    )


def _is_duration(table: Table, column: int) -> bool:
    named = says(table.header[column], "latency|duration|(response|processing|idle|wait) time")
    return named and table.columns[column].kind is not Kind.DATE


def _rank(table: Table, column: int) -> tuple[bool, ...]:
    """Return a key that sorts the column most likely to hold the times of arrival first."""
    heading, kind = table.header[column], table.columns[column].kind
    arrival = says(heading, r"(enqueu|arriv|receiv|submit|creat|insert)\w*|queued|sent")
    arrival = arrival and role_of(heading) is not Role.OTHER
    named = is_time(heading) or (arrival and role_of(heading) is not Role.ARRIVALS)
    return (
        kind is not Kind.DATE,
        kind is Kind.TEXT and not named,
        not (named or kind is Kind.CLOCK or says(heading, "arrival|arrived|start|started")),
        role_of(heading) is Role.WORK,
        says(heading, r"end|ended|to|until|(finish|complet|process|expir|updat|ingest)\w*"),
        not arrival or says(heading, "time received"),
    )


def _beside_dates(table: Table, dates: int, others: Sequence[int]) -> list[int]:
    cells = table.columns[dates]
    if not any(":" in _MIDNIGHT.sub("", cell) for cell in cells.sample):
        for column in others:
            kind, heading = table.columns[column].kind, table.header[column]
            is_hour = kind is Kind.NUMBER and says(heading, "^(hour|hr|stunde)( of day)?$")
            if is_hour or (kind is Kind.CLOCK and role_of(heading) is not Role.WORK):
                return [dates, column]
    # One date on every row is that of the export.
    if len(table.lines) > 1 and all(map(cells.sample[0].__eq__, cells)):
        return [next(filter(lambda column: is_time(table.header[column]), others), dates)]
    return [dates]


def read_times(table: Table, columns: Sequence[int]) -> Times:
    for column in columns:
        cells = table.columns[column]
        if not (cells.sample and all(cells)):
            raise table.error(
                cells.row_of("") if cells.sample else 0, column, "the time is missing."
            )
    table, column = _joined(table, columns), columns[0]
    cells = table.columns[column]
    if cells.kind is Kind.NUMBER:
        if table.hints.time_unit or not all(map(COMPACT.fullmatch, cells)):
            return _counted(table, column)
    if cells.kind is Kind.DURATION:
        return Times(durations(table, column))
    if cells.kind is Kind.CLOCK and cells.sample[0][-1].isdigit():
        return _undated(durations(table, column))
    stamps = read_stamps(table, column)
    return _dated(stamps, table, columns) if stamps.dated else _undated(stamps.seconds)


def _joined(table: Table, columns: Sequence[int]) -> Table:
    """Return the table with the times of day of a second column added to the dates of the first."""
    if len(columns) == 1:
        return table
    days, clocks = (table.columns[column] for column in columns)
    form = "{} {}:00" if clocks.kind is Kind.NUMBER else "{} {}"
    bare_days = (_MIDNIGHT.sub("", day) for day in days)
    return table.with_column(columns[0], map(form.format, bare_days, clocks))


def durations(table: Table, column: int) -> "array[float]":
    """Return cells such as 1m30s or 00:01:30 in seconds. An empty cell is NaN."""
    seconds = array("d")
    for cell in table.columns[column]:
        if clock := _ELAPSED.fullmatch(cell):
            days, hours, minutes, rest = (float(n.replace(",", ".")) for n in clock.groups("0"))
            seconds.append(days * _DAY + hours * 3600 + minutes * 60 + rest)
            continue
        try:
            seconds.append(parse_duration(cell) if cell else math.nan)
        except UsageError:
            problem = "this is not a time. Write it as 09:00:00, 90s or 2027-01-04T09:00:00Z."
            raise table.error(len(seconds), column, problem) from None
    return seconds


def _undated(seconds: "array[float]") -> Times:
    """Return times of day, which go on into the next day where they fall back by nearly a day."""
    longest = max((b - a for a, b in pairwise(seconds)), default=0)
    falls = [row for row, (a, b) in enumerate(pairwise(seconds), 1) if b < a]
    steps = [seconds[row] + _DAY - seconds[row - 1] for row in falls]
    if not falls or not all(0 < step <= min(max(longest, 3600), _DAY / 4) for step in steps):
        return Times(seconds)
    for days, (start, end) in enumerate(pairwise([*falls, len(seconds)]), 1):
        for row in range(start, end):
            seconds[row] += days * _DAY
    assumed = Assumption("past-midnight", "The times have no date, and run past midnight.")
    return Times(seconds, assumptions=[assumed])


def _dated(stamps: Stamps, table: Table, columns: Sequence[int]) -> Times:
    if stamps.offset is not None:
        return Times(stamps.seconds, str(timezone(stamps.offset)))
    stated, default = stated_zone(table, columns), table.hints.default_zone
    zone = stated or (ZoneInfo(default) if default else None)
    if zone is None or str(zone) == "UTC":
        return Times(stamps.seconds, "UTC", certain=zone is not None)
    seconds, assumed = in_utc(stamps.seconds, zone, table, columns[0])
    if not stated:
        sentence = (
            f"{table.name} names no time zone, so its times are in {zone}, as the cron rule is."
        )
        assumed.append(Assumption("file-zone", sentence, "--time-zone", important=True))
    return Times(seconds, str(zone), assumptions=assumed)


def _counted(table: Table, column: int) -> Times:
    """Return plain numbers as times, in the unit that their size or their heading shows."""
    values = table.numbers(column, {}, largest=1e20)
    named = table.hints.time_unit or unit_of(table.heading(column))
    if unit := _unix_unit(table, column, values):
        times, meaning = Times(scaled(values, unit), "UTC"), f"{UNITS[unit].plural} since 1970"
    elif _are_serials(values, table.heading(column), named):
        # With fewer than nine decimals, a day's fraction does not hold milliseconds.
        digits = 3 if max(map(len, table.columns[column].sample)) > 14 else 0
        wall = array("d", (round((day - _SERIAL_1970) * _DAY, digits) for day in values))
        times, meaning = _dated(Stamps(wall, None), table, [column]), "a spreadsheet's dates"
    elif named:
        times, meaning = Times(scaled(values, named)), UNITS[named].plural
    else:
        return Times(values, certain=False)
    if table.hints.time_unit:
        return times
    sentence = f"The numbers in {table.label(column)} are {meaning}."
    assumed = Assumption("time-unit", sentence, "--time-unit")
    return replace(times, assumptions=[assumed, *times.assumptions])


def _unix_unit(table: Table, column: int, values: Sequence[float]) -> TimeUnit | None:
    lowest = min(values)
    for name, unit in UNITS.items():
        allowed = unit.seconds <= 1 and table.hints.time_unit in (None, name)
        if allowed and _EPOCH_SECONDS[0] <= lowest * unit.seconds < _EPOCH_SECONDS[1]:
            if "e" in table.columns[column].sample[0].lower() and len(set(values)) < 3:
                raise table.error(0, column, "the times were rounded when saved, as in 1.8E+12.")
            return name
    return None


def _are_serials(values: Sequence[float], heading: str, unit: TimeUnit | None) -> bool:
    low, high = min(values), max(values)
    if unit not in (None, "d") or not _SERIAL_DAYS[0] < low <= high < _SERIAL_DAYS[1]:
        return False
    are_days = unit == "d" or says(heading, "date|datum") or any(value % 1 for value in values)
    return are_days and high < low + 367


def scaled(values: "array[float]", unit: TimeUnit) -> "array[float]":
    """Return the values in seconds. Dividing by 1,000 is exact, unlike multiplying by 0.001."""
    size = UNITS[unit].seconds
    scale = size.__mul__ if size >= 1 else float(round(1 / size)).__rtruediv__
    return array("d", map(scale, values))


def rising_order(seconds: Sequence[float]) -> Sequence[int]:
    """Return the rows from the earliest to the latest."""
    rows, key = range(len(seconds)), seconds.__getitem__
    if all(map(le, seconds, islice(seconds, 1, None))):
        return rows
    # They are sorted in blocks, since one sort of a million rows would take 70 MB.
    blocks = (rows[start : start + _SORTED_ROWS] for start in rows[::_SORTED_ROWS])
    return array("I", heapq.merge(*(array("I", sorted(b, key=key)) for b in blocks), key=key))


def of_rows(values: "array[float]", rows: Sequence[int]) -> "array[float]":
    """Return the values of these rows, in their order."""
    return values if rows == range(len(values)) else array("d", map(values.__getitem__, rows))
