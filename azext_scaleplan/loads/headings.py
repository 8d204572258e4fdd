"""Tells from a column's heading, or a metric's name, what it holds."""

import re
from enum import Enum
from functools import lru_cache

from .hints import RUNNING_TOTAL, UNITS


class Role(Enum):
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


_UNITS = {
    "ns": "ns|nanos|nanoseconds?",
    "us": "us|\u03bcs|micros|microseconds?",
    "ms": "ms|msecs?|millis|milli ?seconds?",
    "s": "s|secs?|seconds?",
    "min": "mins?|minutes?",
    "h": "h|hrs?|hours?",
    "d": "days?",
}
_RATES = {
    "per-second": "(per|pro) (1 )?(s|secs?|second|sekunde)|[rqtem]ps|persec",
    "per-minute": "(per|pro) (1 )?(m|mins?|minute)|[rqm]pm",
    "per-hour": "(per|pro) (1 )?(h|hr|hour|stunde)|rph",
}
_THINGS = "requests?|reqs?|messages?|msgs?|events?|jobs|calls|hits|items|tasks|transactions"
_TOKENS = "(tokens?|toks?|length|len)"
# The first that fits decides.
_ROLES = (
    (Role.LABEL, r"(ids?|uuid|guid|index|idx|seq|sequence( number)?|row|unnamed 0)$"),
    (Role.OTHER, r"(cached?|reasoning|max|per s\w*) .*tokens?|tokens? per s\w*|first token|ttft"),
    (
        Role.PROMPT,
        rf"(prompt|input|context|prefill|request|in) {_TOKENS}|tokens? (in|input|prompt)",
    ),
    (
        Role.OUTPUT,
        rf"(output|generated|completion|decode|out) {_TOKENS}|response tokens?"
        "|tokens? (out|output|completion|generated)",
    ),
    (Role.TOKENS, "tokens?"),
    (Role.OTHER, "bytes?|[kmg]i?b|cost|price|wait(ing)? (time|ms|s|seconds)|queue time|delay|age"),
    (Role.WORK, "duration|latency|elapsed|took|runtime|time taken|dauer"),
    (
        Role.WORK,
        "(processing|process|service|response|work|execution|exec|run|handling|request) "
        "(time|ms|s|secs?|seconds)",
    ),
    (
        Role.GAUGE,
        "active|depth|backlog|lag|pending|waiting|outstanding"
        "|queue ?(length|len|size|message count|count)|in (a )?queue|approximate|visible|ready"
        "|unacked|dead ?letter(ed)?|scheduled|in ?flight|concurren(t|cy)|connections|replicas?"
        "|^queued?$|queued (messages|jobs)|messages queued|unprocessed|remaining|in progress"
        r"|running(?! total| sum| count)|warteschlange\w*|aktiv\w*"
        "|instances|cpu|memory|cores|utili[sz]ation|percent(age)?",
    ),
    (
        Role.OUTCOME,
        "outgoing|completed?|abandon(ed)?|processed|dequeued|deleted|errors?|failed|failures?"
        "|throttled|successful|retr(y|ies)|timeouts?|restarts?|delivery|dequeue",
    ),
    (Role.ARRIVALS, "incoming messages|arrivals?|arrived|enqueued|received"),
    (Role.COUNT, f"{_THINGS}|incoming"),
    (Role.LABEL, "status|code|priority|partition|port|level|version|attempts?|year|month|weekday"),
    (Role.OTHER, "size|length|p[0-9]{2}"),
    (
        Role.COUNT,
        f"counts?|cnt|total|sum|values?|n|num|volume|anzahl|rate|{'|'.join(_RATES.values())}",
    ),
    (
        Role.WORK,
        r"^(?!.*(stamp|epoch|offset|start|end|since|uptime)).*\b(ms|secs|seconds|minutes)$",
    ),
)


# What a heading in one letter case, such as REQUESTSPERSECOND, is split into.
_VOCABULARY = re.compile(
    "active|arrival|average|avg|cached|completion|context|count|cumulative|dead|depth|duration"
    "|generated|hour|id|incoming|input|item|latency|length|letter(ed)?|max|mean|messages?|metric"
    "|min(ute)?|ms|name|outgoing|output|per|processing|prompt|queue|rate|requests?|response"
    "|sec(onds?)?|service|status|code|sum|time|tokens?|total|utc"
)


