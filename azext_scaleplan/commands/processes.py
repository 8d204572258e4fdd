"""Spreads the work on many apps over the machine's cores."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from ..definition.errors import PlanError
from ..simulation import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each process takes about 100 MB, and a third of a second to start.
_MOST_PROCESSES = 8
_FEWEST_APPS = 4
# On Windows, a wait sees Ctrl-C only when it ends.
_WAKE_SECONDS = 0.2


class Processes:
    def __init__(self, pool: ProcessPoolExecutor | None) -> None:
        self._pool = pool

    def one(self, work: Callable[[Item], Result], item: Item) -> Result | PlanError:
        """Do the work on one item, for a thread that may wait."""
        if not self._pool:
            return _attempt(work, item)
        return self._pool.submit(_attempt, work, item).result()

    def each(
        self, doing: str, work: Callable[[Item], Result], items: Mapping[int, Item]
    ) -> dict[int, Result | PlanError]:
        """Do the work on each app's item. An error takes the place of its result."""
        if not self._pool:
            return {app: _attempt(work, item) for app, item in items.items()}
        futures = {app: self._pool.submit(_attempt, work, item) for app, item in items.items()}
        pending = set(futures.values())
        while pending:
            progress.announce(f"{doing}: {len(futures) - len(pending):,} of {len(futures):,} apps")
            pending = wait(pending, _WAKE_SECONDS, FIRST_COMPLETED).not_done
        return {app: future.result() for app, future in futures.items()}


@contextmanager
def processes_for(apps: int) -> Iterator[Processes]:
    count = min(apps, os.cpu_count() or 1, _MOST_PROCESSES)
    if apps < _FEWEST_APPS or count < 2:
        yield Processes(None)
        return
    # Windows can only spawn, and forking would copy the locks of az's threads.
    context = multiprocessing.get_context("spawn")
    ignore_ctrl_c = (signal.SIGINT, signal.SIG_IGN)
    with ProcessPoolExecutor(count, context, signal.signal, ignore_ctrl_c) as pool:
        try:
            yield Processes(pool)
        except BaseException:
            for process in multiprocessing.active_children():
                process.terminate()
            raise


def _attempt(work: Callable[[Item], Result], item: Item) -> Result | PlanError:
    try:
        return work(item)
    except PlanError as error:
        return error
