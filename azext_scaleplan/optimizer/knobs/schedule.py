"""The cron rules that keep replicas ready."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from ...definition import prose
from ...definition.model import Definition
from ...definition.units import round_up
from .. import schedules
from ..proposal import Reason
from ..samples import EARLY_SECONDS, deadline_of
from ..settings import DAY_MINUTES, CronFloor, Settings
from .knob import Knob


class CronRules(Knob):
    """Cron rules that have replicas ready before each recurring rush."""

    # The load's own rule holds the replicas once the rush is there, even if it comes a bit late.
    _SHORT_MINUTES = 15

    @cached_property
    def rushes(self) -> list[schedules.Rush]:
        definition = self.tuning.definition
        if definition.is_job or self.tuning.permissions.flags_only or not definition.rules:
            return []
        found = {it for load in self.loads for it in schedules.rushes_of(load, deadline_of(load))}
        return sorted(found, key=lambda it: (-it.busy_replicas, it.start_minute))[
            : schedules.MOST_FLOORS
        ]

    @cached_property
    def _busiest_minutes(self) -> list[int]:
        return [minute for load in self.loads for minute in schedules.busiest_minutes(load)]

    @cached_property
    def _tunable(self) -> tuple[CronFloor, ...]:
        """Return the app's own cron rules, unless they may be there for an unknown load."""
        is_unknown = self.serves_other_loads or not self._busiest_minutes
        if is_unknown or self.tuning.permissions.flags_only:
            return ()
        return tuple(it for it in self.present.floors if it.name != self.tuning.pinned_rule)

    def starts(self, maximum: int) -> list[tuple[CronFloor, ...]]:
        """Return the schedules for a search to start from."""
        if not self.tuning.permissions.schedules:
            return []
        # The replicas as a multiple of those that are busy, and whether they stay for all of it.
        shapes = [(1.5, True), *([(1.5, False), (3, False)] if self.tuning.rule else [(3, True)])]
        fitted = [self._fitted(maximum, *shape) for shape in shapes] if self.rushes else []
        return list(dict.fromkeys([*fitted, *([self.present.floors] if self._tunable else [])]))

    def _fitted(self, maximum: int, room: float, lasting: bool) -> tuple[CronFloor, ...]:
        floors = {floor.name: floor for floor in self.present.floors}
        movable = list(self._tunable)
        names = schedules.free_names(self.tuning.definition, "rush")
        zone = schedules.zone_name(self.loads[0])
        for rush in self.rushes:
            own = min(movable, key=lambda it: _minutes_apart(it, rush), default=None)
            if own and _minutes_apart(own, rush) <= 60:
                movable.remove(own)
                name = own.name
            elif len(floors) < schedules.MOST_FLOORS:
                name = next(names)
            else:
                continue
            replicas = min(maximum, round_up(room * rush.busy_replicas))
            lead = self._lead_minutes(replicas) + rush.start_minute % 5
            day, start = divmod(rush.start_minute - lead, DAY_MINUTES)
            minutes = rush.minutes if lasting else min(rush.minutes, self._SHORT_MINUTES)
            days = schedules.shifted(rush.days, day)
            floors[name] = CronFloor(
                name, zone, days, start, 5 * round_up((lead + minutes) / 5), replicas
            )
        return tuple(floors.values())

    def _lead_minutes(self, replicas: int) -> int:
        """Return how long before a rush to start, so as to be ready if it comes early."""
        startup = max(load.scenario.worker.startup for load in self.loads)
        ramp = 15 * math.log2(2 * replicas)  # Each pass of the autoscaler doubles the count.
        return 5 * round_up((EARLY_SECONDS + self.present.polling_seconds + ramp + startup) / 300)

    def candidates(self, settings: Settings) -> Iterator[Settings]:
        if not self.tuning.permissions.schedules:
            return
        own = {floor.name for floor in self.present.floors}
        for floor in settings.floors:
            if floor.name in own and floor.name not in (it.name for it in self._tunable):
                continue
            if floor.name not in own and len(settings.floors) > 1:
                yield replace(settings, floors=tuple(it for it in settings.floors if it != floor))
            count = floor.replicas
            counts = dict.fromkeys((count // 2, count * 3 // 4, count - 1, count + 1))
            recounted = [
                replace(floor, replicas=it) for it in counts if 0 < it <= settings.max_replicas
            ]
            covered = [it for it in self._busiest_minutes if floor.covers(it)]
            shorter = (it for it in schedules.shortened(floor) if all(map(it.covers, covered)))
            for moved in (*shorter, *recounted):
                floors = tuple(moved if it == floor else it for it in settings.floors)
                yield replace(settings, floors=floors)

    def copy(self, source: Settings, into: Settings) -> Settings:
        return replace(into, floors=source.floors)

    def _moved(self, settings: Settings) -> list[CronFloor]:
        return [floor for floor in settings.floors if floor not in self.present.floors]

    def apply(self, definition: Definition, settings: Settings) -> Definition:
        for floor in self._moved(settings):
            definition = schedules.with_floor(definition, floor)
        return definition

    def explain(self, settings: Settings) -> list[Reason]:
        before, reasons = {floor.name: floor for floor in self.present.floors}, []
        for floor in self._moved(settings):
            count = prose.counted(floor.replicas, "replicas")
            text = f"it keeps {count} ready {schedules.hours_of(floor)}"
            if now := before.get(floor.name):
                text += f", in place of {now.replicas:,} {schedules.hours_of(now)}"
            reasons.append(Reason("rule", text, cron_rule=floor.name))
        return reasons


def _minutes_apart(floor: CronFloor, rush: schedules.Rush) -> int:
    """Return how far outside the floor's window the rush starts."""
    since = (rush.start_minute - floor.start_minute) % DAY_MINUTES
    return max(0, min(since - floor.minutes, DAY_MINUTES - since))
