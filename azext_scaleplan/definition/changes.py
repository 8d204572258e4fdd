"""Merges the try-a-change flags into a resource. Nothing that they do not name is removed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from . import prose
from .arm import Json, RuleBlock, ShapeError, dig, unwrap
from .catalogue import scaler_for
from .credentials import masked_label
from .errors import UsageError
from .model import Definition, Rule
from .reader import read_definition
from .resource import Resource
from .units import round_up, tidy

DEFAULT_RULE_NAMES = {"http": "http-scaler", "tcp": "tcp-scaler"}  # The portal's names.


@dataclass(frozen=True)
class Changes:
    # By the keys of SETTING_FLAGS.
    settings: Mapping[str, int] = field(default_factory=dict)
    rule_name: str | None = None
    rule_type: str | None = None
    http_concurrency: int | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    auth: Mapping[str, str] = field(default_factory=dict)
    identity: str | None = None
    # "target" and "activation" as typed, since their unit depends on the rule.
    thresholds: Mapping[str, str] = field(default_factory=dict)
    cpu: float | None = None
    memory: str | None = None
    grace_seconds: int | None = None
    # A job's replicaTimeout.
    timeout_seconds: float | None = None

    @property
    def edit_a_rule(self) -> bool:
        parts = (self.rule_type, self.metadata, self.auth, self.identity, self.thresholds)
        return any(parts) or self.http_concurrency is not None

    def __bool__(self) -> bool:
        replica = (self.cpu, self.memory, self.grace_seconds, self.timeout_seconds)
        return bool(self.settings) or self.edit_a_rule or any(item is not None for item in replica)


class Proposed(NamedTuple):
    """An app as its source has it, and as it should be."""

    current: Definition
    proposed: Definition


def changed(definition: Definition, changes: Changes) -> Definition:
    """Return the definition with the changes merged in."""
    if not changes:
        if changes.rule_name:
            find_rule(definition, changes.rule_name)
        return definition
    resource = definition.resource
    scale = dict(resource.scale)
    for setting, value in changes.settings.items():
        if setting not in definition.settings:
            raise UsageError("A job has no cooldown. Leave out --cooldown-period.")
        if value != definition.settings[setting]:
            scale[resource.scale_key(setting)] = value
    resource = _with_replica_changes(replace(resource, scale=scale), changes)
    if changes.edit_a_rule:
        resource = _with_rule_edit(definition, resource, changes)
    return read_definition(resource)


def find_rule(definition: Definition, name: str) -> Rule:
    """Return the rule of that name, or else the only rule of that type."""
    named = [rule for rule in definition.rules if rule.name == name] or [
        rule for rule in definition.rules if name.lower() in (rule.key.lower(), rule.type)
    ]
    if len(named) != 1:
        raise UsageError(f"No rule is named '{name}'. {rule_names(definition)}")
    return named[0]


def rule_names(definition: Definition) -> str:
    if not definition.rules:
        return "There are no rules; add one with --scale-rule-type."
    return f"The rules are: {', '.join(f'{rule.key} ({rule.type})' for rule in definition.rules)}."


def edited_rule(definition: Definition, changes: Changes) -> Rule | None:
    """Return the rule that the changes merge into, or None if they add one."""
    rules = list(definition.rules)
    adds = changes.rule_type is not None or changes.http_concurrency is not None
    if changes.rule_name and not adds:
        return find_rule(definition, changes.rule_name)
    types = (changes.rule_type,) if changes.rule_type else ("http", "tcp")
    if changes.rule_name:
        # A name given to the default rule makes it explicit.
        rules = [
            rule
            for rule in rules
            if rule.name == changes.rule_name or (rule.implicit and rule.type in types)
        ]
    elif adds:
        rules = [rule for rule in rules if rule.type in types]
    if len(rules) > 1 or not (rules or adds):
        raise UsageError(
            f"Say which rule to change with --scale-rule-name. {rule_names(definition)}"
        )
    return rules[0] if rules else None


def _with_rule_edit(definition: Definition, resource: Resource, changes: Changes) -> Resource:
    if any(found.code == "rule-shape-invalid" for found in definition.findings):
        definition.require_sound()
    rule = edited_rule(definition, changes)
    blocks = rule_blocks(definition)
    if rule is None:
        rule_type = changes.rule_type or ("tcp" if resource.ingress == "tcp" else "http")
        name = changes.rule_name or DEFAULT_RULE_NAMES.get(rule_type, rule_type)
        if any(block.name == name for block in blocks):
            raise UsageError(f"A rule is already named '{name}'. Give --scale-rule-name.")
        blocks.append(RuleBlock(name, _wrapper(resource, rule_type), rule_type))
        index = len(blocks) - 1
    else:
        index = list(definition.rules).index(rule)
        if rule.implicit and changes.rule_name not in (None, rule.key):
            blocks[index] = replace(blocks[index], name=str(changes.rule_name))
    block, supplied = _edited(blocks[index], resource, changes)
    if rule is not None and block == blocks[index]:
        return replace(resource, supplied=supplied)
    # Rules that did not change keep their exact text.
    rules = list(resource.scale.get("rules") or [])
    rules += [item.to_arm() for item in blocks[len(rules) :]]
    rules[index] = block.to_arm()
    return replace(resource, scale={**resource.scale, "rules": rules}, supplied=supplied)


def rule_blocks(definition: Definition) -> list[RuleBlock]:
    """Return a block for each rule, also for the default one, which any other would displace."""
    for rule in definition.rules:
        if rule.implicit:
            metadata = {rule.scaler.target_keys[0]: str(rule.target)}
            return [RuleBlock(DEFAULT_RULE_NAMES[rule.type], rule.type, rule.type, metadata)]
    try:
        rules = definition.resource.scale.get("rules") or []
        return [unwrap(rule, definition.is_job) for rule in rules]
    except ShapeError:
        definition.require_sound()
        raise


def _wrapper(resource: Resource, rule_type: str) -> str | None:
    if resource.is_job:
        return None
    return rule_type if rule_type in ("http", "tcp") else "custom"


def _edited(
    block: RuleBlock, resource: Resource, changes: Changes
) -> tuple[RuleBlock, dict[tuple[str, str], float]]:
    if changes.rule_type not in (None, block.type):
        rule_type = str(changes.rule_type)
        block = replace(block, type=rule_type, wrapper=_wrapper(resource, rule_type))
    metadata = {**block.metadata, **changes.metadata}
    supplied = dict(resource.supplied)
    scaler = scaler_for(block.type, metadata)
    rule = Rule(masked_label(block.name), masked_label(block.type), scaler, None, None)
    thresholds = dict(changes.thresholds)
    if changes.http_concurrency is not None:
        if not scaler.takes_traffic:
            raise UsageError(
                f"--scale-rule-http-concurrency does not fit the {rule.type} {rule.label}. "
                "Use --target."
            )
        thresholds.setdefault("target", str(changes.http_concurrency))
    for threshold, text in thresholds.items():
        is_target = threshold == "target"
        keys = scaler.target_keys if is_target else scaler.activation_keys
        value = _threshold(rule, threshold, text)
        if not keys:
            if is_target and scaler.target not in (None, value):
                raise UsageError(f"--target: a {block.type} rule's target is always 1.")
            supplied[rule.key, threshold] = value
        elif keys[0] in metadata or value != (scaler.target if is_target else scaler.activation):
            metadata[keys[0]] = (
                text if scaler.reads_quantity else f"{value:f}".rstrip("0").rstrip(".")
            )
            if block.type == "rabbitmq" and keys[0] == "value":
                metadata.setdefault("mode", "QueueLength")  # KEDA wants the two together.
    if scaler.kind == "utilization" and "value" in metadata and not block.metadata:
        metadata.setdefault("type", "Utilization")
    identity = changes.identity or block.identity
    auth = _merged_auth(block.auth, changes.auth)
    return replace(block, metadata=metadata, auth=auth, identity=identity), supplied


def _threshold(rule: Rule, threshold: str, text: str) -> float:
    try:
        value = tidy(rule.parse(text))
    except UsageError as error:
        raise UsageError(f"--{threshold}: {error}") from None
    if threshold == "target" and value < 0.001:
        raise UsageError("--target must be above zero.")
    if not rule.scaler.fractional and not isinstance(value, int):
        raise UsageError(
            f"--{threshold}: {rule.type} rules take whole numbers, not {prose.number(value)}."
        )
    return value


def _merged_auth(auth: list[Json] | None, secrets: Mapping[str, str]) -> list[Json] | None:
    if not secrets:
        return auth
    entries = {entry.get("triggerParameter"): entry for entry in auth or ()}
    for parameter, secret in secrets.items():
        entries[parameter] = {"secretRef": secret, "triggerParameter": parameter}
    return list(entries.values())


def _with_replica_changes(resource: Resource, changes: Changes) -> Resource:
    if changes.grace_seconds is not None:
        if resource.is_job:
            raise UsageError("A job has no grace period. Leave out --grace-period.")
        resource = replace(resource, grace_seconds=changes.grace_seconds)
    if changes.timeout_seconds is not None and resource.is_job:
        resource = replace(resource, timeout_seconds=round_up(changes.timeout_seconds))
    sizes = {"cpu": changes.cpu, "memory": changes.memory}
    sizes = {key: size for key, size in sizes.items() if size is not None}
    if not sizes:
        return resource
    first, *others = resource.containers or [{}]
    first = first if isinstance(first, dict) else {}
    present = dig(first, "resources")
    resized = {key: value for key, value in first.items() if key.lower() != "resources"}
    resized["resources"] = {**(present if isinstance(present, dict) else {}), **sizes}
    return replace(resource, containers=[resized, *others])
