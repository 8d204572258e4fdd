"""Results as readable pages and table rows."""

from collections.abc import Callable
from typing import Any

from .check import check_page
from .explain import explain_page
from .page import Page
from .propose import propose_page
from .style import PLAIN, Style
from .terminal import terminal_text
from .what_if import what_if_page

_PAGES: dict[str, Callable[[Any], Page]] = {
    "explain": explain_page,
    "what_if": what_if_page,
    "propose": propose_page,
    "check": check_page,
}


def page_for(command: str, result: object) -> Page:
    return _PAGES[command](result)


def page_of(command: str, result: object, style: Style = PLAIN) -> str:
    return terminal_text(page_for(command, result), style)
