"""A definition in plain words, for a reader who has never heard of KEDA."""

from ..autoscaler.app import SCALE_IN_WINDOW_MS, TOLERANCE_PERCENT
from ..autoscaler.policy import is_capped_by_partitions
from ..definition import prose
from ..definition.catalogue import is_true
from ..definition.credentials import masked
from ..definition.model import Definition, Rule

_SOURCES = (
    ("subscriptionName", "subscription"),
    ("queueName", "queue"),
    ("eventHubName", "event hub"),
    ("topic", "topic"),
    ("listName", "list"),
    ("stream", "stream"),
    ("blobContainerName", "container"),
)
_OPERATIONS = {"sum": "added up", "max": "taking the fullest", "avg": "averaged"}


def setting_text(definition: Definition, setting: str) -> str:
    """Return a setting as "5 min (default)" or "50"."""
    value = definition.settings[setting]
    if value is None:
        return "an unknown number" if "Replicas" in setting else "an unknown time"
    text = prose.number(value) if "Replicas" in setting else prose.duration(value)
    return text + _default_mark(definition.is_default(setting))


def _default_mark(is_default: bool) -> str:
    return " (default)" if is_default else ""


def limits(definition: Definition) -> str:
    low, high = (setting_text(definition, key) for key in ("minReplicas", "maxReplicas"))
    noun = (
        "executions (runs of the job) at once"
        if definition.is_job
        else "replicas (copies of the app)"
    )
    if definition.settings["minReplicas"] == definition.settings["maxReplicas"] == 1:
        return (
            "Exactly 1 execution (run of the job)."
            if definition.is_job
            else "Exactly 1 replica (copy of the app)."
        )
    return f"From {low} to {high} {noun}."


def _every(rule: Rule, target: float) -> str:
    """Return words such as "for every 20 messages" or "for each message"."""
    amount = rule.amount(target)
    return f"for each {amount.removeprefix('1 ')}" if target == 1 else f"for every {amount}"


def rule_gist(rule: Rule) -> str:
    """Return what completes "It runs 0 to 10 replicas: ..."."""
    if rule.target is None:
        return f"by a target of {rule.label} that is not known"
    amount = rule.amount(rule.target)
    if rule.scaler.kind == "schedule":
        return f"at least {prose.number(rule.target)} on a schedule"
    if rule.scaler.per_replica:
        return f"enough to keep average {_measure(rule)} near {amount}"
    per_second = " a second" if rule.scaler.takes_traffic else ""
    source = "" if rule.scaler.counts_things else f" that {rule.label} reads"
    return f"one {_every(rule, rule.target)}{per_second}{source}"


def rule_text(definition: Definition, rule: Rule) -> str:
    scaler, one = rule.scaler, prose.counted(1, definition.unit).replace("1", "One")
    if rule.target is None:
        return "Its target is not known, so what it asks for cannot be computed."
    default = _default_mark("target" in rule.defaults)
    amount = rule.amount(rule.target)
    if scaler.kind == "schedule":
        keys = ("start", "end", "timezone")
        start, end, zone = (masked(rule.metadata.get(key), key) or "?" for key in keys)
        return (
            f"At least {prose.counted(rule.target, definition.unit)} {_window(start, end)} "
            f"({zone}). It asks for none at other times."
        )
    if scaler.per_replica:
        high, low = (
            rule.amount(rule.target * (100 + sign * TOLERANCE_PERCENT) / 100) for sign in (1, -1)
        )
        text = (
            f"Keeps average {_measure(rule)} per replica near {amount}: it adds replicas above "
            f"{high} and removes them below {low}."
        )
        if rule.type == "memory":
            text += (
                f" If each replica holds over {high} whatever its load, it climbs to the maximum."
            )
        return text
    if scaler.takes_traffic:
        origin = "Azure adds this rule when there is no other. " if rule.implicit else ""
        state = "in progress" if scaler.kind == "http" else "open"
        return (
            f"{origin}{one} {_every(rule, rule.target)}{default} that arrive in a second, or that "
            f"are {state} if those are more."
        )
    if scaler.kind != "backlog":
        return f"{one} {_every(rule, rule.target)}{default} that it reads from {rule.type}."
    counts = {
        True: ", counting those being worked on",
        False: ", not counting those being worked on",
    }
    in_flight = "" if scaler.counts_in_flight is None else counts[scaler.counts_in_flight]
    text = f"{one} {_every(rule, rule.target)}{default}{_source(rule)}{in_flight}."
    if is_capped_by_partitions(rule):
        text += " It stops at about one for each partition."
    if definition.is_job and rule.type == "azure-queue" and scaler.counts_in_flight:
        text += (
            " A message that a crashed execution left hidden still counts, so each poll starts an "
            "execution that finds nothing, until the message is visible again."
        )
    return text


