"""Tells from a column's heading, or a metric's name, what it holds."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from .hints import RUNNING_TOTAL, LoadKind, TimeUnit


class ColumnRole(Enum):
    ARRIVALS = "arrivals"
    COUNT = "a count of something that may be arrivals"
    UNKNOWN = "anything"
    OUTCOME = "work that has left the queue or failed, or calls to the queue"
    GAUGE = "a level at one moment"
    PROMPT = "prompt tokens"
    OUTPUT = "output tokens"
    TOKENS = "total tokens"
    WORK = "a duration"
    LABEL = "a label"
    OTHER = "another measure"


OF_A_MESSAGE = (ColumnRole.PROMPT, ColumnRole.OUTPUT, ColumnRole.TOKENS, ColumnRole.WORK)


class Unit(NamedTuple):
    seconds: float
    plural: str
    spellings: str


UNITS: dict[TimeUnit, Unit] = {
    "ns": Unit(1e-9, "nanoseconds", "ns|nanos|nanoseconds?"),
    "us": Unit(1e-6, "microseconds", "us|\u03bcs|micros|microseconds?"),
    "ms": Unit(1e-3, "milliseconds", "ms|msecs?|millis|milli ?seconds?"),
    "s": Unit(1.0, "seconds", "s|secs?|seconds?"),
    "min": Unit(60.0, "minutes", "mins?|minutes?|(?<=[0-9])m|(?<=[0-9] )m|(?<=per )m"),
    "h": Unit(3600.0, "hours", "h|hrs?|hours?"),
    "d": Unit(86400.0, "days", "days?|(?<=[0-9])d"),
}
_RATES: dict[LoadKind, str] = {
    "per-second": "(per|pro) (1 )?(s|secs?|second|sekunde)|[rqtem]ps|persec",
    "per-minute": "(per|pro) (1 )?(m|mins?|minute)|[rqm]pm",
    "per-hour": "(per|pro) (1 )?(h|hr|hour|stunde)|rph",
}
_THINGS = "requests?|reqs?|messages?|msgs?|events?|jobs|calls|hits|items|tasks|transactions"
_TOKENS = "(tokens?|toks?|length|len)"
_IN, _OUT = "in|input|prompt", "out|output|completion|generated"
_WORKING = "processing|process|service|response|work|execution|exec|run|handling|request"
_LEVELS = (
    "active|depth|backlog|lag|pending|waiting|outstanding|approximate|visible|ready|unacked"
    "|queue ?(length|len|size|message count|count)|in (a )?queue|dead ?letter(ed)?|scheduled"
    "|^queued?$|queued (messages|jobs)|messages queued|unprocessed|remaining|in progress|in ?flight"
    r"|running(?! total| sum| count)|warteschlange\w*|aktiv\w*|concurren(t|cy)|connections"
    "|replicas?|instances|cpu|memory|cores|utili[sz]ation|percent(age)?"
)
_MOMENTS = "stamp|epoch|offset|start|end|since|uptime"
_SIZED = "queue|batch|prompt|input|output|context|tokens?"
# A column of a log that says how many messages one row stands for.
WEIGHT = "^(item|sample) ?count$|batch size"
RATE = "|".join(["i?rate|throughput|per|pro", *_RATES.values()])
MEAN = "avg|average|mean|per (message|request|call)"
# These count requests or messages for certain, and not words or threads.
COUNTS_WORK = (
    "^count$|requests|reqs|messages|msgs|events|jobs|calls|hits|transactions|arrivals|incoming"
    f"|({_THINGS}) (count|rate|total)|[rq]p[sm]"
)
# The first that fits decides.
_ROLES = (
    (ColumnRole.WORK, f"^({UNITS['s'].spellings}|{UNITS['ms'].spellings})$"),
    (ColumnRole.OTHER, rf"^(?!.*\b({_SIZED})\b).*\b(size|length)"),
    (ColumnRole.LABEL, r"^(?!.*\b(count|sum|total)\b).*\b(status|code)"),
    (ColumnRole.GAUGE, "^messages (avg|max|min)$"),
    # These metrics of Service Bus and Storage count every poll along with the sends.
    (ColumnRole.OUTCOME, "^(incoming requests|transactions) sum$"),
    (ColumnRole.COUNT, WEIGHT),
    (ColumnRole.LABEL, r"(ids?|uuid|guid|index|idx|seq|sequence( number)?|row|unnamed 0)$"),
    (
        ColumnRole.OTHER,
        r"(cached?|reasoning|max|per s\w*) .*tokens?|tokens? per s\w*|first token|ttft",
    ),
    (ColumnRole.PROMPT, f"({_IN}|context|prefill|request) {_TOKENS}|tokens? ({_IN})"),
    (ColumnRole.OUTPUT, f"({_OUT}|decode) {_TOKENS}|response tokens?|tokens? ({_OUT})"),
    (ColumnRole.TOKENS, "tokens?"),
    (
        ColumnRole.OTHER,
        "bytes?|[kmg]i?b|cost|price|wait(ing)? (time|ms|s|seconds)|queue time|delay|age",
    ),
    (ColumnRole.WORK, "duration|latency|elapsed|took|runtime|time taken|dauer"),
    (ColumnRole.WORK, f"({_WORKING}) (time|ms|s|secs?|seconds)"),
    (ColumnRole.GAUGE, _LEVELS),
    (ColumnRole.OUTCOME, "outgoing|completed?|abandon(ed)?|processed|dequeued?|deleted|delivery"),
    (
        ColumnRole.OUTCOME,
        "errors?|failed|failures?|throttled|successful|retr(y|ies)|timeouts?|restarts?",
    ),
    (ColumnRole.ARRIVALS, "incoming messages|arrivals?|arrived|enqueued|received"),
    (ColumnRole.COUNT, f"{_THINGS}|incoming"),
    (
        ColumnRole.LABEL,
        "status|code|priority|partition|port|level|version|attempts?|year|month|weekday",
    ),
    (ColumnRole.OTHER, "size|length|p[0-9]{2}"),
    (ColumnRole.COUNT, "counts?|cnt|total|sum|values?|n|num|volume|anzahl|rate"),
    (ColumnRole.COUNT, "|".join(_RATES.values())),
    (ColumnRole.WORK, rf"^(?!.*({_MOMENTS})).*\b(ms|secs|seconds|minutes)$"),
)
# What a heading in one letter case, such as REQUESTSPERSECOND, is split into.
_WORD = (
    "(?:active|arrival|average|avg|cached|completion|context|count|cumulative|dead|depth|duration"
    "|generated|hour|id|incoming|input|item|latency|length|letter(?:ed)?|max|mean|messages?|metric"
    "|min(?:ute)?|ms|name|outgoing|output|per|processing|prompt|queue|rate|requests?|response"
    "|sec(?:onds?)?|service|status|code|sum|time|tokens?|total|utc)"
)


def _split(word: str) -> str:
    is_compound = re.fullmatch(f"{_WORD}+", word)
    return " ".join(re.findall(f"{_WORD}(?={_WORD}*$)", word)) if is_compound else word


@lru_cache(1024)
def words(heading: str) -> str:
    """Return the heading as plain words: IncomingMessages/s becomes "incoming messages per s"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", heading[:200])
    return " ".join(map(_split, re.findall(r"[^\W_]+", spaced.replace("/", " per ").lower())))


