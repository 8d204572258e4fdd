"""What a simulation takes for granted."""

from ..definition import prose
from ..simulation.cost import HOURS_IN_A_MONTH
from ..simulation.exact_queue import MOST_DELIVERIES
from ..simulation.messages import MOST_EXACT
from .evaluation import Evaluation
from .readings import note_kind, note_unread
from .result import Assumptions


def note_simulation(evaluation: Evaluation, assumptions: Assumptions) -> None:
    prepared, run = evaluation.prepared, evaluation.outcome.run
    definition, demand, worker = (
        prepared.definition,
        prepared.demand,
        prepared.scenario.worker,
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
        assumptions.add(f"Arrivals are random{within}, from seed {prepared.seed}.", "--seed")
    if worker.concurrency is None:
        at_once = prose.counted(run.config.concurrency, prepared.noun)
        origin = ", which is the rule's target" * run.config.takes_traffic
        assumptions.add(f"A replica works on {at_once} at a time{origin}.", "--concurrency")
    _note_rules(evaluation, assumptions)
    if definition.is_job:
        _note_job(evaluation, assumptions)
    elif run.interrupted and not run.config.takes_traffic:
        assumptions.add(
            f"Work killed after the grace period of {prose.duration(run.config.grace_seconds)} is "
            f"back in the queue at once, for up to {MOST_DELIVERIES} deliveries.",
            "--grace-period",
        )
    if run.config.is_metered:
        share = prose.number(prepared.scenario.quotas.share_percent)
        assumptions.add(
            f"The app has {share}% of the provider's quota, counted by the minute. A call over it "
            "holds its slot until the next minute.",
            "--quota-share",
        )
    _note_cost(evaluation, assumptions)


def _note_rules(evaluation: Evaluation, assumptions: Assumptions) -> None:
    prepared, config = evaluation.prepared, evaluation.outcome.run.config
    rule, worker = prepared.rule, prepared.scenario.worker
    note_unread(prepared.definition, prepared.read, assumptions)
    for other in prepared.read:
        if other.key in prepared.held:
            assumptions.add(f"The reading of {other.label} stays the same throughout.", "--metric")
    if rule is None:
        return
    note_kind(rule, assumptions)
    if config.takes_traffic:
        if worker.request_timeout is None:
            assumptions.add(
                f"{prepared.noun.capitalize()} queue for a free replica, and time out after "
                f"{prose.duration(config.request_timeout)}.",
                "--request-timeout",
            )
    elif worker.counts_in_flight is None and rule.scaler.counts_in_flight is None:
        assumptions.add(
            f"A message that is being worked on still counts for {rule.label}.",
            "--counts-in-flight",
        )
    if config.partitions:
        assumptions.add(
            "The partitions are equally busy, and each feeds one replica.", "--partitions"
        )


def _note_job(evaluation: Evaluation, assumptions: Assumptions) -> None:
    prepared, config = evaluation.prepared, evaluation.outcome.run.config
    assumptions.add(
        "Each replica of an execution takes one batch of messages and ends; with none left, it "
        "ends at once.",
        "--concurrency",
    )
    stated = prepared.scenario.worker.replica_timeout
    if stated is None and prepared.definition.resource.timeout_seconds is None:
        timeout = prose.duration(config.grace_seconds)
        assumptions.add(f"The replica timeout is {timeout}.", "--replica-timeout")
    if config.start.replicas:
        assumptions.add(
            "The running executions have just begun on messages that are no longer in the queue.",
            "--current-replicas",
        )


def _note_cost(evaluation: Evaluation, assumptions: Assumptions) -> None:
    prepared, run = evaluation.prepared, evaluation.outcome.run
    if prepared.tariff.profile is None:
        return
    if evaluation.monthly_usage:
        backlog = ", without the backlog" * bool(prepared.demand.backlog)
        assumptions.add(f"A month is {HOURS_IN_A_MONTH} hours of this load{backlog}.")
    if not prepared.tariff.profile.node and run.idle.area(0, run.end_seconds):
        assumptions.add(
            "At the minimum, a replica with no work is quiet enough for the idle rate: under "
            "0.01 vCPU and 1,000 bytes a second."
        )
    if prepared.bills_requests:
        assumptions.add("Every request comes from outside the environment, and is billed.")
