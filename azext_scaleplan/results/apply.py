"""How to apply a change, as results give it."""

from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from ..apply.application import Application


class ApplyResult(TypedDict):
    flags: list[str] | None
    command: str | None
    argv: list[str] | None
    verify: str | None
    rollback: str | None
    reason: str
    # What must be seen before applying. The notes start with these.
    warnings: list[str]
    notes: list[str]
    files: list[str]


def apply_result(application: "Application") -> ApplyResult:
    return {
        "flags": application.flags,
        "command": application.command,
        "argv": application.argv,
        "verify": application.verify,
        "rollback": application.rollback,
        "reason": application.reason,
        "warnings": application.warnings,
        "notes": [*application.warnings, *application.notes],
        "files": list(application.files),
    }
