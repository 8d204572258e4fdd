"""A table of text cells, and the numbers that its columns hold."""

import math
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property, lru_cache
from itertools import chain, compress, filterfalse, islice
from statistics import mode

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError, UsageError
from ..definition.units import LARGEST_NUMBER
from .headings import ColumnRole, role_of, same_name, says
from .hints import Hints

MOST_ROWS = 2_000_000
SAMPLE_ROWS = 200
SEPARATOR = "\0"

# What exports write where there is no value.
_MISSING = dict.fromkeys(("", "null", "none", "nan", "n/a", "na", "#n/a", "-", "--"), math.nan)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"[0-9]{4}([-/.])[0-9]{1,2}\2[0-9]{1,2}"
    r"|[0-9]{1,2}([-/.]) ?[0-9]{1,2}\3 ?([0-9]{2}){1,2}(?![0-9])"
    r"|[0-9]{1,2}/[0-9]{1,2}(?= [0-9]+:)|[0-9]{8}[T ][0-9]{2}"
    rf"|[0-9]{{1,4}}(st|nd|rd|th|\.)?[-/ ]{_MONTH}[-/, ]+[0-9]|{_MONTH}[- ]+[0-9]"
)
_PADDING = re.compile(r"[\s'\u2019]")


class Kind(Enum):
    """What a cell holds, with the pattern of its text. The first that fits decides."""

    EMPTY = "|".join(_MISSING)
    DATE = rf"\[?(?:[a-z]{{3,9}},? )?({_DAY}).{{0,60}}"
    NUMBER = r"[-+]?[.,]?[0-9][0-9.,'\u2019 ]*(e[-+]?[0-9]+)?%?"
    CLOCK = r"([0-9]+\.)?[0-9]+:[0-9]{2}(:[0-9]{2})?([.,][0-9]+)?( ?[ap]\.?m\.?|z)?"
    DURATION = r"([0-9.]+ ?(ms|s|m|h|d|(sec|second|min|minute|hr|hour|day)s?) ?)+|pt[0-9.hms]+"
    TEXT = "(?s:.*)"


@lru_cache(4096)
def kind_of(cell: str) -> Kind:
    return next(kind for kind in Kind if re.fullmatch(kind.value, cell[:100], re.IGNORECASE))


def is_value(cell: str) -> bool:
    """Return whether the cell holds a number or a time."""
    return kind_of(cell) not in (Kind.EMPTY, Kind.TEXT)


@dataclass(frozen=True, eq=False)
class Column:
    number: int
    # Its cell of the header, which is empty if the file has none.
    name: str
    # The name with its unit, if a row of units gives one.
    heading: str
    # The cells joined into a few long strings, which take a third of the memory of a list.
    chunks: Sequence[str]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(chunk.split(SEPARATOR) for chunk in self.chunks)

    def __str__(self) -> str:
        return prose.printable(self.name[:80]) or f"column {self.number}"

    def holding(self, cells: Iterable[str]) -> "Column":
        rest, chunks = iter(cells), []
        while some := list(islice(rest, SAMPLE_ROWS)):
            chunks.append(SEPARATOR.join(some))
        return replace(self, chunks=chunks)

    def says(self, pattern: str) -> bool:
        return says(self.heading, pattern) or says(self.name, pattern)

    @cached_property
    def sample(self) -> list[str]:
        """Return the first cells that have a value."""
        return list(islice((cell for cell in self if cell.lower() not in _MISSING), SAMPLE_ROWS))

    @cached_property
    def kind(self) -> Kind:
        return mode(map(kind_of, self.sample or [""]))

    @cached_property
    def role(self) -> ColumnRole | None:
        """Return what the heading says that the column holds, if that is numbers or durations."""
        role = role_of(self.name)
        if role is ColumnRole.UNKNOWN:
            role = role_of(self.heading)
        if self.kind in (Kind.CLOCK, Kind.DURATION):
            return role if role is ColumnRole.WORK else ColumnRole.OTHER
        # A damaged column of numbers must be refused, and not be taken for text.
        numbers = sum(kind_of(cell) is Kind.NUMBER for cell in self.sample)
        return role if numbers > len(self.sample) / 5 else None


def listed(columns: Iterable[Column]) -> str:
    return prose.candidates(list(map(str, columns)))


def preferred(columns: list[Column], test: Callable[[Column], bool]) -> list[Column]:
    """Return the columns that pass the test, or all of them if none does."""
    return list(filter(test, columns)) or columns


