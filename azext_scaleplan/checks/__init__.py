"""Findings about a definition, one small function each."""

from collections.abc import Iterable

from ..definition.findings import WORST_FIRST, Finding
from ..definition.model import Definition
from . import access, advice, connections, layout, metadata, rules, scaling, services, variables

_CHECKS = (*layout.CHECKS, *scaling.CHECKS, *advice.CHECKS)
_RULE_CHECKS = (*layout.RULE_CHECKS, *rules.CHECKS, *metadata.CHECKS, *advice.RULE_CHECKS)
# Whether a rule can reach its source, which a definition from flags alone need not say.
_SOURCE_CHECKS = (
    *services.CHECKS,
    *access.CHECKS,
    *metadata.SOURCE_CHECKS,
    *connections.CHECKS,
    *variables.CHECKS,
)


def findings_of(definition: Definition) -> list[Finding]:
    """Return what reading the definition turned up and what the checks find, worst first."""
    found = [*definition.findings]
    for check in _CHECKS:
        found += check(definition)
    rule_checks = _RULE_CHECKS if definition.resource.is_sketch else _RULE_CHECKS + _SOURCE_CHECKS
    for rule in definition.rules:
        for rule_check in () if rule.implicit else rule_checks:
            found += rule_check(definition, rule)
    return worst_first(found)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: WORST_FIRST.index(finding.severity))
