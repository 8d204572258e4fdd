"""Reads a file, or standard input, as text."""

import json
import sys
from pathlib import Path

from ..definition.errors import InputError

LARGEST_FILE_BYTES = 64 * 2**20


def display_name(path: str) -> str:
    return "standard input" if path == "-" else path


def read_bytes(path: str) -> bytes:
    try:
        if path == "-":
            data = sys.stdin.buffer.read(LARGEST_FILE_BYTES + 1)
        else:
            with Path(path).expanduser().open("rb") as file:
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
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None
