"""Reads a table of times and numbers from CSV, as spreadsheets and portals save it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..definition.errors import InputError
from .text import decode, display_name, read_bytes

MOST_ROWS = 1_000_000

_DELIMITERS = (",", ";", "\t", "|")
_SAMPLE_CHARS = 20_000
# A number, a clock time or a date, in digits or with a month's name.
_DATA = re.compile(r"[-+]?[0-9.][^A-Za-z]*([A-Za-z].*)?|[A-Za-z]{3,9}\.?,? .*[0-9]:[0-9]{2}.*")
_NUMBER = re.compile(r"[-+]?[0-9][0-9.,:eE+ TZ/-]*")
# A comment or a Markdown fence, but not a spreadsheet's #N/A or #REF!.
_REMARK = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)|```")


@dataclass(frozen=True)
class Table:
    name: str
    delimiter: str
    header: Sequence[str]
    # The line number of each row, for messages.
    lines: Sequence[int]
    columns: Sequence[Sequence[str]]

    def error(self, row: int, column: int, problem: str) -> InputError:
        where = f"line {self.lines[row]}, column {column + 1}"
        return InputError(f"{self.name}, {where}: {problem}")


def read_table(path: str, headings: Collection[str] = ()) -> Table:
    """Title rows, comments and empty rows are passed over.

    The header is the last row above the values with one of `headings` (in lower case), or else
    the last row above them.
    """
    name, data = display_name(path), read_bytes(path)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{name} is a workbook. Save the sheet as CSV.")
    # Times and numbers are ASCII, so a title in another encoding does no harm.
    text = unicodedata.normalize("NFKC", decode(data, name, errors="replace")).rstrip("\x1a")
    try:
        delimiter = max(_DELIMITERS, key=lambda mark: _fit(text[:_SAMPLE_CHARS], mark))
        rows = _rows(text, delimiter)
    except csv.Error:
        raise InputError(f"{name} is not CSV text.") from None
    if len(rows) > MOST_ROWS:
        raise InputError(f"{name} is over the limit of {MOST_ROWS:,} rows.")
    first = _first_data_row([cells for _, cells in rows[:200]])
    if first is None:
        raise InputError(f"{name} has no rows with a time and a value.")
    if first == 0:
        raise InputError(f"{name} has no header row. Add one that names the columns.")
    above = [cells for _, cells in reversed(rows[:first]) if len(cells) == len(rows[first - 1][1])]
    header = next((row for row in above if any(c.lower() in headings for c in row[1:])), above[0])
    body = [(line, cells) for line, cells in rows[first:] if cells != header]
    for line, cells in body:
        if any(cells[len(header) :]):
            raise InputError(
                f"{name}, line {line}: more values than the header has columns. "
                "Put numbers that hold a comma in quotes."
            )
        cells += [""] * (len(header) - len(cells))
    columns = list(zip(*(cells for _, cells in body), strict=False))
    return Table(name, delimiter, header, [line for line, _ in body], columns[: len(header)])


def numbers(table: Table, column: int, words: Sequence[str] = ()) -> list[float | str]:
    """The column's numbers. Empty cells, and those in `words`, come back as lower-case text."""
    cells = table.columns[column]
    if all(map(str.isdecimal, cells)):
        return list(map(float, cells))
    distinct = {cell: re.sub(r"[\s'\u2019]", "", cell).lower() for cell in dict.fromkeys(cells)}
    decimal = _decimal_mark(table, column, distinct)
    group = re.escape("," if decimal == "." else ".")
    digits = rf"([0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+)"
    shape = re.compile(rf"\+?({digits}(\{decimal}[0-9]*)?|\{decimal}[0-9]+)(e[-+]?[0-9]{{1,2}})?")
    values: dict[str, float | str] = {}
    for cell, text in distinct.items():
        if not text or text in words:
            values[cell] = text
        elif shape.fullmatch(text):
            values[cell] = float(re.sub(group, "", text).replace(",", "."))
        else:
            problem = "is negative" if re.match(r"-[0-9]", text) else "is not a number"
            raise table.error(cells.index(cell), column, f"the value {problem}.")
    return [values[cell] for cell in cells]


def _decimal_mark(table: Table, column: int, distinct: dict[str, str]) -> str:
    undecided = None
    for cell, text in distinct.items():
        marks = re.findall("[.,]", text)
        if re.fullmatch(r"[1-9][0-9]{0,2}[.,][0-9]{3}", text):
            undecided = undecided or cell
        elif len(marks) > 1 and len(set(marks)) == 1:
            return "," if marks[0] == "." else "."
        elif marks:
            return str(marks[-1])
    # Spreadsheets that write decimal commas separate columns with semicolons.
    if undecided and (table.delimiter == ";" or ("," in undecided and table.delimiter != ",")):
        problem = f"{undecided} could be thousands or a decimal. Save it without separators."
        raise table.error(table.columns[column].index(undecided), column, problem)
    return "."


def _rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = []
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells) and not _REMARK.match(cells[0]):
            rows.append((reader.line_num, cells))
            if len(rows) > MOST_ROWS:
                break
    return rows


def _fit(sample: str, delimiter: str) -> tuple[int, int]:
    """How many rows share one width above 1, then how rare the delimiter is inside values."""
    widths = Counter(len(cells) for _, cells in _rows(sample, delimiter) if len(cells) > 1)
    return max(widths.values(), default=0), _DELIMITERS.index(delimiter)


def _first_data_row(rows: list[list[str]]) -> int | None:
    """The first row of values: one that holds nothing else, or that follows a full-width row."""
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    for index, cells in enumerate(rows):
        filled = [cell for cell in cells if cell]
        data = [cell for cell in filled if _DATA.fullmatch(cell) or cell.lower() == "error"]
        under_header = index and len(rows[index - 1]) >= width
        if (data == filled and len(data) > 1) or (
            under_header and data and (len(data) > 1 or data[0] == filled[0])
        ):
            # A damaged first row is still data, and must not pass for the header.
            while index and any(map(_NUMBER.fullmatch, rows[index - 1])):
                index -= 1
            return index
    return None
