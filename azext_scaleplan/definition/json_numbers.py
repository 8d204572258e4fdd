"""Writes numbers as JSON results give them."""

import math

from .units import tidy


def optional(value: float | None) -> float | None:
    return None if value is None else tidy(value)


def finite(value: float | None) -> float | None:
    """Return None for a time that never comes, since JSON has no infinity."""
    return None if value is None or math.isinf(value) else tidy(value)


def cents(amount: float | None) -> float | None:
    """Return the amount to two decimal places."""
    return None if amount is None else finite(round(amount, 2))
