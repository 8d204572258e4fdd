"""`what-if` for readings that are given, so that the replicas do not change them."""

import math
from dataclasses import replace

from ..analysis.assumptions import about_scaling, about_unread
from ..analysis.blockers import failed_reads, stopping_errors
from ..analysis.lifetimes import replica_timeout
from ..analysis.readings import Reading, about_readings, given_readings, scaled, with_cron
from ..analysis.routing import load_flags, usable_flags
from ..analysis.scenario import Scenario
from ..analysis.steady_state import (
    IF_CONNECTIONS_COUNT,
    SteadyState,
    held_connections_peak,
    held_memory_peak,
    memory_range,
    total,
)
from ..autoscaler.policy import Policy, milliseconds, policy_of
from ..autoscaler.replay import Signal, Start, held, replay, stepped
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
    failing = failed_reads(definition, stopping_errors(definition, scenario))
    if scenario.readings is None:
        series, given = None, _one_reading(definition, scenario)
        flags = "--readings" if worker.processing_seconds else "--processing-time, --readings"
        constant = Assumption("constant-reading", "The reading stays the same throughout.", flags)
        assumptions = [*about_readings(given), constant]
    else:
        _refuse_other_loads(scenario)
        series = with_cron(
            definition, _scaled(definition, scenario, scenario.readings), scenario.load.at
        )
        failed = {key: [None] * len(series.seconds) for key in failing}
        series = replace(series, values={**series.values, **failed})
        given = {key: Reading(values[0]) for key, values in series.values.items()}
        assumptions = list(series.assumptions)
        if series.ignored_columns:
            message = f"Columns not used: {', '.join(series.ignored_columns)}."
            assumptions.insert(0, Assumption("unused-columns", message, "--readings", True))
    read = [rule for rule in definition.rules if rule.key in given]
    room = None
    if quotas.cores is not None:
        from ..analysis.ceilings import room_for

        room = room_for(definition, quotas)
    policy = policy_of(definition, read, quotas.partitions, room)
    steady = SteadyState.of(definition, policy, start, {**given, **failing})
    if series is None:
        steps, signal, end_ms = steady.steps, held(steady.readings), NEVER
        ready = steady.seconds_to_capacity(steps, worker.startup)
        sentences = [steady.sentence(), _pace(steps, ready, start)]
    else:
        signal, end_ms = _signal(policy, start, series), milliseconds(series.seconds[-1])
        steps = replay(policy, start, signal, end_ms, _lifetime_ms(definition, scenario))
        sentences = [_run_summary(steady, steps, series)]
    memory_peak = held_memory_peak(policy, start, signal, end_ms)
    sentences += memory_range(memory_peak, _peak(steps).replicas)
    if series is None and not failing:
        sentences += _connection_range(steady, scenario)
    assumptions += about_unread(definition, read)
    assumptions += about_scaling(steady, read, scenario)
    assumptions += about_timeline(steps, scenario)
    return LoadAnswer(sentences, assumptions, replica_figures(steady, steps, scenario, memory_peak))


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


def _scaled(
    definition: Definition, scenario: Scenario, series: RecordedReadings
) -> RecordedReadings:
    if scenario.load.factor == 1:
        return series
    cron = [rule.key for rule in definition.rules if rule.scaler.kind == "schedule"]
    values = {
        key: column if key in cron else [scaled(value, scenario.load) for value in column]
        for key, column in series.values.items()
    }
    return replace(series, values=values)


def _signal(policy: Policy, start: Start, series: RecordedReadings) -> Signal:
    count = start.count(policy)
    columns = [
        [total(trigger, value, count) for value in series.values[trigger.rule.key]]
        if trigger.rule.key in series.values
        else [0.0] * len(series.seconds)
        for trigger in policy.triggers
    ]
    times = [milliseconds(second) for second in series.seconds]
    return stepped(times, list(zip(*columns, strict=True)))


def _lifetime_ms(definition: Definition, scenario: Scenario) -> int:
    """Return how long an execution of a job lasts."""
    if not definition.is_job:
        return NEVER
    seconds = scenario.worker.require_processing_seconds("--readings for a job")
    timeout = replica_timeout(definition) or math.inf
    return max(1, milliseconds(min(scenario.worker.startup + seconds, timeout)))


def _connection_range(steady: SteadyState, scenario: Scenario) -> list[str]:
    """Return a sentence if a request rate holds enough connections open to add replicas."""
    rate = scaled(scenario.load.request_rate, scenario.load)
    if not rate or scenario.worker.holds_connections is False:
        return []
    peak = held_connections_peak(steady, scenario.start, rate)
    if peak <= _peak(steady.steps).replicas:
        return []
    return [f"{IF_CONNECTIONS_COUNT}, it runs up to {peak:,}."]


def _peak(steps: list[Step]) -> Step:
    return max(steps, key=lambda step: step.replicas)


def _pace(steps: list[Step], ready: float | None, start: Start) -> str:
    first, last, peak = steps[0], steps[-1], _peak(steps)
    if last is first:
        return ""
    up_to = "up to " if start.poll_offset_ms is None and start.sync_offset_ms is None else ""
    takes = f"From {first.replicas:,} that takes {up_to}{prose.duration(last.ms / 1000)}"
    if not last.ms:
        takes = f"From {first.replicas:,} it scales at once"
        return (
            f"{takes}, and all have started after {prose.duration(ready)}."
            if ready
            else f"{takes}."
        )
    if peak not in (first, last):
        return f"{takes}, by way of {peak.replicas:,}."
    if peak is last and ready is not None:
        return f"{takes}, or {prose.duration(ready)} until all have started."
    return f"{takes}."


def _run_summary(steady: SteadyState, steps: list[Step], series: RecordedReadings) -> str:
    definition, peak = steady.definition, _peak(steps)
    at_least = "at least " if steady.may_run_more(peak.replicas) else ""
    name = definition.resource.mention
    return (
        f"Over {prose.duration(series.seconds[-1])}, {name} peaks at {at_least}"
        f"{prose.counted(peak.replicas, definition.unit)} after {prose.duration(peak.ms / 1000)} "
        f"and ends at {steps[-1].replicas:,}, in {prose.counted(len(steps) - 1, 'changes')}."
    )
