"""What will this scale definition do?"""

from collections.abc import Sequence
from dataclasses import replace

from ..analysis import behaviour
from ..analysis.bills import Pricing, standing_cost, tariff_of
from ..analysis.result import Assumptions, common_result
from ..analysis.routing import check_partitions
from ..autoscaler.policy import Policy, Readings, is_capped_by_partitions, policy_of
from ..autoscaler.replay import Signal, Start, replay
from ..autoscaler.steps import NEVER, Step
from ..definition import prose
from ..definition.arm import Json
from ..definition.errors import InputError
from ..definition.model import Definition, Rule
from ..definition.units import LARGEST_NUMBER, tidy
from .ladder import ladder

# Microsoft's walkthrough shows one step for each 30 s poll.
WALKTHROUGH_STEP_MS = 30_000


def explain(definition: Definition, start: Start, partitions: int | None, pricing: Pricing) -> Json:
    check_partitions(definition, partitions)
    assumptions = Assumptions()
    assumptions.about_autoscaler(definition, start)
    assumptions.about_partitions(definition.rules, partitions)
    # The ladder does not depend on the timers, so they may be unknown.
    untimed = definition.assuming(pollingInterval=1, cooldownPeriod=0)
    rungs: list[Json] = []
    for index, rule in enumerate(definition.rules):
        assumptions.about_rule(rule)
        if policy := _policy_if_known(untimed, [rule], partitions):
            rungs += ladder(policy, index) if rule.target is not None else []
    growth = _growth(definition, start, partitions, assumptions)
    fatal = next((finding for finding in definition.findings if finding.fatal), None)
    summary = f"{fatal.message} {fatal.fix}" if fatal else _summary(definition)
    words = {
        "limits": behaviour.limits(definition),
        "rules": [behaviour.rule_text(definition, rule) for rule in definition.rules],
        "wakes": None if fatal else behaviour.wakes(definition),
        "shrinks": None if fatal else behaviour.shrinks(definition),
        "stops": None if fatal else behaviour.stops(definition),
    }
    floor = definition.settings["minReplicas"]
    cost = standing_cost(definition, tariff_of(definition, pricing, assumptions))
    return {
        **common_result(definition, summary, assumptions),
        "behavior": words,
        "ladder": rungs,
        **growth,
        "cost": cost,
        "scalesToZero": None if fatal or floor is None else not (floor or definition.never_idle),
    }


def _summary(definition: Definition) -> str:
    label, low, high = (
        definition.resource.label,
        *map(definition.settings.get, ("minReplicas", "maxReplicas")),
    )
    if low is None or high is None:
        return f"The limits of {label} are not known. Give --min-replicas and --max-replicas."
    low = max(low, 1) if definition.never_idle else low
    if low == high:
        return f"{label} always runs {prose.counted(low, definition.unit)}, whatever the load."
    if not definition.rules:
        if definition.resource.is_function_app:
            return f"{label} runs {low} to {high:,} replicas, by rules that Azure does not show."
        if definition.resource.ingress is None:
            return (
                f"{label} has no rules, and the file does not say whether it has ingress. With "
                f"ingress it runs {low} to {high:,} replicas, one for every 10 requests a second; "
                f"without, {low}."
            )
        return f"{label} has no rules, so it stays at {prose.counted(low, definition.unit)}."
    if unknown := [rule.type for rule in definition.rules if not rule.scaler.known]:
        return (
            f"KEDA has no scaler of type '{unknown[0]}', so {definition.resource.mention} will "
            "not scale as intended."
        )
    gists = [behaviour.rule_gist(rule) for rule in definition.rules]
    if len(gists) > 3:
        gists = [f"it has {len(gists)} rules"]
    winner = (
        "the largest reading decides" if definition.is_job else "the rule that asks for most wins"
    )
    tail = f"; {winner}" if len(definition.rules) > 1 else ""
    return f"{label} runs {low} to {high:,} {definition.unit}: {prose.listing(gists, 'or')}{tail}."


def _policy_if_known(
    definition: Definition, read: Sequence[Rule], partitions: int | None
) -> Policy | None:
    try:
        return policy_of(definition, read, partitions)
    except InputError:
        return None  # The findings say what is missing.


def _growth(
    definition: Definition, start: Start, partitions: int | None, assumptions: Assumptions
) -> Json:
    """The climb from idle under a load that asks for more than the maximum."""
    times: Json = {"best": None, "worst": None, "oneStepPerPoll": None}
    drivers = _drivers(definition)
    # The climb does not depend on the cooldown, nor on the target of a rule that reads a total.
    patient = definition.assuming(cooldownPeriod=0)
    known = [rule for rule in drivers if not rule.unknown or rule.scaler.per_replica]
    policy = _policy_if_known(patient, known, partitions)
    if policy is None or not (drivers or policy.idle_count == policy.maximum):
        return {"ramp": [], "timeToMaxSeconds": times}
    if any(rule.scaler.per_replica for rule in drivers):
        assumptions.add("While it grows, every replica is fully used from the moment it is added.")
    if drivers and all(rule.scaler.wakes == "never" for rule in drivers):
        start = replace(start, replicas=policy.floor)
    signal = _overload(definition, drivers)
    runs: dict[str, list[Step]] = {
        "best": replay(policy, replace(start, poll_offset_ms=0, sync_offset_ms=1), signal),
        "worst": replay(policy, start, signal),
    }
    if not policy.is_job:
        slow = replace(start, sync_ms=max(start.sync_ms, WALKTHROUGH_STEP_MS))
        runs["oneStepPerPoll"] = replay(policy, slow, signal)
    if runs["worst"][-1].replicas >= policy.maximum:
        times.update({name: _seconds(steps[-1]) for name, steps in runs.items()})
    ramp = [
        {"replicas": worst.replicas, "seconds": _seconds(worst), "bestSeconds": _seconds(best)}
        for worst, best in zip(runs["worst"], runs["best"], strict=False)
    ]
    return {"ramp": ramp, "timeToMaxSeconds": times}


def _seconds(step: Step) -> float:
    return tidy(round(step.ms / 1000, 1))


def _drivers(definition: Definition) -> list[Rule]:
    """The rules to overload: one that can ask for any count, and the slowest to be noticed."""
    rules = [rule for rule in definition.rules if not rule.scaler.takes_traffic]
    totals = [r for r in rules if r.scaler.kind != "schedule" and not r.scaler.per_replica]
    totals.sort(key=is_capped_by_partitions)
    traffic = [r for r in definition.rules if r.scaler.takes_traffic and not definition.is_job]
    return (totals or traffic)[:1] or rules


def _overload(definition: Definition, drivers: Sequence[Rule]) -> Signal:
    def reading(rule: Rule, replicas: int) -> float:
        if rule not in drivers:
            return 0
        if rule.scaler.kind == "schedule":
            return rule.target or 0
        full = definition.full_use(rule)
        return LARGEST_NUMBER * 1000 if full is None else full * replicas

    def signal(_now: int, replicas: int) -> tuple[Readings, int]:
        return tuple(reading(rule, replicas) for rule in definition.rules), NEVER

    return signal
