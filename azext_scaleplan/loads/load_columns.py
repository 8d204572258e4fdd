"""Decides whether a load's table has counts or a row for each message, and which column counts."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from ..definition.errors import InputError
from ..definition.time_series import TimeSeries
from .arrival_metrics import WHAT_TO_GIVE, is_part, not_arrivals
from .cells import CLOCK, DURATION, EMPTY, NUMBER, kind_of
from .headings import (
    Role,
    counts_work,
    is_per,
    is_rate,
    is_statistic,
    is_sum,
    is_weight,
    kind_named,
    role_of,
    says,
)
from .hints import COUNT, MESSAGES, RUNNING_TOTAL
from .tables import Table

Roles = Mapping[int, Role]

_OF_A_MESSAGE = (Role.PROMPT, Role.OUTPUT, Role.TOKENS, Role.WORK)
_KINDS = "--load-kind count, per-second, per-minute, per-hour, running-total or messages"
# Fewer rows than this may be evenly spaced, or rise steadily, by chance.
_CHANCE_ROWS = 6


def roles_of(table: Table, clock: Collection[int]) -> dict[int, Role]:
    """For each column of numbers or durations."""
    roles = {}
    for index, cells in enumerate(table.columns):
        kinds = list(map(kind_of, cells.sample))
        # A damaged column of numbers must be refused, and not be taken for text.
        numeric = cells.kind == NUMBER or kinds.count(NUMBER) > len(kinds) / 5
        if index in clock or not (numeric or cells.kind in (CLOCK, DURATION)):
            continue
        role = role_of(table.header[index])
        if role is Role.UNKNOWN:
            role = role_of(table.heading(index))
        if not numeric and role is not Role.WORK:
            role = Role.OTHER
        elif _numbers_rows(cells.sample) and not counts_work(table.header[index]):
            role = Role.LABEL if len(table.header) > len(clock) + 1 else role
        elif role is Role.WORK and _is_elapsed(cells.sample):
            role = Role.OTHER
        roles[index] = role
    return roles


def _is_elapsed(cells: Sequence[str]) -> bool:
    """Whether it rises from zero, as the time since the start does."""
    values = [float(cell) for cell in cells if re.fullmatch(r"[0-9]+(\.[0-9]*)?", cell)]
    return len(set(values)) > 3 and values[0] == 0 and values == sorted(values)


def _numbers_rows(cells: Sequence[str]) -> bool:
    return any(list(cells) == [str(row + n) for row in range(len(cells))] for n in (0, 1))


def count_columns(table: Table, roles: Roles, interval: float | None, repeats: bool) -> list[int]:
    """The columns to add up. There is none if each row is one message.

    `interval` is the spacing of the rows if that is even, and `repeats` whether some share a time.
    """
    hints = table.hints
    if hints.load_column:
        return list(dict.fromkeys(table.find(name, "--load-column") for name in hints.load_column))
    weights = [index for index in roles if is_weight(table.header[index])]
    if hints.load_kind == MESSAGES or (weights and not hints.load_kind):
        return weights[:1]

    def having(*wanted: Role) -> list[int]:
        return [index for index, role in roles.items() if role in wanted]

    said_counts = bool(hints.load_kind or hints.load_interval)
    described = having(*_OF_A_MESSAGE) or hints.token_columns or hints.processing_column
    named = having(Role.ARRIVALS) or having(Role.COUNT)
    unknown = having(Role.UNKNOWN)
    if described and not having(Role.ARRIVALS):
        # Beside a message's tokens or duration, a count may be of its words or pages.
        unknown += [index for index in named if not counts_work(table.header[index])]
        named = [index for index in named if index not in unknown]
    if named:
        return [_one_of(table, named)]
    _refuse_empty_counts(table)
    identified = any(says(heading, "(id|uuid|guid)$") for heading in table.header)
    is_log = bool(described or identified or having(Role.LABEL, Role.OTHER))
    measures = having(*_OF_A_MESSAGE, Role.OTHER)
    summary = [i for i in measures if is_sum(table.heading(i)) or is_statistic(table.heading(i))]
    paced = interval is not None and not repeats and bool(summary or not described)
    if unknown and (said_counts or paced or (interval and not is_log)):
        return [_one_of(table, unknown)]
    if unknown and (not is_log or (interval and (interval >= 60 or not repeats))):
        raise InputError(
            f"{table.name}: it is unclear whether the rows are messages or counts. Give "
            f"--load-kind messages, or name the counts with --load-column: {table.labels(unknown)}."
        )
    others = having(Role.GAUGE) or having(Role.OUTCOME)
    if others and (said_counts or paced or not is_log):
        return [_one_of(table, others)]
    if said_counts:
        raise InputError(f"{table.name} has no column of counts. Name it with --load-column.")
    by_the_minute = (interval or 1) % 60 == 0 and len(table.lines) > _CHANCE_ROWS and not repeats
    # Azure Monitor's table of a metric with no values has just the times and its name.
    measures += [i for i, heading in enumerate(table.header) if says(heading, "^(metric )?name$")]
    if measures and not identified and ((summary and interval) or by_the_minute):
        raise InputError(
            f"{table.name} has {table.labels(measures)} at even intervals, but no count of "
            f"arrivals. {WHAT_TO_GIVE}, or give --load-kind messages if each row is one message."
        )
    return []


def _refuse_empty_counts(table: Table) -> None:
    for index, cells in enumerate(table.columns):
        if role_of(table.header[index]) in (Role.ARRIVALS, Role.COUNT):
            # A wide log may well have an empty Message or Value.
            if cells.kind == EMPTY and (len(table.header) < 4 or counts_work(table.header[index])):
                raise InputError(
                    f"{table.name}: {table.label(index)} is empty. If each row is one message, "
                    "give --load-kind messages."
                )
    for index, cells in enumerate(table.columns):
        if cells.sample and all(re.fullmatch(r"[0-9.,]+ ?[A-Za-z/]+", c) for c in cells.sample):
            if cells.kind != DURATION and not is_part(table.header[index]):
                problem = (
                    "the value has a unit. Export plain numbers, or give --load-kind messages."
                )
                raise table.error(cells.row_of(cells.sample[0]), index, problem)


def _one_of(table: Table, columns: list[int]) -> int:
    for is_worse in (is_statistic, is_rate):
        columns = [index for index in columns if not is_worse(table.heading(index))] or columns
    if len(columns) > 1 and role_of(table.header[columns[0]]) is not Role.GAUGE:
        raise InputError(
            f"{table.name} has several columns that may count arrivals. Name one, or several to "
            f"add up, with --load-column: {table.labels(columns)}."
        )
    return columns[0]


def check_counts_arrivals(table: Table, column: int, roles: Roles) -> None:
    """Refuses a level, or a statistic that does not add up, unless --load-kind vouches for it."""
    if table.hints.load_kind:
        return
    label, role = table.label(column), roles.get(column, Role.UNKNOWN)
    context = _context(table, column)
    if (
        says(table.header[column], "^(|values?|count|total|sum|average|avg)$")
        or not table.header[column]
    ):
        role = Role.GAUGE if role_of(context) is Role.GAUGE else role
    if role is Role.GAUGE or role in _OF_A_MESSAGE:
        doubt = " If only its name is misleading, give --load-kind count."
        raise not_arrivals(table.name, label, role, "" if says(label, "active messages") else doubt)
    if role is Role.OUTCOME and not table.hints.load_column:
        raise InputError(
            f"{table.name}: {label} counts outcomes or API calls, not arrivals. {WHAT_TO_GIVE}, "
            "or name it with --load-column to use it all the same."
        )
    described = f"{table.heading(column)} {context}"
    if is_statistic(described) and not kind_named(described):
        raise InputError(
            f"{table.name}: {label} is an aggregation other than the sum, so it is not the number "
            f"of arrivals. Export the Sum (Total), or say what it is with {_KINDS}."
        )


def _context(table: Table, column: int) -> str:
    """What the title rows say of the column's metric."""
    said = []
    for cells in table.titles:
        filled = [cell for cell in cells if cell]
        if says(filled[0], "^(metric|aggregation|unit)s?( name| type)?$") and len(filled) > 1:
            text = cells[column] if len(filled) > 2 and column < len(cells) else filled[1]
            said.append(f"({text})" if says(filled[0], "aggregation") else text)
        elif len(filled) == 1 and len([c for c in table.columns if c.kind == NUMBER]) == 1:
            said.append(re.sub("(?i)peak", "", filled[0]))
    return " ".join(said)


