"""Lays a page out in 80 columns."""

import re
import textwrap
from collections.abc import Iterator

from ..definition.prose import printable
from .charts import Charts
from .page import MARGIN, TONES, WIDTH, Block, Command, Figures, Grid, Page, Text
from .style import Style
from .text_charts import drawn


def terminal_text(page: Page, style: Style) -> str:
    first, *rest = _wrapped(page.summary, "", "")
    if page.verdict and first.startswith(page.verdict):
        first = style.painted(page.verdict, TONES[page.verdict]) + first[len(page.verdict) :]
    lines = [first, *rest]
    for part in page.parts:
        for block in (None, *part.blocks):
            lines += _lines(block, style)
    return re.sub("\n\n+", "\n\n", "\n".join(lines)).rstrip() + "\n"


def _lines(block: Block, style: Style) -> list[str]:
    if isinstance(block, Figures) and any(block.results):
        return ["", *_lines(block.grid, style)]
    if isinstance(block, Text):
        lines = _wrapped(block.text, block.label.ljust(MARGIN), " " * (MARGIN + block.hang))
        return _labelled(lines, block.label, style)
    if isinstance(block, Grid):
        return _labelled(list(_grid(block)), block.label, style)
    if isinstance(block, Command):
        return ["", printable(block.text), ""]
    if isinstance(block, Charts):
        return ["", *drawn(block, style), ""]
    return [""] * (block is None)


def _labelled(lines: list[str], label: str, style: Style) -> list[str]:
    painted = style.painted(label, TONES.get(label, "label"))
    return [painted + line[len(label) :] for line in lines[:1]] + lines[1:]


def _grid(grid: Grid) -> Iterator[str]:
    label, rows, aligns = grid.label, grid.rows, grid.aligns
    widths = [max(len(row[index]) for row in rows) for index in range(len(aligns))]
    # One that is too wide takes room from an empty margin.
    margin = MARGIN if label else max(0, min(MARGIN, WIDTH - sum(widths) - 2 * len(widths[1:])))
    for row in rows:
        cells = (
            f"{text:{align}{width}}"
            for text, align, width in zip(row, aligns, widths, strict=False)
        )
        line = label.ljust(margin) + "  ".join(cells)
        if len(row) > len(aligns) and row[-1]:
            yield from _wrapped(row[-1], f"{line}  ", " " * (len(line) + 2))
        else:
            yield line.rstrip()
        label = ""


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
