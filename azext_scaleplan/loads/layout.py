"""Finds the table among the first rows of a file: its titles, its header and its first values."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .cells import DATE, VALUES, kind_of
from .headings import is_time, says, words

Cells = Sequence[str]

_MOST_TITLE_ROWS = 30
_TOTALS = re.compile(
    r"(grand |sub ?)?(totals?|totaa?le?|sum|summe|suma|somme|gesamt\w*|average|avg|mean|max|min"
    r"|maximum|minimum|count|\u5408\u8a08|\u603b\u8ba1)( \w+)?"
)
_TIME_UNIT = "^(s|secs?|seconds|ms|min|minutes|h|utc|local|iso.*|(yy|dd|hh|mm).*|units?|text)$"


@dataclass(frozen=True)
class Layout:
    titles: Sequence[Cells]
    header: Cells  # Empty if the file has none.
    units: Cells
    first_row: int
    # Where a usual row has a time or a number.
    value_columns: frozenset[int]

    def is_footer(self, cells: Cells) -> bool:
        """Whether a row at the end is a total or a closing remark, and not a damaged row."""
        if self.value_columns <= _values_in(cells):
            return False
        filled = [cell for cell in cells if cell]
        remark = len(filled) == 1 and len(self.header) > 1 and " " in filled[0]
        return _is_total(cells) or (remark and not _values_in(cells))


def find_layout(rows: Sequence[Cells], headings: Collection[str]) -> Layout | None:
    """The header is the last row above the values with one of `headings`, if there is one."""
    shapes = [_values_in(cells) for cells in rows]
    body = [row for row, shape in enumerate(shapes) if shape]
    body = [row for row in body if not _is_total(rows[row])] or body
    if not body:
        return None
    key = _key_column([rows[row] for row in body], rows[: body[0] + 1])
    seen = Counter(shapes[row] for row in body if key in shapes[row])
    usual = max(seen, key=lambda shape: (seen[shape] * len(shape) ** 2, len(shape)))

    def names_time(row: int) -> bool:
        return any(is_time(cell) for cell in rows[row][key : key + 1] if kind_of(cell) != DATE)

    starts = [row for row, shape in enumerate(shapes) if shape == usual]
    headed = (row for row in starts if 0 < row <= _MOST_TITLE_ROWS and not shapes[row - 1])
    first = next((row for row in headed if names_time(row - 1)), starts[0])
    if starts[0] and first > starts[0] and rows[first - 1] == rows[starts[0] - 1]:
        first = starts[0]
    # A damaged first row is still data, and must not pass for the header.
    while first and shapes[first - 1] & usual:
        if key not in shapes[first - 1] and names_time(first - 1):
            break
        first -= 1
    width = min(max(usual) + 1, max(len(rows[first]), 2))
    above = [row for row in range(first) if len(rows[row]) >= width]
    if not above or (sum(map(bool, rows[above[-1]])) == 1 < len(usual) - 1):
        return Layout(rows[:first], (), (), first, usual)
    header = above[-1]
    if named := [row for row in above if any(c.lower() in headings for c in rows[row][1:])]:
        header = named[-1]
    elif header - 1 in above and names_time(header - 1) and not shapes[header - 1]:
        unit = "".join(rows[header][key : key + 1])
        if (not words(unit) or says(unit, _TIME_UNIT)) and usual <= _filled_in(rows[header - 1]):
            header -= 1
    units = rows[header + 1] if header + 1 < first else ()
    return Layout(rows[:header], rows[header], units, first, usual)


def _values_in(cells: Cells) -> frozenset[int]:
    return frozenset(column for column, cell in enumerate(cells) if kind_of(cell) in VALUES)


def _filled_in(cells: Cells) -> frozenset[int]:
    return frozenset(column for column, cell in enumerate(cells) if cell)


def _is_total(cells: Cells) -> bool:
    return any(_TOTALS.fullmatch(words(cell)) for cell in cells if kind_of(cell) not in VALUES)


def _key_column(rows: Sequence[Cells], top: Sequence[Cells]) -> int:
    """The column most likely to have a value in every row: that of the dates, if there are any."""
    scores: Counter[int] = Counter()
    for cells in rows:
        for column in _values_in(cells):
            scores[column] += 3 if kind_of(cells[column]) == DATE else 2
    # Headings such as 200 or 50% must not outweigh it.
    for column in {column for cells in top for column, cell in enumerate(cells) if is_time(cell)}:
        scores[column] += 3 * (scores[column] > 2)
    return max(sorted(scores), key=scores.__getitem__)
