"""The settings that the search may choose from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..analysis.calendar import cron_rules
from ..analysis.prepared import PreparedScenario
from ..definition.arm import Json
from ..definition.changes import Changes, changed
from ..definition.model import SETTING_FLAGS, Definition, Rule
from ..definition.units import round_down, tidy
from .activation import QuietPeriod, bounds_of, deadline_of, highest_activation
from .draft import Draft
from .margins import margins_for
from .settings import Settings
from .sizing import traffic_capacity
from .sweep import PERIODS, with_sweep
from .tune_limits import cannot_sleep
from .tune_rule import activation_obstacle

_COOLDOWNS = (30, 60, 90, 120, 180, 300, 600, 1800)
_POLLING_INTERVALS = (10, 15, 30, 60)
_DIGITS = (10, 11, 12, 13, 14, 15, 16, 17, 18, 20, 22, 24, 26, 28, 30, 33, 36, 40, 44, 48, 52, 56)
_ROUND_NUMBERS = sorted(
    {*range(10)}
    | {digits * 10**power for digits in (*_DIGITS, 60, 65, 70, 75, 80, 90) for power in range(6)}
)
# The autoscaler's tolerance lets a reading stay 10% above what the replicas are meant for.
_MOST_OF_TRAFFIC_CAPACITY = 0.9


@dataclass(frozen=True)
class Space:
    definition: Definition
    experiments: Sequence[PreparedScenario]
    # The values that each setting may take, in rising order.
    options: Mapping[str, Sequence[float]]
    present: Settings
    lulls: Sequence[QuietPeriod]

    @classmethod
    def of(
        cls,
        draft: Draft,
        experiments: Sequence[PreparedScenario],
        ceiling: int,
        may_lower_minimum: bool,
        may_add_rules: bool,
    ) -> "Space":
        definition, rule = draft.definition, draft.rule
        present = _present(definition, rule)
        floor, lulls = present.minReplicas, [QuietPeriod.of(prepared) for prepared in experiments]
        if may_lower_minimum and definition.rules:
            floor = min(floor, 1 if cannot_sleep(definition, rule) else 0)
        others = [other for other in definition.rules if other is not rule]
        # The other rules' loads are not known, so what they have stays theirs.
        fewest = min(present.maxReplicas, ceiling) if others or not rule else 1
        shared = any(other.scaler.kind != "schedule" for other in others)
        # The model's nodes come and go at once, so a short sleep would show a saving that is none.
        profile = experiments[0].tariff.profile
        shortest = present.cooldownPeriod if shared or (profile and profile.node) else 0
        slowest = present.pollingInterval if shared else math.inf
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
            intervals = {*_POLLING_INTERVALS, present.pollingInterval}
            options["pollingInterval"] = sorted(value for value in intervals if value <= slowest)
            if not activation_obstacle(definition, rule):
                top = min(map(highest_activation, lulls))
                options["activation"] = _ladder(0, top, present.activation)
                if may_add_rules and all(map(_lacks_a_sweep, lulls)):
                    options["sweep"] = (0, *PERIODS)
        fixed = {
            name: (value,)
            for name, value in present._asdict().items()
            if draft.is_pinned(name) or name not in options
        }
        return cls(definition, experiments, {**options, **fixed}, present, lulls)

    @property
    def rule(self) -> Rule | None:
        return self.experiments[0].rule

    @property
    def keeps_top(self) -> bool:
        """A recording says little of the biggest day to come, so its maximum is not trimmed."""
        return any(prepared.demand.recorded for prepared in self.experiments)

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

    def coldest(self, maximum: float) -> Settings:
        """The keenest with the lowest minimum."""
        return self.keenest(self.lowest("minReplicas"), int(maximum))

    def warmest(self, maximum: float) -> Settings:
        """The keenest with as many always running as may be."""
        return self.keenest(min(int(maximum), self.highest("minReplicas")), int(maximum))

    def spare_seconds(self, settings: Settings) -> float:
        return min(lull.spare_seconds(settings) for lull in self.lulls)

    def settled(self, settings: Settings) -> Settings:
        """With what has no effect as it is now, and what would be unsafe made safe."""
        present = self.present
        if not self.sleeps(settings):
            return present.but(
                minReplicas=settings.minReplicas,
                maxReplicas=settings.maxReplicas,
                target=settings.target,
            )
        if not self.is_free("activation"):
            return self._swept(settings)
        thresholds = [it for it in self.options["activation"] if it <= settings.activation]
        trials = (self._swept(settings.but(activation=value)) for value in reversed(thresholds))
        return next(trial for trial in trials if self.has_a_safe_threshold(trial))

    def has_a_safe_threshold(self, settings: Settings) -> bool:
        """Where a sweep is allowed, a threshold always comes with one."""
        swept = all(lull.seconds_between_sweeps(settings) < math.inf for lull in self.lulls)
        return not settings.activation or (
            settings.activation <= min(bounds_of(self.lulls, settings))
            and (swept or not self.is_free("sweep"))
        )

    def _swept(self, settings: Settings) -> Settings:
        """With a sweep if there is to be one, and a cooldown in which that clears the queue."""
        if not settings.activation or not self.is_free("sweep"):
            return settings.but(sweep=0)
        periods = [minutes for minutes in PERIODS if minutes * 60 > 2 * settings.pollingInterval]
        sweep = next((it for it in periods if it >= (settings.sweep or PERIODS[-1])), 0)
        needed = max(lull.seconds_to_start(settings.activation) for lull in self.lulls)
        longer = (it for it in self.options["cooldownPeriod"] if it > needed)
        cooldown = max(settings.cooldownPeriod, next(longer, settings.cooldownPeriod))
        return settings.but(sweep=sweep, cooldownPeriod=cooldown)

    def allows(self, settings: Settings) -> bool:
        within = all(
            value in self.options[name]
            for name, value in settings._asdict().items()
            if self.sleeps(settings) or name in ("minReplicas", "maxReplicas", "target")
        )
        ordered = settings.minReplicas <= settings.maxReplicas
        return within and ordered and self.settled(settings) == settings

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


def _highest_target(prepared: PreparedScenario) -> float:
    """Past this the queue that asks for another replica is itself too long a wait (Little's law).

    A higher one can pass a load that the minimum carries, but no larger load. The margin is for
    the autoscaler's tolerance, and for slower messages.
    """
    config, seconds, rule = prepared.config(), prepared.demand.processing_seconds, prepared.rule
    if rule and rule.scaler.takes_traffic:
        return traffic_capacity(rule, config.concurrency, seconds) * _MOST_OF_TRAFFIC_CAPACITY
    cycle = seconds + config.startup_seconds * config.policy.is_job
    waiting = deadline_of(prepared) / cycle / margins_for([prepared.demand])[0].growth
    return round_down(config.concurrency * config.parallelism * (waiting + config.counts_in_flight))


def _lacks_a_sweep(lull: QuietPeriod) -> bool:
    """A cron rule that the run does not read, for want of a date, would be started by a new one."""
    prepared = lull.prepared
    read = cron_rules(prepared.definition) == prepared.scheduled
    return read and lull.sweeps.apart > PERIODS[-1] * 60
