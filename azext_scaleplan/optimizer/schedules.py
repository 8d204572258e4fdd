"""Reads and writes the cron rules that the search tunes, and finds the rushes in a load."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import count
from statistics import fmean, median
from typing import NamedTuple

from ..analysis.calendar import cron_rules, zone_of
from ..analysis.prepared import PreparedScenario
from ..definition import prose
from ..definition.changes import Changes, changed
from ..definition.model import Definition, Rule
from ..definition.units import round_up
from .settings import DAY_MINUTES, CronFloor

# Cron repeats evenly only for the periods that divide an hour.
SWEEP_MINUTES = (2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60)
# More cron rules than this are hard to read, and fit chance.
MOST_FLOORS = 3
EVERY_DAY = frozenset(range(7))
_WEEKDAYS = frozenset(range(1, 6))
_DAY_NAMES = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_SLOT_SECONDS = 300
# A rush at least doubles the load within three slots. The autoscaler follows a slower rise.
_RISE, _RISE_SLOTS = 2, 3
# Two days to find a rush on, and one to confirm it.
_FEWEST_DAYS = 3


class Rush(NamedTuple):
    """A sharp rise in the load that comes at the same time on some days of the week."""

    days: frozenset[int]
    start_minute: int
    minutes: int
    busy_replicas: float


def free_names(definition: Definition, stem: str) -> Iterator[str]:
    taken = {rule.name for rule in definition.rules}
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return (name for name in names if name not in taken)


def sweep_of(definition: Definition) -> tuple[str, int]:
    """Return the name and the period of the sweep, or a name for a new one and zero."""
    for rule in cron_rules(definition):
        for minutes in SWEEP_MINUTES:
            if rule.metadata.get("start") == _sweep_window(minutes, 1)[0] and rule.target == 1:
                return rule.key, minutes
    return next(free_names(definition, "sweep")), 0


def with_sweep(definition: Definition, minutes: int, zone: str) -> Definition:
    # The window has to last until a poll sees it.
    start, end = _sweep_window(minutes, round_up(definition.require("pollingInterval") / 60))
    return _with_cron(definition, sweep_of(definition)[0], zone, start, end, replicas=1)


def _sweep_window(period: int, minutes: int) -> tuple[str, str]:
    if period == 60:
        return "0 * * * *", f"{minutes} * * * *"
    return f"*/{period} * * * *", f"{minutes}-59/{period} * * * *"


def floors_of(definition: Definition) -> tuple[CronFloor, ...]:
    """Return the cron rules that open and close once a day, on some days of the week."""
    return tuple(filter(None, map(_floor_of, cron_rules(definition))))


def _floor_of(rule: Rule) -> CronFloor | None:
    start, end = (_weekly_time(str(rule.metadata.get(key))) for key in ("start", "end"))
    if not start or not end or not rule.target:
        return None
    (start_minute, days), (end_minute, end_days) = start, end
    if end_days != shifted(days, 1 if end_minute < start_minute else 0):
        return None
    minutes = (end_minute - start_minute) % DAY_MINUTES
    zone = str(rule.metadata.get("timezone"))
    return CronFloor(rule.key, zone, days, start_minute, minutes, int(rule.target))


def _weekly_time(expression: str) -> tuple[int, frozenset[int]] | None:
    text = " ".join(expression.lower().replace("?", "*").split())
    for number, name in enumerate(_DAY_NAMES):
        text = text.replace(name, str(number))
    span = r"[0-6](?:-[0-6])?"
    if not (match := re.fullmatch(rf"([0-9]+) ([0-9]+) \* \* (\*|{span}(?:,{span})*)", text)):
        return None
    spans = match[3].replace("*", "0-6").split(",")
    days = frozenset(day for part in spans for day in range(int(part[0]), int(part[-1]) + 1))
    return int(match[2]) * 60 + int(match[1]), days


def shifted(days: Iterable[int], by: int) -> frozenset[int]:
    return frozenset((day + by) % 7 for day in days)


def shortened(floor: CronFloor) -> Iterator[CronFloor]:
    """Yield a long floor with an earlier end or a later start, by whole hours."""
    for cut in (240, 60):
        if (minutes := floor.minutes - cut) >= 60:
            yield replace(floor, minutes=minutes)
            day, start = divmod(floor.start_minute + cut, DAY_MINUTES)
            yield replace(floor, days=shifted(floor.days, day), start_minute=start, minutes=minutes)


def with_floor(definition: Definition, floor: CronFloor) -> Definition:
    start, end = (
        _expression(floor.days, floor.start_minute + minutes) for minutes in (0, floor.minutes)
    )
    return _with_cron(definition, floor.name, floor.zone, start, end, floor.replicas)


def _expression(days: frozenset[int], minute: int) -> str:
    later, minute = divmod(minute, DAY_MINUTES)
    listed = sorted(shifted(days, later))
    field = ",".join(map(str, listed))
    if len(listed) > 2 and listed[-1] - listed[0] == len(listed) - 1:
        field = "*" if days == EVERY_DAY else f"{listed[0]}-{listed[-1]}"
    return f"{minute % 60} {minute // 60} * * {field}"


def _with_cron(
    definition: Definition, name: str, zone: str, start: str, end: str, replicas: int
) -> Definition:
    metadata = {"timezone": zone, "start": start, "end": end, "desiredReplicas": str(replicas)}
    return changed(definition, Changes(rule_name=name, rule_type="cron", metadata=metadata))


def hours_of(floor: CronFloor) -> str:
    """Return a phrase such as "from 08:15 to 08:45 UTC on weekdays"."""
    start, end = (
        "{:02}:{:02}".format(*divmod((floor.start_minute + minutes) % DAY_MINUTES, 60))
        for minutes in (0, floor.minutes)
    )
    named = f"on {prose.listing(_DAY_NAMES[day].title() for day in sorted(floor.days))}"
    days = {EVERY_DAY: "each day", _WEEKDAYS: "on weekdays"}.get(floor.days, named)
    return f"from {start} to {end} {floor.zone} {days}"


def zone_name(prepared: PreparedScenario) -> str:
    """Return the zone that bursts are in already, so that a new cron rule does not move them."""
    return str(zone_of(prepared.definition, prepared.scenario.load))


def rushes_of(prepared: PreparedScenario, deadline_seconds: float) -> list[Rush]:
    config, demand = prepared.config(), prepared.demand
    each = demand.processing_seconds / (config.concurrency * config.parallelism)
    bursts = [
        Rush(
            days=EVERY_DAY,
            start_minute=burst.second_of_day // 60,
            minutes=round_up(min(deadline_seconds, 3600) / 60),
            busy_replicas=burst.messages * demand.growth * each / deadline_seconds,
        )
        for burst in prepared.scenario.load.bursts
    ]
    week = _week_of(prepared, replica_seconds=each)
    return [*bursts, *(_recorded_rushes(week) if week else ())]


def busiest_minutes(prepared: PreparedScenario) -> list[int]:
    """Return the times of day at which the load peaks. A stream, or too few days, shows none."""
    minutes = [burst.second_of_day // 60 for burst in prepared.scenario.load.bursts]
    if week := _week_of(prepared, replica_seconds=1):
        usual = week.usual(week.days)
        minutes.append(usual.index(max(usual)) * week.slot_minutes)
    return minutes


class _Week(NamedTuple):
    """The replicas that a recorded load keeps busy, in each slot of each day of the user's zone."""

    busy: Mapping[date, Mapping[int, float]]
    # The whole weekdays, or where there are too few of those, all whole days.
    days: Sequence[date]
    slot_minutes: int

    def usual(self, days: Sequence[date]) -> list[float]:
        slots = range(DAY_MINUTES // self.slot_minutes)
        return [median(self.busy[day].get(slot, 0) for day in days) for slot in slots]


def _week_of(prepared: PreparedScenario, replica_seconds: float) -> _Week | None:
    demand, load, since = prepared.demand, prepared.scenario.load, prepared.since
    if not demand.recorded or not since or (demand.recorded.epoch is None and not load.at):
        return None
    seconds = max(_SLOT_SECONDS, demand.recorded.interval_seconds or 0)
    if seconds > 3600:
        return None
    slot_minutes, zone = round(seconds / 60), zone_of(prepared.definition, load)
    busy: dict[date, dict[int, float]] = defaultdict(dict)
    for index, rate in enumerate(demand.rates(seconds)):
        local = (since + timedelta(seconds=index * seconds)).astimezone(zone)
        slot = (local.hour * 60 + local.minute) // slot_minutes
        busy[local.date()][slot] = rate * demand.growth * replica_seconds
    whole_days = [day for day in busy if len(busy[day]) >= 0.9 * DAY_MINUTES / slot_minutes]
    weekdays = [day for day in whole_days if day.weekday() < 5]
    days = weekdays if len(weekdays) >= _FEWEST_DAYS else whole_days
    return _Week(busy, days, slot_minutes) if len(days) >= _FEWEST_DAYS else None


def _recorded_rushes(week: _Week) -> Iterator[Rush]:
    """Yield what every other weekday shows, if the days that were left out show it too."""
    busy, days, slot_minutes = week
    usual = week.usual(days[::2])
    slots = len(usual)
    for first, length, peak in _rises(usual):
        opening = range(first, first + min(length, _RISE_SLOTS))
        least = fmean(usual[slot % slots] for slot in opening) * 0.6
        comes = {
            day: fmean(levels.get(slot % slots, 0) for slot in opening) >= least
            for day, levels in busy.items()
            if first in levels
        }
        if 2 * sum(comes.get(day, False) for day in days[1::2]) >= len(days[1::2]):
            yield Rush(_days_with(comes), first * slot_minutes, length * slot_minutes, peak)


def _rises(levels: Sequence[float]) -> Iterator[tuple[int, int, float]]:
    """Yield the first slot, the number of slots and the early peak of each rise in a day."""
    slots, around, last = len(levels), [*levels] * 3, -len(levels)
    for first in range(slots, 2 * slots):
        before = max(around[first - _RISE_SLOTS : first])
        peak = max(around[first : first + _RISE_SLOTS])
        matters = peak - before >= 0.5 or before < peak / 10
        begun = around[first] - before > (peak - before) / 5
        if matters and begun and peak > _RISE * before and first > last + 2 * _RISE_SLOTS:
            lasting = range(1, slots - 2 * _RISE_SLOTS)
            over = (n for n in lasting if max(around[first + n :][:_RISE_SLOTS]) < peak / 2)
            last = first
            yield first - slots, next(over, 1), max(around[first : first + 2 * _RISE_SLOTS])


def _days_with(comes: dict[date, bool]) -> frozenset[int]:
    """Return the days of the week to cover. Weekdays go together, and so does the weekend."""
    days: set[int] = set()
    for group in (_WEEKDAYS, EVERY_DAY - _WEEKDAYS):
        seen = [came for day, came in comes.items() if day.isoweekday() % 7 in group]
        if not seen or 2 * sum(seen) >= len(seen):
            days |= group
    return frozenset(days) or EVERY_DAY
