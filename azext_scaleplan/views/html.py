"""Lays pages out as one HTML file, with no script, that fetches nothing."""

import re
from collections.abc import Iterator, Sequence

from ..files.output import REPORT_MARK
from .charts import Charts, Curve
from .markup import tag, text
from .page import TONES, Command, Figures, Grid, Page, Part, Text
from .report_styles import STYLES
from .svg_charts import charts_html, curve_html

_HEAD = """<!doctype html>
{mark}
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
"""  # noqa: E501


def html_text(pages: Sequence[Page]) -> str:
    title = tag("title", text(", ".join(page.title for page in pages)))
    body = tag("main", *map(_article, pages))
    return "\n".join(
        [_HEAD.format(mark=REPORT_MARK) + title, tag("style", STYLES), body, "</html>\n"]
    )


def _article(page: Page) -> str:
    header = tag(
        "header",
        tag("h1", _badge(page.verdict), text(page.title)),
        tag("p", _prose(page.reasons)),
        kind=TONES.get(page.verdict or ""),
    )
    return tag("article", header, *map(_section, page.parts))


def _prose(words: str) -> str:
    """A flag or a finding's code is set apart, and stays on one line."""
    return re.sub(
        r"(?<![\w-])--[a-z][a-z-]{1,30}|\[[a-z-]{1,40}\]$", r"<code>\g<0></code>", text(words)
    )


def _badge(verdict: str | None) -> str:
    return tag("span", text(verdict), kind=f"badge {TONES[verdict]}") + " " if verdict else ""


def _section(part: Part) -> str:
    if not (body := "\n".join(_body(part))):
        return ""
    if part.folded:
        return tag("details", tag("summary", text(part.title)), body)
    heading = tag("h2", _badge(part.verdict), text(part.title)) if part.title else ""
    return tag("section", heading, body)


def _body(part: Part) -> Iterator[str]:
    for block in part.blocks:
        if isinstance(block, Text):
            words = _prose(block.text.removeprefix("- ") if block.hang else block.text)
            yield _row(block.label, tag("p", words, kind="item" if block.hang else None))
        elif isinstance(block, Grid):
            yield _row(block.label, tag("div", _table(block), kind="scrolls"))
        elif isinstance(block, Command):
            yield _row("", tag("pre", text(block.text)))
        elif isinstance(block, Figures):
            yield tag("dl", *_tiles(block))
        elif isinstance(block, Charts):
            yield charts_html(block)
        elif isinstance(block, Curve):
            yield curve_html(block)


def _tiles(figures: Figures) -> Iterator[str]:
    *others, (_, main) = figures.results.items()
    for key, value in main.items():
        before = (tag("dd", text(f"{name}: {it[key]}"), kind="other") for name, it in others)
        tone = TONES.get(value.capitalize())
        yield tag("div", tag("dt", text(key)), tag("dd", text(value), kind=tone), *before)


def _row(label: str, content: str) -> str:
    return tag(
        "div",
        tag("b", text(label), kind=TONES.get(label)),
        content,
        kind="row" if label else "row more",
    )


def _table(grid: Grid) -> str:
    def row(cells: Sequence[str], name: str) -> str:
        kinds = ("number" if align == ">" else None for align in grid.aligns.ljust(len(cells)))
        pairs = zip(cells, kinds, strict=False)
        return tag("tr", *(tag(name, text(words), kind=kind) for words, kind in pairs))

    names = ["th" if grid.headed else "td", *["td"] * len(grid.rows)]
    return tag("table", *map(row, grid.rows, names))
