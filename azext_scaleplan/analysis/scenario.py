"""What `what-if` tests and `propose` has to meet."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..autoscaler.replay import Start
from ..definition.assumptions import Assumption
from ..definition.findings import Finding
from ..definition.recorded import RecordedReadings
from ..simulation.inputs import Goals, Load, Quotas, Worker
from .pricing import Pricing
from .routing import STREAM_FLAGS, load_flags


@dataclass(frozen=True)
class Provenance:
    """What a result should say because of where its scenario's numbers came from."""

    # Sentences for the end of the summary.
    caveats: Sequence[str] = ()
    findings: Sequence[Finding] = ()
    assumptions: Sequence[Assumption] = ()
    # Whether the rules' sources were read, so that reaching them need not be assumed.
    sources_observed: bool = False

    def __add__(self, other: "Provenance") -> "Provenance":
        return Provenance(
            caveats=[*self.caveats, *other.caveats],
            findings=[*self.findings, *other.findings],
            assumptions=[*self.assumptions, *other.assumptions],
            sources_observed=self.sources_observed or other.sources_observed,
        )


@dataclass(frozen=True)
class Scenario:
    load: Load
    worker: Worker
    goals: Goals
    quotas: Quotas
    start: Start
    pricing: Pricing
    rule_name: str | None = None
    readings: RecordedReadings | None = None
    # Its name in a scenario of several loads.
    name: str | None = None
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def quota_flags(self) -> list[str]:
        """Return the flags of the provider's limits that were given."""
        quotas = self.quotas
        values = {
            "--tokens-per-minute": quotas.tokens_per_minute,
            "--requests-per-minute": quotas.requests_per_minute,
            "--max-in-flight": quotas.max_in_flight,
        }
        return [flag for flag, value in values.items() if value is not None]

    @property
    def target_flags(self) -> list[str]:
        """Return the flags that were given which only a simulation can test."""
        values = {
            "--max-wait": self.goals.max_wait,
            "--drain-within": self.goals.drain_within,
            "--max-monthly-cost": self.goals.max_monthly_cost,
        }
        return [flag for flag, value in values.items() if value is not None] + self.quota_flags

    @property
    def needs_simulation(self) -> bool:
        """Tell whether it asks for what a reading that is held constant cannot show."""
        streams = set(load_flags(self.load)) & set(STREAM_FLAGS)
        return bool(self.target_flags or self.load.duration is not None or streams)
