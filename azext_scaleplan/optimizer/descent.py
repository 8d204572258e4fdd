"""Finds the cheapest settings that pass a training set.

Cost falls and waits grow as the target rises, so any other settings have one best target, which
bisection finds. Those others are moved one at a time, for as long as that saves anything.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from .bisection import first_that_holds, last_that_holds
from .evaluator import SAVING_FOR_COLD_STARTS, doubles
from .knobs.knob import Knob
from .settings import Settings
from .space import Space
from .training import TrainingSet

# Settings within this share, or this amount a month, of the cheapest count as costing the same:
# the inputs are not known well enough to tell them apart.
_SAME_SHARE, _SAME_AMOUNT = 0.03, 2
# A smaller saving is within what one seed differs from another.
_WORTH_A_MOVE = 0.005
# The settings affect each other little, so later rounds find next to nothing.
_MOST_ROUNDS = 3
# A new release can lose an idle rate that was measured. At a half, warm replicas are only added
# for the money where they gain more with that rate than they would lose without it.
_TRUST_IN_IDLE_RATE = 0.5


def about_the_same(cost: float) -> float:
    """Return the highest cost that is as good as this one."""
    return max(cost * (1 + _SAME_SHARE), cost + _SAME_AMOUNT)


class Found(NamedTuple):
    # None if no settings pass.
    settings: Settings | None
    training: TrainingSet


@dataclass(frozen=True)
class Descent:
    space: Space
    training: TrainingSet
    max_replicas: int
    # Settings are improved until the evaluator has spent this much effort.
    effort_limit: float
    # Every saving counts, as what-if bills it, because a budget has to be met.
    is_thrifty: bool = False
    # It only has to estimate a saving, so its answer is not polished or tried on every sample.
    is_rough: bool = False
    # It gives up if its first scan finds nothing that costs less.
    cost_to_beat: float = math.inf

    def cheapest(self, start: Settings | None = None) -> Found:
        """Return the settings that pass every sample, with the widest margin that any can."""
        descent, best, descended_at = self, start, None
        while True:
            # A lower target often mends what a new sample broke.
            mended = descent._resumed(best) if best and descended_at else None
            if not mended:
                training, top = descent.training.attainable(self.space, self.max_replicas)
                if top is None:
                    return Found(None, training)
                descent = replace(self, training=training, max_replicas=top)
                mended = descent._resumed(best) if best else None
            best, training = mended, descent.training
            if not best or not descended_at or descent.cost(best) > about_the_same(descended_at):
                if not (scanned := descent._scanned(best)):
                    return Found(None, training)
                best = descent._improved(scanned)
                descended_at = descent.cost(best)
            if self.is_rough:
                return Found(best, training)
            found = best if self.is_thrifty else descent._polished(best)
            if not (failures := training.failures(found)):
                return Found(found, training)
            descent = replace(descent, training=training.including(failures))

    def cost(self, settings: Settings) -> float:
        """Return what the search minimizes. The idle rate only counts if it was measured."""
        evaluator = self.training.evaluator
        if self.is_thrifty:
            return sum(bill.billed for bill in evaluator.bills(settings, high_case=True))
        price = evaluator.price(settings)
        cost = price.without_idle_rate
        if evaluator.recurs and self.space.loads[0].scenario.worker.gets_idle_rate:
            cost -= _TRUST_IN_IDLE_RATE * (cost - price.billed)
        if doubles(price.cold_starts, evaluator.price(self.space.present).cold_starts):
            return cost / (1 - SAVING_FOR_COLD_STARTS)
        return cost

    @property
    def _is_spent(self) -> bool:
        return self.training.evaluator.effort > self.effort_limit

    def _resumed(self, settings: Settings) -> Settings | None:
        resumed = replace(settings, max_replicas=self.max_replicas)
        if self.space.allows(resumed) and self.training.passes(resumed):
            return resumed
        return self._tuned(resumed, math.inf)

    def _tuned(self, settings: Settings, cost_to_beat: float) -> Settings | None:
        """Return the settings with the highest target that passes, if they then cost less."""
        space, training = self.space, self.training
        settings, targets = space.normalized(settings), space.target.values
        higher = bisect_right(targets, settings.target)

        def passes(target: float) -> bool:
            return training.passes(replace(settings, target=target))

        if not space.allows(replace(settings, target=targets[-1])):
            return None
        if higher < len(targets) and passes(targets[higher]):
            near = targets[higher]
        elif cost_to_beat < math.inf and self.cost(settings) >= cost_to_beat:
            return None  # A lower target would cost more still.
        else:
            near, targets = settings.target, targets[: max(1, higher)]
        if (target := last_that_holds(targets, near, passes)) is None:
            return None
        tuned = replace(settings, target=target)
        return tuned if self.cost(tuned) < cost_to_beat else None

    def _better(self, best: Settings | None, other: Settings) -> Settings | None:
        """Return the other settings, tuned, if they pass and cost less than the best."""
        return self._tuned(other, self._to_beat(best))

    def _to_beat(self, best: Settings | None) -> float:
        share = 1 if self.is_thrifty else 1 - _WORTH_A_MOVE
        return self.cost(best) * share if best else self.cost_to_beat

    def _scanned(self, best: Settings | None) -> Settings | None:
        """Return the best of some far-apart settings, between which small moves could not pass."""
        space, top = self.space, self.max_replicas
        highest_target = space.target.values[-1]
        for floors in space.schedule.starts(top) or [space.present.floors]:
            for minimum in _doublings(
                int(space.minimum.values[0]), min(top, int(space.minimum.values[-1]))
            ):
                usual = replace(space.usual(minimum, top), floors=floors, target=highest_target)
                limit = self._to_beat(best)
                if best and self._is_spent:
                    break
                if minimum and limit < math.inf and self.cost(usual) >= limit:
                    break
                near = best.target if best else highest_target
                responsive = replace(space.most_responsive(minimum, top), floors=floors)
                if not best and not self.training.passes(responsive):
                    continue
                found = self._better(best, replace(usual, target=near))
                if not found and space.minimum.sleeps(usual):
                    found = self._better(best, replace(responsive, target=near))
                best = found or best
        if best or self.cost_to_beat < math.inf:
            return best
        extremes = (space.with_lowest_minimum(top), space.with_highest_minimum(top))
        return next(filter(self.training.passes, extremes))

    def _improved(self, best: Settings) -> Settings:
        space = self.space
        # Those that can save most come first, since the effort may run out.
        knobs = (space.schedule, space.activation, space.minimum, space.cooldown, space.polling)
        for _ in range(1 if self.is_rough else _MOST_ROUNDS):
            before = best
            for knob in knobs:
                while better := self._moved(best, knob):
                    best = better
            if self.cost(before) < self.cost(best) * (1 + _SAME_SHARE):
                break
        return best

    def _moved(self, best: Settings, knob: Knob) -> Settings | None:
        for candidate in knob.candidates(best):
            if self._is_spent:
                break
            if candidate != best and (better := self._better(best, candidate)):
                return better
        return None

    def _polished(self, best: Settings) -> Settings:
        """Spend what is not worth saving on fewer changes, and then on quicker scaling."""
        space, limit = self.space, about_the_same(self.cost(best))
        if warm := space.minimum.in_place_of_timers(best):
            best = self._tuned(warm, limit) or best
        knobs = (space.activation, space.polling, space.cooldown, space.minimum, space.schedule)
        for knob in knobs:
            if knob.differs(best):
                plainer = (self._tuned(it, limit) for it in knob.plainer(best))
                best = next(filter(None, plainer), best)
        best = self._with_slack(best, limit)
        return next(filter(self.training.passes, space.grace.plainer(best)), best)

    def _with_slack(self, best: Settings, limit: float) -> Settings:
        """Return the settings with the present target, or else a lower one, within the cost."""
        knob, passes = self.space.target, self.training.passes

        def is_dear(target: float) -> bool:
            return self.cost(replace(best, target=target)) > limit

        if knob.now in knob.values and not is_dear(knob.now):
            if passes(kept := replace(best, target=knob.now)):
                return kept
        lower = knob.with_more_slack(best)
        dear = last_that_holds(lower, best.target * 0.75, is_dear)
        cheap = (replace(best, target=it) for it in lower if dear is None or it > dear)
        return next(filter(passes, cheap), best)


def least_passing_maximum(training: TrainingSet, settings: Settings, lowest: int) -> Found:
    """Return the settings with the least maximum, from `lowest` up, that passes every sample."""
    floors = (floor.replicas for floor in settings.floors)
    lowest = min(settings.max_replicas, max(lowest, settings.min_replicas, *floors, 1))
    while True:

        def passes(count: int, training: TrainingSet = training) -> bool:
            return training.passes(replace(settings, max_replicas=count))

        counts = range(lowest, settings.max_replicas + 1)
        if (count := first_that_holds(counts, training.peak(settings) // 2, passes)) is None:
            return Found(None, training)
        least = replace(settings, max_replicas=count)
        if not (failures := training.failures(least)):
            return Found(least, training)
        training, lowest = training.including(failures), count + 1


def _doublings(low: int, high: int) -> Iterator[int]:
    while low < high:
        yield low
        low = max(1, 2 * low)
    yield high
