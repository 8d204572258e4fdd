"""The part of a load that recurs, for long enough to stand for a month."""

from dataclasses import replace
from datetime import timedelta

from ..definition.units import round_up
from ..simulation.inputs import DAY_SECONDS
from .clock import piles_of, zone_of
from .experiment import MOST_JOB_MESSAGES, Experiment
from .schedule import A_MONDAY, cron_windows

_SHORTEST_RECORDING_SECONDS = 300
# A stream runs until it has this many messages, or for this long, by whichever pair is longest.
_ENOUGH = ((2000, 30 * DAY_SECONDS), (150_000, DAY_SECONDS / 2), (float("inf"), 3600))


def typical_of(experiment: Experiment) -> Experiment | None:
    """The experiment itself where that will do, and None if nothing recurs."""
    demand, question = replace(experiment.demand, backlog=0), experiment.question
    if not demand.recurs or (demand.recorded and demand.span_seconds < _SHORTEST_RECORDING_SECONDS):
        return None
    typical = replace(experiment, demand=demand)
    if not demand.recorded:
        typical = _lengthened(typical)
    if typical.demand == experiment.demand and question.start.replicas is None:
        return experiment
    return replace(
        typical, question=replace(question, start=replace(question.start, replicas=None))
    )


def _lengthened(experiment: Experiment) -> Experiment:
    demand, since, load = experiment.demand, experiment.since, experiment.question.load
    span = demand.span_seconds
    if demand.rate:
        span = max(span, *(min(count / demand.rate, longest) for count, longest in _ENOUGH))
    windows = cron_windows(experiment.definition) if since else []
    if windows or load.bursts:
        period = DAY_SECONDS * (7 if any(window.needs_weekday for window in windows) else 1)
        span = round_up(span / period) * period
    if experiment.definition.is_job and demand.rate * span > MOST_JOB_MESSAGES:
        span = demand.span_seconds
    bursts = []
    if load.bursts:
        # From just before the burst after the longest pause, so that each is over within the run.
        times = sorted({pile.second % DAY_SECONDS for pile in demand.bursts})
        pauses = zip(times, [times[-1] - DAY_SECONDS, *times], strict=False)
        first = max(pauses, key=lambda pause: pause[0] - pause[1])[0]
        zone = zone_of(experiment.definition, load)
        begin = (since or A_MONDAY.replace(tzinfo=zone)) + timedelta(seconds=first - 60)
        bursts, since = piles_of(load.bursts, begin, zone, span), since and begin
    return replace(
        experiment, demand=replace(demand, span_seconds=span, bursts=bursts), since=since
    )
