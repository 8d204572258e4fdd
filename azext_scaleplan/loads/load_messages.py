"""Reads a load's table that has one row for each message."""

import math
import re
from array import array
from collections.abc import Mapping, Sequence
from itertools import chain, groupby, repeat
from typing import Any

from ..definition.assumptions import Assumption
from ..definition.errors import InputError
from ..definition.recorded import Recorded
from .cells import CLOCK, DATE
from .intervals import no_arrivals
from .load_details import Detail, filled
from .load_times import LoadTimes, in_order
from .numerals import NO_VALUE, numbers
from .rows import MOST_ROWS
from .tables import Table


def read_messages(
    table: Table,
    clock: Sequence[int],
    weights: Sequence[int],
    times: LoadTimes,
    details: Mapping[str, Detail],
) -> Recorded:
    """The columns in `weights`, if any, say how many messages came at a row's time."""
    meaning = f"as many messages as {table.labels(weights)} says" if weights else "one message"
    notes: list[Assumption] = [Assumption("load-kind", f"Each row is {meaning}.", "--load-kind")]
    order = _repeated(table, times.order, weights) if weights else times.order
    fields: dict[str, Any] = {}
    for field, detail in details.items():
        # In place, so that only one column at a time is held twice.
        detail.values[:] = in_order(filled(detail.values, table.label(detail.column), notes), order)
        fields[field] = detail.values
    seconds = in_order(times.seconds, order) if weights else times.rising
    start = seconds[0]  # Not zero if the first rows stand for no message.
    seconds = array("d", (second - start for second in seconds)) if start else seconds
    fields["epoch"] = None if times.epoch is None else times.epoch + start
    stamps = table.columns[clock[-1]]
    if stamps.kind in (DATE, CLOCK) and not table.hints.load_kind:
        if not any(re.search(r"[0-9][:T]|[0-9]{4} [0-9]|[0-9] [0-9]+$", c) for c in stamps.sample):
            raise InputError(
                f"{table.name}: {table.label(clock[-1])} has no times of day. Name a date and a "
                "time with --time-column, or give --load-kind messages if all came at midnight."
            )
        # A spreadsheet drops the seconds when it saves a CSV file again.
        by_minute = times.repeats and not any(second % 60 for second in seconds)
        if by_minute and all(re.fullmatch(r"[^:]*:[0-9]{2}[^:.0-9]*", c) for c in stamps):
            seconds = _spread(seconds)
            sentence = "The times have no seconds, so each minute's messages are spread over it."
            notes.append(Assumption("spread-times", sentence, "--load-kind"))
    return Recorded(table.name, seconds, seconds[-1], assumptions=notes, **fields)


def _repeated(table: Table, order: Sequence[int], columns: Sequence[int]) -> Sequence[int]:
    """Each row once for every message that it stands for."""
    weights = [numbers(table, column, NO_VALUE, whole=True) for column in columns]
    for column, values in zip(columns, weights, strict=True):
        for row, value in enumerate(values):
            if not value.is_integer():
                raise table.error(row, column, "this is not a whole number of messages.")
    total = sum(map(math.fsum, weights))
    if not total:
        raise no_arrivals(table.name)
    if total > MOST_ROWS:
        raise InputError(
            f"{table.name} is over the limit of {MOST_ROWS:,} single messages. Count them by the "
            f"minute with --load-kind count --load-interval 1m --load-series all."
        )
    copies = (repeat(row, int(values[row])) for row in order for values in weights)
    return array("I", chain.from_iterable(copies))


def _spread(rising: Sequence[float]) -> "array[float]":
    seconds = array("d")
    for minute, same in groupby(rising):
        messages = sum(1 for _ in same)
        seconds.extend(minute + 60 * index / messages for index in range(messages))
    return seconds
