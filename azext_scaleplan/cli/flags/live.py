"""The flags that read what an app is doing, or has done."""

from typing import TYPE_CHECKING

from ...definition.errors import UsageError
from ...definition.units import parse_duration
from .flag import DAY, EVERY, WORK, FlagGroup, entries, one, path, switch

if TYPE_CHECKING:
    from ...definition.places import Holder

DEFAULT_HISTORY_SECONDS = 7 * DAY
_SHORTEST_HISTORY_SECONDS = 300
_RETENTION_DAYS = 93  # Azure Monitor, platform metrics


def _history(text: str) -> float:
    """Return the seconds to look back, which are 0 for "none"."""
    if text.strip().lower() == "none":
        return 0
    seconds = parse_duration(text)
    if not _SHORTEST_HISTORY_SECONDS <= seconds <= _RETENTION_DAYS * DAY:
        raise UsageError(
            f"'{text}' is not from 5m to {_RETENTION_DAYS}d, which is all that Azure Monitor keeps."
        )
    return seconds


def _holders(texts: list[str]) -> "dict[str | None, Holder]":
    """Parse --namespace. Errors do not echo it, since people may paste a connection string."""
    from ...definition.places import Holder

    found: dict[str | None, Holder] = {}
    for text in texts:
        rule, _, name = text.rpartition("=")
        if not (holder := Holder.of(name.strip())) or "=" in rule or ";" in rule:
            raise UsageError("give a name or a resource ID, as NAME or RULE=NAME.")
        if (rule or None) in found:
            raise UsageError("give one for all rules, or one for each as RULE=NAME.")
        found[rule or None] = holder
    return found


class LiveFlags(FlagGroup):
    title = "Live"

    live = switch(
        "Read what the app and its queues are doing now. what-if then starts from there.",
        ("explain", "what-if", "check"),
    )
    namespace = entries(
        "The namespace or storage account behind a rule's connection string, as NAME or "
        "RULE=NAME. For one in another subscription, give its resource ID.",
        _holders,
        (*EVERY, "review"),
        rare=True,
    )
    history = one(
        "Take the load of this long from Azure Monitor, and measure the worker on it. Default for "
        "propose: 7d. Give none to read no history.",
        _history,
        WORK,
    )
    save_load = one(
        "Write what --history read to this file, which --load reads with no login.", str
    )
    measured = path(
        "The Replicas metric as `az monitor metrics list` saved it, to compare the model with "
        "over the time of --load.",
        rare=True,
    )
