"""Judges settings on samples of the loads. It remembers runs, but no answer depends on that."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from ..analysis.evaluation import Evaluation
from ..analysis.prepared import PreparedScenario
from ..analysis.targets import Target
from ..definition import prose
from ..definition.profiles import Profile
from ..simulation import progress
from ..simulation.cost import MONTH_SECONDS, Tariff, Usage
from ..simulation.messages import Messages
from ..simulation.meter import Meter
from ..simulation.outcome import Outcome
from ..simulation.prices import list_prices
from ..simulation.run import Run, simulate
from ..simulation.waits import Waits
from .proposal import FEW_INTERRUPTED
from .samples import EARLY_SECONDS, Sample, SampledLoad, effort_of
from .settings import Settings
from .space import Space

PROVIDER_LIMITS = {
    "tokensPerMinute": "the token quota",
    "requestsPerMinute": "the request quota",
    "maxInFlight": "the limit on calls in flight",
    "maxThrottled": "the quota",
}
# A percentile can hide a long tail. Beyond this share, that may not be much longer than now.
_FAR_LATE_SHARE = 0.001
_FAR_LATE_SECONDS, _FAR_LATE_REQUEST_SECONDS = 180, 10
# The time to clear differs by about this share between seeds, so the margin keeps some of it free.
_DRAIN_BY_CHANCE = 0.1
# Node prices come in steps. This much of a price for each replica tells a step's settings apart.
_TIE_BREAK = 0.01
# Each cold start is a chance to fail, so over twice as many have to save this share.
SAVING_FOR_COLD_STARTS = 0.2


@dataclass(frozen=True)
class Score:
    """What came of one run."""

    targets: Mapping[str, Target]
    # The wait at the target's percentile, over the whole run.
    wait_seconds: float
    late_share: float
    far_late_share: float
    messages: int
    interrupted: int
    lost: int
    peak: int
    cold_starts: int
    is_outrun: bool

    def value_of(self, name: str) -> float | None:
        return self.targets[name].value if name in self.targets else None

    @property
    def broken_quota(self) -> Target | None:
        quotas = (it for it in self.targets.values() if it.name in PROVIDER_LIMITS)
        return next((quota for quota in quotas if not quota.met), None)

    @property
    def delay(self) -> float:
        """Return the largest share that is used of a time target."""
        if self.is_outrun:
            return math.inf
        timed = (it for it in self.targets.values() if it.name in ("maxWait", "drainWithin"))
        return max((target.value / target.limit for target in timed), default=0)


class Miss(NamedTuple):
    # A target of the scenario, or a harm that no target names.
    cause: Target | Literal["late", "far late", "interrupted", "cold starts"]
    sample: Sample
    score: Score

    @property
    def name(self) -> str:
        return self.cause.name if isinstance(self.cause, Target) else self.cause

    @property
    def is_harm(self) -> bool:
        return self.cause in ("far late", "interrupted", "cold starts")

    @property
    def clause(self) -> str:
        """Return a clause such as "8% of messages would be late on day 3"."""
        return self._what() + self.sample.where

    def _what(self) -> str:
        prepared, score, noun = self.sample.prepared, self.score, self.sample.prepared.noun
        if score.is_outrun:
            return f"{noun} would come faster than they are done"
        if self.name in PROVIDER_LIMITS:
            return f"calls would be over {PROVIDER_LIMITS[self.name]}"
        if self.name == "maxLost":
            return f"{prose.counted(score.lost, noun)} would be lost"
        if self.cause == "interrupted":
            return f"{prose.counted(score.interrupted, noun)} would be interrupted"
        if self.cause == "cold starts":
            return f"there would be {prose.counted(score.cold_starts, 'cold starts')}"
        if self.cause == "far late":
            return f"more {noun} than now would wait far past the target"
        if isinstance(self.cause, Target) and self.name == "drainWithin":
            seconds = self.cause.value
            takes = "never clear" if seconds == math.inf else f"take {prose.duration(seconds)}"
            return f"the {prepared.burst_noun} would {takes}"
        if score.late_share <= 1 - prepared.scenario.goals.percentile / 100:
            return f"{noun} would wait too long to leave a margin"
        return f"{prose.number(float(f'{score.late_share * 100:.2g}'))}% of {noun} would be late"


class Price(NamedTuple):
    """The cost of a month, or of one run of a load that does not recur."""

    # As what-if bills it, and with no replica at the idle rate.
    billed: float
    without_idle_rate: float
    cold_starts: float


class Evaluator:
    def __init__(self, space: Space, allowance_seconds: float | None = None) -> None:
        """With an allowance, a run may wait that much longer than with the present settings."""
        self._space, self._allowance = space, allowance_seconds
        self.cases = [SampledLoad(load) for load in space.loads]
        self._runs: dict[tuple[Sample, Settings], tuple[Score, Price | None]] = {}
        self._messages = lru_cache(48)(_draw)
        self._large_messages = lru_cache(2)(_draw)
        self._held = cache(_holding_connections)
        # The work of the runs so far, in the unit of `effort_of`.
        self.effort = 0.0

    @property
    def aims_at_todays_service(self) -> bool:
        return self._allowance is not None

    @property
    def recurs(self) -> bool:
        return any(case.recurs for case in self.cases)

    @property
    def minds_cold_starts(self) -> bool:
        """Tell whether the app may be at zero, and a start from there miss the wait target."""
        space = self._space
        return not space.minimum.values[0] and any(
            space.tuning.slow_cold_start(
                load.scenario.worker, load.scenario.goals, space.present.polling_seconds
            )
            for load in space.loads
        )

    @property
    def is_priced(self) -> bool:
        month = Usage(Meter(1), Meter(0), 0, MONTH_SECONDS)
        return self.cases[0].prepared.tariff.total(month) is not None

    def score(self, sample: Sample, settings: Settings) -> Score:
        return self._result(sample, settings)[0]

    def miss(self, sample: Sample, settings: Settings, minds_harm: bool = False) -> Miss | None:
        """Return the first target that the settings miss, or else the harm that they do."""
        score = self.score(sample, settings)
        if not score.messages:
            return None
        if self._is_late(sample, score):
            return Miss("late", sample, score)
        for target in score.targets.values():
            if not target.met and (target.name != "maxWait" or sample.is_whole):
                return Miss(target, sample, score)
        drain = score.targets.get("drainWithin")
        if drain and drain.ratio > 1 - _DRAIN_BY_CHANCE * (1 - sample.stress.late_share):
            return Miss(drain, sample, score)
        if sample.prepared.scenario.quota_flags:
            held = self.score(self._high_case(sample, settings), settings)
            if quota := held.broken_quota:
                return Miss(quota, sample, held)
        if minds_harm and self._interrupts(sample, settings, score):
            return Miss("interrupted", sample, score)
        if minds_harm and self._lengthens_the_tail(sample, settings, score):
            return Miss("far late", sample, score)
        if minds_harm and sample.is_whole and self._churns(sample, settings, score):
            return Miss("cold starts", sample, score)
        return None

    def _is_late(self, sample: Sample, score: Score) -> bool:
        goals = sample.prepared.scenario.goals
        if self._allowance is None:
            allowed = (1 - goals.percentile / 100) * sample.stress.late_share
            return round(score.late_share - allowed, 9) > 0
        # Under stress the two runs differ more by chance, and neither is what the user sees.
        now = self.score(sample, self._space.present).wait_seconds
        return score.wait_seconds > now * (1.1 if sample.stress.kind else 1) + self._allowance

    def _interrupts(self, sample: Sample, settings: Settings, score: Score) -> bool:
        if sample.stress.kind or not score.interrupted:
            return False
        curable = settings.grace_seconds < self._space.grace.values[-1]
        if curable and score.interrupted > FEW_INTERRUPTED * score.messages:
            return True
        return score.interrupted > self.score(sample, self._space.present).interrupted

    def _lengthens_the_tail(self, sample: Sample, settings: Settings, score: Score) -> bool:
        if score.far_late_share <= _FAR_LATE_SHARE:
            return False
        present = self._space.present
        maximum = max(present.min_replicas, min(present.max_replicas, settings.max_replicas))
        now = self.score(sample, replace(present, max_replicas=maximum)).far_late_share
        return score.far_late_share > 2 * now + _FAR_LATE_SHARE

    def _churns(self, whole: Sample, settings: Settings, score: Score) -> bool:
        """Tell whether cold starts more than double for a small saving, and not for a target."""
        present = self._space.present
        if score.cold_starts <= 1 or self.miss(whole, present):
            return False
        if not doubles(score.cold_starts, self.score(whole, present).cold_starts):
            return False
        now, then = (self.bill(it).billed for it in (present, settings))
        return then > now * (1 - SAVING_FOR_COLD_STARTS)

    def _high_case(self, sample: Sample, settings: Settings) -> Sample:
        """Return the sample with HTTP connections held open, where that can make a difference."""
        prepared = sample.prepared
        if not prepared.takes_traffic or prepared.scenario.worker.holds_connections is not None:
            return sample
        can_differ = prepared.on(self._space.definition_of(settings)).may_hold_connections
        return self._held(sample) if can_differ else sample

    def price(self, settings: Settings, high_case: bool = True) -> Price:
        """Estimate the cost of all the loads. The high case has HTTP connections held open."""
        shares = [
            (self._price(sample, settings, high_case), share)
            for case in self.cases
            for sample, share in case.priced
        ]
        return _added(shares)

    def bills(self, settings: Settings, high_case: bool = False) -> list[Price]:
        """Return what what-if says that each load costs."""
        return [self._price(case.billed, settings, high_case) for case in self.cases]

    def bill(self, settings: Settings) -> Price:
        return _added([(price, 1) for price in self.bills(settings)])

    def _price(self, sample: Sample, settings: Settings, high_case: bool) -> Price:
        price = self._result(self._high_case(sample, settings) if high_case else sample, settings)[
            1
        ]
        assert price
        return price

    def _result(self, sample: Sample, settings: Settings) -> tuple[Score, Price | None]:
        if (key := (sample, settings)) not in self._runs:
            progress.announce(f"Searching, after {len(self._runs):,} runs")
            prepared = self._prepared(sample, settings)
            self.effort += effort_of(prepared)
            large = prepared.demand.expected_messages / prepared.weight > 200_000
            messages = (self._large_messages if large else self._messages)(sample)
            run = simulate(prepared.config(), messages)
            price = None if sample.stress.kind else _price_of(prepared, run, sample.recurs)
            self._runs[key] = _score_of(prepared, run, settings, sample.is_whole), price
        return self._runs[key]

    def _prepared(self, sample: Sample, settings: Settings) -> PreparedScenario:
        definition, present = self._space.definition_of(settings), self._space.present
        if sample.is_whole and len(definition.rules) > len(self._space.tuning.definition.rules):
            # A new cron rule has a say in where what-if starts its run.
            return PreparedScenario.of(definition, sample.prepared.scenario)
        prepared = sample.prepared.on(definition)
        if sample.stress.kind == "larger" and settings.floors != present.floors and prepared.since:
            # The larger load also comes early, for a schedule that was fitted to it.
            return replace(prepared, since=prepared.since - timedelta(seconds=EARLY_SECONDS))
        return prepared


def _draw(sample: Sample) -> Messages:
    return sample.prepared.messages()


def _holding_connections(sample: Sample) -> Sample:
    return replace(sample, prepared=sample.prepared.holding_connections(True))


def doubles(cold_starts: float, now: float) -> bool:
    """Tell whether there are over twice as many. The first start of a run would not recur."""
    return cold_starts > max(1, 2 * now)


def _added(shares: Sequence[tuple[Price, float]]) -> Price:
    return Price(
        billed=sum(price.billed * share for price, share in shares),
        without_idle_rate=sum(price.without_idle_rate * share for price, share in shares),
        cold_starts=sum(price.cold_starts * share for price, share in shares),
    )


def _score_of(prepared: PreparedScenario, run: Run, settings: Settings, is_whole: bool) -> Score:
    goals = prepared.scenario.goals
    evaluation = Evaluation(prepared, outcome := Outcome(run, goals))
    late = far_late = wait_seconds = 0.0
    if wait := goals.max_wait:
        # A sample ends where the real load would go on, and fill the activation threshold.
        cut_off = min(run.stranded, settings.activation) / run.messages.weight
        late = _share_over(outcome.judged, wait, excused=0 if is_whole else cut_off)
        beyond = _FAR_LATE_REQUEST_SECONDS if run.config.takes_traffic else _FAR_LATE_SECONDS
        far = max(2 * wait, wait + beyond, goals.drain_within or 0)
        far_late = _share_over(outcome.judged, far, excused=cut_off)
        wait_seconds = outcome.judged.at(goals.percentile)
        if evaluation.shortfall:
            late, wait_seconds = 1, math.inf
    return Score(
        targets={target.name: target for target in evaluation.targets},
        wait_seconds=wait_seconds,
        late_share=late,
        far_late_share=far_late,
        messages=run.messages.total,
        interrupted=run.interrupted,
        lost=run.lost,
        peak=max(step.replicas for step in run.steps),
        cold_starts=run.cold_starts,
        is_outrun=bool(evaluation.shortfall),
    )


def _share_over(waits: Waits, seconds: float, excused: float) -> float:
    return max(0, waits.longer_than(seconds) - excused) / (waits.count or 1)


def _price_of(prepared: PreparedScenario, run: Run, recurs: bool) -> Price:
    usage = prepared.monthly_usage(run) if recurs else prepared.usage(run)
    billed, active = (_cost(prepared, it) for it in (usage, replace(usage, idle=Meter(0))))
    if not recurs:
        # The run of a backlog ends, but the minimum is paid for afterwards too.
        month, nothing = (
            Usage(Meter(count), Meter(0), 0, MONTH_SECONDS)
            for count in (run.config.policy.minimum, 0)
        )
        active += _cost(prepared, month) - _cost(prepared, nothing)
    return Price(billed, active, run.cold_starts)


def _cost(prepared: PreparedScenario, usage: Usage) -> float:
    """Return the cost, or where it is not known that of a usual replica, to compare by."""
    tariff = prepared.tariff
    cost = tariff.total(usage)
    if cost is not None and not (tariff.profile and tariff.profile.node):
        return cost
    usual = Tariff(list_prices(None), Profile("Consumption"), 0.5, 1).total(usage) or 0
    return usual if cost is None else cost + usual * _TIE_BREAK