@dataclass(frozen=True)
class Table:
    name: str
    header: Sequence[str]
    # A step of reading takes the columns that it uses, and leaves the others for the next.
    columns: Sequence[Column]
    # The line number of each row, for messages.
    lines: Sequence[int]
    hints: Hints
    delimiter: str
    # The rows above the header, and any comments or closing remarks.
    titles: Sequence[Sequence[str]]
    remarks: Sequence[str]
    assumptions: Sequence[Assumption] = ()

    def refusal(self, column: Column, problem: str) -> InputError:
        return InputError(f"{self.name}: {column} {problem}")

    def error(self, column: Column, cell: int | str, problem: str) -> InputError:
        """Return an error about one cell, which is given by its row or by its text."""
        line = self.lines[cell if isinstance(cell, int) else list(column).index(cell)]
        return InputError(f"{self.name}, line {line}, column {column.number}: {problem}")

    def find(self, wanted: str, flag: str) -> Column:
        """Return the column that a flag names, by heading or by number."""
        found = [column for column in self.columns if same_name(column.name, wanted)]
        found = preferred(found, lambda column: column.name == wanted)
        found = found or [column for column in self.columns if str(column.number) == wanted]
        if len(found) > 1:
            raise UsageError(f"{flag}: {self.name} has several '{wanted}'. Give a column's number.")
        if not found:
            there = listed(self.columns) or "no other"
            raise UsageError(f"{flag}: {self.name} has no column '{wanted}'. It has {there}.")
        return found[0]

    def headed(self, pattern: str) -> Column | None:
        return next((column for column in self.columns if column.says(pattern)), None)

    def having(self, *roles: ColumnRole) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def filled(self) -> list[Column]:
        return [column for column in self.columns if column.sample]

    def labels(self) -> list[Column]:
        """Return the columns that may tell series apart."""
        return [c for c in self.columns if c.kind is Kind.TEXT or c.role is ColumnRole.LABEL]

    def row_keys(self, columns: Iterable[Column]) -> "array[int]":
        """Return a number for each row, equal for rows that agree in these columns."""
        return array("q", map(hash, zip(bytes(len(self.lines)), *columns, strict=True)))

    def without(self, *taken: Column) -> "Table":
        return replace(self, columns=[column for column in self.columns if column not in taken])

    def where(self, kept: Sequence[bool], *assumed: Assumption) -> "Table":
        """Return the table of the rows for which `kept` is true."""
        return replace(
            self,
            columns=[column.holding(compress(column, kept)) for column in self.columns],
            lines=array("I", compress(self.lines, kept)),
            assumptions=[*self.assumptions, *assumed],
        )

    def numbers(
        self,
        column: Column,
        words: Mapping[str, float] = _MISSING,
        *,
        whole: bool = False,
        largest: float = LARGEST_NUMBER,
    ) -> "array[float]":
        """Return the column's numbers, whatever their decimal mark and grouping of thousands.

        A cell in `words` (in lower case) has the value given there. `whole` says that whole
        numbers are expected, so that 1.200 may well be thousands.
        """
        decimal, group = (",", ".") if self._has_decimal_comma(column, whole) else (".", ",")
        digits = rf"([0-9]+|[1-9][0-9]{{0,2}}(\{group}[0-9]{{2,3}})*\{group}[0-9]{{3}})"
        shape = re.compile(rf"\+?({digits}(\{decimal}[0-9]*)?|\{decimal}[0-9]+)(e[-+]?[0-9]+)?")

        @lru_cache(4096)
        def parse(cell: str) -> float:
            if (text := _PADDING.sub("", cell).lower()) in words:
                return words[text]
            if shape.fullmatch(text):
                return float(text.replace(group, "").replace(",", "."))
            problem = "is negative" if re.match(r"-[0-9]", text) else "is not a number"
            raise self.error(column, cell, f"the value {problem}.")

        def parse_all(chunk: str) -> list[float]:
            if re.fullmatch(f"[0-9{decimal}{SEPARATOR}]+", chunk):
                with suppress(ValueError):  # This is several times faster.
                    return list(map(float, chunk.replace(",", ".").split(SEPARATOR)))
            return list(map(parse, chunk.split(SEPARATOR)))

        values = array("d", chain.from_iterable(map(parse_all, column.chunks)))
        if (over := max(filterfalse(math.isnan, values), default=0)) > largest:
            raise self.error(column, values.index(over), "the value is over the limit of 10^15.")
        return values

    def _has_decimal_comma(self, column: Column, whole: bool) -> bool:
        if self.hints.decimal_mark:
            return self.hints.decimal_mark == "comma"
        undecided, has_mark = "", re.compile("[.,]").search
        for cell in filter(has_mark, replace(column, chunks=[*filter(has_mark, column.chunks)])):
            if not re.fullmatch(r"[1-9][0-9]{0,2}[.,][0-9]{3}", _PADDING.sub("", cell)):
                # The last mark is the decimal one, unless it comes twice and so groups thousands.
                return re.sub("[^.,]", "", cell)[-2:] in (",", ".,", "..")
            undecided = undecided or cell
        # Spreadsheets that write decimal commas separate columns with semicolons.
        is_unclear = self.delimiter != "," if "," in undecided else whole or self.delimiter == ";"
        if undecided and is_unclear:
            problem = "could be thousands or a decimal. Give --decimal-mark point or comma."
            raise self.error(column, undecided, f"{undecided} {problem}")
        return False
