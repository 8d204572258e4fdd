"""Proposes minReplicas and maxReplicas."""

from ..analysis.behaviour import has_unscaled_ingress
from ..analysis.ceilings import Ceilings
from ..definition import prose
from ..definition.model import Definition, Rule
from ..simulation.cost import HOURS_IN_A_MONTH
from ..simulation.inputs import Goals, Worker
from .draft import Draft
from .sizing import Need


def tune_minimum(draft: Draft, worker: Worker, goals: Goals, may_lower: bool) -> None:
    definition = draft.definition
    floor, too_slow = definition.require("minReplicas"), cold_start_miss(draft, worker, goals)
    if too_slow and definition.is_job:
        draft.block(
            f"every execution of a job starts cold: {too_slow}; shorten --polling-interval or "
            "use an app"
        )
        return
    least, cause = (1, too_slow) if too_slow and not definition.never_idle else (0, None)
    if floor < least and draft.is_pinned("minReplicas"):
        draft.block(f"--min-replicas is {floor:,}, but {least:,} must stay warm, because {cause}")
    elif floor < least:
        draft.set("minReplicas", least, _kept_warm(least, cause))
    elif floor and not draft.is_pinned("minReplicas"):
        _weigh_lowering(draft, floor, least, cause, may_lower)


def cold_start_miss(draft: Draft, worker: Worker, goals: Goals) -> str | None:
    if goals.max_wait is None:
        return None
    rules = [draft.rule] if draft.rule else draft.definition.rules
    polled = any(not rule.scaler.takes_traffic for rule in rules)
    polling = draft.definition.require("pollingInterval") if polled else 0
    if polling + worker.startup <= goals.max_wait:
        return None
    poll = f"{prose.duration(polling)} for a poll and " * polled
    return (
        f"a start from zero can take {poll}{prose.duration(worker.startup)} of start-up, more "
        f"than the wait target of {prose.duration(goals.max_wait)}"
    )


def _kept_warm(count: int, cause: str | None) -> str:
    return f"It keeps {prose.counted(count, 'replicas')} warm, because {cause}."


def cannot_sleep(definition: Definition, tuned: Rule | None = None) -> str | None:
    if not definition.can_wake or definition.never_idle:
        return "its rules cannot take it to zero and back"
    if has_unscaled_ingress(definition):
        return "it has no HTTP or TCP rule, so a request may not wake it"
    if any(rule.activation for rule in definition.rules if rule is not tuned):
        return "at zero, an activation threshold would leave messages waiting"
    return None


def _weigh_lowering(
    draft: Draft, floor: int, least: int, cause: str | None, may_lower: bool
) -> None:
    definition = draft.definition
    if not definition.rules:
        draft.keep("minReplicas", "With no rule, the minimum is all that runs.")
        return
    if not least and (cause := cannot_sleep(definition)):
        least = 1
    if least == floor:
        draft.keep("minReplicas", _kept_warm(least, cause))
        return
    hours = prose.number((floor - least) * definition.parallelism * HOURS_IN_A_MONTH)
    saving = f"up to {hours} replica-hours a month"
    if may_lower:
        price = (
            _kept_warm(least, cause) if least else "Work that finds it at zero waits for a start."
        )
        draft.set("minReplicas", least, f"It saves {saving}. {price}")
    else:
        advice = f"Lowering it to {least:,} would save {saving}; --allow-lower-min permits that."
        draft.keep("minReplicas", advice)


def check_limits(draft: Draft, ceilings: Ceilings, may_lower: bool = False) -> None:
    """Notes a limit that is over a ceiling and may not come down."""
    definition, ceiling = draft.definition, ceilings.tightest
    minimum, maximum = definition.require("minReplicas"), definition.require("maxReplicas")
    allows = f"{ceiling.label} allows {ceiling.replicas:,}"
    if ceiling.replicas < 1:
        draft.block(_nothing_fits(ceilings, definition.unit))
    elif maximum > ceiling.replicas and draft.is_pinned("maxReplicas"):
        draft.block(f"--max-replicas is {maximum:,}, but {allows}")
    elif minimum > ceiling.replicas and draft.is_pinned("minReplicas"):
        draft.block(f"the minimum is {minimum:,}, but {allows}; lower --min-replicas")
    elif minimum > ceiling.replicas and not may_lower:
        draft.block(
            f"the minimum is {minimum:,}, but {allows}; --allow-lower-min permits lowering it"
        )


def tune_maximum(draft: Draft, ceilings: Ceilings, needs: list[Need]) -> None:
    ceiling = ceilings.tightest
    present, allowed = draft.definition.require("maxReplicas"), ceiling.replicas
    allows = f"{ceiling.label} allows {allowed:,}"
    pinned = draft.is_pinned("maxReplicas")
    for need in needs:
        if need.least > allowed:
            draft.block(f"{need.reason}, but {allows}")
        elif need.least > present and pinned:
            draft.block(f"{need.reason}, but --max-replicas is {present:,}")
    hardest = max(needs, key=lambda need: need.least, default=None)
    if present > allowed:
        draft.set("maxReplicas", max(1, allowed), f"{prose.sentence(allows)} {ceiling.reason}")
    elif pinned:
        return
    elif not hardest:
        draft.keep("maxReplicas", prose.sentence(f"no stated load needs more; {allows}"))
    elif hardest.least > present:
        count = min(allowed, max(need.ample for need in needs))
        bound = (
            f"; {allows}"
            if count == allowed
            else f"; {count:,} leaves room to catch up" * (count > hardest.least)
        )
        draft.set("maxReplicas", count, prose.sentence(hardest.reason + bound))
    else:
        draft.keep("maxReplicas", prose.sentence(f"{hardest.reason}; {allows}"))


def _nothing_fits(ceilings: Ceilings, unit: str) -> str:
    text = f"even {prose.counted(1, unit)} breaks {ceilings.tightest.label}"
    if ceilings.others:
        text += f" beside the {ceilings.others:,} replicas that other active revisions may run"
    fits = ceilings.concurrency_that_fits()
    if fits is None:
        return text
    if fits < 1:
        return f"{text}, at any concurrency; the worker has to pace its calls"
    return f"{text}; a concurrency of {fits:,} would fit"
