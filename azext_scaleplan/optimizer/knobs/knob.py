"""What every searched setting can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from ...analysis.prepared import PreparedScenario
from ...definition import prose
from ...definition.model import Definition
from ..proposal import Reason
from ..settings import Settings
from ..tuning import SettingName, Tuning

# People set round numbers. These are about a tenth apart.
_DIGITS = (10, 11, 12, 13, 14, 15, 16, 18, 20, 22, 24, 26, 28, 30, 33, 36, 40, 44, 48, 52, 56, 60)
ROUND_NUMBERS = sorted(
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
