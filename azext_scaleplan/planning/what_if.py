"""What does this load produce?"""

from dataclasses import dataclass

from ..autoscaler.policy import Policy, milliseconds, policy_of
from ..autoscaler.replay import Start, replay, stepped
from ..autoscaler.steps import NEVER, Step
from ..definition import prose
from ..definition.arm import Json
from ..definition.errors import UsageError
from ..definition.model import Definition, Rule
from ..definition.series import Series
from ..definition.units import tidy
from ..simulation.inputs import Load, Quotas, Worker
from .ceilings import replicas_in_cores
from .readings import Reading, note_unread, one_reading, with_cron
from .result import Assumptions, common_result
from .routing import check_partitions, load_flags
from .settling import Settled, total
from .timeline import timeline


@dataclass(frozen=True)
class Question:
    load: Load
    worker: Worker
    quotas: Quotas
    start: Start
    rule_name: str | None = None
    series: Series | None = None


def what_if(definition: Definition, question: Question) -> Json:
    definition.require_sound()
    check_partitions(definition, question.quotas.partitions)
    assumptions = Assumptions()
    load, worker, start, series = question.load, question.worker, question.start, question.series
    if series is None:
        given = one_reading(definition, load, worker, question.rule_name, assumptions)
        assumptions.add("The reading stays the same throughout.", "--readings")
    else:
        if flags := load_flags(load) + ["--metric"] * bool(load.metrics):
            raise UsageError(f"Give either --readings or {flags[0]}, not both.")
        if series.ignored_columns:
            assumptions.add(f"Columns not used: {', '.join(series.ignored_columns)}.", "--readings")
        series = with_cron(definition, series, load.at, assumptions)
        given = {key: Reading(values[0]) for key, values in series.values.items()}
    read = [rule for rule in definition.rules if rule.key in given]
    policy = policy_of(definition, read, question.quotas.partitions, _room(definition, question))
    settled = Settled.of(definition, policy, start, given)
    steps = settled.steps if series is None else _recorded_run(policy, question, series)
    peak = max(steps, key=lambda step: step.replicas)
    ready = _seconds_to_capacity(steps[0], peak, worker)
    if peak.replicas == 0 and settled.limited_by == "activation":
        ready = None
    note_unread(definition, read, assumptions)
    _note_conditions(settled, read, question, assumptions)
    if series is None:
        summary = f"{settled.sentence()} {_pace(steps, peak, ready, start)}".strip()
    else:
        summary = _run_summary(definition, steps, peak, series)
    by_cores = policy.maximum < definition.require("maxReplicas")
    return {
        **common_result(definition, summary, assumptions),
        "desiredReplicas": settled.replicas,
        "limitedBy": settled.limited_by,
        "rules": settled.rules_json(),
        "timeline": timeline(
            policy, steps, "all that the cores allow" if by_cores else "the maximum"
        ),
        "peakReplicas": peak.replicas,
        "timeToCapacitySeconds": ready,
    }


def _room(definition: Definition, question: Question) -> int | None:
    if question.quotas.cores is None:
        return None
    room = replicas_in_cores(definition, question.quotas.cores)
    if room < 1:
        raise UsageError("--core-quota is less than one replica needs, so nothing can run.")
    return room


def _recorded_run(policy: Policy, question: Question, series: Series) -> list[Step]:
    start, worker = question.start, question.worker
    count = start.count(policy)
    columns = [
        [total(trigger, value, count) for value in series.values[trigger.rule.key]]
        if trigger.rule.key in series.values
        else [0.0] * len(series.seconds)
        for trigger in policy.triggers
    ]
    lifetime_ms = NEVER
    if policy.is_job:
        seconds = worker.require_processing_seconds("--readings for a job")
        lifetime_ms = max(1, milliseconds(worker.startup + seconds))
    times = [milliseconds(second) for second in series.seconds]
    signal = stepped(times, list(zip(*columns, strict=True)))
    return replay(policy, start, signal, times[-1], lifetime_ms)


def _seconds_to_capacity(first: Step, peak: Step, worker: Worker) -> float | None:
    """Until the last replica of the peak has started up."""
    return 0 if peak is first else tidy(peak.ms / 1000 + worker.startup)


def _note_conditions(
    settled: Settled, read: list[Rule], question: Question, assumptions: Assumptions
) -> None:
    definition, policy, start = settled.definition, settled.policy, question.start
    count = start.count(policy)
    if start.replicas is None:
        assumptions.add(
            f"It starts at {prose.counted(count, definition.unit)}.", "--current-replicas"
        )
    if start.poll_offset_ms is None or (start.sync_offset_ms is None and not policy.is_job):
        poll, sync = (prose.duration(ms / 1000) for ms in start.offsets(policy, settled.readings))
        passes = "" if policy.is_job else f" and the first autoscaler pass after {sync}"
        flags = "--poll-offset" + ("" if policy.is_job else ", --sync-offset")
        assumptions.add(f"The first poll is after {poll}{passes}.", flags)
    if count and not policy.idle_count and not policy.is_job:
        since = start.last_active_ms
        state = (
            "No rule has been active yet"
            if since is None
            else (f"A rule was last active {prose.duration(-since / 1000)} before the start")
        )
        assumptions.add(f"{state}.", "--last-active")
    assumptions.about_startup(question.worker)
    assumptions.about_autoscaler(definition, start)
    for rule in read:
        assumptions.about_rule(rule)
        if rule.scaler.per_replica:
            assumptions.add(
                f"The reading of {rule.label} is the average over "
                f"{prose.counted(max(1, count), 'replicas')}, and the total stays the same.",
                "--current-replicas",
            )
    assumptions.about_partitions(read, question.quotas.partitions)


def _pace(steps: list[Step], peak: Step, ready: float | None, start: Start) -> str:
    first, last = steps[0], steps[-1]
    if last is first:
        return ""
    slowest = start.poll_offset_ms is None and start.sync_offset_ms is None
    takes = (
        f"From {first.replicas:,} that takes {'up to ' * slowest}{prose.duration(last.ms / 1000)}"
    )
    if peak not in (first, last):
        return f"{takes}, by way of {peak.replicas:,}."
    if peak is last and ready is not None:
        return f"{takes}, or {prose.duration(ready)} until all have started."
    return f"{takes}."


def _run_summary(definition: Definition, steps: list[Step], peak: Step, series: Series) -> str:
    at_least = "at least " * (len(series.values) < len(definition.rules))
    name = definition.resource.mention
    return (
        f"Over {prose.duration(series.seconds[-1])}, {name} peaks at {at_least}"
        f"{prose.counted(peak.replicas, definition.unit)} after {prose.duration(peak.ms / 1000)} "
        f"and ends at {steps[-1].replicas:,}, in {prose.counted(len(steps) - 1, 'changes')}."
    )
