"""All that arrives in a run, before any random number is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..definition.recorded import Recorded


class Pile(NamedTuple):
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
    bursts: Sequence[Pile] = ()
    recorded: Recorded | None = None
    # For a message of each recorded row, where the file tells them apart.
    row_seconds: Sequence[float] | None = None
    row_tokens: Sequence[float] | None = None
    # The mean charge for a message.
    tokens: float = 0
    # What the load is multiplied by.
    growth: float = 1

    @property
    def piles(self) -> list[Pile]:
        piles = [Pile(0, self.backlog)] * bool(self.backlog) + sorted(self.bursts)
        return [Pile(second, round(count * self.growth)) for second, count in piles]

    @property
    def recurs(self) -> bool:
        return bool(self.rate or self.bursts or self.recorded)

    @cached_property
    def recorded_messages(self) -> float:
        if self.recorded is None:
            return 0
        counts = self.recorded.counts
        return len(self.recorded.seconds) if counts is None else sum(counts)

    @property
    def expected_messages(self) -> float:
        flowing = self.rate * self.span_seconds + self.recorded_messages
        return flowing * self.growth + sum(pile.messages for pile in self.piles)
