"""Tells which of the two readings of an HTTP rule the replicas that ran have followed."""

import math
from collections import deque

from ..autoscaler.app import desired_count
from ..autoscaler.policy import held_connections, traffic_reading
from ..definition.model import Definition, Rule
from ..definition.telemetry import Telemetry
from .minutes import MINUTE, Minutes, UnmeasurableError, request_minutes

_WINDOW_MINUTES = 5
# The readings have to call for counts over one replica apart for this long to be told apart.
_FEWEST_MINUTES = 30


def holds_connections(definition: Definition, rule: Rule, telemetry: Telemetry) -> bool | None:
    """Return None unless one reading is off by under half as much as the other."""
    low, high = definition.settings["minReplicas"], definition.settings["maxReplicas"]
    if low is None or high is None or not rule.target:
        return None
    try:
        minutes = request_minutes(telemetry).since(telemetry.settings_since)
    except UnmeasurableError:
        return None
    limits = range(max(1, low), high + 1)
    plain, held = (_counts(minutes, rule.target, limits, holds) for holds in (False, True))
    rows = zip(minutes.replicas, plain, held, strict=True)
    errors = [(abs(a - ran), abs(b - ran)) for ran, a, b in rows if ran >= 1 and b - a > 1]
    if len(errors) < _FEWEST_MINUTES:
        return None
    plain_error, held_error = map(sum, zip(*errors, strict=True))
    if plain_error < held_error / 2:
        return False
    # Another rule may be what kept the count up.
    return True if held_error < plain_error / 2 and len(definition.rules) == 1 else None


def _counts(minutes: Minutes, target: float, limits: range, holds: bool) -> list[int]:
    """Return the count that each minute would have under one reading."""
    requests: deque[float] = deque(maxlen=_WINDOW_MINUTES)
    desired: deque[int] = deque([limits.start], maxlen=_WINDOW_MINUTES)
    counts, count = [], limits.start
    for came, depth in zip(minutes.arrived, minutes.depth, strict=True):
        if not math.isnan(came):
            requests.append(came)
            reading = traffic_reading(came / MINUTE, depth)
            if holds:
                reading = max(reading, held_connections(sum(requests), count))
            desired.append(desired_count(reading, target, count))
            count = max(limits.start, min(max(desired), limits.stop - 1))
        counts.append(count)
    return counts
