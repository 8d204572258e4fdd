"""What `what-if` tests and `propose` has to meet."""

from dataclasses import dataclass, field

from ..autoscaler.replay import Start
from ..definition.series import Series
from ..simulation.inputs import Goals, Load, Quotas, Worker
from .bills import Pricing
from .remarks import Remarks
from .routing import STREAM_FLAGS, load_flags


@dataclass(frozen=True)
class Scenario:
    load: Load
    worker: Worker
    goals: Goals
    quotas: Quotas
    start: Start
    pricing: Pricing
    rule_name: str | None = None
    series: Series | None = None
    # Its name in a scenario of several loads.
    name: str | None = None
    remarks: Remarks = field(default_factory=Remarks)

    @property
    def quota_flags(self) -> list[str]:
        """The provider's limits that were given."""
        quotas = self.quotas
        values = {
            "--tokens-per-minute": quotas.tokens_per_minute,
            "--requests-per-minute": quotas.requests_per_minute,
            "--max-in-flight": quotas.max_in_flight,
        }
        return [flag for flag, value in values.items() if value is not None]

    @property
    def target_flags(self) -> list[str]:
        """All that was given which only a simulation can test."""
        values = {
            "--max-wait": self.goals.max_wait,
            "--drain-within": self.goals.drain_within,
            "--max-monthly-cost": self.goals.max_monthly_cost,
        }
        return [flag for flag, value in values.items() if value is not None] + self.quota_flags

    @property
    def needs_simulation(self) -> bool:
        """Whether it asks for what a reading that is held constant cannot show."""
        streams = set(load_flags(self.load)) & set(STREAM_FLAGS)
        return bool(self.target_flags or self.load.duration is not None or streams)
