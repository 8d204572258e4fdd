"""Tells what the numbers of a column are: counts, rates, rolling sums or a running total."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.time_series import TimeSeries
from . import headings
from .arrival_metrics import not_arrivals
from .headings import (
    COUNTS_WORK,
    OF_A_MESSAGE,
    RATE,
    ColumnRole,
    is_statistic,
    role_of,
    says,
    without_labels,
)
from .hints import COUNT, RATES, RUNNING_TOTAL, LoadKind
from .intervals import known_steps
from .tables import Column, Kind, Table
from .timeline import Timeline
from .times import read_times

# Fewer rows than this may be evenly spaced, or rise steadily, by chance.
CHANCE_ROWS = 6
_KINDS = "--load-kind count, per-second, per-minute, per-hour, running-total or messages"
_END = "(window|interval|period|bucket|bin) end|^end( time)?$"


class Meaning(NamedTuple):
    kind: LoadKind
    # For a rolling sum, the seconds that each value covers, up to the time of its row.
    window: float | None = None

    def described(self, columns: Sequence[Column], interval: float) -> Assumption:
        is_smoothed, held = (self.window or 0) > interval, f"a rate {self.kind.replace('-', ' ')}"
        if self.window:
            held = f"the arrivals in the {prose.duration(self.window)} up to each row's time"
            held += ", which hides any shorter peak" if is_smoothed else ""
        elif self.kind == COUNT:
            held = f"the arrivals in the {prose.duration(interval)} from each row's time"
        elif self.kind == RUNNING_TOTAL:
            held = "a running total of arrivals"
        sentence = f"The column {' + '.join(map(str, columns))} holds {held}."
        return Assumption("load-kind", sentence, "--load-kind", important=is_smoothed)


def require_arrivals(table: Table, column: Column) -> None:
    """Refuse a level, an outcome, or a statistic that does not add up."""
    role, context = column.role, _context(table, column)
    is_bare = not column.name or column.says("^(values?|count|total|sum|average|avg)$")
    if is_bare and role_of(context) is ColumnRole.GAUGE:
        role = ColumnRole.GAUGE
    if role is ColumnRole.OUTCOME and not table.hints.load_column:
        raise not_arrivals(table.name, str(column), role)
    if role in (ColumnRole.GAUGE, *OF_A_MESSAGE):
        doubt = " If it does count arrivals, give --load-kind count."
        is_certain = column.says("active messages")
        raise not_arrivals(table.name, str(column), role, "" if is_certain else doubt)
    described = f"{column.heading} {context}"
    if is_statistic(described) and not headings.kind_named(described):
        advice = f"Export the Sum (Total), or say what it is with {_KINDS}."
        raise table.refusal(column, f"is an aggregation other than the sum. {advice}")


def _context(table: Table, column: Column) -> str:
    """Return what the title rows say of the column's metric."""
    is_alone = all(other.kind is not Kind.NUMBER for other in table.without(column).columns)
    said = []
    for cells in table.titles:
        first, *more = filter(None, cells)
        if more and says(first, "^(metric|aggregation|unit)s?( name| type)?$"):
            text = cells[column.number - 1] if more[1:] and column.number <= len(cells) else more[0]
            said.append(f"({text})" if says(first, "aggregation") else text)
        elif is_alone and not more:
            said.append(re.sub("(?i)peak", "", first))
    return " ".join(said)


def meaning_of(
    table: Table, column: Column, series: Sequence[TimeSeries], clock: Column, timeline: Timeline
) -> Meaning:
    """Return what the numbers are. Refuse what looks like one kind and is named as another."""
    if table.hints.load_kind:
        return Meaning(table.hints.load_kind)
    if named := headings.kind_named(column.heading):
        is_count = named in RATES and column.says("per") and timeline.interval == RATES[named]
        return Meaning(COUNT if is_count else named)
    # A table in long form has the query among its labels.
    queries = [label.sample[0] for label in table.labels() if "[" in label.sample[0]]
    for text in filter(headings.is_rolling, (column.heading, _context(table, column), *queries)):
        window, is_scaled = headings.period_named(text), re.search("[*/]", without_labels(text))
        if is_scaled or not window:
            advice = f"Give it a heading such as 'requests (rolling 5m)', or give {_KINDS}."
            raise table.refusal(column, f"is a sum over a window of unknown length. {advice}")
        return Meaning(COUNT, window)
    if not _is_per_interval(table, column, timeline.interval):
        _require_plain_counts(table, column, series)
    _refuse_overlaps(table, timeline)
    return Meaning(COUNT, timeline.interval if clock.says(_END) else None)


def _refuse_overlaps(table: Table, timeline: Timeline) -> None:
    end = table.headed(_END)
    if end and end.kind is Kind.DATE and timeline.interval and timeline.epoch:
        ends = read_times(table, end)
        if (ends.epoch or 0) - timeline.epoch >= 2 * timeline.interval:
            advice = f"Export without overlaps, or give {_KINDS}."
            raise table.refusal(end, f"shows that the intervals overlap. {advice}")


def _require_plain_counts(table: Table, column: Column, series: Sequence[TimeSeries]) -> None:
    # A few counts in rising order are a ramp that someone typed.
    fewest = 2 if column.says("total|counter") else CHANCE_ROWS if column.says(COUNTS_WORK) else 3
    if any(_only_rises(one, fewest) for one in series):
        advice = "Give --load-kind running-total, or --load-kind count for counts per row."
        raise table.refusal(column, f"keeps rising, as a running total does. {advice}")
    if not column.says("counts?|total|anzahl|arrivals"):
        if any(value % 1 > 0 for one in series for value in one.values):
            raise table.refusal(column, f"has fractions, as a rate or a mean has. Give {_KINDS}.")


def _is_per_interval(table: Table, column: Column, interval: float | None) -> bool:
    """Return whether the count is said to be of one interval. Refuse a count of another period."""
    heading, context, is_sum = column.heading, _context(table, column), column.says("sum")
    if says(f"{heading} {context}", "per (interval|bin|bucket|period|step)"):
        return True
    # A title such as "Last 24 hours" is the span of the file, and not of a row.
    titled = headings.period_named(context) if says(context, RATE) and not is_sum else None
    if (period := headings.period_named(heading) or titled) and interval:
        if period == interval:
            return says(f"{heading} {context}", RATE)
        problem = f"seems to be a rate or a sum for {prose.duration(period)}, but the rows are"
        advice = f"If it is a rolling sum, put 'rolling' in its heading. Else give {_KINDS}."
        raise table.refusal(column, f"{problem} {prose.duration(interval)} apart. {advice}")
    if column.says(RATE) or (headings.kind_named(context) and not is_sum):
        raise table.refusal(column, f"seems to be a rate, of an unknown unit. Give {_KINDS}.")
    # PromQL's sum() adds up series, which may each be a running total.
    return is_sum and not re.search(r"(?i)\bsum ?(\(|by\b|without\b)", heading)


def _only_rises(series: TimeSeries, fewest: int) -> bool:
    """Return whether the values rise, but for a rare fall to near zero at a restart."""
    rises = restarts = 0
    for before, after in known_steps(series):
        if before / 2 < after < before:
            return False
        rises += after > before
        restarts += after < before
    return rises >= max(fewest, 20 * restarts)
