"""Lays out a page of labelled sections in 80 columns, and the sections that all pages share."""

import re
import shlex
import textwrap
from collections.abc import Sequence
from typing import Any

from ..definition import prose
from ..definition.arm import Json
from ..definition.prose import printable

WIDTH = 80
MARGIN = 10


def cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, list):
        return ", ".join(
            f"{entry.get('triggerParameter')}={entry.get('secretRef')}" for entry in value
        )
    return prose.number(value) if isinstance(value, int | float) else printable(str(value))


class Page:
    def __init__(self, summary: str) -> None:
        self._lines = [*_wrapped(summary, "", ""), ""]

    def say(self, label: str, text: str, hang: int = 0) -> None:
        self._lines += _wrapped(text, label.ljust(MARGIN), " " * (MARGIN + hang))

    def grid(self, label: str, rows: Sequence[Sequence[str]], aligns: str) -> None:
        """One of < or > for each column. A further, last column wraps."""
        widths = [max(len(row[index]) for row in rows) for index in range(len(aligns))]
        for row in rows:
            cells = (
                f"{text:{align}{width}}"
                for text, align, width in zip(row, aligns, widths, strict=False)
            )
            line = label.ljust(MARGIN) + "  ".join(cells)
            if len(row) > len(aligns) and row[-1]:
                self._lines += _wrapped(row[-1], f"{line}  ", " " * (len(line) + 2))
            else:
                self._lines.append(line.rstrip())
            label = ""

    def verbatim(self, text: str) -> None:
        """A command stays on one line, to be copied."""
        self._lines += ["", printable(text), ""]

    def gap(self) -> None:
        if self._lines[-1]:
            self._lines.append("")

    def findings(self, result: Json) -> None:
        for finding in result["findings"]:
            self.gap()
            label = "Note" if finding["severity"] == "info" else finding["severity"].capitalize()
            self.say(label, f"{finding['message']} {finding['fix']} [{finding['code']}]")

    def assumptions(self, result: Json) -> None:
        self.gap()
        for index, item in enumerate(result["assumptions"]):
            flag = f" ({item['flag']})" if item["flag"] else ""
            self.say("" if index else "Assumed", f"- {item['message']}{flag}", hang=2)

    def apply(self, apply: Json) -> None:
        self.gap()
        self.say("Apply", apply["reason"])
        if apply["command"] or apply["flags"]:
            self.verbatim(apply["command"] or shlex.join(apply["flags"]))
        if apply["rollback"]:
            self.say("Undo", "This restores the present settings.")
            self.verbatim(apply["rollback"])
        notes = [f"Wrote {prose.listing(apply['files'])}."] if apply["files"] else []
        for index, note in enumerate([*notes, *apply["notes"]]):
            self.say("" if index else "Notes", f"- {note}", hang=2)

    def text(self) -> str:
        return "\n".join(self._lines).rstrip() + "\n"


def _wrapped(text: str, first: str, rest: str) -> list[str]:
    # A no-break space keeps a number on the line of its unit.
    lines = textwrap.wrap(
        re.sub(r"(?<=[0-9]) (?=(s|min|h)\b)", "\xa0", printable(text)),
        WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
    )
    return [line.replace("\xa0", " ") for line in lines]
