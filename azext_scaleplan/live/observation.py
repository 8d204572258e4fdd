"""Reads what an app or a job is doing now. A read that fails costs only its own fact."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timezone
from functools import partial
from typing import Any, Literal

from ..definition.arm import Json, dig
from ..definition.credentials import is_credential
from ..definition.errors import PlanError
from ..definition.model import Definition, Rule
from ..definition.observed import Gap, Observation, Revision, SourceObservation
from ..definition.places import Namespaces, place_of
from ..definition.reader import read_definition
from .app_metrics import read_traffic, read_use
from .client import Arm, gap_of
from .entities import UnreadError, count_of, fetch_holder
from .environment import fetch_quota
from .resources import Fetched
from .revisions import as_revision, is_leaving, is_revision, read_revision, revision_documents
from .sources import SourceReader
from .threads import side_by_side

_RUNNING = ("running", "processing")
_LONGEST_DETAIL = 200


def present_moment() -> datetime:
    return datetime.now(timezone.utc).replace(microsecond=0)


def observe(arm: Arm, definition: Definition, namespaces: Namespaces, now: datetime) -> Observation:
    """Observe the latest revision, or the one that was named. `arm` is for optional reads."""
    observer = _Observer(arm, definition, namespaces, now)
    resource = definition.resource
    tasks: list[Callable[[], Any]] = [observer.revisions, partial(fetch_quota, arm, resource)]
    tasks += [partial(observer.ask_ahead, rule) for rule in definition.rules]
    revisions, environment, *_ = side_by_side(tasks)
    if problem := environment.allowance_problem:
        observer.gaps.append(Gap("the environment's quota", problem, environment.permission))
    status = resource.running_status if isinstance(resource, Fetched) else None
    stopped = "stopped" if str(status).lower() in ("stopped", "suspended") else observer.stopped
    return Observation(resource, now, revisions, stopped, environment, observer.gaps)


class _Observer:
    def __init__(
        self, arm: Arm, definition: Definition, namespaces: Namespaces, now: datetime
    ) -> None:
        self._arm, self._definition, self._namespaces, self._now = arm, definition, namespaces, now
        self._resource = definition.resource
        self._alone = True
        self.gaps: list[Gap] = []
        self.stopped: Literal["stopped", "inactive"] | None = None

    def ask_ahead(self, rule: Rule) -> None:
        """Look for the rule's namespace, which need not wait for the list of revisions."""
        if place := place_of(self._definition, rule, self._namespaces):
            with suppress(UnreadError):
                fetch_holder(self._arm, place.service, place.holder)

    def revisions(self) -> list[Revision]:
        resource = self._resource
        try:
            found = [self._job()] if resource.is_job else self._active()
        except PlanError as error:
            action = "jobs/executions" if resource.is_job else "containerApps/revisions"
            subject = f"the running {self._definition.unit}"
            self.gaps.append(gap_of(subject, error, f"Microsoft.App/{action}/read"))
            self._alone = not resource.multiple_revisions
            found = [Revision(self._definition, resource.latest_revision)]
        return side_by_side(partial(self._with_readings, revision) for revision in found)

    def _job(self) -> Revision:
        executions = self._arm.get_all(f"{self._resource.address.path}/executions")
        states = [dig(item, "properties", "status") for item in executions]
        running = sum(str(state).lower() in _RUNNING for state in states)
        resource = self._resource
        cores = running * (resource.parallelism or 1) * resource.cores if resource.cores else None
        return Revision(self._definition, resource.name, running, cores_in_use=cores)

    def _active(self) -> list[Revision]:
        resource = self._resource
        listed = revision_documents(self._arm, resource)
        if not listed:
            raise UnreadError("Azure lists no revisions")
        documents = [item for item in listed if dig(item, "properties", "active") is not False]
        staying = [item for item in documents if not is_leaving(item)]
        active = sorted(map(self._revision, staying), key=lambda item: item.created, reverse=True)
        active.sort(key=lambda item: item.definition is not self._definition)
        self._alone = len(active) < 2
        if is_revision(resource):
            active = [item for item in active if item.definition is self._definition]
        for revision in active:
            if revision.replicas is None:
                subject = f"the replicas of {revision.name}"
                self.gaps.append(Gap(subject, "Azure's reply has no count"))
        if not active:
            self.stopped = "inactive"
        return active or [Revision(self._definition, resource.latest_revision, 0)]

    def _revision(self, document: Json) -> Revision:
        revision, properties = read_revision(document), dig(document, "properties")
        definition = self._definition
        if str(revision.name).lower() != str(self._resource.latest_revision).lower():
            definition = read_definition(as_revision(self._resource, revision))

        def text(*keys: str) -> str | None:
            values = (dig(properties, key) for key in keys)
            return next((" ".join(v.split()) for v in values if v and isinstance(v, str)), None)

        detail = text("provisioningError", "runningStateDetails")
        failed = str(text("provisioningState")).lower() == "failed"
        replicas = count_of(dig(properties, "replicas"))
        return Revision(
            definition=definition,
            name=revision.name,
            replicas=replicas,
            health=text("healthState"),
            state="Failed" if failed else text("runningState"),
            detail=None if not detail or is_credential("", detail) else detail[:_LONGEST_DETAIL],
            traffic_percent=count_of(dig(properties, "trafficWeight")),
            created=text("createdTime") or "",
            cores_in_use=replicas * revision.cores
            if replicas is not None and revision.cores
            else None,
        )

    def _with_readings(self, revision: Revision) -> Revision:
        rules = revision.definition.rules
        seen = side_by_side(partial(self._seen, revision, rule) for rule in rules)
        return replace(revision, seen={r.key: s for r, s in zip(rules, seen, strict=True)})

    def _seen(self, revision: Revision, rule: Rule) -> SourceObservation:
        arm, now, kind = self._arm, self._now, rule.scaler.kind
        if place := place_of(revision.definition, rule, self._namespaces):
            return SourceReader(arm, now, revision, rule, place).read(self._namespaces)
        if kind == "schedule":
            return SourceObservation()
        if kind in ("http", "utilization") and not revision.definition.is_job:
            read = read_traffic if kind == "http" else read_use
            return read(arm, now, revision, rule, self._alone)
        reason = f"Azure Resource Manager does not have what a {rule.type} rule reads"
        return SourceObservation(gaps=[Gap(f"the reading of {rule.label}", reason)])
