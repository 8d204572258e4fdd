"""Lists the files of a folder, and tells from its name what each may be."""

# pathlib is slow on thousands of files, and cannot normalise a path.
# ruff: noqa: PTH110, PTH113, PTH114, PTH120

import os
import re
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import PurePath
from typing import Literal

from ..definition.errors import InputError
from ..definition.inventory import Skipped
from ..files.text import expanded

MOST_FILES = 100_000

Kind = Literal["data", "bicep", "terraform", "script", "program"]

_SUFFIXES: dict[Kind, str] = {
    "data": r"json[cl5]?|ndjson|ya?ml|tfstate|arm",
    "bicep": r"bicep|bicepparam",
    "terraform": r"tf|tofu|tfvars",
    "script": r"sh|bash|zsh|ksh|fish|ps1|psm1|azcli|cmd|bat|mk",
    "program": r"csx?|fsx?|[cm]?[jt]s|py|go|java|kts?|groovy|rb|hcl|jsonnet|libsonnet|cue",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{suffixes})" for kind, suffixes in _SUFFIXES.items()))
_TEMPLATE_SUFFIX = re.compile(r"\w*te?m?pl(ate)?|j2|jinja2?|liquid|hbs|mustache")
# After a suffix that is read, these mark a file that nobody deploys.
_DISCARDED = re.compile(r"bak|backup|orig|old|rej|swp|md|lock|map|snap|png|svg|gz|zip|.*~")
_PROSE = ("readme", "changelog", "changes", "history", "notes", "todo")
_NOT_SOURCE = {".git", ".terraform", ".terragrunt-cache", ".venv", "node_modules", "site-packages"}


@dataclass
class Listing:
    files: dict[str, Kind] = field(default_factory=dict)
    # The files of the Helm charts below the folder, which are for Kubernetes.
    in_charts: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)


def kind_of_file(name: str) -> Kind | None:
    """Return what it may be. A template, such as app.yaml.j2, is data of a format yet unknown."""
    *earlier, last = name.lower().lstrip(".").split(".")
    if not earlier:
        return None if last in _PROSE else "script"
    if name == "package.json":
        return "program"
    if last == "json" and earlier[1:] and earlier[-1] in ("tf", "tfvars", "tofu"):
        return "terraform"
    if known := _KIND.fullmatch(last):
        return next(kind for kind in _SUFFIXES if kind == known.lastgroup)
    if earlier[-1] in ("tfvars", "bicepparam") and last in ("example", "sample", "dist"):
        return None
    inner = (match.lastgroup for match in map(_KIND.fullmatch, earlier[1:]) if match)
    is_template = _TEMPLATE_SUFFIX.fullmatch(last) or any(kind != "program" for kind in inner)
    if not is_template or _DISCARDED.fullmatch(last):
        return None
    return "terraform" if earlier[-1] == "tfvars" else "data"


def list_folder(folder: str, exclude: list[str]) -> Listing:
    listing, top = Listing(), expanded(folder)
    real_top = PurePath(os.path.realpath(top))
    walked, charts = {real_top}, set[str]()

    def is_wanted(parent: str, name: str) -> bool:
        forms = (name, PurePath(parent, name).as_posix()) if exclude else ()
        return not any(fnmatch(form, PurePath(it).as_posix()) for it in exclude for form in forms)

    def is_new(path: str) -> bool:
        """Return whether to enter a folder. A link may lead to one that is read anyway."""
        if not os.path.islink(path):
            return True
        target = PurePath(os.path.realpath(path))
        if any(target.is_relative_to(other) for other in walked):
            return False
        if real_top.is_relative_to(target):
            reason = f"{path} links to a folder around {folder}, so it was not followed."
            listing.skipped.append(Skipped(path, reason, "Check that folder, or --exclude this."))
            return False
        walked.add(target)
        return True

    def refuse(error: OSError) -> None:
        reason = f"Cannot read {error.filename}: {error.strerror}."
        fix = "Allow reading it, or leave it out with --exclude."
        listing.skipped.append(Skipped(error.filename, reason, fix, fails_run=True))

    for parent, folders, names in os.walk(top, onerror=refuse, followlinks=True):
        wanted = (name for name in sorted(folders) if name not in _NOT_SOURCE)
        folders[:] = (n for n in wanted if is_wanted(parent, n) and is_new(_joined(parent, n)))
        if ("Chart.yaml" in names and parent != top) or os.path.dirname(parent) in charts:
            charts.add(parent)
        for name in sorted(names):
            if not (kind := kind_of_file(name)) or not is_wanted(parent, name):
                continue
            if os.path.isfile(path := _joined(parent, name)):  # Not a pipe, which never ends.
                listing.files[path] = kind
                if parent in charts:
                    listing.in_charts.add(path)
            elif kind in ("data", "bicep", "terraform") and not os.path.exists(path):
                reason = f"{path} links to a file that is not there."
                listing.skipped.append(Skipped(path, reason, "Mend the link, or --exclude it."))
        if len(listing.files) > MOST_FILES:
            raise InputError(f"{folder} has more than the limit of {MOST_FILES:,} files.")
    return listing


def _joined(parent: str, name: str) -> str:
    return os.path.normpath(f"{parent}/{name}")
