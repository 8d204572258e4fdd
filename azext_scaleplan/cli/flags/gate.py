"""The flags of `check`."""

from typing import Any

from ...definition.errors import UsageError
from ...definition.units import parse_number
from ..values import positive
from .flag import Flag


def _ignores(texts: list[str]) -> list[Any]:
    from ...checks.metadata import closest
    from ...commands.check import Ignore
    from ...definition.findings import SEVERITIES

    found = []
    for text in texts:
        for entry in text.split(",") if "[" not in text else [text]:
            code, colon, resource = entry.strip().partition(":")
            if code not in SEVERITIES:
                meant = closest(code, frozenset(SEVERITIES))
                hint = f"Did you mean {meant}?" if meant else "A code is like never-wakes."
                raise UsageError(f"'{code}' is not a finding's code. {hint}")
            if colon and not resource:
                raise UsageError(f"'{entry}' has no resource after the colon.")
            found.append(Ignore(code, resource or None))
    return found


def _paths(texts: list[str]) -> list[str]:
    if "" in texts:
        raise UsageError("a path is empty.")
    return texts


def _flag(options: str, text: str, parse: Any = None, form: str = "") -> Flag:
    return Flag(options, text, parse, form, "check")


SUBJECTS = [
    _flag("--name -n", "The app or job; with --file, the one to pick. Default: all of them."),
    _flag(
        "--file -f",
        "Files and folders to read, or - for standard input. Needs no login.",
        lambda given: _paths(given) if isinstance(given, list) else given,
        "many",
    ),
    _flag("--exclude", "Names or paths to leave out of a folder, such as tests/*.", form="many"),
    _flag("--all", "Check every app and job in the subscription.", form="switch"),
    _flag(
        "--against-live",
        "With --file, also report what deploying would drop or reset.",
        form="switch",
    ),
]
FLAGS = {
    "Gate": [
        _flag(
            "--fail-on",
            "The mildest finding that makes it exit with 4. Default: error.",
            form="error warning info never",
        ),
        _flag(
            "--ignore",
            "CODE or CODE:RESOURCE entries for findings to leave out.",
            _ignores,
            "many",
        ),
        _flag("--report", "Write the findings to this file as SARIF 2.1.0."),
        _flag(
            "--core-quota",
            "Cores that one app may use. Default: a live environment's quota.",
            positive(parse_number),
        ),
    ]
}
