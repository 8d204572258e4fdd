"""The worker as results give it: each number with its range and its source."""

from typing import Literal, TypedDict

from ..definition.json_numbers import optional
from ..definition.units import tidy
from ..simulation.inputs import Estimate, Worker, WorkerEstimates


class EstimateResult(TypedDict):
    value: float
    # None where nothing bounds it on that side.
    low: float | None
    high: float | None
    source: Literal["flag", "measured", "fitted", "default"]


class WorkerResult(TypedDict):
    processingSeconds: EstimateResult | None
    concurrency: EstimateResult | None
    startupSeconds: EstimateResult | None
    throughputPerReplica: EstimateResult | None
    # What the history shows, or None where it does not.
    getsIdleRate: bool | None
    holdsConnections: bool | None


def worker_result(
    worker: Worker, recorded_seconds: float | None = None, default_concurrency: int | None = None
) -> WorkerResult:
    """Return the worker. A simulation gives the mean time and the concurrency that it ran with."""
    found = worker.estimates or WorkerEstimates()
    seconds = found.processing_seconds or _flag(worker.processing_seconds)
    if not seconds and recorded_seconds:
        seconds = Estimate(round(recorded_seconds, 6), None, None, "measured")
    slots = found.concurrency or _flag(worker.concurrency)
    if not slots and default_concurrency:
        slots = Estimate(default_concurrency, None, None, "default")
    begin = found.startup_seconds or _flag(worker.startup_seconds)
    throughput = found.throughput_per_replica
    if not throughput and seconds and slots:
        rate = slots.value / seconds.value
        source = seconds.source if slots.source == "flag" else slots.source
        throughput = _flag(rate) if source == "flag" else Estimate(rate, None, None, source)
    return {
        "processingSeconds": _estimate(seconds),
        "concurrency": _estimate(slots),
        "startupSeconds": _estimate(begin or Estimate(worker.startup, None, None, "default")),
        "throughputPerReplica": _estimate(throughput),
        "getsIdleRate": worker.gets_idle_rate,
        "holdsConnections": worker.holds_connections,
    }


def _flag(value: float | None) -> Estimate | None:
    return None if value is None else Estimate(value, value, value, "flag")


def _estimate(estimate: Estimate | None) -> EstimateResult | None:
    if estimate is None:
        return None
    value, low, high, source = estimate
    return {
        "value": tidy(round(value, 6)),
        "low": optional(low and round(low, 6)),
        "high": optional(high and round(high, 6)),
        "source": source,
    }
