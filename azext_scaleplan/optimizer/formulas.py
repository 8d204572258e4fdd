"""Proposes settings from formulas, where there is no load with a time target to search on."""

from collections.abc import Iterator
from typing import NamedTuple

from ..analysis.assumptions import about_rule, about_startup
from ..analysis.pricing import standing_usage, tariff_of
from ..analysis.scenario import Scenario
from ..autoscaler.policy import traffic_reading
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.model import Definition, Rule
from ..definition.units import round_down, round_up
from ..simulation.cost import HOURS_IN_A_MONTH
from .proposal import Infeasibility, Opportunity, Proposal, Reason
from .tuning import SettingName, Tuning

# A maximum that is raised for a stream leaves replicas this busy, so that a backlog can shrink.
_PLANNED_BUSY_SHARE = 0.8
# An HTTP or TCP target is this share of what a replica can carry. The rest covers the 10%
# tolerance and the growth in load while a new replica starts.
_CARRIED_SHARE = 0.7


class _Verdict(NamedTuple):
    """What a formula says of one setting."""

    # None leaves the setting as it is.
    value: float | None = None
    reason: str | None = None
    obstacle: str | None = None
    opportunity: Opportunity | None = None


class _Need(NamedTuple):
    least: int
    # What to raise the maximum to.
    ample: int
    # A clause in the user's numbers.
    reason: str


def work_out(tuning: Tuning, scenario: Scenario) -> Proposal | Infeasibility:
    target = _target(tuning, scenario)
    verdicts: dict[SettingName, _Verdict] = {
        "target": target,
        "minReplicas": _minimum(tuning, scenario),
        "maxReplicas": _maximum(tuning, list(_needs(tuning, scenario, target.value))),
        "activation": _activation(tuning),
    }
    definition = tuning.definition
    for name, verdict in verdicts.items():
        if verdict.value is not None:
            definition = tuning.with_setting(definition, name, verdict.value)
    reasons = [Reason(name, it.reason) for name, it in verdicts.items() if it.reason]
    assumptions = list(_assumptions(tuning, scenario, definition))
    obstacles = [tuning.broken_limit(), *(it.obstacle for it in verdicts.values())]
    if any(obstacles):
        return Infeasibility(
            definition, [prose.sentence(it) for it in obstacles if it], reasons, assumptions
        )
    return Proposal(
        definition=definition,
        reasons=reasons,
        assumptions=assumptions,
        opportunities=[it.opportunity for it in verdicts.values() if it.opportunity],
        remark=_remark(tuning, scenario, definition),
    )


def _lacking(tuning: Tuning, scenario: Scenario) -> list[str]:
    """Return the flags without which there is no formula for the target."""
    worker, rule = scenario.worker, tuning.rule
    if not rule or not tuning.may_change("target"):
        return []
    flags = ["--concurrency"] if worker.concurrency is None else []
    # An HTTP rule reads the rate, which for short requests is far more than the concurrency.
    if rule.scaler.kind == "http" and worker.processing_seconds is None:
        flags.append("--processing-time")
    return flags


def _remark(tuning: Tuning, scenario: Scenario, proposed: Definition) -> str | None:
    fastest = tuning.ceilings.fastest_safe_seconds(proposed.require("maxReplicas"))
    if fastest is not None:
        return (
            "The maximum keeps within the quota unless messages take under "
            f"{prose.duration(fastest)}."
        )
    if lacking := _lacking(tuning, scenario):
        return f"Give {prose.listing(lacking)} to get a target, and a load to get the cost."
    return None


