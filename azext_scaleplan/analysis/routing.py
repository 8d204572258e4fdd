"""Decides which rule a load flag is meant for."""

from dataclasses import replace
from typing import NamedTuple

from ..definition.catalogue import is_true
from ..definition.changes import find_rule, rule_names
from ..definition.errors import UsageError
from ..definition.model import Definition, Rule
from ..simulation.inputs import Load


class _Route(NamedTuple):
    field: str
    # The kinds of rule that it fits, and those that it fits if the app has none of them.
    kinds: tuple[str, ...]
    otherwise: tuple[str, ...] = ()


# A query, or a scaler that we do not know, is a gauge, and may well count waiting work.
_ROUTES = {
    "--load": _Route("recorded", ("backlog", "http", "tcp"), ("gauge",)),
    "--arrival-rate": _Route("arrival_rate", ("backlog",), ("gauge", "http", "tcp")),
    "--burst": _Route("bursts", ("backlog",), ("gauge", "http", "tcp")),
    "--queue-depth": _Route("queue_depths", ("backlog",), ("gauge",)),
    "--request-rate": _Route("request_rate", ("http",)),
    "--concurrent-requests": _Route("concurrent_requests", ("http",)),
    "--connections": _Route("connections", ("tcp",)),
}
STREAM_FLAGS = ("--load", "--arrival-rate", "--burst")


def reading_flag(rule: Rule) -> str:
    """Return the flag that gives this rule a reading."""
    flags = {
        "backlog": "--queue-depth",
        "http": "--request-rate or --concurrent-requests",
        "tcp": "--connections",
        "schedule": "--at",
    }
    return flags.get(rule.scaler.kind, f"--metric {rule.key}=VALUE")


def usable_flags(definition: Definition) -> str:
    if not definition.rules:
        return rule_names(definition)
    uses = (f"{reading_flag(rule)} for {rule.label}" for rule in definition.rules)
    return f"Use {'; '.join(uses)}."


def rule_for(definition: Definition, flag: str, named: str | None, subject: str = "") -> Rule:
    """Return the one rule that the flag fits. An error calls the flag `subject`, if given."""
    route, subject = _ROUTES[flag], subject or flag
    totals = [rule for rule in definition.rules if not rule.scaler.per_replica]
    fits = [rule for rule in totals if rule.scaler.kind in route.kinds]
    others = [rule for rule in totals if rule.scaler.kind in route.otherwise]
    if named and len(fits + others) > 1 and find_rule(definition, named) in fits + others:
        return find_rule(definition, named)
    fits = fits or others
    if not fits:
        raise UsageError(f"{subject} fits no rule. {usable_flags(definition)}")
    if len(fits) > 1:
        names = ", ".join(rule.key for rule in fits)
        each = f", or give what-if each reading with --metric {fits[0].key}=VALUE"
        raise UsageError(
            f"{subject} fits several rules ({names}). Pick one with --scale-rule-name"
            f"{'' if flag in STREAM_FLAGS else each}."
        )
    return fits[0]


def load_flags(load: Load) -> list[str]:
    """Return the flags given that describe one rule's load."""
    return [flag for flag, route in _ROUTES.items() if getattr(load, route.field) not in (None, ())]


def as_typed(load: Load, flag: str) -> str:
    """Return the flag as the user gave it, since --history stands in for --load."""
    return load.recorded_flag if flag == "--load" else flag


def reads_no_work(definition: Definition) -> bool:
    """Tell whether it has cron rules alone, or no rules."""
    return all(rule.scaler.kind == "schedule" for rule in definition.rules)


def split_load(
    definition: Definition, load: Load, named: str | None
) -> tuple[Rule | None, Load, Load]:
    """Return the rule whose work is simulated, its load, and the readings of the other rules.

    The rule is None for a worker that runs on a schedule or at a fixed count.
    """
    flags = load_flags(load)
    if not flags:
        raise UsageError(
            "Give a load: --queue-depth, --arrival-rate, --request-rate, --burst or --load."
        )
    rest = Load(metrics=load.metrics, observed=load.observed, factor=load.factor)
    if reads_no_work(definition) and all("backlog" in _ROUTES[flag].kinds for flag in flags):
        if definition.rules or definition.resource.ingress == "none":
            return None, load, rest
    rules = {flag: rule_for(definition, flag, named, as_typed(load, flag)) for flag in flags}
    rule = rules[flags[0]]
    if named and flags[0] not in STREAM_FLAGS and find_rule(definition, named) in rules.values():
        rule = find_rule(definition, named)
    combined_depth(rules.get("--queue-depth", rule), load)
    for flag, other in rules.items():
        if other is not rule and flag in STREAM_FLAGS:
            raise UsageError(
                f"The work of one rule is simulated at a time: {as_typed(load, flags[0])} is for "
                f"{rule.label}, and {flag} for {other.label}."
            )
        if other is not rule:
            field = _ROUTES[flag].field
            rest = replace(rest, **{field: getattr(load, field)})
            load = replace(load, **{field: getattr(Load(), field)})
    return rule, load, rest


def combined_depth(rule: Rule, load: Load) -> int:
    """Return what a rule reads from the depths of the queues that it matches."""
    depths = load.queue_depths
    if len(depths) < 2:
        return sum(depths)
    if not is_true(rule.metadata.get("useRegex")):
        raise UsageError(
            f"Several --queue-depth values need a rule with useRegex; {rule.label} reads one queue."
        )
    operation = rule.metadata.get("operation", "sum")
    results = {"sum": sum(depths), "max": max(depths), "avg": sum(depths) // len(depths)}
    if operation not in results:
        raise UsageError(
            f"The operation of {rule.label} is not sum, max or avg. Set it with "
            "--scale-rule-metadata operation=sum."
        )
    return results[operation]


def check_partitions(definition: Definition, partitions: int | None) -> None:
    if partitions is not None and not any(rule.scaler.partitioned for rule in definition.rules):
        raise UsageError("--partitions fits only Event Hubs and Kafka rules, and there is none.")
