"""`what-if` with the loop closed: the replicas do the work that the rules read."""

from ..definition.arm import Json
from ..definition.environment import Surroundings
from ..definition.model import Definition
from ..definition.units import tidy
from .ceilings import above_quota, ceilings_of
from .experiment import Experiment
from .figures import figures_of, overview
from .premises import note_simulation
from .problems import problems_of
from .question import Question
from .readings import Reading, rule_reading
from .replica_figures import replica_figures
from .result import Assumptions, common_result
from .routing import load_flags
from .settling import Settled
from .verdict import Verdict
from .workload import with_means


def simulated_what_if(definition: Definition, question: Question) -> Json:
    assumptions = Assumptions()
    experiment = Experiment.of(definition, question, assumptions)
    verdict = Verdict.of(experiment)
    # This needs much memory for a moment, so it comes before the sorted waits, which are kept.
    _ = verdict.drain_seconds
    run, problems = verdict.outcome.run, problems_of(verdict)
    work = figures_of(verdict, problems)
    note_simulation(verdict, assumptions)
    settled = Settled.of(definition, run.rig.policy, question.start, _first_readings(verdict))
    replicas = replica_figures(settled, run.steps, experiment.read, question, assumptions)
    # The worst problem explains any null figure. Neither lost work nor a cold start may hide.
    grave = {"requests-time-out", "messages-stranded", "cold-start"}
    grave |= {"work-interrupted"} if run.dead_lettered else set()
    told = problems[:1] + [problem for problem in problems[1:] if problem.code in grave]
    sentences = [*(miss.message for miss in verdict.misses[:1]), overview(verdict)]
    summary = " ".join(sentences + [problem.message for problem in told])
    if verdict.passed is not None:
        summary = f"{'Passed' if verdict.passed else 'Missed'}. {summary}"
    worker, quotas = with_means(experiment.demand, question.worker, question.quotas)
    findings = []
    if run.rig.is_metered or quotas.max_in_flight:
        ceilings = ceilings_of(definition, worker, quotas, Surroundings(), Assumptions())
        findings = above_quota(definition, ceilings)
    return {**common_result(definition, summary, assumptions, findings), **replicas, **work}


def _first_readings(verdict: Verdict) -> dict[str, Reading]:
    """A load that has no reading of its own at the start stands in with its largest."""
    experiment, run = verdict.experiment, verdict.outcome.run
    rules, rule, load = experiment.definition.rules, experiment.rule, experiment.question.load
    given = dict(experiment.held)
    for index, schedule in run.rig.schedules.items():
        given[rules[index].key] = Reading(schedule.at(0)[0])
    if rule is None:
        return given
    stated = {"http": {"--request-rate", "--concurrent-requests"}, "tcp": {"--connections"}}
    if stated.get(rule.scaler.kind, {"--queue-depth"}) & set(load_flags(load)):
        given[rule.key] = rule_reading(
            rule, load, experiment.demand.processing_seconds, Assumptions()
        )
    else:
        given[rule.key] = Reading(tidy(round(run.largest_reading, 3)))
    return given
