"""Chooses between the answers of several descents, and the present settings."""

import math
from dataclasses import replace

from .descent import Descent, Found, about_the_same, least_passing_maximum
from .evaluator import Evaluator
from .samples import Margin, Sample, effort_of
from .settings import Settings
from .space import Space
from .training import TrainingSet

# A descent stops improving after about a second and a half, or this many runs of a large load.
_EFFORT, _FEWEST_RUNS = 5_000_000, 40
# Replicas that are kept warm only for the margin, or only to keep the maximum, are given up if
# that leaves less than this share of the cost.
_MUCH_CHEAPER = 2 / 3
# Someone who set no target is not asked to deploy for a smaller share of the cost than this.
_WORTH_ASKING = 0.05


def descent_of(space: Space, training: TrainingSet, maximum: int, share: float = 1) -> Descent:
    """Return a descent that may spend this share of the usual effort."""
    evaluator = training.evaluator
    one_run = sum(effort_of(case.parts[0].prepared) for case in evaluator.cases)
    limit = evaluator.effort + share * max(_EFFORT, _FEWEST_RUNS * one_run)
    return Descent(space, training, maximum, limit)


def select(space: Space, evaluator: Evaluator, margin: Margin) -> Found:
    """Return the settings to propose, and the margin that they were found with."""
    found = _with_needed_maximum(space, TrainingSet.of(evaluator, margin))
    found = _or_narrower(space, found)
    found = _or_present(space, found)
    return _within_budget(space, found) if found.settings else found


def past_the_ceiling(space: Space, evaluator: Evaluator, margin: Margin) -> Found:
    """Return settings with the least maximum over the per-minute ceilings, where that is safe.

    It can be if some 429s are accepted, or where slots are far from always busy with calls: in an
    API or a job with no backlog, since callers set the pace and executions take time to start.
    """
    scenarios = [load.scenario for load in space.loads]
    accepts_some = all(it.goals.max_throttled_percent for it in scenarios)
    has_own_headroom = any(it.quotas.headroom_percent is not None for it in scenarios)
    has_idle_slots = space.tuning.definition.is_job or space.loads[0].takes_traffic
    has_backlog = any(load.demand.all_bursts for load in space.loads)
    may_pass = accepts_some or (has_idle_slots and not has_backlog and not has_own_headroom)
    if not (may_pass and space.tuning.ceilings.tightest.hard_rate):
        return Found(None, TrainingSet.of(evaluator, margin))
    ceilings = space.tuning.ceilings
    others = replace(ceilings, each=[it for it in ceilings.each if not it.hard_rate])
    free = Space(replace(space.tuning, ceilings=others), space.loads)
    found = select(free, evaluator, margin)
    if not found.settings or len(free.maximum.values) == 1:
        return found
    lowest = min(space.present.max_replicas, ceilings.tightest.replicas)
    least = least_passing_maximum(found.training, found.settings, lowest)
    return least if least.settings else found


def _cheapest(space: Space, training: TrainingSet, maximum: int) -> Found:
    """Return the cheapest plain settings, or a schedule if that wins on the whole load."""
    plain_space = space.permitting(replace(space.tuning.permissions, schedules=False))
    plain = descent_of(plain_space, training, maximum).cheapest()
    if not space.schedule.starts(maximum):
        return plain
    scheduled = descent_of(space, training.including(_kept(plain, training)), maximum, 2).cheapest()
    if not plain.settings or not scheduled.settings:
        return scheduled if scheduled.settings else plain
    if _narrowings(scheduled) > _narrowings(plain):
        return plain
    # Scheduled replicas never get the idle rate, so the schedule has to win at that rate too.
    ours, theirs = (_high_bill(it) for it in (scheduled, plain))
    return scheduled if about_the_same(ours) < theirs else plain


def _high_bill(found: Found) -> float:
    """Return what the whole of the loads costs, with any HTTP connections held open."""
    if not found.settings:
        return math.inf
    return sum(it.billed for it in found.training.evaluator.bills(found.settings, high_case=True))


def _kept(found: Found, training: TrainingSet) -> list[Sample]:
    return [it for it in found.training.hard if it.stress in training.margin.stresses]


def _narrowings(found: Found) -> int:
    return len(found.training.margin.given_up) + (0 if found.training.minds_harm else 1)


def _is_pressed(space: Space, found: Found) -> bool:
    """Tell whether the maximum stands in the way, or is made up for with warm replicas."""
    if not found.settings:
        return True
    is_warm = found.settings.min_replicas > max(1, space.minimum.values[0])
    reaches_it = found.training.peak(found.settings) >= found.settings.max_replicas
    return reaches_it and (is_warm or bool(_narrowings(found)))


