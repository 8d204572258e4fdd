"""Simulates several apps that call one model deployment.

Each scenario carries the whole quota. The apps can run apart, in a process each: while the sum of
their `use_by_minute` is within the quota no call is throttled, and each behaves as it does alone.
Only otherwise do they need `evaluate_together`.
"""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone

from ..definition.model import Definition
from ..simulation.inputs import DAY_SECONDS
from ..simulation.intervals import peaks
from ..simulation.outcome import Outcome
from ..simulation.rate_limiter import Asked, RateLimiter
from ..simulation.run import simulate_together
from .calendar import cron_rules
from .evaluation import Evaluation
from .prepared import PreparedScenario
from .scenario import Scenario
from .workload import span_of

_WEEK_SECONDS = 7 * DAY_SECONDS


@dataclass(frozen=True)
class UseByMinute:
    """Each array starts at the first minute of the clock that the apps share."""

    tokens: "array[float]"
    # The pace of the minute's busiest window, in requests a minute.
    requests: "array[float]"
    replicas: "array[int]"


@dataclass(frozen=True)
class SharedRun:
    evaluations: Sequence[Evaluation]
    asked: Asked

    @property
    def throttled_calls(self) -> int:
        return sum(evaluation.throttled_calls for evaluation in self.evaluations)


def on_one_clock(apps: Sequence[tuple[Definition, Scenario]]) -> list[Scenario]:
    """Return the scenarios with their loads side by side in time.

    Recordings of different dates are laid over each other by the time of the week, or of the day
    if one is shorter. Streams and daily bursts go on for as long as the longest load.
    """
    recordings = [it.load.recorded for _, it in apps if it.load.recorded]
    epochs = [recorded.epoch for recorded in recordings if recorded.epoch is not None]
    shortest = min((recorded.span_seconds for recorded in recordings), default=0)
    period = _WEEK_SECONDS if shortest > _WEEK_SECONDS - DAY_SECONDS else DAY_SECONDS
    first = min(epochs, default=0)
    shifts = {epoch: (epoch - first + period / 2) % period - period / 2 for epoch in epochs}
    earliest = min(shifts.values(), default=0)
    origin = datetime.fromtimestamp(first + earliest, timezone.utc).isoformat() if epochs else None
    longest = max(span_of(scenario.load) for _, scenario in apps)
    window = max(scenario.quotas.rate_limits.request_window_seconds for _, scenario in apps)
    scenarios = []
    for definition, scenario in apps:
        load, offset = scenario.load, 0.0
        if load.recorded and load.recorded.epoch is not None:
            offset = (shifts[load.recorded.epoch] - earliest) // 60 * 60
        elif not load.recorded and span_of(load):
            follows_clock = load.bursts or cron_rules(definition)
            at = load.at or (origin if follows_clock else None)
            load = replace(load, duration=load.duration or longest, at=at)
        quotas = replace(scenario.quotas, request_window_seconds=window)
        scenarios.append(replace(scenario, load=load, quotas=quotas, offset_seconds=offset))
    return scenarios


def use_by_minute(evaluation: Evaluation) -> UseByMinute:
    """Return what the run takes of the shared quotas. Only those that are set are counted."""
    run = evaluation.outcome.run
    asked, minutes = run.asked, int(run.end_seconds // 60) + 1
    first = int(evaluation.prepared.scenario.offset_seconds // 60)
    tokens = array("d", (asked.tokens.get(minute, 0) for minute in range(first + minutes)))
    requests, seconds = array("d", [0]) * len(tokens), asked.limits.request_window_seconds
    for window, count in asked.requests.items():
        minute = min(int(window * seconds // 60), len(requests) - 1)
        requests[minute] = max(requests[minute], count * 60 / seconds)
    counts = ((step.ms / 1000, step.replicas * run.config.parallelism) for step in run.steps)
    most = peaks(counts, since=-60 * first, step=60, count=len(tokens))
    return UseByMinute(tokens, requests, array("i", (int(count or 0) for count in most)))


def evaluate_together(apps: Sequence[PreparedScenario]) -> SharedRun:
    """Simulate the apps on one rate limiter, which has the limits of the first."""
    limiter = RateLimiter(apps[0].scenario.quotas.rate_limits)
    runs = simulate_together([(app.config(), app.messages()) for app in apps], limiter)
    evaluations = [
        Evaluation(app, Outcome(run, app.scenario.goals))
        for app, run in zip(apps, runs, strict=True)
    ]
    return SharedRun(evaluations, limiter.asked)
