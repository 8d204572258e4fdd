"""Reads the numbers that people type: counts, durations, rates, percentages and quantities."""

import math
import re

from .errors import UsageError

LARGEST_NUMBER = 1e15  # Still exact as a float.
LONGEST_SECONDS = 366 * 86400

_DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_NUMBER = rf"([1-9][0-9]{{0,2}}(?:,[0-9]{{3}})+(?:\.[0-9]+)?|{_DECIMAL})\s*([kKM]?)"
_MULTIPLES = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6}
_SECONDS = {
    name: seconds
    for names, seconds in (
        ("ms", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
    )
    for name in names.split()
}
# The suffixes of a Kubernetes quantity.
_QUANTITIES = {
    **{"": 1, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12},
    **{"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40},
}


def round_down(value: float) -> int:
    """Round down, ignoring float noise: 0.3 / 0.1 gives 3."""
    return math.floor(round(value, 9))


def round_up(value: float) -> int:
    """Round up, ignoring float noise: 0.1 * 30 gives 3."""
    return math.ceil(round(value, 9))


def tidy(value: float) -> float:
    """Return the number as results show it: whole where it is whole, and free of float noise."""
    if type(value) is int:
        return value
    rounded = round(value, 6)
    return int(rounded) if rounded == int(rounded) else rounded


def parse_number(text: str) -> float:
    """Read 12000, 12,000, 12k, 1.5M or 0.25."""
    match = re.fullmatch(_NUMBER, text.strip())
    if not match:
        raise _refusal(text, "a number such as 600, 12,000, 12k or 2.5")
    return _bounded(text, float(match[1].replace(",", "")) * _MULTIPLES[match[2]])


def parse_count(text: str) -> int:
    """Read a whole number in any spelling of parse_number."""
    if re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", text.strip()):
        raise UsageError(f"the dot in '{text}' is ambiguous. Write {text.replace('.', '')}.")
    value = tidy(parse_number(text))
    if not isinstance(value, int):
        raise _refusal(text, "a whole number such as 600, 12,000 or 12k")
    return value


def parse_duration(text: str) -> float:
    """Read 90, 90s, 250ms, 1h30m, 7d or PT5M as seconds."""
    spelled = text.strip().lower()
    # In ISO 8601 an M before the T means months, so only days may stand there.
    if iso := re.fullmatch(r"p([0-9]+d)?(?:t((?:[0-9.]+[hms])+))?", spelled):
        spelled = (iso[1] or "") + (iso[2] or "")
    elif re.fullmatch(_DECIMAL, spelled):
        spelled += "s"
    part = rf"({_DECIMAL})\s*([a-z]+)\s*"
    parts = re.findall(part, spelled)
    if not parts or re.sub(part, "", spelled) or any(unit not in _SECONDS for _, unit in parts):
        raise _refusal(text, "a duration such as 90s, 250ms, 2m, 1h30m or PT5M")
    seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in parts)
    if seconds > LONGEST_SECONDS:
        raise UsageError(f"'{text}' is over the limit of 366 days.")
    return round(seconds, 6)


def parse_whole_seconds(text: str) -> int:
    """Read a duration for a setting that Azure stores in whole seconds."""
    seconds = tidy(parse_duration(text))
    if not isinstance(seconds, int):
        raise _refusal(text, "a whole number of seconds such as 30s or 5m")
    return seconds


def parse_rate(text: str) -> float:
    """Read 50, 50/s, 3000/min or 10/h as a number per second."""
    amount, slash, unit = text.partition("/")
    seconds = _SECONDS.get(unit.strip().lower()) if slash else 1
    if seconds is None or not re.fullmatch(_NUMBER, amount.strip()):
        raise _refusal(text, "a rate such as 50/s, 3000/min or 10/h")
    return parse_number(amount) / seconds


def parse_percent(text: str) -> float:
    """Read 80 or 80% as 80."""
    match = re.fullmatch(rf"({_DECIMAL})\s*(%?)", text.strip())
    if not match:
        raise _refusal(text, "a percentage such as 80 or 80%")
    percent = _bounded(text, float(match[1]))
    if 0 < percent < 1 and not match[2]:
        raise UsageError(f"'{text}' is ambiguous. Write {percent * 100:g}% or {percent:g}%.")
    return percent


def parse_quantity(text: str) -> float:
    """Read a Kubernetes quantity: 0.5 or 500m cores, 512Mi of memory."""
    match = re.fullmatch(rf"({_DECIMAL})([A-Za-z]*)", text.strip())
    if not match or match[2] not in _QUANTITIES:
        raise _refusal(text, "a quantity such as 0.5, 500m or 512Mi")
    return _bounded(text, float(match[1]) * _QUANTITIES[match[2]])


def in_gibibytes(size_bytes: float) -> str:
    """Return a memory size as Container Apps writes it, such as 0.5Gi."""
    return f"{size_bytes / 2**30:g}Gi"


def parse_time_of_day(text: str) -> int:
    """Read 07:00 or 7:00:30 as seconds after midnight."""
    match = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?", text.strip())
    if not match:
        raise _refusal(text, "a time of day such as 07:00")
    return int(match[1]) * 3600 + int(match[2]) * 60 + int(match[3] or 0)


def _bounded(text: str, value: float) -> float:
    if value > LARGEST_NUMBER:
        raise UsageError(f"'{text}' is over the limit of 10^15.")
    return round(value, 9)


def _refusal(text: str, expected: str) -> UsageError:
    if text.strip().startswith("-"):
        return UsageError(f"'{text}' is negative. Give {expected}.")
    return UsageError(f"'{text}' is not {expected}.")
