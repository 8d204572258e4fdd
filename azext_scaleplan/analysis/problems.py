"""Puts what goes wrong in a run into words, worst first."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import TYPE_CHECKING

from ..autoscaler.policy import CONNECTIONS_PER_REPLICA, is_capped_by_room
from ..autoscaler.steps import WAKES, Cause
from ..definition import prose
from ..definition.findings import Finding
from ..definition.resource import LONGEST_GRACE_SECONDS
from ..definition.units import LONGEST_SECONDS, round_up
from ..simulation.capacity import Shortfall
from ..simulation.inputs import DAY_SECONDS
from ..simulation.outcome import WINDOW_SECONDS, Outcome
from ..simulation.queue_model import MOST_DELIVERIES
from ..simulation.run import Run, simulate
from .blockers import call_over_limit
from .workload import rounded_rate

if TYPE_CHECKING:
    from .evaluation import Evaluation

# Trying floors on more messages than this would take seconds, and double the memory.
_MOST_TRIED_AGAIN = 500_000
# A wait is far over its target from this many times the target.
_FAR_OVER = 2
# An execution goes on for this long after its work, as one user measured
# (microsoft/azure-container-apps#1800).
_JOB_CLEAN_UP_SECONDS = 15
# Work is short if the start of its execution takes this many times as long.
_SHORT_WORK = 5


def problems_of(evaluation: "Evaluation") -> list[Finding]:
    finders = (
        _oversized,
        _outrun,
        _timed_out,
        _interrupted,
        _stranded,
        _blocked,
        _high_http_target,
        _cold_start,
        _restarts,
        _sawtooth,
        _bad_days,
        _rush,
        _job_overhead,
    )
    return [problem for finder in finders for problem in finder(evaluation)]


def some(count: int, noun: str) -> str:
    """Return words such as "1 message is" or "3 messages are"."""
    return f"{prose.counted(count, noun)} {'is' if count == 1 else 'are'}"


def _oversized(evaluation: "Evaluation") -> Iterator[Finding]:
    run = evaluation.outcome.run
    if run.oversized:
        largest = max(run.messages.tokens or [run.messages.mean_tokens])
        yield call_over_limit(largest, evaluation.prepared.scenario.quotas)


def _outrun(evaluation: "Evaluation") -> Iterator[Finding]:
    if short := evaluation.shortfall:
        yield Finding("arrivals-outrun-capacity", growth_cause(evaluation, short))


def growth_cause(evaluation: "Evaluation", short: Shortfall) -> str:
    """Return a sentence that says why the queue grows without end."""
    prepared, config = evaluation.prepared, evaluation.outcome.run.config
    definition, noun = prepared.definition, prepared.noun
    arrivals = rounded_rate(short.rate, noun)
    ending = "s" if arrivals.startswith("1 ") else ""
    if short.limit == "provider":
        allowed = rounded_rate(short.capacity, noun)
        cause = f"{arrivals} arrive{ending}, but the quota allows {allowed}"
    else:
        most = f"the maximum is {config.policy.maximum:,}"
        if short.limit == "partitions":
            most = f"the partition count is {config.partitions:,}"
        elif short.limit == "rules":
            most = f"the rules ask for {prose.number(round(short.available, 1))} on average"
        elif is_capped_by_room(config.policy, definition):
            most = f"the environment has room for {config.policy.maximum:,}"
        cause = (
            f"{arrivals} need{ending} {prose.counted(short.enough, definition.unit)}, but {most}"
        )
    return f"The queue never drains while arrivals last: {cause}."


def _timed_out(evaluation: "Evaluation") -> Iterator[Finding]:
    run = evaluation.outcome.run
    if run.timed_out:
        timeout = prose.duration(run.config.request_timeout)
        count = prose.counted(run.timed_out, evaluation.prepared.noun)
        yield Finding("requests-time-out", f"{count} would time out after {timeout}.")


def _interrupted(evaluation: "Evaluation") -> Iterator[Finding]:
    run, noun = evaluation.outcome.run, evaluation.prepared.noun
    config, trigger = run.config, run.config.trigger
    if not run.interrupted:
        return
    grace = prose.duration(config.grace_seconds)
    if config.policy.is_job:
        cause, fix = f"by the replica timeout of {grace}", "Raise --replica-timeout."
    elif trigger and run.killed_at_stops * 2 > run.interrupted:
        unseen = (
            "the reading is at or under the activation threshold of "
            f"{prose.number(trigger.activation)}"
            if config.counts_in_flight
            else "the rule does not count work in progress"
        )
        cause = f"when the app stops while busy, because {unseen}"
        fix = "Raise --cooldown-period above the longest message."
    else:
        cause = f"at scale-in, after the grace period of {grace}"
        longest = prose.duration(LONGEST_GRACE_SECONDS)
        fix = f"Raise --grace-period, up to {longest}."
        if max(config.grace_seconds, run.messages.mean_seconds) >= LONGEST_GRACE_SECONDS:
            fix = f"A grace period is at most {longest}, so run such work as a job, or split it."
    text = f"{some(run.interrupted, noun)} interrupted {cause}"
    if not config.redelivers:
        text += ", and lost"
    elif lost := run.dead_lettered - run.oversized:
        text += f", and {lost:,} dead-lettered after {MOST_DELIVERIES} deliveries"
    yield Finding("work-interrupted", f"{text}.", fix)


def _stranded(evaluation: "Evaluation") -> Iterator[Finding]:
    if evaluation.outcome.run.stranded:
        yield Finding("messages-stranded", stranded_sentence(evaluation))


def stranded_sentence(evaluation: "Evaluation") -> str:
    run = evaluation.outcome.run
    trigger, cause = run.config.trigger, "nothing wakes the app for them"
    if run.end_seconds >= run.messages.span_seconds + LONGEST_SECONDS:
        cause = "a year is not enough to work them off"
    elif trigger and run.stranded <= trigger.activation:
        cause = (
            f"it takes more than the activation threshold of {prose.number(trigger.activation)} to "
            "wake the app"
        )
    return f"{some(run.stranded, 'messages')} left stranded: {cause}."


def _blocked(evaluation: "Evaluation") -> Iterator[Finding]:
    if blocked := evaluation.outcome.run.blocked:
        yield Finding(
            "running-executions-block",
            f"At {prose.counted(blocked.polls, 'polls')} messages wait and no execution starts, "
            "because KEDA subtracts the running ones from what the rule asks for. The first is "
            f"after {prose.duration(blocked.second)}, with {blocked.running:,} running and "
            f"{blocked.waiting:,} waiting.",
        )


def _cold_start(evaluation: "Evaluation") -> Iterator[Finding]:
    outcome, noun = evaluation.outcome, evaluation.prepared.noun
    run, limit = outcome.run, outcome.goals.max_wait
    if run.config.policy.is_job or evaluation.prepared.errors:
        return
    if limit is None:
        if run.config.takes_traffic and (wakes := run.cold_starts) and run.config.startup_seconds:
            yield Finding(
                "cold-start",
                f"At zero replicas, a {noun[:-1]} waits "
                f"{prose.duration(run.config.startup_seconds)} for one to start "
                f"({prose.counted(wakes, 'cold starts')} in this run).",
                "--min-replicas 1 avoids that.",
            )
        return
    if not outcome.late(outcome.judged):
        return
    late = {span: outcome.late(outcome.judged_between(*span)) or 0 for span in _cold_spans(run)}
    worst = max(late, key=late.__getitem__)
    if late[worst] and (floor := _floor_that_avoids(outcome, *worst)):
        where = "the first scale-out" if run.config.policy.idle_count else "a cold start"
        yield Finding(
            "cold-start",
            f"{some(sum(late.values()), noun)} late because of {where}.",
            f"--min-replicas {floor} avoids that.",
        )


def _cold_spans(run: Run) -> Iterator[tuple[float, float]]:
    """Yield the times from the start, and from each stop, until five minutes after a wake."""
    since = 0.0
    until: float | None = WINDOW_SECONDS if run.steps[0].replicas else None
    for step in run.steps[1:]:
        if step.replicas == 0 and until is not None:
            yield since, min(until, step.ms / 1000)
            since, until = step.ms / 1000, None
        elif step.cause in WAKES:
            until = step.ms / 1000 + run.config.startup_seconds + WINDOW_SECONDS
    yield since, run.end_seconds + 1 if until is None else until


def _floor_that_avoids(outcome: Outcome, since: float, until: float) -> int | None:
    run, policy = outcome.run, outcome.run.config.policy
    if len(run.arrived_between(since, until)) > _MOST_TRIED_AGAIN:
        return None
    messages = run.messages.between(since, until)

    def avoids(floor: int) -> bool:
        config = replace(
            run.config,
            policy=replace(policy, minimum=floor),
            start=replace(run.config.start, replicas=None),
            clock_seconds=since,
        )
        trial = Outcome(simulate(config, messages), outcome.goals)
        return not trial.late(trial.judged)

    floors = range(policy.minimum + 1, policy.maximum + 1)
    if not floors or not avoids(floors[-1]):
        return None
    return floors[bisect_left(floors, True, hi=len(floors) - 1, key=avoids)]


def _restarts(evaluation: "Evaluation") -> Iterator[Finding]:
    run = evaluation.outcome.run
    policy, trigger = run.config.policy, run.config.trigger
    if not trigger or run.config.takes_traffic:
        return
    cooldown = policy.cooldown_ms / 1000
    # Work keeps coming if some came during the cooldown, and more soon after the stop. The batch
    # that woke the app does not count: it came before the poll that last found the rule active.
    stops = [
        stop.ms / 1000
        for stop, following in pairwise(run.steps)
        if stop.cause is Cause.STOPPED and following.cause in WAKES
        if run.arrived_between(stop.ms / 1000 - cooldown, stop.ms / 1000)
        if run.arrived_between(stop.ms / 1000, stop.ms / 1000 + WINDOW_SECONDS)
    ]
    if len(stops) < 2:
        return
    every = prose.duration(median(later - earlier for earlier, later in pairwise(stops)))
    cause = "messages are done between polls, so the polls find the queue empty"
    if trigger.activation:
        cause = (
            "the reading stays at or under the activation threshold of "
            f"{prose.number(trigger.activation)}"
        )
    yield Finding(
        "stops-and-restarts",
        f"The app stops and restarts {len(stops):,} times while work keeps coming, about every "
        f"{every}: {cause} until the cooldown runs out.",
        "--min-replicas 1 avoids that.",
    )


def _sawtooth(evaluation: "Evaluation") -> Iterator[Finding]:
    run, demand = evaluation.outcome.run, evaluation.prepared.demand
    if not demand.rate or demand.clients or demand.recorded or run.config.policy.is_job:
        return
    busy = demand.rate * demand.processing_seconds / run.config.concurrency
    dips = [
        low.replicas
        for low, following in pairwise(run.steps)
        if low.cause is Cause.SCALED_IN and following.cause is Cause.SCALED_OUT
        if low.replicas < 0.75 * busy and low.ms < demand.span_seconds * 1000
    ]
    if len(dips) > 2:
        yield Finding(
            "count-swings",
            f"The count swings: {len(dips):,} times the app scales in too far, to as few as "
            f"{min(dips):,} of the {round_up(busy):,} replicas that the load needs, and a backlog "
            "builds again.",
            "A lower --target or a higher --min-replicas steadies it.",
        )


def _bad_days(evaluation: "Evaluation") -> Iterator[Finding]:
    outcome, goals = evaluation.outcome, evaluation.outcome.goals
    if goals.max_wait is None or len(outcome.days) < 2:
        return
    bad = [
        day + 1
        for day, waits in outcome.days.items()
        if waits.longer_than(goals.max_wait) > waits.may_be_late(goals.percentile)
    ]
    if bad:
        yield Finding(
            "days-miss-wait",
            f"The wait target is missed on {len(bad):,} of {len(outcome.days):,} days: "
            f"{'day' if len(bad) == 1 else 'days'} {prose.candidates([*map(str, bad)], 8)}.",
        )


def _rush(evaluation: "Evaluation") -> Iterator[Finding]:
    outcome, goals = evaluation.outcome, evaluation.outcome.goals
    if goals.max_wait is None or evaluation.shortfall or not outcome.late(outcome.judged):
        return
    if (since := outcome.worst_window) is None:
        return
    waits = outcome.judged_window(since)
    wait = waits.at(goals.percentile)
    if wait == math.inf and outcome.run.dead_lettered:
        return  # The loss has its own cause, which is not a rush.
    if wait > _FAR_OVER * goals.max_wait and waits.count < outcome.judged.count:
        late = some(outcome.late(waits) or 0, evaluation.prepared.noun)
        how = (
            f"with waits of {prose.duration(wait)}"
            if wait < math.inf
            else "and some are never done"
        )
        yield Finding(
            "late-in-a-rush", f"In the worst five minutes, {_moment(since)}, {late} late, {how}."
        )


def _moment(second: float) -> str:
    day, rest = divmod(second, DAY_SECONDS)
    if not second:
        return "at the start"
    return f"{prose.duration(rest)} into {f'day {day + 1:.0f}' if day else 'the run'}"


def _high_http_target(evaluation: "Evaluation") -> Iterator[Finding]:
    run, rule = evaluation.outcome.run, evaluation.prepared.rule
    config, trigger = run.config, run.config.trigger
    if not (rule and trigger and config.takes_traffic) or evaluation.prepared.errors:
        return
    # The rule reads the rate too, so quick requests need no target as low as the concurrency.
    served = config.concurrency * max(1, 1 / run.messages.mean_seconds)
    has_room = run.peak_replicas < config.policy.maximum
    if trigger.target > served and has_room and evaluation.outcome.everything.at(50):
        fix = "Lower --target."
        if served < CONNECTIONS_PER_REPLICA:
            fix = (
                f"Raise --min-replicas. A target under {CONNECTIONS_PER_REPLICA} can run many "
                "times the replicas needed, so lower it only with a low --max-replicas."
            )
        yield Finding(
            "target-above-concurrency",
            f"{evaluation.prepared.noun.capitalize()} queue because {rule.label} has a target of "
            f"{prose.number(trigger.target)}, and a replica works on only {config.concurrency:,} "
            "at once.",
            fix,
        )


def _job_overhead(evaluation: "Evaluation") -> Iterator[Finding]:
    run = evaluation.outcome.run
    work, startup = run.messages.mean_seconds, run.config.startup_seconds
    if run.config.policy.is_job and work * _SHORT_WORK < startup:
        whole = prose.duration(round(startup + work + _JOB_CLEAN_UP_SECONDS))
        yield Finding(
            "job-overhead",
            f"An execution takes about {whole} for {prose.duration(work)} of work: "
            f"{prose.duration(startup)} to start, and by one report {_JOB_CLEAN_UP_SECONDS} s to "
            "clean up, which these figures leave out.",
            "An app suits work this short better than a job.",
        )
