"""Deals with the intervals for which Azure Monitor has no count. None is taken for a zero."""

import math
from dataclasses import dataclass
from itertools import pairwise

from ...definition import prose
from ...definition.assumptions import Assumption
from ...definition.errors import InputError
from ..intervals import Samples

# With more missing, the filling would be much of the answer. With less, it is only an assumption.
_MOST_FILLED_PERCENT = 20
_NOTABLE_PERCENT = 2


@dataclass(frozen=True)
class Whole:
    samples: Samples
    # The times whose counts are not Azure's.
    filled: set[float]
    notes: list[Assumption]
    incomplete: str | None


def without_gaps(
    counts: Samples, interval: float, asked_seconds: float, treatment: str | None, why: str | None
) -> Whole:
    """From the first count to the last. `treatment` is --load-gaps, and `why` a read's failure."""
    pairs = zip(counts.seconds, counts.values, strict=True)
    known = [(second, count) for second, count in pairs if not math.isnan(count)]
    covered = known[-1][0] + interval - known[0][0]
    lacking = covered - len(known) * interval
    cause = f" ({why})" if why else ""
    if not treatment and lacking > covered * _MOST_FILLED_PERCENT / 100:
        raise InputError(
            f"--history: Azure Monitor has no count for {prose.duration(lacking)} of "
            f"{prose.duration(covered)}{cause}. Give --load-gaps zero if nothing arrived then, or "
            "--load-gaps hold if the load went on as before."
        )
    values, filled = dict(known), set()
    for (since, before), (until, after) in pairwise(known):
        # The lower neighbour, so that one burst is not repeated through a long gap.
        guess = {"zero": 0, "hold": before}.get(str(treatment), min(before, after))
        for number in range(1, round((until - since) / interval)):
            filled.add(second := since + number * interval)
            values[second] = guess
    notes: list[Assumption] = []
    if filled:
        taken = {"zero": "Nothing arrives then", "hold": "The count before is held"}.get(
            str(treatment), "The lower of the counts on either side stands in"
        )
        sentence = f"Not checked: the arrivals in {prose.duration(lacking)} with no count{cause}."
        notes.append(Assumption("load-gaps", f"{sentence} {taken}.", "--load-gaps"))
    if (outside := asked_seconds - covered) >= interval:
        sentence = f"Not checked: {prose.duration(outside)} at the ends with no count{cause}."
        notes.append(Assumption("history-ends", f"{sentence} That time is left out.", "--history"))
    incomplete, recorded = None, len(known) * interval
    if recorded < asked_seconds * (1 - _NOTABLE_PERCENT / 100):
        incomplete = (
            f"Azure Monitor has arrivals for only {prose.duration(recorded)} of the "
            f"{prose.duration(asked_seconds)} asked for{cause}."
        )
    rising = sorted(values)
    return Whole(Samples(rising, [values[at] for at in rising]), filled, notes, incomplete)
