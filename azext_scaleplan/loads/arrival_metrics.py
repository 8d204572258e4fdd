"""Which metrics count arrivals, and which series of one may be added up."""

import re
from collections.abc import Collection, Mapping, Sequence

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError, UsageError
from .headings import Role, counts_work, role_of, same_name, says

ALL = "all"
WHAT_TO_GIVE = (
    "Give --load the Total of IncomingMessages for a queue, or of Requests for an HTTP app"
)

_ARRIVALS = ("IncomingMessages", "Requests", "AzureOpenAIRequests", "Total Requests")
_SOURCES = r"entity\w*|queue\w*|topic|(event)?hub|resource|(container)?app|app role name"
# Dimensions that divide the load of one app, as opposed to telling several apps' loads apart.
_PARTS = (
    r"status\w*|code|result|success|revision\w*|pod\w*|replica\w*|instance|partition\w*|method"
    "|path|url|route|endpoint|operation|priority"
)


def not_arrivals(source: str, name: str, role: Role, doubt: str = "") -> InputError:
    if role is Role.GAUGE:
        return InputError(
            f"{source}: {name} is a level at one moment, not arrivals. {WHAT_TO_GIVE}. "
            f"To replay what a rule read, such as a queue's depth, use --readings.{doubt}"
        )
    return InputError(f"{source}: {name} does not count arrivals. {WHAT_TO_GIVE}.{doubt}")


def not_a_total(source: str, aggregation: str, name: str) -> InputError:
    return InputError(
        f"{source} has the {aggregation} of {name}, which is not the number of arrivals. "
        "Export it with --aggregation Total."
    )


def note_unused(names: Sequence[str], used: Collection[str]) -> list[Assumption]:
    unused = [name for name in names if name not in used]
    return (
        [Assumption("unused-metrics", f"Metrics not used: {shown(unused)}.", "--load-column")]
        if unused
        else []
    )


def metric_role(name: str) -> Role:
    # Service Bus calls the depth of a queue Messages.
    return Role.GAUGE if same_name(name, "Messages") else role_of(name)


def arrival_metric(source: str, names: Sequence[str]) -> str:
    """The one of several metrics that counts arrivals."""
    for known in _ARRIVALS:
        for name in names:
            if same_name(name, known):
                return name
    counts = [name for name in names if metric_role(name) in (Role.ARRIVALS, Role.COUNT)]
    fitting = [name for name in counts if counts_work(name) or metric_role(name) is Role.ARRIVALS]
    if len(fitting) == 1:
        return fitting[0]
    if open_ := counts or [n for n in names if metric_role(n) in (Role.UNKNOWN, Role.OUTCOME)]:
        raise InputError(
            f"{source}: no metric is known to count arrivals. {WHAT_TO_GIVE}, or pick one with "
            f"--load-column: {shown(open_)}."
        )
    raise not_arrivals(source, shown(names[:1]), metric_role(names[0]))


def is_source(dimension: str) -> bool:
    """Whether its values name queues or apps."""
    return says(dimension, f"^(_ )?({_SOURCES})( name| id| path)?$")


def is_part(dimension: str) -> bool:
    return says(dimension, _PARTS)


def wanted_series(
    source: str, dimensions: Mapping[str, Collection[str]], wanted: Sequence[str]
) -> dict[str, set[str]]:
    """The values that --load-series keeps, for each dimension that it names."""
    kept: dict[str, set[str]] = {}
    for entry in wanted:
        if entry == ALL:
            continue
        key, _, text = entry.partition("=")
        found = [
            (dimension, value)
            for dimension, values in dimensions.items()
            for value in values
            if value.lower() == entry.lower()
            or (text and value.lower() == text.lower() and same_name(dimension, key))
        ]
        if not found:
            there = shown([value for values in dimensions.values() for value in values]) or "none"
            raise UsageError(f"--load-series: {source} has no series '{entry}'. It has {there}.")
        if len({dimension for dimension, _ in found}) > 1:
            raise UsageError(
                f"--load-series: '{entry}' is in several columns. Write {found[0][0]}={entry}."
            )
        kept.setdefault(found[0][0], set()).update(value for _, value in found)
    return kept


def added_series(
    source: str,
    dimensions: Mapping[str, Collection[str]],
    chosen: Collection[str],
    wanted: Sequence[str],
) -> list[Assumption]:
    """Refuses to add up series that may belong to different apps, unless the user chose them."""
    notes: list[Assumption] = []
    for dimension, values in dimensions.items():
        if len({value.lower() for value in values}) > 1:
            has_total = any(value.lower() in ("total", ALL) for value in values)
            if (has_total or not is_part(dimension)) and not (dimension in chosen or ALL in wanted):
                raise InputError(
                    f"{source} has {len(values):,} series by {dimension}. Pick with --load-series "
                    f"from {shown(list(values))}, or add them up with --load-series all."
                )
            sentence = f"The series by {dimension} are added up: {shown(list(values))}."
            notes.append(Assumption("series-added", sentence, "--load-series"))
    return notes


def shown(names: Sequence[str]) -> str:
    """Names to choose from. Other text, such as a URL, may hold a credential."""
    plain = [name if re.fullmatch(r"[\w ./$()-]{1,120}", name) else "..." for name in names]
    return prose.candidates(list(dict.fromkeys(plain)), 10)
