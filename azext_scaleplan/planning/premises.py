"""What a simulation takes for granted."""

from ..definition import prose
from ..simulation.cost import HOURS_IN_A_MONTH
from ..simulation.messages import MOST_EXACT
from ..simulation.queue import MOST_DELIVERIES
from .readings import note_kind, note_unread
from .result import Assumptions
from .verdict import Verdict


def note_simulation(verdict: Verdict, assumptions: Assumptions) -> None:
    experiment, run = verdict.experiment, verdict.outcome.run
    definition, demand, worker = (
        experiment.definition,
        experiment.demand,
        experiment.question.worker,
    )
    assumptions.extend(demand.recorded.assumptions if demand.recorded else ())
    if run.messages.weight > 1:
        assumptions.add(
            f"This is an approximation: with over {MOST_EXACT:,} messages, counts stand in for "
            f"single messages, and waits are those of one in {run.messages.weight:,}. Expect cost "
            "within 5% and waits within 15% or 5 s."
        )
    if demand.rate or (demand.recorded and demand.recorded.counts is not None):
        within = "" if demand.rate else " within each recorded interval"
        assumptions.add(f"Arrivals are random{within}, from seed {experiment.seed}.", "--seed")
    if worker.concurrency is None:
        at_once = prose.counted(run.rig.concurrency, experiment.noun)
        origin = ", which is the rule's target" * run.rig.takes_traffic
        assumptions.add(f"A replica works on {at_once} at a time{origin}.", "--concurrency")
    _note_rules(verdict, assumptions)
    if definition.is_job:
        _note_job(verdict, assumptions)
    elif run.interrupted and not run.rig.takes_traffic:
        assumptions.add(
            f"Work killed after the grace period of {prose.duration(run.rig.grace_seconds)} is "
            f"back in the queue at once, for up to {MOST_DELIVERIES} deliveries.",
            "--grace-period",
        )
    if run.rig.is_metered:
        share = prose.number(experiment.question.quotas.share_percent)
        assumptions.add(
            f"The app has {share}% of the provider's quota, counted by the minute. A call over it "
            "holds its slot until the next minute.",
            "--quota-share",
        )
    _note_cost(verdict, assumptions)


def _note_rules(verdict: Verdict, assumptions: Assumptions) -> None:
    experiment, rig = verdict.experiment, verdict.outcome.run.rig
    rule, worker = experiment.rule, experiment.question.worker
    note_unread(experiment.definition, experiment.read, assumptions)
    for other in experiment.read:
        if other.key in experiment.held:
            assumptions.add(f"The reading of {other.label} stays the same throughout.", "--metric")
    if rule is None:
        return
    note_kind(rule, assumptions)
    if rig.takes_traffic:
        if worker.request_timeout is None:
            assumptions.add(
                f"{experiment.noun.capitalize()} queue for a free replica, and time out after "
                f"{prose.duration(rig.request_timeout)}.",
                "--request-timeout",
            )
    elif worker.counts_in_flight is None and rule.scaler.counts_in_flight is None:
        assumptions.add(
            f"A message that is being worked on still counts for {rule.label}.",
            "--counts-in-flight",
        )
    if rig.partitions:
        assumptions.add(
            "The partitions are equally busy, and each feeds one replica.", "--partitions"
        )


def _note_job(verdict: Verdict, assumptions: Assumptions) -> None:
    experiment, rig = verdict.experiment, verdict.outcome.run.rig
    assumptions.add(
        "Each replica of an execution takes one batch of messages and ends; with none left, it "
        "ends at once.",
        "--concurrency",
    )
    stated = experiment.question.worker.replica_timeout
    if stated is None and experiment.definition.resource.timeout_seconds is None:
        timeout = prose.duration(rig.grace_seconds)
        assumptions.add(f"The replica timeout is {timeout}.", "--replica-timeout")
    if rig.start.replicas:
        assumptions.add(
            "The running executions have just begun on messages that are no longer in the queue.",
            "--current-replicas",
        )


def _note_cost(verdict: Verdict, assumptions: Assumptions) -> None:
    experiment, run = verdict.experiment, verdict.outcome.run
    if experiment.tariff.profile is None:
        return
    if verdict.monthly_usage:
        backlog = ", without the backlog" * bool(experiment.demand.backlog)
        assumptions.add(f"A month is {HOURS_IN_A_MONTH} hours of this load{backlog}.")
    if not experiment.tariff.profile.node and run.idle.area(0, run.end_seconds):
        assumptions.add(
            "At the minimum, a replica with no work is quiet enough for the idle rate: under "
            "0.01 vCPU and 1,000 bytes a second."
        )
    if experiment.bills_requests:
        assumptions.add("Every request comes from outside the environment, and is billed.")
