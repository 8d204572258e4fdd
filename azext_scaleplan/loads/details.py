"""Reads the tokens and the processing times that a load's table gives for its messages."""

import math
import re
from array import array
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress, filterfalse, repeat
from statistics import fmean, median

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError, UsageError
from ..definition.recorded import Recorded
from .headings import MEAN, OF_A_MESSAGE, RATE, UNITS, ColumnRole, is_statistic, says, unit_of
from .hints import TimeUnit
from .tables import Column, Kind, Table, listed, preferred
from .times import durations, scaled

# It takes a value for each row of the table, and whether that is the sum for the row's messages.
# It returns the value for one message of each row of the load.
PerMessage = Callable[["array[float]", bool], "array[float]"]

# A usual duration under this, with no unit, is more likely to be seconds than milliseconds.
_PLAUSIBLE_SECONDS = 100
_TOKENS, _WORK = "--token-columns", "--processing-column"


def with_details(recorded: Recorded, table: Table, per_message: PerMessage) -> Recorded:
    """Return the load with the tokens and times in these columns, which are all that is left."""
    is_counted, assumed = recorded.counts is not None, list(recorded.assumptions)

    def filled(column: Column, values: "array[float]") -> "array[float]":
        if not math.isnan(sum(values)):
            return values
        known = list(filterfalse(math.isnan, compress(values, recorded.counts or repeat(1))))
        if not known:
            raise table.refusal(column, "is empty.")
        mean, rows = fmean(known), prose.counted(sum(map(math.isnan, values)), "rows")
        sentence = f"There is no value for {column} in {rows}, so the column's mean is used."
        assumed.append(Assumption("mean-for-missing", sentence))
        return array("d", (mean if math.isnan(value) else value for value in values))

    def tokens(column: Column, meaning: str) -> "array[float]":
        is_total = is_counted and not column.says(MEAN)
        whose = "an interval's" if is_total else "a message's"
        sentence = f"The column {column} is {whose} {meaning}."
        assumed.append(Assumption("token-columns", sentence, _TOKENS))
        return filled(column, per_message(table.numbers(column, whole=True), is_total))

    def seconds(column: Column) -> "array[float]":
        values, assumption = _seconds(table, column)
        assumed.append(assumption)
        return filled(column, per_message(values, is_counted and column.says("sum")))

    (prompt, output), work = _token_columns(table, is_counted), _work_column(table, is_counted)
    if unused := table.without(*filter(None, (prompt, output, work))).filled():
        sentence = f"Columns not used: {listed(unused)}."
        if is_counted and any(column.role in OF_A_MESSAGE for column in unused):
            sentence += f" Name summed tokens with {_TOKENS}, and a mean time with {_WORK}."
        assumed.append(Assumption("unused-columns", sentence, "--load-column"))
    return replace(
        recorded,
        prompt_tokens=tokens(prompt, "prompt tokens" if output else "tokens") if prompt else None,
        output_tokens=tokens(output, "output tokens") if output else None,
        work_seconds=seconds(work) if work else None,
        assumptions=assumed,
    )


def _token_columns(table: Table, is_counted: bool) -> tuple[Column | None, Column | None]:
    if len(names := table.hints.token_columns) > 2:
        raise UsageError(f"{_TOKENS} takes a prompt column and an output column, or one total.")
    if names:
        named = (table.find(name, _TOKENS) for name in names if name != "none")
        return next(named, None), next(named, None)
    prompt, output = (
        _headed(table, role, is_counted) for role in (ColumnRole.PROMPT, ColumnRole.OUTPUT)
    )
    total = None if prompt and output else _headed(table, ColumnRole.TOKENS, is_counted)
    return (total, None) if total else (prompt, output)


def _work_column(table: Table, is_counted: bool) -> Column | None:
    if name := table.hints.processing_column:
        return None if name == "none" else table.find(name, _WORK)
    return None if table.hints.processing_time else _headed(table, ColumnRole.WORK, is_counted)


def _headed(table: Table, role: ColumnRole, is_counted: bool) -> Column | None:
    """Return the one column with this role. Beside a count it must be a sum or a mean."""

    def fits(column: Column) -> bool:
        if role is ColumnRole.WORK and _is_stopwatch(column):
            return False
        is_amount = not column.says(RATE) and (column.says("sum") or not is_counted)
        return is_amount or column.says(MEAN)

    columns = preferred([*filter(fits, table.having(role))], lambda c: not is_statistic(c.heading))
    columns = preferred(columns, lambda column: column.says("processing|service|work"))
    if len(columns) > 1:
        flag = _WORK if role is ColumnRole.WORK else _TOKENS
        raise InputError(
            f"{table.name} has several columns that may be {role.value}. Pick with {flag} from "
            f"{listed(columns)}, or give {flag} none."
        )
    return next(iter(columns), None)


def _is_stopwatch(column: Column) -> bool:
    """Return whether the values rise from zero, as the time since a start does."""
    values = [float(cell) for cell in column.sample if re.fullmatch(r"[0-9]+(\.[0-9]*)?", cell)]
    return len(set(values)) > 3 and values[0] == 0 and values == sorted(values)


def _seconds(table: Table, column: Column) -> tuple["array[float]", Assumption]:
    sentence, unit = f"The column {column} is the processing time", table.hints.processing_unit
    if column.kind is Kind.NUMBER:
        values, stated = table.numbers(column), unit or unit_of(column.heading)
        unit = stated or _likely_unit(table, column, values)
        flag = _WORK if stated else "--processing-unit"
        sentence += f", in {UNITS[unit].plural}."
        return scaled(values, unit), Assumption("processing-column", sentence, flag)
    if all(cell.count(":") == 1 for cell in column.sample):
        if unit not in ("h", "min"):
            problem = "could be minutes:seconds or hours:minutes. Give --processing-unit min or h."
            raise table.refusal(column, problem)
        column = column.holding(f"0:{cell}" if cell and unit == "min" else cell for cell in column)
    return durations(table, column), Assumption("processing-column", f"{sentence}.", _WORK)


def _likely_unit(table: Table, column: Column, values: Sequence[float]) -> TimeUnit:
    if any(says(h, "item count|performance bucket|operation id|result code") for h in table.header):
        return "ms"  # These are columns of Application Insights.
    usual = median(list(filterfalse(math.isnan, values[:5000])) or [0])
    # Web tools and Log Analytics, whose exports have headings such as [UTC], favour milliseconds.
    is_web = column.says("latency|response|elapsed|took|taken")
    if usual >= _PLAUSIBLE_SECONDS or is_web or any("[" in heading for heading in table.header):
        advice = "Give --processing-unit s or ms, or leave it out with --processing-column none."
        raise table.refusal(column, f"could be seconds or milliseconds. {advice}")
    return "s"
