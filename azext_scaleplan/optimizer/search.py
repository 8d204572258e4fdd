"""Searches with the simulator for the cheapest settings that do no harm, and explains them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..analysis.prepared import PreparedScenario
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import UsageError
from ..simulation.cost import NOTABLY_MORE
from ..simulation.inputs import DAY_SECONDS
from . import tradeoffs
from .bisection import first_that_holds
from .descent import about_the_same, least_passing_maximum
from .evaluator import Evaluator
from .infeasibility import infeasibility_of, without_limits
from .knobs.knob import Knob
from .proposal import Headroom, Infeasibility, Proposal, Reason
from .samples import AS_GIVEN, Margin, Stress
from .selection import over_budget, past_the_ceiling, select
from .settings import USUAL_FACTOR, Settings
from .space import Space
from .training import TrainingSet
from .tuning import Tuning

# Two lines of a page.
_LONGEST_REASON = 140


def search(
    tuning: Tuning, loads: Sequence[PreparedScenario], allowance_seconds: float | None = None
) -> Proposal | Infeasibility:
    """With an allowance, the target is today's service: waits at most that much longer than now."""
    space = _space_of(tuning, loads, allowance_seconds)
    evaluator = Evaluator(space, allowance_seconds)
    usual = Margin.usual(loads, bare_threshold=tuning.permissions.flags_only)
    settings, training = select(space, evaluator, usual)
    if settings is None:
        refused = training
        settings, training = past_the_ceiling(space, evaluator, usual)
        if settings is None:
            return infeasibility_of(space, refused)
    definition, reasons = space.definition_of(settings), list(_reasons(space, training, settings))
    for cost, limit in over_budget(evaluator, settings):
        cost_text, limit_text = (_money(space, amount) for amount in (cost, limit))
        obstacle = (
            f"the cheapest settings found that meet the other targets cost {cost_text} a month, "
            f"but --max-monthly-cost is {limit_text}"
        )
        return Infeasibility(definition, [prose.sentence(obstacle)], reasons)
    opportunities = tradeoffs.opportunities_of(space, training, settings)
    if evaluator.aims_at_todays_service:
        opportunities += tradeoffs.longer_waits(space, training, settings)
    # Today's service is whatever the present settings give, so they have no headroom to it.
    is_its_own_target = evaluator.aims_at_todays_service and settings == space.present
    headroom = None if is_its_own_target else tradeoffs.headroom_of(training, settings)
    return Proposal(
        definition=definition,
        reasons=reasons,
        assumptions=list(_assumptions(space, training, settings)),
        opportunities=opportunities,
        warning=_narrowed(space, training, settings, headroom),
        headroom=headroom,
        left_waiting=space.activation.left_waiting(settings),
        alternatives=tradeoffs.alternatives_to(space, evaluator, settings),
        too_little_data=any(map(_too_little_data, loads)),
    )


def _space_of(tuning: Tuning, loads: Sequence[PreparedScenario], allowance: float | None) -> Space:
    for load in loads:
        if not load.demand.expected_messages:
            subject = f"Load {load.scenario.name!r}" if load.scenario.name else "The load"
            raise UsageError(f"{subject} has no messages, so there is nothing to search on.")
    return Space(replace(tuning, present_target_passes=allowance is not None), loads)


def least_maximum(
    tuning: Tuning, loads: Sequence[PreparedScenario], allowance_seconds: float | None = None
) -> int | None:
    """Return the fewest replicas that pass with the margin and few kept warm, quotas aside."""
    space = without_limits(_space_of(tuning, loads, allowance_seconds))
    margin = Margin.usual(space.loads, bare_threshold=False)
    training = TrainingSet.of(Evaluator(space, allowance_seconds), margin, minds_harm=False)
    while True:
        training, top = training.attainable(space, int(space.maximum.values[-1]))
        if top is None:
            return None

        def passes(count: int, training: TrainingSet = training, top: int = top) -> bool:
            return training.passes(space.most_responsive(count, top))

        counts = range(int(space.minimum.values[0]), int(space.minimum.values[-1]) + 1)
        minimum = first_that_holds(counts, 0, passes)
        responsive = space.most_responsive(counts[0] if minimum is None else minimum, top)
        found = least_passing_maximum(training, responsive, lowest=1)
        if found.settings or found.training == training:
            return found.settings.max_replicas if found.settings else None
        training = found.training


