"""Builds plain data from YAML without changing what was written: 7:00, on and 0123 stay text."""

import re
from collections.abc import Callable
from functools import lru_cache, reduce
from itertools import zip_longest
from typing import Any

import yaml
from yaml.events import (
    AliasEvent,
    DocumentStartEvent,
    MappingEndEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from ..definition.errors import InputError
from ..definition.unknown import Unknown, either, hole, marked
from .documents import DEEPEST_NESTING, too_deep

MOST_ALIASED_VALUES = 1_000_000

# Each mapping, its first line and the line after its last, counted from 0.
Lines = list[tuple[Any, int, int]]

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {
    "": None,
    "~": None,
    "null": None,
    "Null": None,
    "NULL": None,
    "true": True,
    "false": False,
}
# Only numbers that are written back the same.
_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,14})(\.[0-9]{0,3}[1-9])?")
_LAYOUT = re.compile(r"^[ \xa0-]*(?:[\w-]+:[ \xa0]+)?", re.MULTILINE)
_HINTS = (
    (r"^ *\t", "; indent with spaces, not tabs"),
    (r"^```", "; remove the text around the Markdown fence"),
)


def parse_yaml_lines(text: str, name: str) -> tuple[list[Any], Lines]:
    # Text copied from a web page has no-break spaces where YAML needs plain ones.
    text = (
        _LAYOUT.sub(lambda found: found[0].replace("\xa0", " "), text) if "\xa0" in text else text
    )
    try:
        return _built(text, name)
    except InputError:
        from .templating import renderings

        results = [_built(item, name, rendered=True) for item in renderings(text, name)]
        if not results:
            raise
    return _agreed(results)


def _built(text: str, name: str, rendered: bool = False) -> tuple[list[Any], Lines]:
    try:
        builder = _Builder(_LOADER(text).get_event, name, rendered)
        return builder.documents(), builder.lines
    except yaml.MarkedYAMLError as error:
        mark: Any = error.problem_mark
        line = "".join(text.splitlines()[mark.line : mark.line + 1])
        hints = (hint for pattern, hint in _HINTS if re.search(pattern, line))
        raise _error_at(name, mark, f"not valid YAML{next(hints, '')}") from None
    except yaml.YAMLError:
        raise InputError(f"{name} is not JSON or YAML text.") from None


def _agreed(results: list[tuple[list[Any], Lines]]) -> tuple[list[Any], Lines]:
    """What the renderings of a template have in common. A document that any has is kept."""
    lines = [entry for _, entries in results for entry in entries]
    places = {id(node): place for node, *place in lines}
    documents = []
    # An empty first document is not counted, so they are paired from the end.
    for versions in zip_longest(*(reversed(found) for found, _ in results)):
        if present := [version for version in versions if version is not None]:
            documents.append(reduce(either, present))
            if place := places.get(id(present[0])):
                lines.append((documents[-1], place[0], place[1]))
    return documents[::-1], lines


def _error_at(name: str, mark: Any, problem: str) -> InputError:
    return InputError(f"{name}, line {mark.line + 1}, column {mark.column + 1}: {problem}.")


class _Builder:
    def __init__(self, next_event: Callable[[], Any], name: str, rendered: bool) -> None:
        self.lines: Lines = []
        self._next = next_event
        self._name = name
        self._rendered = rendered
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._aliased = 0

    def documents(self) -> list[Any]:
        starts = (event for event in iter(self._next, None) if type(event) is DocumentStartEvent)
        return [self._value(self._next(), 0) for _ in starts]

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is AliasEvent:
            return self._alias(event)
        if depth > DEEPEST_NESTING:
            raise too_deep(self._name)
        size_before = self._size
        self._size += 1
        value: Any
        if kind is ScalarEvent:
            value = _plain(event.value) if event.implicit[0] else event.value
        elif kind is SequenceStartEvent:
            value = []
            while type(item := self._next()) is not SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        else:
            value = self._mapping(event, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _error_at(self._name, event.start_mark, "an alias with no anchor before it")
        value, size = self._anchors[event.anchor]
        self._size += size
        self._aliased += size
        if self._aliased > MOST_ALIASED_VALUES:
            problem = f"aliases expand past the limit of {MOST_ALIASED_VALUES:,} values"
            raise _error_at(self._name, event.start_mark, problem)
        return value

    def _mapping(self, start: Any, depth: int) -> Any:
        mapping: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        next_event, is_placeholder = self._next, False
        while type(event := next_event()) is not MappingEndEvent:
            # Most keys and values are bare scalars, which need none of the bookkeeping.
            if type(event) is ScalarEvent and not event.anchor:
                key = event.value
            else:
                key = self._value(event, depth)
                # An unquoted {{ x }} is a mapping with a mapping for a key.
                is_placeholder |= isinstance(key, dict | list)
                key = str(event.value if type(event) is ScalarEvent else key)
            if type(item := next_event()) is ScalarEvent and not item.anchor:
                value = _plain(item.value) if item.implicit[0] else item.value
            else:
                value = self._value(item, depth)
            if key == "<<":
                for base in value if isinstance(value, list) else [value]:
                    inherited = {**base, **inherited} if isinstance(base, dict) else inherited
            elif key not in mapping:
                mapping[key] = value
            elif self._rendered:  # Conditions that exclude each other may each write it.
                mapping[key] = either(mapping[key], value)
            else:
                raise _error_at(self._name, event.start_mark, "this key is given twice")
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
        end = closing.line + bool(start.flow_style)
        self.lines.append((mapping, start.start_mark.line, max(end, start.start_mark.line + 1)))
        return mapping


@lru_cache(maxsize=4096)
def _plain(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[2] else int(text)
    return text
