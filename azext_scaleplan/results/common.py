"""The parts that every result shares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypedDict, TypeVar

from ..checks import worst_first
from ..definition.assumptions import Assumption, distinct
from ..definition.changes import Proposed
from ..definition.findings import Finding, Severity
from ..definition.json_numbers import optional
from ..definition.model import Definition
from ..definition.resource import Resource

EXIT_MISSED = 4

Result = TypeVar("Result", covariant=True)


@dataclass(frozen=True)
class Answer(Generic[Result]):
    """What a command returns: its result, and what the caller has to do about it."""

    result: Result
    # Whether a gate should stop it. A run with nothing to test is not a failure.
    failed: bool = False
    # The files that the result's commands need, as text by path.
    files: dict[str, str] = field(default_factory=dict)
    # The exit code of an input that could not be read, where the result covers the others.
    error_code: int | None = None
    # What --emit writes, and why it leaves out an app. A scale block may follow such a message.
    proposals: Sequence[Proposed] = ()
    omissions: Sequence[str] = ()

    @property
    def exit_code(self) -> int:
        return self.error_code or (EXIT_MISSED if self.failed else 0)


class AssumptionResult(TypedDict):
    code: str
    message: str
    flag: str | None
    important: bool


class _LiveFix(TypedDict, total=False):
    command: str


class FindingResult(_LiveFix):
    code: str
    severity: Severity
    resource: str | None
    rule: str | None
    message: str
    fix: str
    file: str | None
    line: int | None


class RuleResult(TypedDict):
    name: str | None
    type: str
    target: float | None
    activation: float | None
    implicit: bool
    unit: str
    perReplica: bool
    defaults: list[str]


class _JobSettings(TypedDict, total=False):
    parallelism: int | None


class DefinitionResult(_JobSettings):
    name: str | None
    kind: Literal["app", "job"]
    minReplicas: int | None
    maxReplicas: int | None
    pollingInterval: int | None
    cooldownPeriod: int | None
    defaults: list[str]
    rules: list[RuleResult]


class AppResult(TypedDict):
    """The keys that a result about one app or job has beside its summary."""

    definition: DefinitionResult
    findings: list[FindingResult]
    assumptions: list[AssumptionResult]


def assumption_results(assumptions: Iterable[Assumption]) -> list[AssumptionResult]:
    return [
        {"code": it.code, "message": it.message, "flag": it.flag, "important": it.important}
        for it in distinct(assumptions)
    ]


def finding_result(finding: Finding, resource: Resource) -> FindingResult:
    origin, values = resource.origin, resource.parameter_file
    file, line = origin.place(finding.rule, finding.key) if origin else (resource.file, None)
    result: FindingResult = {
        "code": finding.code,
        "severity": finding.severity,
        "resource": resource.identifier,
        "rule": finding.rule,
        "message": f"{finding.message} That is with {values}." if values else finding.message,
        "fix": finding.fix,
        "file": file,
        "line": line,
    }
    if finding.command:
        result["fix"], result["command"] = f"{finding.fix} {finding.command}", finding.command
    return result


def definition_result(definition: Definition) -> DefinitionResult:
    settings = definition.settings
    result: DefinitionResult = {
        "name": definition.resource.name,
        "kind": "job" if definition.is_job else "app",
        "minReplicas": settings["minReplicas"],
        "maxReplicas": settings["maxReplicas"],
        "pollingInterval": settings["pollingInterval"],
        "cooldownPeriod": settings.get("cooldownPeriod"),
        "defaults": [setting for setting in settings if definition.is_default(setting)],
        "rules": [
            {
                "name": rule.name,
                "type": rule.type,
                "target": optional(rule.target),
                "activation": optional(rule.activation),
                "implicit": rule.implicit,
                "unit": rule.scaler.unit,
                "perReplica": rule.scaler.per_replica,
                "defaults": list(rule.defaults),
            }
            for rule in definition.rules
        ],
    }
    if definition.is_job:
        result["parallelism"] = definition.resource.parallelism
    return result


def app_result(
    definition: Definition, findings: Iterable[Finding], assumptions: Iterable[Assumption]
) -> AppResult:
    return {
        "definition": definition_result(definition),
        "findings": [
            finding_result(finding, definition.resource)
            for finding in worst_first(dict.fromkeys(findings))
        ],
        "assumptions": assumption_results(assumptions),
    }


def summary_of(findings: Iterable[Finding], sentences: Sequence[str]) -> str:
    """Join the sentences, each once. An error in the definition comes before them all."""
    errors = [finding.message for finding in findings if finding.severity == "error"]
    return " ".join(dict.fromkeys(filter(None, [*errors[:1], *sentences])))
