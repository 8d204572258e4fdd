"""The searched settings. Each offers its candidates, applies itself and explains itself."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

from ..analysis.lifetimes import grace_seconds
from ..analysis.prepared import PreparedScenario
from ..definition import prose
from ..definition.model import Definition
from ..definition.resource import LONGEST_GRACE_SECONDS
from ..definition.units import round_down, round_up, tidy
from ..simulation.inputs import DAY_SECONDS
from ..simulation.queueing import arrivals_to_count_on
from . import schedules
from .proposal import LeftWaiting, Reason
from .samples import EARLY_SECONDS, deadline_of, longest_message_seconds
from .settings import DAY_MINUTES, USUAL_FACTOR, CronFloor, Settings
from .tuning import SettingName, Tuning

_DIGITS = (10, 11, 12, 13, 14, 15, 16, 18, 20, 22, 24, 26, 28, 30, 33, 36, 40, 44, 48, 52, 56, 60)
_ROUND_NUMBERS = sorted(
    {*range(10), *(n * 10**power for n in (*_DIGITS, 65, 70, 75, 80, 90) for power in range(6))}
)


@dataclass(frozen=True, eq=False)
class Knob(ABC):
    tuning: Tuning
    loads: Sequence[PreparedScenario]
    present: Settings

    @abstractmethod
    def copy(self, source: Settings, into: Settings) -> Settings:
        """Return `into` with the value that this setting has in `source`."""

    @abstractmethod
    def apply(self, definition: Definition, settings: Settings) -> Definition:
        """Return the definition with the value that this setting has in `settings`."""

    @abstractmethod
    def explain(self, settings: Settings) -> list[Reason]:
        """Return what the new value means for the load, as clauses."""

    def candidates(self, settings: Settings) -> Iterable[Settings]:
        """Return the settings with other values of this one that may cost less, best first."""
        return ()

    def plainer(self, settings: Settings) -> Iterable[Settings]:
        """Return the settings with values that would be preferred at about the same cost."""
        return [self.copy(self.present, settings)]

    def shown(self, settings: Settings) -> str | None:
        """Return the value as it reads in a sentence, if it is a single number."""
        return None

    def differs(self, settings: Settings) -> bool:
        return self.copy(self.present, settings) != settings

    def sleeps(self, settings: Settings) -> bool:
        definition = self.tuning.definition
        return definition.is_job or not (settings.min_replicas or definition.never_idle)

    @property
    def subject(self) -> str:
        return "the job" if self.tuning.definition.is_job else "the app"

    @property
    def serves_other_loads(self) -> bool:
        """Tell whether another rule scales the app for a load that is not known."""
        rules = self.tuning.definition.rules
        return any(it is not self.tuning.rule and it.scaler.kind != "schedule" for it in rules)


class NumberKnob(Knob):
    name: ClassVar[SettingName]
    in_seconds: ClassVar[bool] = False

    @abstractmethod
    def value(self, settings: Settings) -> float:
        """Return this setting's value."""

    @abstractmethod
    def with_value(self, settings: Settings, value: float) -> Settings:
        """Return the settings with this value."""

    @abstractmethod
    def options(self) -> Sequence[float]:
        """Return the rising values that it may take if it is not fixed, or none."""

    @abstractmethod
    def meaning(self, settings: Settings) -> str:
        """Return a clause that says what the value means for the load."""

    @cached_property
    def values(self) -> Sequence[float]:
        options = self.options()
        return options if options and self.tuning.may_change(self.name) else [self.now]

    @property
    def now(self) -> float:
        return self.value(self.present)

    def copy(self, source: Settings, into: Settings) -> Settings:
        return self.with_value(into, self.value(source))

    def apply(self, definition: Definition, settings: Settings) -> Definition:
        return self.tuning.with_setting(definition, self.name, self.value(settings))

    def explain(self, settings: Settings) -> list[Reason]:
        return [Reason(self.name, self.meaning(settings))]

    def shown(self, settings: Settings) -> str:
        return (prose.duration if self.in_seconds else prose.number)(self.value(settings))

    def each(self, settings: Settings, values: Iterable[float]) -> Iterator[Settings]:
        others = (it for it in values if it in self.values and it != self.value(settings))
        return (self.with_value(settings, value) for value in dict.fromkeys(others))


