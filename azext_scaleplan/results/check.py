"""The result of `check`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypedDict

from ..definition.inventory import Skipped, Unread
from .common import AssumptionResult, DefinitionResult, FindingResult

if TYPE_CHECKING:
    from .live import LiveResult


class OptionalKeys(TypedDict, total=False):
    # Of a job: Event, Schedule or Manual.
    trigger: str
    live: "LiveResult"


class CheckedResult(DefinitionResult, OptionalKeys):
    """One app or job, with the settings that one or more parameter files give it."""

    label: str | None
    resourceId: str | None
    file: str | None
    line: int | None
    # The first of parameterFiles.
    parameterFile: str | None
    parameterFiles: list[str]
    switchedOff: bool


class SourceResult(TypedDict):
    source: str
    message: str


class CheckResult(TypedDict):
    summary: str
    passed: bool
    resources: list[CheckedResult]
    findings: list[FindingResult]
    ignored: list[FindingResult]
    skipped: list[SourceResult]
    unread: list[SourceResult]
    assumptions: list[AssumptionResult]


def source_results(items: Iterable[Skipped | Unread]) -> list[SourceResult]:
    return [{"source": item.source, "message": item.message} for item in items]
