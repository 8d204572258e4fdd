"""The parts that every result shares."""

import math
from collections.abc import Iterable

from ..autoscaler.app import TOLERANCE_PERCENT
from ..autoscaler.policy import is_capped_by_partitions
from ..autoscaler.replay import Start
from ..checks import finding_json, findings_of
from ..definition import prose
from ..definition.arm import Json
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.recorded import Note
from ..definition.units import tidy
from ..simulation.inputs import Quotas, Worker


class Assumptions:
    """What a result takes for granted, each with the flag that changes it."""

    def __init__(self) -> None:
        self._flags: dict[str, str | None] = {}

    def add(self, message: str, flag: str | None = None) -> None:
        self._flags.setdefault(message, flag)

    def extend(self, notes: Iterable[Note]) -> None:
        for note in notes:
            self.add(*_pair(note))

    @property
    def notes(self) -> list[Note]:
        return list(self._flags.items())

    def about_startup(self, worker: Worker) -> None:
        if worker.startup_seconds is None:
            startup = prose.duration(worker.startup)
            self.add(f"A new replica takes {startup} to start.", "--startup-time")

    def about_deployment(self, quotas: Quotas) -> None:
        if quotas.deployment:
            pairs = (quotas.tokens_per_minute, "tokens"), (quotas.requests_per_minute, "requests")
            limits = prose.listing(prose.counted(limit, unit) for limit, unit in pairs if limit)
            name = quotas.deployment.strip().rstrip("/").rpartition("/")[2]
            self.add(
                f"Deployment {name} allows {limits} a minute, shared by all its callers.",
                "--quota-share, --tokens-per-minute, --requests-per-minute",
            )

    def about_autoscaler(self, definition: Definition, start: Start) -> None:
        if definition.is_job:
            self.add("The job follows KEDA's default strategy; Microsoft does not document it.")
            return
        steps = "1, 5, 10, 20" if start.ramp == "fast" else "1, 4, 8, 16"
        self.add(
            f"Kubernetes defaults: steps of {steps} every {prose.duration(start.sync_ms / 1000)}, "
            f"and a {TOLERANCE_PERCENT}% tolerance.",
            "--ramp, --sync-interval",
        )

    def about_rule(self, rule: Rule) -> None:
        scaler = rule.scaler
        if not scaler.known:
            self.add(
                f"KEDA has no '{rule.type}' scaler; {rule.label} is computed as if it had one.",
                "--scale-rule-type",
            )
        if not scaler.activation_keys and scaler.activation is None and rule.activation is None:
            self.add(f"Any reading above 0 makes {rule.label} active.", "--activation")
        if not scaler.takes_traffic and scaler.kind not in ("schedule", "utilization"):
            self.add("Rules can reach their source; names and credentials are not checked.")
        if rule.type.startswith("solace-"):
            self.add(f"Of the targets in {rule.label}, only {scaler.target_keys[0]} counts.")

    def about_partitions(self, rules: Iterable[Rule], partitions: int | None) -> None:
        if partitions is None and any(map(is_capped_by_partitions, rules)):
            self.add("There are as many partitions as replicas asked for.", "--partitions")

    def to_json(self) -> list[Json]:
        return notes_json(self.notes)


def notes_json(notes: Iterable[Note]) -> list[Json]:
    return [{"message": message, "flag": flag} for message, flag in map(_pair, notes)]


def _pair(note: Note) -> tuple[str, str | None]:
    return (note[1], note[2]) if len(note) == 4 else note


def optional(value: float | None) -> float | None:
    return None if value is None else tidy(value)


def finite(value: float | None) -> float | None:
    """Never is null."""
    return None if value is None or math.isinf(value) else tidy(value)


def loads_of(result: Json) -> list[Json]:
    """The figures of each load. A result of one load holds them itself."""
    return list(result["loads"] or [result])


def definition_json(definition: Definition) -> Json:
    resource = definition.resource
    document: Json = {
        "name": resource.name,
        "kind": "job" if definition.is_job else "app",
        "cooldownPeriod": None,
        **definition.settings,
        "defaults": [setting for setting in definition.settings if definition.is_default(setting)],
        "rules": [
            {
                "name": rule.name,
                "type": rule.type,
                "target": optional(rule.target),
                "activation": optional(rule.activation),
                "implicit": rule.implicit,
                "unit": rule.scaler.unit,
                "perReplica": rule.scaler.per_replica,
                "defaults": list(rule.defaults),
            }
            for rule in definition.rules
        ],
    }
    if definition.is_job:
        document["parallelism"] = resource.parallelism
    return document


def common_result(
    definition: Definition, summary: str, assumptions: Assumptions, more: Iterable[Finding] = ()
) -> Json:
    resource = definition.resource
    findings = [*more, *findings_of(definition)]
    errors = [finding for finding in findings if finding.severity == "error"]
    if errors and errors[0].message not in summary:
        summary = f"{errors[0].message} {summary}"
    return {
        "summary": summary,
        "definition": definition_json(definition),
        "findings": [
            finding_json(finding, resource)
            for finding in (*errors, *(found for found in findings if found not in errors))
        ],
        "assumptions": assumptions.to_json(),
    }
