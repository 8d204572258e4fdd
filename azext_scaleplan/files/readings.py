"""Reads --readings: a time column and a column for each rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ..definition.changes import rule_names
from ..definition.errors import InputError, UsageError
from ..definition.model import Definition, Rule
from ..definition.series import Series
from ..definition.units import LARGEST_NUMBER, LONGEST_SECONDS
from .tables import Table, numbers, read_table
from .times import read_times, time_column

FAILED = "error"


@dataclass(frozen=True)
class _Column:
    index: int
    rule: Rule


def read_readings(path: str, definition: Definition) -> Series:
    if not definition.rules:
        raise UsageError(f"--readings fits no rule. {rule_names(definition)}")
    table = read_table(path, [rule.key.lower() for rule in definition.rules])
    named = _named_columns(table, definition)
    clock = time_column(table, {column.index for column in named})
    times = read_times(table, clock)
    columns, ignored = _match_the_rest(table, definition, named, clock)
    order = sorted(range(len(times.seconds)), key=times.seconds.__getitem__)
    first = times.seconds[order[0]]
    if times.seconds[order[-1]] == first:
        raise InputError(f"{table.name} needs a second time: its last row ends the run.")
    if times.seconds[order[-1]] - first > LONGEST_SECONDS:
        raise InputError(f"{table.name} spans more than the limit of 366 days.")
    ties = [(a, b) for a, b in pairwise(order) if times.seconds[a] == times.seconds[b]]
    return Series(
        [times.seconds[row] - first for row in order],
        {column.rule.key: _values(table, column, order, ties) for column in columns},
        first if times.absolute else None,
        times.zoned,
        ignored,
    )


def _named_columns(table: Table, definition: Definition) -> list[_Column]:
    rules = {rule.key.lower(): rule for rule in definition.rules}
    columns: list[_Column] = []
    for index, heading in enumerate(table.header):
        if rule := rules.get(heading.lower()):
            if any(column.rule is rule for column in columns):
                raise InputError(f"{table.name} has two columns for {rule.label}.")
            columns.append(_Column(index, rule))
    return columns


def _match_the_rest(
    table: Table, definition: Definition, named: list[_Column], clock: int
) -> tuple[list[_Column], list[str]]:
    used = {clock, *(column.index for column in named)}
    spare = [index for index, cells in enumerate(table.columns) if index not in used and any(cells)]
    unread = [
        rule
        for rule in definition.rules
        if rule.scaler.kind != "schedule" and all(column.rule is not rule for column in named)
    ]
    if len(spare) == len(unread) == 1 and not named:
        return [_Column(spare[0], unread[0])], []
    # With a rule left unread, a spare column is more likely misspelt than surplus.
    if unread and (spare or not named):
        problem = f"column {spare[0] + 1} names no rule" if spare else "no column names a rule"
        raise InputError(f"{table.name}: {problem}. {rule_names(definition)}")
    return named, [table.header[index] or f"column {index + 1}" for index in spare]


def _values(
    table: Table, column: _Column, order: Sequence[int], ties: Sequence[tuple[int, int]]
) -> list[float | None]:
    if not any(table.columns[column.index]):
        raise InputError(f"{table.name}: the column for {column.rule.label} is empty.")
    cells = _parsed(table, column)
    for a, b in ties:
        if cells[a] != cells[b] and "" not in (cells[a], cells[b]):
            problem = f"line {table.lines[a]} has the same time and another value."
            raise table.error(b, column.index, problem)
    values: list[float | None] = []
    value: float | None = 0.0
    for row in order:
        cell = cells[row]
        if cell == FAILED:
            value = None
        elif not isinstance(cell, str):  # An empty cell leaves the value as it was.
            if cell > LARGEST_NUMBER:
                raise table.error(row, column.index, "the value is over the limit of 10^15.")
            value = cell
        values.append(value)
    return values


def _parsed(table: Table, column: _Column) -> list[float | str]:
    cells = table.columns[column.index]
    if column.rule.scaler.reads_quantity:
        return [_quantity(table, row, column) for row in range(len(cells))]
    if column.rule.scaler.unit != "percent":
        return numbers(table, column.index, [FAILED])
    bare = list(table.columns)
    bare[column.index] = [cell.removesuffix("%") for cell in cells]
    values = numbers(replace(table, columns=bare), column.index, [FAILED])
    largest = max((value for value in values if not isinstance(value, str)), default=0)
    if 0 < largest < 1 and not any(cell.endswith("%") for cell in cells):
        problem = "every value is under 1. Write percentages as 80 or 0.8%, not 0.8."
        raise table.error(values.index(largest), column.index, problem)
    return values


def _quantity(table: Table, row: int, column: _Column) -> float | str:
    cell = table.columns[column.index][row]
    try:
        return cell.lower() if cell.lower() in ("", FAILED) else column.rule.parse(cell)
    except UsageError:
        problem = "the value is not a quantity such as 500m or 512Mi."
        raise table.error(row, column.index, problem) from None
