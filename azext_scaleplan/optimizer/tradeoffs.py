"""What lies around a proposal: its headroom, its neighbours, and what it was not allowed to do."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ..definition import prose
from ..definition.units import round_up, tidy
from .bisection import last_that_holds
from .descent import about_the_same
from .evaluator import Evaluator
from .proposal import Alternative, Headroom, Opportunity
from .samples import AS_GIVEN, Margin, Stress, effort_of
from .selection import descent_of
from .settings import Settings
from .space import Space
from .training import TrainingSet
from .tuning import Permissions

_LARGER = (1.05, 1.1, 1.15, 1.2, 1.25, 1.3, 1.4, 1.5, 1.75, 2, 2.5, 3, 4, 5, 7, 10)
_LIGHTER = (0.75, 0.5, 0.25, 0.1, 0.01)
# From this many messages in a run, fewer factors are tried.
_MESSAGES_FOR_FEWER = 10_000
_FEWER_LARGER, _FEWER_LIGHTER = (1.1, 1.25, 1.5, 2, 3), (0.5, 0.1, 0.01)
# The effort beyond which a load is not run whole for a neighbour.
_MOST_EFFORT_TO_RUN_WHOLE = 250_000
# A new schedule that costs this much of the proposal in its first shapes is not going to win.
_SCHEDULE_SLACK = 1.05
# Neighbours that differ by less than this share are the same to a reader.
_NOTICEABLE = 0.02


def headroom_of(training: TrainingSet, settings: Settings) -> Headroom:
    evaluator = training.evaluator

    def holds(stress: Stress) -> bool:
        for case in evaluator.cases:
            samples = sorted(case.under(stress), key=lambda it: it.day not in hard_days)
            enough = max(2, len(case.seeds), len(hard_days) if is_small else 0)
            if any(evaluator.miss(sample, settings) for sample in samples[:enough]):
                return False
        return True

    def most(factors: Sequence[float], stress: Callable[[float], Stress]) -> float:
        return last_that_holds(factors, 1.5, lambda factor: holds(stress(factor))) or 1

    hard_days = {sample.day for sample in training.hard}
    messages = max(case.parts[0].prepared.demand.expected_messages for case in evaluator.cases)
    is_small = messages < _MESSAGES_FOR_FEWER
    factors = _LARGER if is_small else _FEWER_LARGER
    larger = most(factors, lambda factor: Stress("larger", load_factor=factor))
    slower = most(factors, lambda factor: Stress("slower", processing_factor=factor))
    lighter = 1.0
    for factor in _LIGHTER if is_small else _FEWER_LIGHTER:
        if not holds(Stress("lighter", load_factor=factor)):
            break
        lighter = factor
    rooms = [
        f"{factor - 1:.0%} {words}" if factor < 2 else f"{prose.number(factor)} times the {noun}"
        for factor, words, noun in (
            (larger, "more load", "load"),
            (slower, "slower work", "processing time"),
        )
        if factor > 1
    ]
    message = "It has no room for more load or slower work"
    if rooms:
        verdict = (
            "It does as well as now" if evaluator.aims_at_todays_service else "It still passes"
        )
        message = f"{verdict} with {prose.listing(rooms, 'or')}"
    if any(it.prepared.scenario.goals.max_monthly_cost is not None for it in evaluator.cases):
        message += ", cost aside"
    return Headroom(
        load_factor=tidy(larger),
        processing_factor=tidy(slower),
        lowest_load_factor=tidy(lighter),
        message=f"{message}.",
    )


def alternatives_to(space: Space, evaluator: Evaluator, proposed: Settings) -> list[Alternative]:
    """Return a few points on the curve of cost against wait, the quickest first."""
    wholes = {sample for case in evaluator.cases for sample in (case.whole, case.billed)}
    exact = sum(effort_of(sample.prepared) for sample in wholes) <= _MOST_EFFORT_TO_RUN_WHOLE
    paces = (0.25, 0.5, 2, 4) if exact else (0.5, 2)

    def point(settings: Settings) -> tuple[float, float, Alternative]:
        """On a large load, a neighbour's figures are estimated from a day of it."""
        cost = evaluator.bill(settings if exact else proposed).billed
        samples = [case.whole for case in evaluator.cases]
        if not exact and settings != proposed:
            cost *= _cost_ratio(evaluator, settings, proposed)
            samples = [case.under(AS_GIVEN)[0] for case in evaluator.cases]
        scores = [evaluator.score(sample, settings) for sample in samples]
        wait, drain = (
            max((it.targets[name].value for it in scores if name in it.targets), default=None)
            for name in ("maxWait", "drainWithin")
        )
        alternative = Alternative(
            settings=settings,
            wait_seconds=wait,
            drain_seconds=drain,
            cost=cost if evaluator.is_priced else None,
            passed=not any(evaluator.miss(sample, settings) for sample in samples),
            proposed=settings == proposed,
        )
        return sum(score.delay for score in scores), cost, alternative

    def as_good(
        one: tuple[float, float, Alternative], other: tuple[float, float, Alternative]
    ) -> bool:
        return one[0] <= other[0] + _NOTICEABLE and one[1] <= other[1] * (1 + _NOTICEABLE / 2)

    points = [point(proposed)]
    for other in map(point, dict.fromkeys(_neighbours(space, proposed, paces))):
        if other[0] < math.inf and not any(as_good(kept, other) for kept in points):
            points[1:] = [*(kept for kept in points[1:] if not as_good(other, kept)), other]
    return [alternative for *_, alternative in sorted(points, key=lambda it: it[:2])]


