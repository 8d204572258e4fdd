"""Everything that one run of `check` has read, and what it has failed to."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .errors import PlanError
from .resource import Resource


class Unread(NamedTuple):
    source: str  # A file, or an ARM path.
    error: PlanError


@dataclass
class Inventory:
    resources: list[Resource] = field(default_factory=list)
    # Parts of files that may hold an app but could not be read, each with a finding that says so.
    gaps: list[Resource] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
