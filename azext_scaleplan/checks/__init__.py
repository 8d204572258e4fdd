"""Findings about a definition, one small function each."""

from ..definition.arm import Json
from ..definition.findings import Finding
from ..definition.model import Definition
from ..definition.resource import Resource
from . import rules, scaling

_ORDER = ("error", "warning", "info")


def findings_of(definition: Definition) -> list[Finding]:
    """What reading the definition turned up and what the checks find, worst first."""
    found = [*definition.findings]
    for check in scaling.CHECKS:
        found += check(definition)
    for rule in definition.rules:
        for rule_check in rules.CHECKS:
            found += rule_check(definition, rule)
    return sorted(found, key=lambda finding: _ORDER.index(finding.severity))


def finding_json(finding: Finding, resource: Resource) -> Json:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "resource": resource.name,
        "rule": finding.rule,
        "message": finding.message,
        "fix": finding.fix,
        "file": resource.file,
        "line": None,
    }
