"""Pairs the JSON parameter files of a folder with the templates that they are for."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from ..definition.arm import dig, states
from ..definition.inventory import Skipped
from ..files.source import Source

_PARAMETER_NAME = re.compile(r"(?:(.*)[._-])?param(eter)?s?([._-].+)?\.jsonc?", re.IGNORECASE)
_PARAMETER_FOLDER = re.compile(r"param(eter)?s?|env(ironment)?s?|configs?", re.IGNORECASE)
_ENVIRONMENT = re.compile(
    r"(dev(elop(ment)?)?|te?st(ing)?|qa|uat|sta?g(e|ing)?|(pre-?)?pro?d(uction)?|sandbox)\d*|",
    re.IGNORECASE,
)
# What azd, the portal's export and the quickstarts call the template that is deployed.
_MAIN_NAMES = ("main", "template", "azuredeploy")


@dataclass
class Pairs:
    # The parameter files of each template.
    files: dict[str, list[Source]] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)


def has_parameter_name(path: str) -> bool:
    if "param" not in path.lower():
        return False
    file = PurePath(path)
    return bool(_PARAMETER_NAME.fullmatch(file.name)) or "param" in file.parent.name.lower()


def is_parameter_file(source: Source) -> bool:
    document = source.documents[0] if len(source.documents) == 1 else None
    if "deploymentparameters" in str(dig(document, "$schema")).lower():
        return True
    if not isinstance(document, dict) or states(document, "resources"):
        return False
    entries = document.get("parameters", document if has_parameter_name(source.name) else None)
    return isinstance(entries, dict) and any(
        states(entry, "value") or states(entry, "reference") for entry in entries.values()
    )


def paired(
    sources: Iterable[Source], declared: Mapping[str, set[str]], paths: Collection[str]
) -> Pairs:
    """Pair them. `declared` has the parameters of each template that may deploy an app."""
    pairs = Pairs()
    for source in sources:
        document = source.documents[0]
        entries = document.get("parameters", document)
        names = set(map(str.lower, entries)) if isinstance(entries, dict) else set()
        # azd passes over a value that the template does not declare, so not all need fit.
        fitting = [path for path in declared if 2 * len(names & declared[path]) >= len(names)]
        folders, stem = _folders_and_stem(source.name)
        templates = _named_after(stem, folders, paths) or _default(stem, folders, fitting)
        for template in templates:
            pairs.files.setdefault(template, []).append(source)
        if names and fitting and not templates:
            around = set(PurePath(source.name).parents)
            near = max(fitting, key=lambda path: len(around.intersection(PurePath(path).parents)))
            reason = (
                f"{source.name} has parameters that {near} takes, but is named after no template."
            )
            fix = f"If it is for that one, check with --file {near} --parameters {source.name}."
            pairs.skipped.append(Skipped(source.name, reason, fix))
    return pairs


def _folders_and_stem(path: str) -> tuple[list[PurePath], str]:
    """Return where its template may be, the nearest first, and its name without "parameters"."""
    file = PurePath(path)
    folders = [file.parent]
    while folders[-1].name and len(folders) < 3:
        name = folders[-1].name
        if not _PARAMETER_FOLDER.fullmatch(name) and not _ENVIRONMENT.fullmatch(name):
            break
        folders.append(folders[-1].parent)
    named = _PARAMETER_NAME.fullmatch(file.name)
    return folders, (named[1] or "") if named else file.stem


def _named_after(stem: str, folders: list[PurePath], paths: Collection[str]) -> list[str]:
    # The longest first: app.prod.parameters.json is for app.prod.json, or else for app.json.
    ends = [len(stem), *(mark.start() for mark in reversed(list(re.finditer("[._-]", stem))))]
    return _first_present(folders, [stem[:end] for end in ends], paths)


def _default(stem: str, folders: list[PurePath], fitting: list[str]) -> list[str]:
    """Return the main template or, for a file named after an environment, the only one."""
    if main := _first_present(folders, _MAIN_NAMES, fitting):
        return main
    near = [path for path in fitting if PurePath(path).parent in folders]
    is_alone = len({PurePath(path).with_suffix("") for path in near}) == 1
    return near if is_alone and _ENVIRONMENT.fullmatch(stem) else []


def _first_present(
    folders: list[PurePath], stems: Collection[str], paths: Collection[str]
) -> list[str]:
    """Return the first template of these names, with its build output."""
    for folder in folders:
        for stem in stems:
            forms = (str(folder / f"{stem}{suffix}") for suffix in (".bicep", ".json", ".jsonc"))
            if present := [path for path in forms if path in paths]:
                return present
    return []
