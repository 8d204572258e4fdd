"""The flags of `az containerapp update` that make a change, where they lose nothing.

For an app, the rule flags replace every rule with one, rebuilt from the flags alone, and no flag
update is known to keep a cooldown or polling interval. For a job they replace the rule of that
name, which keeps only its identity.
"""

from ..definition.arm import RuleBlock, dig, unwrap
from ..definition.catalogue import scaler_for
from ..definition.credentials import is_printable
from ..definition.model import Definition
from ..definition.resource import Resource
from ..definition.unknown import holds_unknown
from .differences import grace_of, is_resized, timeout_differs

# Only Microsoft's containerapp extension has this flag. Plain az does not.
IDENTITY_FLAG = "--scale-rule-identity"


class LossyError(Exception):
    """Flags cannot make the change, or would lose a setting. The text is a sentence on why."""


def flags_can_carry(before: Definition, after: Definition) -> bool:
    """Return whether plain `az containerapp update` has flags that lose nothing for the change."""
    try:
        return IDENTITY_FLAG not in update_flags(before, after)
    except LossyError:
        return False


def update_flags(before: Definition, after: Definition) -> list[str]:
    """Return the flags and their values, or raise LossyError."""
    _require_block_survives(before, after)
    words = [
        *_setting_words(before, after),
        *_changed_rule_words(before.resource, after.resource),
        *_replica_words(before, after),
    ]
    # az takes a value that starts with @, even after an =, for a file to read.
    if any(
        word[:1] == "@" or word.partition("=")[2][:1] == "@" or not word.isprintable()
        for word in words
    ):
        raise LossyError("az would misread one of the rule's values in a flag.")
    return words


def _flag(key: str) -> str:
    return "--" + "".join(f"-{char.lower()}" if char.isupper() else char for char in key)


def _require_block_survives(before: Definition, after: Definition) -> None:
    resource = after.resource
    if resource.is_job:
        if not before.resource.scale and before.resource.name:
            raise LossyError("az cannot update a job that has no scale block.")
        return
    for definition in (before, after):
        if not all(map(definition.is_default, ("pollingInterval", "cooldownPeriod"))):
            raise LossyError(
                "az has no flag for an app's cooldown or polling interval, and may reset them."
            )
    if any(
        value for key, value in resource.scale.items() if key not in (*resource.defaults, "rules")
    ):
        raise LossyError("The scale block has a field that az has no flag for.")


def _setting_words(before: Definition, after: Definition) -> list[str]:
    old, new = before.resource, after.resource
    changed = {
        new.scale_key(setting): value
        for setting, value in after.settings.items()
        if value != before.settings[setting]
    }
    changed |= {key: n for key, n in new.trigger.items() if n != old.trigger.get(key, 1)}
    words = []
    for key, value in changed.items():
        if type(value) is not int:
            raise LossyError(f"The value of {key} is not known.")
        words += [_flag(key), str(value)]
    return words


def _changed_rule_words(old: Resource, new: Resource) -> list[str]:
    old_rules, new_rules = old.scale.get("rules") or [], new.scale.get("rules") or []
    if old_rules == new_rules:
        return []
    if len(new_rules) < len(old_rules):
        raise LossyError("az has no flag that removes a rule.")
    if not new.is_job and len(new_rules) > 1:
        raise LossyError("The rule flags of az would replace all of the app's rules with one.")
    rule, *others = (rule for rule in new_rules if rule not in old_rules)
    if others:
        raise LossyError("The rule flags of az change only one rule at a time.")
    if holds_unknown(rule):
        raise LossyError("The rule flags of az restate every value, and some are not known.")
    if not is_printable(rule, "rules", new):
        raise LossyError("The rule flags of az would show every value.")
    block = unwrap(rule, new.is_job)
    words = _rule_words(block)
    identities = {item["name"]: item.get("identity") for item in old_rules if new.is_job}
    if block.identity != identities.get(block.name) and (block.identity or new.is_job):
        if not block.identity or block.type in ("http", "tcp"):
            raise LossyError("az has no flag that sets this rule's identity.")
        words += [IDENTITY_FLAG, block.identity]
    return words


def _rule_words(block: RuleBlock) -> list[str]:
    if block.wrapper == "azureQueue":
        raise LossyError("The rule flags of az cannot write an azureQueue rule.")
    metadata = dict(block.metadata)
    auth = {entry.get("triggerParameter"): entry.get("secretRef") for entry in block.auth or ()}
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
        raise LossyError("The rule flags of az cannot write this rule as it is.")
    words = ["--scale-rule-name", block.name, "--scale-rule-type", block.type]
    if block.wrapper in ("http", "tcp"):
        key = scaler_for(block.type, {}).target_keys[0]
        if metadata.get(key, "").isdecimal():
            words += [f"--scale-rule-{block.type}-concurrency", metadata.pop(key)]
    for flag, pairs in (("--scale-rule-metadata", metadata), ("--scale-rule-auth", auth)):
        if pairs:
            words += [flag, *(f"{key}={value}" for key, value in pairs.items())]
    return words


def _replica_words(before: Definition, after: Definition) -> list[str]:
    words = []
    if grace_of(before) != grace_of(after):
        if not isinstance(grace_of(after), int):
            raise LossyError("The grace period is not known.")
        words += ["--termination-grace-period", str(grace_of(after))]
    if timeout_differs(before, after):
        words += ["--replica-timeout", str(after.resource.timeout_seconds)]
    if is_resized(before, after):
        first, *others = after.resource.containers
        cpu, memory = (dig(first, "resources", key) for key in ("cpu", "memory"))
        name = dig(first, "name")
        if None in (cpu, memory) or holds_unknown([cpu, memory, name]) or (others and not name):
            raise LossyError("The container's size is not known.")
        if others:
            words += ["--container-name", str(name)]
        words += ["--cpu", str(cpu), "--memory", str(memory)]
    return words
