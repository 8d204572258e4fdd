"""The result of `propose`."""

from typing import TypedDict

from ..analysis.ceilings import Ceilings
from ..definition.arm import Json
from ..definition.json_numbers import cents, finite, optional
from ..optimizer import proposal
from ..optimizer.account import Account
from .accuracy import AccuracyResult
from .apply import ApplyResult
from .common import AppResult, DefinitionResult
from .what_if import LoadsResult
from .work import HeldConnections
from .worker import WorkerResult

ChangeResult = TypedDict(
    "ChangeResult",
    {
        "setting": str,
        "rule": str | None,
        "from": object,
        "to": object,
        "reason": str,
        # A month. It is below zero for a change that costs more.
        "saving": float | None,
    },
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


class HeadroomResult(TypedDict):
    loadFactor: float
    processingFactor: float
    lowestLoadFactor: float
    message: str


class OpportunityResult(TypedDict):
    flag: str
    # What to add to the command.
    arguments: list[str]
    saving: float | None
    message: str


class LeftWaitingResult(TypedDict):
    messages: float
    seconds: float | None
    message: str


class AlternativeResult(TypedDict):
    settings: dict[str, float | None]
    waitSeconds: float | None
    drainSeconds: float | None
    cost: float | None
    passed: bool
    proposed: bool


class ReachableResult(TypedDict):
    waitSeconds: float | None
    drainSeconds: float | None
    message: str


class RaisedLimitResult(TypedDict):
    name: str
    flag: str | None
    value: float


class EnoughResult(TypedDict):
    replicas: int
    limits: list[RaisedLimitResult]
    concurrency: int | None
    message: str


class SearchResult(TypedDict):
    """What the search or the formulas found."""

    changes: list[ChangeResult]
    kept: list[KeptSetting]
    opportunities: list[OpportunityResult]
    headroom: HeadroomResult | None
    leftWaiting: LeftWaitingResult | None
    alternatives: list[AlternativeResult]
    tooLittleData: bool
    reachable: ReachableResult | None
    enough: EnoughResult | None


class ProposeResult(AppResult, SearchResult):
    summary: str
    feasible: bool
    obstacles: list[str]
    # The codes of the findings that the proposed settings no longer have.
    mendedFindings: list[str]
    proposed: DefinitionResult
    # The proposed scale block, in the shape that Azure takes.
    scale: Json
    ceilings: list[CeilingResult]
    minProcessingSeconds: float | None
    concurrencyThatFits: int | None
    outcome: Outcomes | None
    accuracy: AccuracyResult | None
    worker: WorkerResult
    heldConnections: HeldConnections | None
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


def search_result(
    found: proposal.Proposal | proposal.Infeasibility, account: Account
) -> SearchResult:
    changes: list[ChangeResult] = [
        {
            "setting": change.difference.setting,
            "rule": change.difference.rule,
            "from": change.difference.before,
            "to": change.difference.after,
            "reason": change.reason,
            "saving": cents(change.saving),
        }
        for change in account.changes
    ]
    kept: list[KeptSetting] = [
        {"setting": it.setting, "rule": it.rule, "value": optional(it.value), "reason": it.reason}
        for it in account.kept
    ]
    made = found if isinstance(found, proposal.Proposal) else proposal.Proposal(found.definition)
    refusal = found if isinstance(found, proposal.Infeasibility) else None
    left = made.left_waiting
    return {
        "changes": changes,
        "kept": kept,
        "opportunities": list(map(_opportunity, made.opportunities)),
        "headroom": _headroom(made.headroom) if made.headroom else None,
        "leftWaiting": (
            {"messages": left.messages, "seconds": left.seconds, "message": left.message}
            if left
            else None
        ),
        "alternatives": list(map(_alternative, made.alternatives)),
        "tooLittleData": made.too_little_data,
        "reachable": _reachable(refusal.reachable) if refusal and refusal.reachable else None,
        "enough": _enough(refusal.enough) if refusal and refusal.enough else None,
    }


def _opportunity(opportunity: proposal.Opportunity) -> OpportunityResult:
    return {
        "flag": opportunity.arguments[0],
        "arguments": list(opportunity.arguments),
        "saving": cents(opportunity.saving),
        "message": opportunity.message,
    }


def _headroom(headroom: proposal.Headroom) -> HeadroomResult:
    return {
        "loadFactor": headroom.load_factor,
        "processingFactor": headroom.processing_factor,
        "lowestLoadFactor": headroom.lowest_load_factor,
        "message": headroom.message,
    }


def _alternative(alternative: proposal.Alternative) -> AlternativeResult:
    settings = alternative.settings
    return {
        "settings": {
            "minReplicas": settings.min_replicas,
            "maxReplicas": settings.max_replicas,
            "target": optional(settings.target),
            "activation": optional(settings.activation),
            "cooldownPeriod": settings.cooldown_seconds,
            "pollingInterval": settings.polling_seconds,
            "sweepSeconds": settings.sweep_minutes * 60 or None,
        },
        "waitSeconds": finite(alternative.wait_seconds),
        "drainSeconds": finite(alternative.drain_seconds),
        "cost": optional(alternative.cost and round(alternative.cost, 6)),
        "passed": alternative.passed,
        "proposed": alternative.proposed,
    }


def _reachable(reachable: proposal.Reachable) -> ReachableResult:
    return {
        "waitSeconds": finite(reachable.wait_seconds),
        "drainSeconds": finite(reachable.drain_seconds),
        "message": reachable.message,
    }


def _enough(enough: proposal.Enough) -> EnoughResult:
    return {
        "replicas": enough.replicas,
        "limits": [{"name": it.name, "flag": it.flag, "value": it.value} for it in enough.limits],
        "concurrency": enough.concurrency,
        "message": enough.message,
    }