def _target(tuning: Tuning, scenario: Scenario) -> _Verdict:
    rule, worker, definition = tuning.rule, scenario.worker, tuning.definition
    if "target" in tuning.pinned:
        return _Verdict()
    several = sum(it.scaler.counts_things for it in definition.rules) > 1
    if not rule and several and not scenario.rule_name:
        return _Verdict(reason="One rule is tuned at a time; --scale-rule-name picks it.")
    if why := tuning.why_fixed("target"):
        return _Verdict(reason=why)
    if (lacking := _lacking(tuning, scenario)) or not rule or not worker.concurrency:
        return _Verdict(reason=f"Give {prose.listing(lacking)} to get a target.")
    if rule.scaler.takes_traffic:
        return _traffic_target(tuning, rule, worker.concurrency, worker.processing_seconds)
    concurrency, wait = worker.concurrency, scenario.goals.max_wait
    at_once = f"{prose.counted(concurrency, 'messages')} at once"
    if wait is None:
        return _Verdict(concurrency, f"A replica works on {at_once}; --max-wait would allow more.")
    seconds = worker.require_processing_seconds("--max-wait")
    target = max(1, round_down(concurrency * wait / (2 * seconds)))
    if definition.is_job and target > concurrency:
        reason = f"An execution takes {at_once} and ends, so a higher target leaves some waiting."
        return _Verdict(concurrency, reason)
    return _Verdict(
        target,
        f"Taking {at_once} at {prose.duration(seconds)} each, a replica gets through about "
        f"{target:,} in half the wait target.",
    )


def _traffic_target(
    tuning: Tuning, rule: Rule, concurrency: int, seconds: float | None
) -> _Verdict:
    capacity = tuning.traffic_capacity(concurrency, seconds)
    pace = "a second" if capacity > concurrency else "at once"
    serves = f"A replica serves about {prose.counted(round(capacity), rule.scaler.unit)} {pace}"
    target = max(1, round_down(capacity * _CARRIED_SHARE))
    stable = min(rule.target or target, tuning.STABLE_TRAFFIC_TARGET)
    if target < stable:
        reason = f"{serves}, so some may queue, but a lower target can feed on idle connections."
        return _Verdict(stable, reason)
    return _Verdict(
        target, f"{serves}; {_CARRIED_SHARE:.0%} of that leaves room while another starts."
    )


def _activation(tuning: Tuning) -> _Verdict:
    rule, definition = tuning.rule, tuning.definition
    if not rule or rule.scaler.takes_traffic or "activation" in tuning.pinned:
        return _Verdict()
    if not definition.is_job and (definition.require("minReplicas") or definition.never_idle):
        return _Verdict(reason="It has no effect while a replica always runs.")
    return _Verdict(
        reason=tuning.why_fixed("activation") or "Give a load and --max-wait to tune it."
    )


def _minimum(tuning: Tuning, scenario: Scenario) -> _Verdict:
    definition = tuning.definition
    present, pinned = definition.require("minReplicas"), "minReplicas" in tuning.pinned
    cause = None
    if scenario.goals.max_wait is not None and not definition.never_idle:
        polling = definition.require("pollingInterval")
        cause = tuning.slow_cold_start(scenario.worker, scenario.goals, polling)
    if cause and definition.is_job:
        remedy = "shorten --polling-interval or use an app"
        return _Verdict(obstacle=f"every execution of a job starts cold: {cause}; {remedy}")
    if cause and not present and pinned:
        return _Verdict(obstacle=f"--min-replicas is 0, but 1 must stay warm, because {cause}")
    if pinned or not (cause or present):
        return _Verdict()
    if not definition.rules:
        return _Verdict(reason="With no rule, the minimum is all that runs.")
    cause = cause or tuning.why_never_zero()
    least = 1 if cause else 0
    reason = f"It keeps 1 replica warm, because {cause}." if cause else "It may scale to zero."
    if present <= least or tuning.permissions.lower_minimum:
        return _Verdict(least, reason)
    hours = prose.number((present - least) * definition.parallelism * HOURS_IN_A_MONTH)
    tariff = tariff_of(definition, scenario.pricing)
    now, then = (
        tariff.total(standing_usage(count, count))
        for count in (present * definition.parallelism, least)
    )
    saving = None if now is None or then is None else round(now - then, 2)
    message = f"A minimum of {least} would save up to {hours} replica-hours a month."
    return _Verdict(
        reason="Only --allow-lower-min lets it come down.",
        opportunity=Opportunity(["--allow-lower-min"], saving, message),
    )


