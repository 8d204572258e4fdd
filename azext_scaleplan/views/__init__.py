"""Results as readable pages and table rows."""

import math
from collections.abc import Callable
from typing import Any

from .check import check_page
from .explain import explain_page
from .page import Page
from .propose import propose_page
from .review import review_page
from .style import PLAIN, Style
from .terminal import SCREEN_LINES, short_text, terminal_text
from .what_if import what_if_page

_PAGES: dict[str, Callable[[Any], Page]] = {
    "explain": explain_page,
    "what_if": what_if_page,
    "propose": propose_page,
    "check": check_page,
    "review": review_page,
}


def page_for(command: str, result: object) -> Page:
    return _PAGES[command](result)


def page_of(command: str, result: object, style: Style = PLAIN, details: bool = False) -> str:
    page = page_for(command, result)
    if details or command in ("explain", "check"):
        return terminal_text(page, style)
    # A review has a row for each app, however many there are.
    return short_text(page, style, math.inf if command == "review" else SCREEN_LINES)
