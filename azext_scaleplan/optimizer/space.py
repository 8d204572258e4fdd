"""The settings that the search may choose from, and the definition that each stands for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from ..analysis.lifetimes import grace_seconds
from ..analysis.prepared import PreparedScenario
from ..definition.model import Definition
from . import schedules
from .knobs.knob import Knob, NumberKnob
from .knobs.limits import Maximum, Minimum
from .knobs.schedule import CronRules
from .knobs.thresholds import Activation, RuleTarget
from .knobs.timers import Cooldown, GracePeriod, Polling
from .settings import Settings
from .tuning import Permissions, Tuning


class Space:
    def __init__(self, tuning: Tuning, loads: Sequence[PreparedScenario]) -> None:
        self.tuning, self.loads = tuning, loads
        self.present = present = _present_settings(tuning, loads[0])
        self.minimum = Minimum(tuning, loads, present)
        self.maximum = Maximum(tuning, loads, present)
        self.target = RuleTarget(tuning, loads, present)
        self.polling = Polling(tuning, loads, present)
        self.cooldown = Cooldown(tuning, loads, present)
        self.activation = Activation(tuning, loads, present)
        self.grace = GracePeriod(tuning, loads, present)
        self.schedule = CronRules(tuning, loads, present)
        self.knobs: Sequence[Knob] = (
            self.maximum,
            self.grace,
            self.target,
            self.polling,
            self.cooldown,
            self.activation,
            self.minimum,
            self.schedule,
        )
        self.numbers = [knob for knob in self.knobs if isinstance(knob, NumberKnob)]
        self.definition_of = cache(self._definition_of)

    def permitting(self, permissions: Permissions) -> "Space":
        if permissions == self.tuning.permissions:
            return self
        return Space(replace(self.tuning, permissions=permissions), self.loads)

    def _definition_of(self, settings: Settings) -> Definition:
        definition = self.tuning.definition
        for knob in self.knobs:
            if knob.differs(settings):
                definition = knob.apply(definition, settings)
        return definition

    def allows(self, settings: Settings) -> bool:
        if not self.minimum.values[0] <= settings.min_replicas <= settings.max_replicas:
            return False
        return not self.tuning.adds_warning(self.definition_of(settings))

    def normalized(self, settings: Settings) -> Settings:
        """Return the settings with those that have no effect above zero as they are now."""
        if not self.minimum.sleeps(settings):
            for knob in (self.polling, self.cooldown, self.activation):
                settings = knob.copy(self.present, settings)
        return settings

    def usual(self, min_replicas: int, max_replicas: int) -> Settings:
        """Return the present settings within these limits, with the longest grace period."""
        settings = replace(self.present, min_replicas=min_replicas, max_replicas=max_replicas)
        return self.grace.with_value(settings, self.grace.values[-1])

    def most_responsive(self, min_replicas: int, max_replicas: int) -> Settings:
        """Return the lowest target, activation and polling interval, with the longest cooldown."""
        settings = self.usual(min_replicas, max_replicas)
        for knob in (self.target, self.polling, self.activation):
            settings = knob.with_value(settings, knob.values[0])
        return self.normalized(self.cooldown.with_value(settings, self.cooldown.values[-1]))

    def with_lowest_minimum(self, max_replicas: int) -> Settings:
        return self.most_responsive(int(self.minimum.values[0]), max_replicas)

    def with_highest_minimum(self, max_replicas: int) -> Settings:
        return self.most_responsive(min(max_replicas, int(self.minimum.values[-1])), max_replicas)


def _present_settings(tuning: Tuning, load: PreparedScenario) -> Settings:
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