def safeguarded(proposal: Proposal, tuning: Tuning, loads: Sequence[PreparedScenario]) -> Proposal:
    """Mend what a load shows to be wrong with settings that are right on average.

    The maximum comes down if calls are throttled, and the grace period goes up if work is killed.
    """
    space = Space(replace(tuning, definition=proposal.definition), loads)
    evaluator, settings = Evaluator(space), space.present
    training = TrainingSet.of(evaluator, Margin())
    training = training.including([*training.samples, *training.wholes])
    safe = training.safe_maximum(space, settings.max_replicas)[0]
    settings = replace(settings, max_replicas=max(safe, settings.min_replicas))

    def killed(trial: Settings) -> int:
        return sum(evaluator.score(whole, trial).interrupted for whole in training.wholes)

    trials = [space.grace.with_value(settings, seconds) for seconds in space.grace.values]
    settings = next((trial for trial in trials if not killed(trial)), None) or min(
        trials, key=killed
    )
    reasons = [
        reason._replace(text=prose.sentence(reason.text))
        for knob in (space.maximum, space.grace)
        if knob.differs(settings)
        for reason in knob.explain(settings)
    ]
    return replace(
        proposal, definition=space.definition_of(settings), reasons=[*proposal.reasons, *reasons]
    )


def _money(space: Space, amount: float) -> str:
    return prose.money(amount, space.loads[0].tariff.prices.currency)


def _reasons(space: Space, training: TrainingSet, settings: Settings) -> Iterator[Reason]:
    """Yield a reason for each change, with what it saves once those before it are made."""
    evaluator, before = training.evaluator, space.present
    # Warm replicas come first, since the other changes are made on the strength of them.
    first: list[Knob] = [space.maximum, space.schedule]
    if settings.min_replicas > before.min_replicas:
        first.append(space.minimum)
    for knob in dict.fromkeys(it for it in (*first, *space.knobs) if it.differs(settings)):
        after, saving = knob.copy(settings, before), None
        if evaluator.is_priced and evaluator.recurs and knob not in (space.maximum, space.grace):
            then, now = (evaluator.price(_ordered(it), high_case=False) for it in (before, after))
            saving = then.billed - now.billed
        for reason in knob.explain(settings):
            text = _with_evidence(reason.text, knob, space, training, settings)
            yield reason._replace(text=prose.sentence(text), saving=saving)
            saving = None
        before = after
    yield from _kept(space, settings)


def _ordered(settings: Settings) -> Settings:
    return replace(settings, min_replicas=min(settings.min_replicas, settings.max_replicas))


def _with_evidence(
    meaning: str, knob: Knob, space: Space, training: TrainingSet, settings: Settings
) -> str:
    """Add what would go wrong with this one setting as it is now, if anything would."""
    undone, shown = knob.copy(knob.present, settings), knob.shown(knob.present)
    if not shown or not undone.min_replicas <= undone.max_replicas <= settings.max_replicas:
        return meaning
    clause = (
        _cost_of_idle_connections(space, training, undone, settings)
        if knob is space.target
        else None
    )
    if not clause and (miss := training.miss(undone)):
        clause = miss.clause
    if not clause:
        return meaning
    evidence = f"at {shown}, {clause}"
    return f"{meaning}; {evidence}" if len(meaning + evidence) < _LONGEST_REASON - 2 else evidence


def _cost_of_idle_connections(
    space: Space, training: TrainingSet, undone: Settings, settings: Settings
) -> str | None:
    """Return a clause for what the present target costs beyond what the summary shows."""
    evaluator = training.evaluator
    if not (space.loads[0].takes_traffic and evaluator.is_priced and evaluator.recurs):
        return None
    low, high = (evaluator.price(undone, high_case=it).billed for it in (False, True))
    if high <= about_the_same(low) or high <= (then := evaluator.price(settings).billed):
        return None
    return f"idle connections could add about {_money(space, high - max(low, then))} a month"


