"""Works out the text that puts a value in a place, in the style of the lines around it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..notation import Notation
from .tracing import ANY, NEW, EditSite, Goal
from .tree import Collection, DocumentSpan, Entry, Scalar

_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
# What may follow an entry on its last line.
_LINE_END = re.compile(r"[ \t]*(,?)[ \t]*(?:(?://|#).*|/\*.*\*/[ \t]*)?$", re.MULTILINE)
_ASSIGNMENT = re.compile(r"([^\s=]+ *) = ")
_BLOCK = re.compile(r'[\w-]+(\s+"[^"]*")*\s*\{')


class Splice(NamedTuple):
    """Text in place of a stretch of a document."""

    start: int
    end: int
    text: str


# The splices are in the order of the text.
Edit = list[Splice]


def edits(place: EditSite) -> Iterator[Edit]:
    """Yield the ways to make one change, the most natural first."""
    node, goal, span = place.node, place.goal, place.node.span
    assert span
    takes_blocks = isinstance(node, Collection) and node.layout == "body"
    steps = goal.path if isinstance(node, Scalar) else goal.path[1:]
    if not all(isinstance(it, str) or it == NEW or (takes_blocks and it == ANY) for it in steps):
        return
    notation = _notation(span)
    if isinstance(node, Scalar) and node.value is not None:
        yield [Splice(span.start, span.end, _like(node, span, goal.value, notation))]
    elif notation.language == "yaml" and _is_bare(node, place.entry):
        assert place.entry
        yield _as_yaml_block(place.entry, span, _nested(goal, notation), notation)
    elif isinstance(node, Scalar):
        lines = notation.lines("", _nested(goal, notation))
        yield [Splice(span.start, span.end, f"\n{_indent_at(span)}".join(lines))]
    else:
        key = None if node.is_list else str(goal.path[0])
        yield from _Insertion(node, span, notation, key, _nested(goal.below, notation)).edits()


def _nested(goal: Goal, notation: Notation) -> Any:
    """Return the value inside the objects and lists that its path still lacks."""
    value = _typed(goal.value, goal.as_text, notation)
    for step in reversed(goal.path):
        value = {step: value} if isinstance(step, str) else [value]
    return value


def _typed(value: Any, as_text: bool | None, notation: Notation) -> Any:
    if as_text is None or isinstance(value, dict | list):
        return value
    if as_text or not _NUMBER.fullmatch(str(value)):
        return str(value)
    number = float(value)
    if number.is_integer():
        return int(number)
    return str(value) if notation.language == "bicep" else number  # Bicep has no fractions.


def _like(old: Scalar, span: DocumentSpan, value: Any, notation: Notation) -> str:
    """Return a value with the type and the quotes of the literal that it replaces."""
    value = _typed(value, isinstance(old.value, str), notation)
    if notation.language != "yaml" or not isinstance(value, str):
        return notation.scalar(value)
    quote = span.text[:1] if span.text[:1] in "'\"" else ""
    if re.fullmatch(r"[\w.]+", value) and (quote or not _NUMBER.fullmatch(value)):
        return quote + value + quote
    return notation._replace(quote=quote or notation.quote).scalar(value)


def _notation(span: DocumentSpan) -> Notation:
    text = span.document.text
    # The first line that is deeper than a line of the top level shows one level.
    level = re.search(r"^(?![\s#/*-]).*[:{\[] *\n(?: *\n)*([ \t]+)\S", text, re.MULTILINE)
    return Notation(
        span.document.language,
        indent=level[1] if level else "  ",
        quote="'" if text.count(": '") > text.count(': "') else '"',
        indents_lists=not re.search(r"^( *)\w+: *\n\1- ", text, re.MULTILINE),
    )


def _line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def _line_end(text: str, offset: int) -> int:
    found = text.find("\n", offset)
    return len(text) if found < 0 else found


def _indent_at(span: DocumentSpan) -> str:
    text = span.document.text
    line = text[_line_start(text, span.start) : span.start]
    return line[: len(line) - len(line.lstrip())]


def _column(span: DocumentSpan) -> int:
    return span.start - _line_start(span.document.text, span.start)


def _below(lines: list[str], indent: str) -> str:
    return "".join(f"\n{indent}{line}" if line else "\n" for line in lines)


def _is_bare(node: Scalar | Collection, entry: DocumentSpan | None) -> bool:
    """Return whether it is a null, [] or {} that stands alone after a key of YAML's block style."""
    if entry is None or (isinstance(node, Collection) and node.entries):
        return False
    text = entry.document.text
    before = text[_line_start(text, entry.start) : entry.start]
    return ":" in entry.text and not before.strip(" -") and bool(_LINE_END.match(text, entry.end))


def _as_yaml_block(entry: DocumentSpan, old: DocumentSpan, value: Any, notation: Notation) -> Edit:
    first, *rest = notation.lines(":" + " ", value)
    colon, end = entry.start + entry.text.index(":"), _line_end(entry.document.text, old.end)
    return [Splice(colon, old.end, first), Splice(end, end, _below(rest, " " * _column(entry)))]


