"""What every template function needs to deal with values that are only partly known."""

import re
from collections.abc import Callable
from typing import Any

from ...definition.attachments import could_be_same
from ...definition.unknown import MORE, Secure, Unknown, holds_unknown, is_filled

Function = Callable[..., Any]

LONGEST_HOLE = 200


def opaque(name: str, *inputs: Any) -> Unknown:
    """Return an unknown value that is named after what it is made from: {take(name)}."""
    marks = [item for item in inputs if isinstance(item, Unknown)]
    source = re.sub("[{}]", "", marks[0][-LONGEST_HOLE:]) if marks else ""
    label = f"{name}({source})" if name and source else name or source
    return (Secure if Secure in map(type, marks) else Unknown)(f"{{{label}}}")


def has_more(value: Any) -> bool:
    return isinstance(value, list) and any(item is MORE for item in value)


def known(value: Any) -> Any:
    if isinstance(value, Unknown) or has_more(value):
        raise ValueError
    return value


def items_of(value: Any) -> list[Any]:
    if isinstance(value, Unknown):
        return [MORE]
    if not isinstance(value, list | None):
        raise TypeError
    return value or []


def _empty(value: Any) -> bool:
    if isinstance(value, Unknown) and is_filled(value):
        return False
    if isinstance(value, dict) and any(key is not MORE for key in value):
        return False
    return length_of(value) == 0


def length_of(value: Any) -> int:
    if isinstance(value, dict) and MORE in value:
        raise ValueError
    return 0 if value is None else len(known(value))


def equals(one: Any, other: Any) -> Any:
    if not holds_unknown([one, other]):
        return isinstance(one, bool) == isinstance(other, bool) and bool(one == other)
    for value, rest in ((one, other), (other, one)):
        if not isinstance(rest, Unknown) and rest in (None, "") and is_filled(value):
            return False
    if isinstance(one, str) and isinstance(other, str) and not could_be_same(one, other):
        return False
    return opaque("condition", one, other)


def any_of(*values: Any) -> Any:
    if any(value is True for value in values):
        return True
    return False if all(value is False for value in values) else opaque("condition", *values)


def _not(value: Any) -> Any:
    return not value if isinstance(value, bool) else opaque("condition", value)


TOLERANT: dict[str, Any] = {
    "and": lambda *values: _not(any_of(*map(_not, values))),
    "coalesce": lambda *values: next((value for value in values if value is not None), None),
    "empty": _empty,
    "equals": equals,
    "length": length_of,
    "not": _not,
    "or": any_of,
}
