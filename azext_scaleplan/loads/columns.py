"""Decides which column of a load's table counts arrivals, if any does."""

import re

from ..definition.errors import InputError
from .arrival_metrics import PART, WHAT_TO_GIVE
from .headings import COUNTS_WORK, OF_A_MESSAGE, RATE, WEIGHT, ColumnRole, is_statistic, role_of
from .hints import MESSAGES
from .meaning import CHANCE_ROWS, require_arrivals
from .tables import SAMPLE_ROWS, Column, Kind, Table, listed, preferred
from .timeline import Timeline

# Monitoring tools sample at a multiple of this. A log of messages is rarely so regular.
_SAMPLING_SECONDS = 5
_ID = "(id|uuid|guid)$"


def count_columns(table: Table, timeline: Timeline) -> list[Column]:
    """Return the columns to add up. There is none if each row is one message."""
    hints, weights = table.hints, [c for c in table.having(ColumnRole.COUNT) if c.says(WEIGHT)]
    if hints.load_column:
        columns = list(dict.fromkeys(table.find(n, "--load-column") for n in hints.load_column))
    elif hints.load_kind == MESSAGES or (weights and not hints.load_kind):
        columns = weights[:1]
    else:
        columns = _best(table, _named_counts(table) or _unnamed_counts(table, timeline))
    if not hints.load_kind:  # That flag vouches for the columns.
        for column in columns:
            require_arrivals(table, column)
    return columns


def _best(table: Table, columns: list[Column]) -> list[Column]:
    columns = preferred(columns, lambda column: not is_statistic(column.heading))
    if len(columns := preferred(columns, lambda column: not column.says(RATE))) > 1:
        raise InputError(
            f"{table.name} has several columns that may count arrivals. Name one, or several "
            f"to add up, with --load-column: {listed(columns)}."
        )
    return columns


def _named_counts(table: Table) -> list[Column]:
    counts = table.without(*_row_numbers(table)).having(ColumnRole.COUNT)
    if _has_details(table):  # Beside a message's tokens, a count may be of its words or pages.
        counts = [column for column in counts if column.says(COUNTS_WORK)]
    return table.having(ColumnRole.ARRIVALS) or counts


def _unnamed_counts(table: Table, timeline: Timeline) -> list[Column]:
    """Return the columns that the spacing of the rows shows to be counts."""
    _refuse_unreadable_counts(table)
    has_intervals, is_like_log = _has_intervals(table, timeline), _is_like_log(table)
    if numbers := table.without(*_row_numbers(table)).having(ColumnRole.COUNT, ColumnRole.UNKNOWN):
        if has_intervals or (timeline.interval and not is_like_log):
            return numbers
        if timeline.is_paced or (timeline.interval or 0) >= _SAMPLING_SECONDS or not is_like_log:
            raise InputError(
                f"{table.name}: it is unclear whether the rows are messages or counts. Give "
                f"--load-kind messages, or name the counts with --load-column: {listed(numbers)}."
            )
    # What is counted in place of arrivals is returned, so that the refusal can say what it is.
    others = table.having(ColumnRole.GAUGE)[:1] or table.having(ColumnRole.OUTCOME)
    if others and (has_intervals or not is_like_log):
        return others
    _require_log(table, timeline)
    return []


def _require_log(table: Table, timeline: Timeline) -> None:
    is_export = timeline.interval and (_has_summaries(table) or _is_sampled(table, timeline))
    if table.hints.load_kind or table.hints.load_interval or (is_export and not table.headed(_ID)):
        raise InputError(
            f"{table.name} has a row for each interval, but no count of arrivals. {WHAT_TO_GIVE}, "
            "name the counts with --load-column, or give --load-kind messages if each row is one."
        )


def _has_intervals(table: Table, timeline: Timeline) -> bool:
    is_even = timeline.is_paced and (_has_summaries(table) or not _has_details(table))
    return bool(is_even or table.hints.load_kind or table.hints.load_interval)


def _is_like_log(table: Table) -> bool:
    others = table.having(ColumnRole.OTHER, ColumnRole.LABEL)
    return bool(_has_details(table) or others or table.headed(_ID) or _row_numbers(table))


def _has_details(table: Table) -> bool:
    """Return whether the rows have tokens or durations."""
    hints = table.hints
    return bool(table.having(*OF_A_MESSAGE) or hints.token_columns or hints.processing_column)


def _has_summaries(table: Table) -> bool:
    measures = table.having(*OF_A_MESSAGE, ColumnRole.OTHER)
    return any(column.says("sum") or is_statistic(column.heading) for column in measures)


def _row_numbers(table: Table) -> list[Column]:
    """Return the columns that only number the rows, from 0 or from 1."""
    rows = list(map(str, range(SAMPLE_ROWS + 1)))
    others = [c for c in table.filled() if table.columns[1:] and not c.says(COUNTS_WORK)]
    return [c for c in others if c.sample in (rows[: len(c.sample)], rows[1 : len(c.sample) + 1])]


def _is_sampled(table: Table, timeline: Timeline) -> bool:
    """Return whether a monitoring tool seems to have written the rows."""
    # Azure Monitor's table of a metric with no values has just the times and its name.
    has_metric = table.having(*ColumnRole) or table.headed("^(metric )?name$")
    is_round = timeline.is_paced and (timeline.interval or 0) % _SAMPLING_SECONDS == 0
    return bool(has_metric) and is_round and len(table.lines) > CHANCE_ROWS


def _refuse_unreadable_counts(table: Table) -> None:
    for column in table.columns:
        if not column.sample and role_of(column.name) in (ColumnRole.ARRIVALS, ColumnRole.COUNT):
            # A wide log may well have an empty Message or Value.
            if len(table.columns) < 3 or column.says(COUNTS_WORK):
                advice = "If each row is one message, give --load-kind messages."
                raise table.refusal(column, f"is empty. {advice}")
        elif column.kind is Kind.TEXT and not column.says(PART):
            if all(re.fullmatch(r"[0-9.,]+ ?[A-Za-z/]+", cell) for cell in column.sample):
                advice = "Export plain numbers, or give --load-kind messages."
                raise table.error(column, column.sample[0], f"the value has a unit. {advice}")
