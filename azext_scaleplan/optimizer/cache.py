"""Runs settings on the pieces of the loads, and remembers what came of it."""

from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

from ..analysis.evaluation import Evaluation
from ..analysis.prepared import PreparedScenario
from ..definition.profiles import Profile
from ..simulation import progress
from ..simulation.cost import MONTH_SECONDS, Tariff, Usage
from ..simulation.meter import Meter
from ..simulation.outcome import Outcome
from ..simulation.prices import list_prices
from ..simulation.run import Run, simulate
from ..simulation.waits import Waits
from .activation import QUIET_WINDOW_SECONDS
from .margins import Margin
from .samples import Case, Sample, effort_of
from .settings import Settings
from .space import Space

QUOTAS = ("tokensPerMinute", "requestsPerMinute", "maxInFlight")
# What a proposal avoids though no target asks for it.
GUARDS = ("stragglers", "stops")
# A threshold lets the app stop with work in hand, which is then done twice.
_STOPPED_SHARE = 0.005
# A percentile can hide a long tail, so all but this share must be within a looser limit.
_STRAGGLER_SHARE = 0.001
_STRAGGLER_SECONDS = 180
_QUIET_HOURS = 3
_MOST_DRAWN = 64
_MOST_EFFORT = 70_000_000
# Node prices come in steps. This much of a price for each replica tells a step's settings apart.
_TIE_BREAK = 0.01


@dataclass(frozen=True)
class Score:
    # What was used of each limit, as a share of it. For maxWait that is of the late messages.
    used: dict[str, float]
    values: dict[str, float]
    late_share: float
    peak: int
    is_outrun: bool

    def limit_ratios(self, margin: Margin, guards: Container[str]) -> dict[str, float]:
        """Over 1 is a miss."""
        return {
            name: round(used / (margin.late_share if name == "maxWait" else 1), 6)
            for name, used in self.used.items()
            if name in guards or name not in GUARDS
        }


