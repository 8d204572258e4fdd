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
from .client import Arm, side_by_side
from .entities import (
    UnreadError,
    entity_query,
    fetch_entities,
    fetch_holder,
    list_path,
    refuses_keys,
    scope_of,
)
from .metrics import Query, Recent
from .resources import Fetched
from .roles import missing_role

_NO_READING = {
    EVENT_HUBS: "Azure Resource Manager does not have an event hub's unread events",
    STORAGE: "Azure Resource Manager does not have the depth of one Storage queue",
}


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
        if reason := _NO_READING.get(place.service):
            self._gaps.append(Gap(f"the reading of {label}", reason))
        try:
            holder = fetch_holder(self._arm, place.service, place.holder)
        except UnreadError as error:
            return SourceObservation(
                place, gaps=[error.gap(f"the {place.kind} of {label}"), *self._gaps]
            )
        self._holder_id = holder["id"]
        tasks: list[Callable[[], None]] = [self._read_entities, self._read_role]
        tasks.append(partial(self._read_store_role, namespaces))
        # What a pattern matches has to be known first, but the replies need not wait for that.
        if place.service is SERVICE_BUS and place.name:
            tasks += [partial(self._ask_ahead, m) for m in ("IncomingMessages", "CompleteMessage")]
        side_by_side(tasks)
        seen = SourceObservation(
            place,
            self._holder_id,
            list_path(place, self._holder_id),
            refuses_keys(holder) and not identity_of(self._rule),
            self._entities,
            sorted(self._missing_roles, key=lambda missing: missing.role),
        )
        if place.service is SERVICE_BUS:
            seen = self._with_flow(seen)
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
        """An event hub's lag is its last event less the checkpoint, which is in a blob."""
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

    def _query(self, metric: str, aggregation: str = "total") -> Query:
        return entity_query(self._place, self._holder_id, self._entities or (), metric, aggregation)

    def _ask_ahead(self, metric: str) -> None:
        self._recent.points(self._query(metric), None)

    def _with_flow(self, seen: SourceObservation) -> SourceObservation:
        label, place = self._rule.label, self._place
        if seen.entities and seen.depths is None:
            self._gaps.append(Gap(f"the backlog of {label}", "Azure's reply has no message counts"))
        unknown = seen.entities is None and (place.is_pattern or not place.name)
        if seen.entities == [] or unknown:
            return seen
        rate = self._recent.mean(self._query("IncomingMessages"), f"the arrivals of {label}")
        is_working = self._revision.replicas and seen.total("active")
        return replace(seen, arrival_rate=rate, stall=self._stall() if is_working else None)

    def _stall(self) -> Stall | None:
        recent, subject = self._recent, f"whether the messages of {self._rule.label} get completed"
        completions = self._query("CompleteMessage")
        if (points := recent.points(completions, None)) and any(points.known):
            return None
        if recent.whole(completions, subject) is None:
            return None
        queries = [self._query(metric) for metric in ("OutgoingMessages", "AbandonMessage")]
        queries.append(self._query("ActiveMessages", "minimum"))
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
            None if received is None else sum(received),
            None if abandoned is None else sum(abandoned),
            None not in levels,
        )
