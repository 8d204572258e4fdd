"""Finds what keeps an app from doing its work, whatever its scale settings are."""

from collections.abc import Sequence

from ..checks import findings_of
from ..definition import prose
from ..definition.findings import Finding
from ..definition.model import Definition
from ..simulation.inputs import Quotas
from .readings import Reading
from .scenario import Scenario
from .workload import message_tokens


def blockers_of(definition: Definition, scenario: Scenario) -> list[Finding]:
    """Return the reasons, if any, why no scale settings can meet a target."""
    blockers = stopping_errors(definition, scenario)
    quotas = scenario.quotas
    if quotas.tokens_per_minute and (tokens := message_tokens(scenario.load, quotas)):
        largest = quotas.rate_limits.largest_message_tokens
        oversized = sum(count > largest for count in tokens)
        if oversized * 100 > len(tokens) * (scenario.goals.max_lost_percent or 0):
            blockers.append(call_over_limit(max(tokens), quotas))
    return blockers


def stopping_errors(definition: Definition, scenario: Scenario) -> list[Finding]:
    """Return the errors that stop a rule, in the definition or seen on the live app."""
    findings = [*findings_of(definition), *scenario.provenance.findings]
    return [finding for finding in dict.fromkeys(findings) if finding.stops]


def failed_reads(definition: Definition, errors: Sequence[Finding]) -> dict[str, Reading]:
    """Return a failed read, by rule key, for each rule that the errors stop."""
    return {
        rule.key: Reading(None)
        for rule in definition.rules
        if any(error.stops == "all rules" or error.rule == rule.name for error in errors)
    }


def call_over_limit(tokens: float, quotas: Quotas) -> Finding:
    """Return the finding for a message of this many tokens."""
    call, limit = round(tokens / max(1, quotas.calls_per_message)), quotas.tokens_per_minute or 0
    return Finding(
        "call-over-limit",
        f"One call of {prose.counted(call, 'tokens')} is larger than the limit of "
        f"{prose.number(limit)} a minute, so it never completes, and no scale setting helps.",
        "Shorten the prompt, lower max_tokens, or raise the quota.",
    )
