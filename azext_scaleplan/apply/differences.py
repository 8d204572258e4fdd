"""What differs between two definitions, setting by setting."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..definition.arm import RuleBlock
from ..definition.changes import rule_blocks
from ..definition.credentials import MASK, masked
from ..definition.json_numbers import optional
from ..definition.model import Definition, Rule
from ..definition.resource import DEFAULT_GRACE_SECONDS, Resource
from ..definition.units import in_gibibytes


class Difference(NamedTuple):
    setting: str
    rule: str | None
    before: Any
    after: Any


def differences(before: Definition, after: Definition) -> list[Difference]:
    """Fit to print. A value that a flag supplied for Azure's lack of a place for it is left out."""
    found = [
        Difference(key, None, before.settings[key], value) for key, value in after.settings.items()
    ]
    old_rules = list(zip(before.rules, rule_blocks(before), strict=True))
    for index, new in enumerate(zip(after.rules, rule_blocks(after), strict=True)):
        if index < len(old_rules):
            found += _rule_differences(old_rules[index], new)
        else:
            found.append(Difference("rule", new[0].name, None, new[0].type))
    found += size_differences(before.resource, after.resource)
    graces = (masked(grace_of(definition)) for definition in (before, after))
    found.append(Difference("gracePeriod", None, *graces))
    return [item for item in found if item.before != item.after or item.after == MASK]


def size_differences(before: Resource, after: Resource) -> list[Difference]:
    """Where the source does not state a size, --cpu and --memory only supply it."""
    found = []
    if before.cores and after.cores and before.cores != after.cores:
        found.append(Difference("cpu", None, optional(before.cores), optional(after.cores)))
    old, new = before.memory_bytes, after.memory_bytes
    if old and new and old != new:
        found.append(Difference("memory", None, in_gibibytes(old), in_gibibytes(new)))
    return found


def grace_of(definition: Definition) -> Any:
    seconds = definition.resource.grace_seconds
    return DEFAULT_GRACE_SECONDS if seconds is None else seconds


def _rule_differences(
    before: tuple[Rule, RuleBlock], after: tuple[Rule, RuleBlock]
) -> Iterator[Difference]:
    (old_rule, old), (rule, new) = before, after
    scaler, name = rule.scaler, rule.name
    yield Difference("type", name, masked(old.type), masked(new.type))
    if scaler.target_keys:
        yield Difference("target", name, optional(old_rule.target), optional(rule.target))
    if scaler.activation_keys:
        yield Difference(
            "activation", name, optional(old_rule.activation), optional(rule.activation)
        )
    for key, value in new.metadata.items():
        if key not in (*scaler.target_keys, *scaler.activation_keys) and value != old.metadata.get(
            key
        ):
            yield Difference(
                f"metadata.{key}", name, masked(old.metadata.get(key), key), masked(value, key)
            )
    if old.auth != new.auth:
        yield Difference("auth", name, masked(old.auth), masked(new.auth))
    if old.identity != new.identity:
        yield Difference("identity", name, masked(old.identity), masked(new.identity))
