"""Finds the declarations in a Bicep file, since a compiled template has no line numbers."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..definition.arm import dig
from ..definition.origin import Excerpt
from ..files.documents import read_text
from .templates.scope import DEPLOYMENT, declared_resources
from .templates.walk import Step, Trail

_STRING_OR_COMMENT = re.compile(
    r"'''.*?(?:'''|\Z)|('(?:[^'\\\n]|\\.)*')|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL
)
_DECLARATION = re.compile(
    r"^[ \t]*(?:(resource|module|using)[ \t]+(\w*)[ \t]*'([^'\n]+)'([ \t]+existing\b)?"
    r"|(var|param|output|type|func)[ \t]+\w)",
    re.MULTILINE,
)
_MODULE = ("module", DEPLOYMENT)


class _Declaration(NamedTuple):
    keyword: str
    symbol: str
    # A resource's type, or the path of a module.
    target: str
    excerpt: Excerpt


def shown(path: str | Path) -> str:
    """From the working folder, if it lies in it."""
    file = Path(os.path.normpath(path))
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)


class BicepText:
    def __init__(self, path: str, text: str | None = None) -> None:
        self.path = path
        self.text = read_text(path) if text is None else text
        self._modules: dict[str, BicepText] = {}

    @cached_property
    def _declarations(self) -> list[_Declaration]:
        text = _STRING_OR_COMMENT.sub(lambda item: item[1] or re.sub(".", " ", item[0]), self.text)
        matches = list(_DECLARATION.finditer(text))
        ends = [*(match.start() for match in matches[1:]), len(text)]
        found, line, position = [], 1, 0
        for match, end in zip(matches, ends, strict=False):
            line, position = line + text.count("\n", position, match.start()), match.start()
            excerpt = Excerpt(self.path, line, text[position:end])
            keyword = "existing" if match[4] else match[1] or match[5]
            found.append(_Declaration(keyword, match[2], match[3], excerpt))
        return found

    def _local(self, item: _Declaration) -> str | None:
        path = Path(self.path).expanduser().parent / item.target
        return shown(path) if ":" not in item.target and path.is_file() else None

    @property
    def modules(self) -> list[str]:
        """The local files that it deploys as modules."""
        paths = (self._local(item) for item in self._declarations if item.keyword == "module")
        return [path for path in paths if path]

    @property
    def used(self) -> str | None:
        """The local template of a .bicepparam file."""
        using = (item for item in self._declarations if item.keyword == "using")
        return next(map(self._local, using), None)

    @property
    def has_remote_modules(self) -> bool:
        linking = (item for item in self._declarations if item.keyword in ("module", "using"))
        return any(not self._local(item) for item in linking)

    def excerpts(self, trail: Trail) -> list[Excerpt]:
        """The innermost declaration that is in a local file, then what may hold its rules."""
        inputs = [item.excerpt for item in self._declarations if item.keyword in ("var", "param")]
        if self.used:
            own, *others = self._module(self.used).excerpts(trail)
            return [own, *inputs, *others]
        declaration = self._declaration_of(trail[0])
        if declaration is None:
            return [Excerpt(self.path, 1, self.text)]
        inner = self._local(declaration) if declaration.keyword == "module" else None
        deeper = self._module(inner).excerpts(trail[1:]) if inner and trail[1:] else []
        return [*deeper, declaration.excerpt, *inputs]

    def _module(self, path: str) -> "BicepText":
        if path not in self._modules:
            self._modules[path] = BicepText(path)
        return self._modules[path]

    def _declaration_of(self, step: Step) -> _Declaration | None:
        """By its symbolic name, or by its place: the compiler keeps the order of each kind."""
        kind = str(dig(step.resource, "type")).lower()
        alike = [
            item
            for item in self._declarations
            if item.keyword == "resource" and item.target.lower().partition("@")[0] == kind
        ]
        alike += [item for item in self._declarations if (item.keyword, kind) == _MODULE]
        if step.symbol:
            return next((item for item in alike if item.symbol == step.symbol), None)
        compiled = [
            resource
            for _, resource in declared_resources(step.template)
            if str(dig(resource, "type")).lower() == kind
        ]
        pairs = zip(compiled, alike, strict=True) if len(compiled) == len(alike) else ()
        return next((item for resource, item in pairs if resource is step.resource), None)