def without_labels(heading: str) -> str:
    """Return the heading without PromQL's {labels}, whose values may be any text."""
    return re.sub(r"\{.*?\}", " ", heading[:1000])


def says(heading: str, pattern: str) -> bool:
    """Return whether the heading has one of these words or phrases."""
    return bool(re.search(rf"\b(?:{pattern})\b", words(without_labels(heading))))


def same_name(one: str, other: str) -> bool:
    return one == other or words(one).replace(" ", "") == words(other).replace(" ", "") != ""


def role_of(heading: str) -> ColumnRole:
    if heading.startswith("IncomingRequests"):
        return ColumnRole.OUTCOME
    # The portal writes "Requests (Sum), the-resource", and a resource may be called anything.
    metric = re.sub(r"(?i)(\((sum|avg|min|max|count)\)),.*", r"\1", heading)
    return next((role for role, pattern in _ROLES if says(metric, pattern)), ColumnRole.UNKNOWN)


def unit_of(heading: str) -> TimeUnit | None:
    return next((name for name, unit in UNITS.items() if says(heading, unit.spellings)), None)


def kind_named(heading: str) -> LoadKind | None:
    """Return the --load-kind that the heading states."""
    if says(heading, "cumulative|cumul|cum|cumsum|running (total|sum|count)|so far|to date"):
        return RUNNING_TOTAL
    # PromQL's rate is per second, unless the query goes on to multiply it.
    if re.fullmatch(r"(?i)[^*/]*\bi?rate ?\([^*/]*", without_labels(heading)):
        return "per-second"
    return next((kind for kind, pattern in _RATES.items() if says(heading, pattern)), None)


def period_named(heading: str) -> float | None:
    """Return the seconds of a period such as "per minute", "last 5 min" or PromQL's [1h30m]."""
    text = words(re.sub(r":\w*\]|\),.*", " ", without_labels(heading)))
    lead = r"(?:\b(?:per|last|past|rolling|trailing) |(?<![0-9])([0-9]+) ?)"
    parts = [
        int(number or 1) * unit.seconds
        for unit in UNITS.values()
        for number in re.findall(rf"{lead}(?:{unit.spellings})(?![a-z])", text)[:1]
    ]
    return sum(parts) or None


def is_rolling(heading: str) -> bool:
    """Return whether each value sums a window that ends at its time, and so may overlap others."""
    query = re.search(r"(?i)\b(increase|delta|(sum|count)_over_time) ?\(", heading)
    return bool(query) or says(heading, "rolling|moving|sliding|trailing")


def is_time(heading: str) -> bool:
    named = r"\w*(time|date|stamp)\w*|datum|\w*zeit\w*|fecha|^(t|ts|when|offset|period|epoch)|at$"
    units = "|".join(unit.spellings for unit in UNITS.values())
    others = "^(time ?)?zone|grain|range|timeouts?|over time"
    return says(heading, f"{named}|^({units})") and not says(heading, others)


def is_statistic(heading: str) -> bool:
    """Return whether it is an aggregation that does not add up."""
    in_brackets = re.search(r"(?i)\((min|count|last)\)", heading)
    names = "avg|average|mean|median|max(imum)?|minimum|peak|^min"
    return bool(in_brackets) or says(heading, names)