class _Insertion:
    """Adds one entry to an object or a list."""

    def __init__(
        self,
        holder: Collection,
        span: DocumentSpan,
        notation: Notation,
        key: str | None,
        value: Any,
    ) -> None:
        self._holder = holder
        self._span = span
        self._text = span.document.text
        self._notation = notation
        self._key = key
        self._value = value
        self._entries = [
            it for it in holder.entries if it.span and it.span.document == span.document
        ]
        self._is_block = holder.layout == "body" and isinstance(value, list)

    def edits(self) -> Iterator[Edit]:
        if self._holder.layout == "indented":
            yield from map(self._after_indented, self._neighbours())
        elif not self._entries:
            yield self._into_empty()
        elif self._holder.layout != "file" and not self._has_own_lines():
            if self._holder.layout == "brackets":  # A block on one line takes one argument.
                end = _span_of(self._entries[-1]).end
                entry = self._notation.lead(self._key) + self._notation.inline(self._value)
                yield [Splice(end, end, f", {entry}")]
        else:
            yield from map(self._after, self._neighbours())

    def _neighbours(self) -> list[DocumentSpan]:
        """Return the entries that it may follow. A single value goes with the other ones."""
        spans = [_span_of(entry) for entry in reversed(self._entries)]
        if isinstance(self._value, dict | list):
            return spans[:1] if self._holder.is_list else spans
        return sorted(
            spans, key=lambda span: "\n" in span.text.strip() or bool(_BLOCK.match(span.text))
        )

    def _has_own_lines(self) -> bool:
        spans = map(_span_of, self._entries)
        return all(
            _column(span) == len(_indent_at(span)) and _LINE_END.match(self._text, span.end)
            for span in spans
        )

    def _lines(self, neighbour: DocumentSpan | None) -> list[str]:
        if self._is_block:
            return [
                *([""] if neighbour else []),
                *self._notation.body({str(self._key): self._value}),
            ]
        if self._holder.layout == "file" and self._notation.language == "bicep":
            return self._notation.lines(f"param {self._key} = ", self._value)
        width = self._width_beside(neighbour)
        lines = self._notation.lines(self._notation.lead(self._key, width), self._value)
        # `terraform fmt` would move the other keys for a longer one, unless a line parts them.
        return ["", *lines] if 0 < width < len(self._key or "") else lines

    def _width_beside(self, neighbour: DocumentSpan | None) -> int:
        """Return the width that Terraform's keys are lined up to there, or 0 if they are not."""
        if not neighbour or "\n" in neighbour.text or isinstance(self._value, dict | list):
            return 0
        assignment = _ASSIGNMENT.match(neighbour.text)
        return len(assignment[1]) if assignment and self._is_aligned() else 0

    def _is_aligned(self) -> bool:
        """Return False where keys of different lengths each have one space before their =."""
        lines = (text for entry in self._entries if "\n" not in (text := _span_of(entry).text))
        keys = [found[1] for found in map(_ASSIGNMENT.match, lines) if found]
        return any(key.endswith(" ") for key in keys) or len(set(map(len, keys))) == 1

    def _after(self, neighbour: DocumentSpan) -> Edit:
        lines, end = self._lines(neighbour), _line_end(self._text, neighbour.end)
        rest = _LINE_END.match(self._text, neighbour.end)
        needs_comma = self._notation.language in ("json", "yaml") or (
            self._notation.language == "hcl" and self._holder.is_list
        )
        edit = []
        if rest and rest[1]:
            lines[-1] += ","
        elif needs_comma:
            edit.append(Splice(neighbour.end, neighbour.end, ","))
        return [*edit, Splice(end, end, _below(lines, _indent_at(neighbour)))]

    def _after_indented(self, neighbour: DocumentSpan) -> Edit:
        column = _column(self._span) if self._holder.is_list else _column(neighbour)
        if self._holder.is_list:  # The list may begin with its anchor, on the line of its key.
            dash = self._text.rfind("-", 0, neighbour.start)
            column = dash - _line_start(self._text, dash)
        # The entry goes on while lines are deeper, or are the items of a list that is not.
        end = position = _line_end(self._text, neighbour.start)
        while position < len(self._text):
            line = self._text[position + 1 : _line_end(self._text, position + 1)]
            position += len(line) + 1
            content = line.lstrip(" ")
            depth = len(line) - len(content)
            is_item = not self._holder.is_list and depth == column and re.match("-( |$)", content)
            if content.strip() and (depth > column or is_item):
                end = position
            elif content.strip() and not content.startswith("#"):
                break
        lines = self._notation.yaml_entry(self._key, self._value)
        return [Splice(end, end, _below(lines, " " * column))]

    def _into_empty(self) -> Edit:
        span, lines = self._span, self._lines(None)
        if self._holder.layout == "file":
            end = len(self._text.removesuffix("\n"))
            return [Splice(end, end, _below(lines, "") if self._text else "\n".join([*lines, ""]))]
        closer, indent = span.end - 1, _indent_at(span)
        if self._notation.language == "yaml" or "\n" not in self._text.strip():
            entry = self._notation.lead(self._key) + self._notation.inline(self._value)
            return [Splice(closer, closer, entry)]
        inner = _below(self._notation.nested(lines), indent)
        if "\n" in span.text:
            end = _line_start(self._text, closer) - 1
            return [Splice(end, end, inner)]
        return [Splice(span.start + len(span.text[:-1].rstrip()), closer, f"{inner}\n{indent}")]


def _span_of(entry: Entry) -> DocumentSpan:
    assert entry.span
    return entry.span
