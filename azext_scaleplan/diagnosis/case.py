"""All that a live finding may draw on."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..definition.observed import Observation
from .commands import Commands
from .revision_state import RevisionState


@dataclass(frozen=True)
class Case:
    observation: Observation
    # In the order of the observation's revisions.
    states: Sequence[RevisionState]
    commands: Commands
    processing_seconds: float | None
