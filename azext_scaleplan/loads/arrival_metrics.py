"""Which metrics count arrivals, and which series of one may be added up."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import product

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError, UsageError
from .headings import COUNTS_WORK, ColumnRole, role_of, same_name, says

ALL = "all"
WHAT_TO_GIVE = (
    "Give --load the Total of IncomingMessages for a queue, or of Requests for an HTTP app"
)

_ARRIVALS = ("IncomingMessages", "Requests", "AzureOpenAIRequests", "Total Requests", "http_reqs")
# Dimensions whose values name queues or apps.
SOURCE = (
    r"^(_ )?(entity\w*|queue\w*|topic|(event)?hub|resource|(container)?app|app role name)"
    "( name| id| path)?$"
)
# Dimensions that divide the load of one app, as opposed to telling several apps' loads apart.
PART = (
    r"status\w*|code|result|success|revision\w*|pod\w*|replica\w*|instance|partition\w*|method"
    "|path|url|route|endpoint|operation|priority"
)
TOTAL = re.compile(r"(?i)\W*((grand |sub ?|_)?totals?|all|aggregated?|overall|sum|gesamt)\W*|\*")


def not_arrivals(source: str, name: str, role: ColumnRole, doubt: str = "") -> InputError:
    problem, advice = "does not count arrivals", ""
    if role is ColumnRole.OUTCOME:
        problem = "counts outcomes or API calls, not arrivals"
        advice = " To use it all the same, name it with --load-column."
    elif role is ColumnRole.GAUGE:
        problem = "is a level at one moment, not arrivals"
        advice = " To replay what a rule read, such as a queue's depth, use --readings."
    return InputError(f"{source}: {name} {problem}. {WHAT_TO_GIVE}.{advice}{doubt}")


def not_a_total(source: str, aggregation: str, name: str) -> InputError:
    return InputError(
        f"{source} has the {aggregation} of {name}, which is not the number of arrivals. "
        "Export it with --aggregation Total."
    )


def note_unused(names: Sequence[str], used: Collection[str]) -> list[Assumption]:
    unused = [name for name in names if name not in used]
    sentence = f"Metrics not used: {shown(unused)}."
    return [Assumption("unused-metrics", sentence, "--load-column")] if unused else []


def metric_role(name: str) -> ColumnRole:
    # Service Bus calls the depth of a queue Messages.
    return ColumnRole.GAUGE if same_name(name, "Messages") else role_of(name)


def arrival_metric(source: str, names: Sequence[str]) -> str:
    """Return the one of several metrics that counts arrivals."""
    for known, name in product(_ARRIVALS, names):
        if same_name(name, known):
            return name

    def having(*roles: ColumnRole) -> list[str]:
        return [name for name in names if metric_role(name) in roles]

    counts = [name for name in having(ColumnRole.COUNT) if says(name, COUNTS_WORK)]
    if len(fitting := having(ColumnRole.ARRIVALS) + counts) == 1:
        return fitting[0]
    if possible := having(ColumnRole.ARRIVALS, ColumnRole.COUNT) or having(
        ColumnRole.UNKNOWN, ColumnRole.OUTCOME
    ):
        raise InputError(
            f"{source}: no metric is known to count arrivals. {WHAT_TO_GIVE}, or pick one with "
            f"--load-column: {shown(possible)}."
        )
    raise not_arrivals(source, shown(names[:1]), metric_role(names[0]))


def wanted_series(
    source: str, dimensions: Mapping[str, Collection[str]], wanted: Sequence[str]
) -> dict[str, set[str]]:
    """Return the values that --load-series keeps, for each dimension that it names."""
    every = [(dimension, value) for dimension, values in dimensions.items() for value in values]
    kept: dict[str, set[str]] = {}
    for entry in filter(ALL.__ne__, wanted):
        if not (found := [pair for pair in every if _is_series(entry, *pair)]):
            there = shown([value for _, value in every]) or "none"
            raise UsageError(f"--load-series: {source} has no series '{entry}'. It has {there}.")
        if len({dimension for dimension, _ in found}) > 1:
            example = f"{found[0][0]}={entry}"
            raise UsageError(f"--load-series: '{entry}' is in several columns. Write {example}.")
        kept.setdefault(found[0][0], set()).update(value for _, value in found)
    return kept


def _is_series(entry: str, dimension: str, value: str) -> bool:
    """Return whether an entry of --load-series, VALUE or COLUMN=VALUE, names this series."""
    key, _, text = entry.lower().partition("=")
    return value.lower() == (text if text and same_name(dimension, key) else entry.lower())


def added_series(
    source: str,
    dimensions: Mapping[str, Collection[str]],
    chosen: Collection[str],
    wanted: Sequence[str],
) -> list[Assumption]:
    """Refuse to add up series that may belong to different apps, unless the user chose them."""
    assumed = []
    for dimension, values in dimensions.items():
        if len({value.lower() for value in values}) < 2:
            continue
        problem = f"{source} has {len(values):,} series by {dimension}"
        pick = f"Pick with --load-series from {shown(list(values))}"
        if dimension not in chosen:
            if any(map(TOTAL.fullmatch, values)):
                raise InputError(f"{problem}, and one is the total of the others. {pick}.")
            if not says(dimension, PART) and ALL not in wanted:
                raise InputError(f"{problem}. {pick}, or add them up with --load-series all.")
        sentence = f"The series by {dimension} are added up: {shown(list(values))}."
        assumed.append(Assumption("series-added", sentence, "--load-series"))
    return assumed


def shown(names: Sequence[str]) -> str:
    """Return names to choose from, without other text, such as a URL with a credential."""
    plain = [name if re.fullmatch(r"[\w ./$()-]{1,120}", name) else "..." for name in names]
    return prose.candidates(list(dict.fromkeys(plain)), 10)
