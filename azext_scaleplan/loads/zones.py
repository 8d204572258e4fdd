"""Finds the zone of a table's wall-clock times, and turns them into UTC across clock changes."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from itertools import groupby, pairwise
from zoneinfo import ZoneInfo

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError
from .headings import says, words
from .tables import Column, Table
from .timeline import Timeline, timeline_of

_QUARTER_HOUR = 900  # Clocks change on one.
_OFFSET = re.compile(
    r"(?i)(?:(?:UTC|GMT) ?|[ (\[](?=.[0-9]{2}))([-+\u2212]) ?([01]?[0-9])(?::?([0-5][0-9]))?"
    r"(?![.,:]?[0-9])"
)
# Each of these is shared by several zones, or leaves open whether the clocks change.
_SHORT_NAMES = (
    r"(a[cew]|ak|nz|[cehmp])[sd]t|[cemp]t|[cemw]es?[tz]|[abijkns]st|(br|hk|ic|ph|sg|ca|ea|wa)t"
    r"|[cemp]st[0-9]\w*|msk|sast|wib|(standard|daylight|summer) time"
)
# The words in brackets after the heading of times that name no zone.
_NO_ZONE = (
    r"[0-9]+\w*|[ymdhstf]+|per|iso\w*|rfc\w*|unix|epoch|date|time|stamp|generated|start|end|text"
    r"|bin|of|interval|am|pm|(milli)?sec\w*|min\w*|hours?|days?"
)


def zoned_timeline(table: Table, column: Column, wall: "array[float]") -> Timeline:
    """Return the timeline of times that a wall clock showed, as seconds since 1970."""
    assumed = []
    if not (zone := _stated_zone(table, column)):
        if not table.hints.default_zone:
            return replace(timeline_of(wall, "UTC"), lacks_zone=True)
        zone = ZoneInfo(table.hints.default_zone)
        sentence = f"{table.name} names no time zone, so the cron rule's is used: {zone}."
        assumed.append(Assumption("file-zone", sentence, "--time-zone", important=True))
    if str(zone) == "UTC":
        return timeline_of(wall, "UTC")
    seconds, changes = _in_utc(table, column, wall, zone)
    return timeline_of(seconds, str(zone), *changes, *assumed)


@cache
def _zone_names() -> dict[str, str]:
    """Return the IANA names by their spelling in lower case."""
    return {name.lower(): name for name in (files("tzdata") / "zones").read_text().split()}


def _stated_zone(table: Table, column: Column) -> tzinfo | None:
    """Return the zone that the file or else --time-zone gives."""
    for text, must_be_zone in _remarks_on_time(table, column):
        if zone := _zone_in(text):
            return zone
        if must_be_zone or _names_place(text) or says(text, "local(time)?|ortszeit|utc|gmt"):
            if table.hints.time_zone:
                break
            raise InputError(
                f"{table.name}: '{prose.printable(text[:80])}' does not say exactly which zone the "
                "times are in. Give it with --time-zone, such as Europe/Berlin or UTC."
            )
    return ZoneInfo(table.hints.time_zone) if table.hints.time_zone else None


def _remarks_on_time(table: Table, column: Column) -> Iterator[tuple[str, bool]]:
    """Yield the texts that may name the zone, each with whether it must be taken to name one."""
    aside = words(" ".join(re.findall(r"(?:\[| \()([^\])]+)", column.heading)))
    yield column.heading, not all(re.fullmatch(_NO_ZONE, word) for word in aside.split())
    for text in (*map(" ".join, table.titles), *table.remarks):
        # A zone beside a date, as in "Exported 2027-01-04 09:00 UTC", may be of that date alone.
        is_bare = says(text, f"local time|utc|gmt|{_SHORT_NAMES}") and not says(text, "[0-9]{4}")
        if is_bare or says(text, "time ?zone|tz|times|timestamps"):
            yield text.strip(), says(text, "time ?zone|tz")
    if (zones := table.headed("^(time ?zone|tz|utc offset)$")) and (names := set(zones) - {""}):
        yield names.pop() if len(names) == 1 else zones.name, True


def _zone_in(text: str) -> tzinfo | None:
    for name in re.findall(r"[a-z]+(?:/[\w+-]+)+", text.lower()):
        if name in _zone_names():
            return ZoneInfo(_zone_names()[name])
    # Windows writes "(UTC+01:00) Amsterdam, Berlin" in summer too, when the offset is two hours.
    if _names_place(text):
        return None
    if offset := _OFFSET.search(text):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    is_utc = says(text, "(utc|gmt)(?! ([0-9]{1,2}|plus|minus)\\b)|zulu|z$|universal time")
    return timezone.utc if is_utc else None


def _names_place(text: str) -> bool:
    """Return whether the text has a zone's short name, or a country, region or city."""
    zones = (name for name in _zone_names() if "/" in name and not name.startswith("etc/"))
    countries = (files("tzdata") / "zoneinfo" / "iso3166.tab").read_text("utf-8").lower()
    places = [name.rpartition("/")[2].replace("_", " ") for name in zones]
    places += re.findall(r"(?m)^[a-z]{2}\t(.*)", countries)
    spaced = f" {words(text)} "
    return says(text, _SHORT_NAMES) or any(f" {place} " in spaced for place in places)


