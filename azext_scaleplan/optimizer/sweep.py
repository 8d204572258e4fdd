"""A cron rule that wakes the app now and then, for the messages under its activation threshold."""

import math
from itertools import pairwise, takewhile
from typing import NamedTuple

from ..analysis.calendar import cron_readings, zone_of
from ..analysis.prepared import PreparedScenario
from ..definition.changes import Changes, changed
from ..definition.model import Definition
from ..definition.units import round_up
from ..simulation.inputs import DAY_SECONDS

# Minutes between sweeps. Cron repeats evenly only for those that divide an hour.
PERIODS = (2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60)
_OVER_A_WEEK = 9 * DAY_SECONDS


def sweep_name(definition: Definition) -> str:
    taken = {rule.name for rule in definition.rules}
    names = ("sweep", *(f"sweep-{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)


def with_sweep(definition: Definition, minutes: int, prepared: PreparedScenario) -> Definition:
    # A window has to last until a poll sees it.
    window = round_up(definition.require("pollingInterval") / 60)
    start, end = ("0", window) if minutes == 60 else (f"*/{minutes}", f"{window}-59/{minutes}")
    metadata = {
        # The zone that the bursts are in already, so that the rule does not move them.
        "timezone": str(zone_of(definition, prepared.scenario.load)),
        "start": f"{start} * * * *",
        "end": f"{end} * * * *",
        "desiredReplicas": "1",
    }
    rule = Changes(rule_name=sweep_name(definition), rule_type="cron", metadata=metadata)
    return changed(definition, rule)


class Sweeps(NamedTuple):
    # The most seconds from one waking to the next, and the fewest that a window is open.
    apart: float = math.inf
    open_for: float = 0


def sweeps_of(prepared: PreparedScenario) -> Sweeps:
    """Of the present cron rule that wakes the app most often."""
    found = [Sweeps()]
    for rule in prepared.scheduled:
        assert prepared.since
        readings = cron_readings(prepared.definition, rule, prepared.since)
        week = list(takewhile(lambda change: change[0] < _OVER_A_WEEK, readings))
        openings = [0, *(second for second, reading in week if reading), _OVER_A_WEEK]
        windows = [end - start for (start, is_open), (end, _) in pairwise(week[1:]) if is_open]
        apart = max(after - before for before, after in pairwise(openings))
        found += [Sweeps(apart, min(windows))] if windows else []
    return min(found)
