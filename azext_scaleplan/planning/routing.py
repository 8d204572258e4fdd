"""Decides which rule a load flag is meant for."""

from ..definition.catalogue import is_true
from ..definition.changes import find_rule, rule_names
from ..definition.errors import UsageError
from ..definition.model import Definition, Rule
from ..simulation.inputs import Load

_KINDS = {
    "--queue-depth": ("backlog",),
    "--arrival-rate": ("backlog",),
    "--burst": ("backlog",),
    "--request-rate": ("http",),
    "--concurrent-requests": ("http",),
    "--connections": ("tcp",),
}


def reading_flag(rule: Rule) -> str:
    """The flag that gives this rule a reading."""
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


def rule_for(definition: Definition, flag: str, named: str | None) -> Rule:
    """The one rule that the flag fits. --scale-rule-name settles a tie."""
    fits = [rule for rule in definition.rules if rule.scaler.kind in _KINDS[flag]]
    if not fits and _KINDS[flag] == ("backlog",):
        # A query, or a scaler that we do not know, may well count waiting work.
        fits = [
            r for r in definition.rules if r.scaler.kind == "gauge" and not r.scaler.per_replica
        ]
    if len(fits) > 1 and named and find_rule(definition, named) in fits:
        return find_rule(definition, named)
    if not fits:
        raise UsageError(f"{flag} fits no rule. {usable_flags(definition)}")
    if len(fits) > 1:
        names = ", ".join(rule.key for rule in fits)
        raise UsageError(
            f"{flag} fits several rules ({names}). Pick one with --scale-rule-name, or give "
            f"what-if each reading with --metric {fits[0].key}=VALUE."
        )
    return fits[0]


def load_flags(load: Load) -> list[str]:
    """The flags given that describe one rule's load."""
    values = {
        "--queue-depth": load.queue_depths or None,
        "--arrival-rate": load.arrival_rate,
        "--burst": load.bursts or None,
        "--request-rate": load.request_rate,
        "--concurrent-requests": load.concurrent_requests,
        "--connections": load.connections,
    }
    return [flag for flag, value in values.items() if value is not None]


def combined_depth(rule: Rule, load: Load) -> int:
    """What a rule reads from the depths of the queues that it matches."""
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
