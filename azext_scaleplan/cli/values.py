"""Turns the text of a flag into its value."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from ..definition import prose, units
from ..definition.errors import UsageError
from ..simulation.inputs import DailyBurst

Number = TypeVar("Number", int, float)


def within(
    parse: Callable[[str], Number], low: float, high: float = units.LARGEST_NUMBER
) -> Callable[[str], Number]:
    def checked(text: str) -> Number:
        value = parse(text)
        if value < low:
            least = "above zero" if low < 0.01 else f"at least {prose.number(low)}"
            raise UsageError(f"'{text}' is too small: it must be {least}.")
        if value > high:
            raise UsageError(f"'{text}' is too large: it can be at most {prose.number(high)}.")
        return value

    return checked


def positive(parse: Callable[[str], Number]) -> Callable[[str], Number]:
    return within(parse, 1e-6)


def counts(texts: list[str]) -> Sequence[int]:
    return [units.parse_count(text) for text in texts]


def pairs(texts: list[str]) -> Mapping[str, str]:
    """Values are not echoed, since they may be credentials."""
    found: dict[str, str] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not key or not equals:
            raise UsageError("write each entry as KEY=VALUE, separated by spaces.")
        if key in found:
            raise UsageError(f"'{key}' is given twice.")
        found[key] = value
    return found


def bursts(texts: list[str]) -> Sequence[DailyBurst]:
    found = []
    for text in texts:
        count, at, clock = text.partition("@")
        if not at:
            raise UsageError(f"'{text}' is not a burst such as 12k@07:00.")
        found.append(DailyBurst(positive(units.parse_count)(count), units.parse_time_of_day(clock)))
    return found


def memory(text: str) -> str:
    """In Gi, as Container Apps takes it."""
    size = positive(units.parse_quantity)(text)
    if text.strip()[-1].isdigit() and size <= 1024:  # As in `az containerapp update`.
        size *= 2**30
    elif not text.strip().endswith(("Mi", "Gi")):
        raise UsageError(f"'{text}' is not a size such as 1Gi or 512Mi.")
    return units.in_gibibytes(size)


def zone(text: str) -> str:
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        return ZoneInfo("UTC" if text.upper() in ("UTC", "Z") else text).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(f"'{text}' is not a time zone such as Europe/London or UTC.") from None


def amount(text: str) -> float:
    """Of money."""
    return units.parse_number(text.strip().removeprefix("$"))


def ago(text: str) -> float:
    """Return the seconds, which are infinite for `never`."""
    return math.inf if text.lower() == "never" else units.parse_duration(text)
