"""Reads --load: a time and a count for each interval, or one row for each message."""

import math
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import Any

from ..definition.errors import InputError
from ..definition.recorded import Recorded
from .headings import Role, is_weight
from .hints import MESSAGES, NO_HINTS, Hints, Note
from .load_columns import check_counts_arrivals, count_columns, roles_of
from .load_counts import read_counts, series_rows
from .load_details import Detail, filled, read_details
from .load_rows import note_series, of_one_metric, of_wanted_series, series_columns, source_columns
from .load_times import LoadTimes, in_order, read_load_times
from .monitor import is_metrics_reply, read_metrics_reply
from .numerals import NO_VALUE, numbers
from .records import is_json, json_documents, record_rows
from .rows import MOST_ROWS
from .tables import Table, parse_table, table_of
from .text import display_name, read_bytes
from .times import time_columns


def read_arrivals(path: str, hints: Hints = NO_HINTS) -> Recorded:
    content = _content(read_bytes(path), display_name(path), hints)
    return _from_table(content) if isinstance(content, Table) else content


def _content(data: bytes, name: str, hints: Hints) -> Table | Recorded:
    if not is_json(data):
        return parse_table(data, name, hints)
    documents = json_documents(data, name)
    first = next(documents)
    if not is_metrics_reply(first):
        return table_of(record_rows(chain([first], documents)), name, hints)
    if next(documents, None) is not None:
        raise InputError(f"{name} holds several replies of Azure Monitor. Give one export.")
    return read_metrics_reply(first, name, hints)


def _from_table(table: Table) -> Recorded:
    notes: list[Note] = []
    table = of_one_metric(table, notes)
    clock = time_columns(table)
    table, chosen = of_wanted_series(table, clock)
    roles = roles_of(table, clock)
    seen = set(roles.values())
    has_tokens = bool(seen & {Role.PROMPT, Role.OUTPUT, Role.TOKENS})
    has_counts = bool(seen & {Role.ARRIVALS, Role.COUNT, Role.UNKNOWN, Role.GAUGE, Role.OUTCOME})
    times = read_load_times(table, clock, has_tokens, has_counts, notes)
    counts = count_columns(table, roles, times.interval, times.repeats)
    for column in counts:
        check_counts_arrivals(table, column, roles)
    spare = {index: role for index, role in roles.items() if index not in counts}
    labels = source_columns(table, clock)
    if _has_messages(table, counts, times):
        details = read_details(table, spare, False, notes)
        notes += note_series(table, labels, chosen)
        recorded = _messages(table, times, counts, details)
    else:
        details = read_details(table, spare, True, notes)
        labels = series_columns(table, [*clock, *counts], times) if times.repeats else labels
        notes += note_series(table, labels, chosen)
        series = series_rows(table, times.order, labels)
        recorded = read_counts(table, counts, times.seconds, times.rising, series, details)
    notes += recorded.assumptions
    used = {*clock, *counts, *labels, *(detail.column for detail in details.values())}
    if unused := [i for i, cells in enumerate(table.columns) if i not in used and cells.kind]:
        notes.append((f"Columns not used: {table.labels(unused)}.", "--load-column"))
    if table.footer_lines:
        notes.append(
            (f"The totals or remarks from line {table.footer_lines[0]} are left out.", None)
        )
    name = table.labels(counts) or None
    return replace(recorded, column=name, epoch=times.epoch, zone=times.zone, assumptions=notes)


def _has_messages(table: Table, counts: Sequence[int], times: LoadTimes) -> bool:
    """Whether a row's messages came at its time, and not over an interval."""
    hints = table.hints
    if not counts or hints.load_kind or hints.load_interval:
        return not counts or hints.load_kind == MESSAGES
    if times.interval and not times.repeats:
        return is_weight(table.header[counts[0]]) and times.interval < 60
    return is_weight(table.header[counts[0]]) or set(table.columns[counts[0]]) == {"1"}


def _messages(
    table: Table, times: LoadTimes, weights: Sequence[int], details: Mapping[str, Detail]
) -> Recorded:
    meaning = f"as many messages as {table.labels(weights)} says" if weights else "one message"
    notes: list[Note] = [(f"Each row is {meaning}.", "--load-kind")]
    order = _repeated(table, times.order, weights) if weights else times.order
    fields: dict[str, Any] = {
        field: in_order(filled(detail.values, table.label(detail.column), notes), order)
        for field, detail in details.items()
    }
    seconds = in_order(times.seconds, order) if weights else times.rising
    return Recorded(table.name, seconds, times.rising[-1], assumptions=notes, **fields)


def _repeated(table: Table, order: Sequence[int], columns: Sequence[int]) -> Sequence[int]:
    """Each row once for every message that it stands for."""
    weights = [numbers(table, column, NO_VALUE, whole=True) for column in columns]
    for column, values in zip(columns, weights, strict=True):
        for row, value in enumerate(values):
            if not value.is_integer():
                raise table.error(row, column, "this is not a whole number of messages.")
    total = sum(map(math.fsum, weights))
    if not total:
        raise InputError(f"{table.name} records no arrivals. Export a time that had some.")
    if total > MOST_ROWS:
        raise InputError(
            f"{table.name} is over the limit of {MOST_ROWS:,} single messages. Count them by the "
            f"minute with --load-kind count --load-interval 1m --load-series all."
        )
    copies = (repeat(row, int(values[row])) for row in order for values in weights)
    return array("I", chain.from_iterable(copies))
