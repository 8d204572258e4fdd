"""Reads --load as the flags say."""

from dataclasses import fields, replace
from typing import Any

from ..definition.errors import InputError
from ..definition.recorded import Recorded
from ..files.text import display_name
from ..loads.hints import Hints
from ..loads.loads import read_arrivals
from ..loads.monitor.replicas import read_measured
from .flags import Options


def hints_of(options: Options, default_zone: str | None = None) -> Hints:
    given: dict[str, Any] = {
        field.name: options.given[field.name]
        for field in fields(Hints)
        if field.name in options.given
    }
    return Hints(**given, default_zone=default_zone)


def read_load(options: Options, default_zone: str | None = None) -> Recorded:
    assert options.load
    recorded = read_arrivals(options.load, hints_of(options, default_zone))
    if not options.measured:
        return recorded
    measured, name = read_measured(options.measured), display_name(options.measured)
    if recorded.epoch is None:
        raise InputError(
            f"{recorded.source} has no dates, so --measured cannot be lined up with it."
        )
    measured_end = measured.epoch + len(measured.replicas) * measured.interval_seconds
    if measured.epoch >= recorded.epoch + recorded.span_seconds or measured_end <= recorded.epoch:
        raise InputError(
            f"{name} and {recorded.source} cover different times. Export both with the same "
            "--start-time and --end-time."
        )
    return replace(recorded, measured=measured)
