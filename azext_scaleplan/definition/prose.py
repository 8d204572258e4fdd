"""Writes numbers, durations and lists as they read in a sentence."""

from collections.abc import Iterable


def number(value: float) -> str:
    """Return a text such as 12,000, 2.5 or 0.0019."""
    if 0 < abs(value) < 1:
        return f"{float(f'{value:.3g}'):.9f}".rstrip("0").rstrip(".")
    return f"{value:,.3f}".rstrip("0").rstrip(".")


def counted(value: float, plural: str) -> str:
    """Return a text such as 1 replica or 30 replicas."""
    noun = plural
    if value == 1:
        noun = plural[:-3] + "y" if plural.endswith("ies") else plural.removesuffix("s")
    return f"{number(value)} {noun}"


def duration(seconds: float) -> str:
    """Return a text such as 45 s, 5 min, 2 min 15 s, 1 h 30 min or 7 days."""
    if seconds < 120:
        return f"{number(round(seconds, 3 if seconds < 10 else 1))} s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    parts = ((hours, "h"), (minutes, "min"), (0 if hours else rest, "s"))
    if hours >= 48:
        days, hours = divmod(hours, 24)
        return f"{days:,} days {hours} h" if hours else f"{days:,} days"
    return " ".join(f"{amount:,} {unit}" for amount, unit in parts if amount)


def rate(per_second: float, plural: str) -> str:
    """Return a text such as 100 messages a second, or 6 messages a minute."""
    for seconds, period in ((1, "a second"), (60, "a minute"), (3600, "an hour")):
        amount = round(per_second * seconds, 6)
        if amount >= 1 and (amount >= 10 or amount == round(amount, 1)):
            return f"{counted(amount, plural)} {period}"
    return f"{counted(per_second * 3600, plural)} an hour"


def money(amount: float, currency: str) -> str:
    """Return a text such as $1,250.00, $0.0042 or 12.50 EUR."""
    text = f"{amount:,.2f}" if abs(amount) >= 0.1 or not amount else number(float(f"{amount:.2g}"))
    return f"${text}" if currency == "USD" else f"{text} {currency}"


def listing(items: Iterable[str], conjunction: str = "and") -> str:
    """Return a text such as "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def sentence(text: str) -> str:
    """Return the text with a capital and a full stop."""
    return text[0].upper() + text[1:] + "."


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def candidates(names: list[str], most: int = 20) -> str:
    """Return the names to choose from, cut short where there are many."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")
