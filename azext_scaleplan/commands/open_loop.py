"""`what-if` for readings that are given, so that the replicas do not change them."""

import math

from ..analysis.assumptions import about_scaling, about_unread
from ..analysis.ceilings import room_for
from ..analysis.lifetimes import replica_timeout
from ..analysis.readings import Reading, about_readings, given_readings, with_cron
from ..analysis.routing import load_flags, usable_flags
from ..analysis.scenario import Scenario
from ..analysis.steady_state import SteadyState, total
from ..autoscaler.policy import Policy, milliseconds, policy_of
from ..autoscaler.replay import Start, replay, stepped
from ..autoscaler.steps import NEVER, Step
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import UsageError
from ..definition.model import Definition
from ..definition.recorded import RecordedReadings
from ..results.replicas import about_timeline, replica_figures
from .load_answer import LoadAnswer


def open_loop(definition: Definition, scenario: Scenario) -> LoadAnswer:
    worker, start, quotas = scenario.worker, scenario.start, scenario.quotas
    if scenario.readings is None:
        series, given = None, _one_reading(definition, scenario)
        flags = "--readings" if worker.processing_seconds else "--processing-time, --readings"
        constant = Assumption("constant-reading", "The reading stays the same throughout.", flags)
        assumptions = [*about_readings(given), constant]
    else:
        _refuse_other_loads(scenario)
        series = with_cron(definition, scenario.readings, scenario.load.at)
        given = {key: Reading(values[0]) for key, values in series.values.items()}
        assumptions = list(series.assumptions)
        if series.ignored_columns:
            message = f"Columns not used: {', '.join(series.ignored_columns)}."
            assumptions.insert(0, Assumption("unused-columns", message, "--readings", True))
    read = [rule for rule in definition.rules if rule.key in given]
    policy = policy_of(definition, read, quotas.partitions, room_for(definition, quotas))
    steady = SteadyState.of(definition, policy, start, given)
    if series is None:
        steps = steady.steps
        ready = steady.seconds_to_capacity(steps, worker.startup)
        sentences = [steady.sentence(), _pace(steps, ready, start)]
    else:
        steps = _recorded_run(definition, policy, scenario, series)
        sentences = [_run_summary(definition, steps, series)]
    assumptions += about_unread(definition, read)
    assumptions += about_scaling(steady, read, scenario)
    assumptions += about_timeline(steps)
    return LoadAnswer(sentences, assumptions, replica_figures(steady, steps, worker.startup))


def _one_reading(definition: Definition, scenario: Scenario) -> dict[str, Reading]:
    seconds = scenario.worker.processing_seconds
    if readings := given_readings(definition, scenario.load, seconds, scenario.rule_name):
        return readings
    raise UsageError(
        f"Give a reading, or a file of them with --readings. {usable_flags(definition)}"
    )


def _refuse_other_loads(scenario: Scenario) -> None:
    if (flags := load_flags(scenario.load)) or scenario.load.metrics:
        raise UsageError(
            f"Give either --readings or {flags[0] if flags else '--metric'}, not both."
        )
    if flags := scenario.target_flags:
        raise UsageError(
            f"{flags[0]} needs the work to be simulated, and --readings holds no arrivals. "
            "Give them with --load."
        )


def _recorded_run(
    definition: Definition, policy: Policy, scenario: Scenario, series: RecordedReadings
) -> list[Step]:
    start, worker = scenario.start, scenario.worker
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
        timeout = replica_timeout(definition, worker) or math.inf
        lifetime_ms = max(1, milliseconds(min(worker.startup + seconds, timeout)))
    times = [milliseconds(second) for second in series.seconds]
    signal = stepped(times, list(zip(*columns, strict=True)))
    return replay(policy, start, signal, times[-1], lifetime_ms)


def _peak(steps: list[Step]) -> Step:
    return max(steps, key=lambda step: step.replicas)


def _pace(steps: list[Step], ready: float | None, start: Start) -> str:
    first, last, peak = steps[0], steps[-1], _peak(steps)
    if last is first:
        return ""
    up_to = "up to " if start.poll_offset_ms is None and start.sync_offset_ms is None else ""
    takes = f"From {first.replicas:,} that takes {up_to}{prose.duration(last.ms / 1000)}"
    if peak not in (first, last):
        return f"{takes}, by way of {peak.replicas:,}."
    if peak is last and ready is not None:
        return f"{takes}, or {prose.duration(ready)} until all have started."
    return f"{takes}."


def _run_summary(definition: Definition, steps: list[Step], series: RecordedReadings) -> str:
    peak = _peak(steps)
    at_least = "at least " if len(series.values) < len(definition.rules) else ""
    name = definition.resource.mention
    return (
        f"Over {prose.duration(series.seconds[-1])}, {name} peaks at {at_least}"
        f"{prose.counted(peak.replicas, definition.unit)} after {prose.duration(peak.ms / 1000)} "
        f"and ends at {steps[-1].replicas:,}, in {prose.counted(len(steps) - 1, 'changes')}."
    )
