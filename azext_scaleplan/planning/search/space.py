"""The settings that the search may choose from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ...definition.arm import Json
from ...definition.changes import Changes, changed
from ...definition.model import SETTING_FLAGS, Definition, Rule
from ...definition.units import round_down, tidy
from ...simulation.inputs import DAY_SECONDS
from ...simulation.queueing import arrivals_to_count_on
from ..draft import Draft
from ..experiment import Experiment
from ..lifetimes import grace_seconds
from ..sizing import traffic_capacity
from ..tune_limits import cannot_sleep
from ..tune_rule import activation_obstacle
from .margins import margins_for
from .sweep import PERIODS, longest_sleep, with_sweep

_COOLDOWNS = (30, 60, 120, 300, 600, 1800)
_POLLING_INTERVALS = (10, 15, 30, 60)
_DIGITS = (10, 11, 12, 13, 14, 15, 16, 17, 18, 20, 22, 24, 26, 28, 30, 33, 36, 40, 44, 48, 52, 56)
_ROUND_NUMBERS = sorted(
    {*range(10)}
    | {digits * 10**power for digits in (*_DIGITS, 60, 65, 70, 75, 80, 90) for power in range(6)}
)
# The autoscaler's tolerance lets a reading stay 10% above what the replicas are meant for.
_MOST_OF_TRAFFIC_CAPACITY = 0.9
# Of the late messages that the target allows.
_SHARE_FOR_THE_STRANDED = 0.5
CONFIDENCE_PERCENT = 95
QUIET_WINDOW_SECONDS = 3600


class Settings(NamedTuple):
    """By the names that results use."""

    minReplicas: int
    maxReplicas: int
    target: float
    activation: float
    cooldownPeriod: int
    pollingInterval: int
    # Minutes between the wakings of a new cron rule, or 0 for none.
    sweep: int = 0

    def but(self, **values: Any) -> "Settings":
        return self._replace(**values)


@dataclass(frozen=True)
class Space:
    definition: Definition
    experiments: Sequence[Experiment]
    # The values that each setting may take, in rising order.
    options: Mapping[str, Sequence[float]]
    present: Settings

    @classmethod
    def of(
        cls,
        draft: Draft,
        experiments: Sequence[Experiment],
        ceiling: int,
        may_lower_minimum: bool,
        may_add_rules: bool,
    ) -> "Space":
        definition, rule = draft.definition, draft.rule
        present = _present(definition, rule)
        floor = present.minReplicas
        if may_lower_minimum and definition.rules:
            floor = min(floor, 1 if cannot_sleep(definition, rule) else 0)
        others = [other for other in definition.rules if other is not rule]
        # The other rules' loads are not known, so what they have stays theirs.
        fewest = min(present.maxReplicas, ceiling) if others or not rule else 1
        shortest = present.cooldownPeriod * any(other.scaler.kind != "schedule" for other in others)
        options: dict[str, Sequence[float]] = {
            "minReplicas": range(floor, (floor if definition.is_job else ceiling) + 1),
            "maxReplicas": range(max(fewest, floor), ceiling + 1),
        }
        if rule and rule.scaler.target_keys:
            options["target"] = _ladder(1, min(map(_highest_target, experiments)), present.target)
        if rule and not definition.is_job and not definition.never_idle:
            cooldowns = {*_COOLDOWNS, present.cooldownPeriod}
            options["cooldownPeriod"] = sorted(value for value in cooldowns if value >= shortest)
        if rule and not rule.scaler.takes_traffic and not definition.never_idle:
            options["pollingInterval"] = sorted({*_POLLING_INTERVALS, present.pollingInterval})
            if not activation_obstacle(definition, rule):
                top = min(map(_highest_activation, experiments))
                options["activation"] = _ladder(0, top, present.activation)
                if may_add_rules and all(map(_lacks_a_sweep, experiments)):
                    options["sweep"] = (0, *PERIODS)
        fixed = {
            name: (value,)
            for name, value in present._asdict().items()
            if draft.is_pinned(name) or name not in options
        }
        return cls(definition, experiments, {**options, **fixed}, present)

    @property
    def rule(self) -> Rule | None:
        return self.experiments[0].rule

    @property
    def keeps_top(self) -> bool:
        """A recording says little of the biggest day to come, so its maximum is not trimmed."""
        return any(experiment.demand.recorded for experiment in self.experiments)

    def is_free(self, name: str) -> bool:
        return list(self.options[name][:2]) != [getattr(self.present, name)]

    def lowest(self, name: str) -> Any:
        return self.options[name][0]

    def highest(self, name: str) -> Any:
        return self.options[name][-1]

    def sleeps(self, settings: Settings) -> bool:
        return self.definition.is_job or not settings.minReplicas

    def keenest(self, minimum: int, maximum: int) -> Settings:
        """What reacts soonest within these limits."""
        lowest = {name: self.lowest(name) for name in ("target", "activation", "pollingInterval")}
        return self.settled(
            self.present.but(
                minReplicas=minimum,
                maxReplicas=maximum,
                cooldownPeriod=self.highest("cooldownPeriod"),
                **lowest,
            )
        )

    def settled(self, settings: Settings) -> Settings:
        """With what has no effect as it is now, and what would be unsafe made safe."""
        present = self.present
        if not self.sleeps(settings):
            return present.but(
                minReplicas=settings.minReplicas,
                maxReplicas=settings.maxReplicas,
                target=settings.target,
            )
        sweep = settings.sweep if settings.activation else 0
        if settings.activation and self.is_free("sweep"):
            # A threshold always comes with a sweep where one is allowed.
            periods = [item for item in PERIODS if item * 60 > 2 * settings.pollingInterval]
            sweep = next((item for item in periods if item >= (sweep or PERIODS[-1])), 0)
        activation = settings.activation
        if self.is_free("activation"):
            bound = self.activation_bound(settings.but(sweep=sweep))
            activation = max(value for value in self.options["activation"] if value <= bound)
            activation = min(activation, settings.activation)
        cooldown = settings.cooldownPeriod
        if self.is_free("cooldownPeriod") and (activation or self._misses_work_in_flight):
            # The app stops though it has work in hand, which has to be over by then.
            cooldowns = self.options["cooldownPeriod"]
            least = max(cooldown, self._longest_work)
            cooldown = int(next((value for value in cooldowns if value >= least), cooldowns[-1]))
        sweep = sweep if activation else 0
        return settings.but(activation=activation, cooldownPeriod=cooldown, sweep=sweep)

    def allows(self, settings: Settings) -> bool:
        within = all(
            value in self.options[name]
            for name, value in settings._asdict().items()
            if self.sleeps(settings) or name in ("minReplicas", "maxReplicas", "target")
        )
        ordered = settings.minReplicas <= settings.maxReplicas
        return within and ordered and self.settled(settings) == settings

    def activation_bound(self, settings: Settings) -> float:
        return min(self.activation_bounds(settings))

    def activation_bounds(self, settings: Settings) -> tuple[float, float]:
        """What wakes it in time in the quietest hour, and what the end of a load may strand."""
        key = settings.pollingInterval, settings.sweep
        if key not in self._bounds:
            in_time = strandable = math.inf
            for experiment, (rate, sleep) in zip(self.experiments, self.lulls, strict=True):
                demand, goals = experiment.demand, experiment.question.goals
                spare = self.spare_seconds(experiment, settings)
                sleep = min(sleep, settings.sweep * 60 or math.inf)
                # A burst on top of another load's stream is followed by that stream.
                if sleep <= spare or (self._has_a_stream and not rate and not demand.recorded):
                    continue
                confidence = max(CONFIDENCE_PERCENT, goals.percentile) / 100
                in_time = min(in_time, arrivals_to_count_on(rate * spare, confidence))
                if sleep == math.inf and goals.max_wait:
                    in_a_day = rate * min(demand.span_seconds, DAY_SECONDS)
                    late = in_a_day * (1 - goals.percentile / 100) * _SHARE_FOR_THE_STRANDED
                    strandable = min(strandable, round_down(late))
            self._bounds[key] = in_time, strandable
        return self._bounds[key]

    @staticmethod
    def spare_seconds(experiment: Experiment, settings: Settings) -> float:
        """How long the first message can afford to wait for others."""
        worker = experiment.question.worker
        return max(0, deadline_of(experiment) - settings.pollingInterval - worker.startup)

    def definition_of(self, settings: Settings) -> Definition:
        moved = {
            name: value
            for name, value in settings._asdict().items()
            if value != getattr(self.present, name)
        }
        changes = Changes(
            {name: moved[name] for name in SETTING_FLAGS if name in moved},
            self.rule.key if self.rule else None,
            thresholds={
                name: str(moved[name]) for name in ("target", "activation") if name in moved
            },
        )
        definition = changed(self.definition, changes) if changes else self.definition
        if settings.sweep:
            return with_sweep(definition, settings.sweep, self.experiments[0])
        return definition

    def to_json(self, settings: Settings) -> Json:
        values: Json = {name: tidy(value) for name, value in settings._asdict().items()}
        if self.definition.is_job:
            values["cooldownPeriod"] = None
        if not self.rule:
            values.update(target=None, activation=None)
        sweep = values.pop("sweep")
        return {**values, "sweepSeconds": sweep * 60 or None}

    @cached_property
    def lulls(self) -> list[tuple[float, float]]:
        """For each load, its quietest rate and the longest that cron rules leave it asleep."""
        return [(_quietest_rate(item), longest_sleep(item)) for item in self.experiments]

    @cached_property
    def _bounds(self) -> dict[tuple[int, int], tuple[float, float]]:
        return {}

    @cached_property
    def _has_a_stream(self) -> bool:
        return any(rate for rate, _ in self.lulls)

    @cached_property
    def _misses_work_in_flight(self) -> bool:
        return not all(experiment.rig().counts_in_flight for experiment in self.experiments)

    @cached_property
    def _longest_work(self) -> float:
        """How long all but the very slowest messages take, past the grace period."""
        return max(
            max(item.demand.row_seconds or [item.demand.processing_seconds])
            * (1 + 4 * item.demand.spread)
            - grace_seconds(self.definition, item.question.worker)
            for item in self.experiments
        )


def deadline_of(experiment: Experiment) -> float:
    goals = experiment.question.goals
    return min(goals.max_wait or math.inf, goals.drain_within or math.inf, 7 * DAY_SECONDS)


def _present(definition: Definition, rule: Rule | None) -> Settings:
    return Settings(
        definition.require("minReplicas"),
        definition.require("maxReplicas"),
        definition.require_threshold(rule, "target") if rule else 1,
        (rule and rule.activation) or 0,
        0 if definition.is_job else definition.require("cooldownPeriod"),
        definition.require("pollingInterval"),
    )


def _ladder(low: int, high: float, present: float) -> list[float]:
    values: set[float] = {value for value in (*_ROUND_NUMBERS, present) if low <= value <= high}
    return sorted(values | {low})


def _highest_target(experiment: Experiment) -> float:
    """Past this the queue that asks for another replica is itself too long a wait (Little's law).

    A higher one can pass a load that the minimum carries, but no larger load. The margin is for
    the autoscaler's tolerance, and for slower messages.
    """
    rig, seconds, rule = experiment.rig(), experiment.demand.processing_seconds, experiment.rule
    if rule and rule.scaler.takes_traffic:
        return traffic_capacity(rule, rig.concurrency, seconds) * _MOST_OF_TRAFFIC_CAPACITY
    cycle = seconds + rig.startup_seconds * rig.policy.is_job
    waiting = deadline_of(experiment) / cycle / margins_for([experiment.demand])[0].growth
    return round_down(rig.concurrency * rig.parallelism * (waiting + rig.counts_in_flight))


def _highest_activation(experiment: Experiment) -> float:
    """What one replica starts in time, and less than any backlog or burst, which must wake it."""
    demand = experiment.demand
    startable = experiment.rig().concurrency * deadline_of(experiment) / demand.processing_seconds
    return min([startable, *(pile.messages - 1 for pile in demand.piles)])


def _lacks_a_sweep(experiment: Experiment) -> bool:
    unread = [rule for rule in experiment.definition.rules if rule.scaler.kind == "schedule"]
    return unread == experiment.scheduled and longest_sleep(experiment) > PERIODS[-1] * 60


def _quietest_rate(experiment: Experiment) -> float:
    demand = experiment.demand
    window = min(max(QUIET_WINDOW_SECONDS, deadline_of(experiment)), demand.span_seconds / 6)
    return min(demand.rates(window or 1))
