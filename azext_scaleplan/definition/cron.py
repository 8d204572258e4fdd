"""The time window of a cron rule, as KEDA's cron scaler judges it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from .errors import InputError
from .model import Rule
from .unknown import MORE, Unknown, is_open

_NEVER = datetime.max.replace(tzinfo=timezone.utc)
_LARGEST_CLOCK_CHANGE = timedelta(hours=2)


class WindowError(InputError):
    def __init__(self, rule: Rule, key: str, problem: str, unknown: bool = False) -> None:
        super().__init__(f"Cron {rule.label} {problem}.")
        self.key = key
        self.unknown = unknown


@dataclass(frozen=True)
class Window:
    start: str
    end: str
    zone: ZoneInfo

    @classmethod
    def of(cls, rule: Rule) -> "Window":
        for key in ("start", "end", "timezone"):
            if key not in rule.metadata and not is_open(rule.metadata):
                raise WindowError(rule, key, f"has no {key}")
            if isinstance(rule.metadata.get(key, MORE), Unknown):
                problem = f"has no known {key}. Give it with --scale-rule-metadata {key}=VALUE"
                raise WindowError(rule, key, problem, unknown=True)
        if rule.metadata["start"] == rule.metadata["end"]:
            raise WindowError(rule, "end", "starts and ends at the same time")
        try:
            zone = ZoneInfo(rule.metadata["timezone"])
        except (ZoneInfoNotFoundError, ValueError, OSError):
            problem = "has a timezone that is not an IANA name, such as Europe/London"
            raise WindowError(rule, "timezone", problem) from None
        return cls(_expression(rule, "start"), _expression(rule, "end"), zone)

    @property
    def needs_date(self) -> bool:
        return any(text.split()[2:4] != ["*", "*"] for text in (self.start, self.end))

    @property
    def needs_weekday(self) -> bool:
        return any(text.split()[4] != "*" for text in (self.start, self.end))

    def states(self, since: datetime) -> Iterator[tuple[datetime, bool]]:
        """Yield whether the window is open at `since`, and again at each start and each end."""
        moment = since.astimezone(timezone.utc)
        start = end = moment
        while moment != _NEVER:
            if start <= moment:
                start = self._next(self.start, moment)
            if end <= moment:
                end = self._next(self.end, moment)
            yield moment, end <= start
            moment = min(start, end)

    def _next(self, expression: str, after: datetime) -> datetime:
        # KEDA's cron library matches the wall clock: a time that a clock change skips never
        # fires, and one that it repeats fires twice. cronsim would follow Debian's cron, so it
        # gets naive times only.
        local = after.astimezone(self.zone)
        clock_goes_back = local.utcoffset() != local.replace(fold=1).utcoffset()
        begin = local.replace(tzinfo=None)
        if clock_goes_back:
            begin -= _LARGEST_CLOCK_CHANGE
        best = _NEVER
        for wall in CronSim(expression, begin):
            moments = [
                moment
                for fold in (0, 1)
                for moment in [wall.replace(tzinfo=self.zone, fold=fold).astimezone(timezone.utc)]
                if moment.astimezone(self.zone).replace(tzinfo=None) == wall
            ]
            best = min([best, *(moment for moment in moments if moment > after)])
            if moments and moments[0] > after:
                break
        return best


def _expression(rule: Rule, key: str) -> str:
    """Return the expression in cronsim's dialect, if KEDA's library (robfig/cron v3) accepts it."""
    fields = rule.metadata[key].replace("?", "*").split()
    error = WindowError(rule, key, f"has no five-field cron expression in {key}")
    if len(fields) != 5:
        raise error
    days, weekdays = fields[2], fields[4]
    # robfig/cron has no L, W or #, and counts weekdays from 0 to 6.
    if re.search("[lw]", days, re.I) or re.search("[l#]|(?<!/)7", weekdays, re.I):
        raise error
    # There a stepped star restricts the day, so the two day fields are alternatives.
    for index, span in ((2, "1-31"), (4, "0-6")):
        fields[index] = "*" if fields[index] == "*/1" else fields[index].replace("*/", f"{span}/")
    expression = " ".join(fields)
    try:
        CronSim(expression, datetime(2000, 1, 1))
    except CronSimError:
        raise error from None
    return expression
