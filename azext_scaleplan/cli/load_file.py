"""Reads --load as the flags say."""

from collections.abc import Mapping
from typing import Any

from ..definition.recorded import Recorded
from ..files.loads import read_arrivals


def read_load(flags: Mapping[str, Any], default_zone: str | None = None) -> Recorded:
    return read_arrivals(flags["load"], flags.get("time_zone") or default_zone or "UTC")
