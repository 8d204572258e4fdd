"""Terraform's values, as far as the source settles them, each with the place that sets it."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ...definition import unknown as marks
from ...definition.unknown import MORE, Secure, Unknown, hole
from ..templates.limits import Budget, check_length
from .syntax import SourceRange

_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]*)?([eE][-+]?[0-9]{1,2})?")


class EvaluationError(Exception):
    """Terraform would refuse the expression. `try` catches this; elsewhere the value is unknown."""


class Default(NamedTuple):
    """The variable whose default a value is, and the module call that could set it instead."""

    variable: str
    call: SourceRange | None


class Value(NamedTuple):
    # None, a bool, a number, a string, Unknown, a Reference, or a list or dict of values.
    # MORE as an item or a key means that there may be others.
    data: Any
    # The literal, tuple, object or block that it is written as. A computed value has none.
    span: SourceRange | None = None
    # The last `key = expression` that it went through on its way to the resource.
    entry: SourceRange | None = None
    default: Default | None = None
    # The argument of the `jsonencode` that made it.
    encodes: "Value | None" = None

    @property
    def is_unknown(self) -> bool:
        return isinstance(self.data, Unknown)

    @property
    def is_open(self) -> bool:
        """Return whether it is unknown, or a collection with an unknown number of members."""
        if isinstance(self.data, list):
            return any(item.data is MORE for item in self.data)
        if isinstance(self.data, dict):
            return any(isinstance(key, Unknown) for key in self.data)
        return isinstance(self.data, Unknown | Reference)


class Set(list[Value]):
    """A set, whose items are their own keys in a loop."""


class Reference(NamedTuple):
    """A resource, a module or a namespace such as `var`, whose members are evaluated on demand."""

    member: Callable[[str], Value]


NULL = Value(None)
OTHERS = Value(MORE)


def unknown(name: str, *inputs: Value) -> Value:
    """Return an unknown value, which is secure if one of the inputs that it comes from is."""
    if any(isinstance(item.data, Secure) for item in inputs):
        return Value(Secure("{secure}"))
    return Value(hole(name))


def plain(value: Value, budget: Budget) -> Any:
    """Return a value as JSON with unknown parts. One that shares parts is larger than it looks."""
    data = value.data
    budget.spend(2 + len(data) // 64 if isinstance(data, str) else 2)
    if isinstance(data, list):
        return [plain(item, budget) for item in data]
    if isinstance(data, dict):
        return {key: plain(item, budget) for key, item in data.items()}
    return hole("resource") if isinstance(data, Reference) else data


def from_plain(data: Any) -> Value:
    if isinstance(data, list):
        return Value([from_plain(item) for item in data])
    if isinstance(data, dict):
        return Value({key: from_plain(item) for key, item in data.items()})
    return Value(data)


def as_text(data: Any) -> str:
    if isinstance(data, str):
        return data
    if isinstance(data, bool):
        return "true" if data else "false"
    if isinstance(data, int | float):
        return str(data)
    raise EvaluationError


def as_number(data: Any) -> float:
    """Return a number, as an int if it is whole."""
    if isinstance(data, str) and _NUMBER.fullmatch(data):
        data = float(data)
    if type(data) not in (int, float) or not abs(data) < 2**63:
        raise EvaluationError
    return int(data) if data == int(data) else float(data)


def as_bool(data: Any) -> bool:
    if isinstance(data, bool):
        return data
    if data in ("true", "false"):
        return bool(data == "true")
    raise EvaluationError


def truth(value: Value) -> bool | None:
    """Return a condition's value, or None if that is unknown."""
    return None if value.is_unknown else as_bool(value.data)


def joined(parts: Iterable[Value]) -> Value:
    """Return the text of the parts one after another, with a hole for each that is unknown."""
    texts = [as_text(part.data) for part in parts]
    check_length(sum(map(len, texts)))
    for mark in (Secure, Unknown):
        if any(isinstance(text, mark) for text in texts):
            return Value(mark("".join(texts)))
    return Value("".join(texts))


