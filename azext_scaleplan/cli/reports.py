"""Writes the reports of `what-if` and `propose`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ..definition.arm import Json
from ..definition.errors import UsageError
from ..files.output import write_private
from ..files.text import read_bytes
from ..views import page_for
from ..views.html import html_text
from ..views.markdown import markdown_text
from ..views.page import REPORT_MARK
from .shown_command import shown_command

_LAYOUTS = {".html": html_text, ".htm": html_text, ".md": markdown_text}


def checked_paths(paths: Sequence[str]) -> Sequence[str]:
    """No input is a report, so a slip cannot cost one, nor any other file."""
    for path in paths:
        target = Path(path).expanduser()
        if target.suffix.lower() not in _LAYOUTS:
            raise UsageError("--report: give a path that ends in .html or .md, such as plan.html.")
        if not os.path.isdir(target.parent):  # noqa: PTH112
            raise UsageError(f"--report: there is no folder {target.parent}.")
        if os.path.exists(target) and not _is_report(target):  # noqa: PTH110
            raise UsageError(
                f"--report: {path} exists and is not an earlier report. Name a new file."
            )
    return paths


def _is_report(path: Path) -> bool:
    """Or is empty, as mktemp leaves it."""
    if not path.is_file():
        return False
    start = read_bytes(str(path))[:100]
    return not start or REPORT_MARK.encode() in start


def write_reports(paths: Sequence[str], command: str, results: list[Json]) -> None:
    pages = [page_for(command, result) for result in results]
    if line := shown_command(sys.argv[1:]):
        pages[-1].part("The command that made this report", folded=True)
        pages[-1].verbatim(line)
    # Checked again, since --body-file may have taken one of the paths.
    for path in checked_paths(paths):
        write_private(path, _LAYOUTS[Path(path).suffix.lower()](pages))
