"""Bounds the work that one template can ask for."""

from typing import Any

from ...files.text import DEEPEST_NESTING

MOST_COPIES = 20_000  # Azure allows 800 in one loop.
MOST_STEPS = 3_000_000
LONGEST_TEXT = 4 * 2**20  # Azure's limit for a whole template.


class LimitError(Exception):
    """The text completes "The template ..."."""


def check_copies(count: int) -> None:
    if count > MOST_COPIES:
        raise LimitError(f"loops past the limit of {MOST_COPIES:,} copies")


def check_length(length: int) -> None:
    if length > LONGEST_TEXT:
        raise LimitError("builds a text past the limit of 4 MiB")


class Budget:
    def __init__(self) -> None:
        self._left = MOST_STEPS

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise LimitError(f"takes more than the limit of {MOST_STEPS:,} steps to evaluate")

    def weigh(self, value: Any) -> None:
        """Pay for going through a value. One that shares its parts is far larger than it looks."""
        level = [value]
        for _ in range(DEEPEST_NESTING + 2):
            below: list[Any] = []
            for item in level:
                if isinstance(item, str):
                    self._left -= len(item) // 256
                elif isinstance(item, (dict, list)):
                    self.spend(len(item))
                    below += item.values() if isinstance(item, dict) else item
            if not below:
                return self.spend(0)
            level = below
        raise LimitError(f"builds a value nested past the limit of {DEEPEST_NESTING} levels")
