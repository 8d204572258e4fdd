"""The blocks and expressions of Terraform's language, each with the place where it is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple


class SourceRange(NamedTuple):
    """A stretch of a file. The offsets count characters of what `read_text` returns for it."""

    file: str
    line: int
    start: int
    end: int


@dataclass
class Expression:
    span: SourceRange

    @property
    def path(self) -> list[str]:
        """Return the steps of a reference such as `var.a.b`, or none for anything else."""
        if isinstance(self, Index):
            key = self.key.value if isinstance(self.key, Literal) else "*"
            start = self.target.path
            return [*start, str(key)] if start else []
        return [self.name] if isinstance(self, Name) else []


@dataclass
class Literal(Expression):
    value: str | float | bool | None


@dataclass
class StringTemplate(Expression):
    parts: Sequence[Expression]


@dataclass
class Name(Expression):
    name: str


@dataclass
class Index(Expression):
    """Either `target[key]` or `target.key`."""

    target: Expression
    key: Expression


@dataclass
class Tuple(Expression):
    items: Sequence[Expression]


@dataclass
class Object(Expression):
    entries: Sequence[tuple[Expression, Expression]]


@dataclass
class Conditional(Expression):
    condition: Expression
    if_true: Expression
    if_false: Expression


@dataclass
class FunctionCall(Expression):
    """A call of a function, or of an operator under its symbol."""

    function: str
    arguments: Sequence[Expression]
    # Whether `...` spreads the last argument.
    spreads: bool = False


@dataclass
class For(Expression):
    # The name of the value, after that of the key if there is one.
    names: Sequence[str]
    collection: Expression
    value: Expression
    # With a key the result is an object, and without one a tuple.
    key: Expression | None = None
    condition: Expression | None = None
    # Whether `...` groups the values of each key.
    groups: bool = False


@dataclass
class Attribute:
    """A line such as `name = expression`. Few are needed, so the expression is built late."""

    span: SourceRange
    build: Callable[[], Expression]

    @cached_property
    def expression(self) -> Expression:
        try:
            return self.build()
        except RecursionError:  # No function has an empty name, so this value is unknown.
            return FunctionCall(self.span, "", [])


@dataclass
class Block:
    """A block, or a whole file as a block without a type."""

    span: SourceRange
    type: str = ""
    labels: Sequence[str] = ()
    attributes: dict[str, Attribute] = field(default_factory=dict)
    blocks: list["Block"] = field(default_factory=list)

    def literal(self, name: str) -> str | float | bool | None:
        """Return the value of an attribute if it is a literal, or else None."""
        attribute = self.attributes.get(name)
        expression = attribute.expression if attribute else None
        return expression.value if isinstance(expression, Literal) else None

    @property
    def generated_type(self) -> str:
        """Return the type of the block, or of those that a `dynamic` block generates."""
        return self.labels[0] if self.type == "dynamic" and self.labels else self.type
