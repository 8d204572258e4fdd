"""Makes the queries for the metrics of the queues, the topic or the hub that a rule reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

from ..definition.observed import Entity
from ..definition.places import STORAGE, Place
from .client import Arm
from .entities import UnreadError, listed_names, plain_name
from .metrics import Query

# Azure Functions and the WebJobs SDK move a message that keeps failing to a queue of this name.
_POISON = "-poison"


@dataclass(frozen=True)
class SourceMetrics:
    place: Place
    holder_id: str
    entities: Sequence[Entity] = ()

    @property
    def arrivals(self) -> Query:
        if self.place.service is STORAGE:
            return self.transactions("PutMessage")
        return self.of_entity("IncomingMessages")

    @property
    def throttled_requests(self) -> Query:
        return Query(self._path, "ThrottledRequests", "total")

    @property
    def _path(self) -> str:
        return quote(self.holder_id, "/()")

    def of_entity(
        self, metric: str, aggregation: Literal["total", "average", "minimum"] = "total"
    ) -> Query:
        """Return the query for the rule's entities. A subscription has only its topic's metrics."""
        place = self.place
        splits = place.is_pattern and not place.topic
        name = str(place.topic or place.name)
        wanted = [entity.name for entity in self.entities] if splits else [name]
        names = {plain_name(text).lower() for text in wanted}

        def keep(value: str | None) -> bool:
            return not splits if value is None else plain_name(value).lower() in names

        filters = {"EntityName": "*" if splits else name}
        return Query(self._path, metric, aggregation, filters, keep)

    def transactions(self, api: str) -> Query:
        """Return the query for one kind of call to all the queues of a storage account."""
        path = f"{self._path}/queueServices/default"
        return Query(path, "Transactions", "total", {"ApiName": api}, lambda v: v in (None, api))

    def require_only_queue(self, arm: Arm) -> None:
        """Raise unless a storage account's transactions are those of the rule's queue."""
        name = str(self.place.name).lower()
        listed = {text.lower() for text in listed_names(arm, self.place, self.holder_id)}
        if others := listed - {name, name + _POISON}:
            raise UnreadError(
                "Azure Monitor counts the messages of a whole storage account, and "
                f"{self.place.holder_label} has {len(others | {name}):,} queues"
            )
