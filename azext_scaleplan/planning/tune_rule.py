"""Proposes a rule's target and activation threshold."""

from ..definition import prose
from ..definition.changes import rule_blocks
from ..definition.model import Rule
from ..definition.units import round_down, round_up
from ..simulation.cost import HOURS_IN_A_MONTH
from .activation import CONFIDENCE_PERCENT, Stream
from .draft import Draft
from .sizing import CARRIED_SHARE, Sizing, largest


def tune_target(draft: Draft, sizing: Sizing) -> None:
    rule, worker = sizing.rule(draft.definition), sizing.worker
    if draft.is_pinned("target"):
        return
    if not rule.scaler.target_keys:
        draft.keep("target", f"No metadata key is known for the target of a {rule.type} rule.")
    elif worker.concurrency is None:
        draft.keep(
            "target", "--concurrency, the work that one replica does at once, would settle it."
        )
    elif rule.scaler.takes_traffic:
        draft.set("target", *_traffic_target(rule, worker.concurrency, worker.processing_seconds))
    else:
        draft.set("target", *_queue_target(sizing, worker.concurrency, draft.definition.is_job))


def fit_target_to_load(draft: Draft, sizing: Sizing, ceiling: int) -> None:
    """Once the minimum is settled: lower a target that is too high for a burst."""
    rule = sizing.rule(draft.definition)
    if draft.is_pinned("target") or not rule.scaler.target_keys:
        _check_fixed_target(draft, sizing)
        return

    def clears(value: int) -> bool:
        return sizing.clears_pile(draft.trial("target", value), max(1, ceiling))

    target = int(rule.target or 1)
    if sizing.pile and not clears(target) and (lower := largest(1, target - 1, clears)):
        reason = f"At any higher target, the rule asks for too few for {sizing.pile:,} messages."
        draft.set("target", lower, reason)


def _traffic_target(rule: Rule, concurrency: int, seconds: float | None) -> tuple[int, str]:
    carries = f"{prose.counted(concurrency, rule.scaler.unit)} at once"
    capacity: float = concurrency
    # The rule reads the rate or the number in progress, whichever is more.
    if seconds is not None and seconds < 1 and rule.scaler.kind == "http":
        capacity = concurrency / seconds
        carries += f", which is {prose.number(round(capacity, 1))} a second"
    reason = (
        f"A replica carries {carries}; {CARRIED_SHARE:.0%} of that leaves room while another "
        "starts."
    )
    return max(1, round_down(capacity * CARRIED_SHARE)), reason


def _queue_target(sizing: Sizing, concurrency: int, is_job: bool) -> tuple[int, str]:
    wait = sizing.goals.max_wait
    at_once = f"{prose.counted(concurrency, 'messages')} at once"
    if wait is None:
        return concurrency, f"A replica works on {at_once}; --max-wait would allow a higher target."
    seconds = sizing.worker.require_processing_seconds("--max-wait")
    target = max(1, round_down(concurrency * wait / (2 * seconds)))
    if is_job and target > concurrency:
        return (
            concurrency,
            f"An execution takes {at_once} and ends, so a higher target would leave some waiting.",
        )
    return target, (
        f"Taking {at_once} at {prose.duration(seconds)} each, a replica gets through about "
        f"{target:,} in half the wait target of {prose.duration(wait)}."
    )


def _check_fixed_target(draft: Draft, sizing: Sizing) -> None:
    """A stream settles at the backlog that asks for enough replicas; that backlog is the wait."""
    definition, worker, wait = draft.definition, sizing.worker, sizing.goals.max_wait
    rate = sizing.load.arrival_rate
    if not rate or wait is None:
        return
    seconds = worker.require_processing_seconds("--max-wait")
    needed = round_up(rate * seconds / worker.require_concurrency("--max-wait"))
    if needed > max(1, definition.require("minReplicas")):
        target = definition.require_threshold(sizing.rule(definition), "target")
        settled = (needed - 1) * target / rate - seconds
        if settled > wait:
            draft.block(
                f"at a target of {prose.number(target)}, messages wait {prose.duration(settled)} "
                f"before the rule asks for the {needed:,} {definition.unit} needed"
            )


