"""Finds and reads a table's times: numbers, durations, clock times or timestamps."""

import re
from array import array
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import timezone
from itertools import pairwise
from zoneinfo import ZoneInfo

from ..definition.assumptions import Assumption
from ..definition.errors import UsageError
from ..definition.units import parse_duration
from .cells import CLOCK, DATE, DURATION, NUMBER, TEXT
from .headings import Role, is_time, role_of, says, unit_of
from .hints import UNIT_NAMES, UNITS
from .numerals import numbers
from .tables import Table
from .timestamps import COMPACT, Stamps, read_stamps
from .zones import in_utc, stated_zone

_DAY = 86400
_EPOCH_SECONDS = (6e8, 1e10)  # 1989 to 2286
_SERIAL_DAYS = (32874, 55000)  # 1990 to 2050, in a spreadsheet's days since 1899-12-30
_SERIAL_1970 = 25569
# [days.]hours:minutes[:seconds], as a clock or a .NET TimeSpan shows it.
_ELAPSED = re.compile(
    r"(?:([0-9]+)\.)?([0-9]+):([0-9]{2}|[0-9]+(?=:))(?::([0-9]{1,2}(?:[.,][0-9]*)?))?"
)


@dataclass(frozen=True)
class Times:
    seconds: "array[float]"
    # The zone that they were read in, if they have dates and so count from 1970.
    zone: str | None = None
    # Whether the file or the user gave the zone, or for plain numbers the unit.
    certain: bool = True
    notes: Sequence[Assumption] = ()


def time_columns(table: Table, taken: Collection[int] = ()) -> list[int]:
    """The column of times, or one of dates and one of times of day."""
    if len(table.hints.time_column) > 2:
        raise UsageError("--time-column takes one column, or a date column and a time column.")
    if table.hints.time_column:
        return [table.find(name, "--time-column") for name in table.hints.time_column]
    free = [index for index, cells in enumerate(table.columns) if cells.kind and index not in taken]
    if not free:
        raise table.error(0, 0, "there is no time column.")
    best = min(free, key=lambda index: _rank(table, index))
    cells = table.columns[best]
    if cells.kind == DATE and all(re.search("^[^:]*$|[ T]0?0:00(:00)?$", c) for c in cells.sample):
        for index in free:
            kind, heading = table.columns[index].kind, table.header[index]
            if kind == CLOCK and role_of(heading) != Role.WORK:
                return [best, index]
            if kind == NUMBER and says(heading, "^(hour|hr|stunde)( of day)?$"):
                return [best, index]
    # One date on every row is that of the export.
    others = [index for index in free if index != best and is_time(table.header[index])]
    if cells.kind == DATE and others and len(table.lines) > 1 and cells.is_all(cells.sample[0]):
        return [min(others, key=lambda index: _rank(table, index))]
    return [best]


def _rank(table: Table, column: int) -> tuple[bool, ...]:
    heading, kind = table.header[column], table.columns[column].kind
    arrival = says(heading, r"(enqueu|arriv|receiv|submit|creat|insert)\w*|queued|sent")
    named = is_time(heading) or (arrival and role_of(heading) != Role.ARRIVALS)
    return (
        kind != DATE,
        kind == TEXT and not named,
        not (named or kind == CLOCK or says(heading, "arrival|arrived|start|started")),
        role_of(heading) == Role.WORK,
        says(heading, r"end|ended|to|until|(finish|complet|process|expir|updat|ingest)\w*"),
        not arrival or says(heading, "time received"),
    )


def read_times(table: Table, columns: Sequence[int]) -> Times:
    column = columns[0]
    for index in columns:
        if not table.columns[index].sample:
            raise table.error(0, index, "the time is missing.")
        if not all(table.columns[index]):
            raise table.error(table.columns[index].row_of(""), index, "the time is missing.")
    if len(columns) > 1:
        days, clocks = (table.columns[index] for index in columns)
        minutes = ":00" if clocks.kind == NUMBER else ""
        joined = (
            f"{re.sub('[ T]0?0:00(:00)?$', '', day)} {clock}{minutes}"
            for day, clock in zip(days, clocks, strict=True)
        )
        table = table.with_column(column, joined)
    cells = table.columns[column]
    compact = all(map(COMPACT.fullmatch, cells.sample)) and not table.hints.time_unit
    if cells.kind == NUMBER and not (compact and all(map(COMPACT.fullmatch, cells))):
        return _counted(table, column)
    if cells.kind == DURATION:
        return Times(durations(table, column))
    if cells.kind == CLOCK and cells.sample[0][-1].isdigit():
        return _undated(durations(table, column))
    stamps = read_stamps(table, column)
    return _dated(stamps, table, columns) if stamps.dated else _undated(stamps.seconds)


