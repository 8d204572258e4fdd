"""Paces reads so that Azure Resource Manager does not throttle them.

It gives each login a bucket of 250 reads in a subscription, which refills at 25 a second
(request-limits-and-throttling.md).
"""

import time
from threading import Lock

_REFILL_PER_SECOND = 25
# The rest of the bucket is left for the reads that are under way, and for the user's own.
_BUCKET, _RESERVE = 250, 50


class ReadBudget:
    """The reads that one subscription allows, shared by all threads."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._left = float(_BUCKET)
        self._counted_at = time.monotonic()

    def spend(self) -> None:
        """Wait until one more read is allowed."""
        with self._lock:
            self._refill()
            self._left -= 1
            lacking = _RESERVE - self._left
        time.sleep(max(0, lacking) / _REFILL_PER_SECOND)

    def lower_to(self, left: int) -> None:
        """Take Azure's word for what is left, since other programs may use the same login."""
        with self._lock:
            self._refill()
            self._left = min(self._left, left)

    def _refill(self) -> None:
        now = time.monotonic()
        self._left = min(_BUCKET, self._left + (now - self._counted_at) * _REFILL_PER_SECOND)
        self._counted_at = now
