"""Shows on a terminal that a long command is at work."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from ..simulation import progress

_QUIET_SECONDS = 1.5
_WIDTH = 79


@contextmanager
def progress_shown() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    state, done = progress.Progress(), Event()
    painter = Thread(target=_paint, args=(state, done), daemon=True)
    token = progress.current.set(state)
    painter.start()
    try:
        yield
    finally:
        done.set()
        painter.join()
        progress.current.reset(token)


def _paint(state: progress.Progress, done: Event) -> None:
    began = time.monotonic()
    if done.wait(_QUIET_SECONDS):
        return
    while not done.is_set():
        share = follow() if (follow := state.share) else None
        percent = "" if share is None else f" {share:.0%}"
        wait = math.ceil(state.waits_until - time.monotonic())
        doing = f"Waiting {wait} s, as Azure asked" if wait > 0 else state.doing
        line = f"{doing}...{percent} ({time.monotonic() - began:.0f} s; Ctrl-C stops it)"
        print(f"\r{line[:_WIDTH]:{_WIDTH}}", end="", file=sys.stderr, flush=True)
        done.wait(0.25)
    print(f"\r{'':{_WIDTH}}\r", end="", file=sys.stderr, flush=True)
