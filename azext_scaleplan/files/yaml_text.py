"""Builds plain data from YAML without changing what was written: 7:00, on and 0123 stay text.

It reads the parser's events. Composing nodes first took twice the memory and 30% more time for a
list of 10,000 apps, so that is left to the making of a patch.
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial, reduce
from itertools import zip_longest
from typing import Any

import yaml
from yaml import events

from ..definition.errors import InputError
from ..definition.unknown import Unknown, either, hole, marked
from .source import Extents, Source
from .templating import renderings
from .text import DEEPEST_NESTING, too_deep

MOST_ALIASED_VALUES = 1_000_000

# By its id(): each mapping, its first line and the line after its last, counted from 0.
Lines = dict[int, tuple[Any, int, int]]

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_HINTS = {
    "\t": "; indent with spaces, not tabs",
    "`": "; remove the text around the Markdown fence",
}
_WORDS = {"true": True, "false": False} | dict.fromkeys(("", "~", "null", "Null", "NULL"))
# Only numbers that are written back the same.
_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,14})(\.[0-9]{0,3}[1-9])?")
_LAYOUT = re.compile(r"^[ \xa0-]*(?:[\w-]+:[ \xa0]+)?", re.MULTILINE)


def parse_yaml(text: str, name: str) -> Source:
    """Return the documents. Those of a text template hold what all its branches agree on."""
    if "\xa0" in text:  # Text copied from a web page has no-break spaces for indenting.
        text = _LAYOUT.sub(lambda found: found[0].replace("\xa0", " "), text)
    builder = _Builder(name)
    try:
        documents = builder.documents(text)
    except InputError:
        builder.is_template = True
        versions = [builder.documents(rendering) for rendering in renderings(text, name)]
        if not versions:
            raise
        documents = builder.agreed(versions)
    return Source(name, text, documents, partial(_extents, builder.lines))


def _extents(lines: Lines, source: Source) -> Extents:
    starts, last = source.line_starts, len(source.line_starts) - 1
    return {
        key: (starts[min(first, last)], starts[min(end, last)])
        for key, (_, first, end) in lines.items()
    }


class _Builder:
    _next: Callable[[], Any]

    def __init__(self, name: str) -> None:
        self.is_template = False
        self._name = name
        self.lines: Lines = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = self._aliased = 0

    def documents(self, text: str) -> list[Any]:
        try:
            self._next = _LOADER(text).get_event
            stream = iter(self._next, None)
            starts = (event for event in stream if type(event) is events.DocumentStartEvent)
            return [self._value(self._next(), 0) for _ in starts]
        except yaml.MarkedYAMLError as error:
            mark: Any = error.problem_mark
            line = "".join(text.splitlines()[mark.line : mark.line + 1]).lstrip(" ")
            raise self._error(mark, f"not valid YAML{_HINTS.get(line[:1], '')}") from None
        except yaml.YAMLError:
            raise InputError(f"{self._name} is not JSON or YAML text.") from None

    def agreed(self, versions: list[list[Any]]) -> list[Any]:
        """Return what the renderings of a template have in common, with every document of any."""
        documents = []
        # An empty first document is not counted, so they are paired from the end.
        for alternatives in zip_longest(*map(reversed, versions)):
            if present := [item for item in alternatives if item is not None]:
                documents.append(merged := reduce(either, present))
                if place := self.lines.get(id(present[0])):
                    self.lines[id(merged)] = merged, place[1], place[2]
        return documents[::-1]

    def _error(self, mark: Any, problem: str) -> InputError:
        place = f"line {mark.line + 1}, column {mark.column + 1}"
        return InputError(f"{self._name}, {place}: {problem}.")

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is events.AliasEvent:
            return self._alias(event)
        if depth > DEEPEST_NESTING:
            raise too_deep(self._name)
        size_before = self._size
        self._size += 1
        value: Any
        if kind is events.ScalarEvent:
            value = _plain(event.value) if event.implicit[0] else event.value
        elif kind is events.SequenceStartEvent:
            value = []
            while type(item := self._next()) is not events.SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        else:
            value = self._mapping(event, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event.start_mark, "an alias with no anchor before it")
        value, size = self._anchors[event.anchor]
        self._size += size
        self._aliased += size
        if self._aliased > MOST_ALIASED_VALUES:
            problem = f"aliases expand past the limit of {MOST_ALIASED_VALUES:,} values"
            raise self._error(event.start_mark, problem)
        return value

    def _mapping(self, start: Any, depth: int) -> Any:
        mapping: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        next_event, is_placeholder = self._next, False
        while type(event := next_event()) is not events.MappingEndEvent:
            # Most keys and values are bare scalars, which need none of the bookkeeping.
            if type(event) is events.ScalarEvent and not event.anchor:
                key = event.value
            else:
                key = self._value(event, depth)
                # An unquoted {{ x }} is a mapping with a mapping for a key.
                is_placeholder |= isinstance(key, dict | list)
                key = str(event.value if type(event) is events.ScalarEvent else key)
            if type(item := next_event()) is events.ScalarEvent and not item.anchor:
                value = _plain(item.value) if item.implicit[0] else item.value
            else:
                value = self._value(item, depth)
            if key == "<<":
                for base in value if isinstance(value, list) else [value]:
                    inherited = {**base, **inherited} if isinstance(base, dict) else inherited
            elif key not in mapping:
                mapping[key] = value
            elif self.is_template:  # Conditions that exclude each other may each write it.
                mapping[key] = either(mapping[key], value)
            else:
                raise self._error(event.start_mark, "this key is given twice")
        # An unquoted {name} is a mapping with a key and nothing else.
        if start.flow_style and len(mapping) == 1 and getattr(item, "value", None) == "":
            is_placeholder |= value is None and isinstance(marked(f"{{{key}}}"), Unknown)
        if is_placeholder:
            name = re.search(r"[A-Za-z]\w*(\.\w+)*", next(iter(mapping), ""))
            return hole(name[0] if name else "value")
        self._size += len(mapping)
        mapping = {**inherited, **mapping} if inherited else mapping
        # A block ends where the next thing begins, and a flow mapping at its brace.
        closing: Any = event.end_mark
        first, end = start.start_mark.line, closing.line + (1 if start.flow_style else 0)
        self.lines[id(mapping)] = mapping, first, max(end, first + 1)
        return mapping


@lru_cache(maxsize=4096)
def _plain(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[2] else int(text)
    return text