def _maximum(tuning: Tuning, needs: list[_Need]) -> _Verdict:
    ceiling, pinned = tuning.ceilings.tightest, "maxReplicas" in tuning.pinned
    present, allowed = tuning.definition.require("maxReplicas"), ceiling.replicas
    allows = f"{ceiling.label} allows {allowed:,}"
    hardest, obstacle = max(needs, default=None), None
    if hardest and hardest.least > allowed:
        obstacle = f"{hardest.reason}, but {allows}"
    elif hardest and hardest.least > present and pinned:
        obstacle = f"{hardest.reason}, but --max-replicas is {present:,}"
    if present > allowed:
        return _Verdict(max(1, allowed), prose.sentence(allows), obstacle)
    if pinned:
        return _Verdict(obstacle=obstacle)
    if not hardest:
        return _Verdict(reason=prose.sentence(f"no stated load needs more; {allows}"))
    if hardest.least <= present:
        return _Verdict(reason=prose.sentence(f"{hardest.reason}; {allows}"))
    count = min(allowed, max(need.ample for need in needs))
    bound = allows if count == allowed else "the rest is room to catch up"
    reason = hardest.reason if hardest.least == count < allowed else f"{hardest.reason}; {bound}"
    return _Verdict(count, prose.sentence(reason), obstacle)


def _needs(tuning: Tuning, scenario: Scenario, new_target: float | None) -> Iterator[_Need]:
    rule, load, worker, definition = tuning.rule, scenario.load, scenario.worker, tuning.definition
    if not rule:
        return
    if rate := (load.arrival_rate or load.request_rate or 0) * load.factor:
        width = worker.require_concurrency("Sizing for a load") * definition.parallelism
        seconds = worker.require_processing_seconds("Sizing for a load")
        noun = "requests" if rule.scaler.takes_traffic else "messages"
        reason = f"{prose.rate(rate, noun)} at {prose.duration(seconds)} each, {width:,} at a time,"
        if definition.is_job:
            # An execution's place is filled at the first poll after it ends.
            polling = definition.require("pollingInterval")
            seconds = round_up((worker.startup + seconds) / polling) * polling
        busy = rate * seconds / width
        least = max(1, round_up(busy))
        ample = max(least, round_up(busy / _PLANNED_BUSY_SHARE))
        if rule.scaler.takes_traffic and (target := new_target or rule.target):
            ample = max(ample, round_up(traffic_reading(rate, rate * seconds) / target))
        yield _Need(least, ample, f"{reason} need at least {prose.counted(least, definition.unit)}")
    if count := (load.concurrent_requests or load.connections or 0) * load.factor:
        concurrency = worker.require_concurrency("Sizing for a load")
        least = round_up(count / concurrency)
        amount = prose.counted(count, "requests" if load.concurrent_requests else "connections")
        reason = f"{amount} at once, {concurrency:,} a replica, need at least"
        ample = round_up(count / concurrency / _CARRIED_SHARE)
        yield _Need(least, ample, f"{reason} {prose.counted(least, 'replicas')}")


def _assumptions(tuning: Tuning, scenario: Scenario, proposed: Definition) -> Iterator[Assumption]:
    rule, concurrency = tuning.rule, scenario.worker.concurrency
    yield from tuning.about_raised_maximum(proposed, tariff_of(proposed, scenario.pricing))
    if scenario.goals.max_wait is not None:
        yield from about_startup(scenario.worker)
    if not rule:
        return
    yield from about_rule(rule)
    if rule.scaler.kind == "gauge":
        message = f"The reading of {rule.label} is the number of messages."
        yield Assumption("reading-is-messages", message, "--target", important=True)
    if rule.scaler.takes_traffic and concurrency:
        message = "The rule reads at least the rate or the number in progress, whichever is more."
        yield Assumption("traffic-reading", message, "--target")
    if proposed.is_job and concurrency:
        message = "An execution takes one batch of messages and ends."
        yield Assumption("one-batch", message, "--concurrency")
