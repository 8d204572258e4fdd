"""Reads --readings: a time column and a column for each rule."""

import math
from collections.abc import Mapping, Sequence

from ..definition.changes import rule_names
from ..definition.errors import InputError, UsageError
from ..definition.model import Definition, Rule
from ..definition.recorded import RecordedReadings
from ..definition.units import LONGEST_SECONDS
from ..files.text import display_name, read_bytes
from .formats import file_rows
from .hints import NO_HINTS, Hints
from .layout import table_of
from .tables import Table
from .times import read_times, rising_order, time_columns
from .timestamps import too_long

_FAILED = -1.0
_WORDS = {"": math.nan, "error": _FAILED}


def read_readings(path: str, definition: Definition, hints: Hints = NO_HINTS) -> RecordedReadings:
    if not definition.rules:
        raise UsageError(f"--readings fits no rule. {rule_names(definition)}")
    name, rules = display_name(path), {rule.key.lower(): rule for rule in definition.rules}
    table = table_of(file_rows(read_bytes(path), name, hints.sheet), name, hints, rules)
    named = _named_columns(table, rules)
    clock = time_columns(table, named)
    times = read_times(table, clock)
    columns, ignored = _all_columns(table, definition, named, clock)
    order = rising_order(times.seconds)
    first = times.seconds[order[0]]
    seconds = [times.seconds[row] - first for row in order]
    if not seconds[-1]:
        raise InputError(f"{name} needs a second time: its last row ends the run.")
    if seconds[-1] > LONGEST_SECONDS:
        raise too_long(name)
    return RecordedReadings(
        seconds,
        {rule.key: _held(table, column, rule, order, seconds) for column, rule in columns.items()},
        epoch=first if times.zone else None,
        zoned=times.certain or not times.zone,
        ignored_columns=list(map(table.label, ignored)),
        assumptions=[*table.assumptions, *times.assumptions],
    )


def _named_columns(table: Table, rules: Mapping[str, Rule]) -> dict[int, Rule]:
    if not any(table.header):
        raise InputError(f"{table.name} has no header row. Add one that names the columns.")
    columns: dict[int, Rule] = {}
    for column, heading in enumerate(table.header):
        if rule := rules.get(heading.lower()):
            if rule in columns.values():
                raise InputError(f"{table.name} has two columns for {rule.label}.")
            columns[column] = rule
    return columns


def _all_columns(
    table: Table, definition: Definition, named: dict[int, Rule], clock: Sequence[int]
) -> tuple[dict[int, Rule], list[int]]:
    """Return the rules' columns and the spare ones. The only rule's column may have any name."""
    spare = table.filled_columns([*clock, *named])
    rules = (rule for rule in definition.rules if rule.scaler.kind != "schedule")
    unread = [rule for rule in rules if rule not in named.values()]
    if len(spare) == len(unread) == 1 and not named:
        return {spare[0]: unread[0]}, []
    # With a rule left unread, a spare column is more likely misspelt than surplus.
    if unread and (spare or not named):
        problem = f"column {spare[0] + 1} names no rule" if spare else "no column names a rule"
        raise InputError(f"{table.name}: {problem}. {rule_names(definition)}")
    return named, spare


def _held(
    table: Table, column: int, rule: Rule, order: Sequence[int], seconds: Sequence[float]
) -> list[float | None]:
    """Return the rule's reading at each time. An empty cell leaves it as it was."""
    if not any(table.columns[column]):
        raise InputError(f"{table.name}: the column for {rule.label} is empty.")
    cells = _parsed(table, column, rule)
    values: list[float | None] = []
    value, since, line = 0.0, math.nan, 0
    for row, second in zip(order, seconds, strict=True):
        if not math.isnan(cells[row]):
            if second == since and cells[row] != value:
                raise table.error(row, column, f"line {line} has the same time and another value.")
            value, since, line = cells[row], second, table.lines[row]
        values.append(None if value == _FAILED else value)
    return values


def _parsed(table: Table, column: int, rule: Rule) -> Sequence[float]:
    cells = table.columns[column]
    if rule.scaler.reads_quantity:
        return [_quantity(table, column, rule, cell) for cell in cells]
    if rule.scaler.unit != "percent":
        return table.numbers(column, _WORDS)
    bare = table.with_column(column, (cell.removesuffix("%") for cell in cells))
    values = bare.numbers(column, _WORDS)
    largest = max((value for value in values if value > 0), default=0)
    if 0 < largest < 1 and not any(cell.endswith("%") for cell in cells):
        problem = "every value is under 1. Write percentages as 80 or 0.8%, not 0.8."
        raise table.error(values.index(largest), column, problem)
    return values


def _quantity(table: Table, column: int, rule: Rule, cell: str) -> float:
    try:
        return _WORDS[cell.lower()] if cell.lower() in _WORDS else rule.parse(cell)
    except UsageError:
        problem = "the value is not a quantity such as 500m or 512Mi."
        raise table.error(table.columns[column].row_of(cell), column, problem) from None
