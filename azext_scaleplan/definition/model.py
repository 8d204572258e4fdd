"""A scale definition with its effective values. None stands for a value that is not known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from . import prose
from .arm import RuleBlock
from .catalogue import Scaler
from .errors import InputError
from .findings import Finding
from .resource import Resource
from .units import parse_number, parse_percent, parse_quantity

SETTING_FLAGS = {
    "minReplicas": "--min-replicas",
    "maxReplicas": "--max-replicas",
    "pollingInterval": "--polling-interval",
    "cooldownPeriod": "--cooldown-period",
}


@dataclass(frozen=True)
class Rule:
    name: str | None  # None for the rule that Azure supplies when there is no other
    type: str
    scaler: Scaler
    target: float | None
    activation: float | None
    metadata: Mapping[str, str] = field(default_factory=dict)
    # Of "target" and "activation": those left at their default, and those that cannot be known.
    defaults: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
    # As it is written, with its credentials; None for the rule that Azure supplies.
    block: RuleBlock | None = field(default=None, compare=False)

    @property
    def implicit(self) -> bool:
        return self.name is None

    @property
    def key(self) -> str:
        """Return what flags and file columns call the rule."""
        return self.name or self.type

    @property
    def label(self) -> str:
        return f"rule '{self.name}'" if self.name else f"the default {self.type.upper()} rule"

    @property
    def subject(self) -> str:
        """Return the label for the start of a sentence."""
        return self.label[0].upper() + self.label[1:]

    @property
    def written(self) -> RuleBlock:
        return self.block or RuleBlock(self.key, self.type, self.type)

    def amount(self, value: float) -> str:
        """Return a reading or a threshold of this rule, with its unit."""
        unit = self.scaler.unit
        if unit == "percent":
            return f"{prose.number(value)}%"
        if unit == "bytes" and value >= 2**20:
            return f"{prose.number(value / 2**20)} MiB"
        return prose.counted(value, unit)

    def parse(self, text: str) -> float:
        """Read a reading or a threshold of this rule as the user typed it."""
        if self.scaler.unit == "percent":
            return parse_percent(text)
        return parse_quantity(text) if self.scaler.reads_quantity else parse_number(text)


@dataclass(frozen=True)
class Definition:
    resource: Resource
    # By the keys of SETTING_FLAGS; a job has no cooldownPeriod.
    settings: Mapping[str, int | None]
    rules: Sequence[Rule]
    # What reading it turned up.
    findings: Sequence[Finding] = ()

    @property
    def is_job(self) -> bool:
        return self.resource.is_job

    @property
    def unit(self) -> str:
        """Return what the limits count."""
        return "executions" if self.is_job else "replicas"

    @property
    def can_scale_out(self) -> bool:
        """Return whether the limits leave room for more than the first replica."""
        low, high = self.settings["minReplicas"], self.settings["maxReplicas"]
        return high is None or high > max(low or 0, 1)

    def is_default(self, setting: str) -> bool:
        """Return whether the setting has its default value, written out or not."""
        return self.settings[setting] == self.resource.defaults[self.resource.scale_key(setting)]

    def assuming(self, **settings: int) -> "Definition":
        """Return a copy with other settings, for computing only: its scale block is unchanged."""
        return replace(self, settings={**self.settings, **settings})

    def require(self, setting: str) -> int:
        value = self.settings[setting]
        if value is None:
            key = self.resource.scale_key(setting)
            raise InputError(f"{key} is not known. Give it with {SETTING_FLAGS[setting]}.")
        return value

    def require_threshold(self, rule: Rule, threshold: str) -> float:
        """Return the rule's "target" or "activation", or refuse if it is not known."""
        if threshold in rule.unknown:
            picker = f" --scale-rule-name {rule.name}" if len(self.rules) > 1 else ""
            cause = "" if rule.scaler.known else f": KEDA has no scaler of type '{rule.type}'"
            raise InputError(
                f"The {threshold} of {rule.label} is not known{cause}. "
                f"Give it with{picker} --{threshold} N."
            )
        return (rule.target if threshold == "target" else rule.activation) or 0

    def require_sound(self, *also_refused: str) -> None:
        """Refuse to predict from a definition that Azure or KEDA would not run."""
        for finding in self.findings:
            if finding.fatal or finding.code in also_refused:
                raise UnsoundError(finding.text, (self, finding))

    @property
    def parallelism(self) -> int:
        """Return the replicas for each unit that the limits count."""
        value = self.resource.parallelism
        if value is None:
            raise InputError("The job's parallelism is not known. Put a number in the file.")
        return value

    @property
    def never_idle(self) -> bool:
        """Return whether KEDA keeps the app active, as it does with only cpu and memory rules."""
        wakes = {rule.scaler.wakes for rule in self.rules}
        return not self.is_job and (wakes == {"never"} or "always" in wakes)

    @property
    def has_all_rules(self) -> bool:
        """Return whether every rule could be read, so that what none of them does can be said."""
        written = self.resource.scale.get("rules") or []
        return isinstance(written, list) and len(written) <= len(self.rules)

    @property
    def can_wake(self) -> bool:
        return any(rule.scaler.wakes != "never" for rule in self.rules)

    def full_use(self, rule: Rule) -> float | None:
        """Return what a cpu or memory rule reads when a replica uses all that it has."""
        limits = {"percent": 100, "cores": self.resource.cores, "bytes": self.resource.memory_bytes}
        return limits.get(rule.scaler.unit)


class UnsoundError(InputError):
    """A definition from which no replica count can be predicted."""

    def __init__(self, message: str, cause: tuple[Definition, Finding] | None = None) -> None:
        super().__init__(message)
        self.cause = cause