def _kept(space: Space, settings: Settings) -> Iterator[Reason]:
    tuning, ceiling = space.tuning, space.tuning.ceilings.tightest
    if not space.maximum.differs(settings) and "maxReplicas" not in tuning.pinned:
        yield Reason(
            "maxReplicas", f"It is enough, and {ceiling.label} allows {ceiling.replicas:,}."
        )
    can_sleep = (
        tuning.rule and not tuning.rule.scaler.takes_traffic and space.minimum.sleeps(settings)
    )
    for knob in (space.target, space.activation) if can_sleep else (space.target,):
        if tuning.rule and knob.name not in tuning.pinned and (why := tuning.why_fixed(knob.name)):
            yield Reason(knob.name, why)


def _given_up(training: TrainingSet) -> list[Stress]:
    """Return the widest level of each kind of stress that is not met."""
    widest = {stress.kind: stress for stress in reversed(training.margin.given_up)}
    return list(widest.values())


def _narrowed(
    space: Space, training: TrainingSet, settings: Settings, headroom: Headroom | None
) -> str | None:
    """Return a sentence for a limit that leaves no room for the margin."""
    kept = {stress.kind: stress.size for stress in training.margin.stresses}
    lacking = [
        stress
        for stress in _given_up(training)
        if stress.kind != "lighter" and kept.get(stress.kind, 1) < min(stress.size, USUAL_FACTOR)
    ]
    if not lacking:
        return None
    ceiling, goals = space.tuning.ceilings.tightest, space.loads[0].scenario.goals
    cause = "The targets leave"
    if training.peak(settings) >= settings.max_replicas:
        cause = f"The maximum of {settings.max_replicas:,} leaves"
        if (
            settings.max_replicas >= ceiling.replicas
            or settings.max_replicas < space.present.max_replicas
        ):
            cause = f"{prose.sentence(ceiling.label)[:-1]} leaves"
    elif goals.max_monthly_cost is not None:
        cause = "--max-monthly-cost leaves"
    # The margin asks for more than a bare pass, which is all that the headroom does.
    passed = (
        {"larger": headroom.load_factor, "slower": headroom.processing_factor} if headroom else {}
    )
    missed = [it for it in lacking if passed.get(str(it.kind), 1) < it.size]
    words = prose.listing((it.words for it in missed or lacking), "or")
    return f"{cause} {'no' if missed else 'little'} room for {words}."


def _assumptions(space: Space, training: TrainingSet, settings: Settings) -> Iterator[Assumption]:
    evaluator, load = training.evaluator, space.loads[0]
    yield from space.tuning.about_raised_maximum(space.definition_of(settings), load.tariff)
    tried = [stress.words for stress in training.margin.stresses] or [AS_GIVEN.words]
    yield Assumption(
        "margin", f"The settings pass each day of the load, and with {prose.listing(tried, 'or')}."
    )
    kept = training.margin.stresses
    if lost := [it for it in _given_up(training) if it.kind == "lighter" and it not in kept]:
        message = f"It may miss with {lost[0].words}."
        yield Assumption("margin-narrowed", message, "--min-replicas", important=True)
    if any(it.varied for it in training.margin.given_up) and not any(it.varied for it in kept):
        message = "It may miss, or lose work, if processing times vary as much as their mean."
        yield Assumption("margin-narrowed", message, "--processing-cv", important=True)
    if evaluator.is_priced and evaluator.recurs and settings.min_replicas:
        bill = evaluator.bill(settings)
        unmeasured = load.scenario.worker.gets_idle_rate is None
        if unmeasured and bill.without_idle_rate > NOTABLY_MORE * bill.billed:
            high, low = (_money(space, it) for it in (bill.without_idle_rate, bill.billed))
            message = (
                f"If idle replicas do not get the idle rate, it costs {high} a month, not {low}."
            )
            yield Assumption("idle-rate", message, "--min-replicas", important=True)
    if left := space.activation.left_waiting(settings):
        yield Assumption("left-waiting", left.message, "--activation", important=not left.seconds)
    if space.grace.differs(settings):
        message = "The worker stops taking messages on SIGTERM, and finishes those that it has."
        yield Assumption("finishes-on-sigterm", message, "--grace-period")
    for short in filter(_too_little_data, space.loads):
        message = (
            f"{prose.duration(short.demand.span_seconds)} of load is too little to show how days "
            "differ, so other days may miss; a week or more is safer."
        )
        yield Assumption("too-little-data", message, "--load, --history", important=True)


def _too_little_data(load: PreparedScenario) -> bool:
    return bool(load.demand.recorded) and load.demand.span_seconds < 6.5 * DAY_SECONDS
