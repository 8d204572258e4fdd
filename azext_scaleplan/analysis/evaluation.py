"""A run of a scenario, with its cost and its verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..definition.findings import Finding
from ..simulation import progress
from ..simulation.capacity import Shortfall, shortfall
from ..simulation.cost import Usage
from ..simulation.outcome import Outcome
from .prepared import PreparedScenario
from .targets import Target, TargetName, targets_of
from .typical import typical_of


@dataclass(frozen=True)
class RunFacts:
    """What a caller decides by, kept after the run itself is gone."""

    targets: Sequence[Target]
    problems: Sequence[Finding]
    messages: int
    lost: int
    interrupted: int
    # At the goals' percentile, over the whole run. It is infinite if too many are never done.
    wait_seconds: float
    # Of a month if the load recurs, and else of the run. None if the price is not known.
    cost: float | None
    is_monthly: bool
    currency: str
    # What a month uses, to price it at another size.
    month: Usage | None

    @property
    def passed(self) -> bool | None:
        return all(target.met for target in self.targets) if self.targets else None

    def value_of(self, name: TargetName) -> float | None:
        return next((target.value for target in self.targets if target.name == name), None)


@dataclass(frozen=True)
class Evaluation:
    prepared: PreparedScenario
    outcome: Outcome
    # Where it was worked out beforehand.
    month: Usage | None = None
    # The same load if the rule counts the connections that are held open, where that was tried.
    high_case: "Evaluation | None" = None

    @classmethod
    def of(cls, prepared: PreparedScenario) -> "Evaluation":
        # The month comes first, so that two runs are never in memory together.
        typical, month = typical_of(prepared), None
        if typical is not None and typical is not prepared:
            progress.announce("Working out a month")
            month = typical.monthly_usage(typical.run())
        progress.announce("Simulating")
        return cls(prepared, Outcome(prepared.run(), prepared.scenario.goals), month)

    @cached_property
    def shortfall(self) -> Shortfall | None:
        return shortfall(self.outcome.run.config, self.prepared.demand)

    @property
    def drain_seconds(self) -> float:
        return math.inf if self.shortfall else round(self.outcome.drain_seconds, 3)

    @cached_property
    def monthly_usage(self) -> Usage | None:
        if self.month or (typical := typical_of(self.prepared)) is None:
            return self.month
        progress.announce("Working out a month")
        return typical.monthly_usage(
            self.outcome.run if typical is self.prepared else typical.run()
        )

    @property
    def monthly_cost(self) -> float | None:
        return self.prepared.tariff.total(self.monthly_usage) if self.monthly_usage else None

    @property
    def monthly_cost_without_idle_rate(self) -> float | None:
        month = self.monthly_usage
        return self.prepared.tariff.total_without_idle_rate(month) if month else None

    @cached_property
    def targets(self) -> list[Target]:
        return targets_of(self)

    @property
    def misses(self) -> list[Target]:
        return [target for target in self.targets if not target.met]

    @property
    def passed(self) -> bool | None:
        return not self.misses if self.targets else None

    def facts(self, problems: Sequence[Finding]) -> RunFacts:
        run, tariff = self.outcome.run, self.prepared.tariff
        return RunFacts(
            targets=self.targets,
            problems=problems,
            messages=run.messages.total,
            lost=run.lost,
            interrupted=run.interrupted,
            wait_seconds=self.outcome.judged.at(self.outcome.goals.percentile),
            cost=tariff.total(self.monthly_usage or self.prepared.usage(run)),
            is_monthly=self.monthly_usage is not None,
            currency=tariff.prices.currency,
            month=self.monthly_usage,
        )

    @property
    def throttled_calls(self) -> int:
        run = self.outcome.run
        return math.ceil(run.throttled_messages * run.config.calls_per_message)

    def with_high_case(self) -> "Evaluation":
        """Return it with the high case of an HTTP or TCP rule, if that can differ."""
        prepared = self.prepared
        if prepared.scenario.worker.holds_connections or not prepared.may_hold_connections:
            return self
        return replace(self, high_case=Evaluation.of(prepared.holding_connections(True)))

    @property
    def possible_high_case(self) -> "Evaluation | None":
        """Return the high case, unless the app's own history rules it out."""
        return self.high_case if self.prepared.scenario.worker.holds_connections is None else None
