"""Lays a page out in 80 columns."""

import math
import re
import textwrap
from collections.abc import Iterable, Iterator

from ..definition import prose
from ..definition.prose import printable
from .charts import Charts
from .page import MARGIN, TONES, WIDTH, Block, Command, Figures, Grid, Page, Rank, Text
from .style import PLAIN, Style
from .text_charts import drawn

SCREEN_LINES = 45
# A command that would fill more rows than this is left to the whole page.
_MOST_COMMAND_ROWS = 16


def terminal_text(page: Page, style: Style) -> str:
    return _text(page, [block for part in page.parts for block in (None, *part.blocks)], style)


def short_text(page: Page, style: Style, most_rows: float) -> str:
    """Lay out as many blocks as fit in the rows, taking them in the order of their ranks."""
    gap: tuple[Block, Rank] = (None, Rank.ESSENTIAL)
    ranked = [
        (_shortened(block), rank)
        for part in page.parts
        for block, rank in (gap, *part.ranked)
        if rank is not Rank.DETAIL
    ]
    shown = {index for index, (block, _) in enumerate(ranked) if block is None}

    def text(indexes: set[int], style: Style) -> str:
        risks = sum(
            rank <= Rank.CAVEAT and isinstance(block, Text)
            for index, (block, rank) in enumerate(ranked)
            if index not in indexes
        )
        rest = f"{prose.counted(risks, 'more points')} and the rest" if risks else "the rest"
        blocks = [ranked[index][0] for index in sorted(indexes)]
        return _text(page, [*blocks, None, Command(f"--details shows {rest}.")], style)

    full_ranks = set()
    for index in sorted(range(len(ranked)), key=lambda index: ranked[index][1]):
        # A block may continue the one before, so a rank stops at the first that does not fit.
        if index not in shown and (rank := ranked[index][1]) not in full_ranks:
            if most_rows == math.inf or screen_rows(text(shown | {index}, PLAIN)) <= most_rows:
                shown.add(index)
            else:
                full_ranks.add(rank)
    return text(shown, style)


def screen_rows(text: str) -> int:
    """Count the rows that a text fills, where the terminal wraps its long lines."""
    return sum(max(1, math.ceil(len(line) / WIDTH)) for line in text.splitlines())


def _shortened(block: Block) -> Block:
    if isinstance(block, Charts):
        main = [chart for chart in block.charts if chart.is_main]
        return block._replace(charts=main or block.charts)
    if isinstance(block, Grid) and block.short_rows and len(block.rows) > block.short_rows:
        return block._replace(
            rows=[*block.rows[: block.short_rows - 1], ["..."] + [""] * len(block.aligns)]
        )
    if isinstance(block, Command) and screen_rows(block.text) > _MOST_COMMAND_ROWS:
        return Text("", "The command is long: --details prints it.", 0)
    return block


def _text(page: Page, blocks: Iterable[Block], style: Style) -> str:
    first, *rest = _wrapped(page.summary, "", "")
    if page.verdict and first.startswith(page.verdict):
        first = style.painted(page.verdict, TONES[page.verdict]) + first[len(page.verdict) :]
    lines = [first, *rest, *(line for block in blocks for line in _lines(block, style))]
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
    return [""] if block is None else []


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
