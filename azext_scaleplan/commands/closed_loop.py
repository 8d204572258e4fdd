"""`what-if` with the loop closed: the replicas do the work that the rules read."""

import math

from ..analysis.assumptions import about_scaling
from ..analysis.ceilings import above_quota, ceilings_of
from ..analysis.evaluation import Evaluation
from ..analysis.prepared import PreparedScenario
from ..analysis.problems import problems_of
from ..analysis.readings import Reading, rule_reading
from ..analysis.routing import load_flags
from ..analysis.run_assumptions import about_run, startup_matters
from ..analysis.scenario import Scenario
from ..analysis.steady_state import (
    IF_CONNECTIONS_COUNT,
    SteadyState,
    held_memory_peak,
    memory_range,
)
from ..analysis.targets import TargetName, share_waiting
from ..analysis.workload import with_means
from ..autoscaler.replay import held
from ..definition import prose
from ..definition.environment import Environment
from ..definition.findings import Finding
from ..definition.model import Definition
from ..definition.units import tidy
from ..results.replicas import about_timeline, replica_figures
from ..results.work import work_figures
from ..simulation.cost import NOTABLY_MORE
from .load_answer import LoadAnswer


def closed_loop(definition: Definition, scenario: Scenario) -> LoadAnswer:
    prepared = PreparedScenario.of(definition, scenario)
    evaluation = Evaluation.of(prepared).with_high_case()
    # This needs much memory for a moment, so it comes before the sorted waits, which are kept.
    _ = evaluation.drain_seconds
    run, problems = evaluation.outcome.run, problems_of(evaluation)
    facts = evaluation.facts(problems)
    steady = SteadyState.of(
        definition, run.config.policy, scenario.start, _first_readings(evaluation)
    )
    memory_peak = held_memory_peak(steady.policy, scenario.start, held(run.config.held))
    ranges = [*_connection_range(evaluation), *memory_range(memory_peak, run.peak_replicas)]
    causes = _grave(evaluation, problems)[:1]
    rush = [problem.message for problem in problems if problem.code == "late-in-a-rush"]
    if evaluation.passed is False:
        sentences = _miss(evaluation, problems, rush, ranges)
    elif evaluation.passed or causes:
        sentences = [_overview(evaluation), *causes, *rush, *ranges]
    else:
        lesser = [
            it.message for it in problems if not ranges or it.code == "target-above-concurrency"
        ]
        sentences = [_overview(evaluation), *lesser[:1], *ranges]
    return LoadAnswer(
        sentences=sentences,
        risks=[*causes, *rush, *ranges],
        assumptions=[
            *about_run(evaluation),
            *about_scaling(steady, prepared.read, scenario, startup_matters(evaluation)),
            *about_timeline(run.steps, scenario),
        ],
        replicas=replica_figures(steady, run.steps, scenario, memory_peak),
        findings=[] if run.oversized else _quota_findings(prepared),
        work=work_figures(evaluation, facts),
        facts=facts,
    )


def _quota_findings(prepared: PreparedScenario) -> list[Finding]:
    definition, scenario = prepared.definition, prepared.scenario
    if not scenario.quota_flags:
        return []
    worker, quotas = with_means(prepared.demand, scenario.worker, scenario.quotas)
    ceilings = ceilings_of(definition, worker, quotas, Environment(), simulated=True)
    return above_quota(definition, ceilings)


def _grave(evaluation: Evaluation, problems: list[Finding]) -> list[str]:
    """Return the problems that leave work undone."""
    codes = {
        "call-over-limit",
        "arrivals-outrun-capacity",
        "requests-time-out",
        "messages-stranded",
    }
    if evaluation.outcome.run.dead_lettered:
        codes.add("work-interrupted")
    return [problem.message for problem in problems if problem.code in codes]


def _miss(
    evaluation: Evaluation, problems: list[Finding], rush: list[str], ranges: list[str]
) -> list[str]:
    """Return the first miss, and its cause or else the main figures."""
    miss = evaluation.misses[0]
    if miss.name == "rulesRun":
        return [miss.message, "It cannot pass until that is fixed."]
    if not evaluation.outcome.run.messages.total:
        return [evaluation.misses[-1].message]
    if miss.is_of_high_case:
        return [miss.message, f"If not, {_overview(evaluation, is_sentence=False)}"]
    if causes := _grave(evaluation, problems):
        return list(dict.fromkeys([miss.message, *causes]))[:2]
    if rush and miss.name == "maxWait":
        return [miss.message, *rush]
    return [miss.message, _overview(evaluation, miss.name), *ranges]


