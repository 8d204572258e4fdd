"""Turns wall-clock times into UTC, across clock changes."""

import re
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta, timezone, tzinfo
from functools import cache
from itertools import groupby, pairwise
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ..definition.assumptions import Assumption
from .headings import says
from .tables import Table
from .timestamps import UNIX_EPOCH

_QUARTER_HOUR = 900  # Clocks change on one.


def stated_zone(table: Table, column: int) -> tzinfo | None:
    """The zone that the heading names, or a title row such as "Time zone, UTC"."""
    titles = (" ".join(cells) for cells in table.titles)
    for text in (table.heading(column), *(t for t in titles if says(t, "time ?zone|times"))):
        offset = re.search(r"(?i)(?:UTC|GMT) ?([-+])([01]?[0-9])(?::?([0-5][0-9]))?\b", text)
        if offset:
            ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return timezone(ahead if offset[1] == "+" else -ahead)
        if says(text, "utc|gmt"):
            return timezone.utc
        for name in re.findall(r"[A-Z][a-z]+(?:/[A-Z][\w-]+)+", text):
            try:
                return ZoneInfo(name)
            except (ZoneInfoNotFoundError, ValueError, OSError):
                continue
    return None


def in_utc(
    wall: "array[float]", zone: tzinfo, table: Table, column: int, notes: list[Assumption]
) -> "array[float]":
    @cache
    def offsets(quarter: float) -> tuple[float, float]:
        """The first and the second time that the clock shows this."""
        moment = (UNIX_EPOCH + timedelta(seconds=quarter * _QUARTER_HOUR)).replace(tzinfo=zone)
        first, second = (moment.replace(fold=fold).utcoffset() or timedelta() for fold in (0, 1))
        return first.total_seconds(), second.total_seconds()

    seconds = array("d")
    repeated = []
    for row, shown in enumerate(wall):
        first, second = offsets(shown // _QUARTER_HOUR)
        if first < second:
            problem = f"the clocks of {zone} skip this time. Give the file's zone with --time-zone."
            raise table.error(row, column, problem)
        if first > second:
            repeated.append(row)
        seconds.append(shown - first)
    if repeated:
        later = _second_pass(wall, _series_of(table, repeated))
        for row in later:
            seconds[row] = wall[row] - offsets(wall[row] // _QUARTER_HOUR)[1]
        sentence = (
            f"The clocks of {zone} go back during the recording. By their order, {len(later):,} of "
            f"the {len(repeated):,} rows in the repeated hour come after the change."
        )
        notes.append(Assumption("clock-change", sentence, "--time-zone"))
    return seconds


def _series_of(table: Table, rows: list[int]) -> dict[int, str]:
    """The labels of each of these rows."""
    found = dict.fromkeys(rows, "")
    for column in table.label_columns():
        for row, cell in enumerate(table.columns[column]):
            if row in found:
                found[row] += f"{cell},"
    return found


def _second_pass(wall: Sequence[float], series: Mapping[int, str]) -> list[int]:
    """Which of the rows in a repeated hour, the keys of `series`, come after the change."""
    repeated = list(series)
    rises, falls = sum(a < b for a, b in pairwise(wall)), sum(a > b for a, b in pairwise(wall))
    runs = [repeated]
    if min(rises, falls) <= max(2, (rises + falls) / 4):  # The rows are in order, series by series.
        runs = [
            [row for _, row in run]
            for _, run in groupby(enumerate(repeated), lambda pair: pair[1] - pair[0])
        ]
    earliest, latest = min(wall), max(wall)
    later: list[int] = []
    for run in runs:
        rows = run[::-1] if falls > rises else run
        drops = [wall[a] - wall[b] for a, b in pairwise(rows)]
        # A log may be a few seconds out of order.
        jumps = [index for index, drop in enumerate(drops, 1) if drop >= 60]
        shown = [wall[row] for row in rows]
        if len(jumps) == 1:
            later += rows[jumps[0] :]
        elif max(shown) < latest:
            same = defaultdict(list)
            for row in rows:
                same[wall[row], series[row]].append(row)
            if min(shown) == earliest and len(same) == len(rows):
                later += rows
            else:
                later += (row for twins in same.values() for row in twins[(len(twins) + 1) // 2 :])
    return later
