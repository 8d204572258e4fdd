"""Decides which column of a load's table counts arrivals, if any does."""

import re

from ..definition.errors import InputError
from .arrival_metrics import PART, WHAT_TO_GIVE
from .headings import COUNTS_WORK, OF_A_MESSAGE, RATE, WEIGHT, Role, is_statistic, role_of
from .hints import MESSAGES
from .meaning import CHANCE_ROWS, require_arrivals
from .tables import Column, Kind, Table, listed
from .timeline import Timeline

# Monitoring tools sample at a multiple of this. A log of messages is rarely so regular.
_SAMPLING_SECONDS = 5


def count_columns(table: Table, timeline: Timeline) -> list[Column]:
    """Return the columns to add up. There is none if each row is one message."""
    hints, weights = table.hints, [c for c in table.having(Role.COUNT) if c.says(WEIGHT)]
    if hints.load_column:
        columns = list(dict.fromkeys(table.find(n, "--load-column") for n in hints.load_column))
    elif hints.load_kind == MESSAGES or (weights and not hints.load_kind):
        columns = weights[:1]
    else:
        columns = _candidates(table, timeline)
        columns = [column for column in columns if not is_statistic(column.heading)] or columns
        columns = [column for column in columns if not column.says(RATE)] or columns
        if len(columns) > 1:
            raise InputError(
                f"{table.name} has several columns that may count arrivals. Name one, or several "
                f"to add up, with --load-column: {listed(columns)}."
            )
    if not hints.load_kind:  # That flag vouches for the columns.
        for column in columns:
            require_arrivals(table, column)
    return columns


def _candidates(table: Table, timeline: Timeline) -> list[Column]:
    """Return the columns that may be the count, by their headings and the spacing of the rows."""
    hints, interval, ids = table.hints, timeline.interval or 0, table.headed("(id|uuid|guid)$")
    details = table.having(*OF_A_MESSAGE) or hints.token_columns or hints.processing_column
    row_numbers = list(filter(_numbers_rows, table.columns)) if len(table.columns) > 1 else []
    numbers = table.without(*row_numbers).having(Role.COUNT, Role.UNKNOWN)
    # Beside a message's tokens or duration, a count may be of its words or pages.
    counts = [c for c in numbers if c.role is Role.COUNT and (c.says(COUNTS_WORK) or not details)]
    if named := table.having(Role.ARRIVALS) or counts:
        return named
    _refuse_unreadable_counts(table)
    measures = table.having(*OF_A_MESSAGE, Role.OTHER)
    has_summaries = any(column.says("sum") or is_statistic(column.heading) for column in measures)
    is_stated = bool(hints.load_kind or hints.load_interval)
    has_intervals = is_stated or (timeline.is_paced and (has_summaries or not details))
    is_like_log = any([details, measures, ids, row_numbers, table.having(Role.LABEL)])
    if numbers and (has_intervals or (interval and not is_like_log)):
        return numbers
    if numbers and (timeline.is_paced or interval >= _SAMPLING_SECONDS or not is_like_log):
        raise InputError(
            f"{table.name}: it is unclear whether the rows are messages or counts. Give "
            f"--load-kind messages, or name the counts with --load-column: {listed(numbers)}."
        )
    # What is counted in place of arrivals is returned, so that the refusal can say what it is.
    others = table.having(Role.GAUGE)[:1] or table.having(Role.OUTCOME)
    if others and (has_intervals or not is_like_log):
        return others
    if is_stated or (interval and not ids and (has_summaries or _is_sampled(table, timeline))):
        raise InputError(
            f"{table.name} has a row for each interval, but no count of arrivals. {WHAT_TO_GIVE}, "
            "name the counts with --load-column, or give --load-kind messages if each row is one."
        )
    return []


def _numbers_rows(column: Column) -> bool:
    rows = list(map(str, range(len(column.sample) + 1)))
    is_numbering = bool(column.sample) and column.sample in (rows[:-1], rows[1:])
    return is_numbering and not column.says(COUNTS_WORK)


def _is_sampled(table: Table, timeline: Timeline) -> bool:
    """Return whether a monitoring tool seems to have written the rows."""
    # Azure Monitor's table of a metric with no values has just the times and its name.
    has_metric = table.having(*Role) or table.headed("^(metric )?name$")
    is_round = timeline.is_paced and (timeline.interval or 0) % _SAMPLING_SECONDS == 0
    return bool(has_metric) and is_round and len(table.lines) > CHANCE_ROWS


def _refuse_unreadable_counts(table: Table) -> None:
    for column in table.columns:
        if not column.sample and role_of(column.name) in (Role.ARRIVALS, Role.COUNT):
            # A wide log may well have an empty Message or Value.
            if len(table.columns) < 3 or column.says(COUNTS_WORK):
                advice = "If each row is one message, give --load-kind messages."
                raise table.refusal(column, f"is empty. {advice}")
        elif column.kind is Kind.TEXT and not column.says(PART):
            if all(re.fullmatch(r"[0-9.,]+ ?[A-Za-z/]+", cell) for cell in column.sample):
                advice = "Export plain numbers, or give --load-kind messages."
                raise table.error(column, column.sample[0], f"the value has a unit. {advice}")
