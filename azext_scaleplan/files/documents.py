"""Parses JSON or YAML. Errors give a line and a column, never the text, which may be secret."""

import json
from typing import Any

from ..definition.errors import InputError
from .text import decode, display_name, read_bytes

DEEPEST_NESTING = 100


class _RepeatedKeyError(Exception):
    pass


def read_documents(path: str) -> list[Any]:
    """Every document in the file; only YAML can hold more than one."""
    name = display_name(path)
    text = decode(read_bytes(path), name)
    try:
        return [json.loads(text, object_pairs_hook=_without_repeats, parse_constant=str)]
    except RecursionError:
        raise too_deep(name) from None
    except (ValueError, _RepeatedKeyError) as error:
        json_error = error
    from .yaml_text import parse_yaml

    # YAML takes what hand-typed JSON has too: trailing commas, single quotes, bare keys.
    if not text.lstrip().startswith(("{", "[")) or not isinstance(json_error, json.JSONDecodeError):
        return parse_yaml(text, name)
    where = f"{name}, line {json_error.lineno}, column {json_error.colno}"
    if text.startswith(("//", "/*"), json_error.pos):
        raise InputError(f"{where}: JSON cannot hold comments. Remove them.")
    try:
        return parse_yaml(text, name, as_json=True)
    except InputError:
        raise InputError(f"{where}: not valid JSON ({json_error.msg.lower()}).") from None


def too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested deeper than the limit of {DEEPEST_NESTING} levels.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise _RepeatedKeyError  # The YAML parser can say where.
    return mapping
