"""Where in its files a resource is written, and the line that a finding points at.

JSON, YAML and Bicep all write `key: value` and indent what is nested, so one search serves all.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple, Protocol

_RULE_LISTS = ("rules", "scaleRules", "triggers")
_BLOCKS = ("scale", "scaleSettings", "eventTriggerConfig")
_NAME = re.compile(r"""\bname["']?\s*:\s*["']?([^"'\s,}]+)""", re.IGNORECASE)


class Excerpt(NamedTuple):
    """A part of a file's text."""

    file: str
    first_line: int
    text: str
    # Set where it holds one rule alone, which the source may not call by name.
    rule: str | None = None

    def place(self, offset: int) -> tuple[str, int]:
        return self.file, self.first_line + self.text.count("\n", 0, offset)


class Origin(Protocol):
    """Where a resource is written. Lines count from 1."""

    @property
    def start(self) -> tuple[str, int]:
        """Return the file and line at which the resource is declared."""

    def place(self, rule: str | None, key: str | None) -> tuple[str, int]:
        """Return the file and line of an ARM key, or else of the nearest block around it."""


class LineOrigin(NamedTuple):
    """An origin of which only one line is known."""

    file: str
    line: int

    @property
    def start(self) -> tuple[str, int]:
        return self.file, self.line

    def place(self, rule: str | None, key: str | None) -> tuple[str, int]:
        return self.start


class ListedOrigin(NamedTuple):
    """The places of an origin, without the parsed files that it holds."""

    start: tuple[str, int]
    # By rule and key.
    places: Mapping[tuple[str | None, str | None], tuple[str, int]]

    @classmethod
    def of(cls, origin: Origin, scale: object) -> "ListedOrigin":
        """List the place of each key that the scale block has, for itself and for each rule."""
        pairs = list(_members(scale))
        rules = {None, *(value for key, value in pairs if key == "name" and isinstance(value, str))}
        keys = {None, *(key for key, _ in pairs)}
        return cls(origin.start, {it: origin.place(*it) for it in product(rules, keys)})

    def place(self, rule: str | None, key: str | None) -> tuple[str, int]:
        return self.places.get((rule, key)) or self.places.get((rule, None), self.start)


def _members(value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        yield from ((str(key), item) for key, item in value.items())
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _members(item)


class TextOrigin:
    """An origin that searches the text of JSON, YAML or Bicep."""

    def __init__(self, excerpts: Callable[[], Sequence[Excerpt]]) -> None:
        """The excerpts are the resource's own text, and then whatever passes values to it."""
        self._read = excerpts

    @cached_property
    def _excerpts(self) -> Sequence[Excerpt]:
        return self._read()

    @property
    def start(self) -> tuple[str, int]:
        return self._excerpts[0].place(0)

    def place(self, rule: str | None, key: str | None) -> tuple[str, int]:
        """Return the place of the key, or else of the rule, the scale block or the resource."""
        for excerpt in self._excerpts if rule else ():
            if block := _rule_block(excerpt, rule):
                begin, named_at, end = block
                found = _key(key).search(excerpt.text, begin, end) if key else None
                return excerpt.place(found.start() if found else named_at)
        own = self._excerpts[0]
        rules = _rules_start(own.text) if rule else 0
        for name in (key, *(_RULE_LISTS if rule else ()), *_BLOCKS):
            if name and (found := _key(name).search(own.text, rules)):
                return own.place(found.start())
        return self.start


@lru_cache(maxsize=1024)
def _key(name: str) -> re.Pattern[str]:
    # Terraform writes minReplicas as min_replicas.
    spelling = re.sub("(?<=[a-z])(?=[A-Z])", "_?", re.escape(name))
    return re.compile(rf"""\b{spelling}["']?\s*:""", re.IGNORECASE)


def _rules_start(text: str) -> int:
    lists = (_key(name).search(text) for name in _RULE_LISTS)
    return next((found.start() for found in lists if found), 0)


def _rule_block(excerpt: Excerpt, rule: str | None) -> tuple[int, int, int] | None:
    """Return the offsets of the rule's start, its name and its end."""
    text = excerpt.text
    if excerpt.rule:
        return (0, 0, len(text)) if excerpt.rule == rule else None
    # A container or a secret may have the same name, but stands outside the list of rules.
    for found in _NAME.finditer(text, _rules_start(text)):
        if found[1] == rule:
            return _siblings(text, found.start())
    return None


def _siblings(text: str, offset: int) -> tuple[int, int, int]:
    """Return the start of the object that has a key at this offset, the offset and its end."""

    def indent(start: int) -> int:
        line = text[start : start + 200]
        return len(line) - len(line.lstrip(" \t-"))

    def opens_item(start: int) -> bool:
        return "-" in text[start : start + depth]

    begin = text.rfind("\n", 0, offset) + 1
    depth = indent(begin)
    while begin and not opens_item(begin):
        above = text.rfind("\n", 0, begin - 1) + 1
        if indent(above) < depth:
            break
        begin = above
    end = text.find("\n", offset) + 1
    while end and indent(end) >= depth and not opens_item(end):
        end = text.find("\n", end) + 1
    return begin, offset, end or len(text)
