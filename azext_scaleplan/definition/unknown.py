"""Marks for values that a definition holds a place for but does not state."""

from typing import Any


class Unknown(str):
    """A placeholder that a deployment tool fills in later."""

    __slots__ = ()


class Blanked(Unknown):
    """A metadata value that `az containerapp create` or `update` emptied before printing."""

    __slots__ = ()


def holds_unknown(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(holds_unknown, (*value, *value.values())))
    if isinstance(value, list):
        return any(map(holds_unknown, value))
    return isinstance(value, Unknown)
