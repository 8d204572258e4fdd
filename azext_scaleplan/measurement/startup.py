"""Measures how long a new replica takes to begin work."""

import math
from collections.abc import Sequence
from statistics import fmean, median, stdev
from typing import Literal

from ..definition.model import Definition
from ..simulation.inputs import DEFAULT_STARTUP_SECONDS, Estimate
from .minutes import MINUTE, Minutes
from .occupancy import Candidate

_FEWEST_WAKES = 5
_LONGEST_MINUTES = 20
_LEAST_DOUBT_SECONDS = 3
# A fit that leaves more open than this tells no more than the default does.
_WIDEST_FIT_SECONDS = 75


def poll_doubt(definition: Definition) -> float:
    """Return by how much counts by the minute can misplace what follows a poll.

    Polls keep their places within the minute, so the error does not average out.
    """
    return math.gcd(round(definition.settings["pollingInterval"] or 0), MINUTE) / 2


def from_wakes(minutes: Minutes, activation: float, definition: Definition) -> Estimate | None:
    """Return the time from the poll that wakes the app to the first message that is taken."""
    lags, waiting, woke = [], 0.0, None
    for minute in range(1, len(minutes.arrived)):
        came, taken = minutes.arrived[minute], minutes.taken[minute]
        if math.isnan(came + taken) or (woke is None and minutes.replicas[minute - 1] != 0):
            waiting, woke = 0, None
            continue
        waiting += came
        if woke is None and waiting > activation:
            woke = minute
        if taken:
            if woke is not None and minute - woke <= _LONGEST_MINUTES:
                lags.append((minute - woke) * MINUTE)
            waiting, woke = 0, None
    if len(lags) < _FEWEST_WAKES:
        return None
    seconds = max(0, fmean(lags) - (definition.settings["pollingInterval"] or 0) / 2)
    chance = 2 * max(stdev(lags), MINUTE / 3) / math.sqrt(len(lags))
    doubt = chance + poll_doubt(definition) + _LEAST_DOUBT_SECONDS
    return Estimate(seconds, max(0, seconds - doubt), seconds + doubt, "measured")


def from_cold_requests(minutes: Minutes, processing_seconds: float) -> Estimate | None:
    """Return what the request that woke the app took beyond its work, where it came alone."""
    waits, is_cold = [], False
    for minute in range(1, len(minutes.arrived)):
        is_cold = is_cold or minutes.replicas[minute - 1] == 0
        if minutes.arrived[minute] != 0:
            if is_cold and minutes.arrived[minute] == 1 and minutes.depth[minute] > 0:
                waits.append(max(0, minutes.depth[minute] * MINUTE - processing_seconds))
            is_cold = False
    if len(waits) < _FEWEST_WAKES:
        return None
    seconds = fmean(waits)
    doubt = 2 * stdev(waits) / math.sqrt(len(waits)) + _LEAST_DOUBT_SECONDS
    return Estimate(seconds, max(0, seconds - doubt), seconds + doubt, "measured")


def from_fit(candidates: Sequence[Candidate], minutes: Minutes) -> Estimate | None:
    """Return how long after a scale-out the work sped up."""
    delays = [candidate.delay_seconds for candidate in candidates]
    if max(delays) - min(delays) > _WIDEST_FIT_SECONDS:
        return None
    # A count that is sampled, and not a mean, may be from any moment of its minute.
    doubt = 20 if any(count % 1 > 0 for count in minutes.replicas) else 45
    low, high = max(0, min(delays) - doubt), max(0, max(delays)) + doubt
    return Estimate(max(0, delays[0]), low, high, "fitted")


def above_floor(found: Estimate | None, container_starts: Sequence[float]) -> Estimate | None:
    """Return the estimate, but no less than containers took to start."""
    if not container_starts:
        return found
    floor = median(container_starts)
    if found and found.high and found.high > floor:
        return found._replace(value=max(floor, found.value), low=max(floor, found.low or 0))
    # The application's own start comes after the container's, and is in no metric.
    source: Literal["measured", "default"] = (
        "measured" if floor > DEFAULT_STARTUP_SECONDS else "default"
    )
    return Estimate(max(floor, DEFAULT_STARTUP_SECONDS), floor, None, source)
