"""Proposes minReplicas and maxReplicas."""

from ..definition import prose
from ..simulation.inputs import Goals, Worker
from .behaviour import has_unscaled_ingress
from .ceilings import Ceilings
from .draft import Draft
from .sizing import Need

HOURS_IN_A_MONTH = 730


def tune_minimum(draft: Draft, worker: Worker, goals: Goals, may_lower: bool) -> None:
    definition, rule = draft.definition, draft.rule
    floor, wait = definition.require("minReplicas"), goals.max_wait
    too_slow = None
    if wait is not None:
        rules = [rule] if rule else definition.rules
        polled = any(not item.scaler.takes_traffic for item in rules)
        polling = definition.require("pollingInterval") if polled else 0
        if polling + worker.startup > wait:
            parts = f"{prose.duration(polling)} for a poll and " * polled
            too_slow = (
                f"a start from zero can take {parts}{prose.duration(worker.startup)} of start-up, "
                f"more than the wait target of {prose.duration(wait)}"
            )
    if too_slow and definition.is_job:
        draft.block(
            f"every execution of a job starts cold: {too_slow}; shorten --polling-interval or "
            "use an app"
        )
    elif too_slow and floor == 0 and not definition.never_idle:
        if draft.is_pinned("minReplicas"):
            draft.block(f"with --min-replicas 0, {too_slow}")
        else:
            draft.set("minReplicas", 1, f"One replica stays warm, because {too_slow}.")
    elif floor and not draft.is_pinned("minReplicas"):
        _weigh_lowering(draft, floor, too_slow, may_lower)


def _weigh_lowering(draft: Draft, floor: int, too_slow: str | None, may_lower: bool) -> None:
    definition = draft.definition
    if not definition.rules:
        draft.keep("minReplicas", "With no rule, the minimum is all that runs.")
        return
    needs_one = too_slow
    if not definition.can_wake or definition.never_idle:
        needs_one = "its rules cannot take it to zero and back"
    elif has_unscaled_ingress(definition):
        needs_one = "it has no HTTP or TCP rule, so a request may not wake it"
    elif any(rule.activation for rule in definition.rules):
        needs_one = "at zero, an activation threshold would leave messages waiting"
    lowest = 1 if needs_one else 0
    if lowest == floor:
        draft.keep("minReplicas", f"One replica stays warm, because {needs_one}.")
        return
    hours = prose.number((floor - lowest) * definition.parallelism * HOURS_IN_A_MONTH)
    saving = f"up to {hours} replica-hours a month"
    price = (
        f"One stays warm, because {needs_one}."
        if needs_one
        else "Work that finds it at zero waits for a cold start."
    )
    if may_lower:
        draft.set("minReplicas", lowest, f"It saves {saving}. {price}")
    else:
        draft.keep(
            "minReplicas",
            f"Lowering it to {lowest} would save {saving}; --allow-lower-min permits that.",
        )


def tune_maximum(draft: Draft, ceilings: Ceilings, needs: list[Need]) -> None:
    definition, ceiling = draft.definition, ceilings.tightest
    present, allowed = definition.require("maxReplicas"), ceiling.replicas
    allows = f"{ceiling.label} allows {allowed:,}"
    pinned = draft.is_pinned("maxReplicas")
    if allowed < 1:
        draft.block(_nothing_fits(ceilings, definition.unit))
    elif present > allowed and pinned:
        draft.block(f"--max-replicas is {present:,}, but {allows}")
    elif definition.require("minReplicas") > allowed:
        way = (
            "lower --min-replicas"
            if draft.is_pinned("minReplicas")
            else "--allow-lower-min permits lowering it"
        )
        draft.block(f"the minimum is {definition.require('minReplicas'):,}, but {allows}; {way}")
    for need in needs:
        if need.least is None:
            draft.block(need.reason)
        elif need.least > allowed:
            draft.block(f"{need.reason}, but {allows}")
        elif need.least > present and pinned:
            draft.block(f"{need.reason}, but --max-replicas is {present:,}")
    hardest = max(needs, key=lambda need: need.least or 0, default=None)
    if present > allowed:
        draft.set("maxReplicas", max(1, allowed), f"{prose.sentence(allows)} {ceiling.reason}")
    elif pinned:
        return
    elif hardest and (hardest.least or 0) > present:
        count = min(allowed, max(need.ample or 0 for need in needs))
        bound = (
            f"; {allows}"
            if count == allowed
            else f"; {count:,} leaves room to catch up" * (count > (hardest.least or 0))
        )
        draft.set("maxReplicas", count, prose.sentence(hardest.reason + bound))
    elif hardest and hardest.least:
        draft.keep("maxReplicas", prose.sentence(f"{hardest.reason}; {allows}"))
    elif not hardest:
        draft.keep("maxReplicas", prose.sentence(f"no stated load needs more; {allows}"))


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
