"""Decides which column of a load's table counts arrivals, if any, and what its numbers mean."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ..definition import prose
from ..definition.errors import InputError
from ..definition.time_series import TimeSeries
from . import headings
from .arrival_metrics import WHAT_TO_GIVE, is_part, not_arrivals
from .headings import Role, counts_work, is_rate, is_statistic, is_sum, role_of, says
from .hints import COUNT, MESSAGES, RATES, RUNNING_TOTAL, LoadKind
from .intervals import known_steps
from .tables import Kind, Table, kind_of
from .timeline import Timeline
from .times import read_times

Roles = Mapping[int, Role]

_OF_A_MESSAGE = (Role.PROMPT, Role.OUTPUT, Role.TOKENS, Role.WORK)
_KINDS = "--load-kind count, per-second, per-minute, per-hour, running-total or messages"
# Fewer rows than this may be evenly spaced, or rise steadily, by chance.
_CHANCE_ROWS = 6
# Monitoring tools sample at a multiple of this. A log of messages is rarely so regular.
_SAMPLING_SECONDS = 5


def roles_of(table: Table, clock: Collection[int]) -> Roles:
    """Return the role of each column of numbers or durations."""
    columns = table.filled_columns(clock)
    roles = {c: _role(table, c, has_company=len(table.header) > len(clock) + 1) for c in columns}
    return {column: role for column, role in roles.items() if role}


def _role(table: Table, column: int, has_company: bool) -> Role | None:
    cells, role = table.columns[column], role_of(table.header[column])
    if role is Role.UNKNOWN:
        role = role_of(table.heading(column))
    # A damaged column of numbers must be refused, and not be taken for text.
    if list(map(kind_of, cells.sample)).count(Kind.NUMBER) <= len(cells.sample) / 5:
        if cells.kind not in (Kind.CLOCK, Kind.DURATION):
            return None
        return role if role is Role.WORK else Role.OTHER
    row_numbers = list(map(str, range(len(cells.sample) + 1)))
    if cells.sample in (row_numbers[:-1], row_numbers[1:]) and not counts_work(
        table.header[column]
    ):
        return Role.LABEL if has_company else role
    return Role.OTHER if role is Role.WORK and _rises_from_zero(cells.sample) else role


def _rises_from_zero(cells: Sequence[str]) -> bool:
    values = [float(cell) for cell in cells if re.fullmatch(r"[0-9]+(\.[0-9]*)?", cell)]
    return len(set(values)) > 3 and values[0] == 0 and values == sorted(values)


def count_columns(table: Table, roles: Roles, timeline: Timeline) -> list[int]:
    """Return the columns to add up. There is none if each row is one message."""
    hints = table.hints
    weights = [column for column in roles if headings.is_weight(table.header[column])]
    if table.count_column is not None:
        columns = [table.count_column]
    elif hints.load_column:
        columns = list(dict.fromkeys(table.find(n, "--load-column") for n in hints.load_column))
    elif hints.load_kind == MESSAGES or (weights and not hints.load_kind):
        columns = weights[:1]
    else:
        columns = _one_of(table, _Evidence(table, roles, timeline).candidates())
    if not hints.load_kind:  # That flag vouches for the columns.
        for column in columns:
            _require_arrivals(table, column, roles.get(column, Role.UNKNOWN))
    return columns


class _Evidence:
    """What the headings and the spacing of a table show of whether its rows are counts."""

    def __init__(self, table: Table, roles: Roles, timeline: Timeline) -> None:
        self.table, self.roles, self.timeline = table, roles, timeline
        hints = table.hints
        self.said_counts = bool(hints.load_kind or hints.load_interval)
        self.describes_messages = bool(
            self.having(*_OF_A_MESSAGE) or hints.token_columns or hints.processing_column
        )
        self.has_ids = table.headed("(id|uuid|guid)$") is not None
        measures = map(table.heading, self.having(*_OF_A_MESSAGE, Role.OTHER))
        self.has_summaries = any(is_sum(heading) or is_statistic(heading) for heading in measures)
        self.is_paced = timeline.interval is not None and not timeline.repeats

    def having(self, *wanted: Role) -> list[int]:
        return [column for column, role in self.roles.items() if role in wanted]

    @property
    def looks_like_log(self) -> bool:
        return self.describes_messages or self.has_ids or bool(self.having(Role.LABEL, Role.OTHER))

    @property
    def has_intervals(self) -> bool:
        describes_intervals = self.has_summaries or not self.describes_messages
        return self.said_counts or (self.is_paced and describes_intervals)

    def candidates(self) -> list[int]:
        """Return the columns that may be the count, or none if each row is one message."""
        counts = self.having(Role.COUNT)
        # Beside a message's tokens or duration, a count may be of its words or pages.
        vague = [
            c for c in counts if self.describes_messages and not counts_work(self.table.header[c])
        ]
        if named := self.having(Role.ARRIVALS) or [c for c in counts if c not in vague]:
            return named
        _refuse_unreadable_counts(self.table)
        if found := self._unnamed_counts([*self.having(Role.UNKNOWN), *vague]) or self._others():
            return found
        self._refuse_intervals()
        return []

    def _unnamed_counts(self, columns: list[int]) -> list[int]:
        interval = self.timeline.interval or 0
        if not columns or self.has_intervals or (interval and not self.looks_like_log):
            return columns
        if self.looks_like_log and not self.is_paced and interval < _SAMPLING_SECONDS:
            return []
        raise InputError(
            f"{self.table.name}: it is unclear whether the rows are messages or counts. Give "
            "--load-kind messages, or name the counts with --load-column: "
            f"{self.table.labels(columns)}."
        )

    def _others(self) -> list[int]:
        """Return what is counted in place of arrivals, so that the refusal can say what it is."""
        if self.has_intervals or not self.looks_like_log:
            return self.having(Role.GAUGE)[:1] or self.having(Role.OUTCOME)
        return []

    def _refuse_intervals(self) -> None:
        table, interval = self.table, self.timeline.interval
        if self.said_counts:
            raise InputError(f"{table.name} has no column of counts. Name it with --load-column.")
        if self.has_ids or not interval:
            return
        # Azure Monitor's table of a metric with no values has just the times and its name.
        names = [i for i, heading in enumerate(table.header) if says(heading, "^(metric )?name$")]
        is_sampled = interval % _SAMPLING_SECONDS == 0 and len(table.lines) > _CHANCE_ROWS
        if self.has_summaries or (is_sampled and self.is_paced and (self.roles or names)):
            raise InputError(
                f"{table.name} has {table.labels([*self.roles, *names])} at even intervals, but no "
                f"count of arrivals. {WHAT_TO_GIVE}, name the counts with --load-column, or give "
                "--load-kind messages if each row is one message."
            )


def _refuse_unreadable_counts(table: Table) -> None:
    for column, (heading, cells) in enumerate(zip(table.header, table.columns, strict=True)):
        if not cells.sample:
            # A wide log may well have an empty Message or Value.
            is_count = role_of(heading) in (Role.ARRIVALS, Role.COUNT)
            if is_count and (len(table.header) < 4 or counts_work(heading)):
                advice = "If each row is one message, give --load-kind messages."
                raise InputError(f"{table.name}: {table.label(column)} is empty. {advice}")
        elif cells.kind is not Kind.DURATION and not is_part(heading):
            if all(re.fullmatch(r"[0-9.,]+ ?[A-Za-z/]+", cell) for cell in cells.sample):
                problem = "has a unit. Export plain numbers, or give --load-kind messages."
                raise table.error(cells.row_of(cells.sample[0]), column, f"the value {problem}")


def _one_of(table: Table, columns: list[int]) -> list[int]:
    columns = table.preferring(columns, lambda heading: not is_statistic(heading))
    columns = table.preferring(columns, lambda heading: not is_rate(heading))
    if len(columns) > 1:
        raise InputError(
            f"{table.name} has several columns that may count arrivals. Name one, or several to "
            f"add up, with --load-column: {table.labels(columns)}."
        )
    return columns


def _require_arrivals(table: Table, column: int, role: Role) -> None:
    """Refuse a level, an outcome, or a statistic that does not add up."""
    label, context = table.label(column), _context(table, column)
    is_bare = re.fullmatch(
        "(values?|count|total|sum|average|avg)?", headings.words(table.header[column])
    )
    if is_bare and role_of(context) is Role.GAUGE:
        role = Role.GAUGE
    if role is Role.GAUGE or role in _OF_A_MESSAGE:
        doubt = " If only its name is misleading, give --load-kind count."
        raise not_arrivals(table.name, label, role, "" if says(label, "active messages") else doubt)
    if role is Role.OUTCOME and not table.hints.load_column:
        raise InputError(
            f"{table.name}: {label} counts outcomes or API calls, not arrivals. {WHAT_TO_GIVE}, "
            "or name it with --load-column to use it all the same."
        )
    described = f"{table.heading(column)} {context}"
    if is_statistic(described) and not headings.kind_named(described):
        raise InputError(
            f"{table.name}: {label} is an aggregation other than the sum, so it is not the number "
            f"of arrivals. Export the Sum (Total), or say what it is with {_KINDS}."
        )


def _context(table: Table, column: int) -> str:
    """Return what the title rows say of the column's metric."""
    is_alone = [cells.kind for cells in table.columns].count(Kind.NUMBER) == 1
    said = []
    for cells in table.titles:
        first, *more = filter(None, cells)
        if more and says(first, "^(metric|aggregation|unit)s?( name| type)?$"):
            text = cells[column] if len(more) > 1 and column < len(cells) else more[0]
            said.append(f"({text})" if says(first, "aggregation") else text)
        elif is_alone and not more:
            said.append(re.sub("(?i)peak", "", first))
    return " ".join(said)


