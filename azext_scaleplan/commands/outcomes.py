"""The present and the proposed settings on the same load, each as what-if reports it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..analysis.evaluation import RunFacts
from ..analysis.pricing import tariff_of
from ..analysis.scenario import Scenario
from ..analysis.targets import share_waiting
from ..definition import prose
from ..definition.errors import PlanError
from ..definition.model import Definition
from ..optimizer.proposal import FEW_INTERRUPTED, Opportunity
from ..results.propose import Outcomes
from .what_if import Trial, try_loads


@dataclass(frozen=True)
class Comparison:
    scenarios: Sequence[Scenario]
    definition: Definition
    proposed: Trial
    # None if there are no present settings, or they cannot be simulated.
    present: Trial | None

    @classmethod
    def of(
        cls, current: Definition | None, proposed: Definition, scenarios: Sequence[Scenario]
    ) -> "Comparison":
        scenarios = [_unmeasured(scenario) for scenario in scenarios]
        after, before = try_loads(proposed, scenarios), None
        if current == proposed:
            before = after
        elif current:
            # The pins may supply or mend what the present settings lack.
            with suppress(PlanError):
                before = try_loads(current, scenarios)
        return cls(scenarios, proposed, after, before)

    @property
    def result(self) -> Outcomes:
        current = self.present.result if self.present else None
        return {"current": current, "proposed": self.proposed.result}

    @property
    def miss(self) -> str | None:
        """Return a sentence on the first target that the proposed settings miss."""
        targets = (target for facts in _facts(self.proposed) for target in facts.targets)
        return next((target.message for target in targets if not target.met), None)

    @property
    def is_late(self) -> bool:
        targets = (target for facts in _facts(self.proposed) for target in facts.targets)
        return any(it.name in ("maxWait", "drainWithin") and not it.met for it in targets)

    @property
    def monthly_cost(self) -> float | None:
        return _cost(self.present, only_monthly=True)

    @property
    def proposed_monthly_cost(self) -> float | None:
        return _cost(self.proposed, only_monthly=True)

    @property
    def saving(self) -> float | None:
        now, then = self.monthly_cost, self.proposed_monthly_cost
        return None if now is None or then is None else now - then

    @property
    def present_wait_seconds(self) -> float | None:
        return max((facts.wait_seconds for facts in _facts(self.present)), default=None)

    @property
    def usual_replicas(self) -> int:
        """Return how many replicas the present settings run on average, in the largest load."""
        months = [facts.month for facts in _facts(self.present) if facts.month]
        means = (it.billed.area(it.since, it.until) / (it.until - it.since) for it in months)
        return round(max(means, default=0))

    def sentences(self, noun: str) -> list[str]:
        """Return what the proposed settings do, and any work that they still lose or do twice."""
        harms = [
            problem.message
            for facts in _facts(self.proposed)
            if facts.lost or facts.interrupted > FEW_INTERRUPTED * facts.messages
            for problem in facts.problems
            if problem.code in ("work-interrupted", "requests-time-out")
        ]
        return [self._overview(noun), *harms[:1]]

    def _overview(self, noun: str) -> str:
        """Return a sentence such as "Then it costs $12.00 a month, against $30.00 now"."""
        before = None if self.present is self.proposed else self.present
        clauses, loads = [], _facts(self.proposed)
        for scenario, facts in zip(self.scenarios, loads, strict=False):
            wait, drain = facts.value_of("maxWait"), facts.value_of("drainWithin")
            of = f" of '{scenario.name}'" if len(loads) > 1 else ""
            if wait is not None:
                those = f"{noun}{of}" if drain is None else f"the other {noun}{of}"
                clauses.append(share_waiting(scenario.goals.percentile, those, wait))
            if drain is not None:
                burst = "burst" if scenario.load.bursts else "backlog"
                clauses.append(f"the {burst}{of} clears in {prose.duration(drain)}")
        if (cost := _cost(self.proposed)) is not None:
            currency, now = loads[0].currency, _cost(before)
            monthly = " a month" if any(facts.is_monthly for facts in loads) else ""
            subject = "the loads together cost" if len(loads) > 1 else "it costs"
            against = "" if now is None else f", against {prose.money(now, currency)} now"
            if now is not None and round(now, 2) == round(cost, 2):
                against = ", as now"
            clauses.append(f"{subject} {prose.money(cost, currency)}{monthly}{against}")
        missing = "; the present settings miss" if before and before.passed is False else ""
        text = prose.listing(clauses or ["the cost is not known"]) + missing
        return prose.sentence(f"then {text}" if before else text)

    def smaller_replicas(self) -> Iterator[Opportunity]:
        """Yield the smaller size that the measured peaks would fit, with what it saves."""
        scenario = self.scenarios[0]
        telemetry = scenario.load.recorded.telemetry if scenario.load.recorded else None
        tariff = tariff_of(self.definition, scenario.pricing)
        if not (telemetry and tariff.profile and tariff.profile.type == "Consumption"):
            return
        from ..measurement.usage import smaller_size

        if not (size := smaller_size(self.definition.resource, telemetry)):
            return
        smaller = replace(tariff, cores=size.cores, gibibytes=size.gibibytes)
        if scenario.worker.gets_idle_rate is False:
            smaller = smaller.without_idle_rate
        then = sum(smaller.total(it.month) or 0 for it in _facts(self.proposed) if it.month)
        if (saving := (self.proposed_monthly_cost or 0) - then) > 0:
            amount = prose.money(saving, tariff.prices.currency)
            arguments = ["--cpu", f"{size.cores:g}", "--memory", f"{size.gibibytes:g}Gi"]
            yield Opportunity(arguments, saving, f"{size.message} That saves {amount} a month.")


def _facts(trial: Trial | None) -> list[RunFacts]:
    return [answer.facts for answer in trial.answers if answer.facts] if trial else []


def _cost(trial: Trial | None, only_monthly: bool = False) -> float | None:
    costs = [facts.cost for facts in _facts(trial) if facts.is_monthly or not only_monthly]
    return None if None in costs or not costs else sum(filter(None, costs))


def _unmeasured(scenario: Scenario) -> Scenario:
    """Leave out the measured replicas: the result says once how well the model fits them."""
    if recorded := scenario.load.recorded:
        recorded = replace(recorded, measured=None, incomplete=None)
    return replace(scenario, load=replace(scenario.load, recorded=recorded))
