"""Finds the declarations in a Bicep file, and the files that it refers to."""

import os
import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...definition.arm import dig
from ...definition.origin import Excerpt
from ...files.text import decode, expanded, read_bytes
from ..shapes import APP_OR_JOB
from ..templates.scope import DEPLOYMENT, declared_resources
from ..templates.walk import Trail, WrittenResource

# The first form takes a string with others inside it, such as '${uri(base, '/*')}'.
_STRING = r"'(?:[^'\\\n$]|\\.|\$(?!\{)|\$\{(?:[^{}'\n]|'[^'\n]*')*\})*'|'(?:[^'\\\n]|\\.)*'"
_STRING_OR_COMMENT = re.compile(
    rf"'''.*?(?:'''|\Z)|({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL
)
_DECLARATION = re.compile(
    r"^[ \t]*(?:(?P<linking>resource|module|using|extends)[ \t]+(?P<symbol>\w*)[ \t]*"
    r"'(?P<target>[^'\n]+)'(?P<existing>[ \t]+existing\b)?"
    r"|(?P<plain>var|param|output|type|func)[ \t]+(?P<name>\w+))",
    re.MULTILINE,
)
_IMPORT = re.compile(
    r"^import\s*(?:\{([^{}]*)\}|\*\s*as\s+(\w+))\s*from\s*'([^'\n]+)'", re.MULTILINE
)
_SECURE = re.compile(r"^[ \t]*@(sys\.)?secure\(", re.MULTILINE)
_APP_TYPE = re.compile(rf"{APP_OR_JOB}(?![\w/])", re.IGNORECASE)
_APP_MODULE = re.compile(r"container-?app(?!s?-(stack|env))|/app/job", re.IGNORECASE)
_APP_ARGUMENT = re.compile(
    r"\b(\w*m(in|ax)Replicas|scale(Settings|Rules)|eventTriggerConfig|managedEnvironment\w*Id)\s*:",
    re.IGNORECASE,
)
# The Azure Verified Modules for one kind of resource, and the patterns that host no workload.
_OTHER_MODULE = re.compile(
    r"avm/(res/|utl/|ptn/(authorization|network|security|policy|lz|alz|azd)\b)"
)


class HoldsApp(IntEnum):
    NO = 0
    # It deploys a module that is not among the files, and nothing says what that is.
    PERHAPS = 1
    PLAINLY = 2


class BicepDeclaration(NamedTuple):
    # "existing" stands for a resource that is only referred to.
    keyword: str
    symbol: str
    # A resource's type, or the path of a module.
    target: str
    excerpt: Excerpt
    # The offset just after its name, or after its target.
    offset: int
    is_secure: bool


def shown(path: str | Path) -> str:
    """Return the path from the working folder, if it lies in there."""
    file = Path(os.path.normpath(path))
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)


class BicepFiles:
    """The Bicep files of a run, each of which is read once."""

    def __init__(self) -> None:
        self._files: dict[str, BicepFile] = {}

    def at(self, path: str) -> "BicepFile":
        key = os.path.realpath(expanded(path))
        if key not in self._files:
            text = decode(read_bytes(path), path, "replace").replace("\r\n", "\n")
            self._files[key] = BicepFile(path, text, self)
        return self._files[key]


