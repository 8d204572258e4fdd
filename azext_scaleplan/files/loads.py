"""Reads --load: a time and a count for each interval, or one row for each message."""

import re
from array import array
from collections import Counter
from datetime import datetime, timezone
from itertools import pairwise
from zoneinfo import ZoneInfo

from ..definition.errors import InputError
from ..definition.recorded import Recorded
from .tables import numbers, read_table
from .times import read_times, time_column


def read_arrivals(path: str, zone: str) -> Recorded:
    table = read_table(path)
    clock = time_column(table, set())
    times = read_times(table, clock)
    order = sorted(range(len(times.seconds)), key=times.seconds.__getitem__)
    first = times.seconds[order[0]]
    seconds = array("d", (times.seconds[row] - first for row in order))
    epoch = first if times.absolute else None
    if times.absolute and not times.zoned:
        epoch = (
            datetime.fromtimestamp(first, timezone.utc).replace(tzinfo=ZoneInfo(zone)).timestamp()
        )
    used = (zone if not times.zoned else "UTC") if times.absolute else None

    def column(words: str) -> "tuple[str, array[float]] | None":
        for index, heading in enumerate(table.header):
            if index != clock and re.search(words, heading, re.IGNORECASE):
                values = numbers(table, index)
                return heading, array("d", (float(values[row] or 0) for row in order))
        return None

    if counts := column("^(count|value|requests|messages)$"):
        step = Counter(b - a for a, b in pairwise(seconds)).most_common(1)[0][0]
        return Recorded(
            table.name, seconds, seconds[-1] + step, counts[1], step, counts[0], epoch, used
        )
    prompt, output = column("context|input|prompt"), column("generated|output|completion")
    if not prompt:
        raise InputError(f"{table.name} has no column of counts or of tokens.")
    notes = []
    if not times.absolute and "sec" not in table.header[clock].lower():
        seconds = array("d", (value / 1000 for value in seconds))
        notes.append(("The times are milliseconds.", None))
    return Recorded(
        table.name,
        seconds,
        seconds[-1],
        epoch=epoch,
        zone=used,
        prompt_tokens=prompt[1],
        output_tokens=output[1] if output else None,
        assumptions=notes,
    )
