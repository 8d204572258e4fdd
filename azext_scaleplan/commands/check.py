"""Is anything broken, here or across a subscription?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from ..checks import findings_of, worst_first
from ..checks.drift import completed, drift
from ..checks.quota import above_quota
from ..definition import prose
from ..definition.arm import Json
from ..definition.assumptions import Assumption
from ..definition.environment import Environment
from ..definition.findings import WORST_FIRST, Finding
from ..definition.inventory import Unread
from ..definition.reader import read_definition
from ..definition.resource import Resource
from ..results.common import FindingResult, assumption_results, definition_result, finding_result

if TYPE_CHECKING:
    from ..diagnosis.diagnosis import Diagnosis

_NOUNS = {"error": "errors", "warning": "warnings", "info": "notes"}
_UNCHECKED = ("value-unknown", "metadata-redacted", "template-not-read")
_NOT_DEPLOYED = Finding(
    "not-deployed",
    "No live resource has this name, so there is nothing that deploying could drop.",
    "If it should exist, check -n, -g and --subscription.",
    key="name",
)


class Ignore(NamedTuple):
    code: str
    # A name, which may have * and ?; None for every resource.
    resource: str | None = None

    def covers(self, finding: Finding, resource: Resource) -> bool:
        if finding.code != self.code:
            return False
        wanted = self.resource
        if wanted is None or resource.is_called(wanted) or wanted.lower() == _id_of(resource, True):
            return True
        return fnmatchcase((resource.identifier or "").lower(), wanted.lower())


@dataclass(frozen=True)
class Gate:
    fail_on: str = "error"  # A severity, or "never".
    ignores: Sequence[Ignore] = ()


@dataclass(frozen=True)
class Subject:
    resource: Resource
    environment: Environment = field(default_factory=Environment)
    # Whether it was looked for in Azure, and what was found there.
    compared: bool = False
    live: Resource | None = None
    diagnosis: "Diagnosis | None" = None


def check(
    subjects: Sequence[Subject], gaps: Sequence[Resource], unread: Sequence[Unread], gate: Gate
) -> Json:
    assumptions: list[Assumption] = []
    if not any(subject.diagnosis for subject in subjects):
        message = "Sources exist, secrets hold the right values and identities have their roles."
        assumptions.append(Assumption("sources-exist", message))
    resources, found = [], []
    for subject in subjects:
        described, findings = _examined(subject, assumptions)
        resources.append(described)
        found += [(finding, subject.resource) for finding in findings]
    found += [(finding, gap) for gap in gaps for finding in gap.source_findings]
    kept: list[FindingResult] = []
    ignored: list[FindingResult] = []
    for finding, resource in found:
        is_ignored = any(ignore.covers(finding, resource) for ignore in gate.ignores)
        (ignored if is_ignored else kept).append(finding_result(finding, resource))
    kept.sort(key=lambda finding: WORST_FIRST.index(finding["severity"]))
    failing = () if gate.fail_on == "never" else WORST_FIRST[: _rank(gate.fail_on) + 1]
    passed = not unread and not any(finding["severity"] in failing for finding in kept)
    return {
        "summary": _summary(resources, kept, len(ignored), len(unread), passed),
        "passed": passed,
        "resources": resources,
        "findings": kept,
        "ignored": ignored,
        "unread": [{"source": item.source, "message": str(item.error)} for item in unread],
        "assumptions": assumption_results(assumptions),
    }


def _rank(severity: str) -> int:
    return [*map(str, WORST_FIRST)].index(severity)


def _examined(subject: Subject, assumptions: list[Assumption]) -> tuple[Json, list[Finding]]:
    resource, live = subject.resource, subject.live
    file, line = resource.origin.start if resource.origin else (resource.file, None)
    where = {
        "label": resource.identifier,
        "resourceId": _id_of(resource),
        "file": file,
        "line": line,
        "parameterFile": resource.parameter_file,
    }
    before = read_definition(live) if live and not live.other_trigger else None
    if resource.other_trigger:
        findings = list(_without_events(resource, was_event_driven=before is not None))
        limits = dict.fromkeys(("minReplicas", "maxReplicas", "pollingInterval", "cooldownPeriod"))
        described: Json = {"name": resource.name, "kind": "job", **limits, "rules": []}
        return {**described, "trigger": resource.other_trigger, **where}, findings
    definition = read_definition(completed(resource, live) if live else resource)
    findings = findings_of(definition)
    if before:
        findings += drift(definition, before)
    elif subject.compared and not live:
        findings.append(_NOT_DEPLOYED)
    if allowance := subject.environment.allowance:
        findings += above_quota(definition, allowance)
    elif (problem := subject.environment.allowance_problem) and not subject.diagnosis:
        message = f"There is enough quota; it could not be read: {problem}."
        assumptions.append(Assumption("core-quota-unread", message, "--core-quota"))
    more: Json = {"trigger": "Event"} if resource.is_job else {}
    if diagnosis := subject.diagnosis:
        from ..results.live import live_result

        findings += diagnosis.findings
        more["live"] = live_result(diagnosis)
        for gap in diagnosis.gaps:
            message = f"Not checked for {resource.mention}: {gap.text}"
            assumptions.append(Assumption("not-checked", message, important=True))
        assumptions += diagnosis.assumptions
    return {**definition_result(definition), **more, **where}, worst_first(findings)


def _without_events(job: Resource, was_event_driven: bool) -> Iterator[Finding]:
    """A job that runs on a schedule or by hand has no scaling to get wrong, but for this."""
    fix = "If it should start on events, set triggerType to Event."
    if job.scale.get("rules") and isinstance(job.scale["rules"], list):
        message = f"The trigger type is {job.other_trigger}, so the job's rules start nothing."
        yield Finding("ignored-scale-key", message, fix, key="triggerType")
    if was_event_driven:
        message = f"Deploying would change the live trigger type from Event to {job.other_trigger}."
        yield Finding("drift-loses-setting", message, fix, key="triggerType")


def _id_of(resource: Resource, lowered: bool = False) -> str | None:
    address = resource.address
    if not (address.subscription and address.group and address.name):
        return None
    path = address.path + (f"/revisions/{address.revision}" if address.revision else "")
    return path.lower() if lowered else path


def _summary(
    resources: list[Json], findings: list[FindingResult], ignored: int, unread: int, passed: bool
) -> str:
    kinds = Counter(f"{resource['kind']}s" for resource in resources)
    read = [prose.counted(kinds[kind], kind) for kind in ("apps", "jobs") if kinds[kind]]
    severities = Counter[str](finding["severity"] for finding in findings)
    counts = [prose.counted(severities[key], _NOUNS[key]) for key in _NOUNS if severities[key]]
    text = (
        f"{'Passed' if passed else 'Failed'}: {prose.listing(counts or ['no findings'])} in "
        f"{prose.listing(read or ['no app or job'])}"
        f"{f', with {ignored:,} ignored' if ignored else ''}."
    )
    if unread:
        return f"{text} {prose.counted(unread, 'inputs')} could not be read."
    if gaps := sum(len(item["live"]["notChecked"]) for item in resources if "live" in item):
        return f"{text} Not checked: {prose.counted(gaps, 'live facts')}."
    if any(finding["code"] in _UNCHECKED for finding in findings):
        return f"{text} What is not known was not checked."
    return text
