"""When no settings meet the targets: what binds, the best there is, and what would be enough."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ..analysis.ceilings import Ceiling
from ..analysis.prepared import PreparedScenario
from ..analysis.targets import share_waiting
from ..definition import prose
from ..definition.arm import MOST_REPLICAS
from ..definition.units import round_up, tidy
from .bisection import first_that_holds
from .descent import least_passing_maximum
from .evaluator import PROVIDER_LIMITS, Evaluator, Miss, Score
from .proposal import Enough, Infeasibility, RaisedLimit, Reachable
from .samples import Margin, Sample
from .settings import Settings
from .space import Space
from .training import TrainingSet
from .tuning import FLAGS, SettingName, Tuning

# Starting from the minimum is preferred to being always on, unless it is this much worse.
_NEARLY_AS_GOOD = 1.1
# A present setting is kept if a change gains less than this.
_AS_GOOD = 1.01
# A quota that lets the app start from its minimum is asked for, unless it is this much larger.
_NOT_MANY_MORE = 1.5
_NO_LIMIT = 10**15
_OVER_ANY_MAXIMUM = (
    "calls are throttled at any maximum that meets the targets; raise the quota, or accept some "
    "429s with --max-throttled"
)


def infeasibility_of(space: Space, training: TrainingSet) -> Infeasibility:
    training = replace(training.with_margin(Margin()), minds_harm=False)
    closest = _closest(space, training)
    scores = _scores(training, closest)
    obstacle, enough = _obstacle(space, training, closest)
    return Infeasibility(
        definition=space.definition_of(closest),
        obstacles=[prose.sentence(obstacle)],
        reasons=[
            reason._replace(text="It comes closest to the targets.")
            for knob in space.knobs
            if knob.differs(closest)
            for reason in knob.explain(closest)
        ],
        reachable=_reachable(space, closest, scores),
        enough=enough,
    )


def _scores(training: TrainingSet, settings: Settings) -> list[tuple[Sample, Score]]:
    samples = dict.fromkeys([*training.hard, *training.samples, *training.wholes])
    return [(sample, training.evaluator.score(sample, settings)) for sample in samples]


def _closest(space: Space, training: TrainingSet) -> Settings:
    """Return the quickest settings, less whatever gains next to nothing."""
    top = training.safe_maximum(space, int(space.maximum.values[-1]))[0]

    def delay(settings: Settings) -> float:
        return max(training.evaluator.score(sample, settings).delay for sample in training.hard)

    best = space.with_lowest_minimum(top)
    limit = max(1, delay(space.with_highest_minimum(top)) * _NEARLY_AS_GOOD)
    if delay(best) > limit:
        counts = range(max(1, best.min_replicas), top + 1)
        count = first_that_holds(
            counts, 1, lambda it: delay(space.most_responsive(it, top)) <= limit
        )
        best = space.most_responsive(count or top, top)
    limit = max(1, delay(best) * _AS_GOOD)
    for knob in (space.grace, space.cooldown, space.polling, space.target, space.maximum):
        trial = knob.copy(space.present, best)
        if trial.min_replicas <= trial.max_replicas <= top and delay(trial) <= limit:
            # Where the work is never done all settings look as good, but more replicas do help.
            is_needed = knob is space.maximum and training.peak(best) > trial.max_replicas
            if limit < math.inf or not is_needed:
                best = trial
    return best


def _worst(scores: Sequence[tuple[Sample, Score]], name: str) -> tuple[Sample, float] | None:
    values = [(sample, it.targets[name].value) for sample, it in scores if name in it.targets]
    return max(values, key=lambda pair: pair[1], default=None)


def _reachable(
    space: Space, settings: Settings, scores: Sequence[tuple[Sample, Score]]
) -> Reachable:
    """Return the figures of the worst day and seed, so that a target of this much can be met."""
    wait, drain, clauses = _worst(scores, "maxWait"), _worst(scores, "drainWithin"), []
    if drain:
        sample, seconds = drain
        clears = "never clears" if seconds == math.inf else f"clears in {prose.duration(seconds)}"
        clauses.append(f"the {sample.prepared.burst_noun} {clears}")
    if wait:
        sample, seconds = wait
        text = "waits grow without end"
        if seconds < math.inf:
            percentile = sample.prepared.scenario.goals.percentile
            text = share_waiting(percentile, sample.prepared.noun, seconds)
        clauses.append(text + sample.where)
    count = prose.counted(settings.max_replicas, space.tuning.definition.unit)
    how = f"up to {count}"
    if settings.min_replicas > space.minimum.values[0]:
        fixed = settings.min_replicas == settings.max_replicas
        how = f"{count} always running" if fixed else f"{settings.min_replicas:,} to {count}"
    return Reachable(
        wait_seconds=wait[1] if wait else None,
        drain_seconds=drain[1] if drain else None,
        message=f"At best, with {how}, {prose.listing(clauses)}.",
    )


def without_limits(space: Space, *unpinned: SettingName) -> Space:
    """Return the space with no ceiling but the platform's. Calls are still counted."""
    tuning = space.tuning
    platform = [ceiling for ceiling in tuning.ceilings.each if ceiling.name == "platform"]
    free = replace(
        tuning,
        ceilings=replace(tuning.ceilings, each=platform),
        pinned=tuning.pinned - {"maxReplicas", *unpinned},
    )
    return Space(free, [_unlimited(load) for load in space.loads])


