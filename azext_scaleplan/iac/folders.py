"""Chooses the files of a folder that are deployed, and pairs templates with their parameters."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ..definition.errors import InputError
from ..files.text import decode, read_bytes
from .definitions import BICEP_SUFFIXES, TERRAFORM_SUFFIXES
from .shapes import APP_OR_JOB

MOST_FILES = 100_000

_SUFFIXES = (".json", ".jsonc", ".yaml", ".yml", ".tfstate", *BICEP_SUFFIXES, *TERRAFORM_SUFFIXES)
_NOT_SOURCE = {".git", ".terraform", ".terragrunt-cache", ".venv", "node_modules", "site-packages"}
_PARAMETER_FILE = re.compile(r"(?:(.*)[._-])?param(eter)?s([._-].+)?\.jsonc?", re.IGNORECASE)
_PARAMETER_FOLDERS = ("parameters", "params")
# What azd, the portal's export and the quickstarts call the template that is deployed.
_MAIN_NAMES = ("main", "template", "azuredeploy")
_TERRAFORM_APP = re.compile(
    r'^\s*resource\s+"azurerm_container_app(_job)?"|^\s*"azurerm_container_app(_job)?"\s*:'
    r'|^\s*"?type"?\s*[=:]\s*"microsoft\.app/(containerapps|jobs)@',
    re.IGNORECASE | re.MULTILINE,
)
_BICEP_APP = re.compile(APP_OR_JOB, re.IGNORECASE)


class Entry(NamedTuple):
    path: str
    # It was given by name, so it must hold an app or a job.
    named: bool = False
    parameter_file: str | None = None


def entries_in(
    folder: str, exclude: list[str], has_parameters: bool
) -> tuple[list[Entry], list[str]]:
    """What to read, and the Terraform sources, which cannot be."""
    paths = list(_walk(folder, exclude))
    sources = [path for path in paths if path.lower().endswith(TERRAFORM_SUFFIXES)]
    companions = _parameter_files(paths)
    left_out = {*sources, *_bicep_left_out(paths), *chain.from_iterable(companions.values())}
    entries = []
    for path in paths:
        if path not in left_out:
            files = None if has_parameters else companions.get(path)
            entries += [Entry(path, False, file) for file in files] if files else [Entry(path)]
    return entries, sources


def _parameter_files(paths: list[str]) -> dict[str, list[str]]:
    """Of each template: those that are named after it, or else those named after no template."""
    present = set(paths)
    own: dict[str, list[str]] = {}
    loose: dict[str, list[str]] = {}

    def first_template(folder: Path, stems: Iterable[str]) -> list[str]:
        pairs = ([str(folder / (stem + end)) for end in (".bicep", ".json")] for stem in stems)
        return next(filter(None, ([t for t in pair if t in present] for pair in pairs)), [])

    for path in paths:
        if "param" not in path.lower() or not (match := _PARAMETER_FILE.fullmatch(Path(path).name)):
            continue
        folder, stem = Path(path).parent, match[1] or ""
        if folder.name.lower() in _PARAMETER_FOLDERS:
            folder = folder.parent
        # The longest first: app.prod.parameters.json is for app.prod.json, or else for app.json.
        ends = [len(stem), *(mark.start() for mark in reversed(list(re.finditer("[._-]", stem))))]
        named = first_template(folder, (stem[:end] for end in ends))
        for template in named or first_template(folder, _MAIN_NAMES):
            (own if named else loose).setdefault(template, []).append(path)
    return loose | own


def terraform_apps(paths: list[str]) -> list[str]:
    return [path for path in paths if _TERRAFORM_APP.search(_loose_text(path))]


def _loose_text(path: str) -> str:
    return decode(read_bytes(path), path, "replace")


def _walk(folder: str, exclude: list[str]) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    def is_wanted(parent: str, name: str) -> bool:
        forms = (name, Path(parent, name).as_posix()) if exclude else ()
        return not any(fnmatch(form, Path(item).as_posix()) for item in exclude for form in forms)

    count = 0
    for parent, folders, files in os.walk(Path(folder).expanduser(), onerror=refuse):
        folders[:] = sorted(n for n in folders if n not in _NOT_SOURCE and is_wanted(parent, n))
        for name in sorted(files):
            path = os.path.normpath(f"{parent}/{name}")
            # Not a pipe, which would never end, nor a link that leads nowhere.
            if (
                name.lower().endswith(_SUFFIXES)
                and is_wanted(parent, name)
                and Path(path).is_file()
            ):
                if (count := count + 1) > MOST_FILES:
                    raise InputError(f"{folder} has more than the limit of {MOST_FILES:,} files.")
                yield path


def _bicep_left_out(paths: list[str]) -> set[str]:
    """A module is checked through what deploys it: alone, its defaults could raise false alarms.

    A file that cannot lead to an app is not worth the seconds that compiling takes.
    """
    files = [path for path in paths if path.lower().endswith(BICEP_SUFFIXES)]
    if not files:
        return set()
    from .bicep_text import BicepText

    texts: dict[Path, BicepText] = {}

    def text_of(path: str) -> BicepText:
        if (key := Path(path).resolve()) not in texts:
            texts[key] = BicepText(path, _loose_text(path))
        return texts[key]

    def reached(path: str) -> set[BicepText]:
        found, waiting = set[BicepText](), [text_of(path)]
        while waiting:
            text = waiting.pop()
            fresh = {text_of(item) for item in (*text.modules, text.used) if item} - found
            found |= fresh
            waiting += fresh
        return found

    below = {path: reached(path) for path in files}
    # Files that deploy each other in a circle stay, for the compiler to refuse.
    deployed = {t for path, found in below.items() if text_of(path) not in found for t in found}
    return {
        path
        for path, found in below.items()
        if text_of(path) in deployed
        or not any(
            _BICEP_APP.search(t.text) or t.has_remote_modules for t in (text_of(path), *found)
        )
    }
