"""Parses JSON or YAML. Errors give a line and a column, never the text, which may be secret."""

import json
import re
from typing import Any

from ..definition.errors import InputError
from .source import Extents, Source
from .text import decode, display_name, read_bytes, too_deep

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_STRING_OR_COMMENT = re.compile(
    rf"""({_STRING}|'[^'\n]*')|(?<![^\s,{{}}\[\]"0-9e])(?://.*|/\*(?s:.*?)(?:\*/|\Z))"""
)
_COMMENT = re.compile(r"/(?:\*|(?<!:/)/)")  # It leaves out the slashes of a URL.
_NEXT_BRACE = re.compile(rf'[^"{{}}]*(?:{_STRING}[^"{{}}]*)*([{{}}])')
# A warning of az that was saved with its output, or a Markdown fence that was pasted with it.
_REMARK = re.compile(r"^(?:WARNING: |```).*", re.MULTILINE)
_NEXT_DOCUMENT = re.compile(r"\s*(?=[{\[])")
_JSON_START = re.compile(r"\s*(\{(?![{%#])|\[|//|/\*)")


def read_text(path: str) -> str:
    return text_of(read_bytes(path), display_name(path))


def text_of(data: bytes, name: str) -> str:
    """Return the text, with \\n for each line end."""
    text = decode(data, name)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_documents(path: str) -> list[Any]:
    return parse(read_text(path), display_name(path)).documents


def without_remarks(text: str) -> str:
    """Return the text with spaces in place of az's warnings and of a Markdown fence."""
    return _REMARK.sub(lambda found: " " * len(found[0]), text) if _REMARK.match(text) else text


def parse(text: str, name: str) -> Source:
    text = without_remarks(text)
    if not _JSON_START.match(text):
        return _parse_yaml(text, name)
    if _COMMENT.search(text):
        text = _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
    try:
        return _parse_json(text, name)
    except RecursionError:
        raise too_deep(name) from None
    except ValueError as error:
        # YAML takes what hand-typed JSON has: trailing commas, single quotes and placeholders.
        try:
            return _parse_yaml(text, name)
        except InputError:
            if not isinstance(error, json.JSONDecodeError):
                raise
        where = f"{name}, line {error.lineno}, column {error.colno}"
        problem = error.msg.lower().removesuffix(" at")
        raise InputError(f"{where}: not valid JSON ({problem}).") from None


def _parse_yaml(text: str, name: str) -> Source:
    from .yaml_text import parse_yaml

    return parse_yaml(text, name)


def _parse_json(text: str, name: str) -> Source:
    """Parse strict JSON, which this does ten times faster than the YAML parser."""
    objects: list[dict[str, Any]] = []

    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            raise ValueError  # A key is given twice. The YAML parser can say where.
        objects.append(mapping)
        return mapping

    def extents(_source: Source) -> Extents:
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
    return Source(name, text, documents, extents)
