"""Builds plain data from YAML without changing what was written: 7:00, on and 0123 stay text."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from ..definition.errors import InputError
from ..definition.unknown import Unknown
from .documents import DEEPEST_NESTING, too_deep

MOST_ALIASED_VALUES = 1_000_000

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
_END = object()
_LAYOUT = re.compile(r"^[ \xa0-]*(?:[\w-]+:[ \xa0]+)?", re.MULTILINE)
_HINTS = (
    (r"^ *\t", "; indent with spaces, not tabs"),
    (r"^```", "; remove the Markdown fence"),
    (r"\{\{", "; put the {{ }} placeholder in quotes"),
)


def parse_yaml(text: str, name: str) -> list[Any]:
    # Text copied from a web page has no-break spaces where YAML needs plain ones.
    text = (
        _LAYOUT.sub(lambda found: found[0].replace("\xa0", " "), text) if "\xa0" in text else text
    )
    try:
        return _Builder(yaml.parse(text, _LOADER), name).documents()
    except yaml.MarkedYAMLError as error:
        mark: Any = error.problem_mark
        line = "".join(text.splitlines()[mark.line : mark.line + 1])
        hints = (hint for pattern, hint in _HINTS if re.search(pattern, line))
        raise _error_at(name, mark, f"not valid YAML{next(hints, '')}") from None
    except yaml.YAMLError:
        raise InputError(f"{name} is not JSON or YAML text.") from None


def _error_at(name: str, mark: Any, problem: str) -> InputError:
    return InputError(f"{name}, line {mark.line + 1}, column {mark.column + 1}: {problem}.")


class _Builder:
    def __init__(self, events: Iterator[Any], name: str) -> None:
        self._events = events
        self._name = name
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._aliased = 0

    def documents(self) -> list[Any]:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        return [self._value(next(self._events), 0) for _ in starts]

    def _value(self, event: Any, depth: int) -> Any:
        if depth > DEEPEST_NESTING:
            raise too_deep(self._name)
        if isinstance(event, yaml.CollectionEndEvent):
            return _END
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        size_before = self._size
        self._size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = _plain(event.value) if event.implicit[0] else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = list(iter(lambda: self._value(next(self._events), depth + 1), _END))
        else:
            value = self._mapping(depth + 1)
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

    def _mapping(self, depth: int) -> Any:
        mapping: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        is_placeholder = False
        while (key := self._value(event := next(self._events), depth)) is not _END:
            value = self._value(next(self._events), depth)
            if isinstance(key, dict | list):
                is_placeholder = True  # An unquoted {{ x }} is a mapping with a mapping for a key.
                continue
            key = event.value if isinstance(event, yaml.ScalarEvent) else str(key)
            if key == "<<":
                for base in value if isinstance(value, list) else [value]:
                    inherited = {**base, **inherited} if isinstance(base, dict) else inherited
            elif key in mapping:
                raise _error_at(self._name, event.start_mark, "this key is given twice")
            else:
                mapping[key] = value
        return Unknown("{{}}") if is_placeholder else {**inherited, **mapping}


def _plain(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[2] else int(text)
    return text
