"""Results as readable pages and table rows."""

from collections.abc import Callable
from typing import Any

from .check import check_page
from .explain import explain_page
from .page import Page
from .propose import propose_page
from .style import PLAIN, Style
from .terminal import one_screen_text, terminal_text
from .what_if import what_if_page

_PAGES: dict[str, Callable[[Any], Page]] = {
    "explain": explain_page,
    "what_if": what_if_page,
    "propose": propose_page,
    "check": check_page,
}


_OF_ONE_SCREEN = ("what_if", "propose")


def pages_for(command: str, result: object) -> list[Page]:
    """Return the pages of a report."""
    return [_PAGES[command](result)]


def page_of(command: str, result: object, style: Style = PLAIN, details: bool = False) -> str:
    layout = one_screen_text if command in _OF_ONE_SCREEN and not details else terminal_text
    return layout(_PAGES[command](result), style)
