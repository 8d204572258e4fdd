"""How much more load the proposed settings can take."""

from functools import partial

from ..definition import prose
from ..definition.arm import Json
from ..definition.units import tidy
from .bisection import last_that_holds
from .evaluator import Evaluator
from .margins import NO_MARGIN
from .samples import Case, Sample
from .settings import Settings

_FACTORS = (1, 1.05, 1.1, 1.15, 1.2, 1.25, 1.3, 1.4, 1.5, 1.75, 2, 2.5, 3, 4, 5, 7, 10)
_MOST_JOB_MESSAGES = 1_000_000


def headroom_of(settings: Settings, evaluator: Evaluator) -> Json:
    trials = evaluator.trials
    plain, factors = Evaluator(trials, NO_MARGIN), list(_FACTORS)
    if trials.space.definition.is_job:
        most = max(case.days[0].prepared.demand.expected_messages for case in trials.cases)
        factors = [
            it for it in factors if it <= evaluator.margin.growth or it * most <= _MOST_JOB_MESSAGES
        ]
    top = factors[-1]

    days = [(case, day) for case in trials.cases for day in case.days]
    hard, near = {sample.day for sample in evaluator.hard}, evaluator.margin.growth
    # Each day can only lower the factor, so all but the first few need one run.
    for case, day in sorted(days, key=lambda pair: pair[1].day not in hard):
        index = last_that_holds(factors, near, partial(_holds, plain, settings, case, day))
        del factors[max(0, index) + 1 :]
        near = factors[-1]
    factor = factors[-1]
    more = f"{factor - 1:.0%} more load" if factor < 2 else f"{prose.number(factor)} times the load"
    more = f"at least {more}" if factor == top else f"{more} before it misses"
    message = f"It can take {more}{', cost aside' * trials.has_budget}."
    if factor == 1:
        message = "It has no room for more load."
    return {"loadFactor": tidy(factor), "message": message}


def _holds(
    evaluator: Evaluator, settings: Settings, case: Case, day: Sample, factor: float
) -> bool:
    samples = (case.variant(day, factor, seed) for seed in case.seeds)
    return all(evaluator.limit_ratio(sample, settings).limit_ratio <= 1 for sample in samples)
