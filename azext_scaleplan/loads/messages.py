"""Reads a load's table that has one row for each message, or for each batch of them."""

import re
from array import array
from collections.abc import Sequence
from itertools import chain, groupby, repeat

from ..definition.assumptions import Assumption
from ..definition.errors import InputError
from ..definition.recorded import Recorded
from .details import with_details
from .intervals import no_arrivals
from .tables import MOST_ROWS, Column, Kind, Table, listed
from .timeline import Timeline, of_rows


def read_messages(
    table: Table, clock: Column, timeline: Timeline, weights: Sequence[Column]
) -> Recorded:
    """Return the messages. The columns in `weights`, if any, say how many a row stands for."""
    meaning = f"as many messages as {listed(weights)} says" if weights else "one message"
    assumed = [Assumption("load-kind", f"Each row is {meaning}.", "--load-kind")]
    order = _repeated(table, timeline.order, weights) if weights else timeline.order
    seconds = of_rows(timeline.seconds, order) if weights else timeline.rising
    if start := seconds[0]:  # The first rows stand for no message.
        seconds = array("d", (second - start for second in seconds))
    if not table.hints.load_kind and (tick := _clock_tick(table, clock, timeline)):
        seconds, unit = _spread(seconds, tick), "minute" if tick == 60 else "second"
        sentence = f"The times are whole {unit}s, so each {unit}'s messages are spread over it."
        assumed.append(Assumption("spread-times", sentence, "--load-kind"))
    epoch = timeline.epoch and timeline.epoch + start
    recorded = Recorded(table.name, seconds, seconds[-1], epoch=epoch, assumptions=assumed)
    return with_details(recorded, table, lambda values, _: of_rows(values, order))


def _clock_tick(table: Table, clock: Column, timeline: Timeline) -> int | None:
    """Return the seconds that the times were cut to, if that has bunched the messages."""
    if clock.kind not in (Kind.DATE, Kind.CLOCK):
        # A metric with a row for each request, as k6 writes it, has whole seconds.
        is_bunched = bool(table.hints.load_column) and timeline.repeats
        return 1 if is_bunched and all(map(float.is_integer, timeline.rising)) else None
    if not any(re.search(r"[0-9][:T]|[0-9]{4} [0-9]", cell) for cell in clock.sample):
        advice = "Name a date and a time with --time-column, or give --load-kind messages."
        raise table.refusal(clock, f"has no times of day. {advice}")
    # A spreadsheet drops the seconds when it saves a CSV file again.
    lack_seconds = map(re.compile(r"[^:]*:[0-9]{2}[^:.0-9]*").fullmatch, clock)
    return 60 if timeline.repeats and all(lack_seconds) else None


def _repeated(table: Table, order: Sequence[int], columns: Sequence[Column]) -> Sequence[int]:
    """Return each row once for every message that it stands for."""
    weights = [table.numbers(column, whole=True) for column in columns]
    for column, values in zip(columns, weights, strict=True):
        for row, value in enumerate(values):
            if not value.is_integer():
                raise table.error(column, row, "this is not a whole number of messages.")
    if not (total := sum(map(sum, weights))):
        raise no_arrivals(table.name)
    if total > MOST_ROWS:
        raise InputError(
            f"{table.name} is over the limit of {MOST_ROWS:,} single messages. Count them by the "
            "minute with --load-kind count --load-interval 1m --load-series all."
        )
    copies = (repeat(row, int(values[row])) for row in order for values in weights)
    return array("I", chain.from_iterable(copies))


def _spread(rising: Sequence[float], tick: int) -> "array[float]":
    bunches = ((start, len(list(same))) for start, same in groupby(rising))
    return array("d", (start + tick * n / size for start, size in bunches for n in range(size)))
