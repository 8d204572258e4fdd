"""How much of a provider's quota to keep free, so that busy replicas stay within every window.

Each slot starts one message after another, which is a renewal process. The count in a window
varies, and slots that begin together start more in their first window than in later ones.
"""

import math
from dataclasses import dataclass

from ..autoscaler.app import SYNC_SECONDS, step_limit
from ..definition.units import round_down, round_up

LEAST_PERCENT = 10
# With room for this many standard deviations, a day of backlog seldom has a window over the
# limit. A scale-out comes only now and then, so it needs less.
_DEVIATIONS, _DEVIATIONS_AT_SCALE_OUT = 4, 3


@dataclass(frozen=True)
class BusyFleet:
    """Replicas that scale out on a backlog, and never run out of work."""

    processing_seconds: float
    spread: float
    concurrency: int
    # How many replicas begin together. The rest follow in the autoscaler's steps.
    first_replicas: float
    window_seconds: float

    def headroom_percent(self, messages_per_minute: float, keep_one: bool) -> int:
        """Return the least headroom that will do, or with `keep_one` that leaves a replica."""
        allowed = messages_per_minute * self.window_seconds / 60
        replicas = messages_per_minute / 60 * self.processing_seconds / self.concurrency
        for percent in range(LEAST_PERCENT, 99):
            count = round_down(replicas * (1 - percent / 100))
            if self._busiest_window(count) <= allowed or (keep_one and count == 1):
                return percent
        return 99

    def _busiest_window(self, replicas: int) -> float:
        """Return the messages that these replicas start in a window that is rare, but likely."""
        window, slots = self.window_seconds, replicas * self.concurrency
        each, variance = window / self.processing_seconds, self.spread**2
        deviation = math.sqrt(slots * min(each * variance + 1 / 6, each * max(1, variance)))
        steps: list[tuple[float, int]] = []
        count = 0
        while count < replicas:
            grown = step_limit("documented", count) if count else self.first_replicas
            steps.append((len(steps) * SYNC_SECONDS, int(min(grown, replicas)) - count))
            count += steps[-1][1]

        def started_by(moment: float) -> float:
            return sum(added * self._started(moment - begin) for begin, added in steps)

        at_scale_out = max((started_by(it + window) - started_by(it) for it, _ in steps), default=0)
        return max(
            slots * each + _DEVIATIONS * deviation,
            at_scale_out * self.concurrency + _DEVIATIONS_AT_SCALE_OUT * deviation,
        )

    def _started(self, seconds: float) -> float:
        """Return the mean number of messages that a slot starts in its first seconds."""
        if seconds <= 0:
            return 0
        turns = seconds / self.processing_seconds
        if self.spread < 0.25:
            return round_up(turns * (1 + self.spread))
        # The first form holds in the long run, and the second before many messages have ended.
        return max(turns + (1 + self.spread**2) / 2, 1 + turns * min(1, self.spread**2))
