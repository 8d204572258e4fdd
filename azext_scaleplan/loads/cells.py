"""Tells from its text what kind of value a cell holds."""

import re

NUMBER, DATE, CLOCK, DURATION, TEXT, EMPTY = "number", "date", "clock", "duration", "text", ""
VALUES = (NUMBER, DATE, CLOCK, DURATION)

# What exports write where there is no value.
MISSING = ("null", "none", "nan", "n/a", "na", "#n/a", "-", "--")

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"[0-9]{4}([-/.])[0-9]{1,2}\2[0-9]{1,2}|[0-9]{1,2}([-/.]) ?[0-9]{1,2}\3 ?([0-9]{2}){1,2}\b"
    r"|[0-9]{1,2}/[0-9]{1,2}(?= [0-9]+:)|[0-9]{8}T[0-9]{4}"
    rf"|[0-9]{{1,4}}(st|nd|rd|th|\.)?[-/ ]{_MONTH}[-/, ]+[0-9]|{_MONTH}[- ]+[0-9]"
)
_SHAPES = {
    DATE: rf"\[?(?:[a-z]{{3,9}},? )?({_DAY}).{{0,60}}",
    NUMBER: r"[-+]?[.,]?[0-9][0-9.,'\u2019 ]*(e[-+]?[0-9]+)?%?",
    CLOCK: r"([0-9]+\.)?[0-9]+:[0-9]{2}(:[0-9]{2})?([.,][0-9]+)?( ?[ap]\.?m\.?|z)?",
    DURATION: r"([0-9.]+ ?(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) ?)+"
    r"|pt[0-9.hms]+",
}
_KINDS = [(kind, re.compile(shape, re.IGNORECASE)) for kind, shape in _SHAPES.items()]
_LONGEST_VALUE = 100


def kind_of(cell: str) -> str:
    if not cell or cell.lower() in MISSING:
        return EMPTY
    if len(cell) > _LONGEST_VALUE:
        return TEXT
    return next((kind for kind, shape in _KINDS if shape.fullmatch(cell)), TEXT)
