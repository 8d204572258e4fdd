"""Where a run lies on the calendar, which cron rules and daily bursts depend on."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta, timezone, tzinfo

from ..definition.errors import UsageError
from ..definition.model import Definition
from ..simulation.demand import Burst
from ..simulation.inputs import DAY_SECONDS, DailyBurst, Load
from .result import Assumptions
from .schedule import A_MONDAY, cron_windows, moment_of


def zone_of(definition: Definition, load: Load) -> tzinfo:
    """The zone of clock times: the one given, else that of the cron rules, else UTC."""
    if name := load.zone:
        from zoneinfo import ZoneInfo

        return ZoneInfo(name)
    zones = {window.zone for window in cron_windows(definition)}
    if len(zones) > 1 and load.bursts:
        raise UsageError("The cron rules differ in time zone. Give the bursts' with --time-zone.")
    return min(zones, key=str, default=timezone.utc)


def run_start(
    definition: Definition, load: Load, span_seconds: float, assumptions: Assumptions
) -> datetime | None:
    """None if nothing depends on it, or if a cron rule needs a date that was not given."""
    windows, zone = cron_windows(definition), zone_of(definition, load)
    if load.bursts and windows and not load.zone:
        assumptions.add(f"Bursts are at their time in {zone}, as the cron rule is.", "--time-zone")
    if load.at:
        return moment_of(
            load.at, definition, assumptions, zone if load.zone or load.bursts else None
        )
    if load.recorded and load.recorded.epoch is not None:
        return datetime.fromtimestamp(0, timezone.utc) + timedelta(seconds=load.recorded.epoch)
    since = A_MONDAY.replace(tzinfo=zone)
    if not windows or any(window.needs_date for window in windows):
        return None
    if load.bursts or span_seconds >= DAY_SECONDS:
        assumptions.add(f"The run starts on a Monday at 00:00 in {zone}.", "--at")
        return since
    for _ in range(100):
        states = [window.states(since) for window in windows]
        closings = [next(series)[0] for series in states if next(series)[1]]
        if not closings:
            break
        since = max(closings)
    assumptions.add(
        f"The run starts outside the cron window, at {since.astimezone(zone):%a %H:%M} in {zone}.",
        "--at",
    )
    return since


def bursts_of(
    bursts: Sequence[DailyBurst], since: datetime | None, zone: tzinfo, span_seconds: float
) -> list[Burst]:
    """Each burst on each day, by the wall clock."""
    since = since or A_MONDAY.replace(tzinfo=zone)
    midnight = datetime.combine(since.astimezone(zone).date(), time(), zone)
    piles = []
    for burst in bursts:
        moments = (
            midnight + timedelta(days=day, seconds=burst.second_of_day)
            for day in range(int(span_seconds // DAY_SECONDS) + 2)
        )
        offsets = (moment.timestamp() - since.timestamp() for moment in moments)
        found = [Burst(second, burst.messages) for second in offsets if 0 <= second < span_seconds]
        if not found:
            clock = time(*divmod(burst.second_of_day // 60, 60))
            raise UsageError(
                f"The burst at {clock:%H:%M} falls outside the run, which starts at "
                f"{since.astimezone(zone):%H:%M}. Lengthen it with --duration, or move it with "
                "--at."
            )
        piles += found
    return piles
