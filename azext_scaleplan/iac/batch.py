"""Reads many files and folders. One that cannot be read does not stop the others."""

# pathlib is slow on thousands of files, and cannot normalise a path.
# ruff: noqa: PTH100, PTH112

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..definition import prose
from ..definition.arm import dig
from ..definition.errors import InputError, UsageError
from ..definition.inventory import Inventory, Unread
from ..definition.resource import Resource
from ..files.source import Source
from ..files.text import decode, display_name, expanded, read_bytes
from .contents import Contents, FileOptions
from .copies import as_one_app, without_build_output
from .definitions import DefinitionReader, is_build_output
from .folders import Kind, Listing, kind_of_file, list_folder
from .fragments import is_fragment
from .naming import labelled
from .pairing import is_parameter_file, paired
from .screening import not_read, screened
from .shapes import APP_OR_JOB
from .templates.parameters import Parameters, values_in
from .templates.walk import is_template

Result = TypeVar("Result")


def read_batch(
    paths: Sequence[str], options: FileOptions, as_job: bool, exclude: Sequence[str]
) -> Inventory:
    """Return all that the files and folders define. `as_job` is for a bare scale block."""
    with closing(DefinitionReader(options, as_job)) as reader:
        return _Batch(reader, takes_broken=True).read(paths, list(exclude))


def read_resources(
    path: str, as_job: bool = False, options: FileOptions | None = None
) -> list[Resource]:
    """Return the apps and jobs of one file or folder, or raise an error if it has none."""
    with closing(DefinitionReader(options or FileOptions(), as_job)) as reader:
        found = _Batch(reader, takes_broken=False).read([path], [])
    if not found.resources:
        raise found.unread[0].error
    return found.resources


