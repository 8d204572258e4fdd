"""The cooldown, the polling interval and the grace period."""

import math
from collections.abc import Iterable
from dataclasses import replace

from ...definition.resource import LONGEST_GRACE_SECONDS
from ..samples import longest_message_seconds
from ..settings import USUAL_FACTOR, Settings
from .knob import NumberKnob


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
