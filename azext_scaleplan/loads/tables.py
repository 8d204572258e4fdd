"""Reads a table from CSV or a workbook, as spreadsheets and portals save it."""

from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress, islice

from ..definition import prose
from ..definition.errors import InputError, UsageError
from .cells import EMPTY, MISSING, NUMBER, TEXT, kind_of
from .headings import is_label, same_name
from .hints import NO_HINTS, Hints
from .layout import Layout, find_layout
from .rows import MOST_ROWS, Row, text_rows, too_many_rows
from .workbooks import workbook_rows

MOST_COLUMNS = 1000
SEPARATOR = "\0"

_SAMPLE_ROWS = 200
_CHUNK_ROWS = 256
_FOOTER_ROWS = 10


class Column:
    """Cells joined into a few long strings, which take a third of the memory of a list."""

    def __init__(self, cells: Iterable[str] = ()) -> None:
        self.chunks: list[str] = []
        rest = iter(cells)
        while some := list(islice(rest, _CHUNK_ROWS)):
            self.chunks.append(SEPARATOR.join(some))

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(chunk.split(SEPARATOR) for chunk in self.chunks)

    def is_all(self, text: str) -> bool:
        return all(cell == text for cell in self)

    def row_of(self, cell: str) -> int:
        return next(row for row, other in enumerate(self) if other == cell)

    @cached_property
    def sample(self) -> list[str]:
        """The first cells that have a value."""
        filled = (cell for cell in filter(None, self) if cell.lower() not in MISSING)
        return list(islice(filled, _SAMPLE_ROWS))

    @cached_property
    def kind(self) -> str:
        kinds = Counter(map(kind_of, self.sample))
        return kinds.most_common(1)[0][0] if kinds else EMPTY


@dataclass(frozen=True)
class Table:
    name: str
    delimiter: str
    # Empty headings if the file has no header.
    header: Sequence[str]
    # The line number of each row, for messages.
    lines: Sequence[int]
    columns: Sequence[Column]
    hints: Hints
    # The rows above the header, and the row of units below it.
    titles: Sequence[Sequence[str]] = ()
    units: Sequence[str] = ()
    footer_lines: Sequence[int] = ()

    def error(self, row: int, column: int, problem: str) -> InputError:
        where = f"line {self.lines[row]}, column {column + 1}"
        return InputError(f"{self.name}, {where}: {problem}")

    def label(self, column: int) -> str:
        return prose.printable(self.header[column][:80]) or f"column {column + 1}"

    def labels(self, columns: Iterable[int]) -> str:
        return prose.candidates([self.label(column) for column in columns])

    def heading(self, column: int) -> str:
        """With its unit, if a row of units gives one."""
        return " ".join([self.header[column], *self.units[column : column + 1]]).strip()

    def find(self, wanted: str, flag: str) -> int:
        """The column that a flag names, by heading or by number."""
        every = range(len(self.header))
        found = [column for column in every if self.header[column] == wanted]
        found = found or [column for column in every if same_name(self.header[column], wanted)]
        found = found or [column for column in every if str(column + 1) == wanted]
        if len(found) > 1:
            raise UsageError(f"{flag}: {self.name} has several '{wanted}'. Give a column's number.")
        if not found:
            raise UsageError(
                f"{flag}: {self.name} has no column '{wanted}'. It has {self.labels(every)}."
            )
        return found[0]

    def label_columns(self, but: Collection[int] = ()) -> list[int]:
        """The columns that may tell series apart."""
        return [
            index
            for index, cells in enumerate(self.columns)
            if index not in but
            and (cells.kind == TEXT or (cells.kind == NUMBER and is_label(self.header[index])))
        ]

    def with_column(self, column: int, cells: Iterable[str]) -> "Table":
        columns = list(self.columns)
        columns[column] = Column(cells)
        return replace(self, columns=columns)

    def where(self, kept: Sequence[int]) -> "Table":
        """The rows for which `kept` is true."""
        columns = [Column(compress(column, kept)) for column in self.columns]
        return replace(self, columns=columns, lines=array("I", compress(self.lines, kept)))


def parse_table(
    data: bytes, name: str, hints: Hints = NO_HINTS, headings: Collection[str] = ()
) -> Table:
    """Title rows, comments, empty rows and totals are passed over. `headings` are in lower case."""
    if data.startswith(b"PK\x03\x04"):
        # Numbers kept as text may be in any locale, as in a file with semicolons.
        return table_of(workbook_rows(data, name, hints.sheet), name, hints, ";", headings)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an xls or a protected workbook. Save the sheet as CSV.")
    if data.startswith(b"\x1f\x8b"):
        raise InputError(f"{name} is compressed. Unpack it first.")
    delimiter, rows = text_rows(data, name)
    return table_of(rows, name, hints, delimiter, headings)


def table_of(
    rows: Iterator[Row],
    name: str,
    hints: Hints,
    delimiter: str = ",",
    headings: Collection[str] = (),
) -> Table:
    sample = list(islice(rows, _SAMPLE_ROWS))
    if any(any(cells[MOST_COLUMNS:]) for _, cells in sample):
        raise InputError(f"{name} is over the limit of {MOST_COLUMNS:,} columns.")
    layout = find_layout([cells[:MOST_COLUMNS] for _, cells in sample], headings)
    if layout is None:
        raise InputError(
            f"{name} has no rows with a time, such as 2027-01-04T09:00:00Z. It must be CSV, xlsx "
            "or JSON; have az export with -o json."
        )
    body = sample[layout.first_row :]
    header = layout.header or [""] * min(max(len(cells) for _, cells in body), MOST_COLUMNS)
    columns, lines = [Column() for _ in header], array("I")
    footer: list[int] = []
    for some in _chunks(chain(body, rows), layout, footer):
        lines.extend(line for line, _ in some)
        if len(lines) > MOST_ROWS:
            raise too_many_rows(name)
        even = [c if len(c) == len(header) else _fitted(c, header, name, n) for n, c in some]
        for column, cells in zip(columns, zip(*even, strict=True), strict=True):
            column.chunks.append(SEPARATOR.join(cells))
            if column.chunks[-1].count(SEPARATOR) >= len(cells):
                raise InputError(f"{name} is not CSV text.")
    return Table(
        name, delimiter, header, lines, columns, hints, layout.titles, layout.units, footer
    )


def _chunks(rows: Iterator[Row], layout: Layout, footer: list[int]) -> Iterator[list[Row]]:
    """The rows, less repeats of the header, and less the footer, whose lines go into `footer`."""
    rest = (row for row in rows if row[1] != layout.header)
    held: list[Row] = []
    while some := list(islice(rest, _CHUNK_ROWS)):
        held += some
        if len(held) > _FOOTER_ROWS:
            yield held[:-_FOOTER_ROWS]
            del held[:-_FOOTER_ROWS]
    while len(held) > 1 and layout.is_footer(held[-1][1]):
        footer.insert(0, held.pop()[0])
    yield held


def _fitted(cells: list[str], header: Sequence[str], name: str, line: int) -> list[str]:
    if any(cells[len(header) :]):
        raise InputError(
            f"{name}, line {line}: more values than the header has columns. "
            "Put numbers that hold a comma in quotes."
        )
    return cells[: len(header)] + [""] * (len(header) - len(cells))
