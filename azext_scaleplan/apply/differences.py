"""What differs between two definitions, setting by setting."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..definition.arm import RuleBlock, whole_if_possible
from ..definition.changes import rule_blocks
from ..definition.credentials import masked, masked_label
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
    """Return the settings that differ, with values that are fit to print.

    A value that a flag supplied because the source has none is not a difference.
    """
    found = [
        Difference(key, None, before.settings[key], value)
        for key, value in after.settings.items()
        if value != before.settings[key]
    ]
    old_rules = list(zip(before.rules, rule_blocks(before), strict=True))
    for index, (rule, block) in enumerate(zip(after.rules, rule_blocks(after), strict=True)):
        if index < len(old_rules):
            found += _rule_differences(old_rules[index], (rule, block), after.resource)
        else:
            found.append(Difference("rule", rule.name, None, rule.type))
    return [*found, *replica_differences(before, after)]


def replica_differences(before: Definition, after: Definition) -> Iterator[Difference]:
    """Yield the differences that lie outside the scale block."""
    yield from _size_differences(before.resource, after.resource)
    if grace_of(before) != grace_of(after):
        old, new = masked(grace_of(before)), masked(grace_of(after))
        yield Difference("terminationGracePeriodSeconds", None, old, new)
    if timeout_differs(before, after):
        old, new = (whole_if_possible(item.resource.timeout_seconds) for item in (before, after))
        yield Difference("replicaTimeout", None, old, new)


def is_resized(before: Definition, after: Definition) -> bool:
    return any(_size_differences(before.resource, after.resource))


def grace_of(definition: Definition) -> Any:
    seconds = definition.resource.grace_seconds
    return DEFAULT_GRACE_SECONDS if seconds is None else whole_if_possible(seconds)


def timeout_differs(before: Definition, after: Definition) -> bool:
    old, new = (whole_if_possible(item.resource.timeout_seconds) for item in (before, after))
    return type(old) is int and type(new) is int and old != new


def _size_differences(before: Resource, after: Resource) -> Iterator[Difference]:
    if before.cores and after.cores and before.cores != after.cores:
        yield Difference("cpu", None, optional(before.cores), optional(after.cores))
    old, new = before.memory_bytes, after.memory_bytes
    if old and new and old != new:
        yield Difference("memory", None, in_gibibytes(old), in_gibibytes(new))


def _rule_differences(
    before: tuple[Rule, RuleBlock], after: tuple[Rule, RuleBlock], resource: Resource
) -> Iterator[Difference]:
    (old_rule, old), (rule, new) = before, after
    scaler = rule.scaler
    # Each is the setting, the key that decides whether it may be printed, and its two values.
    pairs: list[tuple[str, str, Any, Any]] = [("type", "type", old.type, new.type)]
    if scaler.target_keys:
        pairs.append(("target", "target", optional(old_rule.target), optional(rule.target)))
    if scaler.activation_keys:
        thresholds = optional(old_rule.activation), optional(rule.activation)
        pairs.append(("activation", "activation", *thresholds))
    pairs += [
        (f"metadata.{masked_label(key)}", key, old.metadata.get(key), value)
        for key, value in new.metadata.items()
        if key not in (*scaler.target_keys, *scaler.activation_keys)
    ]
    pairs += [
        ("auth", "auth", old.auth, new.auth),
        ("identity", "identity", old.identity, new.identity),
    ]
    for setting, key, was, becomes in pairs:
        if was != becomes:
            shown = masked(was, key, resource), masked(becomes, key, resource)
            yield Difference(setting, rule.name, *shown)
