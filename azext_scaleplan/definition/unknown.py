"""Marks for values that a definition holds a place for but does not state."""

import re
from functools import lru_cache
from typing import Any

PLACEHOLDER = re.compile(
    r"\{\{.*\}\}|\$\{.+\}|\$\([\w.]+\)|#\{.+\}#?"  # templates, shells, Azure Pipelines
    r"|^\{[A-Za-z][\w.-]*\}$|<%=.*%>"  # Python's format, ERB
    # Variables. $Default is the name of an event hub's first consumer group.
    r"|^\$(?![Dd]efault$|schema$)[A-Za-z_]\w*$|\$env:\w+|^%[A-Z_]+%$"
    # For a person or a token replacer to fill in.
    r"|<[A-Za-z][\w .,/|-]*>|^__\w+__$|^@@?\w+@@?$"
    r"|^(?:REPLACE|YOUR|PLACEHOLDER)_[A-Z0-9_]+$|^[A-Z0-9_]+_PLACEHOLDER$"
    r"|^\[\w+\(.*\]$|^\$\w+\("  # ARM template expressions
)
_HOLE = re.compile(PLACEHOLDER.pattern + r"|\{[^{}]*\}", re.IGNORECASE)  # IDs are lowered.
_LONGEST_SEARCHED = 2000


class Unknown(str):
    """Text that a deployment fills in later. It holds what is known: "ca-{environmentName}"."""

    __slots__ = ()


class Blanked(Unknown):
    """A metadata value that `az containerapp create` or `update` emptied before printing."""

    __slots__ = ()


class Secure(Unknown):
    """A secure parameter, a listed key or a sensitive value. Its real text is never kept."""

    __slots__ = ()


_MARKS = frozenset((Unknown, Blanked, Secure))
# As an item of a list, or a key of an object: there may be any number of others.
MORE = Unknown("{...}")


def hole(name: str) -> Unknown:
    return Unknown(f"{{{name}}}")


def marked(text: str) -> str:
    """Return the text, as Unknown if it has a placeholder."""
    return Unknown(text) if type(text) is str and _has_hole(text[:_LONGEST_SEARCHED]) else text


@lru_cache(maxsize=4096)  # Every key goes through it, and most keys recur.
def _has_hole(text: str) -> bool:
    return PLACEHOLDER.search(text) is not None


def known_parts(text: str) -> list[str]:
    """Return what stands before, between and after the holes."""
    return _HOLE.split(text[:_LONGEST_SEARCHED]) if isinstance(text, Unknown) else [text]


def is_filled(value: Any) -> bool:
    """Return whether it is certain not to be empty."""
    return any(known_parts(value)) if isinstance(value, Unknown) else bool(value)


def is_telling(name: str) -> bool:
    """Return whether enough of a name is known to tell it from others: more than its hyphens."""
    return any(map(str.isalnum, "".join(known_parts(name))))


def is_open(value: Any) -> bool:
    """Return whether a list may have other items, or an object other keys, than those in sight."""
    if isinstance(value, (dict, list)):
        return not _MARKS.isdisjoint(map(type, value))
    return isinstance(value, Unknown)


def holds_unknown(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(holds_unknown, (*value, *value.values())))
    if isinstance(value, list):
        return any(map(holds_unknown, value))
    return isinstance(value, Unknown)


def concealed(value: Any) -> Any:
    """Return a secure value without its text, but with its shape and its entries' names."""
    if isinstance(value, dict):
        return {
            key: item if key == "name" and isinstance(item, str) else concealed(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [concealed(item) for item in value]
    if isinstance(value, str) and value and not isinstance(value, Secure):
        return Secure("***" if is_filled(value) else "{secure}")
    return value


def either(one: Any, other: Any) -> Any:
    """Return what is known of a value that is one of two."""
    if isinstance(one, dict) and isinstance(other, dict):
        return {key: either(one.get(key), other.get(key)) for key in {**one, **other}}
    if isinstance(one or [], list) and isinstance(other or [], list) and (one or other):
        return _either_list(one or [], other or [])
    if type(one) is type(other) and one == other:
        return one
    return Secure("{secure}") if Secure in (type(one), type(other)) else hole("conditional")


def _either_list(one: list[Any], other: list[Any]) -> list[Any]:
    def name(item: Any) -> str | None:
        return str(item["name"]) if isinstance(item, dict) and "name" in item else None

    if list(map(name, one)) == list(map(name, other)):
        return [either(*pair) for pair in zip(one, other, strict=True)]
    # What only one has stays in sight, to be checked in case it is deployed.
    named: dict[str, Any] = {}
    for item in (*one, *other):
        if key := name(item):
            named[key] = either(named[key], item) if key in named else item
    return [*named.values(), MORE]