def _unlimited(load: PreparedScenario) -> PreparedScenario:
    scenario, tariff, quotas = load.scenario, load.tariff, load.scenario.quotas
    quotas = replace(
        quotas,
        tokens_per_minute=quotas.tokens_per_minute and _NO_LIMIT,
        requests_per_minute=quotas.requests_per_minute and _NO_LIMIT,
        max_in_flight=quotas.max_in_flight and _NO_LIMIT,
        cores=None,
        partitions=None,
    )
    tariff = replace(tariff, profile=tariff.profile and replace(tariff.profile, most_nodes=None))
    return replace(load, scenario=replace(scenario, quotas=quotas), tariff=tariff)


def _fewest_replicas(space: Space) -> tuple[Settings, TrainingSet] | None:
    """Return the settings that pass the loads as given with the lowest maximum."""
    training = TrainingSet.of(Evaluator(space), Margin(), minds_harm=False)
    top = int(space.maximum.values[-1])
    counts = range(max(1, int(space.minimum.values[0])), top + 1)
    warm = None
    while not warm and training.passes(space.with_highest_minimum(top)):

        def passes(count: int, training: TrainingSet = training) -> bool:
            return training.passes(space.with_highest_minimum(count))

        trial = space.with_highest_minimum(first_that_holds(counts, 4, passes) or top)
        training = training.including(failures := training.failures(trial))
        warm = None if failures else trial
    if not warm:
        return None
    roomy = space.with_lowest_minimum(min(top, round(warm.max_replicas * _NOT_MANY_MORE)))
    cold = least_passing_maximum(training, roomy, warm.max_replicas)
    return cold.settings or warm, training


def _obstacle(space: Space, training: TrainingSet, closest: Settings) -> tuple[str, Enough | None]:
    tuning = space.tuning
    if needed := _fewest_replicas(without_limits(space)):
        if found := _binding_limits(tuning, *needed):
            return found
        if space.loads[0].scenario.quotas.rate_limits.are_set:
            return _OVER_ANY_MAXIMUM, None
    pins = [it for it in space.numbers if it.name in tuning.pinned and it is not space.maximum]
    stated = {it.name: f"{FLAGS[it.name]} {prose.number(it.now)}" for it in pins}
    alone = [
        stated[name]
        for name in stated
        if not needed and _fewest_replicas(without_limits(space, name))
    ]
    if alone:
        return f"the targets can be met only without {prose.listing(alone, 'or')}", None
    if not needed and len(pins) > 1 and _fewest_replicas(without_limits(space, *stated)):
        return f"the targets can be met only without {prose.listing(stated.values())}", None
    if tuning.permissions.flags_only and not needed:
        freely = space.permitting(replace(tuning.permissions, flags_only=False))
        if _fewest_replicas(without_limits(freely)):
            return "the targets can be met only without --flags-only", None
    misses = (training.evaluator.miss(sample, closest) for sample, _ in _scores(training, closest))
    return _inherent(
        space, max(filter(None, misses), key=lambda it: it.score.delay, default=None)
    ), None


