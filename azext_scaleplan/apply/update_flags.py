"""The flags of `az containerapp update` that make a change, where they lose nothing.

For an app, the rule flags replace every rule with one, rebuilt from the flags alone, and no flag
update is known to keep a cooldown or polling interval. For a job they replace the rule of that
name, which keeps only its identity.
"""

from typing import NamedTuple

from ..definition.arm import RuleBlock, dig, unwrap
from ..definition.catalogue import scaler_for
from ..definition.credentials import holds_credential
from ..definition.model import Definition
from ..definition.unknown import holds_unknown
from .differences import grace_of, size_differences


class LossyError(Exception):
    """The text completes "Flags would not do: ..."."""


class Flags(NamedTuple):
    words: list[str]
    # --scale-rule-identity is among them, which core az lacks.
    need_extension: bool


def update_flags(before: Definition, after: Definition) -> Flags:
    old, new = before.resource, after.resource
    _check_block(before, after)
    words: list[str] = []
    for setting, value in after.settings.items():
        if value != before.settings[setting]:
            if value is None:
                raise LossyError(f"{setting} is not known")
            words += [_flag(new.scale_key(setting)), str(value)]
    for key, count in new.trigger.items():
        if count != old.trigger.get(key, 1):
            if type(count) is not int:
                raise LossyError(f"{key} is not known")
            words += [_flag(key), str(count)]
    old_rules, new_rules = old.scale.get("rules") or [], new.scale.get("rules") or []
    need_extension = False
    if old_rules != new_rules:
        if len(new_rules) < len(old_rules):
            raise LossyError("no flag removes a rule")
        if not new.is_job and len(new_rules) > 1:
            raise LossyError("they replace all of an app's rules with one")
        rule, *others = (rule for rule in new_rules if rule not in old_rules)
        if others:
            raise LossyError("they change one rule at a time")
        block = unwrap(rule, new.is_job)
        kept = [
            item.get("identity") for item in old_rules if new.is_job and item["name"] == block.name
        ]
        words += _rule_words(block)
        if block.identity != (kept[0] if kept else None) and (block.identity or new.is_job):
            if not block.identity or block.type in ("http", "tcp"):
                raise LossyError("no flag sets this rule's identity")
            words += ["--scale-rule-identity", block.identity]
            need_extension = True
    words += _container_words(before, after)
    # az takes a value that starts with @, even after an =, for a file to read.
    if any(
        word[:1] == "@" or word.partition("=")[2][:1] == "@" or not word.isprintable()
        for word in words
    ):
        raise LossyError("az would not take one of the rule's values as written")
    return Flags(words, need_extension)


def _flag(key: str) -> str:
    return "--" + "".join(f"-{char.lower()}" if char.isupper() else char for char in key)


def _check_block(before: Definition, after: Definition) -> None:
    resource = after.resource
    if resource.is_job:
        if not before.resource.scale and before.resource.name:
            raise LossyError("az cannot update a job that has no scale block")
        return
    for definition in (before, after):
        if not all(map(definition.is_default, ("pollingInterval", "cooldownPeriod"))):
            raise LossyError(
                "apps have none for the cooldown or polling interval, and may reset them"
            )
    if any(
        value for key, value in resource.scale.items() if key not in (*resource.defaults, "rules")
    ):
        raise LossyError("the scale block has a field that they do not know")


def _rule_words(block: RuleBlock) -> list[str]:
    metadata = dict(block.metadata)
    auth = {entry.get("triggerParameter"): entry.get("secretRef") for entry in block.auth or ()}
    if holds_unknown(block.to_arm()):
        raise LossyError("the rule has values that are not known")
    if holds_credential(metadata):
        raise LossyError("they would print a credential")
    if block.wrapper == "azureQueue":
        raise LossyError("they cannot write an azureQueue rule")
    restated = [{"secretRef": secret, "triggerParameter": name} for name, secret in auth.items()]
    keys = [*metadata, *auth, block.name, block.type]
    if (
        block.outer_extras
        or block.inner_extras
        or restated != (block.auth or [])
        or block.type != block.type.lower()
        or (block.wrapper == "custom" and block.type in ("http", "tcp"))
        or any(not key or key.startswith("-") or "=" in key for key in keys)
    ):
        raise LossyError("they cannot write this rule as it is")
    words = ["--scale-rule-name", block.name, "--scale-rule-type", block.type]
    if block.wrapper in ("http", "tcp"):
        key = scaler_for(block.type, {}).target_keys[0]
        if metadata.get(key, "").isdecimal():
            words += [f"--scale-rule-{block.type}-concurrency", metadata.pop(key)]
    for flag, pairs in (("--scale-rule-metadata", metadata), ("--scale-rule-auth", auth)):
        if pairs:
            words += [flag, *(f"{key}={value}" for key, value in pairs.items())]
    return words


def _container_words(before: Definition, after: Definition) -> list[str]:
    old, new = before.resource, after.resource
    words = []
    if grace_of(before) != grace_of(after):
        if not isinstance(grace_of(after), int):
            raise LossyError("the grace period is not known")
        words += ["--termination-grace-period", str(grace_of(after))]
    if resized(before, after):
        first = new.containers[0]
        sizes = [dig(first, "resources", key) for key in ("cpu", "memory")]
        name = dig(first, "name")
        if None in sizes or holds_unknown([*sizes, name]) or (len(old.containers) > 1 and not name):
            raise LossyError("the container's size is not known")
        words += ["--container-name", str(name)] * (len(old.containers) > 1)
        words += ["--cpu", str(sizes[0]), "--memory", str(sizes[1])]
    return words


def resized(before: Definition, after: Definition) -> bool:
    return bool(size_differences(before.resource, after.resource))
