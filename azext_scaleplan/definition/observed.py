"""What a running app and its sources were seen doing. None is a fact that could not be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from .environment import Environment
from .model import Definition
from .places import Place
from .resource import Resource

# Azure Monitor fills a minute in up to three minutes late, and answers 0 for it until then.
METRIC_LAG_SECONDS = 180
# A rate or a percentage is the mean of this long, and a stall has to last twice that.
RECENT_SECONDS = 300
STALL_SECONDS = 600


class Gap(NamedTuple):
    """A fact that was not checked."""

    subject: str
    reason: str
    # The action that the read takes, where there is a read.
    permission: str | None = None

    @property
    def text(self) -> str:
        needs = f" The read takes {self.permission}." if self.permission else ""
        return f"{self.subject}: {self.reason}.{needs}"

    @property
    def remark(self) -> str:
        return f"Not checked: {self.text}"


@dataclass(frozen=True)
class Entity:
    """A queue, a subscription or an event hub."""

    name: str
    id: str
    active: int | None = None
    dead_lettered: int | None = None
    scheduled: int | None = None
    lock_seconds: float | None = None
    has_sessions: bool = False
    status: str | None = None
    forwards: bool = False
    partitions: int | None = None
    created: str | None = None


@dataclass(frozen=True)
class MissingRole:
    principal: str
    role: str
    scope: str
    # What the scope is, in words.
    label: str
    # Roles that the identity does have there, which are not known to be enough.
    others: int


@dataclass(frozen=True)
class Stall:
    """No message was completed in STALL_SECONDS."""

    received: float | None
    abandoned: float | None
    # Whether messages are known to have waited, and replicas to have run, for all of that time.
    throughout: bool


@dataclass(frozen=True)
class SourceObservation:
    """All that was read for one rule."""

    place: Place | None = None
    # The ID of the namespace or account, and the path under which it lists the entities.
    holder_id: str | None = None
    list_path: str | None = None
    local_auth_disabled: bool = False
    # Empty if none exists.
    entities: Sequence[Entity] | None = None
    missing_roles: Sequence[MissingRole] = ()
    stall: Stall | None = None
    # Messages or requests a second, and how long a request takes.
    arrival_rate: float | None = None
    response_seconds: float | None = None
    # Of a replica's cpu or memory.
    percent: float | None = None
    gaps: Sequence[Gap] = ()

    @property
    def depths(self) -> list[int] | None:
        """Return the active messages of each entity."""
        depths = [entity.active for entity in self.entities or ()]
        is_pattern = self.place is not None and self.place.is_pattern
        if self.entities is None or None in depths or not (depths or is_pattern):
            return None
        return [depth or 0 for depth in depths] or [0]

    def total(self, count: str) -> int | None:
        """Return the sum of one of the entities' counts."""
        values = [getattr(entity, count) for entity in self.entities or ()]
        return sum(values) if values and None not in values else None


@dataclass(frozen=True)
class Revision:
    """An active revision, or a job with its executions."""

    definition: Definition
    name: str | None
    replicas: int | None = None
    health: str | None = None
    state: str | None = None
    # Azure's words for what is wrong with it.
    detail: str | None = None
    traffic_percent: int | None = None
    created: str = ""
    # As it is deployed, whatever changes the definition has.
    cores_in_use: float | None = None
    # By rule key.
    seen: Mapping[str, SourceObservation] = field(default_factory=dict)


@dataclass(frozen=True)
class Observation:
    resource: Resource
    at: datetime
    # The one that was asked about, or else the newest, comes first. There is at least one.
    revisions: Sequence[Revision]
    # Why nothing of it can run.
    stopped: Literal["stopped", "inactive"] | None = None
    environment: Environment = field(default_factory=Environment)
    gaps: Sequence[Gap] = ()

    @property
    def nothing_read(self) -> bool:
        """Return whether every read beyond the definition failed, so that nothing was checked."""
        sources = (seen for revision in self.revisions for seen in revision.seen.values())
        facts = [
            self.environment.allowance,
            *(revision.replicas for revision in self.revisions),
            *(
                fact
                for seen in sources
                for fact in (seen.entities, seen.arrival_rate, seen.percent)
            ),
        ]
        return all(fact is None for fact in facts)
