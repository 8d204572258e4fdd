"""Measures how long a new replica takes to begin work."""

import math
from collections.abc import Sequence
from statistics import fmean, median, stdev
from typing import Literal

from ..simulation.inputs import DEFAULT_STARTUP_SECONDS, Estimate
from .minutes import MINUTE, Minutes
from .occupancy import Candidate

_FEWEST_WAKES = 5
_LONGEST_MINUTES = 20
# Polls keep their place within the minute, so counts by the minute leave this much doubt.
_POLL_DOUBT_SECONDS = 15
# A fit that leaves more open than this tells no more than the default does.
_WIDEST_FIT_SECONDS = 75


def from_wakes(minutes: Minutes, activation: float, other_seconds: float) -> Estimate | None:
    """Return the time from the message that wakes the app to the first that is taken.

    `other_seconds` is the part of that which is not start-up, such as the wait for a poll.
    """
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
    seconds = fmean(lags) - other_seconds
    chance = 2 * max(stdev(lags), MINUTE / 3) / math.sqrt(len(lags))
    doubt = chance / 2 + _POLL_DOUBT_SECONDS
    return Estimate(max(0, seconds), max(0, seconds - doubt), max(0, seconds) + doubt, "measured")


def from_cold_requests(minutes: Minutes, processing_seconds: float) -> Estimate | None:
    """Return what the request that woke the app took beyond its work, where it came alone."""
    waits = sorted(
        max(0, minutes.depth[minute] * MINUTE - processing_seconds)
        for minute in range(1, len(minutes.arrived))
        if minutes.replicas[minute - 1] == 0 and minutes.arrived[minute] == 1
        if minutes.depth[minute] > 0
    )
    if len(waits) < _FEWEST_WAKES:
        return None
    return Estimate(median(waits), waits[len(waits) // 4], waits[-1 - len(waits) // 4], "measured")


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
