"""Runs the search, and puts what it found in the draft and the result."""

from collections.abc import Sequence
from typing import NamedTuple

from ..analysis.ceilings import Ceilings
from ..analysis.prepared import PreparedScenario
from ..definition import prose
from ..definition.arm import Json
from ..definition.assumptions import Assumption
from ..definition.errors import UsageError
from .activation import bounds_of
from .alternatives import alternatives_to
from .cache import SimulationCache
from .choice import Choice, choose
from .descent import safe_maximum
from .draft import Draft
from .evaluator import Evaluator, Miss
from .headroom import headroom_of
from .margins import NO_MARGIN
from .obstacles import impasse_of
from .reasons import failing, give_reasons, left_waiting
from .settings import Settings
from .space import Space


class Permits(NamedTuple):
    lower_minimum: bool = False
    new_rules: bool = False


class Found(NamedTuple):
    # Keys of the result, and sentences for its summary.
    keys: Json
    sentences: list[str]
    # How the present settings fail, in case what-if passes them.
    weakness: str | None = None


def search(
    draft: Draft,
    experiments: Sequence[PreparedScenario],
    ceilings: Ceilings,
    permits: Permits,
    assumptions: list[Assumption],
) -> Found:
    for prepared in experiments:
        if not prepared.demand.expected_messages:
            name = prepared.scenario.name
            raise UsageError(
                f"{f'Load {name!r}' if name else 'The load'} is empty, so it settles nothing."
            )
    space = Space.of(draft, experiments, ceilings.tightest.replicas, *permits)
    trials = SimulationCache(space)
    choice = choose(trials, ceilings.tightest.is_stated)
    caveats = list(dict.fromkeys(filter(None, (case.caveat for case in trials.cases))))
    if (settings := choice.settings) is None:
        impasse = impasse_of(draft, choice.evaluator, ceilings)
        draft.block(impasse.obstacle)
        draft.definition = space.definition_of(impasse.settings)
        for name, value in impasse.settings._asdict().items():
            if value != getattr(space.present, name):
                draft.keep(name, "It comes closest to the targets.")
        told = [part["message"] for part in (impasse.reachable, impasse.enough) if part]
        return Found({"reachable": impasse.reachable, "enough": impasse.enough}, told)
    give_reasons(draft, settings, choice.evaluator, ceilings, permits.lower_minimum)
    draft.definition = space.definition_of(settings)
    _note_margin(choice, assumptions)
    _note_short_stream(settings, space, assumptions)
    for caveat in caveats:
        assumptions.append(Assumption("too-little-data", caveat, "--load, --history"))
    for cost, limit in trials.over_budget(settings)[:1]:
        draft.block(_too_dear(cost, limit, experiments[0].tariff.prices.currency))
    keys: Json = {
        "headroom": headroom_of(settings, choice.evaluator),
        "leftWaiting": left_waiting(settings, space),
        "alternatives": alternatives_to(settings, trials),
        "tooLittleData": bool(caveats),
    }
    told = [keys[key]["message"] for key in ("headroom", "leftWaiting") if keys[key]]
    if choice.forgone is not None:
        told.insert(0, _no_change(choice.forgone, trials))
    return Found(keys, [] if draft.obstacles else told + caveats, _weakness(choice.weakness))


def keep_within_quotas(draft: Draft, experiments: Sequence[PreparedScenario]) -> None:
    """Lowers a maximum that is right on average, if the load then has calls throttled."""
    maximum = draft.definition.require("maxReplicas")
    space = Space.of(draft, experiments, maximum, *Permits())
    evaluator = Evaluator(SimulationCache(space), NO_MARGIN)
    evaluator.hard.append(evaluator.trials.cases[0].whole)
    if not draft.is_pinned("maxReplicas") and evaluator.nears_a_quota(space.present):
        if (safe := safe_maximum(evaluator)) < maximum:
            draft.set(
                "maxReplicas",
                safe,
                f"Processing times vary, so with {maximum:,} the busiest minute breaks the quota.",
            )


def _note_margin(choice: Choice, assumptions: list[Assumption]) -> None:
    growth = choice.evaluator.margin.growth
    more = f", and with {growth - 1:.0%} more load" * (growth > 1)
    assumptions.append(
        Assumption(
            "margin", f"The settings must pass every day of the load, on several seeds{more}."
        )
    )
    if choice.evaluator.trials.is_spent:
        assumptions.append(
            Assumption(
                "search-cut-short",
                "The load is large, so the search was cut short: the settings pass, but others may "
                "cost less.",
                "--duration, --load",
            )
        )


def _note_short_stream(settings: Settings, space: Space, assumptions: list[Assumption]) -> None:
    in_time, strandable = bounds_of(space.lulls, settings)
    if space.is_free("activation") and strandable < in_time and not space.keeps_top:
        assumptions.append(
            Assumption(
                "short-stream",
                "What is under the activation threshold when the stream ends is never done, so a "
                f"stream this short allows a threshold of {strandable:,}, and a longer one up to "
                f"{in_time:,}.",
                "--duration",
            )
        )


def _weakness(miss: Miss | None) -> str | None:
    if miss is None:
        return None
    return failing(miss) + " on another seed" * (not miss.sample.day and not miss.sample.is_whole)


def _too_dear(cost: float, limit: float, currency: str) -> str:
    return (
        "the cheapest settings found that meet the other targets cost "
        f"{prose.money(cost, currency)} a month, but --max-monthly-cost is "
        f"{prose.money(limit, currency)}"
    )


def _no_change(saving: float, trials: SimulationCache) -> str:
    present = trials.space.present
    share = saving / (trials.cost(present) or 1)
    cost = trials.bill(present)
    if share < 0.005:
        return "Other safe settings would save next to nothing."
    currency = trials.cases[0].prepared.tariff.prices.currency
    amount = f"{share:.0%}" if cost is None else prose.money(share * cost, currency)
    return f"The cheapest safe settings would save only about {amount}."
