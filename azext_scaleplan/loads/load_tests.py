"""Adapts the results of the load-testing tools k6, Gatling, JMeter and Locust to plain tables."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from ..definition.assumptions import Assumption
from .formats import Row, Rows
from .headings import words
from .hints import MESSAGES, RUNNING_TOTAL
from .tables import Table


def is_k6_json(first_document: Any) -> bool:
    return isinstance(first_document, dict) and first_document.keys() == {"type", "metric", "data"}


def k6_rows(documents: Iterable[Any]) -> Iterator[Row]:
    """Return the points of `k6 run --out json` as the rows that `--out csv` would have."""
    yield 0, ["metric_name", "timestamp", "metric_value"]
    for line, document in enumerate(documents, 1):
        match document:
            case {"type": "Point", "metric": metric, "data": {"time": time, "value": value}}:
                yield line, [str(metric), str(time), str(value)]


def gatling_requests(source: Rows) -> Rows:
    """Return only the requests if the rows are Gatling's simulation.log, and else all the rows."""
    first = list(islice(source.rows, 1))
    rows: Iterator[Row] = chain(first, source.rows)
    if source.delimiter == "\t" and first and first[0][1][0] in ("RUN", "ASSERTION"):
        requests = (
            (line, _gatling_request(cells)) for line, cells in rows if "REQUEST" in cells[:3]
        )
        rows = chain([(0, ["label", "timestamp", "duration_ms"])], requests)
    return source._replace(rows=rows)


def _gatling_request(cells: list[str]) -> list[str]:
    # The cells before the name vary with Gatling's version. The start and the end follow it.
    found = re.search(r"([^\t]*)\t([0-9]{13})\t([0-9]{13})\t", "\t".join(cells))
    return [found[1], found[2], str(int(found[3]) - int(found[2]))] if found else ["", "", ""]


def with_tool_defaults(table: Table) -> Table:
    """Return the table with the hints that a known tool's header implies. Flags still win."""
    header, hints = set(map(words, table.header)), table.hints
    if header >= {"elapsed", "label"} and _is_jmeter(table):
        return _jmeter(table)
    if header >= {"user count", "name", "total request count"}:
        # Locust's Requests/s is a mean over several seconds, but its running total is exact.
        if not hints.load_column:
            hints = replace(hints, load_column=["Total Request Count"], load_kind=RUNNING_TOTAL)
        hints = replace(
            hints,
            load_series=hints.load_series or ["Name=Aggregated"],
            processing_column=hints.processing_column or "none",
        )
    return replace(table, hints=hints)


def _is_jmeter(table: Table) -> bool:
    return "timeStamp" in table.header or table.headed("^(all|grp) ?threads$") is not None


def _jmeter(table: Table) -> Table:
    if (column := table.headed("^response message$")) is not None:
        replies = table.columns[column]
        kept = [not reply.startswith("Number of samples in transaction") for reply in replies]
        if any(kept) and not all(kept):
            sentence = "The rows that sum up a transaction's requests are left out."
            table = table.where(kept, Assumption("totals-left-out", sentence))
    hints = table.hints
    hints = replace(
        hints,
        time_column=hints.time_column or ["timeStamp"],
        load_kind=hints.load_kind or MESSAGES,
        processing_column=hints.processing_column
        or ("none" if hints.processing_time else "elapsed"),
        processing_unit=hints.processing_unit or "ms",
    )
    return replace(table, hints=hints)
