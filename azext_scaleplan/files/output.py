"""Writes a file whole or not at all, readable by its owner alone."""

import os
import tempfile
from pathlib import Path

from ..definition.errors import InputError


def write_private(path: str, text: str) -> None:
    target = Path(path).expanduser()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file.")
    try:
        # mkstemp creates the file with mode 0600.
        handle, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
        try:
            with os.fdopen(handle, "w", encoding="utf-8", newline="\n") as file:
                file.write(text)
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
