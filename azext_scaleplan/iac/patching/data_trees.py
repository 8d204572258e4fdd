"""Builds the trees of JSON and YAML files."""

import re
from pathlib import Path
from typing import Any

import yaml

from ...definition.errors import InputError
from ...files.documents import parse, read_text
from ...files.source import Source
from ...files.templating import blanked
from ...files.text import expanded
from ..shapes import WrittenOrigin
from .tree import (
    OPAQUE,
    AppTree,
    Collection,
    Document,
    DocumentSpan,
    Entry,
    Node,
    Scalar,
    object_of,
)

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_ANCHOR_OR_TAG = re.compile(r"(?:[&!]\S* +)*")
# YAML's parsers refuse these, and in JSON they are harmless.
_NOT_YAML = re.compile(r"[\t\x7f-\x9f\u2028\u2029]|(?<=\\u)[dD]")
# Each part of an app that a file may hold by itself, with the keys above it and those that show it.
_PARTS = (
    ((), {"properties"}),
    (("properties",), {"template", "configuration"}),
    (("properties", "configuration"), {"eventtriggerconfig"}),
)


class DataFile:
    """Knows where each object and list of a parsed file is written."""

    def __init__(self, source: Source | None) -> None:
        """Without a source, no value has a place."""
        name, text = (source.name, source.text) if source else ("", "")
        is_json = text.lstrip().startswith(("{", "["))
        self._document = Document(name, text, "json" if is_json else "yaml")
        self._nodes: dict[int, Any] = {}
        # A pasted part was read with braces around it, so its offsets are not those of the file.
        if source and Path(expanded(name)).is_file() and len(read_text(name)) == len(text):
            text = _NOT_YAML.sub(lambda found: " " if found[0].isspace() else "0", text)
            for value, node in zip(source.documents, _composed(text), strict=False):
                self._pair(value, node)

    def tree(self, value: Any) -> Node:
        """Return the tree of a value of the file, or of one that was built around such values."""
        if not isinstance(value, dict | list):
            return Scalar(value)
        node = self._nodes.get(id(value))
        written = dict(_children(value, node))
        entries = []
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            name, tree, span = key if isinstance(key, str) else None, self.tree(item), None
            if key in written:
                first, last = written[key]
                span = self._span(first.start_mark.index, last.end_mark.index)
                if isinstance(tree, Scalar):
                    tree = Scalar(item, self._literal(last)) if last.id == "scalar" else OPAQUE
            entries.append(Entry(name, tree, span))
        if node is None:
            return Collection(entries, isinstance(value, list))
        span = self._span(node.start_mark.index, node.end_mark.index)
        layout: Any = "brackets" if node.flow_style else "indented"
        return Collection(entries, isinstance(value, list), span, layout)

    def _pair(self, value: Any, node: Any) -> None:
        kind = {"mapping": dict, "sequence": list}.get(node.id)
        if kind is type(value) and id(value) not in self._nodes:
            self._nodes[id(value)] = node
            for key, (_, child) in _children(value, node):
                self._pair(value[key], child)

    def _span(self, start: int, end: int) -> DocumentSpan:
        prefix = _ANCHOR_OR_TAG.match(self._document.text, start, max(start, end))
        start = prefix.end() if prefix else start
        return DocumentSpan(self._document, start, max(start, end))  # An alias ends at its anchor.

    def _literal(self, node: Any) -> DocumentSpan | None:
        is_block = node.style in ("|", ">")
        return None if is_block else self._span(node.start_mark.index, node.end_mark.index)


def _composed(text: str) -> list[Any]:
    for version in (text, blanked(text)):
        try:
            return list(yaml.compose_all(version, _LOADER))
        except yaml.YAMLError:
            continue
    return []


def _children(value: Any, node: Any) -> list[tuple[Any, tuple[Any, Any]]]:
    """Return each key or index that is written in a node, with the entry's first and last node."""
    if node is None:
        return []
    if node.id == "sequence":
        return [(index, (item, item)) for index, item in enumerate(node.value[: len(value)])]
    scalars = ((key, item) for key, item in node.value if key.id == "scalar")
    return [(key.value, (key, item)) for key, item in scalars if key.value in value]


def file_tree(path: str) -> Node:
    """Return the tree of a file that another one loads."""
    try:
        source = parse(read_text(path), path)
    except InputError:
        return OPAQUE
    return DataFile(source).tree(next(iter(source.documents), None))


def written_app(origin: WrittenOrigin, is_job: bool) -> AppTree:
    """Return the tree of an app's own YAML or JSON, with the ARM shape around a part of one."""
    keys = set(map(str.lower, origin.item))
    above: tuple[str, ...] = ("properties", "template")
    if is_job:
        above = ("properties", "configuration", "eventTriggerConfig")
    above = above if "scale" in keys else (*above, "scale")
    root = DataFile(origin.source).tree(origin.item)
    for key in reversed(next((path for path, signs in _PARTS if keys & signs), above)):
        root = object_of(**{key: root})
    return AppTree(root)