def members(collection: Value) -> Iterator[tuple[Value, Value]]:
    """Yield the key and the value of each member that is in sight, in Terraform's order."""
    data = collection.data
    if isinstance(data, dict):
        yield from ((Value(key), data[key]) for key in sorted(data) if key is not MORE)
    elif isinstance(data, list):
        position_is_known = True
        for index, item in enumerate(data):
            if item.data is MORE:
                position_is_known = False
            elif isinstance(data, Set):
                yield item, item
            else:
                yield Value(index) if position_is_known else unknown("index"), item
    elif not collection.is_open:
        raise EvaluationError


def member(holder: Value, key: Value) -> Value:
    """Return `holder[key]`."""
    data = holder.data
    if holder.is_unknown:
        return unknown("value" if key.is_open else as_text(key.data), holder)
    if not isinstance(data, list | dict | Reference):
        raise EvaluationError
    if key.is_unknown:
        return unknown("value")
    if isinstance(data, Reference):
        return data.member(as_text(key.data))
    if isinstance(data, dict):
        found: Value | None = data.get(as_text(key.data))
    elif holder.is_open:
        found = None
    else:
        index = as_number(key.data)
        found = data[index] if isinstance(index, int) and 0 <= index < len(data) else None
    if found is None and not holder.is_open:
        raise EvaluationError
    return found or unknown("value")


def as_set(items: list[Value], budget: Budget) -> Set:
    distinct = Set(without_repeats(items, budget))
    if {type(item.data) for item in distinct} in ({str}, {int}):
        distinct.sort(key=lambda item: item.data)
    return distinct


def without_repeats(items: list[Value], budget: Budget) -> list[Value]:
    """Return each item once. Unknown items all stay, as they may differ."""
    first: dict[str | int, Value] = {}
    for position, item in enumerate(items):
        data = plain(item, budget)
        first.setdefault(position if marks.holds_unknown(data) else repr(data), item)
    may_be_fewer = any(item.is_unknown and not marks.is_filled(item.data) for item in items)
    return [*first.values(), OTHERS] if may_be_fewer and len(items) > 1 else list(first.values())


def concealed(value: Value, budget: Budget) -> Value:
    """Return a sensitive value without its text. Its shape and its entries' names stay."""
    budget.spend(2)
    data = value.data
    if isinstance(data, list):
        return value._replace(data=type(data)(concealed(item, budget) for item in data))
    if isinstance(data, dict):
        hidden = {k: item if k == "name" else concealed(item, budget) for k, item in data.items()}
        return value._replace(data=hidden)
    if data is MORE or not isinstance(data, str):
        return value
    return Value(marks.concealed(data), encodes=value.encodes and concealed(value.encodes, budget))


def either(one: Value, other: Value, budget: Budget) -> Value:
    """Return what is known of a value that is one of two."""
    budget.spend(2)
    first, second = one.data, other.data
    if isinstance(first, dict) and isinstance(second, dict):
        return Value(
            {
                key: either(first.get(key, NULL), second.get(key, NULL), budget)
                for key in {**first, **second}
            }
        )
    if isinstance(first, list) and isinstance(second, list):
        kind = Set if Set in (type(first), type(second)) else list
        if list(map(_name, first)) == list(map(_name, second)):
            return Value(kind(either(a, b, budget) for a, b in zip(first, second, strict=True)))
        # What only one has stays in sight, to be checked in case it is deployed.
        named: dict[str | int, Value] = {}
        for position, item in enumerate((*first, *second)):
            key = _name(item) or position
            named[key] = either(named[key], item, budget) if key in named else item
        return Value(kind((*named.values(), OTHERS)))
    if type(first) is type(second) and first == second:
        return Value(first)
    return unknown("conditional", one, other)


def _name(item: Value) -> str | None:
    name = item.data.get("name", NULL).data if isinstance(item.data, dict) else item.data
    return name if isinstance(name, str) else None
