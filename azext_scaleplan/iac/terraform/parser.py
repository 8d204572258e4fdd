"""Parses Terraform's language with python-hcl2's grammar, and builds the syntax from its tree."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any

from ...definition.errors import InputError
from ..templates.limits import LimitError
from .syntax import (
    Attribute,
    Block,
    Conditional,
    Expression,
    For,
    FunctionCall,
    Index,
    Literal,
    Name,
    Object,
    SourceRange,
    StringTemplate,
    Tuple,
)

if TYPE_CHECKING:
    from lark import Lark

# Parsing takes two or three seconds at either limit.
LONGEST_FILE = 2 * 2**20
MOST_TOKENS = 200_000

# A tree or a token of lark. A token is a string.
Node = Any

_KEYWORDS = {"true": True, "false": False, "null": None}
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5})|(.))")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_TEMPLATE_MARK = re.compile(r'\$\$\{|%%\{|[$%]\{|[{}"\\]')


class ParseError(InputError):
    """Text that cannot be parsed. The message never quotes it, as it may be a secret."""

    def __init__(self, file: str, line: int, problem: str) -> None:
        super().__init__(f"{file}, line {line}: {problem}.")
        self.line = line


@lru_cache(maxsize=256)  # Making a patch reads the same files many times.
def parse_file(text: str, name: str) -> Block:
    """Return the attributes and blocks of a file."""
    try:
        return _Builder(name).body(_body(text, name), Block(SourceRange(name, 1, 0, len(text))))
    except RecursionError:
        raise ParseError(name, 1, "its blocks are nested too deeply") from None


def parse_expression(text: str, name: str) -> Expression:
    return parse_file(f"value = {text}", name).attributes["value"].expression


def parse_template(text: str, place: SourceRange) -> Expression:
    """Return the expression of a heredoc or a template file, with `place` for every span."""
    attribute = _trees(_body(f'value = "{_quoted(text)}"', place.file))[0]
    return StringTemplate(place, [_Builder(place.file, place).expression(attribute.children[-1])])


def _body(text: str, name: str) -> Node:
    from lark import UnexpectedInput

    if len(text) > LONGEST_FILE:
        raise ParseError(name, 1, "the file is over the limit of 2 MiB")
    try:
        return _parser().parse(text + "\n").children[0]
    except UnexpectedInput as error:
        raise ParseError(name, max(error.line, 1), "this is not valid Terraform") from None
    except LimitError as error:
        raise ParseError(name, 1, f"the file {error}") from None


@cache
def _parser() -> "Lark":
    """Return a parser for python-hcl2's grammar, without the line ends that `_LineEnds` drops.

    With them, the tables take over a second to build, and python-hcl2 caches them in a file of
    its own package. Without them they take a tenth of that, so nothing needs to be written.
    """
    from importlib.resources import files

    from lark import Lark

    rules = [
        line if line.startswith(("body ", "object ")) else line.replace("new_line_or_comment?", "")
        for line in files("hcl2").joinpath("hcl2.lark").read_text("utf-8").split("\n")
    ]
    # Terraform's names may have any letters, and text from a web page has no-break spaces.
    rules += [r"%override NAME : /[^\W\d][\w-]*/", r"%ignore /\xa0+/"]
    return Lark("\n".join(rules), parser="lalr", postlex=_LineEnds())


class _LineEnds:
    """Drops line ends and comments where Terraform ignores them: in brackets and in loops.

    python-hcl2's grammar refuses them in some of those places, such as before an operator.
    """

    always_accept = ("NL_OR_COMMENT",)

    def process(self, tokens: Iterator[Node]) -> Iterator[Node]:
        opened, previous = ["LBRACE"], ""
        for count, token in enumerate(tokens):
            if count > MOST_TOKENS:
                raise LimitError(f"is over the limit of {MOST_TOKENS:,} tokens")
            if token.type == "NL_OR_COMMENT":
                if opened[-1] == "LBRACE" and previous != "LBRACE" and not token.startswith("/*"):
                    yield token
                continue
            if token.type in ("LBRACE", "LPAR", "LSQB", "INTERP_START", "DIRECTIVE_START"):
                opened.append(token.type)
            elif token.type in ("RBRACE", "RPAR", "RSQB") and len(opened) > 1:
                opened.pop()
            elif token.type == "FOR" and previous == "LBRACE":
                opened[-1] = "FOR"
            previous = token.type
            yield token


def _quoted(template: str) -> str:
    """Escape the quotes and backslashes of a template that lie outside its `${}` and `%{}`."""
    depth = 0

    def escape(mark: re.Match[str]) -> str:
        nonlocal depth
        if mark[0] in ("${", "%{") or (depth and mark[0] == "{"):
            depth += 1
        elif depth and mark[0] == "}":
            depth -= 1
        elif not depth and mark[0] in '"\\':
            return f"\\u{ord(mark[0]):04x}"
        return mark[0]

    return _TEMPLATE_MARK.sub(escape, template)


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[3]:
            return _ESCAPED.get(escape[3], escape[3])
        code = int(escape[1] or escape[2], 16)
        return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)

    return _ESCAPE.sub(character, text)


def _parts(node: Node) -> list[Node]:
    """Return the children of a tree, without line ends and comments."""
    return [
        child
        for child in node.children
        if isinstance(child, str) or child.data != "new_line_or_comment"
    ]


def _trees(node: Node) -> list[Node]:
    return [child for child in _parts(node) if not isinstance(child, str)]


def _has_token(node: Node, token: str) -> bool:
    return any(isinstance(child, str) and child == token for child in node.children)


def _edge(node: Node, side: int) -> Node:
    """Return the first token of a tree for side 0, and the last for side -1."""
    while not isinstance(node, str):
        node = _parts(node)[side]
    return node


def _word(node: Node) -> str:
    return str(_edge(node, 0))


class _Builder:
    """Builds the syntax of one file. Each `_on_` method takes the grammar's rule of that name."""

    def __init__(self, file: str, place: SourceRange | None = None) -> None:
        self._file = file
        self._place = place

    def body(self, node: Node, block: Block) -> Block:
        for item in _trees(node):
            first, *rest = _trees(item)
            name, span = _word(first), self._span(item)
            if item.data == "block":
                labels = [self._label(label) for label in rest[:-1]]
                block.blocks.append(self.body(rest[-1], Block(span, name, labels)))
            elif name in block.attributes:
                raise ParseError(self._file, span.line, f"{name} is set twice")
            else:
                block.attributes[name] = Attribute(span, partial(self.expression, rest[0]))
        return block

    def expression(self, node: Node) -> Expression:
        span = self._span(node)
        while node.data == "expr_term":
            (node,) = _trees(node)
        build = getattr(self, f"_on_{node.data}", None)
        # No function has an empty name, so the value of such a call is unknown.
        built: Expression = build(node, span) if build else FunctionCall(span, "", [])
        return built

    def _span(self, node: Node) -> SourceRange:
        first, last = _edge(node, 0), _edge(node, -1)
        return self._place or SourceRange(self._file, first.line, first.start_pos, last.end_pos)

    def _label(self, node: Node) -> str:
        return "".join(map(_word, _trees(node))) if node.data == "string" else _word(node)

    def _expressions(self, node: Node) -> list[Expression]:
        return [self.expression(child) for child in _trees(node)]

    def _on_int_lit(self, node: Node, span: SourceRange) -> Expression:
        number = float(_word(node))
        if number >= 2**53:
            return FunctionCall(span, "", [])
        return Literal(span, int(number) if number.is_integer() else number)

    _on_float_lit = _on_int_lit

    def _on_literal_value(self, node: Node, span: SourceRange) -> Expression:
        return Literal(span, _KEYWORDS[_word(node)])

    def _on_identifier(self, node: Node, span: SourceRange) -> Expression:
        return Name(span, _word(node))

    def _on_tuple(self, node: Node, span: SourceRange) -> Expression:
        return Tuple(span, self._expressions(node))

    def _on_object(self, node: Node, span: SourceRange) -> Expression:
        pairs = map(_trees, _trees(node))
        return Object(span, [(self._key(key), self.expression(value)) for key, value in pairs])

    def _key(self, node: Node) -> Expression:
        first = _edge(node, 0)
        if first is _edge(node, -1):  # A bare word is the key itself, not a reference.
            return Literal(self._span(node), str(first))
        return self.expression(node.children[0])

    def _on_conditional(self, node: Node, span: SourceRange) -> Expression:
        return Conditional(span, *self._expressions(node))

    def _on_binary_op(self, node: Node, span: SourceRange) -> Expression:
        left, term = _trees(node)
        operator, right = _trees(term)
        return FunctionCall(span, _word(operator), [self.expression(left), self.expression(right)])

    def _on_unary_op(self, node: Node, span: SourceRange) -> Expression:
        (operand,) = self._expressions(node)
        if _word(node) == "!":
            return FunctionCall(span, "!", [operand])
        return FunctionCall(span, "-", [Literal(span, 0), operand])

    def _on_function_call(self, node: Node, span: SourceRange) -> Expression:
        children = _trees(node)
        name = "::".join(_word(child) for child in children if child.data == "identifier")
        last = children[-1]
        if last.data != "arguments":
            return FunctionCall(span, name, [])
        return FunctionCall(span, name, self._expressions(last), spreads=_has_token(last, "..."))

    def _step(self, target: Expression, step: Node, span: SourceRange) -> Expression:
        if step.data == "braces_index":
            return Index(span, target, self._expressions(step)[0])
        return Index(span, target, Literal(span, str(_edge(step, -1))))

    def _on_index_expr_term(self, node: Node, span: SourceRange) -> Expression:
        target, step = _trees(node)
        return self._step(self.expression(target), step, span)

    _on_get_attr_expr_term = _on_index_expr_term

    def _on_full_splat_expr_term(self, node: Node, span: SourceRange) -> Expression:
        """Write `list[*].key` as `[for item in list : item.key]`."""
        target, splat = _trees(node)
        steps = _trees(splat)
        item: Expression = Name(span, "*")
        # After the older `.*`, brackets index the result and not each item.
        while steps and (splat.data == "full_splat" or steps[0].data != "braces_index"):
            item = self._step(item, steps.pop(0), span)
        result: Expression = For(
            span, ["*"], FunctionCall(span, "[*]", [self.expression(target)]), item
        )
        for step in steps:
            result = self._step(result, step, span)
        return result

    _on_attr_splat_expr_term = _on_full_splat_expr_term

    def _loop_head(self, node: Node) -> tuple[list[str], Expression]:
        *names, collection = _trees(node)
        return list(map(_word, names)), self.expression(collection)

    def _on_for_tuple_expr(self, node: Node, span: SourceRange) -> Expression:
        head, *rest = _trees(node)
        condition = self._expressions(rest.pop())[0] if rest[-1].data == "for_cond" else None
        return For(
            span,
            *self._loop_head(head),
            value=self.expression(rest[-1]),
            key=self.expression(rest[0]) if len(rest) > 1 else None,
            condition=condition,
            groups=_has_token(node, "..."),
        )

    _on_for_object_expr = _on_for_tuple_expr

    def _on_heredoc_template(self, node: Node, span: SourceRange) -> Expression:
        text = "".join(line + "\n" for line in _word(node).split("\n")[1:-2])
        if node.data == "heredoc_template_trim":
            text = textwrap.dedent(text)
        try:
            return parse_template(text, span)
        except ParseError:
            return FunctionCall(span, "", [])

    _on_heredoc_template_trim = _on_heredoc_template

    def _on_string(self, node: Node, span: SourceRange) -> Expression:
        pieces = _stripped([part.children[0] for part in _trees(node)])
        if all(isinstance(piece, str) for piece in pieces):
            return Literal(span, "".join(pieces))
        if len(pieces) == 1 and pieces[0].data == "interpolation":  # The value keeps its type.
            return self._expressions(pieces[0])[0]
        return self._template(iter(pieces), span)[0]

    def _template(
        self, pieces: Iterator[Node], span: SourceRange
    ) -> tuple[StringTemplate, str | None]:
        """Return the template up to the directive that ends it, and the name of that directive."""
        parts: list[Expression] = []
        for piece in pieces:
            if isinstance(piece, str):
                parts.append(Literal(span, piece))
            elif piece.data == "interpolation":
                parts += self._expressions(piece)
            elif piece.data == "template_if_start":
                if_true, end = self._template(pieces, span)
                rest = pieces if end == "template_else" else iter(())
                if_false, _ = self._template(rest, span)
                parts.append(Conditional(span, self._expressions(piece)[0], if_true, if_false))
            elif piece.data == "template_for_start":
                loop = For(span, *self._loop_head(piece), value=self._template(pieces, span)[0])
                parts.append(FunctionCall(span, "join", [Literal(span, ""), loop]))
            else:
                return StringTemplate(span, parts), str(piece.data)
        return StringTemplate(span, parts), None


def _stripped(pieces: list[Node]) -> list[Node]:
    """Return the pieces of a string with its text unescaped, and trimmed beside each `~`."""

    def strips(index: int, position: int) -> bool:
        if not 0 <= index < len(pieces) or isinstance(pieces[index], str):
            return False
        return bool(pieces[index].children[position] == "~")

    result = []
    for index, piece in enumerate(pieces):
        if isinstance(piece, str):
            text = _unescaped(piece[1:] if piece.startswith(("$${", "%%{")) else str(piece))
            text = text.lstrip() if strips(index - 1, -2) else text
            piece = text.rstrip() if strips(index + 1, 1) else text
        result.append(piece)
    return result