def _neighbours(space: Space, proposed: Settings, paces: Sequence[float]) -> Iterator[Settings]:
    """Yield settings that are more or less responsive in every way at once, and a warmer one."""
    lowest = int(space.minimum.values[0])
    for pace in paces:
        other = proposed
        if len(space.target.values) > 1:
            other = replace(other, target=max(space.target.values[0], round(other.target * pace)))
        if len(space.activation.values) > 1 and pace < 1:
            other = space.activation.with_value(other, int(other.activation * pace))
        if pace > 1:
            other = replace(other, min_replicas=max(lowest, round_up(other.min_replicas / pace)))
        yield other
    warmer = min(proposed.max_replicas, 2 * proposed.min_replicas or 1)
    if warmer in space.minimum.values:
        yield space.normalized(replace(proposed, min_replicas=warmer))


def _cost_ratio(evaluator: Evaluator, settings: Settings, to: Settings) -> float:
    ours, theirs = (evaluator.price(it, high_case=False).billed for it in (settings, to))
    return ours / theirs if theirs else 1


def opportunities_of(space: Space, training: TrainingSet, proposed: Settings) -> list[Opportunity]:
    """Return what each permission that was not given would save, where that is worth knowing."""
    given, found = space.tuning.permissions, []

    def saving_with(permissions: Permissions) -> tuple[Settings, float] | None:
        return _saving(space.permitting(permissions), training, training.evaluator, proposed)

    lower = replace(given, lower_minimum=True)
    can_lower = space.permitting(lower).minimum.values[0] < space.minimum.values[0]
    from_lower = saving_with(lower) if can_lower else None
    if from_lower and from_lower[0].min_replicas < space.minimum.values[0]:
        text = f"A minimum of {from_lower[0].min_replicas:,}"
        found.append(_opportunity(space, training, "--allow-lower-min", text, from_lower[1]))
    scheduled = replace(given, schedules=True)
    if given.schedules or not space.permitting(scheduled).schedule.starts(proposed.max_replicas):
        return found
    text = "Other hours or counts in the cron rules" if space.present.floors else "A schedule"
    from_schedule = saving_with(scheduled)
    if not from_schedule and can_lower:
        both = saving_with(replace(lower, schedules=True))
        if both and both[1] > about_the_same(from_lower[1] if from_lower else 0):
            from_schedule, text = both, f"{text}, with --allow-lower-min too,"
    if from_schedule and from_schedule[0].floors != proposed.floors:
        found.append(_opportunity(space, training, "--allow-new-rules", text, from_schedule[1]))
    return found


def longer_waits(space: Space, training: TrainingSet, proposed: Settings) -> list[Opportunity]:
    """Return what a wait target of a few minutes would save, the shortest first."""
    load, found = space.loads[0], []
    goals, timeout = load.scenario.goals, load.config().request_timeout
    # Warm replicas are much of what a short wait costs, so the minimum may come down too.
    tuning = replace(
        space.tuning, permissions=replace(space.tuning.permissions, lower_minimum=True)
    )
    may_save = True
    now = goals.max_wait or 0
    for seconds in (it for it in (900, 300, 60 if now < 60 else 120) if now < it < timeout):
        relaxed = replace(goals, max_wait=seconds)
        loads = [replace(it, scenario=replace(it.scenario, goals=relaxed)) for it in space.loads]
        flags, text = f"--max-wait {seconds // 60}m", f"A wait of up to {seconds // 60} min"
        cheaper = None
        if may_save:
            other = Space(tuning, loads)
            margin = Margin.usual(loads, bare_threshold=tuning.permissions.flags_only)
            rough = TrainingSet.of(Evaluator(other), margin)
            cheaper = _saving(other, rough, training.evaluator, proposed)
        # Where a wait saves nothing, a shorter one does not either.
        may_save = cheaper is not None
        if cheaper and cheaper[0].min_replicas < space.minimum.values[0]:
            flags += " --allow-lower-min"
        found.append(_opportunity(space, training, flags, text, cheaper[1] if cheaper else 0))
    return found[::-1]


def _saving(
    space: Space, training: TrainingSet, evaluator: Evaluator, proposed: Settings
) -> tuple[Settings, float] | None:
    """Return the settings of a rough search and what they save, unless that is next to nothing."""
    descent = replace(descent_of(space, training, proposed.max_replicas, share=0.2), is_rough=True)
    if space.schedule.starts(proposed.max_replicas) and not space.present.floors:
        descent = replace(descent, cost_to_beat=descent.cost(proposed) * _SCHEDULE_SLACK)
    other = descent.cheapest().settings
    if not other:
        return None
    bill = evaluator.bill(proposed).billed
    then, now = (
        training.evaluator.price(other, high_case=False),
        evaluator.price(proposed, high_case=False),
    )
    cost = bill * then.billed / (now.billed or math.inf)
    return (other, bill - cost) if about_the_same(cost) < bill else None


def _opportunity(
    space: Space, training: TrainingSet, flags: str, subject: str, saving: float
) -> Opportunity:
    evaluator = training.evaluator
    if not saving:
        return Opportunity(flags.split(), 0, f"{subject} would save next to nothing.")
    if not (evaluator.is_priced and evaluator.recurs):
        return Opportunity(flags.split(), None, f"{subject} would cost less.")
    amount = prose.money(saving, space.loads[0].tariff.prices.currency)
    return Opportunity(
        flags.split(), round(saving, 2), f"{subject} would save about {amount} a month."
    )
