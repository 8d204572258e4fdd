"""Which settings meet the targets at the least cost, within the quotas?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from ..analysis.ceilings import Ceilings, above_quota, ceilings_of
from ..analysis.pricing import tariff_of
from ..analysis.routing import combined_depth, load_flags, rule_for, split_load
from ..analysis.scenario import Provenance, Scenario
from ..analysis.workload import knows_processing_time, with_means
from ..apply.application import Delivery, application, not_applicable
from ..checks import findings_of
from ..definition import prose
from ..definition.arm import Json
from ..definition.assumptions import Assumption
from ..definition.changes import Changes, find_rule, rule_names
from ..definition.credentials import masked
from ..definition.environment import Environment
from ..definition.errors import UsageError
from ..definition.model import Definition, Rule
from ..definition.units import tidy
from ..optimizer.by_arithmetic import work_out
from ..optimizer.draft import Draft
from ..optimizer.tune_limits import check_limits, tune_maximum
from ..results.apply import apply_result
from ..results.common import Answer, app_result, definition_result, summary_of
from ..results.propose import ProposeResult, ceiling_results
from .backtest import track_record

if TYPE_CHECKING:
    from ..analysis.prepared import PreparedScenario

_OF_A_SEARCH: Json = {
    "outcome": None,
    "headroom": None,
    "leftWaiting": None,
    "alternatives": [],
    "tooLittleData": False,
    "reachable": None,
    "enough": None,
}
_COUNTS_AT_ONCE = {"--concurrent-requests", "--connections"}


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
    emit: str | None = None


def propose(request: ProposeRequest) -> Answer[ProposeResult]:
    current = None if request.from_scratch else request.current
    pinned, environment = request.pinned, request.environment
    # A job runs with its limits swapped, but no proposal should keep them so.
    pinned.require_sound("min-above-max")
    scenarios, assumptions = request.scenarios, list[Assumption]()
    searches = _searches(scenarios)
    rule = _rule_to_tune(pinned, scenarios, searches)
    draft = Draft(pinned, request.pins, None if rule is None else list(pinned.rules).index(rule))
    keys: Json = {}
    sentences: list[str] = []
    weakness = None
    if searches:
        if rule and "target" in rule.unknown and rule.scaler.target_keys:
            concurrency = scenarios[0].worker.require_concurrency("--max-wait")
            draft.set("target", concurrency, f"A replica works on {concurrency:,} at once.")
        experiments = _experiments(draft, scenarios)
        ceilings = _ceilings(draft, scenarios, experiments, environment, assumptions)
        check_limits(draft, ceilings, request.allow_lower_min)
        if draft.obstacles:
            tune_maximum(draft, ceilings, [])
        else:
            from ..optimizer.proposal import Permits, search

            permits = Permits(request.allow_lower_min, request.allow_new_rules)
            keys, sentences, weakness = search(draft, experiments, ceilings, permits, assumptions)
    else:
        ceilings = _ceilings(draft, scenarios, [], environment, assumptions)
        work_out(draft, scenarios[0], ceilings, request.allow_lower_min, assumptions)
    if _can_simulate(draft, scenarios, ceilings):
        from .outcomes import outcomes_of

        if not searches and not draft.obstacles and scenarios[0].quota_flags:
            from ..optimizer.proposal import keep_within_quotas

            keep_within_quotas(draft, _experiments(draft, scenarios))
        keys["outcome"], told = outcomes_of(current, draft, scenarios, assumptions, weakness)
        sentences = told + sentences
    before, proposed = current or pinned, draft.definition
    changes, kept = draft.account(before)
    fastest = ceilings.fastest_safe_seconds(proposed.require("maxReplicas"))
    summary = _summary(draft, changes, sentences, fastest, searches)
    changed = request.measured is not None
    records = [track_record(request.measured or pinned, it, changed) for it in scenarios]
    provenance = sum((record.provenance for record in records), Provenance())
    accuracies = [record.accuracy for record in records if record.accuracy]
    findings = [*above_quota(before, ceilings), *findings_of(before)]
    change = not_applicable("Infeasible: there is nothing safe to apply.")
    if not draft.obstacles:
        change = application(request.current, proposed, request.delivery)
    result: Json = {
        **app_result(
            before, [*findings, *provenance.findings], [*provenance.assumptions, *assumptions]
        ),
        "summary": summary_of(findings, [summary, *provenance.caveats]),
        "accuracy": min(accuracies, key=lambda accuracy: accuracy["fit"] != "poor", default=None),
        "apply": apply_result(change),
        "snippet": None,
        "proposed": definition_result(proposed),
        "scale": masked(proposed.resource.scale),
        "changes": changes,
        "kept": kept,
        "ceilings": ceiling_results(ceilings),
        "minProcessingSeconds": None if fastest is None else tidy(fastest),
        "concurrencyThatFits": ceilings.concurrency_that_fits()
        if ceilings.tightest.replicas < 1
        else None,
        "feasible": not draft.obstacles,
        "obstacles": draft.obstacles,
        **_OF_A_SEARCH,
        **keys,
    }
    if request.emit and not draft.obstacles:
        from ..iac.snippets import snippet_of

        result["snippet"] = snippet_of(result, request.emit)
    return Answer(cast(ProposeResult, result), failed=bool(draft.obstacles), files=change.files)


def _searches(scenarios: Sequence[Scenario]) -> bool:
    """Whether there is a load to simulate and a time to meet."""
    first = scenarios[0]
    flags, goals = load_flags(first.load), first.goals
    timed = any(item.goals.max_wait or item.goals.drain_within for item in scenarios)
    if goals.drain_within is not None and not flags:
        raise UsageError("--drain-within needs a backlog: give --queue-depth or --burst.")
    untimed = set(flags) <= _COUNTS_AT_ONCE and not knows_processing_time(first.load, first.worker)
    if timed and (len(scenarios) > 1 or (flags and not untimed)):
        return True
    for needs_time, what in (
        (first.load.recorded, "a recorded load"),
        (len(scenarios) > 1, "several loads"),
        (goals.max_monthly_cost is not None, "--max-monthly-cost"),
    ):
        if needs_time:
            raise UsageError(
                f"With {what}, propose needs a load and its --max-wait or --drain-within: the "
                "cheapest settings depend on how long work may wait."
            )
    return False


def _rule_to_tune(
    definition: Definition, scenarios: Sequence[Scenario], searches: bool
) -> Rule | None:
    rules = []
    for scenario in scenarios:
        flags = load_flags(scenario.load)
        blind = searches and not split_load(definition, scenario.load, scenario.rule_name)[0]
        rules.append(rule := None if blind else _rule_of(definition, scenario))
        if rule:
            combined_depth(rule, scenario.load)
        if searches or (rule and (flags or scenario.goals.max_wait is not None)):
            scenario.worker.require_concurrency(flags[0] if flags else "--max-wait")
    for scenario, rule in zip(scenarios, rules, strict=True):
        if rule and rules[0] and rule != rules[0]:
            raise UsageError(
                f"One rule is tuned at a time: load '{scenarios[0].name}' is for {rules[0].label}, "
                f"and '{scenario.name}' for {rule.label}."
            )
    return rules[0]


def _rule_of(definition: Definition, scenario: Scenario) -> Rule | None:
    named, flags = scenario.rule_name, load_flags(scenario.load)
    fed = [rule_for(definition, flag, named) for flag in flags]
    picked = find_rule(definition, named) if named else None
    for flag, rule in zip(flags, fed, strict=True):
        if rule != (picked or fed[0]):
            raise UsageError(
                f"One rule is tuned at a time: {flag} is for {rule.label}, not "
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


def _experiments(draft: Draft, scenarios: Sequence[Scenario]) -> "list[PreparedScenario]":
    from ..analysis.prepared import PreparedScenario

    return [PreparedScenario.of(draft.definition, scenario) for scenario in scenarios]


def _ceilings(
    draft: Draft,
    scenarios: Sequence[Scenario],
    experiments: "Sequence[PreparedScenario]",
    environment: Environment,
    assumptions: list[Assumption],
) -> Ceilings:
    """Of the load that allows the fewest."""
    each = []
    for index, scenario in enumerate(scenarios):
        worker, quotas = scenario.worker, scenario.quotas
        if experiments:
            worker, quotas = with_means(experiments[index].demand, worker, quotas)
        pricing, tariff = scenario.pricing, None
        if pricing.profile and pricing.profile.node:
            tariff = tariff_of(draft.definition, pricing)
        each.append(ceilings_of(draft.definition, worker, quotas, environment, tariff))
    assumptions += [assumption for ceilings in each for assumption in ceilings.assumptions]
    return min(each, key=lambda ceilings: ceilings.tightest.replicas)


def _can_simulate(draft: Draft, scenarios: Sequence[Scenario], ceilings: Ceilings) -> bool:
    definition = draft.definition
    sound = definition.require("minReplicas") <= definition.require("maxReplicas")
    return (sound and ceilings.tightest.replicas > 0) and all(
        load_flags(item.load) and knows_processing_time(item.load, item.worker)
        for item in scenarios
    )


def _summary(
    draft: Draft, changes: list[Json], sentences: list[str], fastest: float | None, searched: bool
) -> str:
    if draft.obstacles:
        return " ".join([f"Infeasible. {draft.obstacles[0]}", *sentences])
    label = draft.definition.resource.mention
    moves = [
        f"{item['setting']} to {prose.number(item['to'])}"
        if isinstance(item["to"], int | float)
        else f"a new {item['to']} rule"
        if item["setting"] == "rule"
        else f"the {item['setting']}"
        for item in changes
    ]
    text = (
        f"For {label}, set {prose.listing(moves)}."
        if moves
        else f"No change to {label} {'is needed' if searched else 'follows from what was given'}."
    )
    if fastest is not None and not searched:
        sentences = [
            *sentences,
            "The maximum keeps within the quota unless messages take under "
            f"{prose.duration(fastest)}.",
        ]
    return " ".join([text, *sentences])
