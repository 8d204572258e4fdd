"""Finds the table among the rows of a file: its titles, its header, its values and its totals."""

import re
from array import array
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, islice

from ..definition.assumptions import Assumption
from ..definition.errors import InputError
from .formats import Row, Rows, too_many_rows
from .headings import is_time, says, words
from .hints import Hints
from .tables import (
    CHUNK_ROWS,
    MOST_ROWS,
    SAMPLE_ROWS,
    SEPARATOR,
    Column,
    Kind,
    Table,
    is_value,
    kind_of,
)

_MOST_COLUMNS = 1000
_MOST_TITLE_ROWS = 30
_MOST_FOOTER_ROWS = 10
_TOTALS = re.compile(
    r"(grand |sub ?)?(totals?|totaa?le?|sum|summe|suma|somme|gesamt\w*|average|avg|mean|max|min"
    r"|maximum|minimum|count|\u5408\u8a08|\u603b\u8ba1)( \w+)?"
)
_TIME_UNIT = "^(s|secs?|seconds|ms|min|minutes|h|utc|local|iso.*|(yy|dd|hh|mm).*|units?|text)$"


def table_of(source: Rows, name: str, hints: Hints, headings: Collection[str] = ()) -> Table:
    """Return the table. Its header is the last row with one of `headings`, if any row has one."""
    sample = list(islice(source.rows, SAMPLE_ROWS))
    layout = _Layout([cells for _, cells in sample], name, headings)
    columns, lines = [Column() for _ in layout.header], array("I")
    rows = (row for row in chain(sample[layout.first :], source.rows) if row[1] != layout.header)
    held = list(islice(rows, _MOST_FOOTER_ROWS))  # These may turn out to be the footer.

    def add(chunk: Sequence[Row]) -> None:
        lines.extend(line for line, _ in chunk)
        if len(lines) > MOST_ROWS:
            raise too_many_rows(name)
        _extend(columns, chunk, name)

    while more := list(islice(rows, CHUNK_ROWS)):
        held += more
        add(held[:-_MOST_FOOTER_ROWS])
        del held[:-_MOST_FOOTER_ROWS]
    footer: list[Row] = []
    while len(held) > 1 and layout.is_footer(held[-1][1]):
        footer.insert(0, held.pop())
    add(held)
    return Table(
        name,
        source.delimiter,
        layout.header,
        lines,
        columns,
        hints,
        titles=layout.titles,
        units=layout.units,
        comments=[*source.comments, *(" ".join(cells) for _, cells in footer)],
        assumptions=[_left_out(line) for line, _ in footer[:1]],
    )


def _left_out(line: int) -> Assumption:
    return Assumption("totals-left-out", f"The totals or remarks from line {line} on are left out.")


def _extend(columns: Sequence[Column], rows: Sequence[Row], name: str) -> None:
    width = len(columns)
    for line, cells in rows:
        if len(cells) != width:
            if any(cells[width:]):
                raise InputError(
                    f"{name}, line {line}: more values than the header has columns. "
                    "Put numbers that hold a comma in quotes."
                )
            cells[:] = (cells + [""] * width)[:width]
    for column, texts in zip(columns, zip(*(cells for _, cells in rows), strict=True), strict=True):
        column.chunks.append(SEPARATOR.join(texts))
        if column.chunks[-1].count(SEPARATOR) >= len(texts):
            raise InputError(f"{name} is not CSV text.")


def _shape(cells: Sequence[str]) -> frozenset[int]:
    """Return the columns in which the row has a number or a time."""
    return frozenset(column for column, cell in enumerate(cells) if is_value(cell))


def _is_total(cells: Sequence[str]) -> bool:
    return any(_TOTALS.fullmatch(words(cell)) for cell in cells)


