"""A parsed JSON or YAML file, and where each of its values is written."""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any

from ..definition.origin import Excerpt

# From the id() of each object to the offsets at which its text begins and ends.
Extents = Mapping[int, tuple[int, int]]


class Source:
    """The documents of a file. Positions are worked out when they are first needed."""

    def __init__(
        self, name: str, text: str, documents: list[Any], extents: Callable[["Source"], Extents]
    ) -> None:
        self.name = name
        # It has the lines and columns of the file, with spaces in place of JSON's comments.
        self.text = text
        self.documents = documents
        self._find_extents = extents

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    @cached_property
    def _extents(self) -> Extents:
        return self._find_extents(self)

    def excerpt(self, *objects: Any, rule: str | None = None) -> Excerpt:
        """Return the text of the first of these objects that is in the file, or else all of it."""
        for item in objects:
            if extent := self._extents.get(id(item)):
                line = bisect_right(self.line_starts, extent[0])
                return Excerpt(self.name, line, self.text[extent[0] : extent[1]], rule)
        return Excerpt(self.name, 1, self.text)
