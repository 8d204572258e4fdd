"""Places a run on the calendar, which cron rules and daily bursts depend on."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta, timezone, tzinfo
from typing import TYPE_CHECKING, NamedTuple

from ..definition.assumptions import Assumption
from ..definition.errors import UsageError
from ..definition.model import Definition, Rule
from ..definition.units import parse_time_of_day
from ..simulation.demand import Burst
from ..simulation.inputs import DAY_SECONDS, Load
from .routing import usable_flags

if TYPE_CHECKING:
    from ..definition.cron import Window

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
A_MONDAY = datetime(2024, 1, 15)  # In a week with no clock change.


class Moment(NamedTuple):
    """A time that the user gave or left open, and what was assumed about it."""

    time: datetime
    assumptions: Sequence[Assumption] = ()


def cron_rules(definition: Definition) -> list[Rule]:
    return [rule for rule in definition.rules if rule.scaler.kind == "schedule"]


def cron_windows(definition: Definition) -> "list[Window]":
    if not (rules := cron_rules(definition)):
        return []
    from ..definition.cron import Window

    return [Window.of(rule) for rule in rules]


def moment_of(text: str, definition: Definition, zone: tzinfo | None = None) -> Moment:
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
        return Moment(moment.replace(tzinfo=moment.tzinfo or zone))
    zones = {window.zone for window in windows}
    if len(zones) > 1:
        raise UsageError("The cron rules differ in time zone. Give --at as 2027-01-04T09:00Z.")
    message = f"The time is in the cron rule's zone, {windows[0].zone.key}."
    return Moment(moment.replace(tzinfo=windows[0].zone), [Assumption("at-zone", message, "--at")])


def cron_readings(
    definition: Definition, rule: Rule, since: datetime
) -> Iterator[tuple[float, float]]:
    """Yield the seconds from `since` of each change, and the reading from then on."""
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


def zone_of(definition: Definition, load: Load) -> tzinfo:
    """Return the zone of clock times: the one given, else that of the cron rules, else UTC."""
    if name := load.zone:
        from zoneinfo import ZoneInfo

        return ZoneInfo(name)
    zones = {window.zone for window in cron_windows(definition)}
    if len(zones) > 1 and load.bursts:
        raise UsageError("The cron rules differ in time zone. Give the bursts' with --time-zone.")
    return min(zones, key=str, default=timezone.utc)


def run_start(definition: Definition, load: Load, span_seconds: float) -> Moment | None:
    """Return None if nothing depends on it, or if a cron rule needs a date that was not given."""
    windows, zone = cron_windows(definition), zone_of(definition, load)
    if load.at:
        return moment_of(load.at, definition, zone if load.zone or load.bursts else None)
    if load.recorded and load.recorded.epoch is not None:
        epoch = datetime.fromtimestamp(0, timezone.utc)
        return Moment(epoch + timedelta(seconds=load.recorded.epoch))
    since = A_MONDAY.replace(tzinfo=zone)
    if not windows or any(window.needs_date for window in windows):
        return None
    if load.bursts or span_seconds >= DAY_SECONDS:
        message = f"The run starts on a Monday at 00:00 in {zone}."
        return Moment(since, [Assumption("run-start", message, "--at")])
    for _ in range(100):
        states = [window.states(since) for window in windows]
        closings = [next(series)[0] for series in states if next(series)[1]]
        if not closings:
            break
        since = max(closings)
    message = (
        f"The run starts outside the cron window, at {since.astimezone(zone):%a %H:%M} in {zone}."
    )
    return Moment(since, [Assumption("run-start", message, "--at", important=True)])


def about_bursts(definition: Definition, load: Load) -> Iterator[Assumption]:
    if load.bursts and not load.zone and cron_rules(definition):
        message = f"Bursts are at their time in {zone_of(definition, load)}, as the cron rule is."
        yield Assumption("burst-zone", message, "--time-zone")


def bursts_of(load: Load, since: datetime | None, zone: tzinfo, span_seconds: float) -> list[Burst]:
    """Return each burst on each day, by the wall clock."""
    since = since or A_MONDAY.replace(tzinfo=zone)
    midnight = datetime.combine(since.astimezone(zone).date(), time(), zone)
    bursts_in_run = []
    for burst in load.bursts:
        moments = (
            midnight + timedelta(days=day, seconds=burst.second_of_day)
            for day in range(int(span_seconds // DAY_SECONDS) + 2)
        )
        offsets = (moment.timestamp() - since.timestamp() for moment in moments)
        size = max(1, round(burst.messages * load.factor))
        found = [Burst(second, size) for second in offsets if 0 <= second < span_seconds]
        if not found:
            clock = time(*divmod(burst.second_of_day // 60, 60))
            raise UsageError(
                f"The burst at {clock:%H:%M} falls outside the run, which starts at "
                f"{since.astimezone(zone):%H:%M}. Lengthen it with --duration, or move it with "
                "--at."
            )
        bursts_in_run += found
    return bursts_in_run
