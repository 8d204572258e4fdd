"""Reads --load: a time and a count for each interval, or one row for each message."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from ..definition.assumptions import Assumption
from ..definition.errors import InputError
from ..definition.recorded import Recorded
from ..files.text import display_name, read_bytes
from .headings import Role, is_weight
from .hints import MESSAGES, NO_HINTS, Hints
from .load_columns import check_counts_arrivals, count_columns, roles_of
from .load_counts import read_counts
from .load_details import read_details
from .load_messages import read_messages
from .load_rows import note_series, of_one_metric, of_wanted_series, series_columns, source_columns
from .load_times import LoadTimes, read_load_times
from .monitor.arrivals import read_metrics_reply
from .monitor.reply import is_metrics_reply
from .records import is_json, json_documents, record_rows
from .tables import Table, parse_table, table_of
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
    notes: list[Assumption] = []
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
    if _has_messages(table, counts, times):
        labels = source_columns(table, clock)
        details = read_details(table, spare, False, notes)
        notes += note_series(table, labels, chosen)
        recorded = read_messages(table, clock, counts, times, details)
    else:
        details = read_details(table, spare, True, notes)
        labels = series_columns(table, [*clock, *counts], times)
        notes += note_series(table, labels, chosen)
        recorded = read_counts(table, counts, labels, times, details)
    notes += recorded.assumptions  # type: ignore[arg-type]
    used = {*clock, *counts, *labels, *(detail.column for detail in details.values())}
    if unused := [i for i, cells in enumerate(table.columns) if i not in used and cells.kind]:
        notes.append(
            Assumption(
                "unused-columns", f"Columns not used: {table.labels(unused)}.", "--load-column"
            )
        )
    if table.footer_lines:
        notes.append(
            Assumption(
                "totals-left-out",
                f"The totals or remarks from line {table.footer_lines[0]} are left out.",
                None,
            )
        )
    name = table.labels(counts) or None
    return replace(recorded, column=name, zone=times.zone, assumptions=notes)


def _has_messages(table: Table, counts: Sequence[int], times: LoadTimes) -> bool:
    """Whether a row's messages came at its time, and not over an interval."""
    hints = table.hints
    if not counts or hints.load_kind or hints.load_interval:
        return not counts or hints.load_kind == MESSAGES
    if times.interval and not times.repeats:
        return is_weight(table.header[counts[0]]) and times.interval < 60
    return is_weight(table.header[counts[0]]) or table.columns[counts[0]].is_all("1")
