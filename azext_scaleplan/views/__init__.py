"""Results as readable pages and table rows."""

import math
from importlib import import_module

from ..results.broken import BrokenResult, is_broken
from .page import Page, title_of
from .style import PLAIN, Style
from .terminal import SCREEN_LINES, short_text, terminal_text


def page_for(command: str, result: object) -> Page:
    """Return the command's page. Only its own module is imported, which keeps the start quick."""
    if is_broken(result):
        return _broken_page(command, result)
    page: Page = getattr(import_module(f".{command}", __name__), f"{command}_page")(result)
    return page


def _broken_page(command: str, result: BrokenResult) -> Page:
    page = Page(result["summary"], title_of(command.replace("_", "-"), result), "Missed")
    page.findings(result)
    return page


def page_of(command: str, result: object, style: Style = PLAIN, details: bool = False) -> str:
    page = page_for(command, result)
    if details or command in ("explain", "check"):
        return terminal_text(page, style)
    # A review has a row for each app, however many there are.
    return short_text(page, style, math.inf if command == "review" else SCREEN_LINES)
