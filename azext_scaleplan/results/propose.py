"""The result of `propose`."""

from typing import TypedDict

from ..analysis.ceilings import Ceilings
from ..definition.arm import Json
from .apply import ApplyResult
from .common import AppResult, DefinitionResult
from .what_if import LoadsResult

Change = TypedDict(
    "Change", {"setting": str, "rule": str | None, "from": object, "to": object, "reason": str}
)


class KeptSetting(TypedDict):
    setting: str
    rule: str | None
    value: float | None
    reason: str


class CeilingResult(TypedDict):
    name: str
    replicas: int
    reason: str
    minProcessingSeconds: float | None


class Outcomes(TypedDict):
    current: LoadsResult | None
    proposed: LoadsResult


class Headroom(TypedDict):
    loadFactor: float
    message: str


class LeftWaiting(TypedDict):
    messages: float
    seconds: float | None
    message: str


class Alternative(TypedDict):
    settings: dict[str, float | None]
    waitSeconds: float | None
    drainSeconds: float | None
    cost: float | None
    passed: bool
    proposed: bool


class Reachable(TypedDict):
    waitSeconds: float | None
    drainSeconds: float | None
    message: str


class RaisedLimit(TypedDict):
    name: str
    flag: str | None
    value: float


class Enough(TypedDict):
    replicas: int
    limits: list[RaisedLimit]
    concurrency: int | None
    message: str


class ProposeResult(AppResult):
    summary: str
    feasible: bool
    obstacles: list[str]
    proposed: DefinitionResult
    # The proposed scale block, in the shape that Azure takes.
    scale: Json
    changes: list[Change]
    kept: list[KeptSetting]
    ceilings: list[CeilingResult]
    minProcessingSeconds: float | None
    concurrencyThatFits: int | None
    outcome: Outcomes | None
    accuracy: Json | None
    headroom: Headroom | None
    leftWaiting: LeftWaiting | None
    alternatives: list[Alternative]
    tooLittleData: bool
    reachable: Reachable | None
    enough: Enough | None
    apply: ApplyResult
    snippet: str | None


def ceiling_results(ceilings: Ceilings) -> list[CeilingResult]:
    return [
        {
            "name": ceiling.name,
            "replicas": ceiling.replicas,
            "reason": ceiling.reason,
            "minProcessingSeconds": ceilings.fastest_safe_seconds(ceiling.replicas, ceiling),
        }
        for ceiling in sorted(ceilings.each, key=lambda ceiling: ceiling.replicas)
    ]
