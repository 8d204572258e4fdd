"""What --history read, and the load that it makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...definition.assumptions import Assumption
from ...definition.recorded import Recorded
from ...definition.telemetry import Telemetry
from ...definition.time_series import TimeSeries
from ..hints import COUNT, Hints
from ..intervals import grid_of, recorded_counts
from .response_times import with_response_times

SOURCE = "Azure Monitor"


@dataclass(frozen=True)
class History:
    # The metric that counts the arrivals, and the value of each dimension that it was read for.
    metric: str
    dimensions: Mapping[str, str]
    # With a count for every interval.
    arrivals: TimeSeries
    response_milliseconds: TimeSeries | None
    # The maximum of each minute, for the time that can be compared with the model.
    replicas: TimeSeries | None
    assumptions: Sequence[Assumption]
    incomplete: str | None
    telemetry: Telemetry

    def recorded(self, hints: Hints) -> Recorded:
        """Return the load, as --load would read it from the file of --save-load."""
        arrivals = self.arrivals
        grid = grid_of(SOURCE, arrivals.seconds, COUNT, hints, arrivals.interval_seconds)
        recorded = replace(
            recorded_counts(grid, [arrivals], COUNT, hints),
            column=self.metric,
            epoch=grid.first,
            zone="UTC",
            assumptions=self.assumptions,
            measured=self.replicas,
            incomplete=self.incomplete,
            telemetry=self.telemetry,
        )
        return with_response_times(recorded, self.response_milliseconds, grid, [arrivals], hints)
