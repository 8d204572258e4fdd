"""Parses JSON or YAML. Errors give a line and a column, never the text, which may be secret."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any

from ..definition.errors import InputError
from ..definition.origin import Excerpt
from .text import decode, display_name, read_bytes

DEEPEST_NESTING = 100

# From the id() of each object to where it begins and ends.
Spans = Mapping[int, tuple[int, int]]

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_STRING_OR_COMMENT = re.compile(
    rf"""({_STRING}|'[^'\n]*')|(?<![^\s,{{}}\[\]"0-9e])(?://.*|/\*(?s:.*?)(?:\*/|\Z))"""
)
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")
_NEXT_BRACE = re.compile(rf'[^"{{}}]*(?:{_STRING}[^"{{}}]*)*([{{}}])')
# A warning of az that was saved with its output, or a Markdown fence that was pasted with it.
_REMARK = re.compile(r"^(?:WARNING: |```).*", re.MULTILINE)
_NEXT_DOCUMENT = re.compile(r"\s*(?=[{\[])")
_JSON_START = re.compile(r"\s*(\{(?![{%#])|\[|//|/\*)")


class Source:
    """The documents of a file, and where each of their objects is written."""

    def __init__(
        self, name: str, text: str, documents: list[Any], spans: Callable[["Source"], Spans]
    ) -> None:
        self.name = name
        self.text = text
        self.documents = documents
        self._find_spans = spans

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    @cached_property
    def _spans(self) -> Spans:
        return self._find_spans(self)

    def excerpt(self, *nodes: Any, rule: str | None = None) -> Excerpt:
        """The text of the first of these objects that is written as it is, or else all of it."""
        for node in nodes:
            if span := self._spans.get(id(node)):
                line = bisect_right(self.line_starts, span[0])
                return Excerpt(self.name, line, self.text[span[0] : span[1]], rule)
        return Excerpt(self.name, 1, self.text)


def read_text(path: str) -> str:
    return text_of(read_bytes(path), display_name(path))


def text_of(data: bytes, name: str) -> str:
    text = decode(data, name)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_documents(path: str) -> list[Any]:
    return parse(read_text(path), display_name(path)).documents


def parse(text: str, name: str) -> Source:
    if _REMARK.match(text):
        text = _REMARK.sub("", text)
    if not _JSON_START.match(text):
        return _yaml(text, name)
    refusal = None
    # Each retry costs a pass over the text, so it is made only when it is needed.
    for leniency in (None, _STRING_OR_COMMENT, _STRING_OR_LAST_COMMA):
        if leniency:
            # Spaces take their place, so that lines and columns stay.
            text = leniency.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
        try:
            return _json(text, name)
        except RecursionError:
            raise too_deep(name) from None
        except json.JSONDecodeError as error:
            where = f"{name}, line {error.lineno}, column {error.colno}"
            problem = error.msg.lower().removesuffix(" at")
            refusal = InputError(f"{where}: not valid JSON ({problem}).")
        except ValueError:  # A repeated key or a huge number; the YAML parser can say where.
            return _yaml(text, name)
    try:
        # YAML takes what hand-typed JSON has: single quotes, bare keys and placeholders.
        return _yaml(text, name)
    except InputError as error:
        raise refusal or error from None


def too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested deeper than the limit of {DEEPEST_NESTING} levels.")


def _json(text: str, name: str) -> Source:
    objects: list[dict[str, Any]] = []

    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            raise ValueError
        objects.append(mapping)
        return mapping

    def spans(_source: Source) -> Spans:
        # The parser finishes objects in the order of their closing braces.
        found: dict[int, tuple[int, int]] = {}
        opened, braces = [], _NEXT_BRACE.finditer(text)
        for mapping in objects:
            while (brace := next(braces))[1] == "{":
                opened.append(brace.end() - 1)
            found[id(mapping)] = opened.pop(), brace.end()
        return found

    # ARM templates may break a string over lines.
    decoder = json.JSONDecoder(object_pairs_hook=build, parse_constant=str, strict=False)
    documents: list[Any] = []
    end = 0
    # A loop over `az ... show`, or jq, writes one document after another.
    while (start := _NEXT_DOCUMENT.match(text, end)) or not documents:
        document, end = decoder.raw_decode(text, start.end() if start else 0)
        documents.append(document)
    if rest := text[end:].lstrip():
        raise json.JSONDecodeError("Extra data", text, len(text) - len(rest))
    return Source(name, text, documents, spans)


def _yaml(text: str, name: str) -> Source:
    from .yaml_text import parse_yaml_lines

    documents, lines = parse_yaml_lines(text, name)

    def spans(source: Source) -> Spans:
        starts, last = source.line_starts, len(source.line_starts) - 1
        return {id(node): (starts[min(a, last)], starts[min(b, last)]) for node, a, b in lines}

    return Source(name, text, documents, spans)
