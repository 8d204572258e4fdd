"""Reads a column of numbers, with either decimal mark and any grouping of thousands."""

import math
import re
from array import array
from collections.abc import Mapping
from contextlib import suppress

from ..definition.units import LARGEST_NUMBER
from .cells import MISSING
from .tables import SEPARATOR, Table

NO_VALUE = dict.fromkeys(MISSING, math.nan)

_PADDING = re.compile(r"[\s'\u2019]")
_EITHER = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")


def numbers(
    table: Table,
    column: int,
    words: Mapping[str, float] | None = None,
    *,
    whole: bool = False,
    largest: float = LARGEST_NUMBER,
) -> "array[float]":
    """An empty cell is NaN, and one in `words` (in lower case) has the value given there.

    `whole` says that whole numbers are expected, so 1.200 is more likely to be thousands.
    """
    cells = table.columns[column]
    decimal = _decimal_mark(table, column, whole)
    group = "," if decimal == "." else "."
    digits = rf"([0-9]+|[1-9][0-9]{{0,2}}(\{group}[0-9]{{2,3}})*\{group}[0-9]{{3}})"
    shape = re.compile(rf"\+?({digits}(\{decimal}[0-9]*)?|\{decimal}[0-9]+)(e[-+]?[0-9]{{1,2}})?")
    plain = re.compile(f"[0-9{decimal}{SEPARATOR}]+")
    known = {"": math.nan, **(words or {})}

    def parse(cell: str) -> float:
        text = _PADDING.sub("", cell).lower()
        if text in known:
            return known[text]
        if shape.fullmatch(text):
            return float(text.replace(group, "").replace(",", "."))
        problem = "is negative" if re.match(r"-[0-9]", text) else "is not a number"
        raise table.error(cells.row_of(cell), column, f"the value {problem}.")

    def parse_all(chunk: str) -> list[float]:
        if plain.fullmatch(chunk):
            with suppress(ValueError):
                return list(map(float, chunk.replace(",", ".").split(SEPARATOR)))
        texts = chunk.split(SEPARATOR)
        distinct = {text: parse(text) for text in dict.fromkeys(texts)}
        return [distinct[text] for text in texts]

    values = array("d")
    for chunk in cells.chunks:
        values.fromlist(parse_all(chunk))
    if over := next(filter(float(largest).__lt__, values), None):
        raise table.error(values.index(over), column, "the value is over the limit of 10^15.")
    return values


def _decimal_mark(table: Table, column: int, whole: bool) -> str:
    if table.hints.decimal_mark:
        return "," if table.hints.decimal_mark == "comma" else "."
    undecided = None
    for chunk in table.columns[column].chunks:
        for cell in chunk.split(SEPARATOR) if "." in chunk or "," in chunk else ():
            text = _PADDING.sub("", cell)
            marks = re.findall("[.,]", text)
            if _EITHER.fullmatch(text):
                undecided = undecided or cell
            elif len(marks) > 1 and len(set(marks)) == 1:
                return "," if marks[0] == "." else "."
            elif marks:
                return str(marks[-1])
    if undecided is None:
        return "."
    # Spreadsheets that write decimal commas separate columns with semicolons.
    if table.delimiter != "," if "," in undecided else whole or table.delimiter == ";":
        problem = (
            f"{undecided} could be thousands or a decimal. Give --decimal-mark point or comma."
        )
        raise table.error(table.columns[column].row_of(undecided), column, problem)
    return "."
