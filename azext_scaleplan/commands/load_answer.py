"""What one load does to one definition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..definition.assumptions import Assumption
from ..definition.findings import Finding
from ..results.replicas import ReplicaFigures
from ..results.work import WorkFigures

if TYPE_CHECKING:
    from ..analysis.evaluation import RunFacts


@dataclass(frozen=True)
class LoadAnswer:
    # They follow the verdict, if there is one.
    sentences: Sequence[str]
    assumptions: Sequence[Assumption]
    replicas: ReplicaFigures
    findings: Sequence[Finding] = ()
    # Those of the sentences that a pass must not hide.
    risks: Sequence[str] = ()
    # Where the work was simulated: its figures for the result, and the facts to decide by.
    work: WorkFigures | None = None
    facts: "RunFacts | None" = None

    @property
    def passed(self) -> bool | None:
        return self.facts.passed if self.facts else None
