"""Reads a column of dates and times, in any common spelling."""

import re
from array import array
from collections.abc import Iterable
from datetime import datetime, timezone
from functools import lru_cache
from operator import add

from ..definition.errors import InputError
from ..definition.units import LONGEST_SECONDS
from .hints import DateOrder
from .intervals import too_long
from .tables import Column, Kind, Table, kind_of

NOT_A_TIME = "this is not a time. Write it as 2027-01-04T09:00:00Z, 09:00:00 or 90s."
# It stands in where the cells give no year. It is a leap year, so that 29 February is a date.
NO_YEAR = 1904
COMPACT = re.compile(
    r"((?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01]))"
    r"[T ]?([01][0-9]|2[0-3])?([0-5][0-9])?([0-5][0-9](?:\.[0-9]+)?)?(Z?|[-+][0-9:]+)"
)
# Each splits a cell into its day, hour, minute, second, and what follows them.
_SPELLINGS = (
    re.compile(r"(?a)([^:]*[ T]|)(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+|))|)(?![\d.:])(.*)"),
    re.compile(r"\[?([0-9]+/[A-Za-z]+/[0-9]{4}):([0-9]+):([0-9]+):([0-9]+)([^\]]*)\]?"),  # Apache
    re.compile(r"(.*[0-9]{4}) ([0-9]{1,2})\.([0-5][0-9])(?:\.([0-5][0-9]))?()"),
    COMPACT,
)
_NUMERIC_DATE = re.compile(r"(?<![0-9./:-])([0-9]{1,2})([./-]) ?([0-9]{1,2})(?:\2 ?[0-9]{2}| )")
# dateutil takes UTC+2 as POSIX does, for two hours behind, and fails at +0200 CEST.
_BESIDE_OFFSET = r"(?:UTC|GMT) ?(?=[-+][0-9])|(?<= [-+][0-9]{4}) [A-Z]+$|(?<=[-+][0-9]{4}) \(.*"


def read_stamps(table: Table, column: Column) -> tuple["array[float]", datetime]:
    """Return the seconds since 1970, by the wall clock if there is no offset, and the first day."""
    first_rows, like, offsets = _half_days(column)
    order = table.hints.date_order or _date_order(table, column, first_rows)
    starts, first = dict[int, float](), None
    for text, row in first_rows.items():
        try:
            moment = _parse(text, order, allow_zone_name=bool(table.hints.time_zone))
            _require_alike(moment, first := first or moment)
        except InputError as error:
            raise table.error(column, row, str(error)) from None
        except (ValueError, OverflowError):
            raise table.error(column, row, NOT_A_TIME) from None
        starts[row] = moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
        if abs(starts[row] - starts[0]) > LONGEST_SECONDS + 86400:
            raise too_long(table.name, " Check --date-order." if order else "")
    assert first
    return array("d", map(add, map(starts.__getitem__, like), offsets)), first


def _half_days(column: Column) -> tuple[dict[str, int], "array[int]", "array[float]"]:
    """Split each time into the midnight or noon before it, and the seconds since then.

    dateutil is slow, and this leaves it two texts for a day. Return the first row of each text,
    that row for every row, and the seconds.
    """
    first_rows, like, offsets = dict[str, int](), array("I"), array("d")

    @lru_cache(1024)
    def hour_of(day: str, hour: str, rest: str) -> tuple[int, int]:
        half, hours = divmod(int(hour or 0), 12)
        text = f"{day.removesuffix('T').rstrip()} {half * 12:02}:00:00{rest}"
        return first_rows.setdefault(text, len(like)), hours * 3600

    split = next((s for s in _SPELLINGS if s.fullmatch(column.sample[0])), _SPELLINGS[0]).fullmatch
    for cell in column:
        if parts := split(cell):
            day, hour, minute, second, rest = parts.groups("")
            row, later = hour_of(day, hour, rest)
            offsets.append(later + int(minute or 0) * 60 + float(second.replace(",", ".") or 0))
        else:
            row = first_rows.setdefault(cell, len(like))
            offsets.append(0)
        like.append(row)
    return first_rows, like, offsets


def _parse(text: str, order: DateOrder | None, allow_zone_name: bool) -> datetime:
    from dateutil.parser import parse

    def offset_of(zone_name: str | None, offset: int | None) -> int | None:
        # Left to itself, dateutil would take a name such as CST from this machine's settings.
        if zone_name and offset is None and not allow_zone_name:
            raise InputError("the zone's short name is ambiguous. Give --time-zone.")
        return offset

    # dateutil takes a lone number for a day, and swaps a day and a month that make no date.
    is_whole = kind_of(text) is Kind.DATE or re.search("[0-9]:[0-9]", text)
    date = _NUMERIC_DATE.search(text)
    if not is_whole or (date and order != "ymd" and int(date[3 if order == "dmy" else 1]) > 12):
        raise ValueError(text)
    moment: datetime = parse(
        re.sub(_BESIDE_OFFSET, "", text),
        default=datetime(NO_YEAR, 1, 1),
        dayfirst=bool(date) and order == "dmy",
        yearfirst=order == "ymd",
        tzinfos=offset_of,
    )
    return moment


def _require_alike(moment: datetime, first: datetime) -> None:
    if bool(moment.tzinfo) != bool(first.tzinfo):
        raise InputError("some times have a time zone and some do not.")
    if (moment.year == NO_YEAR) != (first.year == NO_YEAR):
        raise InputError(NOT_A_TIME)


def _date_order(table: Table, column: Column, texts: Iterable[str]) -> DateOrder | None:
    """Return the order of dates such as 24/01/2027, if the column has any."""
    matches = filter(None, map(_NUMERIC_DATE.search, texts))
    if not (dates := {(int(match[1]), match[2], int(match[3])) for match in matches}):
        return None
    if any(first > 12 for first, _, _ in dates):
        return "dmy"
    if any(second > 12 for _, _, second in dates):
        return "mdy"
    if all(mark == "." or first == second for first, mark, second in dates):
        return "dmy"
    problem = "the date could be day/month or month/day. Give --date-order dmy or mdy."
    raise table.error(column, 0, problem)
