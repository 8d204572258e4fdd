"""Matches the settings that differ with the reasons for them."""

from collections.abc import Sequence
from typing import NamedTuple

from ..apply.differences import Difference, differences
from ..definition import prose
from ..definition.model import SETTING_FLAGS, Definition
from .proposal import Reason
from .tuning import Tuning


class Change(NamedTuple):
    difference: Difference
    reason: str
    saving: float | None
    # A few words to follow "set". The keys of one cron rule share theirs.
    phrase: str


class Kept(NamedTuple):
    setting: str
    rule: str | None
    value: float | None
    reason: str


class Account(NamedTuple):
    changes: Sequence[Change]
    # The settings that were weighed, and stay.
    kept: Sequence[Kept]

    @property
    def phrases(self) -> list[str]:
        return list(dict.fromkeys(change.phrase for change in self.changes))


def account_of(
    before: Definition,
    after: Definition,
    tuning: Tuning,
    reasons: Sequence[Reason],
    total_saving: float | None,
) -> Account:
    """Return the account. Where the total saving is known, the changes' savings add up to it."""
    tuned = None if tuning.rule_index is None else after.rules[tuning.rule_index]
    by_subject = {it.cron_rule or it.setting: it for it in _adding_up(reasons, total_saving)}
    changes, used = [], set()
    for difference in differences(before, after):
        is_ours = difference.rule is None or (tuned is not None and difference.rule == tuned.name)
        subject = difference.setting if is_ours else str(difference.rule)
        reason = by_subject.get(subject) or Reason(subject, _why_unsearched(difference))
        saving = None if subject in used else reason.saving
        changes.append(Change(difference, reason.text, saving, _phrase(difference, reason)))
        used.add(subject)
    values = dict[str, float | None](after.settings)
    if tuned:
        values.update(target=tuned.target, activation=tuned.activation)
    kept = [
        Kept(
            setting=setting,
            rule=tuned.name if tuned and setting not in SETTING_FLAGS else None,
            value=values.get(setting),
            reason=reason.text,
        )
        for setting, reason in by_subject.items()
        if setting not in used
    ]
    return Account(changes, kept)


def _adding_up(reasons: Sequence[Reason], total: float | None) -> Sequence[Reason]:
    """Share out what the estimates, which come from a sample of the load, leave unexplained."""
    savings = [reason.saving for reason in reasons if reason.saving]
    if total is None or not savings:
        return reasons
    error = (total - sum(savings)) / sum(map(abs, savings))
    return [
        it._replace(saving=it.saving + abs(it.saving) * error) if it.saving else it
        for it in reasons
    ]


def _why_unsearched(difference: Difference) -> str:
    if difference.setting == "metadata.mode":
        return "RabbitMQ takes its target as a mode and a value."
    return "You set it."


def _phrase(difference: Difference, reason: Reason) -> str:
    setting, rule, _, value = difference
    if setting == "rule":
        return f"a new {value} rule '{rule}'"
    if reason.cron_rule:
        return f"a new schedule in '{rule}'"
    if isinstance(value, int | float):
        return f"{setting} to {prose.number(value)}"
    return f"{setting} to {value}" if isinstance(value, str) else f"a new {setting}"
