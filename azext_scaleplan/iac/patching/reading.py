"""Reads the user's files as they would be with a patch, which is written to none of them."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ...definition.arm import Json, dig
from ...definition.errors import PlanError
from ...definition.inventory import Skipped
from ...definition.resource import Resource
from ...files.text import expanded, read_bytes, reading_instead
from ..batch import read_batch
from ..bicep.compiler import Compiler
from ..bicep.source import BicepFile, BicepFiles
from ..bicep.translation import translated
from ..contents import FileOptions
from ..templates.parameters import read_parameters
from ..templates.reading import TemplateOrigin
from ..templates.walk import walk
from .diffs import EditedFile

# The edited files, by their real paths.
Draft = Mapping[str, EditedFile]
# The apps of a reading, by keys that an edit does not change.
Apps = dict[Hashable, Resource]
# The templates that the compiler has made, by the real paths of their Bicep files.
Compiled = Mapping[str | None, Json]

_QUOTED = re.compile(rb"'(?=([^'\n$]{1,260})')")


@dataclass(frozen=True)
class Sources:
    """What the apps were read from."""

    paths: Sequence[str]
    # The words of --parameters.
    parameters: Sequence[str] = ()
    options: FileOptions = field(default_factory=FileOptions)
    as_job: bool = False
    exclude: Sequence[str] = ()


class Reader:
    def __init__(self, sources: Sources, resources: Sequence[Resource]) -> None:
        self.sources = sources
        self._compiled: dict[Hashable, Json | Skipped] = {}
        self._restored = dict(_registry_modules(resources))

    def given(self, draft: Draft, compiled: Compiled | None = None) -> Apps:
        """Return the apps of the files and parameters that the user gave."""
        return self._read(self.sources, draft, compiled or {})

    def around(self, folder: str, draft: Draft) -> Apps:
        """Return every app in a folder, in each of its environments."""
        return self._read(Sources([folder], options=self.sources.options), draft, {})

    def _read(self, sources: Sources, draft: Draft, compiled: Compiled) -> Apps:
        def template_of(file: BicepFile) -> Json | None:
            return compiled.get(real(file.path)) or self._template(file)

        with editing(draft):
            try:
                parameters = read_parameters(sources.parameters)
                options = replace(sources.options, parameters=parameters, template_of=template_of)
                found = read_batch(sources.paths, options, sources.as_job, sources.exclude)
            except PlanError:
                return {}
        apps, seen = Apps(), Counter[Hashable]()
        for item in found.resources:
            key = real(item.file), real(item.parameter_file), item.declaration
            seen[key] += 1
            apps[key, seen[key]] = item
        return apps

    def _template(self, file: BicepFile) -> Json | None:
        """Translate Bicep, since a compile for each trial would take seconds."""
        done: dict[BicepFile, Json | None] = {}
        template = translated(file, done)
        for caller, document in done.items():
            for item in caller.declared("module"):
                if item.target in self._restored and document:
                    module = document["resources"][item.symbol]["properties"]
                    module["template"] = self._restored[item.target]
        return template

    def compiled(self, path: str, draft: Draft) -> Json | Skipped:
        """Compile a copy of a Bicep file and of those that it names."""
        key = path, frozenset(draft.values())
        if key not in self._compiled:
            self._compiled[key] = self._compile(path, draft)
        return self._compiled[key]

    def _compile(self, path: str, draft: Draft) -> Json | Skipped:
        options = replace(self.sources.options, restore=False)
        source = Path(os.path.abspath(expanded(path)))  # noqa: PTH100
        with tempfile.TemporaryDirectory() as folder, editing(draft):
            copy_of = partial(_copy_of, Path(folder))
            for file in _needed_by(source):
                copy_of(file).parent.mkdir(parents=True, exist_ok=True)
                copy_of(file).write_bytes(read_bytes(str(file)))
            compiler = Compiler(options)
            try:
                return compiler.start(BicepFiles().at(str(copy_of(source)))).result()
            finally:
                compiler.stop()


def editing(draft: Draft) -> AbstractContextManager[None]:
    return reading_instead({path: file.text.encode() for path, file in draft.items()})


def first_changed(before: Apps, after: Apps, but: Sequence[Hashable]) -> Resource | None:
    for key, app in before.items():
        if key not in but and (key not in after or unlabelled(app) != unlabelled(after[key])):
            return app
    return None


def unlabelled(app: Resource) -> Resource:
    """Return it without its label, which changes when a compiled copy no longer equals it."""
    return replace(app, short_names=())


def real(path: str | None) -> str | None:
    return path and os.path.realpath(expanded(path))


def _registry_modules(resources: Sequence[Resource]) -> Iterator[tuple[str, Json]]:
    """Yield the compiled template of each module that is not a local file and deploys an app."""
    origins = (item.origin for item in resources if isinstance(item.origin, TemplateOrigin))
    for origin in {(item.template.file, item.given.file): item for item in origins}.values():
        if not isinstance(root := origin.template.locator, BicepFile):
            continue
        for found in walk(origin.template.document, origin.given.values).resources:
            for (file, item), step in zip(root.written(found.trail), found.trail, strict=False):
                template = dig(step.resource, "properties", "template")
                if item.keyword == "module" and template and not file.linked(item.target):
                    yield item.target, template


def _copy_of(folder: Path, file: Path) -> Path:
    return folder.joinpath(*file.parts[1:])


def _needed_by(first: Path) -> set[Path]:
    """Return the file, those that it names at any depth, and the settings that apply to them."""
    found, waiting = {first}, [first]
    while waiting:
        file = waiting.pop()
        if file.suffix.lower() in (".bicep", ".bicepparam"):
            names = (
                name.decode(errors="replace") for name in _QUOTED.findall(read_bytes(str(file)))
            )
            paths = [os.path.normpath(file.parent / name) for name in names if name[0] != "/"]
            paths += (str(folder / "bicepconfig.json") for folder in file.parents)
            fresh = set(map(Path, filter(os.path.isfile, paths))) - found
            found |= fresh
            waiting += fresh
    return found
