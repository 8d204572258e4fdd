"""What a result takes for granted."""

from collections.abc import Iterable
from typing import NamedTuple


class Assumption(NamedTuple):
    # A stable name, such as "startup-time", by which code and scripts can tell it from others.
    code: str
    message: str
    # The flags that change it.
    flag: str | None = None
    # Whether it could change the verdict, or the cost by much. A short page shows only these.
    important: bool = False


def distinct(*groups: Iterable[Assumption]) -> list[Assumption]:
    """Return the assumptions of all the groups, each once, in the order of their first mention."""
    every = [assumption for group in groups for assumption in group]
    # One that is important for any load is important.
    important = {it._replace(important=False) for it in every if it.important}
    plain = dict.fromkeys(it._replace(important=False) for it in every)
    return [it._replace(important=it in important) for it in plain]