class _Layout:
    """Where the parts of a table lie among the first rows of a file."""

    def __init__(self, rows: list[list[str]], name: str, headings: Collection[str]) -> None:
        if any(any(cells[_MOST_COLUMNS:]) for cells in rows):
            raise InputError(f"{name} is over the limit of {_MOST_COLUMNS:,} columns.")
        self._rows = rows = [cells[:_MOST_COLUMNS] for cells in rows]
        self._shapes = list(map(_shape, rows))
        if not any(self._shapes):
            raise InputError(
                f"{name} has no rows with a time, such as 2027-01-04T09:00:00Z. It must be CSV, "
                "xlsx or JSON; have az export with -o json."
            )
        body = [row for row, shape in enumerate(self._shapes) if shape]
        body = [row for row in body if not _is_total(rows[row])] or body
        self._key = self._key_column(body)
        self._usual = self._usual_shape(body)
        self.first = self._first_row()
        self.titles, self.header, self.units = self._above_values(self._header_row(headings))

    def _above_values(self, header: int | None) -> tuple[list[list[str]], list[str], list[str]]:
        above = self._rows[: self.first]
        if header is None:
            return above, [""] * max(map(len, self._rows[self.first :])), []
        return above[:header], above[header], above[header + 1] if above[header + 1 :] else []

    def is_footer(self, cells: Sequence[str]) -> bool:
        """Return whether a row at the end is a total or a closing remark, and not a damaged row."""
        values = {column: kind_of(cell) for column, cell in enumerate(cells) if is_value(cell)}
        if self._usual <= values.keys() or values.get(self._key) is Kind.DATE:
            return False
        filled = list(filter(None, cells))
        is_remark = not values and len(filled) == 1 < len(self.header) and " " in filled[0]
        return is_remark or _is_total(cells)

    def _key_column(self, body: Sequence[int]) -> int:
        """Return the column most likely to hold the times."""
        scores: Counter[int] = Counter()
        for row in body:
            for column in self._shapes[row]:
                scores[column] += 3 if kind_of(self._rows[row][column]) is Kind.DATE else 2
        for column in scores:  # Headings such as 200 or 50% must not outweigh that of the times.
            if scores[column] > 2 and any(self._names_time(r, column) for r in range(body[0] + 1)):
                scores[column] += 3
        return max(sorted(scores), key=scores.__getitem__)

    def _usual_shape(self, body: Sequence[int]) -> frozenset[int]:
        seen = Counter(self._shapes[row] for row in body if self._key in self._shapes[row])
        return max(seen, key=lambda shape: (seen[shape] * len(shape) ** 2, len(shape)))

    def _names_time(self, row: int, column: int) -> bool:
        cell = "".join(self._rows[row][column : column + 1])
        return is_time(cell) and not is_value(cell)

    def _is_time_header(self, row: int) -> bool:
        return row >= 0 and not self._shapes[row] and self._names_time(row, self._key)

    def _first_row(self) -> int:
        starts = [row for row, shape in enumerate(self._shapes) if shape == self._usual]
        # Details such as "Start, 2027-01-04" may have the usual shape, but stand above the header.
        headed = (r for r in starts if r <= _MOST_TITLE_ROWS and self._is_time_header(r - 1))
        first = next(headed, starts[0])
        if starts[0] and self._rows[first - 1] == self._rows[starts[0] - 1]:
            first = starts[0]
        # A damaged first row is still data, and must not pass for the header.
        while first and self._shapes[first - 1] & self._usual:
            if self._names_time(first - 1, self._key):
                break
            first -= 1
        return first

    def _header_row(self, headings: Collection[str]) -> int | None:
        rows = self._rows
        width = min(max(self._usual) + 1, max(len(rows[self.first]), 2))
        above = [row for row in range(self.first) if len(rows[row]) >= width]
        if not above or sum(map(bool, rows[above[-1]])) == 1 < len(self._usual) - 1:
            return None
        for row in reversed(above):
            if any(cell.lower() in headings for cell in rows[row][1:]):
                return row
        return above[-1] - 1 if above[-1] - 1 in above and self._has_units(above[-1]) else above[-1]

    def _has_units(self, row: int) -> bool:
        """Return whether the row gives the units of a header just above it."""
        unit = "".join(self._rows[row][self._key : self._key + 1])
        headed = {column for column, cell in enumerate(self._rows[row - 1]) if cell}
        is_unit = not words(unit) or says(unit, _TIME_UNIT)
        return is_unit and self._is_time_header(row - 1) and self._usual <= headed
