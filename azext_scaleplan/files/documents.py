"""Parses JSON or YAML. Errors give a line and a column, never the text, which may be secret."""

import json
import re
from typing import Any

from ..definition.errors import InputError
from .text import decode, display_name, read_bytes

DEEPEST_NESTING = 100

_COMMENT_HINT = re.compile(r"(?<!:)//|/\*")
_STRING_OR_COMMENT = re.compile(
    r"""("(?:[^"\\\n]|\\.)*"|'[^'\n]*')|(?<![^\s,{}\[\]"0-9])(?://.*|/\*(?s:.*?)(?:\*/|\Z))"""
)


class _RepeatedKeyError(Exception):
    pass


def read_documents(path: str) -> list[Any]:
    """Every document in the file; only YAML can hold more than one."""
    name = display_name(path)
    text = decode(read_bytes(path), name)
    if not text.lstrip().startswith(("{", "[", "//", "/*")):
        return _yaml(text, name)
    if _COMMENT_HINT.search(text):
        # Spaces take their place, so that lines and columns stay.
        text = _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
    try:
        return [json.loads(text, object_pairs_hook=_without_repeats, parse_constant=str)]
    except RecursionError:
        raise too_deep(name) from None
    except json.JSONDecodeError as error:
        where = f"{name}, line {error.lineno}, column {error.colno}"
        refusal = InputError(f"{where}: not valid JSON ({error.msg.lower().removesuffix(' at')}).")
    except (ValueError, _RepeatedKeyError):
        return _yaml(text, name)
    try:
        # YAML takes what hand-typed JSON has: trailing commas, single quotes and bare keys.
        return _yaml(text, name)
    except InputError:
        raise refusal from None


def _yaml(text: str, name: str) -> list[Any]:
    from .yaml_text import parse_yaml

    return parse_yaml(text, name)


def too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested deeper than the limit of {DEEPEST_NESTING} levels.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise _RepeatedKeyError  # The YAML parser can say where.
    return mapping
