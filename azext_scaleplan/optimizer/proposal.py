"""What the search and the formulas answer with: a proposal, or why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..definition.assumptions import Assumption
from ..definition.model import Definition
from .settings import Settings

# A larger share of interrupted messages is worth a longer grace period, and a mention.
FEW_INTERRUPTED = 0.005


class Reason(NamedTuple):
    """Why a setting changes or stays."""

    setting: str
    text: str
    # A month, estimated on a sample of the load. Below zero for a change that costs more.
    saving: float | None = None
    # The cron rule that it is about, with all of that rule's keys.
    cron_rule: str | None = None


class Opportunity(NamedTuple):
    """What the proposal was not allowed to do."""

    # What to add to the command.
    arguments: Sequence[str]
    saving: float | None
    message: str


class Headroom(NamedTuple):
    load_factor: float
    processing_factor: float
    lowest_load_factor: float
    message: str


class LeftWaiting(NamedTuple):
    messages: float
    # None where nothing wakes the app for them.
    seconds: float | None
    message: str


class Alternative(NamedTuple):
    settings: Settings
    # Of the slowest load, and of all the loads. None where there is no such target, or no price.
    wait_seconds: float | None
    drain_seconds: float | None
    cost: float | None
    passed: bool
    proposed: bool


@dataclass(frozen=True)
class Proposal:
    definition: Definition
    reasons: Sequence[Reason] = ()
    assumptions: Sequence[Assumption] = ()
    opportunities: Sequence[Opportunity] = ()
    # A sentence that the summary has to start with, and one for it to end with.
    warning: str | None = None
    remark: str | None = None
    # What only a search finds.
    headroom: Headroom | None = None
    left_waiting: LeftWaiting | None = None
    alternatives: Sequence[Alternative] = ()
    too_little_data: bool = False


class Reachable(NamedTuple):
    wait_seconds: float | None
    drain_seconds: float | None
    message: str


class RaisedLimit(NamedTuple):
    name: str
    flag: str | None
    value: float


class Enough(NamedTuple):
    replicas: int
    limits: Sequence[RaisedLimit]
    concurrency: int | None
    message: str


@dataclass(frozen=True)
class Infeasibility:
    # The settings that come closest.
    definition: Definition
    # Sentences that name what stands in the way, the main one first.
    obstacles: Sequence[str]
    reasons: Sequence[Reason] = ()
    assumptions: Sequence[Assumption] = ()
    reachable: Reachable | None = None
    enough: Enough | None = None
