"""Tells from a replica's use whether it is billed as idle, and what smaller size it would fit."""

import math
from typing import NamedTuple

from ..definition import prose
from ..definition.profiles import CONSUMPTION_CORE_STEP, CONSUMPTION_GIBIBYTES_PER_CORE
from ..definition.resource import Resource
from ..definition.telemetry import Signal, Telemetry
from .minutes import MINUTE, UnmeasurableError, aligned

# A replica is billed as idle under 0.01 cores and 1,000 bytes a second (billing.md).
_IDLE_NANOCORES, _IDLE_BYTES_A_MINUTE = 10_000_000, 1000 * MINUTE
_FEWEST_IDLE_MINUTES = 30
_IDLE_SHARE = 0.8
# A smaller replica has this many times the peak. The peaks are samples, and miss the true ones.
_CPU_ROOM, _MEMORY_ROOM = 1.3, 1.5
# Fewer hours at work may not have had the largest message.
_FEWEST_HOURS = 24
_GIBIBYTE = 2**30


class SmallerSize(NamedTuple):
    cores: float
    gibibytes: float
    # Says what the peaks were.
    message: str


def gets_idle_rate(telemetry: Telemetry) -> bool | None:
    """Return whether replicas with nothing to do stayed under Azure's thresholds, if that shows."""
    try:
        signals = (Signal.ARRIVED, Signal.REPLICAS, Signal.NANOCORES)
        work, replicas, nanocores = (aligned(telemetry, signal) for signal in signals)
        if Signal.DEPTH in telemetry.series:
            work = list(map(sum, zip(work, aligned(telemetry, Signal.DEPTH), strict=True)))
        idle = [
            minute
            for minute in range(2, len(work) - 1)
            if replicas[minute] >= 1 and nanocores[minute] >= 0
            if replicas[minute - 2] == replicas[minute] and not any(work[minute - 2 : minute + 2])
        ]
        if len(idle) < _FEWEST_IDLE_MINUTES:
            return None
        calm = [minute for minute in idle if nanocores[minute] < _IDLE_NANOCORES]
        if len(calm) < len(idle) * _IDLE_SHARE:
            return False
        received = aligned(telemetry, Signal.RECEIVED_BYTES)
    except UnmeasurableError:
        return None
    known = [received[minute] / replicas[minute] for minute in calm if received[minute] >= 0]
    if len(known) < _FEWEST_IDLE_MINUTES:
        return None
    return sum(amount < _IDLE_BYTES_A_MINUTE for amount in known) >= len(known) * _IDLE_SHARE


def smaller_size(resource: Resource, telemetry: Telemetry) -> SmallerSize | None:
    """Return the smallest Consumption size that has room above the peaks, if it is smaller."""
    nanocores = _peak(telemetry, Signal.PEAK_NANOCORES)
    memory = _peak(telemetry, Signal.PEAK_MEMORY_BYTES)
    # Azure Monitor does not tell containers apart.
    if len(resource.containers) != 1 or not (nanocores and memory):
        return None
    peak_cores, peak_gibibytes = nanocores / 1e9, memory / _GIBIBYTE
    needed = max(
        peak_cores * _CPU_ROOM, peak_gibibytes * _MEMORY_ROOM / CONSUMPTION_GIBIBYTES_PER_CORE
    )
    cores = math.ceil(needed / CONSUMPTION_CORE_STEP) * CONSUMPTION_CORE_STEP
    gibibytes = cores * CONSUMPTION_GIBIBYTES_PER_CORE
    if cores >= (resource.cores or 0) or gibibytes * _GIBIBYTE > (resource.memory_bytes or 0):
        return None
    message = (
        f"A replica used at most {prose.counted(round(peak_cores, 2), 'cores')} and "
        f"{prose.number(round(peak_gibibytes, 2))} GiB, so {prose.counted(cores, 'cores')} and "
        f"{prose.number(gibibytes)} GiB would fit it."
    )
    return SmallerSize(cores, gibibytes, message)


def _peak(telemetry: Telemetry, signal: Signal) -> float | None:
    if not (series := telemetry.series.get(signal)):
        return None
    points = zip(series.seconds, series.values, strict=True)
    used = [(at, value) for at, value in points if value > 0 and at >= telemetry.containers_since]
    if len({at // 3600 for at, _ in used}) < _FEWEST_HOURS:
        return None
    return max(value for _, value in used)
