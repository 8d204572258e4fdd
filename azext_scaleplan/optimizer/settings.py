"""What the search varies."""

from dataclasses import dataclass

DAY_MINUTES = 24 * 60
# How much larger, slower or faster than its inputs the world may be.
USUAL_FACTOR = 1.25


@dataclass(frozen=True)
class CronFloor:
    """A cron rule that keeps replicas running for the same part of some days of the week."""

    name: str
    zone: str
    # The days on which it starts, as cron counts them from Sunday.
    days: frozenset[int]
    start_minute: int
    minutes: int
    replicas: int

    def covers(self, minute_of_day: int) -> bool:
        return (minute_of_day - self.start_minute) % DAY_MINUTES < self.minutes


@dataclass(frozen=True)
class Settings:
    min_replicas: int
    max_replicas: int
    target: float
    activation: float
    # Between the wakings of the cron rule that clears what is under the threshold; 0 for none.
    sweep_minutes: int
    cooldown_seconds: int
    polling_seconds: int
    grace_seconds: int
    floors: tuple[CronFloor, ...]
