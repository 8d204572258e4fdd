"""One flag: its spelling, the commands that take it, its help and how its text is read."""

from collections.abc import Callable
from typing import Any, NamedTuple

LOADED = "what-if propose"
EVERY = "explain what-if propose check"
DAY = 86400


class Flag(NamedTuple):
    options: str  # Separated by spaces; the first names the flag.
    help: str
    parse: Callable[[Any], Any] | None = None
    # "switch", "many", or the choices separated by spaces.
    form: str = ""
    commands: str = "explain what-if propose"

    @property
    def option(self) -> str:
        return self.options.split()[0]

    @property
    def name(self) -> str:
        return self.option[2:].replace("-", "_")
