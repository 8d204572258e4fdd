"""The template functions that depend on their arguments alone.

Source: "ARM template functions" in Microsoft's Azure Resource Manager documentation.
"""

import operator
from collections.abc import Callable
from typing import Any

from ...definition.unknown import holds_unknown
from . import collections, texts, values
from .values import Function, opaque

_LARGEST_INTEGER = 2**63


def apply(name: str, arguments: list[Any]) -> Any:
    """Call a function. The result is unknown if an input is, if it fails, or if we lack it."""
    try:
        if name in _TOLERANT:
            return _TOLERANT[name](*arguments)
        if name not in _EXACT:  # Such as uniqueString, whose inputs say nothing of its value.
            return opaque(name)
        if not holds_unknown(arguments):
            value = _EXACT[name](*arguments)
            if type(value) is not int or abs(value) < _LARGEST_INTEGER:
                return value
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        pass
    return opaque(name, *arguments)


def _bool(value: Any) -> bool:
    return {"true": True, "false": False}[value.lower()] if isinstance(value, str) else bool(value)


def _on_integers(function: Callable[[int, int], int]) -> Function:
    return lambda one, other: function(operator.index(one), operator.index(other))


def _ordering(compare: Function) -> Function:
    """Return a comparison that orders strings without regard to case, as ARM does."""
    return lambda *pair: compare(*(item.upper() if type(item) is str else item for item in pair))


def _divide(one: int, other: int) -> int:
    """Round towards zero, as .NET does."""
    return abs(one) // abs(other) * (-1 if (one < 0) != (other < 0) else 1)


def _numbers(pick: Function) -> Function:
    return lambda *given: pick(given[0] if isinstance(given[0], list) else given)


# These look after unknown arguments themselves, so that what is known of them is not lost.
_TOLERANT: dict[str, Function] = {**values.TOLERANT, **texts.TOLERANT, **collections.TOLERANT}
# These are called with known arguments alone.
_EXACT: dict[str, Function] = {
    **texts.EXACT,
    **collections.EXACT,
    "add": _on_integers(operator.add),
    "bool": _bool,
    "div": _on_integers(_divide),
    "false": lambda: False,
    "float": float,
    "greater": _ordering(operator.gt),
    "greaterorequals": _ordering(operator.ge),
    "int": int,
    "less": _ordering(operator.lt),
    "lessorequals": _ordering(operator.le),
    "max": _numbers(max),
    "min": _numbers(min),
    "mod": _on_integers(lambda one, other: one - other * _divide(one, other)),
    "mul": _on_integers(operator.mul),
    "null": lambda: None,
    "sub": _on_integers(operator.sub),
    "true": lambda: True,
}
# These look at the top of their arguments alone, however much lies below.
SHALLOW = ("coalesce", "createarray", "createobject", "empty", "first", "last", "length", "tryget")
