"""Turns the reading flags, or a file of readings, into what each rule reads."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from itertools import takewhile

from ..autoscaler.policy import traffic_reading
from ..definition import prose
from ..definition.changes import find_rule
from ..definition.errors import UsageError
from ..definition.model import Definition, Rule
from ..definition.series import Series
from ..definition.units import tidy
from ..simulation.inputs import Load, Worker
from .clock import zone_of
from .result import Assumptions
from .routing import combined_depth, load_flags, reading_flag, rule_for, usable_flags
from .schedule import cron_readings, cron_rules, moment_of


@dataclass(frozen=True)
class Reading:
    value: float | None  # None is a failed read.
    # For HTTP: the rate alone, which is what Microsoft documents, where the value is more.
    documented: float | None = None
    # Follows the amount in a sentence.
    qualifier: str = ""


def one_reading(
    definition: Definition, load: Load, worker: Worker, named: str | None, assumptions: Assumptions
) -> dict[str, Reading]:
    readings = given_readings(definition, load, worker.processing_seconds, named, assumptions)
    if not readings:
        raise UsageError(
            f"Give a reading, or a file of them with --readings. {usable_flags(definition)}"
        )
    return readings


def given_readings(
    definition: Definition,
    load: Load,
    seconds: float | None,
    named: str | None,
    assumptions: Assumptions,
) -> dict[str, Reading]:
    """By rule key, for the rules that were given one. `seconds` is how long a request takes."""
    readings: dict[str, Reading] = {}
    for flag in load_flags(load):
        rule = rule_for(definition, flag, named)
        readings[rule.key] = rule_reading(rule, load, seconds, assumptions)
    if load.at:
        zone = zone_of(definition, load) if load.zone and cron_rules(definition) else None
        moment = moment_of(load.at, definition, assumptions, zone)
        for rule in cron_rules(definition):
            readings[rule.key] = Reading(next(cron_readings(definition, rule, moment))[1])
    for name, text in load.metrics.items():
        rule = find_rule(definition, name)
        if rule.key in readings:
            raise second_reading(rule)
        try:
            readings[rule.key] = Reading(None if text.lower() == "error" else rule.parse(text))
        except UsageError as error:
            raise UsageError(f"--metric {name}: {error}") from None
    return readings


def second_reading(rule: Rule) -> UsageError:
    return UsageError(f"--metric gives {rule.label} a second reading. Give one.")


def rule_reading(
    rule: Rule, load: Load, seconds: float | None, assumptions: Assumptions
) -> Reading:
    """What the load flags make the rule that they fit read."""
    note_kind(rule, assumptions)
    if rule.scaler.kind == "tcp":
        return Reading(load.connections)
    if rule.scaler.kind != "http":
        return Reading(combined_depth(rule, load))
    rate, in_flight = load.request_rate, load.concurrent_requests
    if rate is None:
        if in_flight is None or seconds is None:
            return Reading(in_flight, qualifier=" in progress")
        rate = tidy(in_flight / seconds)
    elif in_flight is None:
        if seconds is None:
            assumptions.add("A request takes at most 1 s.", "--processing-time")
        in_flight = tidy(rate * (seconds or 1))
    if (value := traffic_reading(rate, in_flight)) != rate:
        return Reading(value, rate, " in progress")
    return Reading(rate, qualifier=" a second")


def note_kind(rule: Rule, assumptions: Assumptions) -> None:
    """How a load becomes the reading of this kind of rule, where that is not certain."""
    if rule.scaler.kind == "tcp":
        assumptions.add(_ESTIMATE.format("TCP", "new connections a second", "open ones"))
    elif rule.scaler.kind == "http":
        assumptions.add(_ESTIMATE.format("HTTP", "requests a second", "requests in progress"))
    elif rule.scaler.kind != "backlog":
        assumptions.add(f"The reading of {rule.label} is the number of messages.", "--metric")


_ESTIMATE = (
    "The {} reading is an estimate: Microsoft documents {}, and users report that {} count too. "
    "The larger is used."
)


def note_unread(definition: Definition, read: Sequence[Rule], assumptions: Assumptions) -> None:
    for rule in definition.rules:
        if rule not in read:
            state = "is outside its window" if rule.scaler.kind == "schedule" else "reads 0"
            assumptions.add(prose.sentence(f"{rule.label} {state}"), reading_flag(rule))


def with_cron(
    definition: Definition, series: Series, at: str | None, assumptions: Assumptions
) -> Series:
    """The series with a column for each cron rule that lacks one, if its start time is known."""
    rules = [rule for rule in cron_rules(definition) if rule.key not in series.values]
    if at:
        since = moment_of(at, definition, assumptions)
    elif rules and series.epoch is not None:
        since = datetime.fromtimestamp(series.epoch, timezone.utc)
        if not series.zoned:
            since = moment_of(since.replace(tzinfo=None).isoformat(), definition, assumptions)
    else:
        return series
    columns = {key: (series.seconds, values) for key, values in series.values.items()}
    end = series.seconds[-1]
    for rule in rules:
        states = list(
            takewhile(lambda state: state[0] <= end, cron_readings(definition, rule, since))
        )
        columns[rule.key] = [state[0] for state in states], [state[1] for state in states]
    seconds = sorted({end, *(second for times, _ in columns.values() for second in times)})
    return Series(
        seconds,
        {
            key: [values[bisect_right(times, second) - 1] for second in seconds]
            for key, (times, values) in columns.items()
        },
    )
