"""Parses Bicep expressions into those of ARM templates, so that one evaluator serves both.

Source: "Bicep operators" and "Data types in Bicep" in Microsoft's documentation.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from ...definition.unknown import hole
from ..templates.syntax import Call, Constant, ExpressionError, Member

_SPACE = re.compile(r"(?:[ \t\r\xa0]+|//.*|/\*(?s:.*?)\*/|#[a-z].*)*")
_SPACE_AND_LINES = re.compile(r"(?:\s+|//.*|/\*(?s:.*?)\*/|#[a-z].*)*")
_TOKEN = re.compile(r"\w+|'''|\.\.\.|=>|[=!][=~]|[<>]=|&&|\|\||\?\?|::|.|\Z")
_TEXT = re.compile(r"((?:[^'\\$\n]|\\.|\$(?!\{))*)('|\$\{)")
_ESCAPE = re.compile(r"\\(?:u\{([0-9A-Fa-f]{1,5})\}|(.))")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_LONG_TEXT = re.compile(r"\n?(.*?)(''')(?!')", re.DOTALL)
_LAMBDA = re.compile(r"(\w+|\([\w\s,]*\))\s*=>")
_LOOP = re.compile(r"for\b\s*(\w+|\([\w\s,]*\))\s*in\b")
_NESTED_RESOURCE = re.compile(r"resource\s+\w+\s+'[^'\n]*'\s*(existing\s*)?=")
_WORDS = {"true": True, "false": False, "null": None}
# The function of each operator, from the one that binds least.
_LEVELS = (
    {"??": "coalesce"},
    {"||": "or"},
    {"&&": "and"},
    dict.fromkeys(("==", "!=", "=~", "!~"), "equals"),
    {"<": "less", "<=": "lessorequals", ">": "greater", ">=": "greaterorequals"},
    {"+": "add", "-": "sub"},
    {"*": "mul", "/": "div", "%": "mod"},
)
_OPERATORS = {
    mark: (rank, name) for rank, level in enumerate(_LEVELS) for mark, name in level.items()
}


class Symbols(Protocol):
    """Says what the names of a file stand for. A name may have a namespace, as in `az.name`."""

    def is_namespace(self, name: str) -> bool: ...

    def value(self, name: str) -> Any: ...

    def call(self, name: str, arguments: tuple[Any, ...]) -> Any: ...


class Body(NamedTuple):
    """What follows the = of a resource or a module."""

    properties: Any
    condition: Any
    # The number of copies, where it is a loop.
    count: Any


class Parser:
    """Reads from an offset of the text, and raises ExpressionError for what is not Bicep."""

    def __init__(
        self, text: str, offset: int, symbols: Symbols, bound: Mapping[str, Any] | None = None
    ) -> None:
        self._text = text
        self._offset = offset
        self._symbols = symbols
        # The variables of the loops, lambdas and function around the present place.
        self._bound = bound or {}

    def body(self, loop_name: str) -> Body:
        count = condition = None
        if self._skip("["):
            names, items = self._loop_head()
            index = Call("copyindex", (loop_name,))
            self._bound = {
                **self._bound,
                **dict(zip(names, (Member(items, index), index), strict=False)),
            }
            count = Call("length", (items,))
        if self._skip("if"):
            condition = self._primary()
        properties = self._primary()
        if count is not None:
            self._take("]")
        return Body(properties, condition, count)

    def skip_type(self) -> str:
        """Pass over a type, up to an =, a => or the line's end, and return its last token."""
        last, depth = "", 0
        while (token := self._peek(same_line=not depth)) and (depth or token not in ("=", "=>")):
            last = self._next()
            if last in ("'", "'''"):
                self._string(last)
            depth += (last in "([{") - (last in ")]}")
        return last

    def assigned(self) -> Any:
        """Return the expression after an = or a =>."""
        if self._next() not in ("=", "=>"):
            raise self._error()
        return self.expression()

    def is_assigned(self) -> bool:
        return self._peek(same_line=True) == "="

    def whole(self) -> Any:
        """Return the expression that makes up the rest of the text."""
        value = self.expression()
        self._take("")
        return value

    def expression(self) -> Any:
        value = self._binary(0)
        if not self._skip("?"):
            return value
        chosen = self.expression()
        self._take(":")
        return Call("if", (value, chosen, self.expression()))

    def _binary(self, lowest_rank: int) -> Any:
        value = self._unary()
        while (mark := self._peek(same_line=True)) in _OPERATORS:
            rank, name = _OPERATORS[mark]
            if rank < lowest_rank:
                break
            self._next()
            operands = (value, self._binary(rank + 1))
            if mark.endswith("~"):
                operands = (Call("tolower", operands[:1]), Call("tolower", operands[1:]))
            value = Call(name, operands)
            if mark.startswith("!"):
                value = Call("not", (value,))
        return value

    def _unary(self) -> Any:
        if self._skip("!"):
            return Call("not", (self._unary(),))
        if self._skip("-"):
            return Call("sub", (0, self._unary()))
        value, is_safe = self._primary(), False
        while (mark := self._peek(same_line=True)) in (".", "[", "!", "::"):
            self._next()
            if mark == "::":
                value = hole(self._next())
            elif mark != "!":
                is_safe = self._skip("?") or is_safe
                value = (
                    self._property(value, is_safe) if mark == "." else self._item(value, is_safe)
                )
        return value

    def _property(self, holder: Any, is_safe: bool) -> Any:
        name = self._next()
        if self._peek(same_line=True) == "(":  # listKeys or getSecret
            self._arguments()
            return Call("list", (name,))
        if isinstance(holder, Call) and holder.name == "reference":
            return Member(holder, name)
        if isinstance(holder, Member) and holder.key == "outputs":
            if isinstance(holder.holder, Call) and holder.holder.name == "reference":
                return Member(Member(holder, name), "value")
        return Call("tryget", (holder, name)) if is_safe else Member(holder, name)

    def _item(self, holder: Any, is_safe: bool) -> Any:
        from_end, key = self._skip("^"), self.expression()
        self._take("]")
        if from_end:
            return Call("tryindexfromend" if is_safe else "indexfromend", (holder, key))
        return Call("tryget", (holder, key)) if is_safe else Member(holder, key)

    def _primary(self) -> Any:
        if head := self._match(_LAMBDA):
            return self._lambda(re.findall(r"\w+", head[1]), self.expression)
        token = self._next()
        if token in ("'", "'''"):
            return self._string(token)
        if token == "{":
            return self._object()
        if token == "[":
            return self._loop() if self._peek() == "for" else self._array()
        if token == "(":
            value = self.expression()
            self._take(")")
            return value
        if re.fullmatch("[0-9]{1,19}", token):
            return int(token)
        if not token.isidentifier():
            raise self._error()
        return _WORDS[token] if token in _WORDS else self._named(token)

    def _named(self, name: str) -> Any:
        if name not in self._bound and self._symbols.is_namespace(name) and self._skip("."):
            name += f".{self._next()}"
        if self._peek(same_line=True) == "(":
            return self._symbols.call(name, self._arguments())
        return self._bound[name] if name in self._bound else self._symbols.value(name)

    def _arguments(self) -> tuple[Any, ...]:
        self._take("(")
        arguments = []
        while not self._skip(")"):
            arguments.append(self.expression())
            self._skip(",")
        return tuple(arguments)

    def _lambda(self, names: list[str], read_body: Callable[[], Any]) -> Call:
        outer = self._bound
        self._bound = {**outer, **{name: Call("lambdavariables", (name,)) for name in names}}
        body = read_body()
        self._bound = outer
        return Call("lambda", (*names, body))

    def _loop_head(self) -> tuple[list[str], Any]:
        head = self._match(_LOOP)
        if not head:
            raise self._error()
        items = self.expression()
        self._take(":")
        return re.findall(r"\w+", head[1]), items

    def _loop(self) -> Call:
        names, items = self._loop_head()
        function = self._lambda(names, self.expression)
        self._take("]")
        return Call("map", (items, function))

    def _array(self) -> Any:
        parts: list[Any] = [[]]
        while not self._skip("]"):
            if self._skip("..."):
                parts += [self.expression(), []]
            else:
                parts[-1].append(self.expression())
            self._skip(",")
        return Call("concat", tuple(parts)) if parts[1:] else parts[0]

    def _object(self) -> Any:
        parts: list[Any] = [{}]
        while not self._skip("}"):
            if self._skip("@"):
                self.expression()
            elif self._skip_nested_resource():
                continue
            elif self._skip("..."):
                parts += [self.expression(), {}]
            else:
                key = self._primary() if self._peek() == "'" else self._next()
                self._take(":")
                value = self.expression()
                if isinstance(key, str):
                    parts[-1][key] = value
                else:
                    parts += [Call("createobject", (key, value)), {}]
            self._skip(",")
        return Call("shallowmerge", (parts,)) if parts[1:] else parts[0]

    def _skip_nested_resource(self) -> bool:
        """Pass over a resource inside another, which is found as a declaration of its own."""
        if not self._match(_NESTED_RESOURCE):
            return False
        outer, _ = self._bound, self.body("")
        self._bound = outer
        return True

    def _string(self, quote: str) -> Any:
        """Return a string, from just after its opening quote."""
        parts: list[Any] = []
        while piece := (_TEXT if quote == "'" else _LONG_TEXT).match(self._text, self._offset):
            self._offset = piece.end()
            parts.append(_ESCAPE.sub(_unescaped, piece[1]) if quote == "'" else piece[1])
            if piece[2] == "${":
                parts.append(Call("string", (self.expression(),)))
                self._take("}")
            elif parts[1:]:
                return Call("concat", tuple(parts))
            else:  # In an ARM template, a text in brackets is an expression.
                return Constant(parts[0]) if parts[0].startswith("[") else parts[0]
        raise self._error()

    def _start(self, same_line: bool = False) -> int:
        space = (_SPACE if same_line else _SPACE_AND_LINES).match(self._text, self._offset)
        return space.end() if space else self._offset

    def _peek(self, same_line: bool = False) -> str:
        """Return the next token, which is empty at the end of the text or of the line."""
        token = _TOKEN.match(self._text, self._start(same_line))
        return token[0] if token else ""

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._start())
        if found:
            self._offset = found.end()
        return found

    def _next(self) -> str:
        token = self._match(_TOKEN)
        if not token or not token[0]:
            raise self._error()
        return token[0]

    def _skip(self, token: str) -> bool:
        found = self._peek() == token
        if found:
            self._offset = self._start() + len(token)
        return found

    def _take(self, token: str) -> None:
        if not self._skip(token):
            raise self._error()

    def _error(self) -> ExpressionError:
        line = self._text.count("\n", 0, self._offset) + 1
        return ExpressionError(f"line {line}: not valid Bicep")


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else _ESCAPED.get(escape[2], escape[2])
