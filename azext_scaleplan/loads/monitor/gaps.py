"""Deals with the intervals for which Azure Monitor has no count. None is taken for a zero."""

import math
from dataclasses import dataclass
from itertools import pairwise

from ...definition import prose
from ...definition.assumptions import Assumption
from ...definition.errors import InputError
from ...definition.time_series import TimeSeries

# With more missing, the filling would be much of the answer. With less, it is only an assumption.
_MOST_FILLED_PERCENT = 20
_NOTABLE_PERCENT = 2
_TAKEN = {"zero": "Nothing arrives then", "hold": "The count before is held"}


@dataclass(frozen=True)
class Whole:
    counts: TimeSeries
    # The times whose counts are not Azure's.
    filled: set[float]
    assumptions: list[Assumption]
    incomplete: str | None


def without_gaps(
    counts: TimeSeries,
    source: str,
    treatment: str | None,
    asked_seconds: float,
    why: str | None = None,
) -> Whole:
    """Return a count for each interval from the first that has one to the last.

    `treatment` is the value of --load-gaps, and `why` says how a read failed.
    """
    interval = counts.interval_seconds
    assert interval
    points = zip(counts.seconds, counts.values, strict=True)
    known = [(second, count) for second, count in points if not math.isnan(count)]
    recorded_seconds, covered = len(known) * interval, known[-1][0] + interval - known[0][0]
    lacking = covered - recorded_seconds
    cause = f" ({why})" if why else ""
    if not treatment and lacking > covered * _MOST_FILLED_PERCENT / 100:
        raise InputError(
            f"{source} has no count for {prose.duration(lacking)} of {prose.duration(covered)}"
            f"{cause}. Give --load-gaps zero if nothing arrived then, or --load-gaps hold if the "
            "load went on as before."
        )
    filled: dict[float, float] = {}
    for (since, before), (until, after) in pairwise(known):
        for number in range(1, round((until - since) / interval)):
            # The lower neighbour, so that one burst is not repeated through a long gap.
            guess = {"zero": 0, "hold": before}.get(str(treatment), min(before, after))
            filled[since + number * interval] = guess
    assumptions, incomplete = [], None
    if filled:
        taken = _TAKEN.get(str(treatment), "The lower of the counts on either side stands in")
        message = f"Not checked: the arrivals in {prose.duration(lacking)} with no count{cause}."
        assumptions.append(Assumption("load-gaps", f"{message} {taken}.", "--load-gaps"))
    if (outside := asked_seconds - covered) >= interval:
        message = f"Not checked: {prose.duration(outside)} at the ends with no count{cause}."
        assumptions.append(Assumption("load-ends", f"{message} That time is left out."))
    if recorded_seconds < asked_seconds * (1 - _NOTABLE_PERCENT / 100):
        incomplete = (
            f"Azure Monitor has arrivals for only {prose.duration(recorded_seconds)} of the "
            f"{prose.duration(asked_seconds)} asked for{cause}."
        )
    seconds, values = zip(*sorted([*known, *filled.items()]), strict=True)
    return Whole(TimeSeries(seconds, values, interval), set(filled), assumptions, incomplete)