def _in_utc(
    table: Table, column: Column, wall: "array[float]", zone: tzinfo
) -> tuple["array[float]", list[Assumption]]:
    """Return the seconds since 1970 at which the zone's clocks showed these times."""

    @cache
    def offsets(quarter: float) -> tuple[float, float]:
        """Return the offsets of the first and of the second time that the clocks show this."""
        moment = datetime(1970, 1, 1, tzinfo=zone) + timedelta(seconds=quarter * _QUARTER_HOUR)
        first, second = (moment.replace(fold=fold).utcoffset() or timedelta() for fold in (0, 1))
        return first.total_seconds(), second.total_seconds()

    seconds, repeated = array("d"), []
    for row, shown in enumerate(wall):
        first, second = offsets(shown // _QUARTER_HOUR)
        if first < second:
            problem = f"the clocks of {zone} skip this time. Give the file's zone with --time-zone."
            raise table.error(column, row, problem)
        if first > second:
            repeated.append(row)
        seconds.append(shown - first)
    if not repeated:
        return seconds, []
    later = list(_after_the_change(wall, repeated, table.row_keys(table.labels())))
    for row in later:
        seconds[row] = wall[row] - offsets(wall[row] // _QUARTER_HOUR)[1]
    sentence = (
        f"The clocks of {zone} go back during the recording. By their order, {len(later):,} of "
        f"the {len(repeated):,} rows in the repeated hour come after the change."
    )
    return seconds, [Assumption("clock-change", sentence, "--time-zone")]


def _after_the_change(
    wall: Sequence[float], repeated: list[int], series: Sequence[int]
) -> Iterator[int]:
    """Yield those of the rows in a repeated hour that belong to its second pass."""
    earliest, latest = min(wall), max(wall)
    for rows in _runs(wall, repeated):
        twins = defaultdict(list)
        for row in rows:
            twins[wall[row], series[row]].append(row)
        # A log may be a few seconds out of order.
        jumps = [n for n, (a, b) in enumerate(pairwise(rows), 1) if wall[a] - wall[b] >= 60]
        if len(jumps) == 1:
            yield from rows[jumps[0] :]
        elif all(wall[row] < latest for row in rows):  # Else the file ends in the first pass.
            begins_in_it = len(twins) == len(rows) and any(wall[row] == earliest for row in rows)
            for same in twins.values():
                yield from same if begins_in_it else same[(len(same) + 1) // 2 :]


def _runs(wall: Sequence[float], rows: list[int]) -> list[list[int]]:
    """Return the rows in runs, one for each series, in the order in which they were recorded."""
    rises, falls = sum(a < b for a, b in pairwise(wall)), sum(a > b for a, b in pairwise(wall))
    runs = [rows]
    if min(rises, falls) <= max(2, (rises + falls) / 4):  # The rows are in order, series by series.
        neighbours = groupby(enumerate(rows), lambda pair: pair[1] - pair[0])
        runs = [[row for _, row in run] for _, run in neighbours]
    return [run[::-1] for run in runs] if falls > rises else runs
