"""Percentiles and counts of many waits, without one large sort."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..definition.units import round_up

_CHUNK = 4096
_NOISE_SECONDS = 1e-6


@dataclass(frozen=True)
class Waits:
    count: int
    # Sorted, and without the zeros.
    chunks: Sequence[Sequence[float]]

    @classmethod
    def of(cls, waits: Sequence[float], part: range) -> "Waits":
        chunks = (
            sorted(filter(None, waits[first : min(first + _CHUNK, part.stop)]))
            for first in part[::_CHUNK]
        )
        return cls(len(part), [array("d", chunk) for chunk in chunks if chunk])

    @classmethod
    def joined(cls, parts: Iterable["Waits"]) -> "Waits":
        parts = list(parts)
        chunks = [chunk for part in parts for chunk in part.chunks]
        return cls(sum(part.count for part in parts), chunks)

    def longer_than(self, seconds: float) -> int:
        limit = seconds + _NOISE_SECONDS
        return sum([len(chunk) - bisect_right(chunk, limit) for chunk in self.chunks])

    @property
    def never_done(self) -> int:
        return self.longer_than(1e12)

    def may_be_late(self, percentile: float) -> int:
        return self.count - round_up(self.count * percentile / 100)

    def at(self, percentile: float) -> float:
        """Return the shortest wait, to a millisecond, that this share of messages is within."""
        allowed = self.may_be_late(percentile)
        if self.never_done > allowed:
            return math.inf
        top = 1
        while self.longer_than(top / 1000) > allowed:
            top *= 64
        return (
            bisect_left(range(top), True, key=lambda ms: self.longer_than(ms / 1000) <= allowed)
            / 1000
        )
