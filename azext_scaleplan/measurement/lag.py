"""Measures the processing time as the lag between the messages taken and those completed.

The running sum of the first less the second is the work in progress. It drifts, through abandoned
messages and lost locks, and breaks at each missing minute. So only its change over a few minutes
is used: by Little's law, that is the processing time multiplied by the change in the rate.
"""

import math
from collections import defaultdict
from heapq import nlargest
from itertools import accumulate

from .minutes import MINUTE, Minutes
from .occupancy import Lag

_WINDOW_MINUTES = 5
_CLUSTER_MINUTES = 120
_FEWEST_CLUSTERS = 4
_FEWEST_SIGHTINGS = 3
# Prefetching and the timing of the counts leave this much doubt, however many messages there are.
_LEAST_DOUBT, _MOST_DOUBT = 0.05, 0.3


def lag_of(minutes: Minutes) -> Lag | None:
    """Return None unless the load varied enough to tell."""
    if not minutes.counts_taken:
        return None
    lag = _over(minutes, _WINDOW_MINUTES)
    # The window has to be several messages long.
    if lag and (window := round(4 * lag.seconds / MINUTE)) > _WINDOW_MINUTES:
        return _over(minutes, window)
    return lag


def least_concurrency(minutes: Minutes) -> int:
    """Return how many messages one replica was seen to hold at once, more than once.

    The running sum is taken above its lowest level on each side, which no drift can inflate.
    """
    steps = [taken - done for taken, done in zip(minutes.taken, minutes.completed, strict=True)]
    seen = []
    for minute in range(_WINDOW_MINUTES, len(steps) - _WINDOW_MINUTES):
        if steps[minute] > 0 and minutes.replicas[minute] > 0:
            before = steps[minute - _WINDOW_MINUTES + 1 : minute + 1]
            after = steps[minute + 1 : minute + 1 + _WINDOW_MINUTES]
            replicas = minutes.replicas[minute - 1 : minute + 2]
            if not math.isnan(sum(before) + sum(after) + sum(replicas)):
                held = min(max(accumulate(reversed(before))), -min(accumulate(after)))
                seen.append(math.ceil(held / math.ceil(max(replicas))))
    return max(1, min(nlargest(_FEWEST_SIGHTINGS, [*seen, *[1] * _FEWEST_SIGHTINGS])))


def _over(minutes: Minutes, window: int) -> Lag | None:
    share = minutes.completed_share
    rows = list(zip(minutes.arrived, minutes.taken, minutes.completed, strict=True))
    missing = [0, *accumulate(math.isnan(sum(row)) for row in rows)]
    rows = [(0, 0, 0) if math.isnan(sum(row)) else row for row in rows]
    came = [0.0, *accumulate(arrived for arrived, _, _ in rows)]
    done = [0.0, *accumulate((taken * share + completed) / 2 for _, taken, completed in rows)]
    held = [0.0, *accumulate(taken * share - completed for _, taken, completed in rows)]
    area = [0.0, *accumulate((held[n] + held[n + 1]) / 2 for n in range(len(rows)))]
    clusters: dict[int, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for middle in range(window, len(rows) - window + 1):
        first, end = middle - window, middle + window
        # The arrivals say which way the rate moves, so that a run of slow messages does not.
        change = came[end] - 2 * came[middle] + came[first]
        if change and missing[first] == missing[end]:
            weight, cluster = change / math.sqrt(abs(change)), clusters[middle // _CLUSTER_MINUTES]
            cluster[0] += weight * (area[end] - 2 * area[middle] + area[first])
            cluster[1] += weight * (done[end] - 2 * done[middle] + done[first])
    progress, rate = (sum(cluster[n] for cluster in clusters.values()) for n in (0, 1))
    if len(clusters) < _FEWEST_CLUSTERS or progress <= 0 or rate <= 0:
        return None
    lag = progress / rate
    doubt = math.sqrt(sum((a - lag * b) ** 2 for a, b in clusters.values())) / progress
    if doubt > _MOST_DOUBT:
        return None
    return Lag(lag * MINUTE, lag * MINUTE * math.hypot(doubt, _LEAST_DOUBT))