class SimulationCache:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.cases = [Case(prepared) for prepared in space.experiments]
        self._budgets = [it.scenario.goals.max_monthly_cost for it in space.experiments]
        self._scores: dict[tuple[Sample, Settings], Score] = {}
        self._costs: dict[Settings, float] = {}
        self._bills: dict[Settings, list[float | None]] = {}
        self._last_whole: dict[Sample, tuple[Settings, Evaluation]] = {}
        self._effort = 0.0
        self._definition = lru_cache(None)(space.definition_of)
        self._messages = lru_cache(_MOST_DRAWN)(lambda sample: sample.prepared.messages())
        # Those that are simulated in full can be large.
        self._many_messages = lru_cache(2)(self._messages.__wrapped__)

    def score(self, sample: Sample, settings: Settings) -> Score:
        if (key := (sample, settings)) not in self._scores:
            self._scores[key] = self._scored(sample, settings)
        return self._scores[key]

    def cost(self, settings: Settings) -> float:
        """Of a month of all the loads, and of one run of those that do not recur."""
        if settings not in self._costs:
            self._costs[settings] = sum(
                fmean(self._cost(sample, settings, case.recurs) for sample in case.priced)
                for case in self.cases
            )
        return self._costs[settings]

    def bills(self, settings: Settings) -> list[float | None]:
        """What what-if says that each load costs: a month, or the run if it does not recur."""
        if settings not in self._bills:
            self._bills[settings] = [self._bill(case.whole, settings) for case in self.cases]
        return self._bills[settings]

    def bill(self, settings: Settings) -> float | None:
        bills = self.bills(settings)
        return None if None in bills else sum(filter(None, bills))

    def over_budget(self, settings: Settings) -> list[tuple[float, float]]:
        """The cost and the limit of each load that is over it."""
        if not self.has_budget:
            return []
        pairs = zip(self.bills(settings), self._budgets, strict=True)
        return [(cost, most) for cost, most in pairs if cost and most is not None and cost > most]

    @property
    def has_budget(self) -> bool:
        return any(limit is not None for limit in self._budgets)

    @property
    def whole_effort(self) -> float:
        """Of one what-if on all the loads."""
        return sum(effort_of(case.prepared) for case in self.cases)

    def _bill(self, whole: Sample, settings: Settings) -> float | None:
        if self._last_whole.get(whole, (None,))[0] != settings:
            self._scores[whole, settings] = self._scored(whole, settings)
        evaluation = self._last_whole[whole][1]
        usage = evaluation.monthly_usage or evaluation.prepared.usage(evaluation.outcome.run)
        return evaluation.prepared.tariff.total(usage)

    @property
    def recurs(self) -> bool:
        return any(case.recurs for case in self.cases)

    @property
    def is_spent(self) -> bool:
        """Counted in messages, not in seconds, so that the same input gives the same result."""
        return self._effort > _MOST_EFFORT

    def _run(self, sample: Sample, settings: Settings) -> tuple[PreparedScenario, Run]:
        tried = self._definition.cache_info().currsize
        progress.announce(f"Searching, with {tried:,} settings tried")
        definition, prepared = self._definition(settings), sample.prepared
        if sample.is_whole and settings.sweep:
            # A cron rule has a say in where a run starts.
            prepared = PreparedScenario.of(definition, prepared.scenario)
        else:
            prepared = prepared.on(definition)
        self._effort += effort_of(prepared)
        many = prepared.demand.expected_messages / prepared.weight > 200_000
        messages = (self._many_messages if many else self._messages)(sample)
        return prepared, simulate(prepared.config(), messages)

    def _cost(self, sample: Sample, settings: Settings, recurs: bool) -> float:
        prepared, run = self._run(sample, settings)
        if recurs:
            return _price(prepared, prepared.monthly_usage(run))
        # The run of a backlog ends, but the minimum is paid for afterwards too.
        floor = Meter(settings.minReplicas)
        standing = Usage(floor, floor, 0, MONTH_SECONDS)
        nothing = Usage(Meter(0), Meter(0), 0, MONTH_SECONDS)
        extra = _price(prepared, standing) - _price(prepared, nothing)
        return _price(prepared, prepared.usage(run)) + extra

    def _scored(self, sample: Sample, settings: Settings) -> Score:
        prepared, run = self._run(sample, settings)
        goals = prepared.scenario.goals
        evaluation = Evaluation(prepared, outcome := Outcome(run, goals))
        used: dict[str, float] = {
            target.name: target.ratio
            for target in evaluation.targets
            if target.name != "messagesTried"
        }
        used["stops"] = run.killed_at_stops / (run.messages.total or 1) / _STOPPED_SHARE
        late = 0.0
        if wait := goals.max_wait:
            allowed = 1 - goals.percentile / 100
            # A piece ends where the real load would go on. The bound on the threshold allows for
            # what the load's real end leaves under it.
            cut_off = min(run.stranded, settings.activation) / run.messages.weight
            late = _late_share(outcome.judged, wait, cut_off)
            if sample.is_whole:
                late = max((_late_share(day, wait) for day in outcome.days.values()), default=0)
            late = 1 if evaluation.shortfall else late
            used["maxWait"] = late / allowed
            limit = max(2 * wait, wait + _STRAGGLER_SECONDS, goals.drain_within or 0)
            used["stragglers"] = _late_share(outcome.judged, limit, cut_off) / _STRAGGLER_SHARE
            if settings.activation and self.space.sleeps(settings):
                used["quietHours"] = _late_share(_quiet_hours(evaluation), wait) / allowed
        values: dict[str, float] = {target.name: target.value for target in evaluation.targets}
        peak = max(step.replicas for step in outcome.run.steps)
        if sample.is_whole:
            self._last_whole[sample] = settings, evaluation
        return Score(used, values, late, peak, bool(evaluation.shortfall))


def _price(prepared: PreparedScenario, usage: Usage) -> float:
    plain = Tariff(list_prices(None), Profile("Consumption"), 0.5, 1).total(usage) or 0
    cost = prepared.tariff.total(usage)
    return plain if cost is None else cost + plain * _TIE_BREAK


def _late_share(waits: Waits, seconds: float, excused: float = 0) -> float:
    return max(0, waits.longer_than(seconds) - excused) / (waits.count or 1)


def _quiet_hours(evaluation: Evaluation) -> Waits:
    """Taken together. A stream is the same in every hour, so only a recording has any."""
    demand, window = evaluation.prepared.demand, QUIET_WINDOW_SECONDS
    if not demand.recorded or (demand.recorded.interval_seconds or 0) > window:
        return Waits(0, [])
    # The last hour is left out, since the end of the load strands what no real day would.
    hours = sorted((rate, hour) for hour, rate in enumerate(demand.rates(window)[:-1]) if rate)
    return Waits.joined(
        evaluation.outcome.judged_between(hour * window, (hour + 1) * window)
        for _, hour in hours[:_QUIET_HOURS]
    )
