"""What `what-if` tests and `propose` has to meet."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..autoscaler.replay import Start
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import UsageError
from ..definition.findings import Finding
from ..definition.recorded import RecordedReadings
from ..simulation.inputs import Goals, Load, Quotas, Worker
from .pricing import Pricing
from .routing import STREAM_FLAGS, as_typed, load_flags
from .workload import knows_processing_time, message_tokens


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
    # When its run starts, on the clock of the apps that it shares a quota with.
    offset_seconds: float = 0
    # The result lists no more changes of the count than this.
    most_timeline_steps: int = 50_000

    @property
    def quota_flags(self) -> list[str]:
        """Return the flags of the provider's limits that were given."""
        quotas = self.quotas
        values = {
            "--tokens-per-minute": quotas.tokens_per_minute,
            "--requests-per-minute": quotas.requests_per_minute,
            "--max-in-flight": quotas.max_in_flight,
        }
        flags = [flag for flag, value in values.items() if value is not None]
        return ["--openai-deployment", *flags] if quotas.deployment and flags else flags

    @property
    def target_flags(self) -> list[str]:
        """Return the flags that were given which only a simulation can test."""
        values = {
            "--max-wait": self.goals.max_wait,
            "--drain-within": self.goals.drain_within,
            "--max-monthly-cost": self.goals.max_monthly_cost,
            "--max-lost": self.goals.max_lost_percent,
            "--max-throttled": self.goals.max_throttled_percent,
        }
        return [flag for flag, value in values.items() if value is not None] + self.quota_flags

    @property
    def needs_simulation(self) -> bool:
        """Tell whether it asks for what a reading that is held constant cannot show."""
        streams = set(load_flags(self.load)) & set(STREAM_FLAGS)
        return bool(self.target_flags or self.load.duration is not None or streams)

    @property
    def simulates_work(self) -> bool:
        """Tell whether the work is simulated, or else the readings are taken as given."""
        flags = load_flags(self.load)
        if self.readings is not None:
            return False
        if self.needs_simulation:
            return True
        # One processing time cannot be that of two kinds of work, unless --concurrency says which.
        single = len(flags) == 1 or (bool(flags) and self.worker.concurrency is not None)
        return single and knows_processing_time(self.load, self.worker)

    def require_worker(self, concurrency: bool = False) -> None:
        """Refuse, in one message, if numbers about the worker are missing.

        The concurrency is needed if the caller says so, and for any quota.
        """
        missing = []
        if not knows_processing_time(self.load, self.worker):
            missing.append("--processing-time (the mean time for one message, such as 10s)")
        if self.worker.concurrency is None and (concurrency or self.quota_flags):
            missing.append(
                "--concurrency (how many one replica works on at once, which is your worker's own "
                "setting and not the rule's target)"
            )
        if self.quotas.tokens_per_minute and not message_tokens(self.load, self.quotas):
            missing.append("--tokens-per-message (the prompt plus max_tokens)")
        if missing:
            loads = [as_typed(self.load, flag) for flag in load_flags(self.load)]
            given = [*loads[:1], *(self.quota_flags or self.target_flags)[:1]]
            subject = f"With {prose.listing(given)}, give" if given else "Give"
            raise UsageError(f"{subject} {prose.listing(missing)}.")


def gated_together(scenarios: Sequence[Scenario]) -> list[Scenario]:
    """Return the loads of one app. If any has a target, all must keep up and lose nothing."""
    if not any(scenario.target_flags for scenario in scenarios):
        return list(scenarios)
    return [
        replace(scenario, goals=replace(scenario.goals, max_lost_percent=0))
        if scenario.simulates_work and not scenario.target_flags
        else scenario
        for scenario in scenarios
    ]
