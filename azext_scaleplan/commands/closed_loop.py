"""`what-if` with the loop closed: the replicas do the work that the rules read."""

import math

from ..analysis.assumptions import about_scaling
from ..analysis.ceilings import above_quota, ceilings_of
from ..analysis.evaluation import Evaluation, share_waiting
from ..analysis.prepared import PreparedScenario
from ..analysis.problems import problems_of
from ..analysis.readings import Reading, rule_reading
from ..analysis.routing import load_flags
from ..analysis.run_assumptions import about_run
from ..analysis.scenario import Scenario
from ..analysis.steady_state import SteadyState
from ..analysis.workload import with_means
from ..definition import prose
from ..definition.environment import Environment
from ..definition.findings import Finding
from ..definition.model import Definition
from ..definition.units import tidy
from ..results.replicas import about_timeline, replica_figures
from ..results.work import work_figures
from .load_answer import LoadAnswer


def closed_loop(definition: Definition, scenario: Scenario) -> LoadAnswer:
    prepared = PreparedScenario.of(definition, scenario)
    evaluation = Evaluation.of(prepared)
    # This needs much memory for a moment, so it comes before the sorted waits, which are kept.
    _ = evaluation.drain_seconds
    run, problems = evaluation.outcome.run, problems_of(evaluation)
    facts = evaluation.facts(problems)
    steady = SteadyState.of(
        definition, run.config.policy, scenario.start, _first_readings(evaluation)
    )
    return LoadAnswer(
        sentences=_sentences(evaluation, problems),
        assumptions=[
            *about_run(evaluation),
            *about_scaling(steady, prepared.read, scenario),
            *about_timeline(run.steps),
        ],
        replicas=replica_figures(steady, run.steps, scenario.worker.startup),
        findings=_quota_findings(prepared),
        work=work_figures(evaluation, facts),
        facts=facts,
    )


def _quota_findings(prepared: PreparedScenario) -> list[Finding]:
    definition, scenario = prepared.definition, prepared.scenario
    if not scenario.quota_flags:
        return []
    worker, quotas = with_means(prepared.demand, scenario.worker, scenario.quotas)
    return above_quota(definition, ceilings_of(definition, worker, quotas, Environment()))


def _sentences(evaluation: Evaluation, problems: list[Finding]) -> list[str]:
    # The worst problem explains any null figure. Neither lost work nor a cold start may hide.
    grave = {"requests-time-out", "messages-stranded", "cold-start"}
    if evaluation.outcome.run.dead_lettered:
        grave.add("work-interrupted")
    told = problems[:1] + [problem for problem in problems[1:] if problem.code in grave]
    sentences = [miss.message for miss in evaluation.misses[:1]]
    if evaluation.passed is not None:
        sentences.insert(0, "Passed." if evaluation.passed else "Missed.")
    return [*sentences, _overview(evaluation), *(problem.text for problem in told)]


def _overview(evaluation: Evaluation) -> str:
    """Return a sentence such as "worker peaks at 30 replicas; ..."."""
    prepared, outcome = evaluation.prepared, evaluation.outcome
    definition, run = prepared.definition, outcome.run
    reaches = "reaches at least" if len(prepared.read) < len(definition.rules) else "peaks at"
    peak = prose.counted(max(step.replicas for step in run.steps), definition.unit)
    text = f"{definition.resource.label} {reaches} {peak}"
    # A summary opens with the first miss, which has its figure in it.
    said = next((miss.name for miss in evaluation.misses), None)
    if run.messages.piles and said != "drainWithin":
        drain, pile = evaluation.drain_seconds, prepared.burst_noun
        clears = f"clears the {pile} in {prose.duration(drain)}" if drain < math.inf else ""
        text += f" and {clears or f'never clears the {pile}'}"
    goals, clauses = outcome.goals, []
    waits = outcome.everything if goals.max_wait is None else outcome.judged
    wait = waits.at(goals.percentile)
    if (
        waits.count
        and wait < math.inf
        and all(miss.name != "maxWait" for miss in evaluation.misses)
    ):
        noun = (
            f"the other {prepared.noun}"
            if waits.count < outcome.everything.count
            else prepared.noun
        )
        clauses.append(share_waiting(goals.percentile, noun, wait))
    currency = prepared.tariff.prices.currency
    if (monthly := evaluation.monthly_cost) is not None:
        if said != "maxMonthlyCost":
            clauses.append(f"it costs about {prose.money(monthly, currency)} a month")
    elif (cost := prepared.tariff.total(prepared.usage(run))) is not None:
        clauses.append(f"the run costs {prose.money(cost, currency)}")
    return f"{text}; {', and '.join(clauses)}." if clauses else f"{text}."


def _first_readings(evaluation: Evaluation) -> dict[str, Reading]:
    """A load that has no reading of its own at the start stands in with its largest."""
    prepared, run = evaluation.prepared, evaluation.outcome.run
    rules, rule, load = prepared.definition.rules, prepared.rule, prepared.scenario.load
    given = dict(prepared.held)
    for index, schedule in run.config.schedules.items():
        given[rules[index].key] = Reading(schedule.at(0)[0])
    if rule is None:
        return given
    stated = {"http": {"--request-rate", "--concurrent-requests"}, "tcp": {"--connections"}}
    if stated.get(rule.scaler.kind, {"--queue-depth"}) & set(load_flags(load)):
        given[rule.key] = rule_reading(rule, load, prepared.demand.processing_seconds)
    else:
        given[rule.key] = Reading(tidy(round(run.largest_reading, 3)))
    return given
