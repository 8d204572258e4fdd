"""Lays pages out as GitHub-flavoured Markdown, for a pull-request comment or a job summary."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise

from ..definition.prose import printable
from ..files.output import REPORT_MARK
from .charts import Charts
from .page import Command, Figures, Grid, Page, Part, Text
from .style import Style
from .text_charts import drawn

LONGEST_COMMENT = 65_536  # GitHub refuses a longer one.
# What could be markup, a link, a mention, a reference or an emoji. Prices are escaped instead.
_RISKY = re.compile(r"[\\`*_\[\]<>#@&~|]|:[^,.)]|www\.|\$(?![0-9])|^\(?--|gh-[0-9]", re.IGNORECASE)
_WORD = re.compile(r"(?<!\S)(\(?)(\S+?)([,.:;)]*)(?!\S)")


def markdown_text(pages: Sequence[Page]) -> str:
    text = _document(pages, brief=False)
    return text if len(text) <= LONGEST_COMMENT else _document(pages, brief=True)


def _document(pages: Sequence[Page], brief: bool) -> str:
    chunks = [REPORT_MARK]
    for page in pages:
        chunks += [f"## {_title(page.title, page.verdict)}", _paragraph(page.reasons)]
        for part in page.parts:
            body = list(_body(part, brief))
            if body and part.folded:
                summary = f"<details><summary>{escape(printable(part.title))}</summary>"
                chunks += [summary, *body, "</details>"]
            elif body:
                if part.title:
                    chunks.append(f"### {_title(part.title, part.verdict)}")
                chunks += body
    if brief:
        chunks.append("Charts and tables are left out to fit a comment. An HTML report has them.")
    # The items of a list follow one another without a blank line.
    return re.sub(r"^( *- .*)\n(?=\n *- )", r"\1", "\n\n".join(chunks), flags=re.MULTILINE) + "\n"


def _title(title: str, verdict: str | None) -> str:
    return _inline(f"{verdict}: {title}" if verdict else title)


def _body(part: Part, brief: bool) -> Iterator[str]:
    for before, block in pairwise([None, *part.blocks]):
        if isinstance(block, Text):
            label = f"**{_inline(block.label)}:**" if block.label else ""
            if block.hang:
                if label and before:
                    yield label
                yield f"- {_paragraph(block.text.removeprefix('- '))}"
            elif label:
                yield f"- {label} {_inline(block.text)}"
            else:
                yield ("  - " if isinstance(before, Text) else "") + _paragraph(block.text)
        elif isinstance(block, Command):
            yield _fenced([printable(block.text)])
        elif brief:
            continue
        elif isinstance(block, Grid):
            if block.label:
                yield f"**{_inline(block.label)}**"
            yield _table(block.rows, block.aligns, block.headed)
        elif isinstance(block, Figures):
            columns = zip(*block.grid.rows, strict=True)
            rows = [row if any(block.results) else row[1:] for row in columns]
            yield _table(rows, "", headed=True)
        elif isinstance(block, Charts):
            yield _fenced(list(drawn(block, Style("utf-8"))))


def _table(rows: Sequence[Sequence[str]], aligns: str, headed: bool) -> str:
    count = max(map(len, rows))
    cells = [[_inline(text).replace("|", r"\|") for text in row] for row in rows]
    heading = cells.pop(0) if headed else [""] * count
    rule = ["--:" if align == ">" else "---" for align in aligns.ljust(count)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, rule, *cells))


def _fenced(lines: list[str]) -> str:
    fence = _fence("\n".join(lines), 3)
    return "\n".join([f"{fence}text", *lines, fence])


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _paragraph(text: str) -> str:
    """Its first characters must not begin a list or a rule."""
    return re.sub(r"^([0-9]+(?=[.)]( |$))|(?=[-+]))", r"\1\\", _inline(text).lstrip())


def _inline(text: str) -> str:
    """Escapes do not stop GitHub from linking or notifying, so a risky word becomes code."""

    def word(found: re.Match[str]) -> str:
        if found[0] == "->":
            return "→"
        if not _RISKY.search(found[0]):
            return found[0].replace("$", r"\$")
        fence = _fence(found[2], 1)
        pad = " " if len(fence) > 1 else ""
        return f"{found[1]}{fence}{pad}{found[2]}{pad}{fence}{found[3]}"

    return _WORD.sub(word, printable(text))
