"""Everything that one run of `check` has read, and what it has failed to."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .errors import PlanError
from .findings import Finding
from .origin import LineOrigin
from .resource import Resource


class Unread(NamedTuple):
    source: str  # A file, or an ARM path.
    error: PlanError

    @property
    def message(self) -> str:
        return str(self.error)


class Skipped(NamedTuple):
    """Something that may define an app or a job and was not checked."""

    # A file or a folder.
    source: str
    # Whole sentences that say why it was not checked, and what to do about it.
    reason: str
    fix: str
    line: int | None = None
    # It plainly defines an app or a job, so the run fails as for an input that cannot be read.
    fails_run: bool = False
    code: Literal["source-skipped", "template-not-read"] = "source-skipped"

    @property
    def message(self) -> str:
        return f"{self.reason} {self.fix}".strip()

    @property
    def finding(self) -> Finding:
        return Finding(self.code, self.reason, self.fix)

    @property
    def resource(self) -> Resource:
        """Return a stand-in for what was not read, which gives the finding its file and line."""
        return Resource(file=self.source, origin=LineOrigin(self.source, self.line or 1))


@dataclass
class Inventory:
    resources: list[Resource] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
