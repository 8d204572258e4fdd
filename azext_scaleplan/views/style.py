"""What the device that shows a page of text can do."""

from typing import NamedTuple

# The terminal's own colours, which its theme keeps readable.
_CODES = {"label": "1", "good": "1;32", "warn": "1;33", "bad": "1;31", "main": "36", "other": "35"}


class Style(NamedTuple):
    encoding: str = "ascii"
    colour: bool = False

    def can_write(self, text: str) -> bool:
        return text.encode(self.encoding, "replace").decode(self.encoding) == text

    def painted(self, text: str, tone: str) -> str:
        """The spaces after it stay outside, where they can be stripped."""
        ink = text.rstrip()
        return (
            f"\x1b[{_CODES[tone]}m{ink}\x1b[0m{text[len(ink) :]}" if self.colour and ink else text
        )


PLAIN = Style()
