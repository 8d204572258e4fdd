"""Chooses the files of a folder that are deployed, and pairs templates with their parameters."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from ..definition.errors import InputError
from .definitions import BICEP_SUFFIXES, TERRAFORM_SUFFIXES
from .text import decode, read_bytes

MOST_FILES = 100_000

_SUFFIXES = (".json", ".jsonc", ".yaml", ".yml", ".tfstate", *BICEP_SUFFIXES, *TERRAFORM_SUFFIXES)
_NOT_SOURCE = {".git", ".terraform", ".terragrunt-cache", ".venv", "node_modules", "site-packages"}
# main.parameters.json, main.parameters.prod.json or main.prod.parameters.json
_PARAMETER_FILE = re.compile(r"([^.]+)(\.[^.]+)*?\.param(eter)?s([._-].+)?\.jsonc?", re.IGNORECASE)
_TERRAFORM_APP = re.compile(
    r'^\s*resource\s+"azurerm_container_app(_job)?"|^\s*"azurerm_container_app(_job)?"\s*:'
    r'|^\s*"?type"?\s*[=:]\s*"microsoft\.app/(containerapps|jobs)@',
    re.IGNORECASE | re.MULTILINE,
)
_BICEP_APP = re.compile(r"microsoft\.app/(containerapps|jobs)", re.IGNORECASE)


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
    left_out = {*sources, *_bicep_left_out(paths)}
    present, companions = set(paths), dict[str, list[str]]()
    for path in paths:
        parent, name = os.path.split(path)
        if match := _PARAMETER_FILE.fullmatch(name):
            for suffix in (".bicep", ".json"):
                if (template := os.path.join(parent, match[1] + suffix)) in present:  # noqa: PTH118
                    companions.setdefault(template, []).append(path)
                    left_out.add(path)
    entries = []
    for path in paths:
        if path not in left_out:
            files = None if has_parameters else companions.get(path)
            entries += [Entry(path, False, file) for file in files] if files else [Entry(path)]
    return entries, sources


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