class Minimum(NumberKnob):
    name = "minReplicas"

    def value(self, settings: Settings) -> float:
        return settings.min_replicas

    def with_value(self, settings: Settings, value: float) -> Settings:
        return replace(settings, min_replicas=int(value))

    def options(self) -> range:
        tuning, lowest = self.tuning, self.present.min_replicas
        if tuning.permissions.lower_minimum and tuning.definition.rules:
            lowest = min(lowest, 1 if tuning.why_never_zero() else 0)
        # Executions start cold however many there are.
        highest = lowest if tuning.definition.is_job else tuning.ceilings.tightest.replicas
        return range(lowest, highest + 1)

    def candidates(self, settings: Settings) -> Iterable[Settings]:
        count = settings.min_replicas
        steps = (max(1, count // 3), max(1, count // 8), 1)
        return self.each(settings, (count + sign * step for step in steps for sign in (-1, 1)))

    def plainer(self, settings: Settings) -> Iterable[Settings]:
        # One replica that would run anyway spares the cold starts of a quieter day.
        keeps_one = [1] if self.now and not settings.min_replicas else []
        return self.each(settings, [self.now, *keeps_one])

    def in_place_of_timers(self, settings: Settings) -> Settings | None:
        """Return one warm replica for settings that do much the same with their timers."""
        stays_awake = settings.cooldown_seconds > self.present.cooldown_seconds
        wakes_sooner = settings.polling_seconds < self.present.polling_seconds
        if settings.min_replicas or 1 not in self.values or not (stays_awake or wakes_sooner):
            return None
        return self.with_value(settings, 1)

    def meaning(self, settings: Settings) -> str:
        if not settings.min_replicas:
            return f"{self.subject} may scale to zero"
        count = prose.counted(settings.min_replicas, self.tuning.definition.unit)
        return f"it keeps {count} running at all times"


class Maximum(NumberKnob):
    """It is a limit and not a way to save, so it has no candidates."""

    name = "maxReplicas"

    def value(self, settings: Settings) -> float:
        return settings.max_replicas

    def with_value(self, settings: Settings, value: float) -> Settings:
        return replace(settings, max_replicas=int(value))

    def options(self) -> range:
        return range(1, self.tuning.ceilings.tightest.replicas + 1)

    def plainer(self, settings: Settings) -> Iterable[Settings]:
        return ()

    def meaning(self, settings: Settings) -> str:
        ceiling = self.tuning.ceilings.tightest
        if settings.max_replicas > min(self.now, ceiling.replicas):
            return "it is the least that passes"
        allows = f"{ceiling.label} allows {ceiling.replicas:,}"
        if settings.max_replicas == ceiling.replicas:
            return allows
        return f"{allows} on average, but more than {settings.max_replicas:,} can be throttled"


class Target(NumberKnob):
    """The descent finds the best target for each value of the others, so it has no candidates."""

    name = "target"
    # The autoscaler's tolerance lets a reading stay 10% above what the replicas are meant for.
    _MOST_OF_CAPACITY = 0.9

    def value(self, settings: Settings) -> float:
        return settings.target

    def with_value(self, settings: Settings, value: float) -> Settings:
        return replace(settings, target=value)

    def options(self) -> list[float]:
        if not self.tuning.may_change(self.name):
            return []
        lowest = self.tuning.least_quiet_target(1)
        highest = max(lowest, min(map(self._highest, self.loads)))
        if self.tuning.present_target_passes:
            highest = max(highest, self.now)
        targets = sorted({it for it in (*_ROUND_NUMBERS, self.now) if lowest <= it <= highest})
        while targets and self.tuning.adds_warning(
            self.tuning.with_setting(self.tuning.definition, self.name, targets[-1])
        ):
            targets.pop()
        return targets

    def with_more_slack(self, settings: Settings) -> list[float]:
        """Return the lower targets that would be preferred at about the same cost, rising."""
        # Below the present target, a lower one is a larger change for what is already met.
        lowest = self.now if self.now < settings.target else settings.target / 2
        if self.loads[0].takes_traffic:
            lowest = max(lowest, self.tuning.STABLE_TRAFFIC_TARGET)
        return [it for it in self.values if lowest <= it < settings.target]

    def _highest(self, load: PreparedScenario) -> float:
        """Return the target at which the queue that adds a replica is itself too long a wait.

        A higher one can pass a load that the minimum carries, but no larger load (Little's law).
        """
        config, seconds = load.config(), load.demand.processing_seconds
        if config.takes_traffic:
            capacity = self.tuning.traffic_capacity(config.concurrency, seconds)
            return max(self.tuning.STABLE_TRAFFIC_TARGET, capacity * self._MOST_OF_CAPACITY)
        if config.policy.is_job:
            seconds += config.startup_seconds
        rounds = deadline_of(load) / seconds / USUAL_FACTOR + (1 if config.counts_in_flight else 0)
        return round_down(config.concurrency * config.parallelism * rounds)

    def meaning(self, settings: Settings) -> str:
        load = max(self.loads, key=lambda it: it.demand.processing_seconds)
        config, seconds = load.config(), load.demand.processing_seconds
        width = config.concurrency * config.parallelism
        if config.policy.is_job:
            return f"an execution takes {prose.counted(width, load.noun)} at once"
        if config.takes_traffic:
            capacity = self.tuning.traffic_capacity(width, seconds)
            if settings.target > capacity:
                return "a lower target can feed on itself"
            pace = "a second" if capacity > width else "at once"
            return f"a replica serves about {prose.counted(round(capacity), load.noun)} {pace}"
        waiting = settings.target - (width if config.counts_in_flight else 0)
        if waiting <= 0:
            return f"replicas are added before {load.noun} have to wait"
        return (
            f"replicas are added once the wait is about {prose.duration(waiting * seconds / width)}"
        )


class Cooldown(NumberKnob):
    name = "cooldownPeriod"
    in_seconds = True

    def value(self, settings: Settings) -> float:
        return settings.cooldown_seconds

    def with_value(self, settings: Settings, value: float) -> Settings:
        return replace(settings, cooldown_seconds=int(value))

    def options(self) -> list[float]:
        definition = self.tuning.definition
        if not self.tuning.rule or definition.is_job or definition.never_idle:
            return []
        shortest = USUAL_FACTOR * max(map(longest_message_seconds, self.loads))
        # The model's nodes come and go at once, so a short sleep would show a saving that is none.
        profile = self.loads[0].tariff.profile
        if self.serves_other_loads or (profile and profile.node):
            shortest = max(shortest, self.now)
        usual = (30, 60, 90, 120, 180, 300, 600, 1800)
        return sorted({self.now, *(seconds for seconds in usual if seconds >= shortest)})

    def candidates(self, settings: Settings) -> Iterable[Settings]:
        shorter = [it for it in self.values if it < settings.cooldown_seconds]
        return self.each(settings, shorter if self.sleeps(settings) else ())

    def meaning(self, settings: Settings) -> str:
        return f"the app scales to zero {self.shown(settings)} after it was last needed"


class Polling(NumberKnob):
    name = "pollingInterval"
    in_seconds = True

    def value(self, settings: Settings) -> float:
        return settings.polling_seconds

    def with_value(self, settings: Settings, value: float) -> Settings:
        return replace(settings, polling_seconds=int(value))

    def options(self) -> list[float]:
        rule = self.tuning.rule
        if not rule or rule.scaler.takes_traffic or self.tuning.definition.never_idle:
            return []
        slowest = self.now if self.serves_other_loads else math.inf
        return sorted({self.now, *(seconds for seconds in (10, 30, 60) if seconds <= slowest)})

    def candidates(self, settings: Settings) -> Iterable[Settings]:
        return self.each(settings, self.values[::-1] if self.sleeps(settings) else ())

    def meaning(self, settings: Settings) -> str:
        return f"{self.subject} looks for work every {self.shown(settings)}"


class GracePeriod(NumberKnob):
    """It costs nothing, so the search starts from the longest and keeps what is needed."""

    name = "terminationGracePeriodSeconds"
    in_seconds = True

    def value(self, settings: Settings) -> float:
        return settings.grace_seconds

    def with_value(self, settings: Settings, value: float) -> Settings:
        return replace(settings, grace_seconds=int(value))

    def options(self) -> list[float]:
        if self.tuning.definition.is_job:
            return []
        usual = (60, 120, 300, LONGEST_GRACE_SECONDS)
        return [self.now, *(seconds for seconds in usual if seconds > self.now)]

    def plainer(self, settings: Settings) -> Iterable[Settings]:
        return self.each(settings, (it for it in self.values if it < settings.grace_seconds))

    def meaning(self, settings: Settings) -> str:
        return f"a replica that is removed gets {self.shown(settings)} to finish its work"


class Activation(NumberKnob):
    """The threshold comes with a sweep: a cron rule that wakes the app for what is under it."""

    name = "activation"

    def value(self, settings: Settings) -> float:
        return settings.activation

    def with_value(self, settings: Settings, value: float) -> Settings:
        sweep = self._sweep_in_time(settings) if value else 0
        return replace(
            settings, activation=value, sweep_minutes=sweep or self.present.sweep_minutes
        )

    def copy(self, source: Settings, into: Settings) -> Settings:
        return replace(into, activation=source.activation, sweep_minutes=source.sweep_minutes)

    def options(self) -> list[float]:
        rule = self.tuning.rule
        if not rule or rule.scaler.takes_traffic or self.tuning.definition.never_idle:
            return []
        # Any backlog or burst has to wake the app.
        piles = [pile.messages for load in self.loads for pile in load.demand.piles]
        return sorted({it for it in (*_ROUND_NUMBERS, self.now) if it < min(piles, default=10**6)})

    def candidates(self, settings: Settings) -> Iterator[Settings]:
        if not self.sleeps(settings):
            return
        cooldowns = Cooldown(self.tuning, self.loads, self.present).values
        longest_message = max(map(longest_message_seconds, self.loads))
        for cooldown in [it for it in cooldowns if it > longest_message or len(cooldowns) == 1][:3]:
            trial = replace(settings, cooldown_seconds=int(cooldown))
            if safe := [it for it in self.values if it <= self._highest(trial)][1:]:
                for value in dict.fromkeys((safe[-1], safe[len(safe) // 2])):
                    yield self.with_value(trial, value)

    def plainer(self, settings: Settings) -> Iterable[Settings]:
        return [self.copy(self.present, settings), *self.each(settings, [0])]

    def _highest(self, settings: Settings) -> float:
        """Return the highest threshold that leaves no message waiting too long."""
        if self.tuning.permissions.flags_only:
            return min(self._fills_in_time(load, settings) for load in self.loads)
        if not self._sweep_in_time(settings):
            return 0
        return min(self._cleared_by_a_sweep(load, settings) for load in self.loads)

    def _spare_seconds(self, load: PreparedScenario, settings: Settings) -> float:
        startup = USUAL_FACTOR * load.scenario.worker.startup
        return max(0, deadline_of(load) - settings.polling_seconds - startup)

    def _sweep_in_time(self, settings: Settings) -> int:
        """Return the longest period at which a sweep comes in time for any message, or zero."""
        if self.tuning.permissions.flags_only:
            return 0
        spare = min(self._spare_seconds(load, settings) for load in self.loads)
        periods = (it for it in schedules.SWEEP_MINUTES if 2 * settings.polling_seconds < it * 60)
        return max((minutes for minutes in periods if minutes * 60 <= spare), default=0)

    def _cleared_by_a_sweep(self, load: PreparedScenario, settings: Settings) -> float:
        config = load.config()
        width = config.concurrency * config.parallelism
        if config.policy.is_job:
            return width  # The cron rule starts one execution.
        working = min(settings.cooldown_seconds, deadline_of(load) / 2) - config.startup_seconds
        return width * max(1, working / (USUAL_FACTOR * load.demand.processing_seconds))

    def _fills_in_time(self, load: PreparedScenario, settings: Settings) -> float:
        """Return how many messages come in time to wake the app, at half the quietest rate."""
        demand, goals = load.demand, load.scenario.goals
        rate = min(demand.rates(min(3600, demand.span_seconds / 6) or 1)) * demand.growth / 2
        confidence = max(95, goals.percentile) / 100
        in_time = arrivals_to_count_on(rate * self._spare_seconds(load, settings), confidence)
        # What is under the threshold when the load ends is never done, and counts as late.
        in_a_day = rate * min(demand.span_seconds, DAY_SECONDS)
        return min(in_time, in_a_day * (1 - goals.percentile / 100))

    def apply(self, definition: Definition, settings: Settings) -> Definition:
        if settings.activation != self.now:
            definition = super().apply(definition, settings)
        if settings.sweep_minutes == self.present.sweep_minutes:
            return definition
        zone = schedules.zone_name(self.loads[0])
        return schedules.with_sweep(definition, settings.sweep_minutes, zone)

    def meaning(self, settings: Settings) -> str:
        if not settings.activation:
            return f"any message wakes {self.subject}"
        count = prose.counted(settings.activation, "messages")
        return f"up to {count} gather while {self.subject} is at zero"

    def explain(self, settings: Settings) -> list[Reason]:
        reasons = super().explain(settings) if settings.activation != self.now else []
        if settings.sweep_minutes != self.present.sweep_minutes:
            period = prose.duration(settings.sweep_minutes * 60)
            text = f"it wakes {self.subject} every {period} for the messages under the threshold"
            name = schedules.sweep_of(self.tuning.definition)[0]
            reasons.append(Reason("rule", text, cron_rule=name))
        return reasons

    def left_waiting(self, settings: Settings) -> LeftWaiting | None:
        rule = self.tuning.rule
        if not (rule and settings.activation and self.sleeps(settings)):
            return None
        seconds, until = None, "until more come"
        if settings.sweep_minutes:
            slowest = max(self._seconds_to_start_all(load, settings) for load in self.loads)
            seconds = tidy(round_up(settings.sweep_minutes * 60 + slowest))
            until = f"for up to {prose.duration(seconds)}"
        amount = rule.amount(settings.activation)
        message = f"If arrivals stop, {amount} can be left waiting {until}."
        return LeftWaiting(tidy(settings.activation), seconds, message)

    def _seconds_to_start_all(self, load: PreparedScenario, settings: Settings) -> float:
        config, demand = load.config(), load.demand
        rounds = round_up(settings.activation / (config.concurrency * config.parallelism)) - 1
        working = demand.processing_seconds * (rounds + 2 * demand.spread * math.sqrt(rounds))
        return settings.polling_seconds + config.startup_seconds + working


class Schedule(Knob):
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
        """Return the app's own cron rules, unless they may be there for a load that is not known."""
        if self.serves_other_loads or self.tuning.permissions.flags_only:
            return ()
        if not self._busiest_minutes:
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


def present_settings(tuning: Tuning, load: PreparedScenario) -> Settings:
    definition, rule = tuning.definition, tuning.rule
    return Settings(
        min_replicas=definition.require("minReplicas"),
        max_replicas=definition.require("maxReplicas"),
        target=definition.require_threshold(rule, "target") if rule else 1,
        activation=(rule.activation or 0) if rule else 0,
        sweep_minutes=schedules.sweep_of(definition)[1],
        cooldown_seconds=0 if definition.is_job else definition.require("cooldownPeriod"),
        polling_seconds=definition.require("pollingInterval"),
        grace_seconds=int(grace_seconds(definition, load.scenario.worker)),
        floors=schedules.floors_of(definition),
    )
