"""What `propose` is asked, and how that becomes a problem for the search or the formulas."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..analysis.ceilings import Ceiling, Ceilings, ceilings_of
from ..analysis.pricing import tariff_of
from ..analysis.routing import as_typed, combined_depth, load_flags, rule_for, split_load
from ..analysis.scenario import Provenance, Scenario, gated_together
from ..analysis.targets import share_waiting
from ..analysis.workload import demand_of, knows_processing_time, with_means
from ..apply.application import Delivery
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.changes import Changes, changed, find_rule, rule_names
from ..definition.environment import Environment
from ..definition.errors import UsageError
from ..definition.model import Definition, Rule
from ..optimizer.tuning import Permissions, Tuning, pinned_by
from ..simulation.inputs import Worker

if TYPE_CHECKING:
    from ..analysis.prepared import PreparedScenario

_COUNTS_AT_ONCE = {"--concurrent-requests", "--connections"}
# Today's service allows waits this much longer than now. Someone is waiting for a request, so its
# allowance is no more than a share of the time that the answer takes anyway.
_ALLOWANCE_SECONDS, _ALLOWANCE_OF_A_REQUEST = 3, 0.25


@dataclass(frozen=True)
class ProposeRequest:
    # The app as it is, and with the settings that the flags pin.
    current: Definition
    pinned: Definition
    pins: Changes
    # One for each load.
    scenarios: Sequence[Scenario]
    environment: Environment
    delivery: Delivery
    # Only the flags define the app, so it has no present settings to compare with.
    from_scratch: bool = False
    # The settings that any measured replicas ran with, if they are not the pinned ones.
    measured: Definition | None = None
    allow_lower_min: bool = False
    allow_new_rules: bool = False
    flags_only: bool = False
    # This app's share of a quota that it has together with others.
    replica_cap: int | None = None


@dataclass(frozen=True)
class Problem:
    tuning: Tuning
    # Each has the target that it is judged by, where that was not given.
    scenarios: Sequence[Scenario]
    # Whether there is a load to simulate and a time to meet. If not, the formulas answer.
    is_searched: bool
    # Set if the target is today's service: how much longer than now the waits may be.
    allowance_seconds: float | None = None

    def loads(self) -> "list[PreparedScenario]":
        from ..analysis.prepared import PreparedScenario

        return [PreparedScenario.of(self.tuning.definition, it) for it in self.scenarios]


def problem_of(request: ProposeRequest) -> Problem:
    definition, scenarios = request.pinned, request.scenarios
    # A job runs with its limits swapped, but no proposal should keep them so.
    definition.require_sound("min-above-max")
    aims_at_today = _aims_at_todays_service(request)
    is_searched = aims_at_today or _has_load_and_time(scenarios)
    rule = _rule_to_tune(definition, scenarios, is_searched)
    for scenario in scenarios:
        _require_worker(scenario, rule, is_searched)
    ceilings = ceilings_for(request)
    if is_searched and rule and rule.scaler.takes_traffic:
        ceilings = _within_reach(ceilings, max(1, definition.require("minReplicas")))
    tuning = Tuning(
        definition=_with_known_target(definition, rule, scenarios) if is_searched else definition,
        pinned=pinned_by(request.pins, definition, rule),
        rule_index=None if rule is None else list(definition.rules).index(rule),
        ceilings=ceilings,
        permissions=Permissions(
            lower_minimum=request.allow_lower_min,
            schedules=request.allow_new_rules,
            flags_only=request.flags_only,
        ),
        pinned_rule=request.pins.rule_name if request.pins.edit_a_rule else None,
    )
    tuning.require_flags_can_apply()
    if not aims_at_today:
        return Problem(tuning, gated_together(scenarios), is_searched)
    allowance = _allowance(rule, scenarios)
    aimed = [_with_todays_service(request.current, it, allowance) for it in scenarios]
    return Problem(tuning, aimed, is_searched=True, allowance_seconds=allowance)


def ceilings_for(request: ProposeRequest) -> Ceilings:
    """Return the ceilings of the load that allows the fewest replicas."""
    each = [_ceilings(request, scenario) for scenario in request.scenarios]
    ceilings = replace(
        min(each, key=lambda it: it.tightest.replicas),
        assumptions=[assumption for it in each for assumption in it.assumptions],
    )
    if request.replica_cap is None:
        return ceilings
    reason = "The other apps on the quota need the rest."
    cap = request.replica_cap
    share = Ceiling("share", "its share of the quota", cap, reason, given=cap, each=1)
    return replace(ceilings, each=[*ceilings.each, share])


def _within_reach(ceilings: Ceilings, fewest: int) -> Ceilings:
    """Leave out the per-minute quotas that an API's fewest replicas could break if they were full.

    Its callers set the rate of its calls, so only the simulated 429s can judge those.
    """
    beyond = [it for it in ceilings.each if it.hard_rate and it.replicas < fewest]
    if not beyond:
        return ceilings
    message = (
        f"No maximum can guard {beyond[0].label}: {prose.counted(fewest, 'replicas')} could exceed "
        "it under more load. Limit the callers or the worker's calls."
    )
    unguarded = Assumption("quota-unguarded", message, "--concurrency", important=True)
    each = [it for it in ceilings.each if it not in beyond]
    return replace(ceilings, each=each, assumptions=[unguarded, *ceilings.assumptions])


def _ceilings(request: ProposeRequest, scenario: Scenario) -> Ceilings:
    definition, load, pricing = request.pinned, scenario.load, scenario.pricing
    worker, quotas = scenario.worker, scenario.quotas
    if load.recorded and scenario.quota_flags:
        scenario.require_worker()
        worker, quotas = with_means(demand_of(load, worker, quotas), worker, quotas)
    tariff = tariff_of(definition, pricing) if pricing.profile and pricing.profile.node else None
    simulated = bool(load_flags(load)) and knows_processing_time(load, worker)
    return ceilings_of(definition, _fastest(worker), quotas, request.environment, tariff, simulated)


def _fastest(worker: Worker) -> Worker:
    """Return the worker at the end of its measured range that uses the most of a quota."""
    if not (estimates := worker.estimates) or not worker.concurrency:
        return worker
    slots, rate = estimates.concurrency, estimates.throughput_per_replica
    concurrency = round(slots.high) if slots and slots.high else worker.concurrency
    seconds = concurrency / rate.high if rate and rate.high else worker.processing_seconds
    return replace(worker, concurrency=concurrency, processing_seconds=seconds)


def _is_timed(scenarios: Sequence[Scenario]) -> bool:
    return any(it.goals.max_wait or it.goals.drain_within for it in scenarios)


def _aims_at_todays_service(request: ProposeRequest) -> bool:
    scenarios = request.scenarios
    has_record = any(scenario.load.recorded for scenario in scenarios)
    return has_record and not _is_timed(scenarios) and not request.from_scratch


def _has_load_and_time(scenarios: Sequence[Scenario]) -> bool:
    first = scenarios[0]
    flags, goals = load_flags(first.load), first.goals
    if goals.drain_within is not None and not flags:
        raise UsageError("--drain-within needs a backlog: give --queue-depth or --burst.")
    is_reading = set(flags) <= _COUNTS_AT_ONCE and not knows_processing_time(
        first.load, first.worker
    )
    if _is_timed(scenarios) and (len(scenarios) > 1 or (flags and not is_reading)):
        return True
    for needs_time, what in (
        (first.load.recorded, as_typed(first.load, "--load")),
        (len(scenarios) > 1, "several loads"),
        (goals.max_monthly_cost is not None, "--max-monthly-cost"),
    ):
        if needs_time:
            raise UsageError(
                f"With {what}, propose needs a load and its --max-wait or --drain-within: the "
                "cheapest settings depend on how long work may wait."
            )
    return False


def _require_worker(scenario: Scenario, rule: Rule | None, is_searched: bool) -> None:
    """Refuse, in one message, if the search or a formula lacks numbers about the worker."""
    load, quotas, flags = scenario.load, scenario.quotas, load_flags(scenario.load)
    has_wait = scenario.goals.max_wait is not None
    sizes_by_time = rule is not None and (
        bool(load.arrival_rate or load.request_rate) or (has_wait and not rule.scaler.takes_traffic)
    )
    if is_searched or sizes_by_time or quotas.rate_limits.are_set:
        scenario.require_worker(concurrency=True)
    elif rule and (flags or has_wait):
        scenario.worker.require_concurrency(flags[0] if flags else "--max-wait")


def _with_known_target(
    definition: Definition, rule: Rule | None, scenarios: Sequence[Scenario]
) -> Definition:
    """Return the definition with a target to start from, if its source leaves that open."""
    if not (rule and "target" in rule.unknown and rule.scaler.target_keys):
        return definition
    thresholds = {"target": str(scenarios[0].worker.concurrency)}
    return changed(definition, Changes(rule_name=rule.key, thresholds=thresholds))


def _allowance(rule: Rule | None, scenarios: Sequence[Scenario]) -> float:
    if not (rule and rule.scaler.takes_traffic):
        return _ALLOWANCE_SECONDS
    seconds = min(demand_of(it.load, it.worker, it.quotas).processing_seconds for it in scenarios)
    return min(_ALLOWANCE_SECONDS, max(0.01, round(seconds * _ALLOWANCE_OF_A_REQUEST, 2)))


def _with_todays_service(current: Definition, scenario: Scenario, allowance: float) -> Scenario:
    """Return the scenario with the wait of the present settings' worst day as its target."""
    from ..analysis.prepared import PreparedScenario
    from ..simulation.outcome import Outcome

    prepared, goals = PreparedScenario.of(current, scenario), scenario.goals
    seconds = Outcome(prepared.run(), goals).worst_day[1]
    if seconds == math.inf and not prepared.errors:
        raise UsageError(
            f"With the present settings many {prepared.noun} are never done, so they are no "
            "target to keep to. Give --max-wait, such as 2m."
        )
    limit = round(allowance + (seconds if seconds < math.inf else 0), 3)
    message = (
        "With no target, waits stay as they are: on the worst day, "
        f"{share_waiting(goals.percentile, prepared.noun, limit)}."
    )
    noted = Provenance(assumptions=[Assumption("todays-service", message, "--max-wait", True)])
    return replace(
        scenario, goals=replace(goals, max_wait=limit), provenance=scenario.provenance + noted
    )


