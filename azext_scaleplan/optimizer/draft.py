"""A proposal in the making: the settings so far, and the reason for each."""

from ..apply.differences import differences
from ..definition import prose
from ..definition.arm import Json
from ..definition.changes import Changes, changed, edited_rule
from ..definition.json_numbers import optional
from ..definition.model import SETTING_FLAGS, Definition, Rule


class Draft:
    def __init__(self, definition: Definition, pins: Changes, rule_index: int | None) -> None:
        """`definition` has the pins merged in already."""
        self.definition = definition
        self.obstacles: list[str] = []
        self.rule_index = rule_index
        self._reasons: dict[str, str] = {}
        self._pinned = set(pins.settings)
        if (rule := self.rule) and pins.edit_a_rule and edited_rule(definition, pins) == rule:
            self._pinned.update(pins.thresholds)
            if pins.http_concurrency or pins.metadata.keys() & rule.scaler.target_keys:
                self._pinned.add("target")
            if pins.metadata.keys() & rule.scaler.activation_keys:
                self._pinned.add("activation")

    @property
    def rule(self) -> Rule | None:
        """The rule being tuned."""
        return None if self.rule_index is None else self.definition.rules[self.rule_index]

    def is_pinned(self, setting: str) -> bool:
        return setting in self._pinned

    def trial(self, setting: str, value: int) -> Definition:
        """The definition so far, with one more setting."""
        if setting in SETTING_FLAGS:
            return changed(self.definition, Changes({setting: value}))
        name = self.rule.key if self.rule else None
        return changed(self.definition, Changes(rule_name=name, thresholds={setting: str(value)}))

    def set(self, setting: str, value: int, reason: str) -> None:
        self.definition = self.trial(setting, value)
        self.keep(setting, reason)

    def keep(self, setting: str, reason: str) -> None:
        self._reasons[setting] = reason

    def block(self, clause: str) -> None:
        """Note why the targets cannot be met."""
        self.obstacles.append(prose.sentence(clause))

    def account(self, current: Definition) -> tuple[list[Json], list[Json]]:
        """The settings that change, and those that were weighed and stay."""
        rule, reasons = self.rule, dict(self._reasons)
        changes = []
        for setting, name, before, after in differences(current, self.definition):
            ours = name is None or (rule is not None and name == rule.name)
            reason = reasons.pop(setting if ours else f"{setting} {name}", None)
            if setting == "metadata.mode" and not reason:
                reason = "RabbitMQ takes its target as a mode and a value."
            reason = reason or "You set it."
            changes.append(
                {"setting": setting, "rule": name, "from": before, "to": after, "reason": reason}
            )
        values = dict[str, float | None](self.definition.settings)
        if rule:
            values.update(target=optional(rule.target), activation=optional(rule.activation))
        kept = [
            {
                "setting": setting,
                "rule": rule.name if rule and setting not in SETTING_FLAGS else None,
                "value": values.get(setting),
                "reason": reason,
            }
            for setting, reason in reasons.items()
        ]
        return changes, kept
