"""The flags that say how to read a file of arrivals."""

from functools import partial

from ...definition.units import parse_duration
from ..values import within
from .flag import LOADED, Flag

_flag = partial(Flag, commands=LOADED)

FLAGS = {
    "Recorded File": [
        _flag(
            "--load-column",
            "The column or metric of --load that counts arrivals, by its name or number. "
            "Several are added up.",
            form="many",
        ),
        _flag(
            "--load-kind",
            "What --load holds: a count for each interval, a rate, a running total, or one row "
            "for each message. Default: from its headings and times.",
            form="count per-second per-minute per-hour running-total messages",
        ),
        _flag(
            "--load-series",
            "The queues or other series of --load to keep, as VALUE or COLUMN=VALUE. "
            "`all` adds up every series.",
            form="many",
        ),
        _flag(
            "--load-interval",
            "The time that a row of --load covers, such as 5m. Default: the spacing of its rows.",
            within(parse_duration, 0.001),
        ),
        _flag(
            "--load-gaps",
            "Whether intervals that --load lacks have no arrivals, or hold the value before them. "
            "Default for counts: zero.",
            form="zero hold",
        ),
        _flag(
            "--token-columns",
            "The columns of --load with prompt and output tokens, one with their total, or `none`.",
            form="many",
        ),
        _flag("--processing-column", "The column of --load with processing times, or `none`."),
        _flag("--processing-unit", "The unit of those processing times.", form="ns us ms s min h"),
        _flag(
            "--time-column",
            "The column of times in --load or --readings, or a date column and a time column.",
            form="many",
        ),
        _flag("--time-unit", "The unit of times that are numbers.", form="ns us ms s min h d"),
        _flag("--date-order", "How to read a date such as 01/02/27.", form="dmy mdy ymd"),
        _flag("--decimal-mark", "The mark before a number's fraction.", form="point comma"),
        _flag("--sheet", "The sheet of a workbook. Default: the only one with a table."),
    ]
}
