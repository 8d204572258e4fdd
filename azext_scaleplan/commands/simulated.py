"""`what-if` with the loop closed: the replicas do the work that the rules read."""

from ..analysis.ceilings import above_quota, ceilings_of
from ..analysis.evaluation import Evaluation
from ..analysis.premises import note_simulation
from ..analysis.prepared import PreparedScenario
from ..analysis.problems import problems_of
from ..analysis.readings import Reading, rule_reading
from ..analysis.result import Assumptions, common_result
from ..analysis.routing import load_flags
from ..analysis.scenario import Scenario
from ..analysis.steady_state import SteadyState
from ..analysis.workload import with_means
from ..definition.arm import Json
from ..definition.environment import Environment
from ..definition.model import Definition
from ..definition.units import tidy
from .figures import figures_of, overview
from .replica_figures import replica_figures


def simulated_what_if(definition: Definition, scenario: Scenario) -> Json:
    assumptions = Assumptions()
    prepared = PreparedScenario.of(definition, scenario, assumptions)
    evaluation = Evaluation.of(prepared)
    # This needs much memory for a moment, so it comes before the sorted waits, which are kept.
    _ = evaluation.drain_seconds
    run, problems = evaluation.outcome.run, problems_of(evaluation)
    work = figures_of(evaluation, problems)
    note_simulation(evaluation, assumptions)
    steady = SteadyState.of(
        definition, run.config.policy, scenario.start, _first_readings(evaluation)
    )
    replicas = replica_figures(steady, run.steps, prepared.read, scenario, assumptions)
    # The worst problem explains any null figure. Neither lost work nor a cold start may hide.
    grave = {"requests-time-out", "messages-stranded", "cold-start"}
    grave |= {"work-interrupted"} if run.dead_lettered else set()
    told = problems[:1] + [problem for problem in problems[1:] if problem.code in grave]
    sentences = [*(miss.message for miss in evaluation.misses[:1]), overview(evaluation)]
    summary = " ".join(sentences + [problem.message for problem in told])
    if evaluation.passed is not None:
        summary = f"{'Passed' if evaluation.passed else 'Missed'}. {summary}"
    worker, quotas = with_means(prepared.demand, scenario.worker, scenario.quotas)
    findings = []
    if run.config.is_metered or quotas.max_in_flight:
        ceilings = ceilings_of(definition, worker, quotas, Environment(), Assumptions())
        findings = above_quota(definition, ceilings)
    return {**common_result(definition, summary, assumptions, findings), **replicas, **work}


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
        given[rule.key] = rule_reading(
            rule, load, prepared.demand.processing_seconds, Assumptions()
        )
    else:
        given[rule.key] = Reading(tidy(round(run.largest_reading, 3)))
    return given
