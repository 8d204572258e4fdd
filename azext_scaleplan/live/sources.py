"""Reads all that Azure Resource Manager has on the queue, subscription or hub of one rule."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from ..definition.model import Rule
from ..definition.observed import Entity, Gap, MissingRole, Revision, SourceObservation, Stall
from ..definition.places import (
    CHECKPOINT_ROLE,
    EVENT_HUBS,
    SERVICE_BUS,
    STORAGE,
    Holder,
    Namespaces,
    Place,
    Role,
    identity_of,
)
from .app_metrics import replicas_query
from .client import Arm
from .entities import (
    UnreadError,
    fetch_entities,
    fetch_holder,
    list_path,
    refuses_keys,
    scope_of,
    with_tier,
)
from .metrics import Recent
from .resources import Fetched
from .roles import missing_role
from .source_metrics import SourceMetrics
from .threads import side_by_side


class SourceReader:
    def __init__(
        self, arm: Arm, now: datetime, revision: Revision, rule: Rule, place: Place
    ) -> None:
        self._arm, self._revision, self._rule, self._place = arm, revision, rule, place
        self._recent = Recent(arm, now)
        self._gaps = self._recent.gaps
        self._holder_id = ""
        self._entities: Sequence[Entity] | None = None
        self._missing_roles: list[MissingRole] = []

    def read(self, namespaces: Namespaces) -> SourceObservation:
        place, label = self._place, self._rule.label
        if place.service is EVENT_HUBS:
            reason = "Azure Resource Manager does not have an event hub's unread events"
            self._gaps.append(Gap(f"the reading of {label}", reason))
        try:
            holder = fetch_holder(self._arm, place.service, place.holder)
        except UnreadError as error:
            return SourceObservation(
                place, gaps=[error.gap(f"the {place.kind} of {label}"), *self._gaps]
            )
        self._holder_id = holder["id"]
        tasks: list[Callable[[], object]] = [self._read_entities, self._read_role]
        tasks.append(partial(self._read_store_role, namespaces))
        # What a pattern matches has to be known first, but the replies need not wait for that.
        if place.service is SERVICE_BUS and place.name:
            queries = (self._metrics.arrivals, self._metrics.of_entity("CompleteMessage"))
            tasks += [partial(self._recent.series, query) for query in queries]
        side_by_side(tasks)
        seen = SourceObservation(
            place=with_tier(place, holder),
            holder_id=self._holder_id,
            list_path=list_path(place, self._holder_id),
            local_auth_disabled=refuses_keys(holder) and not identity_of(self._rule),
            entities=self._entities,
            missing_roles=sorted(self._missing_roles, key=lambda missing: missing.role),
        )
        if place.service is not EVENT_HUBS and seen.entities and seen.depths is None:
            self._gaps.append(Gap(f"the backlog of {label}", "Azure's reply has no message count"))
        if place.service is SERVICE_BUS:
            seen = self._with_flow(self._unless_throttled(seen))
        elif place.service is STORAGE and seen.entities:
            seen = self._with_storage_arrivals(seen)
        return replace(seen, gaps=sorted(self._gaps, key=lambda gap: gap.subject))

    def _read_entities(self) -> None:
        try:
            self._entities = fetch_entities(self._arm, self._place, self._holder_id)
        except UnreadError as error:
            self._gaps.append(error.gap(f"the {self._place.kind} of {self._rule.label}"))

    def _look_for(self, role: Role, holder_id: str, scope: str, label: str) -> None:
        resource = self._revision.definition.resource
        principals = resource.principals if isinstance(resource, Fetched) else {}
        principal = principals.get(identity_of(self._rule) or "")
        if missing := missing_role(self._arm, principal, role, holder_id, scope, label):
            self._missing_roles.append(missing)

    def _read_role(self) -> None:
        place, holder_id = self._place, self._holder_id
        if not identity_of(self._rule):
            return
        try:
            self._look_for(place.service.role, holder_id, scope_of(place, holder_id), place.label)
        except UnreadError as error:
            self._gaps.append(error.gap(f"the role of {self._rule.label}"))

    def _read_store_role(self, namespaces: Namespaces) -> None:
        """Look for the role on an event hub's checkpoints, which KEDA reads from a blob."""
        metadata = self._rule.metadata
        store = Holder.of(metadata.get("storageAccountName"))
        if self._place.service is not EVENT_HUBS or not store or not identity_of(self._rule):
            return
        try:
            account = fetch_holder(self._arm, STORAGE, namespaces.located(store, STORAGE))["id"]
            scope, label = account, f"the checkpoints in storage account '{store.name}'"
            if container := Holder.of(metadata.get("blobContainer")):
                scope += f"/blobServices/default/containers/{container.name}"
            self._look_for(CHECKPOINT_ROLE, account, scope, label)
        except UnreadError as error:
            self._gaps.append(error.gap(f"the checkpoint role of {self._rule.label}"))

    @property
    def _metrics(self) -> SourceMetrics:
        return SourceMetrics(self._place, self._holder_id, self._entities or ())

    def _with_storage_arrivals(self, seen: SourceObservation) -> SourceObservation:
        label = self._rule.label
        if self._rule.metadata.get("queueLengthStrategy", "").lower() == "visibleonly":
            reason = "Azure's count includes those that are being worked on"
            self._gaps.append(Gap(f"how many messages of {label} are visible", reason))
        subject = f"the arrivals of {label}"
        try:
            self._metrics.require_only_queue(self._arm)
        except UnreadError as error:
            self._gaps.append(error.gap(subject))
            return seen
        return replace(seen, arrival_rate=self._recent.mean(self._metrics.arrivals, subject))

    def _unless_throttled(self, seen: SourceObservation) -> SourceObservation:
        """Forget counts of 0 from a throttled namespace, which reports nothing else."""
        entities = seen.entities or ()
        empty = [e for e in entities if e.active == 0 and not e.dead_lettered and not e.scheduled]
        if not empty or empty != entities:
            return seen
        if not self._recent.happened(self._metrics.throttled_requests):
            return seen
        reason = f"{self._place.holder_label} is throttling requests, and then reports counts of 0"
        self._gaps.append(Gap(f"the backlog of {self._rule.label}", reason))
        blank = [replace(e, active=None, dead_lettered=None, scheduled=None) for e in entities]
        return replace(seen, entities=blank)

    def _with_flow(self, seen: SourceObservation) -> SourceObservation:
        label, place = self._rule.label, self._place
        unknown = seen.entities is None and (place.is_pattern or not place.name)
        if seen.entities == [] or unknown:
            return seen
        rate = self._recent.mean(self._metrics.arrivals, f"the arrivals of {label}")
        is_working = self._revision.replicas and seen.total("active")
        return replace(seen, arrival_rate=rate, stall=self._stall() if is_working else None)

    def _stall(self) -> Stall | None:
        recent, subject = self._recent, f"whether the messages of {self._rule.label} get completed"
        completions = self._metrics.of_entity("CompleteMessage")
        if recent.happened(completions) or recent.whole(completions, subject) is None:
            return None
        queries = [
            self._metrics.of_entity(metric) for metric in ("OutgoingMessages", "AbandonMessage")
        ]
        queries.append(self._metrics.of_entity("ActiveMessages", "minimum"))
        if not self._revision.definition.is_job:
            queries.append(replicas_query(self._revision.definition.resource))
        label = self._rule.label
        received, abandoned, *levels = side_by_side(
            partial(recent.whole, query, f"the {query.metric} metric for {label}")
            for query in queries
        )
        # Metrics run minutes behind, so an app that has just woken has completed nothing in them.
        if any(values is not None and 0 in values for values in levels):
            return None
        return Stall(
            received=None if received is None else sum(received),
            abandoned=None if abandoned is None else sum(abandoned),
            throughout=None not in levels,
        )
