"""Reads a table's time column: seconds, durations, clock times or timestamps."""

import re
import warnings
from dataclasses import dataclass
from datetime import datetime, timezone

from ..definition.errors import UsageError
from ..definition.units import LARGEST_NUMBER, parse_duration
from .tables import Table, numbers

_TIME_HEADER = re.compile(r"time|date|second|^(t|ts|s|secs?|at|when|offset)$", re.IGNORECASE)
_HEADER_UNITS = ((r"\bms\b|_ms|millis", 0.001), (r"\bmins?\b|_min|minute", 60), ("hour", 3600))
_EPOCH_SECONDS = (1e9, 1e10)  # 2001 to 2286
_NUMERIC_DATE = re.compile(r"([0-9]{1,2})([./-])([0-9]{1,2})\2[0-9]{2,4}\b")


@dataclass(frozen=True)
class Times:
    seconds: list[float]
    # Whether they count from 1970, and if so whether the file said in which zone.
    absolute: bool = False
    zoned: bool = True


def time_column(table: Table, taken: set[int]) -> int:
    """The first column with a time's name, else the first that is filled and not `taken`."""
    free = [index for index, cells in enumerate(table.columns) if any(cells) and index not in taken]
    named = (index for index in free if _TIME_HEADER.search(table.header[index]))
    if not free:
        raise table.error(0, 0, "there is no time column.")
    return next(named, free[0])


def read_times(table: Table, column: int) -> Times:
    cells = table.columns[column]
    if "" in cells:
        raise table.error(cells.index(""), column, "the time is missing.")
    if re.fullmatch(r"[-+]?[0-9.,\s]+([eE][-+]?[0-9]+)?", cells[0]) and not _NUMERIC_DATE.match(
        cells[0]
    ):
        return _counted(table, column)
    if re.fullmatch(r"[0-9]+:[0-9]{2}(:[0-9.]+)?|([0-9.]+ ?[a-z]+)+", cells[0]):
        return Times([_elapsed(table, row, column) for row in range(len(cells))])
    try:
        moments = [datetime.fromisoformat(cell.replace("Z", "+00:00")) for cell in cells]
    except ValueError:
        moments = _spelled(table, column)
    zoned = bool(moments[0].tzinfo)
    for row, moment in enumerate(moments):
        if bool(moment.tzinfo) != zoned:
            raise table.error(row, column, "some times have a time zone and some do not.")
    seconds = [
        moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp() for moment in moments
    ]
    return Times(seconds, absolute=True, zoned=zoned or "utc" in table.header[column].lower())


def _counted(table: Table, column: int) -> Times:
    values = [float(value) for value in numbers(table, column)]
    if max(values) > LARGEST_NUMBER:
        raise table.error(values.index(max(values)), column, "this is not a time.")
    low, high = _EPOCH_SECONDS
    for per_second in (1, 1000):
        if low <= values[0] / per_second < high:
            return Times([value / per_second for value in values], absolute=True)
    header = table.header[column].lower()
    unit = next((unit for words, unit in _HEADER_UNITS if re.search(words, header)), None)
    if unit is None and "sec" not in header and 36500 < min(values) <= max(values) < 55000:
        if max(values) - min(values) < 366 and any(value % 1 for value in values):
            # A spreadsheet's date cells, saved as days since 1899-12-30.
            seconds = [float(round((value - 25569) * 86400)) for value in values]
            return Times(seconds, absolute=True, zoned=False)
    return Times([value * (unit or 1) for value in values])


def _elapsed(table: Table, row: int, column: int) -> float:
    cell = table.columns[column][row]
    try:
        if ":" in cell:  # hours:minutes[:seconds], as a clock shows it
            parts = zip(cell.split(":"), "hms", strict=False)
            cell = "".join(amount + unit for amount, unit in parts)
        return parse_duration(cell)
    except UsageError:
        raise table.error(row, column, "this is not a time.") from None


def _spelled(table: Table, column: int) -> list[datetime]:
    from dateutil import parser

    cells = table.columns[column]
    day_first = _day_first(table, column)
    moments = []
    with warnings.catch_warnings():
        warnings.simplefilter("error", parser.UnknownTimezoneWarning)
        for row, cell in enumerate(cells):
            try:
                if not re.search(r"[0-9]:[0-9]|[0-9][-./ ]\S+[-./ ][0-9]", cell):
                    raise ValueError
                moments.append(parser.parse(cell, default=datetime(2000, 1, 1), dayfirst=day_first))
            except (ValueError, OverflowError, parser.UnknownTimezoneWarning):
                problem = "this is not a time. Write it as 2027-01-04T09:00:00Z, or in seconds."
                raise table.error(row, column, problem) from None
    return moments


def _day_first(table: Table, column: int) -> bool:
    matches = filter(None, map(_NUMERIC_DATE.match, table.columns[column]))
    dates = {(int(match[1]), match[2], int(match[3])) for match in matches}
    if any(first > 12 or mark == "." for first, mark, _ in dates):
        return True
    if any(second > 12 for _, _, second in dates) or all(a == b for a, _, b in dates):
        return False
    problem = "the date could be day/month or month/day. Write dates as 2027-01-04."
    raise table.error(0, column, problem)
