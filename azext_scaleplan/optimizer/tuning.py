"""What a proposal may change, and the limits that hold however it is worked out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

from ..analysis.behaviour import has_unscaled_ingress
from ..analysis.ceilings import Ceilings
from ..analysis.pricing import standing_usage
from ..apply.update_flags import flags_can_carry
from ..autoscaler.policy import traffic_reading
from ..checks import findings_of
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.changes import Changes, changed, edited_rule
from ..definition.errors import UsageError
from ..definition.model import SETTING_FLAGS, Definition, Rule
from ..simulation.cost import Tariff
from ..simulation.inputs import Goals, Worker

# The names that results use.
SettingName = Literal[
    "minReplicas",
    "maxReplicas",
    "target",
    "activation",
    "cooldownPeriod",
    "pollingInterval",
    "terminationGracePeriodSeconds",
]
FLAGS: Mapping[SettingName, str] = {
    "minReplicas": "--min-replicas",
    "maxReplicas": "--max-replicas",
    "target": "--target",
    "activation": "--activation",
    "cooldownPeriod": "--cooldown-period",
    "pollingInterval": "--polling-interval",
    "terminationGracePeriodSeconds": "--grace-period",
}
# Slots say how many requests a replica accepts, not how fast its cores get through them. This
# rate leaves a request 5 ms of a core, and Microsoft's samples use 100 on replicas of any size.
_REQUESTS_PER_CORE_SECOND, _REQUESTS_ON_ANY_SIZE = 200, 100


@dataclass(frozen=True)
class Permissions:
    lower_minimum: bool = False
    schedules: bool = False
    flags_only: bool = False


@dataclass(frozen=True)
class Tuning:
    # The app, with the settings that the flags pin merged in.
    definition: Definition
    pinned: frozenset[SettingName]
    # The rule that the load feeds.
    rule_index: int | None
    ceilings: Ceilings
    permissions: Permissions
    # The rule that the flags edit, if it is not the tuned one.
    pinned_rule: str | None = None
    # The target is today's service, which the present target gives however high it is.
    present_target_passes: bool = False

    # From here up, idle connections cannot make an HTTP or TCP rule feed on itself.
    STABLE_TRAFFIC_TARGET: ClassVar[int] = 12

    @property
    def rule(self) -> Rule | None:
        return None if self.rule_index is None else self.definition.rules[self.rule_index]

    @property
    def allowance(self) -> str:
        """Return a clause such as "the token quota allows 22"."""
        return f"{self.ceilings.tightest.label} allows {self.ceilings.tightest.replicas:,}"

    def with_setting(self, definition: Definition, name: SettingName, value: float) -> Definition:
        if name in SETTING_FLAGS:
            return changed(definition, Changes({name: int(value)}))
        if name == "terminationGracePeriodSeconds":
            return changed(definition, Changes(grace_seconds=int(value)))
        assert self.rule_index is not None
        key = definition.rules[self.rule_index].key
        return changed(definition, Changes(rule_name=key, thresholds={name: str(value)}))

    def why_fixed(self, name: SettingName) -> str | None:
        """Return why the setting may not change, or None if it may."""
        rule = self.rule
        if name in self.pinned:
            return "You set it."
        if name in ("target", "activation"):
            if not rule:
                return "Only a queue, HTTP or TCP rule can be tuned."
            if not (rule.scaler.target_keys if name == "target" else rule.scaler.activation_keys):
                return f"No metadata key is known for the {name} of a {rule.type} rule."
            if name == "activation" and rule.written.wrapper == "azureQueue":
                return "An azureQueue rule has no threshold; --activation makes it a custom rule."
        if self.permissions.flags_only and not self._flags_can_change(name):
            return "The flags of `az containerapp update` cannot change it."
        return None

    def may_change(self, name: SettingName) -> bool:
        return self.why_fixed(name) is None

    def _flags_can_change(self, name: SettingName) -> bool:
        trials = (self.with_setting(self.definition, name, value) for value in (97, 98))
        return all(flags_can_carry(self.definition, trial) for trial in trials)

    def require_flags_can_apply(self) -> None:
        if self.permissions.flags_only and not self._flags_can_change("maxReplicas"):
            raise UsageError(
                f"The flags of `az containerapp update` cannot change "
                f"{self.definition.resource.mention} without losing a setting, such as its "
                "cooldown or polling interval. Leave out --flags-only."
            )

    @cached_property
    def _warnings(self) -> set[tuple[str, str | None]]:
        return _warnings_of(self.definition)

    def adds_warning(self, definition: Definition) -> bool:
        """Tell whether `check` would warn of something that it does not warn of now."""
        warnings, maximum = (
            _warnings_of(definition) - self._warnings,
            definition.require("maxReplicas"),
        )
        if warnings and maximum < self.definition.require("maxReplicas"):
            # Only a quota lowers the maximum, and it has to be kept whatever follows from that.
            warnings -= _warnings_of(self.with_setting(self.definition, "maxReplicas", maximum))
        added = {code for code, _ in warnings}
        if self.permissions.flags_only:
            # Flags cannot add the sweep, so the proposal states what can be left waiting.
            added.discard("activation-strands-messages")
        return bool(added)

    def least_quiet_target(self, target: float) -> float:
        """Return the lowest target from this one up that `check` does not warn of."""
        assert self.rule
        while target < (self.rule.target or 0) and self.adds_warning(
            self.with_setting(self.definition, "target", target)
        ):
            target += 1
        return target

    def traffic_capacity(self, concurrency: int, seconds: float | None) -> float:
        """Return what an HTTP or TCP rule reads of one full replica."""
        if seconds is None or not self.rule or self.rule.scaler.kind != "http":
            return concurrency
        cores = self.definition.resource.cores or 1
        served = max(_REQUESTS_ON_ANY_SIZE, cores * _REQUESTS_PER_CORE_SECOND)
        return traffic_reading(min(served, concurrency / seconds), concurrency)

    def why_never_zero(self) -> str | None:
        """Return a clause that says why the minimum may not be lowered to zero, if it may not."""
        definition = self.definition
        if not definition.can_wake or definition.never_idle:
            return "its rules cannot take it to zero and back"
        if has_unscaled_ingress(definition):
            return "it has no HTTP or TCP rule, so a request may not wake it"
        if self.adds_warning(self.with_setting(definition, "minReplicas", 0)):
            return "`check` would warn of a minimum of 0"
        return None

    def slow_cold_start(self, worker: Worker, goals: Goals, polling_seconds: int) -> str | None:
        """Return a clause that says how a start from zero misses the wait target, if it does."""
        rules = [self.rule] if self.rule else self.definition.rules
        polled = any(not rule.scaler.takes_traffic for rule in rules)
        seconds = worker.startup + (polling_seconds if polled else 0)
        if goals.max_wait is None or seconds <= goals.max_wait:
            return None
        return (
            f"a start from zero can take {prose.duration(seconds)}, more than the wait target of "
            f"{prose.duration(goals.max_wait)}"
        )

    def about_raised_maximum(self, proposed: Definition, tariff: Tariff) -> Iterator[Assumption]:
        maximum = proposed.require("maxReplicas")
        cost = tariff.total(standing_usage(maximum * proposed.parallelism))
        if maximum > self.definition.require("maxReplicas") and cost is not None:
            amount = prose.money(cost, tariff.prices.currency)
            message = f"A month at the new maximum of {maximum:,} would cost {amount}."
            yield Assumption("maximum-raised", message, "--max-replicas", important=True)

    def broken_limit(self) -> str | None:
        """Return a clause for a limit that is over a ceiling and may not come down."""
        definition, ceiling = self.definition, self.ceilings.tightest
        minimum, maximum = definition.require("minReplicas"), definition.require("maxReplicas")
        allows = f"{ceiling.label} allows {ceiling.replicas:,}"
        if ceiling.replicas < 1:
            return self._nothing_fits()
        if maximum > ceiling.replicas and "maxReplicas" in self.pinned:
            return f"--max-replicas is {maximum:,}, but {allows}"
        if minimum > ceiling.replicas and "minReplicas" in self.pinned:
            return f"the minimum is {minimum:,}, but {allows}; lower --min-replicas"
        if minimum > ceiling.replicas and not self.permissions.lower_minimum:
            return f"the minimum is {minimum:,}, but {allows}; --allow-lower-min lets it come down"
        return None

    def _nothing_fits(self) -> str:
        ceilings = self.ceilings
        text = f"even {prose.counted(1, self.definition.unit)} breaks {ceilings.tightest.label}"
        if ceilings.others:
            text += f" beside the {ceilings.others:,} replicas that other active revisions may run"
        fits = ceilings.concurrency_that_fits()
        if fits is None:
            return text
        if fits < 1:
            return f"{text}, at any concurrency; the worker has to pace its calls"
        return f"{text}; a concurrency of {fits:,} would fit"


def pinned_by(pins: Changes, definition: Definition, rule: Rule | None) -> frozenset[SettingName]:
    """Return the settings that a flag gives a value to."""
    names = {name for name in FLAGS if name in pins.settings}
    if pins.grace_seconds is not None:
        names.add("terminationGracePeriodSeconds")
    if rule and pins.edit_a_rule and edited_rule(definition, pins) == rule:
        given = {*pins.thresholds, *pins.metadata}
        if pins.http_concurrency or given & {"target", *rule.scaler.target_keys}:
            names.add("target")
        if given & {"activation", *rule.scaler.activation_keys}:
            names.add("activation")
    return frozenset(names)


def _warnings_of(definition: Definition) -> set[tuple[str, str | None]]:
    findings = findings_of(definition)
    return {(finding.code, finding.rule) for finding in findings if finding.severity != "info"}
