"""Reads --load: a time and a count for each interval, or one row for each message.

A file is split into rows (formats), and the table is found among them (layout). Each later step
takes its own columns: the series (selection), the times (times), the count (columns), and the
tokens and durations (details). Then counts or messages builds the load.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from ..definition.errors import InputError
from ..definition.recorded import Recorded
from ..files.text import display_name, read_bytes
from . import load_tests, selection
from .arrival_metrics import added_series
from .columns import count_columns
from .counts import read_counts
from .formats import Rows, file_rows, is_json, json_documents, record_rows
from .headings import WEIGHT
from .hints import MESSAGES, NO_HINTS, Hints
from .layout import table_of
from .messages import read_messages
from .monitor.arrivals import read_metrics_reply
from .monitor.reply import is_metrics_reply
from .tables import Column, Table
from .timeline import Timeline
from .times import take_times


def read_arrivals(path: str, hints: Hints = NO_HINTS) -> Recorded:
    # The file's bytes are freed before the table is read.
    content = _content(read_bytes(path), display_name(path), hints)
    return _from_table(content) if isinstance(content, Table) else content


def _content(data: bytes, name: str, hints: Hints) -> Table | Recorded:
    if not is_json(data):
        rows = load_tests.gatling_requests(file_rows(data, name, hints.sheet))
        return table_of(rows, name, hints)
    documents = json_documents(data, name)
    if not is_metrics_reply(first := next(documents)):
        return table_of(Rows(record_rows(chain([first], documents))), name, hints)
    if next(documents, None) is not None:
        raise InputError(f"{name} holds several replies of Azure Monitor. Give one export.")
    return read_metrics_reply(first, name, hints)


def _from_table(table: Table) -> Recorded:
    table, chosen = selection.of_wanted_series(load_tests.with_tool_defaults(table))
    clock, timeline, table = take_times(selection.of_one_metric(table))
    counts = count_columns(table, timeline)
    table, is_log = table.without(*counts), _is_log(table, counts, timeline)
    labels = selection.series_columns(table, timeline, is_log)
    added = added_series(table.name, selection.dimensions(labels), chosen, table.hints.load_series)
    if is_log:
        recorded = read_messages(table.without(*labels), clock, timeline, counts)
    else:
        recorded = read_counts(table, clock, timeline, counts, labels)
    assumed = [*table.assumptions, *timeline.assumptions, *added, *recorded.assumptions]
    column = ", ".join(map(str, counts)) or None
    return replace(recorded, column=column, zone=timeline.zone, assumptions=assumed)


def _is_log(table: Table, counts: Sequence[Column], timeline: Timeline) -> bool:
    """Return whether a row's messages came at its time, and not over an interval."""
    hints = table.hints
    if not counts or hints.load_kind or hints.load_interval:
        return not counts or hints.load_kind == MESSAGES
    is_batch = counts[0].says(WEIGHT)
    if timeline.interval and timeline.is_paced:
        return is_batch and timeline.interval < 60
    is_constant = len(set(counts[0].sample)) == 1
    return is_batch or (is_constant and set(table.numbers(counts[0], whole=True)) == {1})
