"""Parses Bicep as the reader does, but keeps where each literal, object and list is written."""

from typing import Any

from ..bicep.source import BicepDeclaration, BicepFile
from ..bicep.syntax import Parser
from ..templates.syntax import Call, Constant, ExpressionError
from .tree import OPAQUE, Collection, Document, DocumentSpan, Entry, Scalar


class _Names:
    """Leaves every name for the tree to look up."""

    def __init__(self, file: BicepFile) -> None:
        self._file = file

    def is_namespace(self, name: str) -> bool:
        return name in ("az", "sys") or self._file.imports.get(name, ("", ""))[1] is None

    def value(self, name: str) -> Any:
        return Call("variables", (name,))

    def call(self, name: str, arguments: tuple[Any, ...]) -> Any:
        return Call(name.rpartition(".")[2].lower(), arguments)


class SpanParser(Parser):
    """Returns ARM expressions with Scalar and Collection in place of plain values."""

    def __init__(self, file: BicepFile, offset: int) -> None:
        super().__init__(file.text, offset, _Names(file))
        self.document = Document(file.path, file.text, "bicep")

    def span_from(self, start: int) -> DocumentSpan:
        return DocumentSpan(self.document, start, self._offset)

    def _primary(self) -> Any:
        start, value = self._start(), super()._primary()
        value = value.value if isinstance(value, Constant) else value
        is_literal = value is None or type(value) in (str, int, bool)
        return Scalar(value, self.span_from(start)) if is_literal else value

    def _array(self) -> Any:
        return self._collection("]")

    def _object(self) -> Any:
        return self._collection("}")

    def _collection(self, closer: str) -> Any:
        opener, entries, spreads = self._offset - 1, [], []
        while not self._skip(closer):
            start, key = self._start(), None
            if self._skip("@"):
                self.expression()
                continue
            if self._skip_nested_resource():
                continue
            if self._skip("..."):
                spreads.append(self.expression())
                value = OPAQUE
            else:
                if closer == "}":
                    name = self._primary() if self._peek() == "'" else Scalar(self._next())
                    key = name.value if isinstance(name, Scalar) else None
                    self._take(":")
                value = self.expression()
            entries.append(Entry(key, value, self.span_from(start)))
            self._skip(",")
        written: Any = Collection(entries, closer == "]", self.span_from(opener))
        return Call("union", (*spreads, written)) if spreads else written


def assignment(file: BicepFile, item: BicepDeclaration) -> Entry:
    """Return a variable or a parameter with its value, which is opaque if it has none."""
    parser = SpanParser(file, item.offset)
    try:
        parser.skip_type()
        value = parser.assigned() if parser.is_assigned() else OPAQUE
    except ExpressionError:
        value = OPAQUE
    start = file.text.rfind(item.keyword, 0, item.offset - len(item.symbol))
    return Entry(item.symbol, value, parser.span_from(start))


def body_of(file: BicepFile, item: BicepDeclaration) -> Any:
    """Return the object of a resource or a module."""
    try:
        parser = SpanParser(file, file.text.index("=", item.offset) + 1)
        return parser.body(item.symbol).properties
    except (ExpressionError, ValueError):
        return OPAQUE
