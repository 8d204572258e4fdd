"""Lists the places that may set a value, from the outermost caller to the innermost default.

Nothing is evaluated: both branches of a condition and all arguments of a function are followed.
So the list is too long, and reading a change back shows which place is the right one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...definition.arm import dig, whole_if_possible
from .tree import (
    Collection,
    DocumentSpan,
    Entry,
    Lookup,
    Loop,
    Node,
    OneOf,
    Parameter,
    Scalar,
    Selection,
)

# A trace ends after so many nodes, or so many references within each other.
_MOST_STEPS = 50_000
_DEEPEST_REFERENCES = 30


@dataclass(frozen=True)
class AnyMember:
    """Any member of a list or an object that is not plainly called something else."""

    name: str | None = None
    is_new: bool = False


ANY, NEW = AnyMember(), AnyMember(is_new=True)
Path = tuple[str | int | AnyMember, ...]


class Goal(NamedTuple):
    """The value that is wanted at a path below a node."""

    path: Path
    value: Any = None
    # Whether the node should hold text and not a number. None leaves that to the value.
    as_text: bool | None = None

    @property
    def below(self) -> "Goal":
        return self._replace(path=self.path[1:])


class EditSite(NamedTuple):
    """A literal that has to change, or a collection or a null that lacks the rest of the path."""

    node: Scalar | Collection
    goal: Goal
    # The entry that the node is the value of.
    entry: DocumentSpan | None = None

    @property
    def identity(self) -> tuple[DocumentSpan | None, Path]:
        return self.node.span, self.goal.path


def places(node: Node, goal: Goal) -> list[EditSite]:
    """Return each place in the user's files once."""
    found: dict[object, EditSite] = {}
    for place in _Tracer().follow(node, goal):
        if place.node.span:
            found.setdefault(place.identity, place)
    return list(found.values())


def inputs(node: Node) -> Iterator[EditSite]:
    """Yield the places of the single values that a declaration takes from variables."""
    match node:
        case Collection():
            for entry in node.entries:
                yield from inputs(entry.value)
        case OneOf():
            for option in node.options:
                yield from inputs(option)
        case Loop():
            yield from inputs(node.body(Selection(node.collection, None)))
        case Selection() | Lookup():
            yield from places(node, Goal(()))


def leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the path and the value of all that is not an object."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    else:
        yield path, value


class _Tracer:
    def __init__(self) -> None:
        self._steps = 0

    def follow(
        self, node: Node, goal: Goal, depth: int = 0, entry: DocumentSpan | None = None
    ) -> Iterator[EditSite]:
        self._steps += 1
        if self._steps > _MOST_STEPS or depth > _DEEPEST_REFERENCES:
            return
        match node:
            case Scalar() if node.value is None or not goal.path:
                yield EditSite(node, goal, entry)
            case Collection() if goal.path:
                yield from self._within(node, goal, depth, entry)
            case Selection():
                step = ANY if node.key is None else node.key
                yield from self.follow(node.holder, goal._replace(path=(step, *goal.path)), depth)
            case OneOf():
                if node.holds_text is not None and not goal.path:
                    goal = goal._replace(as_text=node.holds_text)
                for option in node.options:
                    yield from self.follow(option, goal, depth)
            case Parameter():
                yield from self.follow(OneOf([node.given], node.holds_text), goal, depth)
                # To give a part of an object or a list, a caller has to repeat the rest.
                if goal.path and _is_literal(node.default) and (default := _plain(node.default)):
                    yield from self.follow(node.given, Goal((), _with_goal(default, goal)), depth)
                yield from self.follow(node.default, goal, depth)
            case Loop():
                yield from self._through(node, goal, depth)
            case Lookup():
                yield from self.follow(node.resolve(), goal, depth + 1)

    def _within(
        self, node: Collection, goal: Goal, depth: int, entry: DocumentSpan | None
    ) -> Iterator[EditSite]:
        step = goal.path[0]
        found = _entries_at(node, step)
        for item in found:
            yield from self.follow(item.value, goal.below, depth, item.span)
        if node.is_list:
            has_room = step == NEW
        else:  # A type of block may be written again, and what YAML merges in may be overridden.
            is_repeated = node.layout == "body" and goal.path[1:] == (NEW,)
            has_room = isinstance(step, str) and (is_repeated or not any(it.span for it in found))
        if has_room:
            yield EditSite(node, goal, entry)

    def _through(self, loop: Loop, goal: Goal, depth: int) -> Iterator[EditSite]:
        if not goal.path:
            yield from self.follow(loop.collection, goal, depth)
        elif goal.path[0] == NEW:
            for item in (self._item_for(loop, goal.value, depth), goal.value):
                yield from self.follow(loop.collection, goal._replace(value=item), depth)
        else:
            step = goal.path[0]
            keys = [None] if isinstance(step, AnyMember) else [step, None]
            body = loop.body(OneOf([Selection(loop.collection, key) for key in keys]))
            if not _is_another(body, step):
                yield from self.follow(body, goal.below, depth)

    def _item_for(self, loop: Loop, wanted: Any, depth: int) -> dict[str, Any]:
        """Return the item from which a loop would make the wanted object."""
        probe = Collection([])
        body, item = loop.body(probe), dict[Any, Any]()
        for path, value in leaves(wanted):
            found = (it for it in self.follow(body, Goal(path, value), depth) if it.node is probe)
            if (place := next(found, None)) and all(isinstance(it, str) for it in place.goal.path):
                holder = item
                for key in place.goal.path[:-1]:
                    if not isinstance(holder.get(key), dict):
                        holder[key] = {}
                    holder = holder[key]
                holder[place.goal.path[-1]] = value
        return item


def _is_literal(node: Node) -> bool:
    if isinstance(node, Collection):
        return all(_is_literal(entry.value) for entry in node.entries)
    return isinstance(node, Scalar)


def _plain(node: Node) -> Any:
    if not isinstance(node, Collection):
        return node.value if isinstance(node, Scalar) else None
    values = [_plain(entry.value) for entry in node.entries]
    return (
        values if node.is_list else dict(zip((it.key for it in node.entries), values, strict=True))
    )


def _with_goal(value: Any, goal: Goal) -> Any:
    """Return a copy of a value in which the goal is met, as far as its path can be followed."""
    if not goal.path:
        return whole_if_possible(goal.value) if type(value) is int else goal.value
    step = goal.path[0]
    if isinstance(step, str) and isinstance(value, dict | None):
        return {**(value or {}), step: _with_goal((value or {}).get(step), goal.below)}
    if step == NEW and isinstance(value, list | None):
        return [*(value or []), goal.value]
    if isinstance(step, AnyMember) and isinstance(value, list):
        return [
            _with_goal(item, goal.below) if step.name in (None, dig(item, "name")) else item
            for item in value
        ]
    return value


def _entries_at(node: Collection, step: str | int | AnyMember) -> list[Entry]:
    if isinstance(step, AnyMember):
        return [] if step.is_new else [it for it in node.entries if not _is_another(it.value, step)]
    if node.is_list:
        return [item for index, item in enumerate(node.entries) if str(index) == str(step)]
    exact = [item for item in node.entries if item.key == step]
    # ARM reads keys without regard to case.
    return exact or [item for item in node.entries if str(item.key).lower() == str(step).lower()]


def _is_another(node: Node, step: str | int | AnyMember) -> bool:
    if not (isinstance(step, AnyMember) and step.name and isinstance(node, Collection)):
        return False
    names = (item.value for item in _entries_at(node, "name"))
    return any(isinstance(name, Scalar) and str(name.value) != step.name for name in names)
