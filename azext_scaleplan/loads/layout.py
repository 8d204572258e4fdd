"""Finds the table among the rows of a file: its titles, its header, its values and its totals."""

from array import array
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, takewhile, zip_longest

from ..definition.assumptions import Assumption
from ..definition.errors import InputError
from .formats import Row, Rows, too_many_rows
from .headings import is_time, says, words
from .hints import Hints
from .tables import MOST_ROWS, SAMPLE_ROWS, SEPARATOR, Column, Kind, Table, is_value, kind_of

# The columns in which a row has a number or a time.
_Shape = frozenset[int]

_MOST_COLUMNS = 1000
_MOST_TITLE_ROWS = 30
_MOST_FOOTER_ROWS = 10
_TOTALS = (
    r"^(grand |sub ?)?(totals?|totaa?le?|sum|summe|suma|somme|gesamt\w*|average|avg|mean|max|min"
    r"|maximum|minimum|count|\u5408\u8a08|\u603b\u8ba1)( \w+)?$"
)
_TIME_UNIT = "^(s|secs?|seconds|ms|min|minutes|h|utc|local|iso.*|(yy|dd|hh|mm).*|units?|text)$"


def table_of(source: Rows, name: str, hints: Hints, known: Collection[str] = ()) -> Table:
    """Return the table. `known` holds headings, in lower case, that mark a row as the header."""
    sample = list(islice(source.rows, SAMPLE_ROWS))
    if any(any(cells[_MOST_COLUMNS:]) for _, cells in sample):
        raise InputError(f"{name} is over the limit of {_MOST_COLUMNS:,} columns.")
    top = [cells[:_MOST_COLUMNS] for _, cells in sample]
    if not (usual := _usual_shape(top)):
        raise InputError(
            f"{name} has no rows with a time, such as 2027-01-04T09:00:00Z. It must be CSV, "
            "xlsx or JSON. With az, export with -o json."
        )
    first = _first_row(top, usual)
    titles, header, units = _above_values(top, first, usual, known)
    rows = (row for row in chain(sample[first:], source.rows) if row[1] != header)
    chunks: list[list[str]] = [[] for _ in header]
    lines, last = array("I"), deque[list[str]](maxlen=_MOST_FOOTER_ROWS)
    while some := list(islice(rows, SAMPLE_ROWS)):
        lines.fromlist([line for line, _ in some])
        last.extend(cells for _, cells in some[-_MOST_FOOTER_ROWS:])
        if len(lines) > MOST_ROWS:
            raise too_many_rows(name)
        for column, chunk in zip(chunks, _chunks(some, len(header), name), strict=True):
            column.append(chunk)
    parts = enumerate(zip(header, [*units, *[""] * len(header)], chunks, strict=False), 1)
    columns = [Column(n, cell, f"{cell} {unit}".strip(), cells) for n, (cell, unit, cells) in parts]
    table = Table(name, header, columns, lines, hints, source.delimiter, titles, source.comments)
    return _without_footer(table, list(last)[1:], usual)


def _chunks(rows: Sequence[Row], width: int, name: str) -> Iterator[str]:
    """Yield the cells of each column as one string."""
    for line, cells in rows:
        if len(cells) > width and any(cells[width:]):
            advice = "Put numbers that hold a comma in quotes."
            raise InputError(f"{name}, line {line}: more values than there are headings. {advice}")
    columns = zip_longest([""] * width, *[cells for _, cells in rows], fillvalue="")
    for texts in islice(columns, width):
        if (chunk := SEPARATOR.join(texts[1:])).count(SEPARATOR) >= len(rows):
            raise InputError(f"{name} is not CSV text.")
        yield chunk


def _shape(cells: Sequence[str]) -> _Shape:
    return frozenset(column for column, cell in enumerate(cells) if is_value(cell))


def _is_total(cells: Sequence[str]) -> bool:
    return any(says(cell, _TOTALS) for cell in cells)


def _usual_shape(rows: Sequence[list[str]]) -> _Shape:
    """Return the shape of the table's rows. Wide rows count for more, since titles are narrow."""
    valued = list(filter(_shape, rows))
    seen = Counter(map(_shape, [cells for cells in valued if not _is_total(cells)] or valued))
    return max(
        seen, key=lambda shape: (seen[shape] * len(shape) ** 2, len(shape)), default=_Shape()
    )


def _time_headings(cells: Sequence[str], usual: _Shape) -> list[int]:
    """Return the columns of values that the row would head as times."""
    return [
        c for c, cell in enumerate(cells) if c in usual and is_time(cell) and not is_value(cell)
    ]


def _first_row(rows: Sequence[list[str]], usual: _Shape) -> int:
    first = next(row for row, cells in enumerate(rows) if _shape(cells) == usual)
    # Details such as "Start, 2027-01-04" may have the usual shape, but stand above the header.
    for row, cells in enumerate(rows[:-1][:_MOST_TITLE_ROWS]):
        if _time_headings(cells, usual) and not _shape(cells) and _shape(rows[row + 1]) == usual:
            return row + 1 if not is_value(rows[first][0]) or row < first else first
    # A damaged first row is still data, and must not pass for the header.
    while first and _shape(rows[first - 1]) & usual and not _time_headings(rows[first - 1], usual):
        first -= 1
    return first


def _above_values(
    rows: list[list[str]], first: int, usual: _Shape, known: Collection[str]
) -> tuple[list[list[str]], list[str], list[str]]:
    """Return the title rows, the header and the row of units."""
    width = min(max(usual) + 1, max(len(rows[first]), 2))
    above = [row for row in range(first) if len(rows[row]) >= width]
    if not above or sum(map(bool, rows[row := above[-1]])) == 1 < len(usual) - 1:
        return rows[:first], [""] * max(map(len, rows[first:])), []
    if named := [n for n in above if any(cell.lower() in known for cell in rows[n][1:])]:
        row = named[-1]
    elif row and _are_units(rows[row], rows[row - 1], usual):
        row -= 1
    return rows[:row], rows[row], rows[row + 1] if row + 1 < first else []


def _are_units(cells: Sequence[str], header: Sequence[str], usual: _Shape) -> bool:
    if _shape(header) or not usual <= {column for column, cell in enumerate(header) if cell}:
        return False
    units = [cells[column] for column in _time_headings(header, usual) if column < len(cells)]
    return any(says(unit, _TIME_UNIT) or not words(unit) for unit in units)


def _without_footer(table: Table, last: Sequence[list[str]], usual: _Shape) -> Table:
    """Return the table without the totals and remarks among its last rows. Damaged rows stay."""

    def is_footer(cells: list[str]) -> bool:
        shape, filled = _shape(cells), list(filter(None, cells))
        if usual <= shape or any(kind_of(cells[column]) is Kind.DATE for column in shape & usual):
            return False
        is_remark = not shape and len(filled) == 1 < len(table.columns) and " " in filled[0]
        return is_remark or _is_total(cells)

    if not (footer := list(takewhile(is_footer, reversed(last)))):
        return table
    start = table.lines[-len(footer)]
    sentence = f"The totals or remarks from line {start} on are left out."
    table = replace(table, remarks=[*table.remarks, *map(" ".join, footer)])
    return table.where([n < start for n in table.lines], Assumption("totals-left-out", sentence))
