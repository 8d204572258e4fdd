"""Reads --readings: a time column and a column for each rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..definition.assumptions import Assumption
from ..definition.changes import rule_names
from ..definition.errors import InputError, UsageError
from ..definition.model import Definition, Rule
from ..definition.recorded import RecordedReadings
from ..definition.units import LONGEST_SECONDS
from ..files.text import display_name, read_bytes
from .hints import NO_HINTS, Hints
from .numerals import numbers
from .spacing import rising_order
from .tables import Table, parse_table
from .times import read_times, time_columns
from .timestamps import too_long

_FAILED = -1.0
_WORDS = {"": math.nan, "error": _FAILED}


@dataclass(frozen=True)
class _Column:
    index: int
    rule: Rule


def read_readings(path: str, definition: Definition, hints: Hints = NO_HINTS) -> RecordedReadings:
    if not definition.rules:
        raise UsageError(f"--readings fits no rule. {rule_names(definition)}")
    keys = [rule.key.lower() for rule in definition.rules]
    table = parse_table(read_bytes(path), display_name(path), hints, keys)
    if not any(table.header):
        raise InputError(f"{table.name} has no header row. Add one that names the columns.")
    named = _named_columns(table, definition)
    clock = time_columns(table, {column.index for column in named})
    times = read_times(table, clock)
    columns, ignored = _match_the_rest(table, definition, named, clock)
    order = rising_order(times.seconds)
    first = times.seconds[order[0]]
    if times.seconds[order[-1]] == first:
        raise InputError(f"{table.name} needs a second time: its last row ends the run.")
    if times.seconds[order[-1]] - first > LONGEST_SECONDS:
        raise too_long(table.name)
    ties = [(a, b) for a, b in pairwise(order) if times.seconds[a] == times.seconds[b]]
    notes = list(times.notes)
    if times.zone not in (None, "UTC"):
        notes.append(
            Assumption(
                "readings-zone", f"The times of the readings are in {times.zone}.", "--time-zone"
            )
        )
    return RecordedReadings(
        [times.seconds[row] - first for row in order],
        {column.rule.key: _values(table, column, order, ties) for column in columns},
        first if times.zone else None,
        times.certain or not times.zone,
        ignored,
        notes,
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
    table: Table, definition: Definition, named: list[_Column], clock: Sequence[int]
) -> tuple[list[_Column], list[str]]:
    used = {*clock, *(column.index for column in named)}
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
        if abs(cells[a] - cells[b]) > 0:  # Not so if either is empty.
            problem = f"line {table.lines[a]} has the same time and another value."
            raise table.error(b, column.index, problem)
    values: list[float | None] = []
    value: float | None = 0.0
    for row in order:
        cell = cells[row]
        if not math.isnan(cell):  # An empty cell leaves the value as it was.
            value = None if cell == _FAILED else cell
        values.append(value)
    return values


def _parsed(table: Table, column: _Column) -> Sequence[float]:
    cells = table.columns[column.index]
    if column.rule.scaler.reads_quantity:
        return [_quantity(table, row, cell, column) for row, cell in enumerate(cells)]
    if column.rule.scaler.unit != "percent":
        return numbers(table, column.index, _WORDS)
    bare = table.with_column(column.index, (cell.removesuffix("%") for cell in cells))
    values = numbers(bare, column.index, _WORDS)
    largest = max((value for value in values if value > 0), default=0)
    if 0 < largest < 1 and not any(cell.endswith("%") for cell in cells):
        problem = "every value is under 1. Write percentages as 80 or 0.8%, not 0.8."
        raise table.error(values.index(largest), column.index, problem)
    return values


def _quantity(table: Table, row: int, cell: str, column: _Column) -> float:
    try:
        return _WORDS[cell.lower()] if cell.lower() in _WORDS else column.rule.parse(cell)
    except UsageError:
        problem = "the value is not a quantity such as 500m or 512Mi."
        raise table.error(row, column.index, problem) from None