def kind_of_counts(
    table: Table, column: int, series: Sequence[TimeSeries], interval: float | None
) -> str:
    """A count, a rate or a running total. Refuses what looks like one and is named as another."""
    if table.hints.load_kind:
        return table.hints.load_kind
    heading, label = table.heading(column), f"{table.name}: {table.label(column)}"
    if named := kind_named(heading):
        return COUNT if is_per(heading, interval) and named != RUNNING_TOTAL else named
    context = _context(table, column)
    if is_per(f"{heading} {context}", interval):
        return COUNT
    if is_rate(heading) or (kind_named(context) and not is_sum(heading)):
        raise InputError(f"{label} seems to be a rate, of an unknown unit. Give {_KINDS}.")
    if is_sum(heading):
        return COUNT
    # A few counts in rising order are a ramp that someone typed.
    fewest = _CHANCE_ROWS if counts_work(heading) else 3
    fewest = 2 if says(heading, "total|counter") else fewest
    if any(_only_rises(samples.values, fewest) for samples in series):
        raise InputError(
            f"{label} keeps rising, as a running total does. Give --load-kind {RUNNING_TOTAL}, or "
            "--load-kind count if each row is a count of its own."
        )
    fractions = any(value % 1 > 0 for samples in series for value in samples.values)
    if fractions and not says(heading, "counts?|total|anzahl|arrivals"):
        raise InputError(f"{label} has fractions, as a rate or an average has. Give {_KINDS}.")
    return COUNT


def _only_rises(values: Sequence[float], fewest: int) -> bool:
    """But for a rare fall to near zero, as when a process restarts."""
    rises = restarts = 0
    for before, after in pairwise(value for value in values if not math.isnan(value)):
        if before / 2 < after < before:
            return False
        rises += after > before
        restarts += after < before
    return rises >= max(fewest, 20 * restarts)