def wakes(definition: Definition) -> str:
    if not definition.is_job and (definition.settings["minReplicas"] or definition.never_idle):
        return "It is always running."
    causes = [text for rule in definition.rules if (text := _wake_cause(definition, rule))]
    if not causes:
        if definition.resource.ingress is None and not definition.rules:
            return "Not known: with ingress a request wakes it, and without ingress nothing does."
        return "Not known." if definition.resource.is_function_app else "Nothing does."
    text = prose.sentence(f"when {prose.listing(causes, 'or')}")
    if any(
        not rule.scaler.takes_traffic and rule.scaler.wakes != "never" for rule in definition.rules
    ):
        text += f" Polling interval: {setting_text(definition, 'pollingInterval')}."
    if has_unscaled_ingress(definition):
        text += " Requests do not scale it and may not wake it."
    return text


def has_unscaled_ingress(definition: Definition) -> bool:
    served = definition.resource.ingress in ("http", "tcp")
    return served and not any(rule.scaler.takes_traffic for rule in definition.rules)


def shrinks(definition: Definition) -> str:
    if definition.is_job:
        return "Each execution runs until it ends. Running ones count against what a rule asks for."
    return (
        f"To the most it needed in the last {prose.duration(SCALE_IN_WINDOW_MS / 1000)}. Nothing "
        f"changes while the reading per replica is within {TOLERANCE_PERCENT}% of the target."
    )


def stops(definition: Definition) -> str:
    floor = definition.settings["minReplicas"]
    if floor is None:
        return "Not known: only a minimum of 0 lets it stop."
    if floor or definition.never_idle:
        return f"Never: it keeps {prose.counted(max(floor, 1), definition.unit)}."
    if definition.is_job:
        return "When its executions end and no rule asks for more."
    text = f"After {setting_text(definition, 'cooldownPeriod')} with nothing that would wake it"
    left = [rule.amount(rule.activation) for rule in definition.rules if rule.activation]
    if left:
        text += f", even with {prose.listing(left, 'or')} left"
    elif any(rule.scaler.kind == "utilization" for rule in definition.rules):
        text += ", however busy its cpu or memory"
    waking = [rule for rule in definition.rules if rule.scaler.wakes != "never"]
    if waking and all(rule.scaler.takes_traffic for rule in waking):
        text += ". Work that goes on after the response does not keep it running, and is cut off"
    return text + "."


def _measure(rule: Rule) -> str:
    return f"{rule.type} use" if rule.scaler.kind == "utilization" else f"{rule.type} reading"


def _source(rule: Rule) -> str:
    for key, noun in _SOURCES:
        if name := masked(rule.metadata.get(key), key):
            if is_true(rule.metadata.get("useRegex")):
                operation = _OPERATIONS.get(rule.metadata.get("operation", "sum"), "combined")
                return f" in the {noun}s that match '{name}', {operation}"
            return f" in {noun} '{name}'"
    return ""


def _window(start: str, end: str) -> str:
    opens, closes = start.split(), end.split()
    clocks = [fields[:2] for fields in (opens, closes) if len(fields) == 5]
    plain = len(clocks) == 2 and all(part.isdecimal() for clock in clocks for part in clock)
    days = {"*": "every day", "1-5": "on weekdays", "mon-fri": "on weekdays"}
    if plain and opens[2:] == closes[2:] and opens[2:4] == ["*", "*"]:
        first, last = (f"{int(hour):02}:{int(minute):02}" for minute, hour in clocks)
        # Overnight on some days only, the window stays open until the next of those days.
        if opens[4].lower() in days and (first < last or opens[4] == "*"):
            return f"from {first} to {last} {days[opens[4].lower()]}"
    return f"from each time that cron '{start}' fires until '{end}' does"


def _wake_cause(definition: Definition, rule: Rule) -> str | None:
    scaler = rule.scaler
    if scaler.wakes == "never" or (definition.is_job and scaler.takes_traffic):
        return None
    if scaler.takes_traffic:
        return f"a {scaler.unit[:-1]} arrives"
    if scaler.kind == "schedule":
        return f"the window of '{rule.name}' opens"
    if "activation" in rule.unknown or (scaler.wakes == "at-target" and rule.target is None):
        return f"'{rule.name}' passes a threshold that is not known"
    threshold = rule.activation or 0
    default = _default_mark("activation" in rule.defaults)
    if scaler.kind == "backlog":
        return f"'{rule.name}' sees {rule.amount(int(threshold) + 1)} or more{default}"
    return f"'{rule.name}' reads more than {prose.number(threshold)}{default}"