class _Batch:
    def __init__(self, reader: DefinitionReader, takes_broken: bool) -> None:
        self._reader = reader
        self._given = reader.options.parameters
        # Whether a template that does not compile is read as far as it goes.
        self._takes_broken = takes_broken
        self._found = Inventory()
        self._files: dict[str, Kind] = {}
        # By its absolute path, the path that a file was first met under.
        self._spellings: dict[str, str] = {}
        # A file that was given by name must hold an app or a job.
        self._named: set[str] = set()
        self._in_charts: set[str] = set()
        # The absolute paths of the files that a Bicep file deploys.
        self._modules: set[str] = set()

    def read(self, paths: Sequence[str], exclude: list[str]) -> Inventory:
        self._list(paths, exclude)
        bicep = self._start_bicep()
        loaded = {
            path: self._load(path)
            for path, kind in self._files.items()
            if kind not in ("bicep", "terraform")
        }
        sources = {path: item for path, item in loaded.items() if isinstance(item, Source)}
        values = self._parameter_files(sources, bicep)
        read: list[tuple[str, Contents]] = []
        for path in self._files:
            if loaded.get(path) or bicep.get(path) or path in values:
                read += self._readings(path, loaded.get(path), values.get(path) or [None])
        # A script may give --yaml a file that lies elsewhere.
        for path in dict.fromkeys(file for _, contents in read for file in contents.refers_to):
            if os.path.abspath(path) not in self._spellings and (item := self._load(path)):
                read += self._readings(path, item, [None])
        read += self._terraform(read, sources)
        built = {source.name for source in sources.values() if is_build_output(source)}
        return self._inventory(paths, read, built)

    def _inventory(
        self, paths: Sequence[str], read: list[tuple[str, Contents]], built: set[str]
    ) -> Inventory:
        found, everything = self._found, Contents()
        for path, contents in read:
            is_used = contents.resources or contents.refers_to or path in self._reader.cluster.used
            if is_used or path not in self._named:
                everything.add(contents)
            else:
                found.unread.append(Unread(path, _nothing_in(path, contents)))
        resources = as_one_app(without_build_output(everything.resources, built))
        found.resources = labelled(resources)
        found.skipped = list(dict.fromkeys([*found.skipped, *everything.skipped]))
        failures = (item for item in found.skipped if item.fails_run)
        found.unread += (Unread(item.source, InputError(item.message)) for item in failures)
        if not found.unread:
            _refuse_stray_parameters(self._given, everything.parameters)
        if not found.resources and not found.unread:
            places = ("the working folder" if path == "." else path for path in paths)
            nothing = f"No container app or job was found in {', '.join(places)}."
            message = " ".join([nothing, *(item.message for item in found.skipped[:1])])
            found.unread.append(Unread(paths[0], InputError(message)))
        return found

    def _list(self, paths: Sequence[str], exclude: list[str]) -> None:
        if list(paths).count("-") > 1:
            raise UsageError("--file can read standard input only once.")
        spellings = self._spellings
        for path in paths:
            # Unlike pathlib, this takes the text that az puts in place of @FILE for no folder.
            is_folder = path != "-" and os.path.isdir(expanded(path))
            try:
                listing = list_folder(path, exclude) if is_folder else Listing(_files_for(path))
            except InputError as error:
                self._found.unread.append(Unread(path, error))
                continue
            if not is_folder:
                self._named.add(spellings.setdefault(os.path.abspath(expanded(path)), path))
            self._found.skipped += listing.skipped
            self._in_charts |= listing.in_charts
            for file, kind in listing.files.items():
                self._files[spellings.setdefault(os.path.abspath(expanded(file)), file)] = kind

    def _attempt(self, path: str, action: Callable[[], Result]) -> Result | None:
        try:
            return action()
        except InputError as error:
            name = display_name(path)
            message = str(error) if name in str(error) else f"{name}: {error}"
            if path in self._named:
                self._found.unread.append(Unread(path, InputError(message)))
            else:
                self._found.skipped.append(not_read(path, message, fails_run=True))
            return None

    def _start_bicep(self) -> dict[str, bool]:
        """Begin to compile. Return whether each file that may lead to an app is read by itself.

        A module is checked through what deploys it, with the values that it gets there.
        """
        paths = [path for path, kind in self._files.items() if kind == "bicep"]
        opened = {p: self._attempt(p, partial(self._reader.bicep.files.at, p)) for p in paths}
        files = {
            path: file
            for path, file in opened.items()
            if file and (path in self._named or not _is_scaffolding(Path(path), self._files))
        }
        # Files that deploy each other in a circle stay, for the compiler to refuse.
        modules = {
            module
            for file in files.values()
            if file not in file.deployed
            for module in file.deployed
        }
        wanted = {
            path: path in self._named or file not in modules
            for path, file in files.items()
            if path in self._named or file.holds_app
        }
        for path in filter(wanted.get, wanted):
            self._reader.bicep.start(files[path])
        self._modules = {os.path.abspath(file.path) for file in modules}
        return wanted

    def _load(self, path: str) -> Source | Contents | None:
        if path in self._named:
            return self._attempt(path, partial(self._reader.load, path))
        kind, is_in_chart = self._files.get(path, "data"), path in self._in_charts
        return self._attempt(path, partial(screened, path, kind, is_in_chart, self._reader))

    def _parameter_files(
        self, sources: dict[str, Source], bicep: dict[str, bool]
    ) -> dict[str, list[Source]]:
        """Return those of each template. --parameters takes their place."""
        files = [it for p, it in sources.items() if p not in self._named and is_parameter_file(it)]
        if self._given or not files:
            return {}
        declared = {
            path: {item.symbol.lower() for item in file.declared("param")}
            for path in bicep
            if not (file := self._reader.bicep.files.at(path)).is_parameter_file
        }
        for path, source in sources.items():
            document = next(iter(source.documents), None)
            if is_template(document) and re.search(APP_OR_JOB, source.text, re.IGNORECASE):
                names = dig(document, "parameters")
                declared[path] = set(map(str.lower, names)) if isinstance(names, dict) else set()
        templates = self._files.keys() - {file.name for file in files}
        pairs = paired(files, declared, templates)
        self._found.skipped += pairs.skipped
        return {path: found for path, found in pairs.files.items() if path in declared}

    def _readings(
        self, path: str, loaded: Source | Contents | None, parameter_files: Sequence[Source | None]
    ) -> Iterator[tuple[str, Contents]]:
        for file in parameter_files:
            if contents := self._attempt(path, partial(self._contents, path, loaded, file)):
                yield path, contents

    def _contents(
        self, path: str, loaded: Source | Contents | None, values: Source | None
    ) -> Contents | None:
        given = self._given.over(values_in(values), values.name, values) if values else self._given
        if isinstance(loaded, Source):
            if not values and self._modules and path not in self._named and self._is_module(loaded):
                return None
            return self._reader.contents(loaded, given, is_named=path in self._named)
        contents = loaded or self._reader.bicep.contents(self._reader.bicep.files.at(path), given)
        if contents.failure and not (
            self._takes_broken and (contents.resources or path not in self._named)
        ):
            raise InputError(contents.failure)
        return contents

    def _is_module(self, source: Source) -> bool:
        """Return whether Bicep deploys it, or it is the build output of a module."""
        path = os.path.abspath(source.name)
        origin = str(Path(path).with_suffix(".bicep")) if is_build_output(source) else None
        return path in self._modules or origin in self._modules

    def _terraform(
        self, read: list[tuple[str, Contents]], sources: dict[str, Source]
    ) -> list[tuple[str, Contents]]:
        paths = [path for path, kind in self._files.items() if kind == "terraform"]
        if not paths:
            return []
        from .terraform.source import read_terraform

        path = next((path for path in paths if path in self._named), paths[0])
        # A state tells what was deployed, and not what will be.
        plans = [path for path, source in sources.items() if any(map(_is_plan, source.documents))]
        planned = [item for file, found in read if file in plans for item in found.resources]
        files, options = list(map(expanded, paths)), self._reader.options
        contents = self._attempt(path, partial(read_terraform, files, options, planned))
        if planned:
            self._named.discard(path)
        return [(path, contents)] if contents else []


