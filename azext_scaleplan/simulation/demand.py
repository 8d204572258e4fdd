"""All that arrives in a run, before any random number is drawn."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ..definition.recorded import Recorded


class Burst(NamedTuple):
    """Messages that come at one instant: a backlog or a burst."""

    second: float
    messages: int


@dataclass(frozen=True)
class Demand:
    span_seconds: float
    # The mean, and the standard deviation over the mean, of the processing time.
    processing_seconds: float
    spread: float
    rate: float = 0
    backlog: int = 0
    bursts: Sequence[Burst] = ()
    recorded: Recorded | None = None
    # For a message of each recorded row, where the file tells them apart.
    row_seconds: Sequence[float] | None = None
    row_tokens: Sequence[float] | None = None
    # The mean charge for a message.
    tokens: float = 0
    # Clients that each send a request when the last is answered. `rate` is then the most they send.
    clients: float = 0
    # How many messages each recorded one stands for.
    recorded_factor: float = 1
    # What the whole load is multiplied by, to try it with a margin.
    growth: float = 1

    @property
    def all_bursts(self) -> list[Burst]:
        """Return the backlog, as a burst at the start, and the daily bursts."""
        backlog = [Burst(0, self.backlog)] if self.backlog else []
        bursts = backlog + sorted(self.bursts)
        return [Burst(second, round(count * self.growth)) for second, count in bursts]

    def between(self, since: float, until: float) -> "Demand":
        """Return one part of the run, as a run of its own."""
        part = replace(
            self,
            span_seconds=until - since,
            backlog=0 if since else self.backlog,
            bursts=[Burst(at - since, count) for at, count in self.bursts if since <= at < until],
        )
        if not (recorded := self.recorded):
            return part
        first, end = (bisect_left(recorded.seconds, moment) for moment in (since, until))
        rows = slice(first, end if until < self.span_seconds else None)
        seconds = array("d", [moment - since for moment in recorded.seconds[rows]])
        if not seconds:
            return replace(part, recorded=None, row_seconds=None, row_tokens=None)
        span = max(until - since, seconds[-1] + (recorded.interval_seconds or 0))
        counts = recorded.counts and recorded.counts[rows]
        return replace(
            part,
            span_seconds=span,
            recorded=Recorded(recorded.source, seconds, span, counts, recorded.interval_seconds),
            row_seconds=self.row_seconds and self.row_seconds[rows],
            row_tokens=self.row_tokens and self.row_tokens[rows],
        )

    def rates(self, window_seconds: float) -> list[float]:
        """Return the messages a second in each whole window, without the backlog and the bursts."""
        if not (recorded := self.recorded):
            return [self.rate]
        window = max(window_seconds, recorded.interval_seconds or 0)
        starts = range(max(1, int(self.span_seconds / window)) + 1)
        edges = [bisect_left(recorded.seconds, index * window) for index in starts]
        counts, scale = recorded.counts, self.recorded_factor / window
        return [
            self.rate + (end - first if counts is None else sum(counts[first:end])) * scale
            for first, end in pairwise(edges)
        ]

    @property
    def recurs(self) -> bool:
        return bool(self.rate or self.bursts or self.recorded)

    @cached_property
    def recorded_messages(self) -> float:
        if self.recorded is None:
            return 0
        counts = self.recorded.counts
        total = len(self.recorded.seconds) if counts is None else sum(counts)
        return total * self.recorded_factor

    @property
    def expected_messages(self) -> float:
        flowing = self.rate * self.span_seconds + self.recorded_messages
        return flowing * self.growth + sum(burst.messages for burst in self.all_bursts)
