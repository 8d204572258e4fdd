"""The flags that say how to read a file of arrivals."""

from ...definition.units import parse_duration
from ...loads.hints import DateOrder, DecimalMark, GapFill, LoadKind, TimeUnit
from ..values import within
from .flag import Flag, FlagGroup, choice, one, words


class LoadFileFlags(FlagGroup):
    title = "Recorded File"

    load_column = words(
        "The column or metric of --load that counts arrivals, by its name or number. "
        "Several are added up.",
        rare=True,
    )
    load_kind: Flag[LoadKind | None] = choice(
        "What --load holds: a count for each interval, a rate, a running total, or one row "
        "for each message. Default: from its headings and times.",
        ("count", "per-second", "per-minute", "per-hour", "running-total", "messages"),
        rare=True,
    )
    load_series = words(
        "The queues or other series of --load to keep, as VALUE or COLUMN=VALUE. "
        "`all` adds up every series.",
        rare=True,
    )
    load_interval = one(
        "The time that a row of --load covers, such as 5m. Default: the spacing of its rows.",
        within(parse_duration, 0.001),
        rare=True,
    )
    load_gaps: Flag[GapFill | None] = choice(
        "Whether intervals that --load lacks have no arrivals, or hold the value before them. "
        "Default for counts: zero, if at most a fifth are empty.",
        ("zero", "hold"),
        rare=True,
    )
    token_columns = words(
        "The columns of --load with prompt and output tokens, one with their total, or `none`.",
        rare=True,
    )
    processing_column = one(
        "The column of --load with processing times, or `none`.", str, rare=True
    )
    processing_unit: Flag[TimeUnit | None] = choice(
        "The unit of those processing times.", ("ns", "us", "ms", "s", "min", "h"), rare=True
    )
    time_column = words(
        "The column of times in --load or --readings, or a date column and a time column.",
        rare=True,
    )
    time_unit: Flag[TimeUnit | None] = choice(
        "The unit of times that are numbers.", ("ns", "us", "ms", "s", "min", "h", "d"), rare=True
    )
    date_order: Flag[DateOrder | None] = choice(
        "How to read a date such as 01/02/27.", ("dmy", "mdy", "ymd"), rare=True
    )
    decimal_mark: Flag[DecimalMark | None] = choice(
        "The mark before a number's fraction.", ("point", "comma"), rare=True
    )
    sheet = one("The sheet of a workbook. Default: the only one with a table.", str, rare=True)
