"""Says how far a long computation is. Another thread looks, so it costs the loops nothing."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Progress:
    doing: str = "Working"
    # How much of the present run is done, if that is known.
    share: Callable[[], float | None] | None = None
    # Until when, by time.monotonic, Azure has asked a request to wait.
    waits_until: float = 0


current: ContextVar[Progress | None] = ContextVar("progress", default=None)


def announce(doing: str) -> None:
    if progress := current.get():
        progress.doing, progress.share = doing, None


def announce_wait(seconds: float) -> None:
    if progress := current.get():
        progress.waits_until = max(progress.waits_until, time.monotonic() + seconds)


def follow(share: Callable[[], float | None]) -> None:
    if progress := current.get():
        progress.share = share
