"""How much more load the proposed settings can take."""

from functools import partial

from ...definition import prose
from ...definition.arm import Json
from ...definition.units import tidy
from .bisection import last_that_holds
from .judge import Judge
from .margins import NO_MARGIN
from .pieces import Case, Piece
from .settings import Settings

_FACTORS = (1, 1.05, 1.1, 1.15, 1.2, 1.25, 1.3, 1.4, 1.5, 1.75, 2, 2.5, 3, 4, 5, 7, 10)
_MOST_JOB_MESSAGES = 1_000_000


def headroom_of(settings: Settings, judge: Judge) -> Json:
    trials = judge.trials
    plain, factors = Judge(trials, NO_MARGIN), list(_FACTORS)
    if trials.space.definition.is_job:
        most = max(case.days[0].experiment.demand.expected_messages for case in trials.cases)
        factors = [
            it for it in factors if it <= judge.margin.growth or it * most <= _MOST_JOB_MESSAGES
        ]
    top = factors[-1]

    days = [(case, day) for case in trials.cases for day in case.days]
    hard, near = {piece.day for piece in judge.hard}, judge.margin.growth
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


def _holds(judge: Judge, settings: Settings, case: Case, day: Piece, factor: float) -> bool:
    pieces = (case.variant(day, factor, seed) for seed in case.seeds)
    return all(judge.strain(piece, settings).strain <= 1 for piece in pieces)