def _nothing_in(path: str, contents: Contents) -> InputError:
    if contents.skipped:
        return InputError(contents.skipped[0].message)
    instead = contents.instead or "holds no container app, job, scale block or KEDA manifest."
    return InputError(f"{display_name(path)} {instead}")


def _is_scaffolding(path: Path, files: Collection[str]) -> bool:
    """Return whether it is a test of the template beside it, or lies in azd's module library."""
    if path.name.lower().endswith(".test.bicep"):
        return str(path.with_suffix("").with_suffix(".bicep")) in files
    libraries = (it.parent for it in path.parents if it.parts[-2:] == ("core", "host"))
    return any(str(library.with_name("main.bicep")) in files for library in libraries)


def _is_plan(document: object) -> bool:
    return bool(dig(document, "planned_values") or dig(document, "resource_changes"))


def _files_for(path: str) -> dict[str, Kind]:
    """Return what to read for a file that is given by name. Terraform reads a whole folder."""
    kind = kind_of_file(Path(path).name)
    if kind == "terraform" and ".tfvars" in path.lower():
        raise UsageError(f"Give {path} with --parameters, and its Terraform folder as --file.")
    if kind not in ("bicep", "terraform") or not (file := Path(expanded(path))).is_file():
        return {path: "data"}
    if file.suffix in (".bicep", ".tf") and is_fragment(decode(read_bytes(path), path, "replace")):
        return {path: "data"}
    if kind == "terraform":
        beside = (it for it in sorted(file.parent.iterdir()) if kind_of_file(it.name) == kind)
        return dict.fromkeys(map(str, beside), kind)
    return {path: kind}


def _refuse_stray_parameters(given: Parameters, declared: set[str] | None) -> None:
    """Refuse a parameter that nothing takes, since that slip would leave a default in force."""
    if given and declared is None:
        raise UsageError(
            "--parameters is for ARM templates and Bicep, or Terraform source, and none was given."
        )
    if stray := [name for name in given.named if name.lower() not in (declared or ())]:
        known = f" The parameters are: {prose.candidates(sorted(declared))}." if declared else ""
        raise UsageError(f"--parameters: no template has a parameter '{stray[0]}'.{known}")