def _rule_to_tune(
    definition: Definition, scenarios: Sequence[Scenario], is_searched: bool
) -> Rule | None:
    rules = []
    for scenario in scenarios:
        is_blind = is_searched and not split_load(definition, scenario.load, scenario.rule_name)[0]
        rules.append(rule := None if is_blind else _rule_of(definition, scenario))
        if rule:
            combined_depth(rule, scenario.load)
    for scenario, rule in zip(scenarios, rules, strict=True):
        if rule and rules[0] and rule != rules[0]:
            raise UsageError(
                f"One rule is tuned at a time: load '{scenarios[0].name}' is for {rules[0].label}, "
                f"and '{scenario.name}' for {rule.label}."
            )
    return rules[0]


def _rule_of(definition: Definition, scenario: Scenario) -> Rule | None:
    named, load = scenario.rule_name, scenario.load
    flags = {flag: as_typed(load, flag) for flag in load_flags(load)}
    fed = [rule_for(definition, flag, named, typed) for flag, typed in flags.items()]
    picked = find_rule(definition, named) if named else None
    for typed, rule in zip(flags.values(), fed, strict=True):
        if rule != (picked or fed[0]):
            raise UsageError(
                f"One rule is tuned at a time: {typed} is for {rule.label}, not "
                f"{(picked or fed[0]).label}."
            )
    if fed:
        return fed[0]
    if picked:
        tunable = picked.scaler.kind not in ("schedule", "rate") and not picked.scaler.per_replica
        return picked if tunable else None
    rules = [rule for rule in definition.rules if rule.scaler.counts_things]
    if len(rules) < 2:
        return rules[0] if rules else None
    if scenario.goals.max_wait is not None:
        raise UsageError(f"Say which rule to tune with --scale-rule-name. {rule_names(definition)}")
    return None
