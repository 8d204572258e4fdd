"""A diagnosis as results give it."""

from ..definition.arm import Json
from ..definition.model import Rule
from ..definition.observed import Gap
from ..definition.units import tidy
from ..diagnosis.diagnosis import Conclusion, Diagnosis
from ..diagnosis.revision_state import RevisionState
from .common import assumption_results


def live_result(diagnosis: Diagnosis) -> Json:
    revisions = [_revision(conclusion) for conclusion in diagnosis.conclusions]
    return {
        "summary": diagnosis.summary,
        "at": f"{diagnosis.case.observation.at:%Y-%m-%dT%H:%M:%SZ}",
        "cause": diagnosis.cause and diagnosis.cause.code,
        "codes": list(dict.fromkeys(finding.code for finding in diagnosis.findings)),
        **{key: revisions[0][key] for key in ("replicas", "expectedReplicas", "limitedBy")},
        "revisions": revisions,
        "notChecked": [_gap(gap) for gap in diagnosis.gaps],
        "nextCommand": diagnosis.next_command,
        "assumptions": assumption_results(diagnosis.assumptions),
    }


def _gap(gap: Gap) -> Json:
    return {**gap._asdict(), "message": gap.text[0].upper() + gap.text[1:]}


def _revision(conclusion: Conclusion) -> Json:
    standing = conclusion.standing
    revision = standing.revision
    return {
        "name": revision.name,
        "replicas": revision.replicas,
        "expectedReplicas": standing.expected,
        "expectedAtLeast": standing.at_least,
        "estimated": standing.is_estimate,
        "limitedBy": conclusion.limited_by,
        "healthState": revision.health,
        "runningState": revision.state,
        "trafficWeight": revision.traffic_percent,
        "rules": [_rule(standing, rule) for rule in standing.definition.rules],
    }


def _rule(standing: RevisionState, rule: Rule) -> Json:
    seen, reading = standing.revision.seen[rule.key], standing.readings.get(rule.key)
    value, place = reading.value if reading else None, seen.place
    return {
        "name": rule.name,
        "type": rule.type,
        "state": "notChecked" if not reading else "failing" if value is None else "read",
        "reading": _rounded(value),
        "unit": rule.scaler.unit,
        "target": _rounded(rule.target),
        "activation": _rounded(rule.activation),
        "desiredReplicas": standing.asks(rule),
        "arrivalRate": _rounded(seen.arrival_rate),
        "responseSeconds": _rounded(seen.response_seconds),
        "source": place
        and {
            "description": f"{place.label} in {place.holder_label}",
            "namespaceId": seen.holder_id,
            "entities": None if seen.entities is None else [item.name for item in seen.entities],
            "activeMessages": seen.total("active"),
            "deadLetteredMessages": seen.total("dead_lettered"),
            "scheduledMessages": seen.total("scheduled"),
            "partitions": seen.total("partitions"),
            "operation": rule.metadata.get("operation", "sum") if place.is_pattern else None,
        },
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else tidy(round(value, 3))
