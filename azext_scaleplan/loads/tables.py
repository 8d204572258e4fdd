"""A table of text cells, and the numbers that its columns hold."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property, lru_cache
from itertools import chain, compress, islice

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError, UsageError
from ..definition.units import LARGEST_NUMBER
from .headings import Role, role_of, same_name, says
from .hints import Hints

MOST_ROWS = 2_000_000
SAMPLE_ROWS = 200
CHUNK_ROWS = 256
SEPARATOR = "\0"

# What exports write where there is no value.
_MISSING = dict.fromkeys(("", "null", "none", "nan", "n/a", "na", "#n/a", "-", "--"), math.nan)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"[0-9]{4}([-/.])[0-9]{1,2}\2[0-9]{1,2}|[0-9]{1,2}([-/.]) ?[0-9]{1,2}\3 ?([0-9]{2}){1,2}\b"
    r"|[0-9]{1,2}/[0-9]{1,2}(?= [0-9]+:)|[0-9]{8}T[0-9]{4}"
    rf"|[0-9]{{1,4}}(st|nd|rd|th|\.)?[-/ ]{_MONTH}[-/, ]+[0-9]|{_MONTH}[- ]+[0-9]"
)
_PADDING = re.compile(r"[\s'\u2019]")


class Kind(Enum):
    """What a cell holds, with the pattern of its text. The first that fits decides."""

    EMPTY = "|".join(_MISSING)
    DATE = rf"\[?(?:[a-z]{{3,9}},? )?({_DAY}).{{0,60}}"
    NUMBER = r"[-+]?[.,]?[0-9][0-9.,'\u2019 ]*(e[-+]?[0-9]+)?%?"
    CLOCK = r"([0-9]+\.)?[0-9]+:[0-9]{2}(:[0-9]{2})?([.,][0-9]+)?( ?[ap]\.?m\.?|z)?"
    DURATION = (
        r"([0-9.]+ ?(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) ?)+|pt[0-9.hms]+"
    )
    TEXT = "(?s:.*)"


_KINDS = {kind: re.compile(kind.value, re.IGNORECASE) for kind in Kind}


@lru_cache(4096)
def kind_of(cell: str) -> Kind:
    return next(kind for kind, pattern in _KINDS.items() if pattern.fullmatch(cell, 0, 100))


def is_value(cell: str) -> bool:
    """Return whether the cell holds a number or a time."""
    return kind_of(cell) not in (Kind.EMPTY, Kind.TEXT)


def _cells_with_marks(chunk: str) -> list[str]:
    return chunk.split(SEPARATOR) if "." in chunk or "," in chunk else []


class Column:
    """Cells joined into a few long strings, which take a third of the memory of a list."""

    def __init__(self, cells: Iterable[str] = ()) -> None:
        self.chunks: list[str] = []
        rest = iter(cells)
        while some := list(islice(rest, CHUNK_ROWS)):
            self.chunks.append(SEPARATOR.join(some))

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(chunk.split(SEPARATOR) for chunk in self.chunks)

    def row_of(self, cell: str) -> int:
        return next(row for row, other in enumerate(self) if other == cell)

    @cached_property
    def sample(self) -> list[str]:
        """Return the first cells that have a value."""
        return list(
            islice((c for c in filter(None, self) if c.lower() not in _MISSING), SAMPLE_ROWS)
        )

    @cached_property
    def kind(self) -> Kind:
        kinds = Counter(map(kind_of, self.sample))
        return kinds.most_common(1)[0][0] if kinds else Kind.EMPTY


@dataclass(frozen=True)
class Table:
    name: str
    delimiter: str
    # The headings are empty if the file has no header.
    header: Sequence[str]
    # The line number of each row, for messages.
    lines: Sequence[int]
    columns: Sequence[Column]
    hints: Hints
    # The rows above the header, the row of units below it, and any comments or closing remarks.
    titles: Sequence[Sequence[str]] = ()
    units: Sequence[str] = ()
    comments: Sequence[str] = ()
    # The column that counts arrivals, where the table's format settles that.
    count_column: int | None = None
    # What picking its rows took for granted.
    assumptions: Sequence[Assumption] = ()

    def error(self, row: int, column: int, problem: str) -> InputError:
        return InputError(f"{self.name}, line {self.lines[row]}, column {column + 1}: {problem}")

    def label(self, column: int) -> str:
        return prose.printable(self.header[column][:80]) or f"column {column + 1}"

    def labels(self, columns: Iterable[int]) -> str:
        return prose.candidates([self.label(column) for column in columns])

    def heading(self, column: int) -> str:
        """Return the heading with its unit, if a row of units gives one."""
        return " ".join([self.header[column], *self.units[column : column + 1]]).strip()

    def find(self, wanted: str, flag: str) -> int:
        """Return the column that a flag names, by heading or by number."""
        every = range(len(self.header))
        found = [column for column in every if self.header[column] == wanted]
        found = found or [column for column in every if same_name(self.header[column], wanted)]
        found = found or [column for column in every if str(column + 1) == wanted]
        if len(found) > 1:
            raise UsageError(f"{flag}: {self.name} has several '{wanted}'. Give a column's number.")
        if not found:
            there = self.labels(every)
            raise UsageError(f"{flag}: {self.name} has no column '{wanted}'. It has {there}.")
        return found[0]

    def headed(self, pattern: str) -> int | None:
        """Return the first column whose heading has these words."""
        return next((c for c, heading in enumerate(self.header) if says(heading, pattern)), None)

    def filled_columns(self, but: Collection[int] = ()) -> list[int]:
        return [i for i, cells in enumerate(self.columns) if i not in but and cells.sample]

    def label_columns(self, but: Collection[int] = ()) -> list[int]:
        """Return the columns that may tell series apart."""
        return [
            i
            for i in self.filled_columns(but)
            if self.columns[i].kind is Kind.TEXT
            or (self.columns[i].kind is Kind.NUMBER and role_of(self.header[i]) is Role.LABEL)
        ]

    def preferring(self, columns: list[int], is_better: Callable[[str], bool]) -> list[int]:
        """Return those of the columns whose heading is better, or all of them if none is."""
        return [column for column in columns if is_better(self.heading(column))] or columns

    def row_keys(self, columns: Iterable[int]) -> "array[int]":
        """Return a number for each row, equal for rows that agree in these columns."""
        cells = (self.columns[column] for column in columns)
        return array("q", map(hash, zip(bytes(len(self.lines)), *cells, strict=True)))

    def with_column(self, column: int, cells: Iterable[str]) -> "Table":
        columns = [*self.columns[:column], Column(cells), *self.columns[column + 1 :]]
        return replace(self, columns=columns)

    def where(self, kept: Sequence[bool], *assumed: Assumption) -> "Table":
        """Return the table of the rows for which `kept` is true."""
        return replace(
            self,
            columns=[Column(compress(column, kept)) for column in self.columns],
            lines=array("I", compress(self.lines, kept)),
            assumptions=[*self.assumptions, *assumed],
        )

    def numbers(
        self,
        column: int,
        words: Mapping[str, float] = _MISSING,
        *,
        whole: bool = False,
        largest: float = LARGEST_NUMBER,
    ) -> "array[float]":
        """Return the column's numbers, whatever their decimal mark and grouping of thousands.

        A cell in `words` (in lower case) has the value given there. `whole` says that whole
        numbers are expected, so that 1.200 may well be thousands.
        """
        cells, decimal = self.columns[column], self._decimal_mark(column, whole)
        group = "," if decimal == "." else "."
        digits = rf"([0-9]+|[1-9][0-9]{{0,2}}(\{group}[0-9]{{2,3}})*\{group}[0-9]{{3}})"
        shape = re.compile(
            rf"\+?({digits}(\{decimal}[0-9]*)?|\{decimal}[0-9]+)(e[-+]?[0-9]{{1,2}})?"
        )
        plain = re.compile(f"[0-9{decimal}{SEPARATOR}]+")

        def parse(cell: str) -> float:
            text = _PADDING.sub("", cell).lower()
            if text in words:
                return words[text]
            if shape.fullmatch(text):
                return float(text.replace(group, "").replace(",", "."))
            problem = "is negative" if re.match(r"-[0-9]", text) else "is not a number"
            raise self.error(cells.row_of(cell), column, f"the value {problem}.")

        def parse_all(chunk: str) -> list[float]:
            if plain.fullmatch(chunk):  # This is several times faster.
                with suppress(ValueError):
                    return list(map(float, chunk.replace(",", ".").split(SEPARATOR)))
            texts = chunk.split(SEPARATOR)
            distinct = {text: parse(text) for text in dict.fromkeys(texts)}
            return [distinct[text] for text in texts]

        values = array("d")
        for chunk in cells.chunks:
            values.fromlist(parse_all(chunk))
        if over := next(filter(float(largest).__lt__, values), None):
            raise self.error(values.index(over), column, "the value is over the limit of 10^15.")
        return values

    def _decimal_mark(self, column: int, whole: bool) -> str:
        if self.hints.decimal_mark:
            return {"comma": ",", "point": "."}[self.hints.decimal_mark]
        cells, undecided = self.columns[column], ""
        for cell in chain.from_iterable(map(_cells_with_marks, cells.chunks)):
            if re.fullmatch(r"[1-9][0-9]{0,2}[.,][0-9]{3}", _PADDING.sub("", cell)):
                undecided = undecided or cell
            elif marks := re.sub("[^.,]", "", cell):
                # A mark that comes twice groups thousands.
                return {",,": ".", "..": ","}.get(marks[-2:], marks[-1])
        # Spreadsheets that write decimal commas separate columns with semicolons.
        is_unclear = self.delimiter != "," if "," in undecided else whole or self.delimiter == ";"
        if undecided and is_unclear:
            problem = "could be thousands or a decimal. Give --decimal-mark point or comma."
            raise self.error(cells.row_of(undecided), column, f"{undecided} {problem}")
        return "."
