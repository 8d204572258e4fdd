"""Writes HTML and SVG elements."""

from html import escape

from ..definition.prose import printable


def text(words: str) -> str:
    return escape(printable(words))


def tag(name: str, *children: str, kind: str | None = None, **attributes: str | None) -> str:
    """The children are markup already. `kind` is the class, and _ in an attribute's name is -."""
    pairs = {"class": kind, **attributes}.items()
    written = "".join(f' {key.replace("_", "-")}="{text(value)}"' for key, value in pairs if value)
    return f"<{name}{written}>{''.join(children)}</{name}>"
