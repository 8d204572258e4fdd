"""Reads --readings: a time column and a column for each rule."""

import math
from collections.abc import Sequence

from ..definition.changes import rule_names
from ..definition.errors import InputError, UsageError
from ..definition.model import Definition, Rule
from ..definition.recorded import RecordedReadings
from ..files.text import display_name, read_bytes
from .formats import file_rows
from .hints import NO_HINTS, Hints
from .layout import table_of
from .tables import Column, Table
from .timeline import Timeline
from .times import take_times

_FAILED = -1.0
_WORDS = {"": math.nan, "error": _FAILED}


def read_readings(path: str, definition: Definition, hints: Hints = NO_HINTS) -> RecordedReadings:
    if not definition.rules:
        raise UsageError(f"--readings needs a scale rule. {rule_names(definition)}")
    name, rules = display_name(path), {rule.key.lower(): rule for rule in definition.rules}
    table = table_of(file_rows(read_bytes(path), name, hints.sheet), name, hints, rules)
    if not any(table.header):
        raise InputError(f"{name} has no header row. Add one that names the columns.")
    read = {c: rules[c.name.lower()] for c in table.columns if c.name.lower() in rules}
    if len({rule.key for rule in read.values()}) < len(read):
        raise InputError(f"{name} has two columns for one rule.")
    _, timeline, table = take_times(table.without(*read), plain_unit="s")
    read = _with_unnamed(table, definition, read)
    if not timeline.rising[-1]:
        raise InputError(f"{name} needs a row at a second time, which ends the run.")
    return RecordedReadings(
        list(timeline.rising),
        {rule.key: _held(table, column, rule, timeline) for column, rule in read.items()},
        epoch=timeline.epoch,
        zoned=not timeline.lacks_zone,
        ignored_columns=list(map(str, table.without(*read).filled())),
        assumptions=[*table.assumptions, *timeline.assumptions],
    )


def _with_unnamed(
    table: Table, definition: Definition, read: dict[Column, Rule]
) -> dict[Column, Rule]:
    """Return the column of each rule. The only rule's column may have any name."""
    spare, rules = table.filled(), definition.rules
    unread = [r for r in rules if r.scaler.kind != "schedule" and r not in read.values()]
    if len(spare) == len(unread) == 1 and not read:
        return {spare[0]: unread[0]}
    # With a rule left unread, a spare column is more likely misspelt than surplus.
    if unread and (spare or not read):
        problem = f"column {spare[0].number} names no rule" if spare else "no column names a rule"
        raise InputError(f"{table.name}: {problem}. {rule_names(definition)}")
    return read


def _held(table: Table, column: Column, rule: Rule, timeline: Timeline) -> list[float | None]:
    """Return the rule's reading at each time. An empty cell leaves it as it was."""
    if not any(column):
        raise table.refusal(column, "is empty.")
    cells, values = _parsed(table, column, rule), list[float | None]()
    value, since, line = 0.0, math.nan, 0
    for row, second in zip(timeline.order, timeline.rising, strict=True):
        if not math.isnan(cells[row]):
            if second == since and cells[row] != value:
                raise table.error(column, row, f"line {line} has the same time and another value.")
            value, since, line = cells[row], second, table.lines[row]
        values.append(None if value == _FAILED else value)
    return values


def _parsed(table: Table, column: Column, rule: Rule) -> Sequence[float]:
    if rule.scaler.reads_quantity:
        return [_quantity(table, column, rule, cell) for cell in column]
    if rule.scaler.unit != "percent":
        return table.numbers(column, _WORDS)
    values = table.numbers(column.holding(cell.removesuffix("%") for cell in column), _WORDS)
    largest = max((value for value in values if value > 0), default=0)
    if 0 < largest < 1 and not any(cell.endswith("%") for cell in column):
        problem = "every value is under 1. Write percentages as 80 or 0.8%, not 0.8."
        raise table.error(column, values.index(largest), problem)
    return values


def _quantity(table: Table, column: Column, rule: Rule, cell: str) -> float:
    try:
        return _WORDS[cell.lower()] if cell.lower() in _WORDS else rule.parse(cell)
    except UsageError:
        raise table.error(column, cell, "this is not a quantity such as 500m or 512Mi.") from None
