"""Tests a run against the targets and quotas."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..definition import prose
from ..definition.errors import InputError, UsageError
from ..definition.findings import Finding
from ..simulation import progress
from ..simulation.capacity import Shortfall, shortfall
from ..simulation.cost import Usage
from ..simulation.outcome import Outcome
from .prepared import PreparedScenario
from .typical import typical_of


@dataclass(frozen=True)
class Target:
    name: str
    limit: float
    # Infinite for never.
    value: float
    message: str

    @property
    def met(self) -> bool:
        return round(self.value, 6) <= round(self.limit, 6)


@dataclass(frozen=True)
class RunFacts:
    """What a caller decides by, kept after the run itself is gone."""

    targets: Sequence[Target]
    problems: Sequence[Finding]
    messages: int
    lost: int
    interrupted: int
    # Of a month if the load recurs, and else of the run. None if the price is not known.
    cost: float | None
    is_monthly: bool
    currency: str

    @property
    def passed(self) -> bool | None:
        return all(target.met for target in self.targets) if self.targets else None

    def value_of(self, name: str) -> float | None:
        return next((target.value for target in self.targets if target.name == name), None)


@dataclass(frozen=True)
class Evaluation:
    prepared: PreparedScenario
    outcome: Outcome
    # Where it was worked out beforehand.
    month: Usage | None = None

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

    @cached_property
    def targets(self) -> list[Target]:
        return [*self._wait(), *self._drain(), *self._quotas(), *self._cost()]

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
            lost=run.dead_lettered + run.timed_out,
            interrupted=run.interrupted,
            cost=tariff.total(self.monthly_usage or self.prepared.usage(run)),
            is_monthly=self.monthly_usage is not None,
            currency=tariff.prices.currency,
        )

    def _wait(self) -> Iterator[Target]:
        goals, noun, waits = self.outcome.goals, self.prepared.noun, self.outcome.judged
        if goals.max_wait is None:
            return
        value, limit = waits.at(goals.percentile), prose.duration(goals.max_wait)
        share, late = f"{prose.number(goals.percentile)}%", self.outcome.late(waits) or 0
        if self.shortfall and waits.count and value < math.inf:
            so_far = f"{share_waiting(goals.percentile, noun, value)} so far"
            text = (
                f"{so_far}, but waits grow for as long as the load lasts, past the target of "
                f"{limit}"
            )
            value = math.inf
        elif value == math.inf:
            never = self.outcome.real(waits.never_done)
            text = (
                f"{never:,} of {self.outcome.real(waits.count):,} {noun} are never done, so "
                f"{share} cannot be within the target of {limit}"
            )
        else:
            text = (
                f"{share_waiting(goals.percentile, noun, value)}, "
                f"{_margin(value, goals.max_wait, prose.duration)} the target of {limit}"
            )
            text += f"; {late:,} {'is' if late == 1 else 'are'} late" * bool(late)
        yield Target("maxWait", goals.max_wait, value, f"{prose.sentence(text)[:-1]} (--max-wait).")

    def _drain(self) -> Iterator[Target]:
        limit, value = self.outcome.goals.drain_within, self.drain_seconds
        if limit is None:
            return
        text = "never clears, against"
        if value < math.inf:
            text = f"clears in {prose.duration(value)}, {_margin(value, limit, prose.duration)}"
        yield Target(
            "drainWithin",
            limit,
            value,
            f"The {self.prepared.burst_noun} {text} the target of {prose.duration(limit)} "
            "(--drain-within).",
        )

    def _quotas(self) -> Iterator[Target]:
        run, quotas = self.outcome.run, self.prepared.scenario.quotas
        calls, each = run.calls, quotas.calls_per_message
        for name, unit, limit, peak in (
            ("tokensPerMinute", "tokens", run.config.tokens_per_minute, calls.peak_tokens),
            (
                "requestsPerMinute",
                "requests",
                run.config.messages_per_minute * each,
                calls.peak_messages * each,
            ),
        ):
            if limit < math.inf:
                text = (
                    f"The busiest minute asks for {prose.counted(round(peak), unit)}, "
                    f"{_margin(round(peak), limit, prose.number)} the quota of "
                    f"{prose.number(limit)}"
                )
                if peak > limit:
                    text += f"; {prose.counted(self.throttled_calls, 'calls')} throttled"
                yield Target(name, limit, peak, f"{text} (--{unit}-per-minute).")
        if (most := quotas.max_in_flight) is not None:
            text = (
                f"Calls in flight peak at {run.peak_in_flight:,}, "
                f"{_margin(run.peak_in_flight, most, prose.number)} the limit of {most:,}"
            )
            yield Target("maxInFlight", most, run.peak_in_flight, f"{text} (--max-in-flight).")

    @property
    def throttled_calls(self) -> int:
        each = self.prepared.scenario.quotas.calls_per_message
        return math.ceil(self.outcome.run.calls.throttled * each)

    def _cost(self) -> Iterator[Target]:
        limit = self.outcome.goals.max_monthly_cost
        if limit is None:
            return
        if self.monthly_usage is None:
            raise UsageError(
                "--max-monthly-cost needs a load that recurs: --arrival-rate, --burst or --load."
            )
        if (value := self.monthly_cost) is None:
            raise InputError(
                "--max-monthly-cost cannot be tested, because the cost is not known. Give --cpu, "
                "--memory, --workload-profile-type or --prices."
            )

        def money(amount: float) -> str:
            return prose.money(amount, self.prepared.tariff.prices.currency)

        text = f"It costs {money(value)} a month, {_margin(value, limit, money)} the limit"
        yield Target(
            "maxMonthlyCost", limit, value, f"{text} of {money(limit)} (--max-monthly-cost)."
        )


def share_waiting(percentile: float, noun: str, seconds: float) -> str:
    waits = f"wait up to {prose.duration(seconds)}" if seconds else "do not wait"
    return f"{prose.number(percentile)}% of {noun} {waits}"


def _margin(value: float, limit: float, spelled: Callable[[float], str]) -> str:
    if value == limit:
        return "just at"
    return f"{spelled(abs(value - limit))} {'over' if value > limit else 'under'}"
