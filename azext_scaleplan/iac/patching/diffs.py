"""Edits the text of a file with every other byte kept, and writes the unified diff."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import takewhile
from pathlib import Path

from ...files.text import expanded, read_bytes
from .disclosure import Disclosure
from .writing import Edit

_CONTEXT_LINES = 3
_BYTE_ORDER_MARK = "\ufeff"
_LINE_END = re.compile(r"\r\n?|\n")
# git knows no other line end than \n.
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class UnpatchableError(Exception):
    """A diff cannot carry the change. The text is a clause that says why."""


@dataclass(frozen=True)
class EditedFile:
    # The real path.
    path: str
    original: str
    text: str

    @classmethod
    def at(cls, path: str) -> "EditedFile":
        real = os.path.realpath(expanded(path))
        if not Path(real).is_relative_to(Path.cwd().resolve()):
            raise UnpatchableError(
                "that file is outside the working folder; run this from a folder above it"
            )
        data = read_bytes(real)
        text = data.decode(errors="replace")
        if "\0" in text or text.encode() != data:
            raise UnpatchableError("that file is not UTF-8, so a diff cannot quote it")
        return cls(real, text, text)

    def edited(self, edit: Edit) -> "EditedFile":
        """Apply an edit, whose offsets leave out a byte-order mark and the \\r of a line end."""
        text = self.text
        for start, end, new in reversed(edit):
            start, end = self._offset(start), self._offset(end)
            nearest = _LINE_END.search(self.text, start) or _LINE_END.search(self.text)
            text = text[:start] + new.replace("\n", nearest[0] if nearest else "\n") + text[end:]
        return replace(self, text=text)

    def _offset(self, offset: int) -> int:
        offset += self.text.startswith(_BYTE_ORDER_MARK)
        for pair in re.finditer("\r\n", self.text):
            if pair.start() >= offset:
                break
            offset += 1
        return offset

    def diff(self, disclosure: Disclosure) -> str:
        """Return the diff, with less context where a line may hold a credential."""
        hunks = "".join(_hunks(_compared(self.original, self.text), disclosure))
        name = Path(self.path).relative_to(Path.cwd().resolve()).as_posix()
        # With a `diff --git` line, git would take the paths from the top of the repository.
        return hunks and f"--- {_quoted(f'a/{name}')}\n+++ {_quoted(f'b/{name}')}\n{hunks}"


def _quoted(name: str) -> str:
    if re.search(r'["\\\t\n]', name):
        return json.dumps(name, ensure_ascii=False)
    return f"{name}\t" if " " in name else name


def _compared(before: str, after: str) -> list[str]:
    """Return all the lines, each after a space, a - or a +."""
    old, new = _LINE.findall(before), _LINE.findall(after)
    # Matching is quadratic, so it gets only what lies between the first and the last change.
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    lines = [f" {line}" for line in old[:head]]
    for tag, i, j, k, m in SequenceMatcher(None, removed, added, autojunk=False).get_opcodes():
        lines += (f"{' ' if tag == 'equal' else '-'}{line}" for line in removed[i:j])
        lines += (f"+{line}" for line in added[k:m] if tag != "equal")
    return lines + [f" {line}" for line in old[len(old) - tail :]]


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _hunks(lines: list[str], disclosure: Disclosure) -> Iterator[str]:
    def is_context(index: int) -> bool:
        return lines[index][0] == " " and disclosure.is_harmless(lines[index][1:])

    shown: set[int] = set()
    for index in (index for index, line in enumerate(lines) if line[0] != " "):
        # git puts a hunk with no line after it at the file's end, and one at line 1 at its start.
        follows_only_line = index == 1 and all(line[0] == "+" for line in lines[1:])
        needed = range(0 if follows_only_line else index, min(index + 2, len(lines)))
        if any(disclosure.may_hold_credential(lines[item][1:]) for item in needed):
            raise UnpatchableError("the diff would quote a line that may hold a credential")
        above = range(index - 1, max(index - _CONTEXT_LINES, 0) - 1, -1)
        below = range(index + 1, min(index + _CONTEXT_LINES + 1, len(lines)))
        shown.update(needed, takewhile(is_context, above), takewhile(is_context, below))
    for first in sorted(index for index in shown if index - 1 not in shown):
        last = next(index for index in range(first, len(lines) + 1) if index not in shown)
        old, new = (_range(lines[:first], lines[first:last], other) for other in "+-")
        yield f"@@ -{old} +{new} @@\n"
        for line in lines[first:last]:
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _range(above: list[str], hunk: list[str], other_side: str) -> str:
    before, count = (sum(line[0] != other_side for line in part) for part in (above, hunk))
    return f"{before + 1 if count else before},{count}"
