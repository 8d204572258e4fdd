"""What a simulated run takes for granted about the work, the rules and the bill."""

from collections.abc import Iterator
from itertools import pairwise

from ..definition import prose
from ..definition.assumptions import Assumption
from ..simulation.cost import HOURS_IN_A_MONTH, NOTABLY_MORE
from ..simulation.messages import MOST_EXACT
from ..simulation.queue_model import MOST_DELIVERIES
from .assumptions import about_reading, about_request_window, about_unread
from .evaluation import Evaluation

# Large images and large scale-outs have taken this much longer to start than the default.
_SLOWER_START_SECONDS = 90
# Chance or the approximation may move a figure by this share, and the latter a time by 5 s too.
_NOISE, _NOISE_SECONDS = 0.15, 5


def startup_matters(evaluation: Evaluation) -> bool:
    """Tell whether another start-up time could change the verdict, or the cost by much."""
    run = evaluation.outcome.run
    if not any(later.replicas > earlier.replicas for earlier, later in pairwise(run.steps)):
        return False
    work, startup = run.messages.mean_seconds, run.config.startup_seconds
    if run.config.policy.is_job and work + startup > work * NOTABLY_MORE:
        return True  # Each execution pays for its start.
    return any(-startup <= slack < _SLOWER_START_SECONDS for slack in _slack_seconds(evaluation))


def _slack_seconds(evaluation: Evaluation) -> list[float]:
    """Return by how much each target of time is met. That of a miss is negative."""
    names = ("maxWait", "drainWithin")
    return [it.limit - it.value for it in evaluation.targets if it.name in names]


def about_run(evaluation: Evaluation) -> Iterator[Assumption]:
    prepared, run = evaluation.prepared, evaluation.outcome.run
    demand, config = prepared.demand, run.config
    yield from prepared.assumptions
    yield from demand.recorded.assumptions if demand.recorded else ()
    is_close = any(abs(target.ratio - 1) < _NOISE for target in evaluation.targets)
    if prepared.scenario.worker.spread is None and demand.spread:
        message = f"Processing times vary at random, by {demand.spread:.0%} of their mean."
        yield Assumption("processing-cv", message, "--processing-cv", bool(run.interrupted))
    if run.messages.weight > 1 and demand.clients:
        message = f"Waits are the means of {run.messages.weight:,} requests in a row."
        yield Assumption("approximation", f"This is an approximation. {message}")
    elif run.messages.weight > 1:
        yield Assumption(
            "approximation",
            f"With over {MOST_EXACT:,} {prepared.noun}, this is an approximation. Expect cost "
            "within 5% and waits within 15% or 5 s.",
            important=is_close
            or any(abs(it) < _NOISE_SECONDS for it in _slack_seconds(evaluation)),
        )
    if (demand.rate and not demand.clients) or (
        demand.recorded and demand.recorded.counts is not None
    ):
        within = "" if demand.rate else " within each recorded interval"
        message = f"Arrivals are random{within}, from seed {prepared.seed}."
        yield Assumption("random-arrivals", message, "--seed", important=is_close)
    if prepared.scenario.worker.concurrency is None:
        at_once = prose.counted(config.concurrency, prepared.noun)
        origin = ", which is the rule's target" if config.takes_traffic else ""
        message = f"A replica works on {at_once} at a time{origin}."
        yield Assumption("concurrency", message, "--concurrency", important=True)
    if evaluation.outcome.everything.count and not evaluation.outcome.judged.count:
        if prepared.scenario.goals.max_wait is not None:
            message = f"--max-wait tests nothing: --drain-within covers all the {prepared.noun}."
            yield Assumption("wait-not-tested", message, important=True)
    yield from _about_rules(evaluation)
    if prepared.definition.is_job:
        yield from _about_job(evaluation)
    elif run.interrupted and config.redelivers:
        yield Assumption(
            "killed-work",
            f"Work interrupted after the grace period of {prose.duration(config.grace_seconds)} is "
            f"back in the queue at once, for up to {MOST_DELIVERIES} deliveries.",
            "--grace-period",
        )
    if config.limits.are_set:
        share = prose.number(prepared.scenario.quotas.share_percent)
        yield Assumption(
            "rate-limiter",
            f"The app has {share}% of the provider's quota. A call over it holds its slot until "
            "the quota is renewed.",
            "--quota-share",
        )
        yield from about_request_window(prepared.scenario.quotas)
    yield from _about_cost(evaluation)


def _about_rules(evaluation: Evaluation) -> Iterator[Assumption]:
    prepared, config = evaluation.prepared, evaluation.outcome.run.config
    rule, worker = prepared.rule, prepared.scenario.worker
    yield from about_unread(prepared.definition, prepared.read)
    for other in prepared.read:
        if other.key in prepared.held:
            message = f"The reading of {other.label} stays the same throughout."
            yield Assumption("constant-reading", message, "--metric")
    if rule is None:
        return
    yield from about_reading(rule)
    if config.takes_traffic:
        if worker.request_timeout is None:
            yield Assumption(
                "request-timeout",
                f"{prepared.noun.capitalize()} queue for a free replica, and time out after "
                f"{prose.duration(config.request_timeout)}.",
                "--request-timeout",
            )
    elif worker.counts_in_flight is None and rule.scaler.counts_in_flight is None:
        message = f"A message that is being worked on still counts for {rule.label}."
        yield Assumption("counts-in-flight", message, "--counts-in-flight", important=True)
    if config.partitions:
        message = "The partitions are equally busy, and each feeds one replica."
        yield Assumption("even-partitions", message, "--partitions")


def _about_job(evaluation: Evaluation) -> Iterator[Assumption]:
    prepared, run = evaluation.prepared, evaluation.outcome.run
    config = run.config
    yield Assumption(
        "one-batch",
        "Each replica of an execution takes one batch of messages and ends; with none left, it "
        "ends at once.",
        "--concurrency",
        important=True,
    )
    if prepared.definition.resource.timeout_seconds is None:
        message = f"The replica timeout is {prose.duration(config.grace_seconds)}."
        yield Assumption("replica-timeout", message, "--replica-timeout", bool(run.interrupted))
    if config.start.replicas:
        yield Assumption(
            "running-executions",
            "The running executions have just begun on messages that are no longer in the queue.",
            "--current-replicas",
        )


def _about_cost(evaluation: Evaluation) -> Iterator[Assumption]:
    prepared, run = evaluation.prepared, evaluation.outcome.run
    if prepared.tariff.profile is None:
        return
    if evaluation.monthly_usage:
        backlog = ", without the backlog" if prepared.demand.backlog else ""
        yield Assumption("month", f"A month is {HOURS_IN_A_MONTH} hours of this load{backlog}.")
    is_assumed = (
        prepared.scenario.worker.gets_idle_rate is None and not prepared.tariff.profile.node
    )
    if is_assumed and run.idle.area(0, run.end_seconds):
        yield Assumption(
            "idle-rate",
            "A replica with no work gets the idle rate. For that it must use under 0.01 vCPU and "
            "1,000 bytes a second, and a polling worker may use more.",
            important=evaluation.monthly_cost_without_idle_rate is not None,
        )
    if prepared.bills_requests:
        message = "Every request comes from outside the environment, and is billed."
        yield Assumption("requests-billed", message)
