"""Reads a column of dates and times, in any common spelling."""

import re
from array import array
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from ..definition.errors import InputError
from ..definition.units import LONGEST_SECONDS
from .hints import DateOrder
from .tables import Column, Table

UNIX_EPOCH = datetime(1970, 1, 1)
_COMPACT_DATE = r"(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])"
COMPACT = re.compile(_COMPACT_DATE + r"([01][0-9]|2[0-3])?([0-5][0-9]){0,2}")

# The text up to the hour, the minutes, the seconds, and what follows them.
_PARTS = re.compile(r"([^:]*):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?(?![0-9.:])(.*)")
_DAY_AND_HOUR = re.compile(r"(.*[ T])([01]?[0-9]|2[0-3])")
# A day, an hour, minutes, seconds and the rest: in a web server's log, in digits alone, with dots.
_OTHER_SPELLINGS = (
    r"\[?([0-9]+/[A-Za-z]+/[0-9]{4}):([0-9]+):([0-9]+):([0-9]+)([^\]]*)\]?",
    rf"({_COMPACT_DATE})T?([0-9]{{2}})?([0-9]{{2}})?([0-9]{{2}})?([^:]*(?::[0-9]{{2}})?)",
    r"(.*[0-9]{4}) ([0-9]{1,2})\.([0-9]{2})(?:\.([0-9]{2}))?()",
)
_NUMERIC_DATE = re.compile(r"(?<![0-9./:-])([0-9]{1,2})([./-]) ?([0-9]{1,2})(?:\2 ?[0-9]{2}| )")
# It stands in where the cells give no year. It is a leap year, so that 29 February is a date.
_NO_YEAR = datetime(1904, 1, 1)


class Stamps(NamedTuple):
    # Since 1970: in UTC if the cells have an offset, and else as the wall clock showed them.
    seconds: "array[float]"
    offset: timedelta | None
    dated: bool = True


def too_long(name: str, advice: str = "") -> InputError:
    return InputError(f"{name} spans more than the limit of 366 days.{advice}")


def read_stamps(table: Table, column: int) -> Stamps:
    """Return the column's times. dateutil is slow, so it parses each day once for all its rows."""
    from dateutil import parser

    order = table.hints.date_order or _date_order(table, column)
    seconds, moments = array("d"), list[datetime]()

    def offset_of(zone_name: str | None, offset: int | None) -> int | None:
        # Left to itself, dateutil would take a name such as CST from this machine's settings.
        if zone_name and offset is None and not table.hints.time_zone:
            problem = "the zone's short name is ambiguous. Give --time-zone."
            raise table.error(len(seconds), column, problem)
        return offset

    @cache
    def hour_since_1970(text: str, rest: str) -> float:
        if (day := _DAY_AND_HOUR.fullmatch(text)) and not re.search(r"(?i)[ap]\.?m", rest):
            return since_1970(f"{day[1]}00:00:00{rest}") + int(day[2]) * 3600
        return since_1970(f"{text}:00:00{rest}")

    @cache
    def since_1970(text: str) -> float:
        moment: datetime = parser.parse(
            # dateutil takes UTC+2 as POSIX does, for two hours behind, and fails at +0200 CEST.
            re.sub(
                r"(?:UTC|GMT) ?(?=[-+][0-9])|(?<= [-+][0-9]{4}) [A-Z]+$|(?<=[-+][0-9]{4}) \(.*",
                "",
                text,
            ),
            default=_NO_YEAR,
            dayfirst=_is_day_first(text, order),
            yearfirst=order == "ymd",
            tzinfos=offset_of,
        )
        moments.append(moment)
        if bool(moment.tzinfo) != bool(moments[0].tzinfo):
            raise table.error(len(seconds), column, "some times have a time zone and some do not.")
        if (moment.year == _NO_YEAR.year) != (moments[0].year == _NO_YEAR.year):
            raise ValueError(text)
        if abs((moment - moments[0]).total_seconds()) > LONGEST_SECONDS + 86400:
            raise too_long(table.name, " Check --date-order." if order else "")
        return moment.timestamp() if moment.tzinfo else (moment - UNIX_EPOCH).total_seconds()

    split, add = _PARTS.fullmatch, seconds.append
    try:
        for cell in _with_colons(table.columns[column]):
            if parts := split(cell):
                hour, minute, second, rest = parts.groups("0")
                add(
                    hour_since_1970(hour, rest) + int(minute) * 60 + float(second.replace(",", "."))
                )
            else:
                add(since_1970(cell))
    except (ValueError, OverflowError):
        problem = "this is not a time. Write it as 2027-01-04T09:00:00Z, or in seconds."
        raise table.error(len(seconds), column, problem) from None
    return Stamps(seconds, moments[0].utcoffset(), moments[0].year != _NO_YEAR.year)


def _with_colons(cells: Column) -> Iterable[str]:
    def respelled(found: re.Match[str]) -> str:
        return "{} {}:{}:{}{}".format(*found.groups("00"))

    for spelling in _OTHER_SPELLINGS:
        if not _PARTS.fullmatch(cells.sample[0]) and re.fullmatch(spelling, cells.sample[0]):
            return (re.sub(f"^{spelling}$", respelled, cell) for cell in cells)
    return cells


def _is_day_first(text: str, order: DateOrder | None) -> bool:
    """Return whether the text begins with a day in digits, or raise where dateutil would guess."""
    date = _NUMERIC_DATE.search(text)
    # dateutil takes a lone number for a day, and swaps a day and a month that make no date.
    is_whole = re.search(r"[0-9]:[0-9]|[0-9]\w*[-./ ,]+\S+[-./ ][0-9]|[0-9],? [0-9]{4}", text)
    if not is_whole or (date and order != "ymd" and int(date[3 if order == "dmy" else 1]) > 12):
        raise ValueError(text)
    return bool(date) and order == "dmy"


def _date_order(table: Table, column: int) -> DateOrder | None:
    cells = table.columns[column]
    if not any(map(_NUMERIC_DATE.search, cells.sample)):
        return None
    matches = filter(None, map(_NUMERIC_DATE.search, {cell.partition(":")[0] for cell in cells}))
    dates = {(int(match[1]), match[2], int(match[3])) for match in matches}
    if any(first > 12 for first, _, _ in dates):
        return "dmy"
    if any(second > 12 for _, _, second in dates):
        return "mdy"
    if all(mark == "." or first == second for first, mark, second in dates):
        return "dmy"
    problem = "the date could be day/month or month/day. Give --date-order dmy or mdy."
    raise table.error(0, column, problem)
