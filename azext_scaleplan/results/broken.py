"""The result of `what-if` or `propose` as a gate, for a definition that cannot run at all."""

from typing import Literal, TypeGuard

from ..checks import findings_of
from ..definition.findings import Finding
from ..definition.model import Definition
from .common import Answer, AppResult, app_result


class BrokenResult(AppResult):
    summary: str
    broken: Literal[True]
    passed: Literal[False]
    feasible: Literal[False]
    obstacles: list[str]
    snippet: None


def broken_answer(definition: Definition, error: Finding) -> Answer[BrokenResult]:
    result: BrokenResult = {
        **app_result(definition, findings_of(definition), ()),
        "summary": f"{error.message} Nothing was simulated, and no target is met.",
        "broken": True,
        "passed": False,
        "feasible": False,
        "obstacles": [error.message],
        "snippet": None,
    }
    return Answer(result, failed=True)


def is_broken(result: object) -> TypeGuard[BrokenResult]:
    return isinstance(result, dict) and "broken" in result
