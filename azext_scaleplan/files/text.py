"""Reads a file, or standard input, as text, and holds the limits on what is read."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from ..definition.errors import InputError

LARGEST_FILE_BYTES = 64 * 2**20
DEEPEST_NESTING = 100

_REPLACED: ContextVar[Mapping[str, bytes] | None] = ContextVar("replaced", default=None)


def too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested deeper than the limit of {DEEPEST_NESTING} levels.")


def display_name(path: str) -> str:
    return "standard input" if path == "-" else path


def expanded(path: str) -> str:
    """Return the path with the home folder in place of ~, unless a file has that very name."""
    if not path.startswith("~") or os.path.lexists(path):
        return path
    return os.path.expanduser(path)  # noqa: PTH111 (pathlib raises an error for an unknown user)


@contextmanager
def reading_instead(contents: Mapping[str, bytes]) -> Iterator[None]:
    """Let the files at these real paths seem to hold other bytes."""
    token = _REPLACED.set(contents)
    try:
        yield
    finally:
        _REPLACED.reset(token)


def read_bytes(path: str) -> bytes:
    if (replaced := _REPLACED.get()) and (real := os.path.realpath(expanded(path))) in replaced:
        return replaced[real]
    try:
        if path == "-":
            data = sys.stdin.buffer.read(LARGEST_FILE_BYTES + 1)
        else:
            with open(expanded(path), "rb") as file:  # noqa: PTH123
                data = file.read(LARGEST_FILE_BYTES + 1)
    except OSError as error:
        # az replaces @path with the file's text, which must not be echoed.
        if "\n" in path or path.startswith(("{", "[")):
            raise InputError("Give the path of the file without an @, not its content.") from None
        raise InputError(f"Cannot read {display_name(path)}: {error.strerror}.") from None
    if len(data) > LARGEST_FILE_BYTES:
        raise InputError(f"{display_name(path)} is over the limit of 64 MiB.")
    return data


def decode(data: bytes, name: str, errors: str = "strict") -> str:
    """Return the text of UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None