def durations(table: Table, column: int) -> "array[float]":
    """Cells such as 1m30s or 00:01:30, in seconds. An empty cell is NaN."""
    seconds = array("d")
    for cell in table.columns[column]:
        if clock := _ELAPSED.fullmatch(cell):
            days, hours, minutes, rest = (float(n.replace(",", ".")) for n in clock.groups("0"))
            seconds.append(days * _DAY + hours * 3600 + minutes * 60 + rest)
            continue
        try:
            seconds.append(parse_duration(cell) if cell else float("nan"))
        except UsageError:
            problem = "this is not a time. Write it as 09:00:00, 90s or 2027-01-04T09:00:00Z."
            raise table.error(len(seconds), column, problem) from None
    return seconds


def _undated(seconds: "array[float]") -> Times:
    """Times of day that rise, but for a short step over midnight, go on into the next day."""
    longest = max((b - a for a, b in pairwise(seconds)), default=0)
    falls = [row for row, (a, b) in enumerate(pairwise(seconds), 1) if b < a]
    if falls and all(
        0 < seconds[row] + _DAY - seconds[row - 1] <= min(max(longest, 3600), _DAY / 4)
        for row in falls
    ):
        for days, (start, end) in enumerate(pairwise([*falls, len(seconds)]), 1):
            for row in range(start, end):
                seconds[row] += days * _DAY
        return Times(
            seconds,
            notes=[
                Assumption("past-midnight", "The times have no date, and run past midnight.", None)
            ],
        )
    return Times(seconds)


def _dated(stamps: Stamps, table: Table, columns: Sequence[int]) -> Times:
    if stamps.offset is not None:
        return Times(stamps.seconds, str(timezone(stamps.offset)))
    hints, notes = table.hints, list[Assumption]()
    zone = stated_zone(table, columns[0]) or stated_zone(table, columns[-1])
    if zone is None and (name := hints.time_zone or hints.default_zone):
        zone = ZoneInfo(name)
    if zone is None or str(zone) == "UTC":
        return Times(stamps.seconds, "UTC", certain=zone is not None)
    return Times(in_utc(stamps.seconds, zone, table, columns[0], notes), str(zone), notes=notes)


def _counted(table: Table, column: int) -> Times:
    values = numbers(table, column, largest=1e20)
    low, high = min(values), max(values)
    heading, given = table.heading(column), table.hints.time_unit

    def noted(times: Times, meaning: str) -> Times:
        note = Assumption(
            "time-unit", f"The numbers in {table.label(column)} are {meaning}.", "--time-unit"
        )
        return times if given else replace(times, notes=[note, *times.notes])

    for unit in [given] if given else ["s", "ms", "us", "ns"]:
        if _EPOCH_SECONDS[0] <= low * UNITS[unit] < _EPOCH_SECONDS[1] and unit != "d":
            if re.search(r"[eE]", table.columns[column].sample[0]) and len(set(values)) < 3:
                raise table.error(0, column, "the times were rounded when saved, as in 1.8E+12.")
            return noted(Times(scaled(values, unit), "UTC"), f"{UNIT_NAMES[unit]} since 1970")
    named = given or unit_of(heading)
    if named in (None, "d") and _SERIAL_DAYS[0] < low <= high < min(low + 367, _SERIAL_DAYS[1]):
        if named or says(heading, "date|datum") or any(value % 1 for value in values):
            # With fewer than nine decimals, a day's fraction does not hold milliseconds.
            digits = 3 if max(map(len, table.columns[column].sample)) > 14 else 0
            wall = array("d", (round((day - _SERIAL_1970) * _DAY, digits) for day in values))
            return noted(_dated(Stamps(wall, None), table, [column]), "a spreadsheet's dates")
    if named:
        return noted(Times(scaled(values, named)), UNIT_NAMES[named])
    return Times(values, certain=False)


def scaled(values: "array[float]", unit: str) -> "array[float]":
    """In seconds."""
    size = UNITS[unit]
    return array(
        "d", map(size.__mul__ if size >= 1 else float(round(1 / size)).__rtruediv__, values)
    )
