"""A diagnosis as results give it."""

from typing import Literal, TypedDict

from ..definition.model import Rule
from ..definition.observed import Gap, SourceObservation
from ..definition.units import tidy
from ..diagnosis.diagnosis import Conclusion, Diagnosis
from ..diagnosis.revision_state import RevisionState
from .common import AssumptionResult, assumption_results


class GapResult(TypedDict):
    subject: str
    reason: str
    permission: str | None
    message: str


class SourceStateResult(TypedDict):
    description: str
    namespaceId: str | None
    entities: list[str] | None
    activeMessages: int | None
    deadLetteredMessages: int | None
    scheduledMessages: int | None
    partitions: int | None
    operation: str | None


class LiveRuleResult(TypedDict):
    name: str | None
    type: str
    state: Literal["read", "failing", "notChecked"]
    reading: float | None
    unit: str
    target: float | None
    activation: float | None
    desiredReplicas: int | None
    arrivalRate: float | None
    responseSeconds: float | None
    source: SourceStateResult | None


class RevisionResult(TypedDict):
    name: str | None
    replicas: int | None
    expectedReplicas: int | None
    expectedAtLeast: int | None
    estimated: bool
    limitedBy: str | None
    healthState: str | None
    runningState: str | None
    trafficWeight: int | None
    rules: list[LiveRuleResult]


class LiveResult(TypedDict):
    summary: str
    at: str
    cause: str | None
    causeRule: str | None
    codes: list[str]
    replicas: int | None
    expectedReplicas: int | None
    limitedBy: str | None
    revisions: list[RevisionResult]
    notChecked: list[GapResult]
    nextCommand: str | None
    assumptions: list[AssumptionResult]


def live_result(diagnosis: Diagnosis) -> LiveResult:
    main = diagnosis.main
    return {
        "summary": diagnosis.summary,
        "at": f"{diagnosis.case.observation.at:%Y-%m-%dT%H:%M:%SZ}",
        "cause": diagnosis.cause.code if diagnosis.cause else None,
        "causeRule": diagnosis.cause.rule if diagnosis.cause else None,
        "codes": list(dict.fromkeys(finding.code for finding in diagnosis.findings)),
        "replicas": main.state.revision.replicas,
        "expectedReplicas": main.state.expected,
        "limitedBy": main.limited_by,
        "revisions": [_revision(conclusion) for conclusion in diagnosis.conclusions],
        "notChecked": [_gap(gap) for gap in diagnosis.gaps],
        "nextCommand": diagnosis.next_command,
        "assumptions": assumption_results(diagnosis.assumptions),
    }


def _gap(gap: Gap) -> GapResult:
    return {
        "subject": gap.subject,
        "reason": gap.reason,
        "permission": gap.permission,
        "message": gap.text[0].upper() + gap.text[1:],
    }


def _revision(conclusion: Conclusion) -> RevisionResult:
    state = conclusion.state
    revision = state.revision
    return {
        "name": revision.name,
        "replicas": revision.replicas,
        "expectedReplicas": state.expected,
        "expectedAtLeast": state.at_least,
        "estimated": state.is_estimate,
        "limitedBy": conclusion.limited_by,
        "healthState": revision.health,
        "runningState": revision.state,
        "trafficWeight": revision.traffic_percent,
        "rules": [_rule(state, rule) for rule in state.definition.rules],
    }


def _rule(state: RevisionState, rule: Rule) -> LiveRuleResult:
    seen, reading = state.revision.seen[rule.key], state.readings.get(rule.key)
    value = reading.value if reading else None
    return {
        "name": rule.name,
        "type": rule.type,
        "state": "notChecked" if not reading else "failing" if value is None else "read",
        "reading": _rounded(value),
        "unit": rule.scaler.unit,
        "target": _rounded(rule.target),
        "activation": _rounded(rule.activation),
        "desiredReplicas": state.asks(rule),
        "arrivalRate": _rounded(seen.arrival_rate),
        "responseSeconds": _rounded(seen.response_seconds),
        "source": _source(rule, seen),
    }


def _source(rule: Rule, seen: SourceObservation) -> SourceStateResult | None:
    if not (place := seen.place):
        return None
    return {
        "description": f"{place.label} in {place.holder_label}",
        "namespaceId": seen.holder_id,
        "entities": None if seen.entities is None else [item.name for item in seen.entities],
        "activeMessages": seen.total("active"),
        "deadLetteredMessages": seen.total("dead_lettered"),
        "scheduledMessages": seen.total("scheduled"),
        "partitions": seen.total("partitions"),
        "operation": rule.metadata.get("operation", "sum") if place.is_pattern else None,
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else tidy(round(value, 3))
