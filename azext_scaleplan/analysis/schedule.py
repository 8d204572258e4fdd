"""What cron rules read at the time given by --at."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from typing import TYPE_CHECKING

from ..definition.errors import UsageError
from ..definition.model import Definition, Rule
from ..definition.units import parse_time_of_day
from .result import Assumptions
from .routing import usable_flags

if TYPE_CHECKING:
    from ..definition.cron import Window

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
A_MONDAY = datetime(2024, 1, 15)  # In a week with no clock change.


def cron_rules(definition: Definition) -> list[Rule]:
    return [rule for rule in definition.rules if rule.scaler.kind == "schedule"]


def cron_windows(definition: Definition) -> "list[Window]":
    if not (rules := cron_rules(definition)):
        return []
    from ..definition.cron import Window

    return [Window.of(rule) for rule in rules]


def moment_of(
    text: str, definition: Definition, assumptions: Assumptions, zone: tzinfo | None = None
) -> datetime:
    """Read 2027-01-04T09:00Z, 2027-01-04 09:00, Mon 09:00 or 09:00."""
    from dateutil.parser import isoparse

    windows = cron_windows(definition)
    if not windows and not zone:
        raise UsageError(f"--at fits only cron rules and bursts. {usable_flags(definition)}")
    try:
        if clock := re.fullmatch(
            r"(?:([a-z]{3})[a-z]*,? +)?([0-9]+:[0-9:]+)", text.strip().lower()
        ):
            moment = _undated(clock[1], clock[2], windows)
        elif re.match(r"[2-9][0-9]{3}-[0-9]{2}-[0-9]{2}[T ][0-9]", text.strip()):
            moment = isoparse(text.strip())
        else:
            raise ValueError
    except (ValueError, OverflowError):
        raise UsageError(
            f"--at: '{text}' is not a time such as 2027-01-04T09:00Z, 'Mon 09:00' or 09:00."
        ) from None
    if moment.tzinfo or zone:
        return moment.replace(tzinfo=moment.tzinfo or zone)
    zones = {window.zone for window in windows}
    if len(zones) > 1:
        raise UsageError("The cron rules differ in time zone. Give --at as 2027-01-04T09:00Z.")
    assumptions.add(f"The time is in the cron rule's zone, {windows[0].zone.key}.", "--at")
    return moment.replace(tzinfo=windows[0].zone)


def cron_readings(
    definition: Definition, rule: Rule, since: datetime
) -> Iterator[tuple[float, float]]:
    """Seconds from `since`, and the reading from then on."""
    from ..definition.cron import Window

    desired = definition.require_threshold(rule, "target")
    for moment, is_open in Window.of(rule).states(since):
        yield moment.timestamp() - since.timestamp(), desired if is_open else 0


def _undated(weekday: str | None, clock: str, windows: "list[Window]") -> datetime:
    if any(window.needs_date for window in windows):
        raise UsageError("The cron rule depends on the date. Give --at as 2027-01-04T09:00.")
    if not weekday and any(window.needs_weekday for window in windows):
        raise UsageError(f"The cron rule depends on the day. Give --at as 'Mon {clock}'.")
    days = _WEEKDAYS.index(weekday or "mon")
    return A_MONDAY + timedelta(days=days, seconds=parse_time_of_day(clock))
