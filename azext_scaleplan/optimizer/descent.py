"""Finds the cheapest settings that a judge passes.

Cost falls and waits grow as the target rises, so any other settings have one best target, which
bisection finds. Those others are moved one at a time, for as long as that saves anything.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import product

from .bisection import index_near, last_that_holds
from .cache import GUARDS
from .evaluator import Evaluator
from .polish import WORTH_A_CHANGE, polished
from .settings import Settings

# The share that a move has to save.
_WORTH_A_MOVE = 0.002
_MOST_ROUNDS = 3
_MOST_DESCENTS = 3
_OF_A_SLEEPER = ("cooldownPeriod", "activation", "sweep", "pollingInterval")
_LISTED = ("cooldownPeriod", "pollingInterval")


def safe_maximum(evaluator: Evaluator) -> int:
    """Processing times vary, so a count that is within a quota on average can still break it."""
    space = evaluator.trials.space
    counts = space.options["maxReplicas"]
    if not any(prepared.scenario.quota_flags for prepared in space.experiments):
        return int(counts[-1])

    def is_safe(count: float) -> bool:
        return not evaluator.nears_a_quota(space.coldest(count))

    return int(counts[max(0, last_that_holds(counts, counts[-1], is_safe))])


class Descent:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._space, self._cost = (
            evaluator,
            evaluator.trials.space,
            evaluator.trials.cost,
        )
        self._best: Settings | None = None
        self.top = self._space.highest("maxReplicas")

    def cheapest(self, start: Settings | None = None) -> Settings | None:
        evaluator, descents, lowest_cost = self._evaluator, 0, 0.0
        self._best = start
        while self._is_possible():
            earlier, self._best = self._best, None
            if earlier:
                maximum = self.top if self._space.keeps_top else min(self.top, earlier.maxReplicas)
                self._try(earlier.but(maxReplicas=maximum))
            # A lower target often mends what a new piece broke, at next to no cost.
            dearer = self._best and self._cost(self._best) > lowest_cost * (1 + WORTH_A_CHANGE)
            if not self._best or (dearer and descents < _MOST_DESCENTS):
                self._scan()
                if not self._best:
                    return None
                # The days that bind show early, which saves descending on the wrong ones.
                if not evaluator.screens(self._best):
                    continue
                self._descend()
                descents, lowest_cost = descents + 1, self._cost(self._best)
            # Polishing spends room that a new piece may need, so the search goes on without it.
            if evaluator.confirms(found := polished(self._best, evaluator, self.top, lowest_cost)):
                return found
        return None

    def _is_possible(self) -> bool:
        """Also settles the maximum and the guards, for the pieces that are hard now."""
        evaluator, space = self._evaluator, self._space
        self.top = top = safe_maximum(evaluator)
        # A guard may hold back a lazy rule, but it is no reason to keep replicas warm.
        coldest, warmest = space.coldest(top), space.warmest(top)
        guards = GUARDS if evaluator.margin.growth > 1 else ()
        evaluator.guards = {guard for guard in guards if not evaluator.exceeds(coldest, guard)}
        return not evaluator.exceeds(warmest, "maxWait", "drainWithin") or evaluator.nears_a_quota(
            warmest
        )

    def _scan(self) -> None:
        """Doubles the minimum. Moves from one value to the next can miss a cheaper, warmer one."""
        space = self._space
        floor, highest = space.lowest("minReplicas"), min(self.top, space.highest("minReplicas"))
        for minimum in _doublings(floor, highest):
            best = self._best
            keen = space.keenest(minimum, self.top)
            target = best.target if best else space.highest("target")
            self._try(keen.but(target=target, cooldownPeriod=space.present.cooldownPeriod))
            if not self._best:
                self._try(keen)
            if self._best and self._evaluator.trials.is_spent:
                return
            if self._best and minimum > self._best.minReplicas:
                warmer = space.settled(self._best.but(minReplicas=minimum, maxReplicas=self.top))
                if self._cost(warmer) > 1.1 * self._cost(self._best):
                    return

    def _descend(self) -> None:
        space, overall = self._space, self._best
        assert overall
        self._improve()
        if not space.sleeps(overall) and not space.lowest("minReplicas"):
            # Sleeping may lose to a warm replica at first, and win once it is tuned.
            warm, self._best = self._best, None
            keen = space.keenest(0, self.top).but(target=overall.target)
            for cooldown in dict.fromkeys((space.present.cooldownPeriod, keen.cooldownPeriod)):
                if not self._best:
                    self._try(keen.but(cooldownPeriod=cooldown))
            self._improve(only_asleep=True)
            self._best = min(filter(None, (warm, self._best)), key=self._cost)

    def _improve(self, only_asleep: bool = False) -> None:
        for _ in range(_MOST_ROUNDS):
            if not (before := self._best) or self._evaluator.trials.is_spent:
                return
            names = [*_OF_A_SLEEPER] if self._space.sleeps(before) else []
            names += ["maxReplicas"] * (not self._space.keeps_top) + ["minReplicas"] * (
                not only_asleep
            )
            for name in filter(self._space.is_free, names):
                self._move(name)
            if self._cost(self._best) > self._cost(before) * (1 - WORTH_A_CHANGE):
                return

    def _move(self, name: str) -> None:
        assert self._best
        values = self._space.options[name]
        if name == "sweep":
            self._try_sweeps()
            return
        if name in _LISTED:
            # The laziest is the cheapest if it passes.
            laziest_first = values if name == "cooldownPeriod" else values[::-1]
            any(self._step(name, value) for value in laziest_first)
            return
        if name == "activation":
            self._climb()
        here = getattr(self._best, name)
        if name == "maxReplicas":
            here = min(here, self._evaluator.peak(self._best))
        index = index_near(values, here)
        step = max(2, index // (8 if name == "activation" else 2))
        while step:
            for other in (index - step, index + step):
                if 0 <= other < len(values) and self._step(name, values[other]):
                    index = other
                    break
            else:
                step //= 2

    def _step(self, name: str, value: float) -> bool:
        assert self._best
        lazier = (value > getattr(self._best, name)) == (name in ("activation", "pollingInterval"))
        # Being keener pays only through a higher target, but for the idle rate of a minimum.
        return self._try(
            self._best.but(**{name: value}),
            may_raise=not lazier,
            may_lower=lazier or name == "minReplicas",
        )

    def _climb(self) -> None:
        """A low threshold often changes nothing, so this starts from the highest that passes."""
        assert self._best
        space, best = self._space, self._best
        top = space.settled(best.but(activation=space.highest("activation")))
        values = [value for value in space.options["activation"] if value <= top.activation]
        for cooldown in dict.fromkeys((best.cooldownPeriod, space.lowest("cooldownPeriod"))):
            trial = top.but(cooldownPeriod=cooldown)

            def holds(value: float, trial: Settings = trial) -> bool:
                return self._evaluator.passes(space.settled(trial.but(activation=value)))

            if (index := last_that_holds(values, values[-1], holds)) > 0:
                self._try(trial.but(activation=values[index]), may_raise=False)

    def _try_sweeps(self) -> None:
        """One that comes in time for every message frees the threshold from the quietest hour."""
        assert self._best
        space = self._space
        spare = space.spare_seconds(self._best)
        in_time = [minutes for minutes in space.options["sweep"] if 0 < minutes * 60 <= spare]
        for minutes, cooldown in product(in_time[-1:], space.options["cooldownPeriod"][:-2]):
            # The highest threshold that a sweep clears within this cooldown.
            trials = (
                self._best.but(sweep=minutes, cooldownPeriod=cooldown, activation=value)
                for value in reversed(space.options["activation"])
            )
            self._try(next(filter(space.has_a_safe_threshold, trials)), may_raise=False)

    def _try(self, settings: Settings, may_raise: bool = True, may_lower: bool = True) -> bool:
        """Takes them, with their best target, if they are cheaper than the best so far."""
        space, evaluator = self._space, self._evaluator
        settings, targets = space.settled(settings), space.options["target"]
        if settings == self._best or not settings.minReplicas <= settings.maxReplicas <= self.top:
            return False
        limit = math.inf
        if self._best:
            if evaluator.trials.is_spent:
                return False
            # A lower maximum is less room, which a saving within the noise does not pay for.
            trims = settings.maxReplicas < self._best.maxReplicas
            limit = self._cost(self._best) * (1 - (WORTH_A_CHANGE if trims else _WORTH_A_MOVE))
        higher = bisect_right(targets, settings.target)
        if (
            may_raise
            and higher < len(targets)
            and evaluator.passes(settings.but(target=targets[higher]))
        ):
            near = targets[higher]
        elif not may_lower or (limit < math.inf and self._cost(settings) >= limit):
            return False
        else:
            near, targets = settings.target, targets[: max(1, higher)]
        index = last_that_holds(targets, near, lambda it: evaluator.passes(settings.but(target=it)))
        if index < 0 or self._cost(settings := settings.but(target=targets[index])) >= limit:
            return False
        self._best = settings
        return True


def _doublings(low: int, high: int) -> Iterator[int]:
    while low < high:
        yield low
        low = max(1, 2 * low)
    yield high
