"""What the search varies."""

from typing import Any, NamedTuple


class Settings(NamedTuple):
    """By the names that results use."""

    minReplicas: int
    maxReplicas: int
    target: float
    activation: float
    cooldownPeriod: int
    pollingInterval: int
    # Minutes between the wakings of a new cron rule, or 0 for none.
    sweep: int = 0

    def but(self, **values: Any) -> "Settings":
        return self._replace(**values)
