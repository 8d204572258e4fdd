"""`what-if` for readings that are given, so that the replicas do not change them."""

import math

from ..analysis.ceilings import room_for
from ..analysis.lifetimes import replica_timeout
from ..analysis.readings import Reading, note_unread, one_reading, with_cron
from ..analysis.result import Assumptions, common_result
from ..analysis.routing import load_flags
from ..analysis.scenario import Scenario
from ..analysis.steady_state import SteadyState, total
from ..autoscaler.policy import Policy, milliseconds, policy_of
from ..autoscaler.replay import Start, replay, stepped
from ..autoscaler.steps import NEVER, Step
from ..definition import prose
from ..definition.arm import Json
from ..definition.errors import UsageError
from ..definition.model import Definition
from ..definition.series import Series
from .replica_figures import replica_figures


def held_what_if(definition: Definition, scenario: Scenario) -> Json:
    assumptions = Assumptions()
    load, worker, start, series = scenario.load, scenario.worker, scenario.start, scenario.series
    if series is None:
        given = one_reading(definition, load, worker, scenario.rule_name, assumptions)
        flags = ["--processing-time"] * (not worker.processing_seconds) + ["--readings"]
        assumptions.add("The reading stays the same throughout.", ", ".join(flags))
    else:
        if flags := load_flags(load) + ["--metric"] * bool(load.metrics):
            raise UsageError(f"Give either --readings or {flags[0]}, not both.")
        if flags := scenario.target_flags:
            raise UsageError(
                f"{flags[0]} needs the work to be simulated, and --readings holds no arrivals. "
                "Give them with --load."
            )
        if series.ignored_columns:
            assumptions.add(f"Columns not used: {', '.join(series.ignored_columns)}.", "--readings")
        assumptions.extend(series.assumptions)
        series = with_cron(definition, series, load.at, assumptions)
        given = {key: Reading(values[0]) for key, values in series.values.items()}
    read = [rule for rule in definition.rules if rule.key in given]
    quotas = scenario.quotas
    policy = policy_of(definition, read, quotas.partitions, room_for(definition, quotas))
    steady = SteadyState.of(definition, policy, start, given)
    steps = steady.steps if series is None else _recorded_run(definition, policy, scenario, series)
    note_unread(definition, read, assumptions)
    figures = replica_figures(steady, steps, read, scenario, assumptions)
    if series is None:
        pace = _pace(steps, figures["timeToCapacitySeconds"], start)
        summary = f"{steady.sentence()} {pace}".strip()
    else:
        summary = _run_summary(definition, steps, series)
    return {**common_result(definition, summary, assumptions), **figures}


def _recorded_run(
    definition: Definition, policy: Policy, scenario: Scenario, series: Series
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
    slowest = start.poll_offset_ms is None and start.sync_offset_ms is None
    takes = (
        f"From {first.replicas:,} that takes {'up to ' * slowest}{prose.duration(last.ms / 1000)}"
    )
    if peak not in (first, last):
        return f"{takes}, by way of {peak.replicas:,}."
    if peak is last and ready is not None:
        return f"{takes}, or {prose.duration(ready)} until all have started."
    return f"{takes}."


def _run_summary(definition: Definition, steps: list[Step], series: Series) -> str:
    peak = _peak(steps)
    at_least = "at least " * (len(series.values) < len(definition.rules))
    name = definition.resource.mention
    return (
        f"Over {prose.duration(series.seconds[-1])}, {name} peaks at {at_least}"
        f"{prose.counted(peak.replicas, definition.unit)} after {prose.duration(peak.ms / 1000)} "
        f"and ends at {steps[-1].replicas:,}, in {prose.counted(len(steps) - 1, 'changes')}."
    )