def _is_much_cheaper(space: Space, found: Found, than: Found) -> bool:
    assert than.settings
    cost = descent_of(space, than.training, than.settings.max_replicas).cost
    return bool(found.settings and cost(found.settings) < _MUCH_CHEAPER * cost(than.settings))


def _with_needed_maximum(space: Space, training: TrainingSet) -> Found:
    """Keep the maximum unless it misses, and then raise it to the least that passes."""
    evaluator, present = training.evaluator, space.present
    ceiling = int(space.maximum.values[-1])
    kept = _cheapest(space, training, min(present.max_replicas, ceiling))
    if present.max_replicas >= ceiling or not _is_pressed(space, kept):
        return kept
    if kept.settings and not any(evaluator.miss(whole, present) for whole in training.wholes):
        return kept
    wider = _cheapest(space, training, ceiling)
    if not wider.settings or wider.settings.max_replicas <= present.max_replicas:
        return kept if kept.settings else wider
    if kept.settings and _narrowings(kept) <= _narrowings(wider):
        if not _is_much_cheaper(space, wider, kept):
            return kept
    least = least_passing_maximum(wider.training, wider.settings, present.max_replicas)
    if not least.settings or least.settings == wider.settings:
        return wider
    # The other settings were tuned for more replicas than this maximum allows.
    retuned = _cheapest(space, least.training, least.settings.max_replicas)
    is_better = _narrowings(retuned) <= _narrowings(least) and _high_bill(retuned) < _high_bill(
        least
    )
    return retuned if is_better else least


def _or_narrower(space: Space, found: Found) -> Found:
    """Give up a margin that can only be had by keeping many replicas warm."""
    best, trial = found, found
    while best.settings and trial.settings and _is_pressed(space, trial):
        margin = trial.training.margin
        heavier = [it for it in margin.stresses if it.kind != "lighter"]
        if not heavier or trial.settings.min_replicas <= max(1, space.minimum.values[0]):
            break
        widest = max(stress.size for stress in heavier)
        levels = (it for levels in margin.levels for it in levels if it.kind != "lighter")
        training = trial.training.with_margin(
            margin.narrowed(*(it for it in levels if it.size >= widest))
        )
        maximum = max(
            trial.settings.max_replicas,
            min(space.present.max_replicas, int(space.maximum.values[-1])),
        )
        # Warm replicas are only worth doing without if none are needed as the load is given.
        bare, top = training.with_margin(Margin()).attainable(space, maximum)
        if top is None or not bare.passes(
            space.most_responsive(max(1, int(space.minimum.values[0])), top)
        ):
            break
        trial = replace(descent_of(space, training, maximum, 0.2), is_rough=True).cheapest()
        if _is_much_cheaper(space, trial, best):
            trial = _cheapest(space, trial.training, maximum)
            best = trial if _is_much_cheaper(space, trial, best) else best
    return best


def _or_present(space: Space, found: Found) -> Found:
    """Keep the present settings if they pass, and the others save next to nothing."""
    training, evaluator = found.training, found.training.evaluator
    if not found.settings:
        return found
    present = replace(
        space.present, max_replicas=min(space.present.max_replicas, found.settings.max_replicas)
    )
    if present == found.settings or not space.allows(present):
        return found
    cost = descent_of(space, training, present.max_replicas).cost
    saves = about_the_same(cost(found.settings)) < cost(present)
    # A lower minimum can cost more than replicas that do get the idle rate.
    then, now = (evaluator.price(it).billed for it in (found.settings, present))
    if saves and then <= now * (1 - _WORTH_ASKING if evaluator.aims_at_todays_service else 1):
        return found
    trials = (space.grace.with_value(present, seconds) for seconds in space.grace.values)
    return Found(next(filter(training.confirms, trials), found.settings), training)


def over_budget(evaluator: Evaluator, settings: Settings) -> list[tuple[float, float]]:
    """Return the cost and the limit of each load that is over it."""
    limits = [case.prepared.scenario.goals.max_monthly_cost for case in evaluator.cases]
    if all(limit is None for limit in limits):
        return []
    pairs = zip(evaluator.bills(settings, high_case=True), limits, strict=True)
    return [(bill.billed, most) for bill, most in pairs if most is not None and bill.billed > most]


def _within_budget(space: Space, found: Found) -> Found:
    """Spend the slack, and then the margin, to keep within --max-monthly-cost."""
    evaluator, tried = found.training.evaluator, [found]
    training = found.training
    while (settings := tried[-1].settings) and over_budget(evaluator, settings):
        descent = descent_of(space, training, settings.max_replicas)
        tried.append(replace(descent, is_thrifty=True).cheapest(settings))
        if not training.margin.stresses:
            break
        training = training.with_margin(training.margin.narrowed(*training.margin.stresses))
    if len(tried) == 1:
        return found
    return min(tried, key=_high_bill)
