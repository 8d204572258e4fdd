"""Why each setting is as proposed: what it means for the load, and what the present one does."""

import math

from ..analysis.ceilings import Ceilings
from ..definition import prose
from ..definition.arm import Json
from ..definition.json_numbers import finite
from ..definition.units import tidy
from .activation import bounds_of
from .choice import ROOM_OVER_PEAK
from .draft import Draft
from .evaluator import Evaluator, Miss
from .polish import WORTH_A_CHANGE
from .settings import Settings
from .space import Space
from .sweep import PERIODS, sweep_name
from .tune_rule import activation_obstacle

_IN_SECONDS = ("cooldownPeriod", "pollingInterval")
# An amount is the one that what-if gives, which takes a run of the whole load.
_MOST_EFFORT_TO_BILL = 200_000
_QUOTA_LABELS = {
    "tokensPerMinute": "the token quota",
    "requestsPerMinute": "the request quota",
    "maxInFlight": "the limit on calls in flight",
}


def give_reasons(
    draft: Draft, settings: Settings, evaluator: Evaluator, ceilings: Ceilings, may_lower: bool
) -> None:
    space = evaluator.trials.space
    for name, value in settings._asdict().items():
        if name == "sweep" or draft.is_pinned(name):
            continue
        if value != getattr(space.present, name):
            draft.keep(name, prose.sentence(_why_changed(name, settings, evaluator, ceilings)))
        elif reason := _why_kept(name, settings, evaluator, ceilings, may_lower):
            draft.keep(name, reason)
    if settings.sweep:
        draft.keep(
            f"rule {sweep_name(space.definition)}",
            f"It wakes the app every {prose.duration(settings.sweep * 60)} for the messages under "
            "the threshold, and those wakings are in the cost.",
        )


def left_waiting(settings: Settings, space: Space) -> Json | None:
    """What the activation threshold can hold back if arrivals stop, and for how long."""
    if not (space.rule and settings.activation and space.sleeps(settings)):
        return None
    seconds = max(lull.longest_wait(settings) for lull in space.lulls)
    until = "until more come" if seconds == math.inf else f"for up to {prose.duration(seconds)}"
    amount = space.rule.amount(settings.activation)
    return {
        "messages": tidy(settings.activation),
        "seconds": finite(round(seconds, 3)),
        "message": f"If arrivals stop, {amount} can be left waiting {until}.",
    }


def failing(miss: Miss) -> str:
    """Such as "8% of messages would be late on day 3"."""
    prepared, values = miss.sample.prepared, miss.score.values
    noun = prepared.noun
    if miss.name == "maxWait":
        share = f"{prose.number(float(f'{miss.score.late_share * 100:.2g}'))}%"
        text = f"{share} of {noun} would be late"
        if miss.score.is_outrun:
            text = f"{noun} would come faster than they are done"
    elif miss.name == "drainWithin":
        seconds = values[miss.name]
        takes = "never clear" if seconds == math.inf else f"take {prose.duration(seconds)}"
        text = f"the {prepared.burst_noun} would {takes}"
    elif miss.name in _QUOTA_LABELS:
        text = f"the peak would be {miss.score.used[miss.name]:.0%} of {_QUOTA_LABELS[miss.name]}"
    elif miss.name == "stops":
        text = "it would stop in the middle of its work"
    elif miss.name == "quietHours":
        text = f"{noun} would be late in the quietest hours"
    else:
        text = f"the slowest {noun} would wait far past the target"
    return text + miss.sample.where


def _why_changed(name: str, settings: Settings, evaluator: Evaluator, ceilings: Ceilings) -> str:
    trials, ceiling = evaluator.trials, ceilings.tightest
    space, old = trials.space, getattr(trials.space.present, name)
    if name == "maxReplicas" and old > settings.maxReplicas == ceiling.replicas:
        return f"{ceiling.label} allows {ceiling.replicas:,}: {_clause(ceiling.reason)}"
    if name == "maxReplicas" and old > ceiling.replicas:
        old = ceiling.replicas
    text, before = _meaning(name, settings, evaluator, ceilings), settings.but(**{name: old})
    at = f"at {prose.duration(old) if name in _IN_SECONDS else prose.number(old)}"
    if before.minReplicas <= before.maxReplicas:
        if miss := evaluator.miss(before):
            text += f"; {at}, {failing(miss)}"
        elif dearer := _dearer(before, settings, evaluator):
            text += f"; {at} it would cost {dearer}"
        elif name == "target" and old > settings.target:
            text += f"; {at}, a larger load would wait too long before it scaled out"
        elif name == "activation" and old > settings.activation:
            text += f"; {at}, a message could wait too long for others to wake the app"
        elif space.sleeps(before) and not space.has_a_safe_threshold(before):
            text += f"; {at}, the activation threshold would have to be lower"
    if name == "activation" and (left := left_waiting(settings, space)):
        text += f", but {_clause(left['message'])}"
    return text


def _clause(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:].removesuffix(".")