class BicepFile:
    """A .bicep or .bicepparam file, or an ARM template that one of them deploys."""

    def __init__(self, path: str, text: str, files: BicepFiles) -> None:
        self.path = path
        self.text = text
        self._files = files
        self._linked: dict[str, BicepFile | None] = {}

    @property
    def is_json(self) -> bool:
        return self.path.lower().endswith((".json", ".jsonc"))

    @property
    def is_parameter_file(self) -> bool:
        return self.path.lower().endswith(".bicepparam")

    @cached_property
    def _code(self) -> str:
        """Return the text, with spaces in place of comments and of strings of several lines."""
        return _STRING_OR_COMMENT.sub(lambda item: item[1] or re.sub(".", " ", item[0]), self.text)

    @cached_property
    def declarations(self) -> list[BicepDeclaration]:
        matches = [] if self.is_json else list(_DECLARATION.finditer(self._code))
        ends = [*(match.start() for match in matches[1:]), len(self._code)]
        found, line, position = [], 1, 0
        for match, end in zip(matches, ends, strict=False):
            decorated = self._code[position : match.start()]
            line, position = line + decorated.count("\n"), match.start()
            declaration = BicepDeclaration(
                keyword="existing" if match["existing"] else match["linking"] or match["plain"],
                symbol=match["symbol"] or match["name"] or "",
                target=match["target"] or "",
                excerpt=Excerpt(self.path, line, self._code[position:end]),
                offset=match.end(),
                is_secure=bool(_SECURE.search(decorated.rpartition("\n}")[2])),
            )
            found.append(declaration)
        return found

    def declared(self, *keywords: str) -> list[BicepDeclaration]:
        return [item for item in self.declarations if item.keyword in keywords]

    @cached_property
    def imports(self) -> dict[str, tuple[str, str | None]]:
        """Return the file of each import and its name there, which a namespace lacks."""
        found: dict[str, tuple[str, str | None]] = {}
        for names, namespace, target in _IMPORT.findall(self._code):
            pairs = re.findall(r"(\w+)(?:\s+as\s+(\w+))?", names)
            found |= {alias or name: (target, name) for name, alias in pairs}
            if namespace:
                found[namespace] = target, None
        return found

    def linked(self, target: str) -> "BicepFile | None":
        """Return the file at a path that this one names, or None if it is not a local file."""
        if target not in self._linked:
            path = shown(Path(expanded(self.path)).parent / target)
            is_local = ":" not in target and os.path.isfile(path)  # noqa: PTH113
            self._linked[target] = self._files.at(path) if is_local else None
        return self._linked[target]

    @property
    def template(self) -> "BicepFile | None":
        """Return the local template that a .bicepparam file is for."""
        return next((self.linked(item.target) for item in self.declared("using")), None)

    @cached_property
    def deployed(self) -> "set[BicepFile]":
        """Return the local files that it deploys, at any depth."""
        found, waiting = set[BicepFile](), [self]
        while waiting:
            file = waiting.pop()
            linked = (file.linked(item.target) for item in file.declared("module", "using"))
            fresh = {item for item in linked if item} - found
            found |= fresh
            waiting += fresh
        return found

    @cached_property
    def holds_app(self) -> HoldsApp:
        return max(file._declares_app for file in (self, *self.deployed))

    @cached_property
    def _declares_app(self) -> HoldsApp:
        if self.is_json:
            return HoldsApp.PLAINLY if _APP_TYPE.search(self.text) else HoldsApp.NO
        return max(map(self.verdict_on, self.declarations), default=HoldsApp.NO)

    def verdict_on(self, item: BicepDeclaration) -> HoldsApp:
        """Return whether a declaration is an app, as far as no other local file says so."""
        kind, text = item.target.lower().partition("@")[0], item.excerpt.text
        if item.keyword == "resource":
            is_app = _APP_TYPE.search(text if kind == DEPLOYMENT else kind)
            is_hosted = kind == "microsoft.web/sites" and _APP_ARGUMENT.search(text)
            return HoldsApp.PLAINLY if is_app or is_hosted else HoldsApp.NO
        if item.keyword not in ("module", "using") or self.linked(item.target):
            return HoldsApp.NO
        if _APP_MODULE.search(item.target):
            return HoldsApp.PLAINLY
        if _OTHER_MODULE.search(item.target) and "web/site" not in item.target:
            return HoldsApp.NO
        if _APP_ARGUMENT.search(text):
            return HoldsApp.PLAINLY
        return HoldsApp.NO if _OTHER_MODULE.search(item.target) else HoldsApp.PERHAPS

    def written(self, trail: Trail) -> "Iterator[tuple[BicepFile, BicepDeclaration]]":
        """Yield the declaration of each step, from the outermost, as far as they are local."""
        file: BicepFile | None = self.template or self
        for step in trail:
            declaration = file and file._declaration_of(step)
            if not file or not declaration:
                return
            yield file, declaration
            file = file.linked(declaration.target)

    def symbols(self, trail: Trail) -> list[str]:
        return [declaration.symbol for _, declaration in self.written(trail)][::-1]

    def excerpts(self, trail: Trail) -> list[Excerpt]:
        """Return the innermost local declaration, and then, outwards, what may hold its rules."""
        excerpts = []
        for file, declaration in reversed(list(self.written(trail))):
            excerpts += [item.excerpt for item in (declaration, *file.declared("var", "param"))]
        own, *others = excerpts or [Excerpt(self.path, 1, self.text)]
        values = self.declared("var", "param") if self.is_parameter_file else []
        return [own, *(item.excerpt for item in values), *others]

    def _declaration_of(self, step: WrittenResource) -> BicepDeclaration | None:
        """Find it by its symbolic name, or by its place: the compiler keeps each kind's order."""
        kind = str(dig(step.resource, "type")).lower()
        alike = [i for i in self.declared("resource") if i.target.lower().partition("@")[0] == kind]
        if kind == DEPLOYMENT:
            alike += self.declared("module")
        if step.symbol:
            return next((item for item in alike if item.symbol == step.symbol), None)
        compiled = [
            resource
            for _, resource in declared_resources(step.template)
            if str(dig(resource, "type")).lower() == kind
        ]
        pairs = zip(compiled, alike, strict=True) if len(compiled) == len(alike) else ()
        return next((item for resource, item in pairs if resource is step.resource), None)
