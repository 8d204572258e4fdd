"""The activation threshold: how many messages may gather before the app wakes."""

import math
from dataclasses import dataclass

from ..autoscaler.app import SYNC_SECONDS, step_limit
from ..definition.units import round_down, round_up
from ..simulation.queueing import arrivals_to_count_on, chance_of_more_than

CONFIDENCE_PERCENT = 95


@dataclass(frozen=True)
class Stream:
    rate: float
    processing_seconds: float
    concurrency: int
    target: float
    polling_seconds: float
    cooldown_seconds: float
    startup_seconds: float
    is_job: bool

    @property
    def replicas_busy(self) -> float:
        return self.rate * self.processing_seconds / self.concurrency

    def gathering_seconds(self, wait: float) -> float:
        """How long the first message can afford to wait for others."""
        return max(0, wait - self.polling_seconds - self.startup_seconds)

    def threshold_for_first_message(self, wait: float, percentile: float) -> int:
        """The largest A such that A more arrivals come in time to wake the app for the first."""
        confidence = max(CONFIDENCE_PERCENT, percentile) / 100
        return arrivals_to_count_on(self.rate * self.gathering_seconds(wait), confidence)

    def threshold_for_ramp(self, wait: float) -> int:
        """The largest A at which, after an average wake, later messages are in time too.

        A stream that needs many replicas falls further behind while they ramp up, and with a
        threshold it does so again after every cooldown.
        """
        lag, replicas = 0.0, 1
        while replicas < self.replicas_busy and not self.is_job:
            lag += SYNC_SECONDS * (1 - replicas / self.replicas_busy)
            replicas = step_limit("documented", replicas)
        spare = wait - self.polling_seconds / 2 - self.startup_seconds - lag
        return max(0, round_down(self.rate * spare))

    def share_asleep(self, threshold: float) -> float:
        """An estimate of the share of time at zero, from how long it sleeps and stays up."""
        asleep = (threshold + 1) / self.rate + self.polling_seconds / 2
        if self.is_job:
            return asleep / (asleep + self.startup_seconds + self.processing_seconds)
        needed = round_up(self.replicas_busy)
        reading = max(self.rate * self.processing_seconds, (needed - 1) * self.target)
        quiet = 1 - chance_of_more_than(threshold, reading)
        polls = max(1, round_up(self.cooldown_seconds / self.polling_seconds))
        if quiet**polls < 1e-9:
            return 0
        # It stops after that many quiet polls in a row; a busy one starts the count again.
        expected = (
            polls if math.isclose(quiet, 1) else (1 - quiet**polls) / ((1 - quiet) * quiet**polls)
        )
        return asleep / (asleep + self.startup_seconds + expected * self.polling_seconds)
