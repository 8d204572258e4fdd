"""What a measurement of a worker gives."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..definition.assumptions import Assumption
from ..definition.findings import Finding
from ..simulation.inputs import Estimate, Worker

# No range is narrower than this on either side, since the metrics are coarse.
LEAST_DOUBT = 0.06


@dataclass(frozen=True)
class Measured:
    """What the metrics alone say of a worker. None is a number that they do not show."""

    processing_seconds: Estimate | None = None
    concurrency: Estimate | None = None
    startup_seconds: Estimate | None = None
    throughput: Estimate | None = None
    # Why nothing was measured.
    problem: str | None = None
    assumptions: Sequence[Assumption] = ()
    # The standard deviation of the processing time over its mean, which only a job shows.
    spread: float | None = None
    # Whether each minute's recorded response time is a better processing time than the one above.
    keeps_response_times: bool = False

    def has_default_startup(self, given: Worker) -> bool:
        seconds = self.startup_seconds
        is_default = seconds and seconds.source == "default" and seconds.value == given.startup
        return bool(is_default) and given.startup_seconds is None


def contradiction(flag: str, given: str, measured: str) -> Finding:
    return Finding(
        "flag-contradicts-metrics",
        f"{flag} is {given}, but Azure's metrics show {measured}. The flag is used.",
        f"Leave out {flag} to use the measurement.",
    )
