"""Gives up the savings that are too small to be worth a change, or less room."""

from bisect import bisect_left

from ..definition.units import round_up
from .evaluator import Evaluator
from .margins import USUAL_MARGIN
from .settings import Settings

WORTH_A_CHANGE = 0.01
# In the currency of the prices, for a month or for one backlog.
TRIVIAL_AMOUNT = 1
_THE_SAME = 0.002
_TO_CATCH_UP = 1.1


def polished(best: Settings, evaluator: Evaluator, top: int, lowest_cost: float) -> Settings:
    """`top` is the highest maximum that is safe. No saving is too small for a tight budget."""
    trials, plainer = evaluator.trials, _plainer(best, evaluator, top, lowest_cost)
    if trials.over_budget(plainer):
        return min(plainer, best, key=lambda settings: trials.bill(settings) or 0)
    return plainer


def _plainer(best: Settings, evaluator: Evaluator, top: int, lowest_cost: float) -> Settings:
    trials, space = evaluator.trials, evaluator.trials.space
    limit = max(trials.cost(best), lowest_cost * (1 + WORTH_A_CHANGE))
    # Where room is already scarce, or the load comes once, pennies buy none of it.
    if evaluator.margin.growth < USUAL_MARGIN.growth or not trials.recurs:
        limit += TRIVIAL_AMOUNT
    present = space.present.but(maxReplicas=min(space.present.maxReplicas, top))

    def will_do(settings: Settings, limit: float) -> bool:
        return (
            space.allows(settings) and trials.cost(settings) <= limit and evaluator.passes(settings)
        )

    for name in ("pollingInterval", "activation", "cooldownPeriod", "minReplicas", "target"):
        if getattr(best, name) != getattr(present, name):
            trial = space.settled(best.but(**{name: getattr(present, name)}))
            best = trial if will_do(trial, limit) else best
    # Of targets that cost the same, the lowest reacts soonest to a larger load.
    targets = [it for it in space.options["target"] if present.target < it <= best.target / 2]
    same = min(limit, trials.cost(best) * (1 + _THE_SAME))
    if targets and will_do(best.but(target=targets[-1]), same):
        lowest = bisect_left(targets, True, key=lambda it: will_do(best.but(target=it), same))
        best = best.but(target=targets[min(lowest, len(targets) - 1)])
    if space.keeps_top or best.maxReplicas == present.maxReplicas:
        return best
    if will_do(trial := best.but(maxReplicas=present.maxReplicas), limit + TRIVIAL_AMOUNT):
        return trial
    # It rises to what the load needs, and a little more so that a backlog can shrink.
    counts = range(present.maxReplicas, min(best.maxReplicas, evaluator.peak(best)) + 1)
    enough = bisect_left(counts, True, key=lambda it: will_do(best.but(maxReplicas=it), limit))
    ample = min(best.maxReplicas, round_up((present.maxReplicas + enough) * _TO_CATCH_UP))
    return trial if will_do(trial := best.but(maxReplicas=ample), limit) else best
