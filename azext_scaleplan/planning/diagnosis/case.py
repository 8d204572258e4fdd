"""All that a live finding may draw on."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...definition.observed import Observation
from .commands import Commands
from .standing import Standing


@dataclass(frozen=True)
class Case:
    observation: Observation
    # In the order of the observation's revisions.
    standings: Sequence[Standing]
    commands: Commands
    processing_seconds: float | None
