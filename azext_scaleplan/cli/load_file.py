"""Reads --load as the flags say."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from ..definition.recorded import Recorded
from ..files.hints import Hints
from ..files.loads import read_arrivals


def hints_of(flags: Mapping[str, Any], default_zone: str | None = None) -> Hints:
    given = {field.name: flags[field.name] for field in fields(Hints) if field.name in flags}
    return Hints(**given, default_zone=default_zone)


def read_load(flags: Mapping[str, Any], default_zone: str | None = None) -> Recorded:
    return read_arrivals(flags["load"], hints_of(flags, default_zone))
