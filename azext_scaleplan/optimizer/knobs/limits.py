"""The minimum and the maximum."""

from collections.abc import Iterable
from dataclasses import replace

from ...definition import prose
from ..settings import Settings
from .knob import NumberKnob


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
        allows = self.tuning.allowance
        if settings.max_replicas > ceiling.replicas:
            return f"it is the least that passes, though with every slot always busy {allows}"
        if settings.max_replicas > self.now:
            return "it is the least that passes"
        if settings.max_replicas == ceiling.replicas:
            return allows
        return f"{allows} on average, but more than {settings.max_replicas:,} can be throttled"