def _split(word: str) -> str | None:
    if _VOCABULARY.fullmatch(word):
        return word
    for cut in range(min(len(word) - 2, 10), 1, -1):
        if _VOCABULARY.fullmatch(word[:cut]) and (rest := _split(word[cut:])):
            return f"{word[:cut]} {rest}"
    return None


@lru_cache(1024)
def words(heading: str) -> str:
    """IncomingMessages/s becomes "incoming messages per s"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", heading[:200])
    found = re.findall(r"[^\W_]+", spaced.replace("/", " per ").lower())
    return " ".join(_split(word[:40]) or word for word in found)


def says(heading: str, pattern: str) -> bool:
    """Whether the heading has one of these words or phrases."""
    return bool(re.search(rf"\b(?:{pattern})\b", words(heading)))


def same_name(one: str, other: str) -> bool:
    return one == other or words(one).replace(" ", "") == words(other).replace(" ", "") != ""


def role_of(heading: str) -> Role:
    # The portal writes "Requests (Sum), the-resource", and a resource may be called anything.
    metric = re.sub(r"(?i)(\((sum|avg|min|max|count)\)),.*", r"\1", heading)
    if re.fullmatch(f"{_UNITS['s']}|{_UNITS['ms']}", words(metric)):
        return Role.WORK
    if says(metric, "size|length") and not says(metric, "queue|batch|prompt|input|output|context"):
        return Role.TOKENS if says(metric, "tokens?") else Role.OTHER
    if says(metric, "status|code") and not says(metric, "count|sum|total"):
        return Role.LABEL
    if re.match(r"Messages \((Avg|Max|Min)\)", metric):
        return Role.GAUGE
    if counts_api_calls(metric):
        return Role.OUTCOME
    if is_weight(metric):
        return Role.COUNT
    return next((role for role, pattern in _ROLES if says(metric, pattern)), Role.UNKNOWN)


def is_label(heading: str) -> bool:
    return role_of(heading) is Role.LABEL


def is_time(heading: str) -> bool:
    named = r"\w*(time|date|stamp)\w*|datum|\w*zeit\w*|fecha|^(t|ts|when|offset|period|epoch)|at$"
    return says(heading, f"{named}|^({'|'.join(_UNITS.values())})") and not says(
        heading, "zone|timezone|grain|range|timeouts?"
    )


def is_weight(heading: str) -> bool:
    """Whether it says how many messages one row of a log stands for."""
    return says(heading, "^item ?count$|batch size")


def unit_of(heading: str) -> str | None:
    return next((unit for unit, pattern in _UNITS.items() if says(heading, pattern)), None)


def kind_named(heading: str) -> str | None:
    """The --load-kind that the heading states."""
    kinds = {
        **_RATES,
        RUNNING_TOTAL: "cumulative|cumul|cum|cumsum|running (total|sum|count)|so far|to date",
    }
    return next((kind for kind, pattern in kinds.items() if says(heading, pattern)), None)


def is_rate(heading: str) -> bool:
    return says(heading, "|".join(["i?rate|throughput|per|pro", *_RATES.values()]))


def is_per(heading: str, seconds: float | None) -> bool:
    """Whether it says "per 5 minutes" or the like, of an interval of this length."""
    for unit, pattern in {**_UNITS, "min": "m|mins?|minutes?"}.items():
        if found := re.search(rf"\bper ([0-9]*) ?({pattern})\b", words(heading)):
            return int(found[1] or 1) * UNITS[unit] == seconds
    return says(heading, "per (interval|bin|bucket|period|step)")


def counts_work(heading: str) -> bool:
    """Whether it counts requests or messages for certain, and not words or threads."""
    plural = "requests|reqs|messages|msgs|events|jobs|calls|hits|transactions|arrivals"
    return says(heading, f"^count$|{plural}|({_THINGS}) (count|rate|total)|incoming|[rq]p[sm]")


def counts_api_calls(heading: str) -> bool:
    """The metrics of Service Bus and Storage that count every poll along with the sends."""
    return bool(re.match(r"IncomingRequests|(Incoming Requests|Transactions) \(Sum\)", heading))


def is_sum(heading: str) -> bool:
    return says(heading, "sum")


def is_mean(heading: str) -> bool:
    return says(heading, "avg|average|mean|per (message|request|call)")


def is_statistic(heading: str) -> bool:
    """Whether it is an aggregation that does not add up."""
    return says(heading, r"avg|average|mean|median|max|maximum|minimum|peak|^min") or bool(
        re.search(r"(?i)\((min|count|last)\)", heading)
    )
