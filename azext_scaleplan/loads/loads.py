"""Reads --load: a time and a count for each interval, or one row for each message."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from ..definition.assumptions import Assumption
from ..definition.errors import InputError
from ..definition.recorded import Recorded
from ..files.text import display_name, read_bytes
from . import load_tests, selection
from .arrival_metrics import added_series
from .columns import count_columns, roles_of
from .counts import read_counts
from .details import Details
from .formats import Rows, file_rows, is_json, json_documents, record_rows
from .headings import is_weight
from .hints import MESSAGES, NO_HINTS, Hints
from .layout import table_of
from .messages import read_messages
from .monitor.arrivals import read_metrics_reply
from .monitor.reply import is_metrics_reply
from .tables import Table
from .timeline import Timeline, read_timeline
from .times import time_columns


def read_arrivals(path: str, hints: Hints = NO_HINTS) -> Recorded:
    # The file's bytes are freed before the table is read.
    content = _content(read_bytes(path), display_name(path), hints)
    return _from_table(content) if isinstance(content, Table) else content


def _content(data: bytes, name: str, hints: Hints) -> Table | Recorded:
    if not is_json(data):
        return table_of(
            load_tests.gatling_requests(file_rows(data, name, hints.sheet)), name, hints
        )
    documents = json_documents(data, name)
    first = next(documents)
    if not is_metrics_reply(first):
        rows = load_tests.k6_rows if load_tests.is_k6_json(first) else record_rows
        return table_of(Rows(rows(chain([first], documents))), name, hints)
    if next(documents, None) is not None:
        raise InputError(f"{name} holds several replies of Azure Monitor. Give one export.")
    return read_metrics_reply(first, name, hints)


def _from_table(table: Table) -> Recorded:
    table, chosen = selection.of_wanted_series(load_tests.with_tool_defaults(table))
    table = selection.of_one_metric(table)
    clock = time_columns(table)
    roles = roles_of(table, clock)
    timeline = read_timeline(table, clock, roles.values())
    counts = count_columns(table, roles, timeline)
    is_log = _has_messages(table, counts, timeline)
    details = Details(table, {c: roles[c] for c in roles if c not in counts}, counted=not is_log)
    if is_log:
        labels = selection.source_columns(table, timeline)
    else:
        labels = selection.series_columns(table, timeline, counts)
    dimensions = selection.dimensions(table, labels)
    added = added_series(table.name, dimensions, chosen, table.hints.load_series)
    if is_log:
        recorded = read_messages(table, timeline, counts, details)
    else:
        recorded = read_counts(table, timeline, counts, labels, details)
    assumed = [*table.assumptions, *timeline.assumptions, *added, *recorded.assumptions]
    if unused := table.filled_columns([*clock, *counts, *labels, *details.columns]):
        sentence = f"Columns not used: {table.labels(unused)}."
        assumed.append(Assumption("unused-columns", sentence, "--load-column"))
    column = table.labels(counts) or None
    return replace(recorded, column=column, zone=timeline.zone, assumptions=assumed)


def _has_messages(table: Table, counts: Sequence[int], timeline: Timeline) -> bool:
    """Return whether a row's messages came at its time, and not over an interval."""
    hints = table.hints
    if not counts or hints.load_kind or hints.load_interval:
        return not counts or hints.load_kind == MESSAGES
    is_batch = is_weight(table.header[counts[0]])
    if timeline.interval and not timeline.repeats:
        return is_batch and timeline.interval < 60
    return is_batch or all(map((1.0).__eq__, table.numbers(counts[0], whole=True)))
