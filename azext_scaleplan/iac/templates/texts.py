"""The template functions that build and take apart texts and resource IDs."""

import base64
import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

from ...definition.unknown import Secure, Unknown, holds_unknown
from .limits import check_length
from .values import Function, known, opaque

_FIELD = re.compile(r"\{\{|\}\}|\{([0-9]+)([,:][^{}]*)?\}")


def as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        if holds_unknown(value):
            raise ValueError
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return value if isinstance(value, str) else "" if value is None else str(value)


def joined(parts: list[Any]) -> str:
    """Return the texts in a row, with the holes of those that are unknown."""
    texts = [as_text(part) for part in parts]
    check_length(sum(map(len, texts)))
    kinds = set(map(type, texts))
    return (Secure if Secure in kinds else Unknown if kinds - {str} else str)("".join(texts))


def _format(pattern: str, *values: Any) -> str:
    parts, position = [], 0
    for field in _FIELD.finditer(known(pattern)):
        value = field[0][0] if field[1] is None else values[int(field[1])]
        if field[2]:
            digits = re.fullmatch(":[Dd]([0-9]?)", field[2])
            padded = digits and type(value) is int and str(value).zfill(int(digits[1] or 0))
            value = padded or opaque("format", value)
        parts += [pattern[position : field.start()], value]
        position = field.end()
    return joined([*parts, pattern[position:]])


def _join(items: list[Any], separator: str) -> str:
    return joined([part for item in known(items) for part in (separator, item)][1:])


def _same_kind(change: Callable[[str], str]) -> Function:
    return lambda text: type(text)(change(text))


def _replace(text: str, old: str, new: str) -> str:
    check_length(len(text) + text.count(old) * len(new))
    return text.replace(old, new)


def _pad_left(value: Any, length: int, filler: str = " ") -> str:
    check_length(length)
    return as_text(value).rjust(length, filler)


def _split(text: str, separators: Any) -> list[str]:
    separators = separators if isinstance(separators, list) else [separators]
    return re.split("|".join(map(re.escape, separators)), text) if all(separators) else [text]


def _from_json(text: str) -> Any:
    # Azure takes json('.25'), which is how many templates write a size.
    return json.loads(re.sub(r"\A\.", "0.", text), parse_constant=str)


def _decoded(text: str) -> str:
    return base64.b64decode(text).decode()


def _resource_id(*values: Any) -> str:
    """Return the ID. Any arguments before the type are the subscription and the group."""
    at = next((i for i, value in enumerate(values) if re.match(r"\w+\.[\w.]+/", value)), None)
    if at is None:
        raise ValueError
    subscription, group = (opaque("subscription"), opaque("resourceGroup"), *values[:at])[-2:]
    subscription = opaque("subscription") if at == 1 else subscription
    scope = joined(["/subscriptions/", subscription, "/resourceGroups/", group])
    return _extension_id(scope, *values[at:])


def _extension_id(scope: str, resource_type: str, *names: str) -> str:
    namespace, *types = known(resource_type).strip("/").split("/")
    steps = [part for kind, name in zip(types, names, strict=True) for part in (f"/{kind}/", name)]
    return joined([scope, "/providers/", namespace, *steps])


def _scoped_id(*values: Any) -> str:
    return _extension_id(opaque("scope"), *values[0 if "/" in values[0] else 1 :])


TOLERANT: dict[str, Any] = {
    "extensionresourceid": _extension_id,
    "format": _format,
    "join": _join,
    "managementgroupresourceid": _scoped_id,
    "resourceid": _resource_id,
    "string": as_text,
    "subscriptionresourceid": _scoped_id,
    "tenantresourceid": _scoped_id,
    "tolower": _same_kind(str.lower),
    "toupper": _same_kind(str.upper),
    "trim": _same_kind(str.strip),
}
EXACT: dict[str, Function] = {
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "base64tojson": lambda text: _from_json(_decoded(text)),
    "base64tostring": _decoded,
    "endswith": lambda text, end: text.lower().endswith(end.lower()),
    "json": _from_json,
    "padleft": _pad_left,
    "replace": _replace,
    "split": _split,
    "startswith": lambda text, start: text.lower().startswith(start.lower()),
    "substring": lambda text, start, length=None: text[start:][:length],
    "uricomponent": lambda text: quote(text, safe=""),
    "uricomponenttostring": unquote,
}
