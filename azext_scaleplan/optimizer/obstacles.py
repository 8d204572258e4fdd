"""When no settings meet the targets: what binds, the best there is, and what would be enough."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..analysis.ceilings import Ceilings
from ..analysis.evaluation import share_waiting
from ..analysis.prepared import PreparedScenario
from ..definition import prose
from ..definition.arm import MOST_REPLICAS, Json
from ..definition.changes import Changes
from ..definition.json_numbers import finite
from ..definition.model import SETTING_FLAGS
from ..definition.units import round_up, tidy
from .bisection import last_that_holds
from .cache import QUOTAS, SimulationCache
from .descent import safe_maximum
from .draft import Draft
from .evaluator import Evaluator, Miss
from .margins import NO_MARGIN
from .reasons import failing
from .settings import Settings
from .space import Space
from .tune_limits import cold_start_miss

_PINS = {**SETTING_FLAGS, "target": "--target", "activation": "--activation"}
# Starting from the minimum is preferred to being always on, unless it is this much worse.
_NEARLY_AS_GOOD = 1.1
_AS_GOOD = 1.01
_NOT_MANY_MORE = 1.5
_NO_LIMIT = 10**15


@dataclass(frozen=True)
class Infeasibility:
    settings: Settings
    # A clause that names what binds.
    obstacle: str
    reachable: Json
    enough: Json | None


def impasse_of(draft: Draft, evaluator: Evaluator, ceilings: Ceilings) -> Infeasibility:
    space = evaluator.trials.space
    settings, misses = _best_there_is(evaluator)
    worst = max(misses, key=lambda miss: miss.limit_ratio)
    reachable = _reachable(settings, misses, space)
    experiments = [_unlimited(prepared) for prepared in space.experiments]
    most = MOST_REPLICAS // space.definition.parallelism
    unpinned = Draft(space.definition, Changes(), draft.rule_index)
    free = Space.of(unpinned, experiments, most, may_lower_minimum=False, may_add_rules=False)
    pins = {name: space.options[name] for name in _PINS if draft.is_pinned(name)}
    pins.pop("maxReplicas", None)

    def judge_with(pinned: Json) -> Evaluator:
        return Evaluator(
            SimulationCache(replace(free, options={**free.options, **pinned})), NO_MARGIN
        )

    unbounded = judge_with(pins)
    if needed := _fewest_replicas(unbounded, settings.maxReplicas):
        obstacle, enough = _limits(needed, unbounded, draft, ceilings)
        if obstacle:
            return Infeasibility(settings, obstacle, reachable, enough)
    stated = {name: f"{_PINS[name]} {prose.number(values[0])}" for name, values in pins.items()}
    alone = [
        name
        for name in pins
        if _fewest_replicas(judge_with({it: pins[it] for it in pins if it != name}), most)
    ]
    if alone or (len(pins) > 1 and _fewest_replicas(judge_with({}), most)):
        flags = prose.listing([stated[name] for name in alone or pins], "or" if alone else "and")
        return Infeasibility(
            settings, f"the targets can be met only without {flags}", reachable, None
        )
    return Infeasibility(settings, _inherent(worst, draft, most), reachable, None)


def _best_there_is(evaluator: Evaluator) -> tuple[Settings, list[Miss]]:
    """The quickest settings, less whatever gains next to nothing."""
    space, top = evaluator.trials.space, safe_maximum(evaluator)

    def delay(settings: Settings) -> float:
        return max(evaluator.limit_ratio(sample, settings).delay for sample in evaluator.hard)

    best, limit = space.coldest(top), delay(space.warmest(top)) * _NEARLY_AS_GOOD
    if delay(best) > limit:
        counts = [count for count in space.options["maxReplicas"] if count <= top]
        too_few = last_that_holds(counts, 1, lambda it: delay(space.warmest(it)) > limit)
        best = space.warmest(counts[too_few + 1])
    limit = delay(best) * _AS_GOOD
    for name in ("cooldownPeriod", "pollingInterval", "target", "maxReplicas"):
        trial = best.but(**{name: min(getattr(space.present, name), space.highest(name))})
        if space.allows(trial) and trial.maxReplicas <= top and delay(trial) <= limit < math.inf:
            best = trial
    return best, evaluator.everywhere(best)


def _worst(misses: list[Miss], name: str) -> Miss | None:
    having = [miss for miss in misses if name in miss.score.values]
    return max(having, key=lambda miss: miss.score.values[name], default=None)


def _reachable(settings: Settings, misses: list[Miss], space: Space) -> Json:
    """The worst day and seed, so that a target of this much can be met."""
    wait, drain = _worst(misses, "maxWait"), _worst(misses, "drainWithin")
    clauses = []
    if drain:
        seconds = drain.score.values["drainWithin"]
        clears = "never clears" if seconds == math.inf else f"clears in {prose.duration(seconds)}"
        clauses.append(f"the {drain.sample.prepared.burst_noun} {clears}")
    if wait:
        prepared, seconds = wait.sample.prepared, wait.score.values["maxWait"]
        clauses.append(
            f"waits grow without end{wait.sample.where}"
            if seconds == math.inf
            else share_waiting(prepared.scenario.goals.percentile, prepared.noun, seconds)
            + wait.sample.where
        )
    count = prose.counted(settings.maxReplicas, space.definition.unit)
    how = f"up to {count}"
    if settings.minReplicas > space.lowest("minReplicas"):
        fixed = settings.minReplicas == settings.maxReplicas
        how = f"{count} always running" if fixed else f"{settings.minReplicas:,} to {count}"
    return {
        "waitSeconds": wait and finite(wait.score.values["maxWait"]),
        "drainSeconds": drain and finite(drain.score.values["drainWithin"]),
        "message": f"At best, with {how}, {prose.listing(clauses)}.",
    }


def _unlimited(prepared: PreparedScenario) -> PreparedScenario:
    """Calls are still counted, against limits that nothing reaches."""
    scenario, tariff = prepared.scenario, prepared.tariff
    quotas = scenario.quotas
    quotas = replace(
        quotas,
        tokens_per_minute=quotas.tokens_per_minute and _NO_LIMIT,
        requests_per_minute=quotas.requests_per_minute and _NO_LIMIT,
        max_in_flight=quotas.max_in_flight and _NO_LIMIT,
        cores=None,
        partitions=None,
    )
    profile = tariff.profile and replace(tariff.profile, most_nodes=None)
    return replace(
        prepared,
        scenario=replace(scenario, quotas=quotas),
        tariff=replace(tariff, profile=profile),
    )


def _fewest_replicas(evaluator: Evaluator, near: int) -> Settings | None:
    space = evaluator.trials.space
    warm = _fewest(evaluator, near, space.warmest)
    if not warm or space.highest("minReplicas") == space.lowest("minReplicas"):
        return warm
    cold = _fewest(evaluator, warm.maxReplicas, space.coldest)
    return cold if cold and cold.maxReplicas <= warm.maxReplicas * _NOT_MANY_MORE else warm


def _fewest(
    evaluator: Evaluator, near: int, settings_of: Callable[[float], Settings]
) -> Settings | None:
    space = evaluator.trials.space
    counts = range(max(1, space.lowest("minReplicas")), space.highest("maxReplicas") + 1)
    while counts and evaluator.passes(settings_of(counts[-1])):
        failing_to = last_that_holds(counts, near, lambda it: not evaluator.passes(settings_of(it)))
        counts = counts[failing_to + 1 :]
        if counts and evaluator.confirms(settings := settings_of(counts[0])):
            return settings
    return None


def _limits(
    needed: Settings, unbounded: Evaluator, draft: Draft, ceilings: Ceilings
) -> tuple[str | None, Json]:
    count, unit = needed.maxReplicas, draft.definition.unit
    misses = unbounded.everywhere(needed)
    limits: list[Json] = []
    takes = f"meeting the targets takes {prose.counted(count, unit)}"
    obstacles, fewest = [], count
    for ceiling in sorted(ceilings.each, key=lambda item: item.replicas):
        value = ceiling.needed_for(count)
        if peak := _worst(misses, ceiling.name):
            share = peak.sample.prepared.scenario.quotas.share_percent / 100
            value = max(
                value,
                peak.score.values[ceiling.name] / (1 if ceiling.name == "maxInFlight" else share),
            )
        if value > ceiling.given:
            limits.append({"name": ceiling.name, "flag": ceiling.flag, "value": _rounded_up(value)})
            over = f"{ceiling.label} allows {ceiling.replicas:,}"
            if ceiling.replicas >= count:
                over = f"the busiest minute is then over {ceiling.label}"
            obstacles.append(f"{takes}, but {over}")
            fewest = min(fewest, ceiling.replicas)
    pinned = draft.definition.require("maxReplicas")
    if draft.is_pinned("maxReplicas") and pinned < count:
        limits.append({"name": "maxReplicas", "flag": "--max-replicas", "value": count})
        obstacles.insert(
            0 if pinned < fewest else len(obstacles), f"{takes}, but --max-replicas is {pinned:,}"
        )
        fewest = min(fewest, pinned)
    concurrency = None
    if ceilings.concurrency and limits and not any(limit["name"] in QUOTAS for limit in limits):
        concurrency = round_up(count * ceilings.concurrency / fewest)
    raised = prose.listing([f"{it['flag']} {prose.number(it['value'])}" for it in limits] or [""])
    other = f", or a --concurrency of {concurrency or 0:,}" * bool(concurrency)
    enough = {
        "replicas": count,
        "limits": limits,
        "concurrency": concurrency,
        "message": f"It would be enough to have {raised}{other}.",
    }
    return next(iter(obstacles), None), enough


def _rounded_up(value: float) -> float:
    """To three digits."""
    step = 10 ** max(0, len(str(int(value))) - 3)
    return tidy(round_up(value / step) * step)


def _inherent(worst: Miss, draft: Draft, most: int) -> str:
    prepared = worst.sample.prepared
    scenario, definition = prepared.scenario, draft.definition
    if definition.is_job and worst.name == "maxWait":
        keenest = Draft(definition.assuming(pollingInterval=10), Changes(), draft.rule_index)
        if cause := cold_start_miss(keenest, scenario.worker, scenario.goals):
            return f"every execution of a job starts cold: {cause}; use an app"
    demand, limit = prepared.demand, scenario.goals.drain_within
    if worst.name == "drainWithin" and limit and max(pile.messages for pile in demand.piles) < most:
        starting = ", with an execution's start," * definition.is_job
        return (
            f"no count is enough: messages take {prose.duration(demand.processing_seconds)} on "
            f"average, and the slowest{starting} take longer than {prose.duration(limit)}"
        )
    return f"no count up to the platform limit of {most:,} is enough: {failing(worst)}"
