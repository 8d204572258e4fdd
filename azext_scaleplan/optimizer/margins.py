"""How much room a proposal keeps for days that the load does not show."""

from typing import NamedTuple

from ..simulation.demand import Demand
from ..simulation.inputs import DAY_SECONDS


class Margin(NamedTuple):
    # The load is also tried this many times larger, and this many times smaller.
    growth: float
    # The part that may be used of the late messages that the target allows.
    late_share: float
    # The part of a per-minute quota that the busiest minute may use, at the maximum.
    quota_share: float


NO_MARGIN = Margin(1, 1, 1)
USUAL_MARGIN = Margin(1.25, 0.5, 0.96)
_USUAL = (USUAL_MARGIN, Margin(1.1, 0.75, 0.98), NO_MARGIN)
_FOR_LITTLE_DATA = Margin(1.5, 0.5, 0.96)
_LITTLE_DATA_SECONDS = 3 * DAY_SECONDS


def margins_for(demands: list[Demand]) -> tuple[Margin, ...]:
    """The widest first."""
    little = any(item.recorded and item.span_seconds < _LITTLE_DATA_SECONDS for item in demands)
    return (_FOR_LITTLE_DATA, *_USUAL) if little else _USUAL
