"""Writes the HTML and Markdown reports."""

import sys
from collections.abc import Sequence
from pathlib import Path

from ..definition.errors import UsageError
from ..files.output import REPORT, require_writable, write_output
from ..views import page_for
from ..views.html import html_text
from ..views.markdown import markdown_text
from .shown_command import shown_command

_LAYOUTS = {".html": html_text, ".htm": html_text, ".md": markdown_text}


def require_reports(paths: Sequence[str], inputs: Sequence[str]) -> None:
    for path in paths:
        if Path(path).suffix.lower() not in _LAYOUTS:
            raise UsageError("--report: give a path that ends in .html or .md, such as plan.html.")
        require_writable(REPORT, path, inputs)


def write_reports(paths: Sequence[str], command: str, results: Sequence[object]) -> None:
    pages = [page_for(command, result) for result in results]
    if line := shown_command(sys.argv[1:]):
        pages[-1].part("The command that made this report", folded=True)
        pages[-1].verbatim(line)
    for path in paths:
        write_output(REPORT, path, _LAYOUTS[Path(path).suffix.lower()](pages))
