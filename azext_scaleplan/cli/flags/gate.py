"""The flags of `check`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...definition.errors import UsageError
from .flag import FlagGroup, choice, many, one, switch, words

if TYPE_CHECKING:
    from ...commands.check import Ignore

_CHECK = ("check",)
_MANY_APPS = ("check", "review")


def _ignores(texts: list[str]) -> "Sequence[Ignore]":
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


def _paths(texts: list[str]) -> Sequence[str]:
    if "" in texts:
        raise UsageError("a path is empty.")
    return texts


class SubjectFlags(FlagGroup):
    title = "App"

    files = many(
        "Files and folders to read, or - for standard input. Needs no login.",
        _paths,
        _MANY_APPS,
        "--file -f",
    )
    exclude = words("Names or paths to leave out of a folder, such as tests/*.", _MANY_APPS)
    all = switch("Take every app and job in the subscription.", _MANY_APPS)
    against_live = switch("With --file, also report what deploying would drop or reset.", _CHECK)


class GateFlags(FlagGroup):
    title = "Gate"

    fail_on = choice(
        "The mildest finding that makes it exit with 4. Default: error.",
        ("error", "warning", "info", "never"),
        _CHECK,
    )
    ignore = many("CODE or CODE:RESOURCE entries for findings to leave out.", _ignores, _CHECK)
    sarif_report = one("Write the findings to this file as SARIF 2.1.0.", str, _CHECK, "--report")