def _binding_limits(
    tuning: Tuning, needed: Settings, unbounded: TrainingSet
) -> tuple[str, Enough] | None:
    ceilings, count = tuning.ceilings, needed.max_replicas
    scores = _scores(unbounded, needed)
    binding: list[tuple[int, RaisedLimit, str]] = []
    for ceiling in ceilings.each:
        if (value := _needed_value(ceiling, count, scores)) > ceiling.given:
            over = f"{ceiling.label} allows {ceiling.replicas:,}"
            if ceiling.replicas >= count:
                over = f"their calls are then over {ceiling.label}"
            limit = RaisedLimit(ceiling.name, ceiling.flag, _rounded_up(value))
            binding.append((ceiling.replicas, limit, over))
    pinned = tuning.definition.require("maxReplicas")
    if "maxReplicas" in tuning.pinned and pinned < count:
        limit = RaisedLimit("maxReplicas", "--max-replicas", count)
        binding.append((pinned, limit, f"--max-replicas is {pinned:,}"))
    if not binding:
        return None
    binding.sort(key=lambda item: item[0])
    limits = [limit for _, limit, _ in binding]
    fewest, _, over = binding[0]
    remedy = prose.listing(f"{it.flag or 'a maximum of'} {prose.number(it.value)}" for it in limits)
    concurrency = None
    counts_calls = any(limit.name in (*PROVIDER_LIMITS, "share") for limit in limits)
    if ceilings.concurrency and not counts_calls:
        concurrency = round_up(count * ceilings.concurrency / fewest)
        remedy += f", or a --concurrency of {concurrency:,}"
    takes = f"meeting the targets takes {prose.counted(count, tuning.definition.unit)}"
    enough = Enough(count, limits, concurrency, f"It would be enough to have {remedy}.")
    return f"{takes}, but {over}", enough


def _needed_value(ceiling: Ceiling, count: int, scores: Sequence[tuple[Sample, Score]]) -> float:
    """Return the value of the ceiling's flag that allows the count, and the calls that it made."""
    if not (peak := _worst(scores, ceiling.name)):
        return ceiling.needed_for(count)
    sample, value = peak
    share = (
        1 if ceiling.name == "maxInFlight" else sample.prepared.scenario.quotas.share_percent / 100
    )
    return max(ceiling.needed_for(count), value / share)


def _rounded_up(value: float) -> float:
    """Return the value rounded up to three digits."""
    step = 10 ** max(0, len(str(int(value))) - 3)
    return tidy(round_up(value / step) * step)


def _inherent(space: Space, worst: Miss | None) -> str:
    """Return what stands in the way whatever the limits are."""
    if not worst:
        return "no settings that were tried pass on every day and seed"
    load, is_job = worst.sample.prepared, space.tuning.definition.is_job
    scenario, demand = load.scenario, load.demand
    if is_job and worst.score.interrupted:
        return (
            f"the replica timeout of {prose.duration(space.present.grace_seconds)} kills "
            f"{prose.counted(worst.score.interrupted, 'messages')} before they are done, whatever "
            "the scale settings; raise it with --replica-timeout"
        )
    if worst.name in PROVIDER_LIMITS:
        return _OVER_ANY_MAXIMUM
    if is_job and worst.name in ("late", "maxWait"):
        polling = int(space.polling.values[0])
        if cause := space.tuning.slow_cold_start(scenario.worker, scenario.goals, polling):
            return f"every execution of a job starts cold: {cause}; use an app"
    most, limit = MOST_REPLICAS // load.definition.parallelism, scenario.goals.drain_within
    if (
        worst.name == "drainWithin"
        and limit
        and max(it.messages for it in demand.all_bursts) < most
    ):
        starting = ", with an execution's start," if is_job else ""
        return (
            f"no count is enough: messages take {prose.duration(demand.processing_seconds)} on "
            f"average, and the slowest{starting} take longer than {prose.duration(limit)}"
        )
    return f"no count up to the platform limit of {most:,} is enough: {worst.clause}"