def _dearer(before: Settings, settings: Settings, evaluator: Evaluator) -> str | None:
    trials = evaluator.trials
    extra = trials.cost(before) / (trials.cost(settings) or math.inf) - 1
    bill = trials.bill(settings) if trials.recurs else None
    if bill is None or trials.whole_effort > _MOST_EFFORT_TO_BILL:
        sampled = " on a sample of the load" * (bill is not None)
        return f"about {extra:.0%} more{sampled}" if extra >= WORTH_A_CHANGE else None
    amount = (trials.bill(before) or 0) - bill
    if amount <= WORTH_A_CHANGE * bill:
        return "about the same" if extra >= WORTH_A_CHANGE else None
    currency = trials.cases[0].prepared.tariff.prices.currency
    return f"about {prose.money(amount, currency)} more a month"


def _meaning(name: str, settings: Settings, evaluator: Evaluator, ceilings: Ceilings) -> str:
    space = evaluator.trials.space
    unit, value = space.definition.unit, getattr(settings, name)
    subject = "the job" if space.definition.is_job else "the app"
    if name == "target":
        return _target_meaning(value, space)
    if name == "minReplicas" and value:
        once = not evaluator.trials.recurs
        return f"it keeps {prose.counted(value, unit)} warm" + ", and billed, afterwards too" * once
    if name == "minReplicas":
        return f"{subject} may sleep"
    if name == "cooldownPeriod":
        return f"the app stops {prose.duration(value)} after it was last needed"
    if name == "pollingInterval":
        return f"{subject} looks for work every {prose.duration(value)}"
    if name == "activation":
        return _activation_meaning(settings, space)
    if space.keeps_top and value == ceilings.tightest.replicas:
        return f"it leaves all that {ceilings.tightest.label} allows for a bigger day"
    if space.keeps_top and value > space.present.maxReplicas:
        if ceilings.tightest.is_stated:
            return f"it leaves all that {ceilings.tightest.label} safely allows for a bigger day"
        return (
            f"it leaves room for a bigger day: {ROOM_OVER_PEAK} times the "
            f"{value // ROOM_OVER_PEAK:,} that ran on the hardest day tried"
        )
    return f"{prose.counted(value, unit)} {'is' if value == 1 else 'are'} enough"


def _target_meaning(target: float, space: Space) -> str:
    prepared = max(space.experiments, key=lambda item: item.demand.processing_seconds)
    config, seconds = prepared.config(), prepared.demand.processing_seconds
    width = config.concurrency * config.parallelism
    text = (
        f"{'an execution' if config.policy.is_job else 'a replica'} takes "
        f"{prose.counted(width, prepared.noun)} at once at {prose.duration(seconds)} each"
    )
    if config.takes_traffic or config.policy.is_job:
        return text
    waiting = (target - width * config.counts_in_flight) * seconds / width
    if waiting <= 0:
        return f"{text}, so {prose.number(target)} adds replicas before any has to wait"
    return (
        f"{text}, so {prose.number(target)} for each is a wait of about {prose.duration(waiting)}"
    )


def _activation_meaning(settings: Settings, space: Space) -> str:
    if not settings.activation:
        return "any message wakes it"
    gather = f"{prose.counted(settings.activation, 'messages')} may gather while it sleeps"
    rates = [lull.rate for lull in space.lulls if lull.rate]
    if not rates or bounds_of(space.lulls, settings).in_time == math.inf:
        return gather
    quietest = " in the quietest hours" * space.keeps_top
    seconds = prose.duration(settings.activation / min(rates))
    return (
        f"{gather}, which takes about {seconds}{quietest} at {prose.rate(min(rates), 'messages')}"
    )


def _why_kept(
    name: str, settings: Settings, evaluator: Evaluator, ceilings: Ceilings, may_lower: bool
) -> str | None:
    space, ceiling = evaluator.trials.space, ceilings.tightest
    rule = space.rule
    if name == "maxReplicas":
        return f"It is enough, and {ceiling.label} allows {ceiling.replicas:,}."
    if name == "minReplicas" and settings.minReplicas == space.lowest(name) > 0 and not may_lower:
        return "A lower minimum may cost less; --allow-lower-min permits it."
    if name == "target" and rule and not rule.scaler.target_keys:
        return f"No metadata key is known for the target of a {rule.type} rule."
    if name != "activation" or not rule or rule.scaler.takes_traffic or not space.sleeps(settings):
        return None
    if obstacle := activation_obstacle(space.definition, rule):
        return obstacle
    spare = space.spare_seconds(settings)
    lonely = not bounds_of(space.lulls, settings).in_time and spare >= PERIODS[0] * 60
    flows = space.keeps_top or any(lull.rate for lull in space.lulls)
    if flows and lonely and not settings.activation and not space.is_free("sweep"):
        return (
            "In the quietest hours, no second message can be counted on to wake it in time; "
            "--allow-new-rules permits a cron rule that does."
        )
    return None
