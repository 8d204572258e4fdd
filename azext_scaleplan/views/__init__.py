"""Results as readable pages and table rows."""

from ..definition.arm import Json
from .check import check_page
from .explain import explain_page
from .propose import propose_page
from .what_if import what_if_page

_PAGES = {
    "explain": explain_page,
    "what_if": what_if_page,
    "propose": propose_page,
    "check": check_page,
}


def page_of(command: str, result: Json) -> str:
    return _PAGES[command](result).text()
