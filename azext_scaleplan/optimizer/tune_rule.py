"""Proposes a rule's target by arithmetic, where there is no load to simulate."""

from ..definition import prose
from ..definition.changes import rule_blocks
from ..definition.model import Definition, Rule
from ..definition.units import round_down
from .draft import Draft
from .sizing import CARRIED_SHARE, Sizing, traffic_capacity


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


def _traffic_target(rule: Rule, concurrency: int, seconds: float | None) -> tuple[int, str]:
    carries = f"{prose.counted(concurrency, rule.scaler.unit)} at once"
    capacity = traffic_capacity(rule, concurrency, seconds)
    if capacity > concurrency:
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


def activation_obstacle(definition: Definition, rule: Rule) -> str | None:
    if not rule.scaler.activation_keys:
        return f"No metadata key is known for the threshold of a {rule.type} rule."
    if rule_blocks(definition)[list(definition.rules).index(rule)].wrapper == "azureQueue":
        return (
            "An azureQueue rule has no threshold; --activation rewrites it as a custom rule "
            "that has."
        )
    return None


def keep_activation(draft: Draft, rule: Rule) -> None:
    definition = draft.definition
    if rule.scaler.takes_traffic or draft.is_pinned("activation"):
        return
    reason = (
        activation_obstacle(definition, rule) or "A load and --max-wait together would settle it."
    )
    if not definition.is_job and (definition.require("minReplicas") or definition.never_idle):
        reason = "It has no effect while a replica always runs."
    draft.keep("activation", reason)
