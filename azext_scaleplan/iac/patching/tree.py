"""What the values in a source are made of, in any of its languages, and where each is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ..notation import Language

# "brackets" is {...} or [...], and "indented" is YAML's block style. A "body" is a Terraform block
# that takes nested blocks, "arguments" one that does not, and a "file" has nothing around it.
Layout = Literal["brackets", "indented", "body", "arguments", "file"]


class Document(NamedTuple):
    path: str
    # It has \n for each line end. In JSON and YAML, spaces stand for what a parser would refuse.
    text: str
    language: Language


class DocumentSpan(NamedTuple):
    document: Document
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.document.text.count("\n", 0, self.start) + 1

    @property
    def text(self) -> str:
        return self.document.text[self.start : self.end]


@dataclass(frozen=True)
class Scalar:
    value: Any
    # None where no file of the user's has it, as in a module from a registry.
    span: DocumentSpan | None = None


class Entry(NamedTuple):
    """A key with its value, or an item of a list, which has no key."""

    key: str | None
    value: "Node"
    # From the key to the end of the value.
    span: DocumentSpan | None = None


@dataclass(frozen=True)
class Collection:
    """An object or a list."""

    entries: Sequence[Entry]
    is_list: bool = False
    span: DocumentSpan | None = None
    layout: Layout = "brackets"


@dataclass(frozen=True)
class Selection:
    holder: "Node"
    # None where the key or the index is computed.
    key: str | int | None


@dataclass(frozen=True)
class OneOf:
    """A value that comes from any of these, such as a conditional or the result of a function."""

    options: Sequence["Node"] = ()
    # Whether the options hold text, where a conversion says so.
    holds_text: bool | None = None


@dataclass(frozen=True)
class Parameter:
    """A value that a caller or a parameter file may give, in place of its whole default."""

    given: "Node"
    default: "Node"
    holds_text: bool | None = None


@dataclass(frozen=True)
class Loop:
    collection: "Node"
    # It returns what the loop makes of one item.
    body: Callable[["Node"], "Node"]


@dataclass(frozen=True)
class Lookup:
    """A variable or a parameter, which is looked up when it is needed."""

    resolve: Callable[[], "Node"]


Node = Scalar | Collection | Selection | OneOf | Parameter | Loop | Lookup
OPAQUE = OneOf()


class AppTree(NamedTuple):
    # What declares the app, in the ARM shape or in that of the azurerm provider.
    root: Node
    # The other resources around it, which may use the same variables.
    bystanders: Sequence[Node] = ()
    is_azurerm: bool = False


def member(holder: Node, *keys: str) -> Node:
    for key in keys:
        holder = Selection(holder, key)
    return holder


def object_of(**values: Node) -> Collection:
    """Return an object that is written nowhere."""
    return Collection([Entry(key, value) for key, value in values.items()])


def list_of(*items: Node) -> Collection:
    """Return a list that is written nowhere."""
    return Collection([Entry(None, item) for item in items], is_list=True)


def key_of(node: Node) -> str | int | None:
    """Return the key or the index that a node is, or None if it is computed."""
    return node.value if isinstance(node, Scalar) and isinstance(node.value, str | int) else None
