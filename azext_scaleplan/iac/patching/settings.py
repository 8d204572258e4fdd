"""Splits a proposal into single changes, and says where in a declaration each belongs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...definition.arm import RuleBlock, ShapeError, dig, unwrap, whole_if_possible
from ...definition.credentials import is_printable, masked_label
from ...definition.resource import Resource
from ...definition.unknown import Unknown
from ..snippets import azurerm_rule
from ..terraform import mapping
from .tracing import ANY, NEW, AnyMember, Goal, Path

GRACE, TIMEOUT = "terminationGracePeriodSeconds", "replicaTimeout"
_SIZES = ("cpu", "memory")
_RULE_KEYS = ("type", "auth", "identity")
_CONCURRENCY = ("concurrentRequests", "concurrentConnections")


class Setting(NamedTuple):
    key: str
    # A rule's name or, if the deployment decides that, its number among such rules.
    rule: str | int | None = None
    in_metadata: bool = False


Values = Mapping[Setting, Any]


@dataclass(frozen=True)
class ValueChange:
    """One value that differs, or one rule that is new."""

    setting: Setting
    old: Any
    # What reading the files back has to give.
    values: Values
    # The rule as it is written now, or the new one.
    block: RuleBlock | None = None
    adds_rule: bool = False

    @property
    def label(self) -> str:
        key = masked_label(self.setting.key)
        if self.block is None:
            return key
        rule = f"rule '{masked_label(self.block.name)}'"
        return f"the new {rule}" if self.adds_rule else f"{key} of {rule}"

    def is_printable(self, resource: Resource) -> bool:
        if self.block and self.adds_rule:
            return is_printable({"rules": [self.block.to_arm()]}, "scale", resource)
        return is_printable(self.values[self.setting], self.setting.key, resource)

    def goal(self, is_job: bool, is_azurerm: bool) -> Goal:
        return self._azurerm_goal(is_job) if is_azurerm else self._arm_goal(is_job)

    def _arm_goal(self, is_job: bool) -> Goal:
        key, block, value = self.setting.key, self.block, self.values[self.setting]
        template, configuration = ("properties", "template"), ("properties", "configuration")
        scale = (*configuration, "eventTriggerConfig", "scale") if is_job else (*template, "scale")
        if block is None:
            sizes: dict[str, Path] = dict.fromkeys(
                _SIZES, (*template, "containers", 0, "resources")
            )
            return Goal(
                (*{GRACE: template, TIMEOUT: configuration, **sizes}.get(key, scale), key), value
            )
        if self.adds_rule:
            return Goal((*scale, "rules", NEW), block.to_arm())
        body = (*scale, "rules", self._rule, *filter(None, [block.wrapper]))
        if block.wrapper == "azureQueue":
            return Goal((*body, key), whole_if_possible(value) if key == "queueLength" else value)
        return Goal((*body, "metadata", key) if self.setting.in_metadata else (*body, key), value)

    def _azurerm_goal(self, is_job: bool) -> Goal:
        key, block, value = self.setting.key, self.block, self.values[self.setting]
        template = ("template", ANY)
        scale = ("event_trigger_config", ANY, "scale", ANY) if is_job else template
        if block is None:
            names = {**mapping.APP_SCALE_NAMES, **mapping.JOB_SCALE_NAMES}
            paths: dict[str, Path] = {
                GRACE: (*template, mapping.GRACE_PERIOD),
                TIMEOUT: ("replica_timeout_in_seconds",),
                **{size: (*template, "container", ANY, size) for size in _SIZES},
            }
            return Goal(paths.get(key, (*scale, names.get(key, key))), value)
        if self.adds_rule:
            block_type, arguments = azurerm_rule(block)
            return Goal((*scale, block_type, NEW), arguments)
        rule = (*scale, mapping.RULE_BLOCKS.get(str(block.wrapper), "rules"), self._rule)
        if self.setting.in_metadata and block.wrapper in ("custom", None):
            return Goal((*rule, "metadata", key), value)
        name = "concurrent_requests" if key in _CONCURRENCY else mapping.RULE_NAMES.get(key, key)
        return Goal((*rule, name), whole_if_possible(value) if key == "queueLength" else value)

    @property
    def _rule(self) -> AnyMember:
        return AnyMember(self.setting.rule) if isinstance(self.setting.rule, str) else ANY


def changes_between(before: Resource, after: Resource) -> list[ValueChange]:
    old, new = values_of(before), values_of(after)
    old_rules, changes = dict(_rules(before)), list[ValueChange]()
    for setting, value in new.items():
        if (setting.rule is None or setting.rule in old_rules) and value != old.get(setting):
            block = None if setting.rule is None else old_rules[setting.rule]
            changes.append(ValueChange(setting, old.get(setting), {setting: value}, block))
    for name, block in _rules(after):
        if name not in old_rules:
            values = {setting: value for setting, value in new.items() if setting.rule == name}
            changes.append(ValueChange(Setting("type", name), None, values, block, adds_rule=True))
    return changes


def values_of(resource: Resource) -> Values:
    """Return all that a proposal may change, in one form for every language."""
    resources = dig(next(iter(resource.containers), None), "resources")
    values = {
        **{Setting(key): value for key, value in resource.scale.items() if key != "rules"},
        Setting(GRACE): whole_if_possible(resource.grace_seconds),
        Setting(TIMEOUT): whole_if_possible(resource.timeout_seconds),
        Setting("cpu"): _cores(dig(resources, "cpu")),
        Setting("memory"): dig(resources, "memory"),
    }
    for name, block in _rules(resource):
        values |= {Setting(key, name): getattr(block, key) for key in _RULE_KEYS}
        values |= {Setting(key, name, True): value for key, value in block.metadata.items()}
    return {setting: value for setting, value in values.items() if value is not None}


def comparable(values: Values) -> Values:
    """Return the values without the spellings in which the azurerm provider differs from ARM."""
    return {
        setting._replace(key=_CONCURRENCY[0]) if setting.key in _CONCURRENCY else setting: (
            str(value).lower() if setting.key == "identity" else value
        )
        for setting, value in values.items()
    }


def _cores(value: Any) -> Any:
    return float(value) if str(value).replace(".", "", 1).isdecimal() else value


def _rules(resource: Resource) -> Iterator[tuple[str | int, RuleBlock]]:
    rules, unnamed = resource.scale.get("rules"), 0
    for rule in rules if isinstance(rules, list) else ():
        try:
            block = unwrap(rule, resource.is_job)
        except ShapeError:
            continue
        if isinstance(block.name, Unknown):
            unnamed += 1
        yield unnamed if isinstance(block.name, Unknown) else block.name, block
