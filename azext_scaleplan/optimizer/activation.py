"""How high an activation threshold may be, and what it leaves waiting."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ..analysis.prepared import PreparedScenario
from ..definition.units import round_down
from ..simulation.inputs import DAY_SECONDS
from ..simulation.queueing import arrivals_to_count_on
from .settings import Settings
from .sweep import Sweeps, sweeps_of

QUIET_WINDOW_SECONDS = 3600
_CONFIDENCE_PERCENT = 95
# Of the late messages that the target allows.
_SHARE_FOR_THE_STRANDED = 0.5
_LONGEST_DEADLINE = 7 * DAY_SECONDS


class Bounds(NamedTuple):
    # What wakes the app in time in the quietest hour, and what the end of a load may strand.
    in_time: float
    strandable: float


@dataclass(frozen=True)
class QuietPeriod:
    """One load at its quietest."""

    prepared: PreparedScenario
    rate: float
    sweeps: Sweeps
    # Messages that one replica takes at once.
    width: int

    @classmethod
    def of(cls, prepared: PreparedScenario) -> "QuietPeriod":
        demand, config = prepared.demand, prepared.config()
        window = min(max(QUIET_WINDOW_SECONDS, deadline_of(prepared)), demand.span_seconds / 6)
        rate = min(demand.rates(window or 1))
        return cls(prepared, rate, sweeps_of(prepared), config.concurrency * config.parallelism)

    def spare_seconds(self, settings: Settings) -> float:
        """How long the first message can afford to wait for others."""
        startup = self.prepared.scenario.worker.startup
        return max(0, deadline_of(self.prepared) - settings.pollingInterval - startup)

    def seconds_to_start(self, messages: float) -> float:
        """From waking until one replica has begun the last of them, with room for slow ones."""
        demand = self.prepared.demand
        rounds = math.ceil(messages / self.width) - 1
        return self.prepared.scenario.worker.startup + demand.processing_seconds * (
            rounds + 2 * demand.spread * math.sqrt(max(0, rounds))
        )

    def seconds_between_sweeps(self, settings: Settings) -> float:
        """Infinite unless a sweep clears all that can be under the threshold."""
        sweeps = Sweeps(settings.sweep * 60) if settings.sweep else self.sweeps
        if self.prepared.definition.is_job:
            # A cron rule starts one execution, since the queue's rule is not active.
            return sweeps.apart if settings.activation <= self.width else math.inf
        awake = max(0, sweeps.open_for - 2 * settings.pollingInterval) + settings.cooldownPeriod
        return sweeps.apart if awake > self.seconds_to_start(settings.activation) else math.inf

    def longest_wait(self, settings: Settings) -> float:
        """If nothing more arrives."""
        waking = settings.pollingInterval + self.seconds_to_start(settings.activation)
        return self.seconds_between_sweeps(settings) + waking


def deadline_of(prepared: PreparedScenario) -> float:
    goals = prepared.scenario.goals
    return min(goals.max_wait or math.inf, goals.drain_within or math.inf, _LONGEST_DEADLINE)


def bounds_of(lulls: Sequence[QuietPeriod], settings: Settings) -> Bounds:
    in_time = strandable = math.inf
    has_a_stream = any(lull.rate for lull in lulls)
    for lull in lulls:
        demand, goals = lull.prepared.demand, lull.prepared.scenario.goals
        spare, sleep = lull.spare_seconds(settings), lull.seconds_between_sweeps(settings)
        # A burst beside another load's stream is followed by that stream.
        if sleep <= spare or (has_a_stream and not lull.rate and not demand.recorded):
            continue
        confidence = max(_CONFIDENCE_PERCENT, goals.percentile) / 100
        in_time = min(in_time, _to_count_on(lull.rate * spare, confidence))
        if sleep == math.inf and goals.max_wait:
            in_a_day = lull.rate * min(demand.span_seconds, DAY_SECONDS)
            late = in_a_day * (1 - goals.percentile / 100)
            strandable = min(strandable, round_down(late * _SHARE_FOR_THE_STRANDED))
    return Bounds(in_time, strandable)


def highest_activation(lull: QuietPeriod) -> float:
    """What one replica starts in time, and less than any backlog or burst, which must wake it."""
    demand = lull.prepared.demand
    startable = lull.width * deadline_of(lull.prepared) / demand.processing_seconds
    return min([startable, *(pile.messages - 1 for pile in demand.piles)])


_to_count_on = cache(arrivals_to_count_on)
