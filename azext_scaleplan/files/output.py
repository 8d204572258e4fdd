"""Writes the files that are ours, and never over an input or a file that another program wrote."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from ..definition.errors import InputError, UsageError
from .text import expanded, read_bytes

REPORT_MARK = "<!-- az containerapp scale-plan report -->"
# How a PATCH body starts. The mark is JSON whitespace, so Azure never sees it.
BODY_MARK = "{ \t \t\n"
SARIF_TOOL = "az containerapp scale-plan"
SAVED_LOAD_KEY = "scalePlanLoad"


class OutputKind(NamedTuple):
    flag: str
    name: str
    # Tells from a file's content whether this extension wrote it.
    is_ours: Callable[[bytes], bool]


def _starts_with(*marks: str) -> Callable[[bytes], bool]:
    """Git may have changed the line ends of a file that was committed."""
    return lambda data: data[:200].replace(b"\r", b"").startswith(tuple(map(str.encode, marks)))


def _is_our_sarif(data: bytes) -> bool:
    try:
        (run,) = json.loads(data)["runs"]
        return bool(run["tool"]["driver"]["name"] == SARIF_TOOL)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


REPORT = OutputKind(
    "--report", "report", _starts_with(REPORT_MARK, f"<!doctype html>\n{REPORT_MARK}")
)
SARIF = OutputKind("--report", "report", _is_our_sarif)
BODY = OutputKind("--body-file", "body file", _starts_with(BODY_MARK))
SAVED_LOAD = OutputKind("--save-load", "saved load", _starts_with(f'{{"{SAVED_LOAD_KEY}":'))


def require_writable(kind: OutputKind, path: str, inputs: Iterable[str] = ()) -> None:
    """Refuse a path unless it is new, empty, a pipe, or holds an earlier output of this kind."""
    try:
        problem = _problem(kind, path, inputs)
    except OSError as error:
        problem = str(error.strerror).lower()
    if problem:
        raise UsageError(f"{kind.flag} cannot write {path}: {problem}. Name a new file.")


def _problem(kind: OutputKind, path: str, inputs: Iterable[str]) -> str | None:
    target = Path(expanded(path))
    if path == "-":
        return "standard output holds the result"
    if any(_resolved(source) == _resolved(path) for source in inputs):
        return "the command already uses that file"
    if _is_stream(target):
        return None
    if target.is_dir() or path.endswith(("/", os.sep)):
        return "it is a folder"
    if not target.exists():
        folder = _resolved(path).parent
        return None if folder.is_dir() else f"there is no folder {folder}"
    if not target.is_file() or ((data := read_bytes(path)) and not kind.is_ours(data)):
        return f"it exists and is not an earlier {kind.name}"
    return None


def write_output(kind: OutputKind, path: str, text: str) -> None:
    """Write into a pipe, or replace a file whole or not at all, readable by its owner alone."""
    require_writable(kind, path)
    try:
        if _is_stream(target := Path(expanded(path))):
            target.write_text(text, encoding="utf-8", newline="\n")
            return
        target = _resolved(path)  # A symbolic link stays, and leads to the new content.
        handle, draft = tempfile.mkstemp(dir=target.parent, prefix=".scale-plan.")
        try:
            with os.fdopen(handle, "w", encoding="utf-8", newline="\n") as file:
                file.write(text)
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _is_stream(target: Path) -> bool:
    return target.is_fifo() or target.is_char_device()


def _resolved(path: str) -> Path:
    return Path(os.path.realpath(expanded(path)))
