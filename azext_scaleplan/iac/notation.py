"""Writes values as JSON, YAML, Bicep or Terraform."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

Language = Literal["json", "yaml", "bicep", "hcl"]

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# All else is quoted, since YAML readers differ on what is a number or a boolean.
_PLAIN_YAML = re.compile(r"(?!(?i:yes|no|on|off|true|false|null)$)[A-Za-z][\w/.-]+", re.ASCII)
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\"}


class Notation(NamedTuple):
    language: Language
    # One level of indentation.
    indent: str = "  "
    # These are for YAML: its quote, and whether a list lies deeper than its key.
    quote: str = '"'
    indents_lists: bool = False

    def scalar(self, value: Any) -> str:
        if not isinstance(value, str) or self.language == "json":
            return json.dumps(value)
        if self.language == "bicep":
            escaped = _escaped(value, "\\u{{{:X}}}")
            return "'" + escaped.replace("'", "\\'").replace("${", "\\${") + "'"
        if self.language == "yaml" and _PLAIN_YAML.fullmatch(value):
            return value
        if self.language == "yaml" and self.quote == "'" and value.isprintable():
            return "'" + value.replace("'", "''") + "'"
        text = _escaped(value, "\\U{:08X}").replace('"', '\\"')
        if self.language == "hcl":
            text = text.replace("${", "$${").replace("%{", "%%{")
        return f'"{text}"'

    def lead(self, key: str | None, width: int = 0) -> str:
        """Return what stands before a value. Terraform lines its keys up to a width."""
        if key is None:
            return ""
        is_bare = self.language in ("bicep", "hcl") and _IDENTIFIER.fullmatch(key)
        name = key if is_bare else self.scalar(key)
        return f"{name:{width}} = " if self.language == "hcl" else f"{name}: "

    def inline(self, value: Any) -> str:
        """Return a value on one line."""
        if isinstance(value, list):
            return f"[{', '.join(map(self.inline, value))}]"
        if not isinstance(value, dict):
            return self.scalar(value)
        entries = ", ".join(self.lead(key) + self.inline(item) for key, item in value.items())
        return f"{{ {entries} }}" if value else "{}"

    def lines(self, lead: str, value: Any) -> list[str]:
        """Return a value over several lines, of which the first begins with `lead`."""
        if not _has_entries(value):
            return [lead + self.inline(value)]
        is_list = isinstance(value, list)
        if self.language == "yaml":
            inner = [line for item in _entries(value) for line in self.yaml_entry(*item)]
            is_deeper = lead and (self.indents_lists or not is_list)
            return [*filter(None, [lead.rstrip()]), *(self.nested(inner) if is_deeper else inner)]
        width = 0 if is_list else self._width(value)
        entries = [
            self.lines(self.lead(key, _padded(item, width)), item) for key, item in _entries(value)
        ]
        separated = {"json": entries[:-1], "hcl": entries if is_list else []}
        for entry in separated.get(self.language, ()):
            entry[-1] += ","
        opener, closer = "[]" if is_list else "{}"
        return [lead + opener, *self.nested(line for entry in entries for line in entry), closer]

    def yaml_entry(self, key: str | None, value: Any) -> list[str]:
        first, *rest = self.lines(self.lead(key), value)
        return [first, *rest] if key is not None else [f"- {first}", *(f"  {it}" for it in rest)]

    def body(self, values: dict[str, Any]) -> Iterator[str]:
        """Yield the inside of a Terraform block, in which a list stands for nested blocks."""
        width = self._width(values)
        for key, value in values.items():
            if isinstance(value, list):
                for block in value:
                    yield from (f"{key} {{", *self.nested(self.body(block)), "}")
            else:
                yield from self.lines(self.lead(key, _padded(value, width)), value)

    def nested(self, lines: Iterable[str]) -> list[str]:
        return [self.indent + line if line else line for line in lines]

    def _width(self, values: dict[str, Any]) -> int:
        """Return the width of the keys that `terraform fmt` lines up: those with one line."""
        keys = (key for key, value in values.items() if not _has_entries(value))
        return max((len(self.lead(key)) - len(" = ") for key in keys), default=0)


def _has_entries(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _padded(value: Any, width: int) -> int:
    return 0 if _has_entries(value) else width


def _entries(value: Any) -> Iterable[tuple[str | None, Any]]:
    return value.items() if isinstance(value, dict) else ((None, item) for item in value)


def _escaped(text: str, code: str) -> str:
    return "".join(
        _ESCAPES.get(char) or (char if " " <= char <= "~" else code.format(ord(char)))
        for char in text
    )
