"""Picks the widest margin that can be had at a fair price, or leaves the settings alone."""

from collections.abc import Iterator
from typing import NamedTuple

from .alternatives import neighbours_of
from .cache import SimulationCache
from .descent import Descent, safe_maximum
from .evaluator import Evaluator, Miss
from .margins import NO_MARGIN, margins_for
from .polish import TRIVIAL_AMOUNT
from .settings import Settings

# A margin is given up if a narrower one costs less than this share.
_MUCH_CHEAPER = 2 / 3
_NEARLY_ALL = 0.85
_TRIVIAL_SHARE = 0.05
# With a recording and no stated quota, the maximum is this many times the most that it needed.
ROOM_OVER_PEAK = 4


class Choice(NamedTuple):
    # None if no settings meet the targets.
    settings: Settings | None
    evaluator: Evaluator
    # What the cheapest settings would save, where that is too little to change the present ones.
    forgone: float | None = None
    # Why the present settings will not do, where the cheapest save next to nothing.
    weakness: Miss | None = None


def choose(trials: SimulationCache, has_stated_ceiling: bool) -> Choice:
    space = trials.space
    choices = _by_margin(trials)
    tried = [choice := next(choices)]
    while choice.settings and choice.evaluator.margin != NO_MARGIN:
        affordable = not trials.over_budget(choice.settings)
        # A margin is dear only if it keeps replicas warm, or needs all that the quota allows.
        warm = choice.settings.minReplicas > max(1, space.lowest("minReplicas"))
        if affordable and (
            trials.is_spent or not (warm or _is_pressed(choice.evaluator, choice.settings))
        ):
            break
        narrower = next(choices)
        cheaper = trials.cost(narrower.settings or choice.settings) / trials.cost(choice.settings)
        if not narrower.settings or (affordable and cheaper > _MUCH_CHEAPER):
            break
        tried.append(choice := narrower)
    if choice.settings and trials.over_budget(choice.settings):
        choice = _least_billed(tried)
    choice = _or_present(choice)
    if choice.forgone is not None:
        return choice
    if (found := choice.settings) and not has_stated_ceiling and space.keeps_top:
        peak = max(miss.score.peak for miss in choice.evaluator.everywhere(found))
        roomy = max(space.present.maxReplicas, ROOM_OVER_PEAK * peak)
        return choice._replace(settings=found.but(maxReplicas=min(found.maxReplicas, roomy)))
    return choice


def _is_pressed(evaluator: Evaluator, settings: Settings) -> bool:
    space = evaluator.trials.space
    keenest = space.coldest(safe_maximum(evaluator))
    least = max(evaluator.limit_ratio(sample, keenest).delay for sample in evaluator.hard)
    return evaluator.peak(settings) == keenest.maxReplicas and least > _NEARLY_ALL


def _least_billed(choices: list[Choice]) -> Choice:
    """Settings are compared on a sample of the load, but a budget is for the bill of all of it."""
    trials = choices[0].evaluator.trials
    plain = Evaluator(trials, NO_MARGIN, choices[-1].evaluator.hard)

    def rank(settings: Settings | None) -> tuple[bool, float]:
        assert settings
        return bool(trials.over_budget(settings)), trials.bill(settings) or 0

    best = min(choices, key=lambda choice: rank(choice.settings))
    while best.settings and trials.over_budget(best.settings):
        near = filter(trials.space.allows, neighbours_of(best.settings, trials))
        cheaper = (it for it in near if rank(it) < rank(best.settings))
        if not (found := next(filter(plain.confirms, cheaper), None)):
            break
        best = Choice(found, plain)
    return best


def _by_margin(trials: SimulationCache) -> Iterator[Choice]:
    """For each margin that can be met, and for no margin in any case."""
    start, evaluator = None, None
    for margin in margins_for([case.prepared.demand for case in trials.cases]):
        evaluator = Evaluator(trials, margin, evaluator.hard if evaluator else ())
        found = Descent(evaluator).cheapest(start)
        if found or margin == NO_MARGIN:
            yield Choice(start := found, evaluator)


def _or_present(choice: Choice) -> Choice:
    trials = choice.evaluator.trials
    space, present = trials.space, trials.space.present
    present = present.but(maxReplicas=min(present.maxReplicas, space.highest("maxReplicas")))
    if present.minReplicas > present.maxReplicas or present == choice.settings:
        return choice
    if space.sleeps(present) and space.is_free("activation"):
        if not space.has_a_safe_threshold(present):
            return choice
    cost = trials.cost(present)
    saving = cost - trials.cost(choice.settings) if choice.settings else 0
    if saving >= max(_TRIVIAL_SHARE * cost, TRIVIAL_AMOUNT):
        return choice
    evaluator = Evaluator(trials, NO_MARGIN, choice.evaluator.hard)
    if not evaluator.confirms(present):
        return choice._replace(weakness=evaluator.miss(present))
    return choice if trials.over_budget(present) else Choice(present, evaluator, max(0, saving))
