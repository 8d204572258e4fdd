"""Reads a load's table that has one row for each message, or for each batch of them."""

import math
import re
from array import array
from collections.abc import Sequence
from itertools import chain, groupby, repeat

from ..definition.assumptions import Assumption
from ..definition.errors import InputError
from ..definition.recorded import Recorded
from .details import Details
from .intervals import no_arrivals
from .tables import MOST_ROWS, Kind, Table
from .timeline import Timeline
from .times import of_rows


def read_messages(
    table: Table, timeline: Timeline, weights: Sequence[int], details: Details
) -> Recorded:
    """Return the messages. The columns in `weights`, if any, say how many a row stands for."""
    meaning = f"as many messages as {table.labels(weights)} says" if weights else "one message"
    assumed = [Assumption("load-kind", f"Each row is {meaning}.", "--load-kind")]
    order, seconds = timeline.order, timeline.rising
    if weights:
        order = _repeated(table, order, weights)
        seconds = of_rows(timeline.seconds, order)
    if start := seconds[0]:  # The first rows stand for no message.
        seconds = array("d", (second - start for second in seconds))
    if not table.hints.load_kind and (tick := _clock_tick(table, timeline)):
        seconds = _spread(seconds, tick)
        unit = "minute" if tick == 60 else "second"
        sentence = f"The times are whole {unit}s, so each {unit}'s messages are spread over it."
        assumed.append(Assumption("spread-times", sentence, "--load-kind"))
    epoch = timeline.epoch and timeline.epoch + start
    recorded = Recorded(table.name, seconds, seconds[-1], epoch=epoch, assumptions=assumed)
    return details.added_to(recorded, lambda detail: of_rows(detail.values, order))


def _clock_tick(table: Table, timeline: Timeline) -> int | None:
    """Return the seconds that the times were cut to, if that has bunched the messages."""
    stamps = table.columns[timeline.columns[-1]]
    if stamps.kind not in (Kind.DATE, Kind.CLOCK):
        # A table of metrics with a row for each request, as k6 writes, has whole seconds.
        is_bunched = table.count_column is not None and timeline.repeats
        return 1 if is_bunched and all(map(float.is_integer, timeline.rising)) else None
    if not any(re.search(r"[0-9][:T]|[0-9]{4} [0-9]|[0-9] [0-9]+$", c) for c in stamps.sample):
        raise InputError(
            f"{table.name}: {table.label(timeline.columns[-1])} has no times of day. Name a date "
            "and a time with --time-column, or give --load-kind messages if all came at midnight."
        )
    # A spreadsheet drops the seconds when it saves a CSV file again.
    by_minute = timeline.repeats and all(
        re.fullmatch(r"[^:]*:[0-9]{2}[^:.0-9]*", c) for c in stamps
    )
    return 60 if by_minute else None


def _repeated(table: Table, order: Sequence[int], columns: Sequence[int]) -> Sequence[int]:
    """Return each row once for every message that it stands for."""
    weights = [table.numbers(column, whole=True) for column in columns]
    for column, values in zip(columns, weights, strict=True):
        for row, value in enumerate(values):
            if not value.is_integer():
                raise table.error(row, column, "this is not a whole number of messages.")
    if not (total := sum(map(math.fsum, weights))):
        raise no_arrivals(table.name)
    if total > MOST_ROWS:
        raise InputError(
            f"{table.name} is over the limit of {MOST_ROWS:,} single messages. Count them by the "
            "minute with --load-kind count --load-interval 1m --load-series all."
        )
    copies = (repeat(row, int(values[row])) for row in order for values in weights)
    return array("I", chain.from_iterable(copies))


def _spread(rising: Sequence[float], tick: int) -> "array[float]":
    seconds = array("d")
    for start, same in groupby(rising):
        messages = len(list(same))
        seconds.extend(start + tick * index / messages for index in range(messages))
    return seconds
