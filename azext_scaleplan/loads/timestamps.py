"""Reads a column of dates and times, in any common spelling."""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from ..definition.errors import InputError
from ..definition.units import LONGEST_SECONDS
from .tables import Table

UNIX_EPOCH = datetime(1970, 1, 1)

_COMPACT_DATE = r"((?:19|20)[0-9]{2})(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])"
COMPACT = re.compile(_COMPACT_DATE + r"([01][0-9]|2[0-3])?([0-5][0-9]){0,2}")

# Up to the hour, the minutes, the seconds, and what follows them.
_PARTS = re.compile(r"([^:]*):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?(?![0-9.:])(.*)")
_NUMERIC_DATE = re.compile(r"(?<![0-9./:-])([0-9]{1,2})([./-]) ?([0-9]{1,2})(?:\2 ?[0-9]{2}| )")
_RESPELLINGS = (
    (r"^\[?([0-9]+/[A-Za-z]+/[0-9]{4}):([^\]]*)\]?", r"\1 \2"),  # A web server's log.
    (rf"^{_COMPACT_DATE}T?([0-9]{{2}})([0-9]{{2}})([0-9]{{2}})", r"\1-\2-\3 \4:\5:\6"),
    (rf"^{_COMPACT_DATE}T?([0-9]{{2}})([0-9]{{2}})(?![0-9])", r"\1-\2-\3 \4:\5"),
    (rf"^{_COMPACT_DATE}([0-9]{{2}})$", r"\1-\2-\3 \4:00"),
    (rf"^{_COMPACT_DATE}(?![0-9])", r"\1-\2-\3"),
    (r"(?<=[0-9]{4}) ([0-9]{1,2})\.([0-9]{2})\.([0-9]{2})$", r" \1:\2:\3"),
    (r"(?<=[0-9]{4}) ([0-9]{1,2})\.([0-9]{2})$", r" \1:\2"),
)
# Stands in where the cells give no year. It is a leap year, so that 29 February is a date.
_NO_YEAR = datetime(1904, 1, 1)


@dataclass(frozen=True)
class Stamps:
    # Since 1970: in UTC if the cells have an offset, and else as the wall clock showed them.
    seconds: "array[float]"
    offset: timedelta | None
    dated: bool = True


class _UnknownZoneError(Exception):
    pass


def too_long(name: str, advice: str = "") -> InputError:
    return InputError(f"{name} spans more than the limit of 366 days.{advice}")


def read_stamps(table: Table, column: int) -> Stamps:
    """The date and hour are parsed once for all the rows that share them."""
    hours = _Hours(table, column)
    seconds = array("d")
    split, add = _PARTS.fullmatch, seconds.append
    try:
        for cell in _respelled(table.columns[column], table.columns[column].sample[0]):
            if parts := split(cell):
                hour, minute, second, rest = parts.groups("0")
                add(hours[hour, rest] + int(minute) * 60 + float(second.replace(",", ".")))
            else:
                add(hours[cell, None])
    except (ValueError, OverflowError):
        problem = "this is not a time. Write it as 2027-01-04T09:00:00Z, or in seconds."
        raise table.error(len(seconds), column, problem) from None
    except _UnknownZoneError as error:
        raise table.error(len(seconds), column, str(error)) from None
    return Stamps(seconds, hours.first.utcoffset(), hours.first.year != _NO_YEAR.year)


def _respelled(cells: Iterable[str], first: str) -> Iterator[str]:
    for pattern, replacement in _RESPELLINGS:
        if re.search(pattern, first):
            return (re.sub(pattern, replacement, cell) for cell in cells)
    return iter(cells)


class _Hours(dict[tuple[str, str | None], float]):
    """Seconds since 1970, by the text before a time's minutes and the text after its seconds."""

    def __init__(self, table: Table, column: int) -> None:
        self._table = table
        self._order = table.hints.date_order or _date_order(table, column)
        self.first = _NO_YEAR

    def __missing__(self, key: tuple[str, str | None]) -> float:
        hour, rest = key
        moment = self._parse(hour if rest is None else f"{hour}:00:00{rest}")
        if not self:
            self.first = moment
        if bool(moment.tzinfo) != bool(self.first.tzinfo):
            raise _UnknownZoneError("some times have a time zone and some do not.")
        if (moment.year == _NO_YEAR.year) != (self.first.year == _NO_YEAR.year):
            raise ValueError
        if abs((moment - self.first).total_seconds()) > LONGEST_SECONDS + 86400:
            raise too_long(self._table.name, " Check --date-order." if self._order else "")
        self[key] = moment.timestamp() if moment.tzinfo else (moment - UNIX_EPOCH).total_seconds()
        return self[key]

    def _parse(self, text: str) -> datetime:
        if not re.search(r"[0-9]:[0-9]|[0-9]\w*[-./ ,]+\S+[-./ ][0-9]|[0-9],? [0-9]{4}", text):
            raise ValueError
        if re.fullmatch(r"[0-9-]{10}[T ][0-9:]{8}(Z|[-+][0-9]{2}:[0-9]{2})?", text):
            return datetime.fromisoformat(text.replace("Z", "+00:00"))
        from dateutil import parser

        # dateutil takes UTC+2 as POSIX does, for two hours behind.
        text = re.sub(r"(?:UTC|GMT) ?(?=[-+][0-9])|\(.*\)$", "", text)
        order = self._order if _NUMERIC_DATE.search(text) else None
        moment: datetime = parser.parse(
            text,
            default=_NO_YEAR,
            dayfirst=order == "dmy",
            yearfirst=order == "ymd",
            tzinfos=self._offset,
        )
        # dateutil swaps the day and the month when the order asked for gives no date.
        date = _NUMERIC_DATE.search(text)
        if date and order in ("dmy", "mdy") and int(date[3 if order == "dmy" else 1]) > 12:
            raise ValueError
        return moment

    def _offset(self, name: str | None, offset: int | None) -> int | None:
        """Left to itself, dateutil would take a name such as CST from this machine's settings."""
        if name and offset is None and not self._table.hints.time_zone:
            raise _UnknownZoneError("the zone's short name is ambiguous. Give --time-zone.")
        return offset


def _date_order(table: Table, column: int) -> str | None:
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
