"""Says how far a long computation is. Another thread looks, so it costs the loops nothing."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Progress:
    doing: str = "Working"
    # How much of the present run is done, if that is known.
    share: Callable[[], float | None] | None = None


current: ContextVar[Progress | None] = ContextVar("progress", default=None)


def announce(doing: str) -> None:
    if progress := current.get():
        progress.doing, progress.share = doing, None


def follow(share: Callable[[], float | None]) -> None:
    if progress := current.get():
        progress.share = share