class Meaning(NamedTuple):
    kind: LoadKind
    # For a rolling sum, the seconds that each value covers, up to the time of its row.
    window: float | None = None


def meaning_of(
    table: Table, column: int, series: Sequence[TimeSeries], timeline: Timeline
) -> Meaning:
    """Return what the numbers are. Refuse what looks like one kind and is named as another."""
    if table.hints.load_kind:
        return Meaning(table.hints.load_kind)
    heading, context = table.heading(column), _context(table, column)
    label, interval = f"{table.name}: {table.label(column)}", timeline.interval
    if named := headings.kind_named(heading):
        is_count = named in RATES and says(heading, "per") and interval == RATES[named]
        return Meaning(COUNT if is_count else named)
    # A table in long form has the query among its labels.
    queries = [q for c in table.label_columns() if "[" in (q := table.columns[c].sample[0])]
    if rolling := next(filter(headings.is_rolling, (heading, context, *queries)), None):
        return Meaning(COUNT, _window(rolling, label))
    if not _is_per_interval(heading, context, interval, label):
        _require_plain_counts(heading, series, label)
    return Meaning(COUNT, _window_from_ends(table, timeline))


def _window_from_ends(table: Table, timeline: Timeline) -> float | None:
    """Return the rows' spacing if their times end intervals. Refuse intervals that overlap."""
    end = table.headed("(window|interval|period|bucket|bin) end|^end( time)?$")
    if end is None or table.columns[end].kind is not Kind.DATE or not timeline.interval:
        return None
    if end in timeline.columns:
        return timeline.interval
    length = read_times(table, [end]).seconds[0] - timeline.seconds[0] - (timeline.epoch or 0)
    if timeline.epoch and length >= 2 * timeline.interval:
        raise InputError(
            f"{table.name}: its intervals overlap, so it counts a message several times. Export "
            f"intervals that do not, or give {_KINDS}."
        )
    return None


