"""Parses the expressions of ARM templates: [concat(parameters('name'), '-api')]."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from ...files.text import DEEPEST_NESTING

_TOKEN = re.compile(
    r"\s*(?:(?P<text>'[^']*(?:''[^']*)*')|(?P<number>-?[0-9]{1,19}(?:\.[0-9]{1,19})?)(?![0-9])"
    r"|(?P<name>[^\W\d][\w$]*|\$\w*)|(?P<mark>[(),.\[\]])|(?P<end>\Z))"
)


class ExpressionError(Exception):
    """Azure would refuse the template. The text never quotes the expression."""


class Call(NamedTuple):
    name: str  # In lower case; "namespace.member" for a template's own function.
    arguments: "tuple[Expression, ...]"


class Member(NamedTuple):
    holder: "Expression"
    key: "Expression"


class Constant(NamedTuple):
    """A value in which nothing is an expression, however it looks."""

    value: Any


# One that was parsed from Bicep may hold lists and objects as they are.
Expression = str | int | float | Call | Member | Constant | list[Any] | dict[str, Any]


def is_expression(text: str) -> bool:
    return text[:1] == "[" and text[-1] == "]" and text[1] != "["


@lru_cache(maxsize=4096)
def parse(text: str) -> Expression:
    """Return the expression in a text, which is given with its brackets."""
    parser = _Parser(text[1:-1])
    expression = parser.expression(0)
    parser.take("end")
    return expression


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._start = self._end = 0
        self._kind = self._word = ""
        self._advance()

    def _advance(self) -> None:
        self._start = self._end
        token = _TOKEN.match(self._text, self._end)
        if not token or not token.lastgroup:
            raise self._error()
        self._word, self._end = token[token.lastgroup], token.end()
        self._kind = self._word if token.lastgroup == "mark" else token.lastgroup

    def _error(self) -> ExpressionError:
        return ExpressionError(f"an expression is not valid at its character {self._start + 2}")

    def take(self, kind: str) -> str:
        word = self._word
        if self._kind != kind:
            raise self._error()
        self._advance()
        return word

    def _skip(self, kind: str) -> bool:
        found = self._kind == kind
        if found:
            self._advance()
        return found

    def expression(self, depth: int) -> Expression:
        self._check(depth)
        if self._kind == "text":
            return self.take("text")[1:-1].replace("''", "'")
        if self._kind == "number":
            return float(word) if "." in (word := self.take("number")) else int(word)
        node: Expression = self._call(depth)
        while self._kind in (".", "["):
            self._check(depth := depth + 1)
            if self._skip("."):
                node = Member(node, self.take("name"))
            else:
                self.take("[")
                node = Member(node, self.expression(depth))
                self.take("]")
        return node

    def _call(self, depth: int) -> Call:
        name = self.take("name")
        while self._skip("."):
            name += f".{self.take('name')}"
        self.take("(")
        arguments: list[Expression] = []
        while not self._skip(")"):
            if arguments:
                self.take(",")
            arguments.append(self.expression(depth + 1))
        return Call(name.lower(), tuple(arguments))

    @staticmethod
    def _check(depth: int) -> None:
        if depth > DEEPEST_NESTING:
            raise ExpressionError(
                f"an expression is nested deeper than the limit of {DEEPEST_NESTING} levels"
            )
