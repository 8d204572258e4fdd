"""The `check` command: finds what is broken, in files or across a subscription."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from ..checks import findings_of, worst_first
from ..checks.drift import completed, drift
from ..checks.quota import above_quota
from ..checks.shared_pools import shared_pools
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.environment import Allowance, Environment
from ..definition.findings import WORST_FIRST, Finding, Severity
from ..definition.inventory import Skipped, Unread
from ..definition.model import Definition
from ..definition.reader import read_definition
from ..definition.resource import Resource
from ..results.check import CheckedResult, CheckResult, OptionalKeys, source_results
from ..results.common import (
    Answer,
    DefinitionResult,
    assumption_results,
    definition_result,
    finding_result,
)

if TYPE_CHECKING:
    from ..diagnosis.diagnosis import Diagnosis

_NOUNS: dict[Severity, str] = {"error": "errors", "warning": "warnings", "info": "notes"}
_UNCHECKED = ("value-unknown", "metadata-redacted")
_SOURCES_EXIST = Assumption(
    "sources-exist", "Sources exist, secrets hold the right values and identities have their roles."
)
_NOT_DEPLOYED = Finding(
    "not-deployed",
    "No live resource has this name, so there is nothing that deploying could drop.",
    "If it should exist, check -n, -g and --subscription.",
    key="name",
)


class Ignore(NamedTuple):
    code: str
    # A name, or the path of a skipped source, which may have * and ?. None stands for all.
    resource: str | None = None

    def covers(self, finding: Finding, resource: Resource) -> bool:
        if finding.code != self.code:
            return False
        if self.resource is None or resource.is_called(self.resource):
            return True
        wanted, name = self.resource.lower(), resource.identifier or resource.file or ""
        return wanted == str(resource.resource_id).lower() or fnmatchcase(name.lower(), wanted)


@dataclass(frozen=True)
class Subject:
    """An app or a job to check, with what was read from Azure beside it."""

    resource: Resource
    environment: Environment = field(default_factory=Environment)
    # Whether it was looked for in Azure, and what was found there.
    compared: bool = False
    live: Resource | None = None
    diagnosis: "Diagnosis | None" = None


@dataclass(frozen=True)
class CheckRequest:
    subjects: Sequence[Subject]
    skipped: Sequence[Skipped] = ()
    unread: Sequence[Unread] = ()
    # The mildest severity that fails the run, or None if none does.
    fail_on: Severity | None = "error"
    ignores: Sequence[Ignore] = ()
    # It takes the place of each environment's own quota.
    core_quota: float | None = None


class _Examined(NamedTuple):
    subject: Subject
    # None for a job that runs on a schedule or by hand.
    definition: Definition | None
    findings: list[Finding]


class _Reported(NamedTuple):
    finding: Finding
    resource: Resource


def check(request: CheckRequest) -> Answer[CheckResult]:
    examined = [_examine(subject, request.core_quota) for subject in request.subjects]
    for item, finding in _across_apps(examined, request.core_quota):
        item.findings.append(finding)
    kept: list[_Reported] = []
    ignored: list[_Reported] = []
    warnings = (_Reported(item.finding, item.resource) for item in request.skipped)
    for reported in (*_once_for_each_app(examined), *warnings):
        is_ignored = any(ignore.covers(*reported) for ignore in request.ignores)
        (ignored if is_ignored else kept).append(reported)
    kept.sort(key=lambda item: WORST_FIRST.index(item.finding.severity))
    failing = WORST_FIRST[: WORST_FIRST.index(request.fail_on) + 1] if request.fail_on else ()
    failed = bool(request.unread) or any(item.finding.severity in failing for item in kept)
    result: CheckResult = {
        "summary": _summary(request, [item.finding for item in kept], len(ignored), failed),
        "passed": not failed,
        "resources": _resource_results(examined),
        "findings": [finding_result(*item) for item in kept],
        "ignored": [finding_result(*item) for item in ignored],
        "skipped": source_results(request.skipped),
        "unread": source_results(request.unread),
        "assumptions": assumption_results(_assumptions(request.subjects)),
    }
    return Answer(result, failed=failed)


def _examine(subject: Subject, core_quota: float | None) -> _Examined:
    resource, live = subject.resource, subject.live
    before = read_definition(live) if live and not live.other_trigger else None
    if resource.other_trigger:
        findings = [*resource.source_findings, *_without_events(resource, before is not None)]
        return _Examined(subject, None, findings)
    definition = read_definition(completed(resource, live) if live else resource)
    findings = findings_of(definition)
    if before:
        findings += drift(definition, before)
    elif subject.compared and not live:
        findings.append(_NOT_DEPLOYED)
    allowance = Allowance("cores", core_quota, 0) if core_quota else subject.environment.allowance
    if allowance:
        findings += above_quota(definition, allowance)
    if subject.diagnosis:
        findings += subject.diagnosis.findings
    if resource.switched_off:  # Whoever switches it on gives the values that it lacks.
        findings = [replace(it, mild=True) if it.code in _UNCHECKED else it for it in findings]
    return _Examined(subject, definition, worst_first(findings))


def _without_events(job: Resource, was_event_driven: bool) -> Iterator[Finding]:
    """Yield the little that can be wrong with a job that runs on a schedule or by hand."""
    fix = "If it should start on events, set triggerType to Event."
    if job.scale.get("rules") and isinstance(job.scale["rules"], list):
        message = f"The trigger type is {job.other_trigger}, so the job's rules start nothing."
        yield Finding("ignored-scale-key", message, fix, key="triggerType")
    if was_event_driven:
        message = f"Deploying would change the live trigger type from Event to {job.other_trigger}."
        yield Finding("drift-loses-setting", message, fix, key="triggerType")


def _across_apps(
    examined: list[_Examined], core_quota: float | None
) -> Iterator[tuple[_Examined, Finding]]:
    """Yield what is wrong only because apps are deployed together."""
    environments: dict[str, dict[Hashable, tuple[_Examined, Definition]]] = {}
    for item in examined:
        resource = item.subject.resource
        if item.definition and not resource.switched_off:
            # Parameter files of one name, such as prod.bicepparam, are for one environment.
            name = PurePath(resource.parameter_file).name if resource.parameter_file else ""
            environments.setdefault(name, {})[resource.app_key] = item, item.definition
    # An app without a parameter file is the same in every environment.
    common = environments.pop("", {})
    for apps in environments.values() or [{}]:
        together = [*{**common, **apps}.values()]
        pools = shared_pools([definition for _, definition in together])
        for (item, _), findings in zip(together, pools, strict=True):
            yield from ((item, finding) for finding in findings)
        if core_quota:
            yield from _above_shared_quota(together, core_quota)


def _above_shared_quota(
    together: list[tuple[_Examined, Definition]], quota: float
) -> Iterator[tuple[_Examined, Finding]]:
    """Yield a finding for the largest app of each environment whose maximums exceed the quota."""
    needs: list[tuple[str | None, float, _Examined]] = []
    for item, definition in together:
        resource, most = definition.resource, definition.settings["maxReplicas"]
        if most and resource.cores:
            home = resource.environment_id and resource.environment_id.lower()
            needs.append((home, most * resource.cores * (resource.parallelism or 1), item))
    # An app that does not say where it runs may be in any of the environments.
    for environment in sorted({home for home, _, _ in needs if home}) or [""]:
        apps = [(cores, item) for home, cores, item in needs if home in (None, environment)]
        total = sum(cores for cores, _ in apps)
        if len(apps) > 1 and total > quota + 1e-9:
            cores, largest = max(apps, key=lambda pair: pair[0])
            message = (
                f"The maximums of {len(apps):,} apps and jobs together need "
                f"{prose.counted(total, 'cores')}, but the quota is {prose.number(quota)}. This "
                f"one needs the most: {prose.number(cores)}."
            )
            fix = "If they can peak at the same time, lower their maximums or raise the quota."
            setting = largest.subject.resource.scale_key("maxReplicas")
            yield largest, Finding("max-above-quota", message, fix, key=setting)


def _once_for_each_app(examined: list[_Examined]) -> Iterator[_Reported]:
    """Yield the findings. One that several parameter files give comes once, and names them all."""
    groups: dict[tuple[Hashable, str | None, Finding], list[Resource]] = {}
    for subject, _, findings in examined:
        resource = subject.resource
        for finding in findings:
            key = resource.app_key, resource.identifier, finding
            groups.setdefault(key, []).append(resource)
    for (_, _, finding), (first, *others) in groups.items():
        files = dict.fromkeys(it.parameter_file for it in (first, *others) if it.parameter_file)
        if len(files) > 1:
            first = replace(first, parameter_file=prose.listing(files))
        yield _Reported(finding, first)


def _resource_results(examined: list[_Examined]) -> list[CheckedResult]:
    """Return one entry for each app, and a further one where a parameter file changes it."""
    results = []
    earlier: dict[Hashable, list[tuple[DefinitionResult, CheckedResult]]] = {}
    for subject, definition, _ in examined:
        resource = subject.resource
        settings = definition_result(definition) if definition else _no_settings(resource)
        readings = earlier.setdefault((resource.app_key, resource.switched_off), [])
        result = next((result for other, result in readings if other == settings), None)
        if not result:
            results.append(result := _resource_result(subject, settings))
            readings.append((settings, result))
        if resource.parameter_file:
            result["parameterFiles"].append(resource.parameter_file)
    return results


def _no_settings(job: Resource) -> DefinitionResult:
    return {
        "name": job.name,
        "kind": "job",
        "minReplicas": None,
        "maxReplicas": None,
        "pollingInterval": None,
        "cooldownPeriod": None,
        "defaults": [],
        "rules": [],
    }


def _resource_result(subject: Subject, settings: DefinitionResult) -> CheckedResult:
    resource = subject.resource
    file, line = resource.origin.start if resource.origin else (resource.file, None)
    optional: OptionalKeys = {}
    if resource.is_job:
        optional["trigger"] = resource.other_trigger or "Event"
    if subject.diagnosis:
        from ..results.live import live_result

        optional["live"] = live_result(subject.diagnosis)
    return {
        **settings,
        **optional,
        "label": resource.identifier,
        "resourceId": resource.resource_id,
        "file": file,
        "line": line,
        "parameterFile": resource.parameter_file,
        "parameterFiles": [],
        "switchedOff": resource.switched_off,
    }


def _assumptions(subjects: Sequence[Subject]) -> Iterator[Assumption]:
    if subjects and not any(subject.diagnosis for subject in subjects):
        yield _SOURCES_EXIST
    for subject in subjects:
        if diagnosis := subject.diagnosis:
            for gap in diagnosis.gaps:
                message = f"Not checked for {subject.resource.mention}: {gap.text}"
                yield Assumption("not-checked", message, important=True)
            yield from diagnosis.assumptions
        elif problem := subject.environment.allowance_problem:
            message = f"There is enough quota; it could not be read: {problem}."
            yield Assumption("core-quota-unread", message, "--core-quota")


def _summary(request: CheckRequest, findings: list[Finding], ignored: int, failed: bool) -> str:
    apps = {item.resource.app_key: f"{item.resource.kind}s" for item in request.subjects}
    kinds, severities = Counter(apps.values()), Counter(item.severity for item in findings)
    read = [prose.counted(kinds[kind], kind) for kind in ("apps", "jobs") if kinds[kind]]
    counts = [prose.counted(severities[key], _NOUNS[key]) for key in _NOUNS if severities[key]]
    verdict = (
        f"{'Failed' if failed else 'Passed'}: {prose.listing(counts or ['no findings'])} in "
        f"{prose.listing(read or ['no app or job'])}"
        f"{f', with {ignored:,} ignored' if ignored else ''}."
    )
    return " ".join(filter(None, [verdict, _not_checked(request, findings)]))


def _not_checked(request: CheckRequest, findings: list[Finding]) -> str | None:
    """Return a sentence on the worst of what the verdict does not cover."""
    if request.unread and (request.subjects or not request.skipped):
        return f"{prose.counted(len(request.unread), 'inputs')} could not be read."
    if sources := {item.source for item in request.skipped}:
        return f"Not checked: {prose.counted(len(sources), 'files')} that may define an app."
    if gaps := sum(len(item.diagnosis.gaps) for item in request.subjects if item.diagnosis):
        return f"Not checked: {prose.counted(gaps, 'live facts')}."
    if any(finding.code in _UNCHECKED for finding in findings):
        return "What is not known was not checked."
    return None
