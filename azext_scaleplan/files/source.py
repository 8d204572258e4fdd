"""A parsed JSON or YAML file, and where each of its values is written."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any

from ..definition.origin import Excerpt, Span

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

    def span(self, holder: Any, key: str | int) -> Span | None:
        """Return where the value at a key or an index of an object or a list is written.

        The answer is None for a key that is merged in, and in a text that is not valid until it
        is filled in. For an alias, it is the place of the anchor.
        """
        return self._spans.get((id(holder), key))

    @cached_property
    def _spans(self) -> dict[tuple[int, str | int], Span]:
        import yaml

        def paired(holder: Any, node: Any) -> Iterator[tuple[tuple[int, str | int], Span]]:
            children: list[tuple[Any, Any]] = []
            if isinstance(holder, dict) and node.id == "mapping":
                scalars = ((key.value, child) for key, child in node.value if key.id == "scalar")
                children = [(key, child) for key, child in scalars if key in holder]
            elif isinstance(holder, list) and node.id == "sequence":
                children = list(enumerate(node.value))
            for key, child in children:
                span = Span(self.name, child.start_mark.index, child.end_mark.index)
                yield (id(holder), key), span
                yield from paired(holder[key], child)

        try:
            # YAML takes JSON too, unless it is indented with tabs.
            nodes = list(yaml.compose_all(self.text.replace("\t", " "), yaml.BaseLoader))
        except yaml.YAMLError:
            return {}
        pairs = zip(self.documents, nodes, strict=False)
        return {place: span for pair in pairs for place, span in paired(*pair)}
