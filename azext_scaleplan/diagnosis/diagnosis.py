"""Weighs the live findings, and says which of them explains the count."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..analysis.readings import about_readings
from ..analysis.scenario import Provenance
from ..apply.shell import Shell
from ..checks import findings_of, worst_first
from ..definition import prose
from ..definition.assumptions import Assumption, distinct
from ..definition.findings import Finding
from ..definition.observed import (
    METRIC_LAG_SECONDS,
    RECENT_SECONDS,
    Gap,
    Observation,
    Revision,
)
from . import revision_findings, source_findings
from .arrivals import place_notes
from .case import Case
from .commands import Commands
from .revision_state import RevisionState

# The findings that keep a revision from its count, and the limit that each is.
_BLOCKS = {
    "app-stopped": "stopped",
    "source-not-found": "failedRead",
    "local-auth-disabled": "failedRead",
    "quota-exhausted": "cores",
    "revision-unhealthy": "health",
    "role-not-found": "failedRead",
}


@dataclass(frozen=True)
class Conclusion:
    """What was found about one revision."""

    state: RevisionState
    findings: Sequence[Finding]
    # What keeps it from its count, which may be a fault in the definition.
    block: Finding | None

    @property
    def limited_by(self) -> str | None:
        state = self.state
        if self.block and (self.block.severity == "error" or state.is_short):
            return _BLOCKS.get(self.block.code, "definition")
        if any(f.code == "partition-cap" and not f.mild for f in self.findings):
            return "partitions"
        if state.expected is None or state.is_short or not state.steady:
            return None
        return state.steady.limited_by


@dataclass(frozen=True)
class Diagnosis:
    case: Case
    conclusions: Sequence[Conclusion]
    assumptions: Sequence[Assumption]

    @classmethod
    def of(
        cls,
        observation: Observation,
        shell: Shell,
        processing_seconds: float | None = None,
        partitions: int | None = None,
    ) -> "Diagnosis":
        states = [
            RevisionState.of(revision, observation.at, partitions)
            for revision in observation.revisions
        ]
        commands = Commands(observation.resource, shell)
        case = Case(observation, states, commands, processing_seconds)
        assumptions = distinct(
            *(about_readings(state.readings) for state in states),
            *(_assumed(state.revision, processing_seconds) for state in states),
        )
        return cls(case, [_conclusion(case, state) for state in states], assumptions)

    @property
    def main(self) -> Conclusion:
        return self.conclusions[0]

    @property
    def findings(self) -> list[Finding]:
        """Return the findings of all revisions, without repeating those of the main one."""
        found = list(self.main.findings)
        said = {(item.code, item.rule) for item in found if item.rule}
        for other in self.conclusions[1:]:
            name = str(other.state.revision.name)
            for item in (item for item in other.findings if (item.code, item.rule) not in said):
                told = item.message if name in item.message else f"In {name}: {item.message}"
                if item not in self.main.findings:
                    found.append(replace(item, message=told))
        return worst_first(found)

    @property
    def gaps(self) -> list[Gap]:
        observation = self.case.observation
        seen = (seen for revision in observation.revisions for seen in revision.seen.values())
        return list(dict.fromkeys([*observation.gaps, *(gap for s in seen for gap in s.gaps)]))

    @property
    def provenance(self) -> Provenance:
        unchecked = [Assumption("not-checked", gap.remark, important=True) for gap in self.gaps]
        assumptions = [*unchecked, *self.assumptions]
        return Provenance(findings=self.findings, assumptions=assumptions, sources_observed=True)

    @property
    def cause(self) -> Finding | None:
        """Return what blocks the count; else, if the count is not short, the worst finding."""
        if self.main.block or self.main.state.is_short:
            return self.main.block
        return next((item for item in self.findings if item.severity != "info"), None)

    @property
    def next_command(self) -> str | None:
        return (self.cause and self.cause.command) or self.case.commands.system_log()

    @property
    def summary(self) -> str:
        state, cause = self.main.state, self.cause
        count = _count(state, self.case.observation)
        if cause:
            return f"{count} {cause.message}"
        if state.is_short or state.is_over:
            return _no_cause(state, self.case.observation)
        if state.expected is None or state.revision.replicas is None:
            return f"{count} No cause of trouble was found in what could be checked."
        if state.steady and state.steady.leader and len(self.conclusions) == 1:
            count = state.steady.sentence()
        where = " in what could be checked" if self.gaps else ""
        return f"{count} No cause of trouble was found{where}."


def _conclusion(case: Case, state: RevisionState) -> Conclusion:
    found = [item for check in revision_findings.CHECKS for item in check(case, state)]
    for rule in state.definition.rules:
        seen = state.revision.seen[rule.key]
        if seen.place:
            for check in source_findings.CHECKS:
                found += check(case, state, rule, seen, seen.place)
    blocks = [
        item
        for item in found
        if item.code in _BLOCKS
        and item.severity != "info"
        and (item.code != "quota-exhausted" or state.is_short)
    ]
    blocks.sort(key=lambda item: list(_BLOCKS).index(item.code))
    if not case.observation.stopped:
        faults = [item for item in findings_of(state.definition) if item.severity == "error"]
        blocks = worst_first([*blocks, *faults])
    if not blocks and state.is_short and not state.is_estimate:
        found.append(_unexplained(case, state))
    # The worker's own faults come before the limits that they make the app run into.
    found.sort(key=lambda item: (item not in blocks, item.code == "at-maximum"))
    return Conclusion(
        state, [_finished(item) for item in found], _finished(blocks[0]) if blocks else None
    )


def _finished(finding: Finding) -> Finding:
    """Drop the words that lead up to a command, where the shell cannot carry that command."""
    if finding.command or not finding.fix.endswith(":"):
        return finding
    before, stop, _ = finding.fix.rpartition(". ")
    return replace(finding, fix=f"{before if stop else finding.fix[:-1]}.")


def _no_cause(state: RevisionState, observation: Observation) -> str:
    count = _count(state, observation)
    return f"{count} No cause was found; {revision_findings.difference(state)}."


def _unexplained(case: Case, state: RevisionState) -> Finding:
    return Finding(
        "count-unexplained",
        _no_cause(state, case.observation),
        "If it stays so, look for KEDAScalerFailed in the system log:",
        command=case.commands.system_log(),
    )


def _count(state: RevisionState, observation: Observation) -> str:
    revision, unit = state.revision, state.definition.unit
    name = revision.name if len(observation.revisions) > 1 else observation.resource.label
    actual, expected = revision.replicas, state.expected
    about = "about " if state.is_estimate else ""
    asked = None
    if expected is not None and expected != actual:
        asked = f"{about}{expected:,}"
    elif state.is_short:
        asked = f"at least {state.at_least:,}"
    if actual is None:
        tail = f"; its settings call for {asked}" if asked else ""
        return f"The {unit} of {name} were not checked{tail}."
    tail = f", where its settings call for {asked}" if asked else ""
    return f"{name} runs {prose.counted(actual, unit)}{tail}."


def _assumed(revision: Revision, processing_seconds: float | None) -> Iterator[Assumption]:
    for rule in revision.definition.rules:
        seen = revision.seen[rule.key]
        if seen.arrival_rate is not None or seen.percent:
            yield Assumption(
                "metrics-lag",
                f"Rates and percentages are means of {prose.duration(RECENT_SECONDS)}, which ended "
                f"{prose.duration(METRIC_LAG_SECONDS)} ago.",
            )
        if not seen.place:
            continue
        message = "Secrets are right, and no firewall keeps the scaler from its source."
        yield Assumption("secrets-right", message)
        yield from place_notes(rule, seen.place)
        locks = [entity.lock_seconds for entity in seen.entities or () if entity.lock_seconds]
        if locks and processing_seconds is None:
            message = f"A message is done within its lock of {prose.duration(min(locks))}."
            yield Assumption("within-lock", message, "--processing-time")
