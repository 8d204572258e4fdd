"""Reads the tokens and the processing times that a load's table gives for its messages."""

import math
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from statistics import fmean, median

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError, UsageError
from ..definition.recorded import Recorded
from .columns import Roles
from .headings import UNITS, Role, is_mean, is_rate, is_statistic, is_sum, says, unit_of
from .hints import TimeUnit
from .tables import Kind, Table
from .times import durations, scaled

# A usual duration under this, with no unit, is more likely to be seconds than milliseconds.
_PLAUSIBLE_SECONDS = 100
_TOKENS, _WORK = "--token-columns", "--processing-column"


@dataclass(frozen=True)
class Detail:
    column: int
    # One for each row, or NaN where it has none.
    values: "array[float]"
    # Whether a value is for all the messages of its row together.
    is_total: bool


# A function that gives a detail's value for one message of each row of a Recorded.
PerMessage = Callable[[Detail], "array[float]"]


class Details:
    """The columns of tokens and times. `counted` says that a row stands for several messages."""

    def __init__(self, table: Table, roles: Roles, counted: bool) -> None:
        self._table, self._roles, self._counted = table, roles, counted
        self._assumed: list[Assumption] = []
        self._prompt, self._output = self._token_columns()
        self._work = self._work_column()
        self.columns = [*self._prompt, *self._output, *self._work]

    def added_to(self, recorded: Recorded, per_message: PerMessage) -> Recorded:
        def tokens(columns: Sequence[int], meaning: str) -> "array[float] | None":
            return self._filled(self._tokens(columns[0], meaning), per_message) if columns else None

        return replace(
            recorded,
            prompt_tokens=tokens(self._prompt, "prompt tokens" if self._output else "tokens"),
            output_tokens=tokens(self._output, "output tokens"),
            work_seconds=self._filled(self._seconds(*self._work), per_message)
            if self._work
            else None,
            assumptions=[*self._assumed, *recorded.assumptions],
        )

    def _token_columns(self) -> tuple[list[int], list[int]]:
        if len(names := self._table.hints.token_columns) > 2:
            raise UsageError(f"{_TOKENS} takes a prompt column and an output column, or one total.")
        if names:
            named = [self._table.find(name, _TOKENS) for name in names if name != "none"]
            return named[:1], named[1:]
        prompt, output = self._headed(Role.PROMPT, _TOKENS), self._headed(Role.OUTPUT, _TOKENS)
        if not (prompt and output) and (total := self._headed(Role.TOKENS, _TOKENS)):
            return total, []
        return prompt, output

    def _work_column(self) -> list[int]:
        if name := self._table.hints.processing_column:
            return [] if name == "none" else [self._table.find(name, _WORK)]
        return [] if self._table.hints.processing_time else self._headed(Role.WORK, _WORK)

    def _headed(self, role: Role, flag: str) -> list[int]:
        """Return the one column whose heading gives it this role, if there is one."""
        table = self._table
        columns = [
            c for c in self._roles if self._roles[c] is role and _is_amount(table.heading(c))
        ]
        if self._counted:
            columns = self._sums_and_means(columns, flag)
        columns = table.preferring(columns, lambda heading: not is_statistic(heading))
        columns = table.preferring(
            columns, lambda heading: says(heading, "processing|service|work")
        )
        if len(columns) > 1:
            raise InputError(
                f"{table.name} has several columns that may be {role.value}. Pick with {flag} "
                f"from {table.labels(columns)}, or give {flag} none."
            )
        return columns

    def _sums_and_means(self, columns: list[int], flag: str) -> list[int]:
        table = self._table
        clear = [c for c in columns if is_sum(table.heading(c)) or is_mean(table.heading(c))]
        if columns and not clear:
            whose = "one message's" if flag == _WORK else "an interval's sum"
            doubt = f"could be a sum or a mean. Name it if it is {whose}."
            sentence = f"The column {table.labels(columns)} {doubt}"
            self._assumed.append(Assumption("sum-or-mean", sentence, flag))
        return clear

    def _tokens(self, column: int, meaning: str) -> Detail:
        is_total = self._counted and not is_mean(self._table.heading(column))
        whose = "an interval's" if is_total else "a message's"
        sentence = f"The column {self._table.label(column)} is {whose} {meaning}."
        self._assumed.append(Assumption("token-columns", sentence, _TOKENS))
        return Detail(column, self._table.numbers(column, whole=True), is_total)

    def _seconds(self, column: int) -> Detail:
        table, flag = self._table, _WORK
        sentence = f"The column {table.label(column)} is the processing time"
        if table.columns[column].kind is Kind.NUMBER:
            values = table.numbers(column)
            if not (unit := table.hints.processing_unit or unit_of(table.heading(column))):
                unit, flag = _likely_unit(table, column, values), "--processing-unit"
            values, sentence = scaled(values, unit), f"{sentence}, in {UNITS[unit].plural}"
        else:
            values = durations(_with_three_parts(table, column), column)
        self._assumed.append(Assumption("processing-column", f"{sentence}.", flag))
        return Detail(column, values, is_total=self._counted and is_sum(table.heading(column)))

    def _filled(self, detail: Detail, per_message: PerMessage) -> "array[float]":
        """Return the values for one message, with their mean in place of those that are missing."""
        values, label = per_message(detail), self._table.label(detail.column)
        if not (missing := sum(map(math.isnan, values))):
            return values
        if missing == len(values):
            raise InputError(f"The column {label} is empty.")
        mean = fmean(filterfalse(math.isnan, values))
        sentence = f"Its mean stands in for {label} in {prose.counted(missing, 'rows')}."
        self._assumed.append(Assumption("mean-for-missing", sentence))
        return array("d", (mean if math.isnan(value) else value for value in values))


def _is_amount(heading: str) -> bool:
    return is_mean(heading) or not is_rate(heading)


def _with_three_parts(table: Table, column: int) -> Table:
    """Return the table with durations such as 1:30 written as 1:30:00 or as 0:01:30."""
    if not all(cell.count(":") == 1 for cell in table.columns[column].sample):
        return table
    if table.hints.processing_unit not in ("h", "min"):
        raise InputError(
            f"{table.name}: {table.label(column)} could be minutes:seconds or hours:minutes. "
            "Give --processing-unit min or h."
        )
    form = "{}:00" if table.hints.processing_unit == "h" else "0:{}"
    return table.with_column(column, (cell and form.format(cell) for cell in table.columns[column]))


def _likely_unit(table: Table, column: int, values: Sequence[float]) -> TimeUnit:
    headings = " ".join(table.header[:20])
    if says(headings, "item count|performance bucket|operation id|result code"):
        return "ms"  # These are columns of Application Insights.
    usual = median(list(filterfalse(math.isnan, values[:5000])) or [0])
    # Web tools and Log Analytics, whose exports have headings such as [UTC], favour milliseconds.
    is_web = "[" in headings or says(table.header[column], "latency|response|elapsed|took|taken")
    if usual >= _PLAUSIBLE_SECONDS or is_web:
        raise InputError(
            f"{table.name}: {table.label(column)} could be seconds or milliseconds. Give "
            "--processing-unit s or ms, or leave it out with --processing-column none."
        )
    return "s"
