"""Explains what a scale definition does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..analysis import behaviour
from ..analysis.assumptions import about_autoscaler, about_partitions, about_rule
from ..analysis.pricing import Pricing, about_prices, tariff_of
from ..analysis.routing import check_partitions
from ..autoscaler.policy import Policy, Readings, is_capped_by_partitions, policy_of
from ..autoscaler.replay import Signal, Start, replay
from ..autoscaler.steps import NEVER, Step
from ..checks import findings_of
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.units import LARGEST_NUMBER, tidy
from ..results.common import Answer, app_result, summary_of
from ..results.explain import ExplainResult, Growth, TimeToMax, standing_cost
from ..results.ladder import Rung, ladder

if TYPE_CHECKING:
    from ..diagnosis.diagnosis import Diagnosis

# Microsoft's walkthrough shows one step for each 30 s poll.
WALKTHROUGH_STEP_MS = 30_000
_FULL_USE = Assumption(
    "full-use", "While it grows, every replica is fully used from the moment it is added."
)


@dataclass(frozen=True)
class ExplainRequest:
    definition: Definition
    start: Start
    partitions: int | None
    pricing: Pricing
    # What the app is doing now, if that was asked for.
    diagnosis: "Diagnosis | None" = None


def explain(request: ExplainRequest) -> Answer[ExplainResult]:
    definition, partitions, diagnosis = request.definition, request.partitions, request.diagnosis
    check_partitions(definition, partitions)
    findings, assumptions = findings_of(definition), list(_assumptions(request))
    # KEDA builds a definition's rules together, so one that it rejects stops the others.
    cannot_run = any(item.fatal or (item.stops == "all rules" and item.rule) for item in findings)
    summary = _summary(definition, findings)
    live = None
    if diagnosis:
        from ..results.live import live_result

        summary, live = diagnosis.summary, live_result(diagnosis)
        findings += diagnosis.findings
        assumptions[:0] = diagnosis.provenance.assumptions
    floor = definition.settings["minReplicas"]
    return Answer(
        {
            **app_result(definition, findings, assumptions),
            "summary": summary,
            "behavior": {
                "limits": behaviour.limits(definition),
                "rules": [behaviour.rule_text(definition, rule) for rule in definition.rules],
                "wakes": None if cannot_run else behaviour.wakes(definition),
                "shrinks": None if cannot_run else behaviour.shrinks(definition),
                "stops": None if cannot_run else behaviour.stops(definition),
            },
            "ladder": _ladders(definition, partitions),
            **_growth(definition, request.start, partitions),
            "cost": standing_cost(definition, tariff_of(definition, request.pricing)),
            "scalesToZero": None
            if cannot_run or floor is None
            else not (floor or definition.never_idle),
            "live": live,
        }
    )


def _assumptions(request: ExplainRequest) -> Iterator[Assumption]:
    definition = request.definition
    yield from about_autoscaler(definition, request.start)
    yield from about_partitions(definition.rules, request.partitions)
    for rule in definition.rules:
        yield from about_rule(rule, source_observed=request.diagnosis is not None)
    if any(rule.scaler.per_replica for rule in _drivers(definition)):
        yield _FULL_USE
    yield from about_prices(definition, request.pricing)


def _ladders(definition: Definition, partitions: int | None) -> list[Rung]:
    # The ladder does not depend on the timers, so they may be unknown.
    untimed = definition.assuming(pollingInterval=1, cooldownPeriod=0)
    rungs = []
    for index, rule in enumerate(definition.rules):
        if rule.target is not None and (policy := _policy_if_known(untimed, [rule], partitions)):
            rungs += ladder(policy, index)
    return rungs


def _summary(definition: Definition, findings: Sequence[Finding]) -> str:
    resource = definition.resource
    if fatal := next((finding for finding in definition.findings if finding.fatal), None):
        return fatal.text
    if broken := next((finding for finding in findings if finding.stops and finding.rule), None):
        return f"{broken.message} Once that is fixed, {_gist(definition, resource.mention)}"
    if dead := next((finding for finding in findings if finding.code == "never-wakes"), None):
        return dead.text
    return summary_of(findings, [_gist(definition, resource.label)])


def _gist(definition: Definition, label: str) -> str:
    """Return a sentence on how the definition scales, which starts with the label."""
    low, high = definition.settings["minReplicas"], definition.settings["maxReplicas"]
    if low is None or high is None:
        return f"{label} has limits that are not known. Give --min-replicas and --max-replicas."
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
        return f"{label} will not scale as intended: KEDA has no scaler of type '{unknown[0]}'."
    gists = [behaviour.rule_gist(rule) for rule in definition.rules]
    if len(gists) > 3:
        gists = [f"it has {len(gists)} rules"]
    winner = (
        "the largest reading decides" if definition.is_job else "the rule that asks for most wins"
    )
    tail = f"; {winner}" if len(definition.rules) > 1 else ""
    span = f"{low:,} to {prose.counted(high, definition.unit)}"
    return f"{label} runs {span}: {prose.listing(gists, 'or')}{tail}."


def _policy_if_known(
    definition: Definition, read: Sequence[Rule], partitions: int | None
) -> Policy | None:
    try:
        return policy_of(definition, read, partitions)
    except InputError:
        return None  # The findings say what is missing.


def _growth(definition: Definition, start: Start, partitions: int | None) -> Growth:
    """Return the climb from idle under a load that asks for more than the maximum."""
    times: TimeToMax = {"best": None, "worst": None, "oneStepPerPoll": None}
    drivers = _drivers(definition)
    # The climb does not depend on the cooldown, nor on the target of a rule that reads a total.
    patient = definition.assuming(cooldownPeriod=0)
    known = [rule for rule in drivers if not rule.unknown or rule.scaler.per_replica]
    policy = _policy_if_known(patient, known, partitions)
    if policy is None or not (drivers or policy.idle_count == policy.maximum):
        return {"ramp": [], "timeToMaxSeconds": times}
    if drivers and all(rule.scaler.wakes == "never" for rule in drivers):
        start = replace(start, replicas=policy.floor)
    signal = _overload(definition, drivers)
    best = replay(policy, replace(start, poll_offset_ms=0, sync_offset_ms=1), signal)
    worst = replay(policy, start, signal)
    if worst[-1].replicas >= policy.maximum:
        times["best"], times["worst"] = _seconds(best[-1]), _seconds(worst[-1])
        if not policy.is_job:
            slow = replace(start, sync_ms=max(start.sync_ms, WALKTHROUGH_STEP_MS))
            times["oneStepPerPoll"] = _seconds(replay(policy, slow, signal)[-1])
    return {
        "ramp": [
            {"replicas": late.replicas, "seconds": _seconds(late), "bestSeconds": _seconds(early)}
            for late, early in zip(worst, best, strict=False)
        ],
        "timeToMaxSeconds": times,
    }


def _seconds(step: Step) -> float:
    return tidy(round(step.ms / 1000, 1))


def _drivers(definition: Definition) -> list[Rule]:
    """Return the rules to overload: the slowest to be noticed that can ask for any count."""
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
