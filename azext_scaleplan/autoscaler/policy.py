"""A definition as the autoscaler sees it: every value known, times in whole milliseconds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..definition.arm import APP_DEFAULTS
from ..definition.catalogue import is_true
from ..definition.model import Definition, Rule

# One for each rule, in order. None is a failed read.
Readings = tuple[float | None, ...]

# These two are fitted to replica counts that users saw on Azure (docs/model.md). The ingress has
# this many connections to each replica, and a request holds one open for this long.
CONNECTIONS_PER_REPLICA = 12
CONNECTION_HELD_SECONDS = 300


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def thousandths(value: float) -> int:
    """Return the value as KEDA hands it to Kubernetes (pkg/scalers/scaler.go)."""
    return int(value * 1000)


def traffic_reading(rate: float, in_progress: float) -> float:
    """Return the least that an HTTP or TCP rule reads.

    Microsoft documents the rate, and users report that requests in progress count too.
    """
    return in_progress if in_progress > rate else rate


def held_connections(recent_requests: float, replicas: int) -> float:
    """Return the connections that the ingress holds open, if each request picks one at random."""
    most = CONNECTIONS_PER_REPLICA * max(1, replicas)
    return -most * math.expm1(-recent_requests / most)


@dataclass(frozen=True)
class Trigger:
    """One rule's arithmetic."""

    rule: Rule
    target: float
    activation: float
    partitions: int | None = None
    reading_limit: int | None = None

    def is_active(self, reading: float) -> bool:
        wakes = self.rule.scaler.wakes
        return wakes == "always" or (wakes != "never" and reading > self.activation)

    def plain_count(self, reading: float) -> int:
        """Return ceil(reading / target), before any cap or tolerance."""
        return -(-thousandths(reading) // thousandths(self.target))

    def reported(self, reading: float) -> float:
        """Return what the scaler passes on, after its own caps."""
        if self.reading_limit is not None:
            reading = min(reading, self.reading_limit)
        if self.partitions is None:
            return reading
        if is_true(self.rule.metadata.get("ensureEvenDistributionOfPartitions")):
            need = min(self.plain_count(reading), self.partitions)
            counts = range(max(1, need), self.partitions + 1)
            return next(count for count in counts if self.partitions % count == 0) * self.target
        # Integer division, as in the scalers: a lag just over the cap asks for one more.
        if reading // self.target > self.partitions:
            return self.partitions * self.target
        return reading


@dataclass(frozen=True)
class Policy:
    minimum: int
    maximum: int
    polling_ms: int
    cooldown_ms: int
    triggers: Sequence[Trigger]
    is_job: bool = False
    never_idle: bool = False

    @property
    def floor(self) -> int:
        """Return the least that a running app has."""
        return max(1, self.minimum)

    @property
    def idle_count(self) -> int:
        """Return the count with nothing to do."""
        return self.floor if self.never_idle else min(self.minimum, self.maximum)


def is_capped_by_partitions(rule: Rule) -> bool:
    return rule.scaler.partitioned and (
        not is_true(rule.metadata.get("allowIdleConsumers"))
        or is_true(rule.metadata.get("limitToPartitionsWithLag"))
        or is_true(rule.metadata.get("ensureEvenDistributionOfPartitions"))
    )


def policy_of(
    definition: Definition,
    read: Sequence[Rule],
    partitions: int | None = None,
    room: int | None = None,
) -> Policy:
    """Return the policy, or refuse if something that the outcome depends on is not known.

    Only the rules in `read` may read more than zero. `room` is how many replicas the cores allow.
    """
    definition.require_sound()
    minimum, maximum = definition.require("minReplicas"), definition.require("maxReplicas")
    if room is not None:
        minimum, maximum = min(minimum, room), min(maximum, room)
    triggers = []
    for rule in definition.rules:
        target, activation = 1.0, 0.0
        if rule in read:
            # A cron rule reports its replica count as the reading, against a target of 1.
            if rule.scaler.kind != "schedule":
                target = definition.require_threshold(rule, "target")
            if minimum == 0 or definition.is_job:
                activation = definition.require_threshold(rule, "activation")
        if definition.is_job and rule.scaler.takes_traffic:
            activation = math.inf  # A job has no ingress.
        cap = partitions if is_capped_by_partitions(rule) else None
        triggers.append(Trigger(rule, target, activation, cap, _reading_limit(rule)))
    # The polling interval has no effect on HTTP and TCP rules (scale-app.md).
    polled = any(not rule.scaler.takes_traffic for rule in definition.rules)
    polling = definition.require("pollingInterval") if polled else APP_DEFAULTS["pollingInterval"]
    cooldown = 0 if minimum or definition.is_job else definition.require("cooldownPeriod")
    return Policy(
        minimum=minimum,
        maximum=maximum,
        polling_ms=milliseconds(polling),
        cooldown_ms=milliseconds(cooldown),
        triggers=triggers,
        is_job=definition.is_job,
        never_idle=definition.never_idle,
    )


def is_capped_by_room(policy: Policy, definition: Definition) -> bool:
    return policy.maximum < definition.require("maxReplicas")


def _reading_limit(rule: Rule) -> int | None:
    if rule.scaler.reading_limit is None:
        return None
    key, default = rule.scaler.reading_limit
    text = rule.metadata.get(key, "")
    return int(text) if text.isdecimal() else default
