"""Completes what people paste: a part of a file, or what `--query` leaves of one."""

import re
from contextlib import suppress
from typing import Any

from ..definition.arm import dig
from ..definition.errors import InputError
from ..files.documents import parse, without_remarks
from ..files.source import Source
from .shapes import is_rule, is_scale, is_scale_alone

_COMMENT_LINES = r"(?:\s*//.*\n)*\s*"
# A key in quotes, or a number with a comma after it, is JSON and not YAML.
_JSON_MEMBERS = re.compile(rf'{_COMMENT_LINES}("[^"\n]+"\s*:|\w+: *\d+,)')
_BICEP_MEMBERS = re.compile(rf"{_COMMENT_LINES}(\{{|(?:var\s+)?\w+\s*([:=]))")
_OPEN_LINE = re.compile(r"[{\[][ \t]*$", re.MULTILINE)
_DECLARATION = re.compile(
    r"^\s*(resource|module|using|param|variable|locals|provider|terraform|data|output)\s+[\w\"'{]",
    re.MULTILINE,
)
# How far below the top `--query` may have put a definition.
_DEEPEST_KEY = 3


def is_fragment(text: str) -> bool:
    """Return whether the text of a .bicep or .tf file is only a part of a declaration."""
    return not _DECLARATION.search(text) and bool(
        re.search("(?i)replica|executions|rule|trigger", text)
    )


def _balanced(text: str) -> str:
    """Return the text without the closing braces that were copied from the blocks around it."""
    surplus = text.count("}") - text.count("{")
    kept, *rest = text.rsplit("}", max(surplus, 0))
    return text if "".join(rest).strip(", \t\n") else kept


def json_members(text: str, name: str) -> Source | None:
    """Return the object of which the text is the inside, or None if it is not that."""
    text = without_remarks(text)
    if _JSON_MEMBERS.match(text):
        with suppress(InputError):
            return parse(f"{{{_balanced(text)}\n}}", name)
    return None


def bicep_members(text: str, name: str) -> Source | None:
    """Return the Bicep object, or the inside of one, that the text is. Names in it are unknown."""
    text = _balanced(without_remarks(text))
    start = _BICEP_MEMBERS.match(text)
    if not start or not (name.endswith(".bicep") or _OPEN_LINE.search(text)):
        return None
    from .bicep.translation import fragment_value
    from .templates.limits import LimitError
    from .templates.syntax import ExpressionError

    expression = {"=": text[start.end() :], ":": f"{{{text}\n}}"}.get(start[2], text)
    with suppress(ExpressionError, LimitError, RecursionError):
        return Source(name, text, [fragment_value(expression, name)], lambda _: {})
    return None


def completed(items: list[Any]) -> list[Any]:
    """Return the definitions of which these items are a part, or which lie under their keys."""
    if items and all(is_rule(item) and not dig(item, "authenticationRef") for item in items):
        # A job's rules are flat, as KEDA's triggers are.
        return [{"rules": items, **({"minExecutions": None} if dig(items[0], "type") else {})}]
    if items and all(map(_is_trigger, items)):
        items = [{"triggers": items}]
    return [whole for item in items for whole in _within(item, _DEEPEST_KEY)]


def _is_trigger(item: Any) -> bool:
    return isinstance(dig(item, "type"), str) and isinstance(dig(item, "metadata"), dict)


def _within(item: Any, depth: int) -> list[Any]:
    if not isinstance(item, dict) or dig(item, "kind") or dig(item, "resources"):
        return []
    triggers = dig(item, "triggers")
    if isinstance(triggers, list) and any(map(_is_trigger, triggers)):
        kind = "ScaledJob" if dig(item, "jobTargetRef") else "ScaledObject"
        return [{"kind": kind, "spec": item}]
    found: list[Any] = []
    for value in item.values() if depth else ():
        if is_scale_alone(value):
            found.append({"name": dig(item, "name"), "scale": value})
        elif is_scale(dig(value, "scale")):
            found.append({"name": dig(item, "name"), **value})
        elif is_scale(dig(value, "properties", "template", "scale")):
            found.append(value)
        else:
            found += _within(value, depth - 1)
    return found
