"""Adapts the results of the load-testing tools Gatling, JMeter and Locust to plain tables."""

import re
from dataclasses import replace
from itertools import chain, islice

from ..definition.assumptions import Assumption
from .formats import Rows
from .headings import words
from .hints import MESSAGES, RUNNING_TOTAL
from .tables import Table


def gatling_requests(source: Rows) -> Rows:
    """Return only the requests if the rows are Gatling's simulation.log, and else all the rows."""
    first = list(islice(source.rows, 1))
    rows = chain(first, source.rows)
    if source.delimiter == "\t" and any(cells[0] in ("RUN", "ASSERTION") for _, cells in first):
        requests = ((line, _request(cells)) for line, cells in rows if "REQUEST" in cells[:3])
        rows = chain([(0, ["label", "timestamp", "duration_ms"])], requests)
    return source._replace(rows=rows)


def _request(cells: list[str]) -> list[str]:
    # The cells before the name vary with Gatling's version. The start and the end follow it.
    found = re.search(r"([^\t]*)\t([0-9]{13})\t([0-9]{13})\t", "\t".join(cells))
    return [found[1], found[2], str(int(found[3]) - int(found[2]))] if found else ["", "", ""]


def with_tool_defaults(table: Table) -> Table:
    """Return the table with the hints that a known tool's header implies. Flags still win."""
    header, hints = {words(column.name).replace(" ", "") for column in table.columns}, table.hints
    if header >= {"usercount", "name", "totalrequestcount"}:
        # Locust's Requests/s is a mean over several seconds, but its running total is exact.
        if not hints.load_column:
            hints = replace(hints, load_column=["Total Request Count"], load_kind=RUNNING_TOTAL)
        hints = replace(hints, load_series=hints.load_series or ["Name=Aggregated"])
        hints = replace(hints, processing_column=hints.processing_column or "none")
    elif header >= {"timestamp", "elapsed", "label"}:
        table = _without_transactions(table)
        if not (hints.processing_column or hints.processing_time):
            hints = replace(hints, processing_column="elapsed")
        hints = replace(hints, load_kind=hints.load_kind or MESSAGES)
        hints = replace(hints, processing_unit=hints.processing_unit or "ms")
    return replace(table, hints=hints)


def _without_transactions(table: Table) -> Table:
    """Return JMeter's results without the rows that sum up other rows."""
    replies = table.headed("^response message$") or ()
    kept = [not reply.startswith("Number of samples in transaction") for reply in replies]
    sentence = "The rows that sum up a transaction's requests are left out."
    is_mixed = any(kept) and not all(kept)
    return table.where(kept, Assumption("totals-left-out", sentence)) if is_mixed else table
