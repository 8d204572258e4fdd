"""Runs reads side by side, in a way that Ctrl-C can always stop."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from threading import Thread
from typing import TypeVar

from ..definition.errors import PlanError

AT_ONCE = 16
# On Windows, a wait sees Ctrl-C only when it ends.
_WAKE_SECONDS = 0.2

Item = TypeVar("Item")
Result = TypeVar("Result")


def side_by_side(tasks: Iterable[Callable[[], Result]], at_once: int = AT_ONCE) -> list[Result]:
    """Return the results in the order of the tasks, or raise the error of the first that failed.

    The threads are daemons, since Python would wait at exit for those of a ThreadPoolExecutor.
    Each call has its own, so a task may call this again.
    """
    waiting = deque((task, Future[Result]()) for task in tasks)
    outcomes = [outcome for _, outcome in waiting]

    def work() -> None:
        with suppress(IndexError):
            while True:
                settle(*waiting.popleft())

    try:
        for _ in range(min(at_once, len(outcomes))):
            Thread(target=copy_context().run, args=(work,), daemon=True).start()
        return [result_of(outcome) for outcome in outcomes]
    finally:
        waiting.clear()


def attempt_each(
    read: Callable[[Item], Result], items: Iterable[Item], at_once: int = AT_ONCE
) -> list[Result | PlanError]:
    """Read all the items side by side. An error takes the place of its result."""

    def attempt(item: Item) -> Result | PlanError:
        try:
            return read(item)
        except PlanError as error:
            return error

    return side_by_side((partial(attempt, item) for item in items), at_once)


def started(task: Callable[[], Result]) -> Callable[[], Result]:
    """Start the task, and return the function that waits for its result."""
    outcome = Future[Result]()
    Thread(target=copy_context().run, args=(settle, task, outcome), daemon=True).start()
    return partial(result_of, outcome)


def settle(task: Callable[[], Result], outcome: Future[Result]) -> None:
    """Run the task, and hand its result or its error to whoever waits for it."""
    try:
        outcome.set_result(task())
    except BaseException as error:
        outcome.set_exception(error)


def result_of(outcome: Future[Result]) -> Result:
    while not outcome.done():
        wait([outcome], _WAKE_SECONDS)
    return outcome.result()