def _window(heading: str, label: str) -> float:
    window = headings.period_named(heading)
    if not window or re.search(r"[*/]", headings.without_labels(heading)):
        raise InputError(
            f"{label} is a sum over a window of unknown length, so its rows may overlap. Put the "
            f"length in the heading, as in 'requests (rolling 5m)', or give {_KINDS}."
        )
    return window


def _is_per_interval(heading: str, context: str, interval: float | None, label: str) -> bool:
    """Return whether the count is said to be of one interval. Refuse a count of another period."""
    if says(f"{heading} {context}", "per (interval|bin|bucket|period|step)"):
        return True
    # A title such as "Last 24 hours" is the span of the file, and not of a row.
    period = headings.period_named(context if is_rate(context) and not is_sum(heading) else "")
    if (period := headings.period_named(heading) or period) and interval:
        if period == interval:
            return is_rate(f"{heading} {context}")
        raise InputError(
            f"{label} seems to be a rate or a sum for {prose.duration(period)}, but the rows are "
            f"{prose.duration(interval)} apart. Put 'rolling' in the heading if so, or give "
            f"{_KINDS}."
        )
    if is_rate(heading) or (headings.kind_named(context) and not is_sum(heading)):
        raise InputError(f"{label} seems to be a rate, of an unknown unit. Give {_KINDS}.")
    # PromQL's sum() adds up series, which may each be a running total.
    return is_sum(heading) and not re.search(r"(?i)\bsum ?(\(|by\b|without\b)", heading)


def _require_plain_counts(heading: str, series: Sequence[TimeSeries], label: str) -> None:
    # A few counts in rising order are a ramp that someone typed.
    fewest = _CHANCE_ROWS if counts_work(heading) else 3
    if any(_only_rises(one, 2 if says(heading, "total|counter") else fewest) for one in series):
        raise InputError(
            f"{label} keeps rising, as a running total does. Give --load-kind {RUNNING_TOTAL}, or "
            "--load-kind count if each row is a count of its own."
        )
    if not says(heading, "counts?|total|anzahl|arrivals"):
        if any(value % 1 > 0 for one in series for value in one.values):
            raise InputError(f"{label} has fractions, as a rate or an average has. Give {_KINDS}.")


def _only_rises(series: TimeSeries, fewest: int) -> bool:
    """Return whether the values rise, but for a rare fall to near zero at a restart."""
    rises = restarts = 0
    for before, after in known_steps(series):
        if before / 2 < after < before:
            return False
        rises += after > before
        restarts += after < before
    return rises >= max(fewest, 20 * restarts)