def can_tune_activation(draft: Draft, sizing: Sizing) -> bool:
    rule = sizing.rule(draft.definition)
    stated = bool(sizing.load.arrival_rate) and sizing.goals.max_wait is not None
    return stated and _obstacle(draft, rule) is None and not draft.is_pinned("activation")


def _obstacle(draft: Draft, rule: Rule) -> str | None:
    definition = draft.definition
    if not definition.is_job and (definition.require("minReplicas") or definition.never_idle):
        return "It has no effect while a replica always runs."
    if not rule.scaler.activation_keys:
        return f"No metadata key is known for the threshold of a {rule.type} rule."
    if rule_blocks(definition)[list(definition.rules).index(rule)].wrapper == "azureQueue":
        return (
            "An azureQueue rule has no threshold; --activation rewrites it as a custom rule "
            "that has."
        )
    return None


def tune_activation(draft: Draft, sizing: Sizing) -> None:
    definition, load, wait = draft.definition, sizing.load, sizing.goals.max_wait
    rule = sizing.rule(definition)
    if rule.scaler.takes_traffic:
        return
    if obstacle := _obstacle(draft, rule):
        draft.keep("activation", obstacle)
        return
    if not load.arrival_rate or wait is None:
        if not draft.is_pinned("activation"):
            draft.keep("activation", "--arrival-rate and --max-wait together would settle it.")
        return
    stream = Stream(
        load.arrival_rate,
        sizing.worker.require_processing_seconds("--arrival-rate"),
        sizing.worker.require_concurrency("--arrival-rate"),
        definition.require_threshold(rule, "target"),
        definition.require("pollingInterval"),
        0 if definition.is_job else definition.require("cooldownPeriod"),
        sizing.worker.startup,
        definition.is_job,
    )
    threshold, reason = _highest_threshold(stream, sizing, wait)
    if draft.is_pinned("activation"):
        if (rule.activation or 0) > threshold:
            draft.block(
                f"--activation is {prose.number(rule.activation or 0)}, but at most "
                f"{threshold:,} meets the wait target"
            )
        return
    maximum = definition.require("maxReplicas")

    def clears(value: int) -> bool:
        return sizing.clears_pile(draft.trial("activation", value), maximum)

    if not draft.obstacles and not clears(threshold):
        threshold = largest(0, threshold - 1, clears) or 0
        reason = "Any higher, and the app could stop before a burst is cleared."
    draft.set("activation", threshold, reason + _consequence(stream, rule, threshold))


def _highest_threshold(stream: Stream, sizing: Sizing, wait: float) -> tuple[int, str]:
    arrivals, load = prose.rate(stream.rate, "messages"), sizing.load
    gathering = prose.duration(stream.gathering_seconds(wait))
    confidence = prose.number(max(CONFIDENCE_PERCENT, sizing.goals.percentile))
    threshold = stream.threshold_for_first_message(wait, sizing.goals.percentile)
    others = f"{threshold:,} more will" if threshold else "no other message can be counted on to"
    reason = (
        f"At {arrivals}, {others} come "
        f"within the {gathering} that the first can spare, {confidence}% of the time."
    )
    if (for_ramp := stream.threshold_for_ramp(wait)) < threshold:
        threshold = for_ramp
        reason = (
            f"At {arrivals}, a higher threshold would miss the wait target after every wake, while "
            f"the app ramps up to {round_up(stream.replicas_busy):,} replicas."
        )
    piles = [burst.messages for burst in load.bursts] + [sum(load.queue_depths)]
    smallest = min(filter(None, piles), default=None)
    if smallest is not None and smallest <= threshold:
        return (
            smallest - 1,
            f"It has to be under {smallest:,}, so that a burst of that size wakes the app.",
        )
    return threshold, reason


def _consequence(stream: Stream, rule: Rule, threshold: int) -> str:
    if not threshold:
        return ""
    before, after = stream.share_asleep(0), stream.share_asleep(threshold)
    saving = "At this rate it saves nothing, but it lets the app sleep when arrivals slow"
    if after - before >= 0.005:
        saving = (
            f"It saves about {prose.counted(round((after - before) * HOURS_IN_A_MONTH), 'hours')} "
            f"awake a month: asleep about {after:.0%} of the time, against {before:.0%} with no "
            "threshold"
        )
    return f" {saving}. If arrivals stop, {rule.amount(threshold)} can be left waiting."
