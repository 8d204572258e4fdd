"""Reads --load as the flags say."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from ..definition.errors import InputError
from ..definition.recorded import Recorded
from ..files.text import display_name
from ..loads.hints import Hints
from ..loads.loads import read_arrivals
from ..loads.monitor.replicas import read_measured


def hints_of(flags: Mapping[str, Any], default_zone: str | None = None) -> Hints:
    given = {field.name: flags[field.name] for field in fields(Hints) if field.name in flags}
    return Hints(**given, default_zone=default_zone)


def read_load(flags: Mapping[str, Any], default_zone: str | None = None) -> Recorded:
    recorded = read_arrivals(flags["load"], hints_of(flags, default_zone))
    if "measured" not in flags:
        return recorded
    measured, name = read_measured(flags["measured"]), display_name(flags["measured"])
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
