"""The part of a load that recurs, for long enough to stand for a month."""

from dataclasses import replace
from datetime import timedelta

from ..definition.units import round_up
from ..simulation.inputs import DAY_SECONDS
from .calendar import A_MONDAY, bursts_of, cron_windows, zone_of
from .prepared import MOST_JOB_MESSAGES, PreparedScenario

_SHORTEST_RECORDING_SECONDS = 300
# A stream runs until it has this many messages, or for this long, by whichever pair is longest.
_ENOUGH = ((2000, 30 * DAY_SECONDS), (150_000, DAY_SECONDS / 2), (float("inf"), 3600))


def typical_of(prepared: PreparedScenario) -> PreparedScenario | None:
    """Return the scenario itself where that will do, and None if nothing recurs."""
    demand, scenario = replace(prepared.demand, backlog=0), prepared.scenario
    if not demand.recurs or (demand.recorded and demand.span_seconds < _SHORTEST_RECORDING_SECONDS):
        return None
    typical = replace(prepared, demand=demand)
    if not demand.recorded:
        typical = _lengthened(typical)
    if typical.demand == prepared.demand and scenario.start.replicas is None:
        return prepared
    return replace(
        typical, scenario=replace(scenario, start=replace(scenario.start, replicas=None))
    )


def _lengthened(prepared: PreparedScenario) -> PreparedScenario:
    demand, since, load = prepared.demand, prepared.since, prepared.scenario.load
    span = demand.span_seconds
    if demand.rate:
        span = max(span, *(min(count / demand.rate, longest) for count, longest in _ENOUGH))
    windows = cron_windows(prepared.definition) if since else []
    if windows or load.bursts:
        period = DAY_SECONDS * (7 if any(window.needs_weekday for window in windows) else 1)
        span = round_up(span / period) * period
    if prepared.definition.is_job and demand.rate * span > MOST_JOB_MESSAGES:
        span = demand.span_seconds
    bursts = []
    if load.bursts:
        # From just before the burst after the longest pause, so that each is over within the run.
        times = sorted({burst.second % DAY_SECONDS for burst in demand.bursts})
        pauses = zip(times, [times[-1] - DAY_SECONDS, *times], strict=False)
        first = max(pauses, key=lambda pause: pause[0] - pause[1])[0]
        zone = zone_of(prepared.definition, load)
        begin = (since or A_MONDAY.replace(tzinfo=zone)) + timedelta(seconds=first - 60)
        bursts, since = bursts_of(load, begin, zone, span), since and begin
    return replace(prepared, demand=replace(demand, span_seconds=span, bursts=bursts), since=since)
