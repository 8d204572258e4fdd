"""Reads the tokens and the processing times that a load's table gives for its messages."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError, UsageError
from .cells import NUMBER
from .headings import Role, is_mean, is_rate, is_statistic, is_sum, says, unit_of
from .hints import UNIT_NAMES
from .load_columns import Roles
from .numerals import NO_VALUE, numbers
from .tables import Table
from .times import durations, scaled

_NONE = "none"
# A usual duration under this, with no unit, is more likely to be seconds than milliseconds.
_PLAUSIBLE_SECONDS = 100


@dataclass(frozen=True)
class Detail:
    column: int
    # For each row. NaN where it has none.
    values: "array[float]"
    # Whether a value is for all the messages of its row together.
    is_total: bool


def read_details(
    table: Table, roles: Roles, counted: bool, notes: list[Assumption]
) -> dict[str, Detail]:
    """By their field of Recorded. `counted` says that a row stands for a number of messages."""

    def usable(role: Role, flag: str) -> list[int]:
        found = [index for index in roles if roles[index] is role]
        found = [i for i in found if is_mean(table.heading(i)) or not is_rate(table.heading(i))]
        if counted:  # Only where the heading says whether it is a sum or a mean.
            clear = [i for i in found if is_sum(table.heading(i)) or is_mean(table.heading(i))]
            if found and not clear:
                whose = "one message's" if role is Role.WORK else "an interval's sum"
                sentence = (
                    f"{table.labels(found)} could be a sum or a mean. Name it if it is {whose}."
                )
                notes.append(Assumption("sum-or-mean", f"The column {sentence}", flag))
            found = clear
        found = [i for i in found if not is_statistic(table.heading(i))] or found
        if role is Role.WORK:
            found = [i for i in found if says(table.header[i], "processing|service|work")] or found
        if len(found) > 1:
            raise InputError(
                f"{table.name} has several columns that may be {role.value}. Pick with {flag} "
                f"from {table.labels(found)}, or give {flag} none."
            )
        return found

    details, hints, flag = {}, table.hints, "--token-columns"
    if len(hints.token_columns) > 2:
        raise UsageError(f"{flag} takes a prompt column and an output column, or one total.")
    if hints.token_columns:
        named = [table.find(name, flag) for name in hints.token_columns if name != _NONE]
        prompt, output = named[:1], named[1:]
    else:
        prompt, output = usable(Role.PROMPT, flag), usable(Role.OUTPUT, flag)
        if not (prompt and output) and (total := usable(Role.TOKENS, flag)):
            prompt, output = total, []
    parts = []
    for field, columns, meaning in (
        ("prompt_tokens", prompt, "prompt tokens" if output else "tokens"),
        ("output_tokens", output, "output tokens"),
    ):
        for column in columns:
            values = numbers(table, column, NO_VALUE, whole=True)
            details[field] = Detail(column, values, counted and not is_mean(table.heading(column)))
            whose = "an interval's" if details[field].is_total else "a message's"
            parts.append(f"{table.label(column)} is {whose} {meaning}")
    if parts:
        notes.append(Assumption("token-columns", f"The column {prose.listing(parts)}.", flag))
    flag = "--processing-column"
    if hints.processing_column:
        name = hints.processing_column
        work = [] if name == _NONE else [table.find(name, flag)]
    else:
        work = [] if hints.processing_time else usable(Role.WORK, flag)
    for column in work:
        is_total = counted and is_sum(table.heading(column))
        details["work_seconds"] = Detail(column, _work_seconds(table, column, notes), is_total)
    return details


def _work_seconds(table: Table, column: int, notes: list[Assumption]) -> "array[float]":
    sentence = f"The column {table.label(column)} is the processing time"
    if table.columns[column].kind != NUMBER:
        if all(cell.count(":") == 1 for cell in table.columns[column].sample):
            table = _with_seconds(table, column)
        notes.append(Assumption("processing-column", f"{sentence}.", "--processing-column"))
        return durations(table, column)
    values = numbers(table, column, NO_VALUE)
    unit = table.hints.processing_unit or unit_of(table.heading(column))
    flag = "--processing-column" if unit else "--processing-unit"
    unit = unit or _likely_unit(table, column, values)
    notes.append(Assumption("processing-column", f"{sentence}, in {UNIT_NAMES[unit]}.", flag))
    return scaled(values, unit)


def _with_seconds(table: Table, column: int) -> Table:
    """1:30 as 1:30:00 or as 0:01:30."""
    form = {"h": "{}:00", "min": "0:{}"}.get(table.hints.processing_unit or "")
    if form is None:
        raise InputError(
            f"{table.name}: {table.label(column)} could be minutes:seconds or hours:minutes. "
            "Give --processing-unit min or h."
        )
    return table.with_column(column, (c and form.format(c) for c in table.columns[column]))


def _likely_unit(table: Table, column: int, values: Sequence[float]) -> str:
    headings = " ".join(table.header[:20])
    if says(headings, "item count|performance bucket|operation id|result code"):
        return "ms"  # Application Insights
    usual = median([value for value in values[:5000] if not math.isnan(value)] or [0])
    # Web tools and Log Analytics, whose exports have headings such as [UTC], favour milliseconds.
    from_the_web = "[" in headings or says(
        table.header[column], "latency|response|elapsed|took|taken"
    )
    if usual >= _PLAUSIBLE_SECONDS or from_the_web:
        raise InputError(
            f"{table.name}: {table.label(column)} could be seconds or milliseconds. Give "
            "--processing-unit s or ms, or leave it out with --processing-column none."
        )
    return "s"


def filled(values: "array[float]", label: str, notes: list[Assumption]) -> "array[float]":
    """With the mean in place of missing values."""
    missing = sum(map(math.isnan, values))
    if not missing:
        return values
    if missing == len(values):
        raise InputError(f"The column {label} is empty.")
    mean = math.fsum(value for value in values if not math.isnan(value)) / (len(values) - missing)
    notes.append(
        Assumption(
            "mean-for-missing",
            f"Its mean stands in for {label} in {prose.counted(missing, 'rows')}.",
            None,
        )
    )
    return array("d", (mean if math.isnan(value) else value for value in values))
