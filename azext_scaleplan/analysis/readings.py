"""Turns the reading flags, or a file of readings, into what each rule reads."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from itertools import takewhile

from ..autoscaler.policy import traffic_reading
from ..definition.assumptions import Assumption
from ..definition.changes import find_rule
from ..definition.errors import UsageError
from ..definition.model import Definition, Rule
from ..definition.recorded import RecordedReadings
from ..definition.units import tidy
from ..simulation.inputs import Load
from .assumptions import about_reading
from .calendar import Moment, cron_readings, cron_rules, moment_of, zone_of
from .routing import combined_depth, load_flags, rule_for

_QUICK_REQUESTS = Assumption(
    "quick-requests", "A request takes at most 1 s.", "--processing-time", important=True
)


@dataclass(frozen=True)
class Reading:
    value: float | None  # None is a failed read.
    # For HTTP: the rate alone, which is what Microsoft documents, where the value is more.
    documented: float | None = None
    # Follows the amount in a sentence.
    qualifier: str = ""
    assumptions: Sequence[Assumption] = ()


def given_readings(
    definition: Definition, load: Load, seconds: float | None, named: str | None
) -> dict[str, Reading]:
    """Return the readings by rule key. `seconds` is how long a request takes."""
    readings = {key: Reading(scaled(value, load)) for key, value in load.observed.items()}
    for flag in load_flags(load):
        rule = rule_for(definition, flag, named)
        readings[rule.key] = rule_reading(rule, load, seconds)
    if load.at:
        zone = zone_of(definition, load) if load.zone and cron_rules(definition) else None
        moment = moment_of(load.at, definition, zone)
        for rule in cron_rules(definition):
            readings[rule.key] = Reading(
                next(cron_readings(definition, rule, moment.time))[1],
                assumptions=moment.assumptions,
            )
    for name, text in load.metrics.items():
        rule = find_rule(definition, name)
        if rule.key in readings:
            raise second_reading(rule)
        try:
            value = None if text.lower() == "error" else rule.parse(text)
        except UsageError as error:
            raise UsageError(f"--metric {name}: {error}") from None
        is_cron = rule.scaler.kind == "schedule"
        readings[rule.key] = Reading(value if is_cron else scaled(value, load))
    return readings


def scaled(value: float | None, load: Load) -> float | None:
    """Return a reading times --load-factor."""
    return value if value is None or load.factor == 1 else tidy(value * load.factor)


def second_reading(rule: Rule) -> UsageError:
    return UsageError(f"--metric gives {rule.label} a second reading. Give one.")


def rule_reading(rule: Rule, load: Load, seconds: float | None) -> Reading:
    """Return what the load flags make the rule that they fit read."""
    assumptions = list(about_reading(rule))
    if rule.scaler.kind == "tcp":
        return Reading(scaled(load.connections, load), assumptions=assumptions)
    if rule.scaler.kind != "http":
        return Reading(scaled(combined_depth(rule, load), load), assumptions=assumptions)
    rate, in_flight = scaled(load.request_rate, load), scaled(load.concurrent_requests, load)
    if rate is None:
        if in_flight is None or seconds is None:
            return Reading(in_flight, qualifier=" in progress", assumptions=assumptions)
        rate = tidy(in_flight / seconds)
    elif in_flight is None:
        if seconds is None:
            assumptions.append(_QUICK_REQUESTS)
        in_flight = tidy(rate * (seconds or 1))
    if tidy(value := traffic_reading(rate, in_flight)) != tidy(rate):
        return Reading(value, documented=rate, qualifier=" in progress", assumptions=assumptions)
    return Reading(rate, qualifier=" a second", assumptions=assumptions)


def about_readings(readings: Mapping[str, Reading]) -> list[Assumption]:
    return [assumption for reading in readings.values() for assumption in reading.assumptions]


def with_cron(definition: Definition, series: RecordedReadings, at: str | None) -> RecordedReadings:
    """Add a column for each cron rule that lacks one, if the time of the first row is known."""
    rules = [rule for rule in cron_rules(definition) if rule.key not in series.values]
    if at:
        since = moment_of(at, definition)
    elif rules and series.epoch is not None:
        since = Moment(datetime.fromtimestamp(series.epoch, timezone.utc))
        if not series.zoned:
            since = moment_of(since.time.replace(tzinfo=None).isoformat(), definition)
    else:
        return series
    columns = {key: (series.seconds, values) for key, values in series.values.items()}
    end = series.seconds[-1]
    for rule in rules:
        states = list(
            takewhile(lambda state: state[0] <= end, cron_readings(definition, rule, since.time))
        )
        columns[rule.key] = [state[0] for state in states], [state[1] for state in states]
    seconds = sorted({end, *(second for times, _ in columns.values() for second in times)})
    return replace(
        series,
        seconds=seconds,
        assumptions=[*series.assumptions, *since.assumptions],
        values={
            key: [values[bisect_right(times, second) - 1] for second in seconds]
            for key, (times, values) in columns.items()
        },
    )
