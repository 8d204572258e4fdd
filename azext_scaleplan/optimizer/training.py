"""The few samples that a search tries every candidate on, and the many that confirm its answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from .bisection import last_that_holds
from .evaluator import PROVIDER_LIMITS, Evaluator, Miss
from .samples import AS_GIVEN, Margin, Sample
from .settings import Settings
from .space import Space


@dataclass(frozen=True)
class TrainingSet:
    evaluator: Evaluator
    margin: Margin
    # The samples that have failed some settings before, the latest first.
    hard: Sequence[Sample] = ()
    # Whether settings must also do no more harm than the present ones.
    minds_harm: bool = True

    @classmethod
    def of(cls, evaluator: Evaluator, margin: Margin, minds_harm: bool = True) -> "TrainingSet":
        """Start with the stresses that usually bind. The others join once they fail an answer."""
        kinds = ("slower", "lighter") if evaluator.minds_cold_starts else ("slower",)
        stresses = [it for it in margin.stresses if it.kind in kinds] or [AS_GIVEN]
        firsts = [case.under(stress)[0] for stress in stresses for case in evaluator.cases]
        return cls(evaluator, margin, firsts, minds_harm)

    def miss(self, settings: Settings) -> Miss | None:
        return next(iter(self._misses(self.hard, settings)), None)

    def passes(self, settings: Settings) -> bool:
        return self.miss(settings) is None

    def peak(self, settings: Settings) -> int:
        return max(self.evaluator.score(sample, settings).peak for sample in self.hard)

    def _misses(self, samples: Iterable[Sample], settings: Settings) -> Iterable[Miss]:
        return filter(None, (self.evaluator.miss(it, settings, self.minds_harm) for it in samples))

    @property
    def samples(self) -> list[Sample]:
        stresses = (*self.margin.stresses, AS_GIVEN)
        return [
            it for stress in stresses for case in self.evaluator.cases for it in case.under(stress)
        ]

    @property
    def wholes(self) -> list[Sample]:
        return [case.whole for case in self.evaluator.cases]

    def failures(self, settings: Settings, in_full: bool = True) -> list[Sample]:
        """Return the sample that fails worst, if any does. The runs of what-if are tried last."""
        if miss := self.miss(settings):
            return [miss.sample]
        misses = list(self._misses(self.samples, settings))
        if in_full and not misses:
            misses = list(self._misses(self.wholes, settings))
        worst = sorted(misses, key=lambda it: (-it.score.late_share, -it.score.delay))
        return [miss.sample for miss in worst[:1]]

    def confirms(self, settings: Settings) -> bool:
        return not self.failures(settings)

    def including(self, samples: Sequence[Sample]) -> "TrainingSet":
        # A whole run takes longest, so it is only tried on what has passed the others.
        hard = sorted(dict.fromkeys([*samples, *self.hard]), key=lambda sample: sample.is_whole)
        return replace(self, hard=hard)

    def with_margin(self, margin: Margin) -> "TrainingSet":
        kept = [it for it in self.hard if it.stress in (*margin.stresses, AS_GIVEN)]
        return TrainingSet.of(self.evaluator, margin, self.minds_harm).including(kept)

    def safe_maximum(self, space: Space, limit: int) -> tuple[int, Sample | None]:
        """Return the highest maximum that keeps within the quotas, and the sample that says so.

        Processing times vary, so a count that is within a quota on average can still break it.
        """
        if not any(load.scenario.quota_flags for load in space.loads):
            return limit, None

        def over_quota(count: int) -> Sample | None:
            settings = space.with_lowest_minimum(count)
            score = self.evaluator.score
            return next((it for it in self.hard if score(it, settings).broken_quota), None)

        lowest = max(1, int(space.minimum.values[0]), int(space.maximum.values[0]))
        counts = range(min(lowest, limit), limit + 1)
        safe = last_that_holds(counts, limit, lambda count: not over_quota(count)) or counts[0]
        return safe, over_quota(safe + 1) if safe < limit else None

    def attainable(self, space: Space, limit: int) -> tuple["TrainingSet", int | None]:
        """Narrow the margin until some settings pass. Also return the maximum, if any do."""
        training = self
        while True:
            top, over_quota = training.safe_maximum(space, limit)
            # Many warm replicas can break a limit of a few seconds that a ramp keeps within.
            warm = training.miss(space.with_highest_minimum(top))
            if not warm or not (cold := training.miss(space.with_lowest_minimum(top))):
                return training, top
            # Where warm replicas break a quota, it is the ramp's miss that stands in the way.
            miss = cold if warm.name in PROVIDER_LIMITS else warm
            failed = (over_quota, miss.sample, warm.sample)
            given_up = [it.stress for it in failed if it and it.stress.kind]
            if miss.is_harm:
                training = replace(training, minds_harm=False)
            elif given_up:
                widest = max(given_up, key=lambda stress: stress.size)
                training = training.with_margin(training.margin.narrowed(widest))
            else:
                return training, None
