"""Says whether settings meet the targets with a margin, on as few pieces as will do."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from .cache import GUARDS, QUOTAS, Score, SimulationCache
from .margins import NO_MARGIN, Margin
from .samples import Sample
from .settings import Settings

_CLOSEST_CALLS = 2


class Miss(NamedTuple):
    # The target, quota or guard that is furthest exceeded, and by what factor.
    name: str
    limit_ratio: float
    sample: Sample
    score: Score

    @property
    def delays(self) -> list[float]:
        """The share of each time target that is used."""
        goals, values = self.sample.prepared.scenario.goals, self.score.values
        limits = {"maxWait": goals.max_wait, "drainWithin": goals.drain_within}
        return [values[name] / limit for name, limit in limits.items() if limit]

    @property
    def delay(self) -> float:
        return max(self.delays, default=0)


class Evaluator:
    """The search sees only the pieces that have failed before. `confirms` tries all the others."""

    def __init__(
        self, trials: SimulationCache, margin: Margin, hard_days: Iterable[Sample] = ()
    ) -> None:
        self.trials, self.margin = trials, margin
        self.guards: Container[str] = ()
        self._pieces = [case.samples(margin.growth) for case in trials.cases]
        self.hard = [samples[0] for samples in self._pieces]
        self.hard += [
            sample
            for sample in hard_days
            if sample not in self.hard and any(sample in samples for samples in self._pieces)
        ]

    def limit_ratio(self, sample: Sample, settings: Settings) -> Miss:
        score = self.trials.score(sample, settings)
        limit_ratios = score.limit_ratios(
            NO_MARGIN if sample.is_whole else self.margin, self.guards
        )
        # What the user asked for is named before a guard of our own.
        missed = [name for name, limit_ratio in limit_ratios.items() if limit_ratio > 1]
        name = missed[0] if missed else max(limit_ratios, key=limit_ratios.__getitem__, default="")
        return Miss(name, limit_ratios.get(name, 0), sample, score)

    def miss(self, settings: Settings) -> Miss | None:
        for sample in self.hard:
            if (found := self.limit_ratio(sample, settings)).limit_ratio > 1:
                self.hard.remove(sample)
                self.hard.insert(0, sample)
                return found
        return None

    def passes(self, settings: Settings) -> bool:
        return self.miss(settings) is None

    def nears_a_quota(self, settings: Settings) -> bool:
        shares = {name: 1 if name == "maxInFlight" else self.margin.quota_share for name in QUOTAS}
        scores = (self.trials.score(sample, settings) for sample in self.hard)
        return any(it.used.get(name, 0) > shares[name] for it in scores for name in shares)

    def exceeds(self, settings: Settings, *names: str) -> bool:
        scores = (self.trials.score(sample, settings) for sample in self.hard)
        limit_ratios = (score.limit_ratios(self.margin, GUARDS) for score in scores)
        return any(limit_ratio.get(name, 0) > 1 for limit_ratio in limit_ratios for name in names)

    def peak(self, settings: Settings) -> int:
        return max(self.trials.score(sample, settings).peak for sample in self.hard)

    def ranked(self, settings: Settings) -> list[list[Miss]]:
        """The pieces of each load, the most strained first."""
        return [
            sorted(
                (self.limit_ratio(sample, settings) for sample in samples),
                key=lambda it: -it.limit_ratio,
            )
            for samples in self._pieces
        ]

    def everywhere(self, settings: Settings) -> list[Miss]:
        wholes = [self.limit_ratio(case.whole, settings) for case in self.trials.cases]
        return [miss for ranked in self.ranked(settings) for miss in ranked] + wholes

    def screens(self, settings: Settings) -> bool:
        """Whether every piece passes. The worst of each load that does not is hard from now on."""
        return self._all_pass([ranked[0].sample for ranked in self.ranked(settings)], settings)

    def confirms(self, settings: Settings) -> bool:
        """As `screens`, and then with the simulation that what-if runs."""
        if not self.passes(settings) or not self.screens(settings):
            return False
        closest = (miss for ranked in self.ranked(settings) for miss in ranked[:_CLOSEST_CALLS])
        return self._all_pass([miss.sample.in_full for miss in closest], settings) and (
            self._all_pass([case.whole for case in self.trials.cases], settings)
        )

    def _all_pass(self, samples: list[Sample], settings: Settings) -> bool:
        failed = [
            sample for sample in samples if self.limit_ratio(sample, settings).limit_ratio > 1
        ]
        self.hard[:0] = [sample for sample in failed if sample not in self.hard]
        return not failed