def _overview(
    evaluation: Evaluation, said: TargetName | None = None, is_sentence: bool = True
) -> str:
    """Return a sentence of the main figures, but for that of the target `said` already."""
    prepared, outcome = evaluation.prepared, evaluation.outcome
    definition, run = prepared.definition, outcome.run
    has_unread = len(prepared.read) < len(definition.rules)
    has_room = run.peak_replicas < run.config.policy.maximum
    reaches = "reaches at least" if has_unread and has_room else "peaks at"
    name = definition.resource.label if is_sentence else definition.resource.mention
    text = f"{name} {reaches} {prose.counted(run.peak_replicas, definition.unit)}"
    if run.messages.bursts and said != "drainWithin":
        drain, burst = evaluation.drain_seconds, prepared.burst_noun
        if drain < math.inf:
            text += f" and clears the {burst} in {prose.duration(drain)}"
        else:
            text += f" and never clears the {burst}"
    goals, clauses = outcome.goals, []
    waits = outcome.everything if goals.max_wait is None else outcome.judged
    wait = waits.at(goals.percentile)
    if waits.count and wait < math.inf and said != "maxWait":
        are_all = waits.count == outcome.everything.count
        noun = prepared.noun if are_all else f"the other {prepared.noun}"
        clauses.append(share_waiting(goals.percentile, noun, wait))
    if (cost := _cost(evaluation)) and said != "maxMonthlyCost":
        clauses.append(
            f"it costs about {cost}" if evaluation.monthly_usage else f"the run costs {cost}"
        )
    return f"{text}; {', and '.join(clauses)}." if clauses else f"{text}."


def _cost(evaluation: Evaluation) -> str | None:
    """Return the cost of a month, or else of the run, in words."""
    prepared, month = evaluation.prepared, evaluation.monthly_usage
    cost = prepared.tariff.total(month or prepared.usage(evaluation.outcome.run))
    if cost is None:
        return None
    currency = prepared.tariff.prices.currency
    text = prose.money(cost, currency) + (" a month" if month else "")
    if active := evaluation.monthly_cost_without_idle_rate:
        text += f" ({prose.money(active, currency)} without the idle rate)"
    return text


def _connection_range(low: Evaluation) -> list[str]:
    """Return a sentence if the high case differs, and the app's history does not rule it out."""
    if (high := low.possible_high_case) is None:
        return []
    low_run, high_run = low.outcome.run, high.outcome.run
    low_seconds, high_seconds = (it.billed.area(0, it.end_seconds) for it in (low_run, high_run))
    if (
        high_run.peak_replicas <= low_run.peak_replicas
        and high_seconds <= low_seconds * NOTABLY_MORE
    ):
        return []
    text = f"{IF_CONNECTIONS_COUNT}, it peaks at {high_run.peak_replicas:,}"
    return [f"{text} and costs {cost}." if (cost := _cost(high)) else f"{text}."]


def _first_readings(evaluation: Evaluation) -> dict[str, Reading]:
    """Return the readings at the start. A load that has none stands in with its largest."""
    prepared, run = evaluation.prepared, evaluation.outcome.run
    rules, rule, load = prepared.definition.rules, prepared.rule, prepared.scenario.load
    given = dict(prepared.held)
    for index, schedule in run.config.schedules.items():
        given[rules[index].key] = Reading(schedule.at(0)[0])
    if rule is None or rule.key in prepared.failing:
        return {**given, **prepared.failing}
    stated = {"http": {"--request-rate", "--concurrent-requests"}, "tcp": {"--connections"}}
    if stated.get(rule.scaler.kind, {"--queue-depth"}) & set(load_flags(load)):
        given[rule.key] = rule_reading(rule, load, prepared.demand.processing_seconds)
    else:
        given[rule.key] = Reading(tidy(round(run.largest_reading, 3)))
    return {**given, **prepared.failing}
