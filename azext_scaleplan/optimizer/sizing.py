"""How many replicas a load with no time target needs, by arithmetic."""

from dataclasses import dataclass

from ..autoscaler.policy import traffic_reading
from ..definition import prose
from ..definition.model import Definition, Rule
from ..definition.units import round_up
from ..simulation.inputs import Goals, Load, Worker

# A maximum that is raised for a stream leaves replicas this busy, so that a backlog can shrink.
PLANNED_BUSY_SHARE = 0.8
# An HTTP or TCP target is this share of what a replica can carry. The rest covers the 10%
# tolerance and the growth in load while a new replica starts.
CARRIED_SHARE = 0.7


@dataclass(frozen=True)
class Need:
    least: int
    # What to raise the maximum to.
    ample: int
    # A clause in the user's numbers.
    reason: str


def traffic_capacity(rule: Rule, concurrency: int, seconds: float | None) -> float:
    """What the rule reads of a full replica: the rate or the number in progress."""
    if seconds is None or rule.scaler.kind != "http":
        return concurrency
    return traffic_reading(concurrency / seconds, concurrency)


@dataclass(frozen=True)
class Sizing:
    rule_index: int
    load: Load
    worker: Worker
    goals: Goals

    def rule(self, definition: Definition) -> Rule:
        return definition.rules[self.rule_index]

    def needs(self, definition: Definition) -> list[Need]:
        return [need for need in (self._stream(definition), self._in_flight()) if need]

    def _stream(self, definition: Definition) -> Need | None:
        rate, rule = self.load.arrival_rate or self.load.request_rate, self.rule(definition)
        if not rate:
            return None
        batch = self.worker.require_concurrency("Sizing for a load") * definition.parallelism
        seconds = self.worker.require_processing_seconds("Sizing for a load")
        noun = "requests" if rule.scaler.takes_traffic else "messages"
        at_a_time = "one" if batch == 1 else f"{batch:,}"
        reason = (
            f"{prose.rate(rate, noun)} at {prose.duration(seconds)} each, {at_a_time} at a time,"
        )
        if definition.is_job:
            # Its place is filled at the first poll after it ends.
            polling = definition.require("pollingInterval")
            seconds = round_up((self.worker.startup + seconds) / polling) * polling
            reason += f" with an execution's place taken for {prose.duration(seconds)},"
        busy = rate * seconds / batch
        least = max(1, round_up(busy))
        reason += f" need at least {prose.counted(least, definition.unit)}"
        ample = max(least, round_up(busy / PLANNED_BUSY_SHARE))
        if rule.scaler.takes_traffic and rule.target:
            ample = max(ample, round_up(traffic_reading(rate, rate * seconds) / rule.target))
        return Need(least, ample, reason)

    def _in_flight(self) -> Need | None:
        load = self.load
        count = load.concurrent_requests or load.connections
        if not count:
            return None
        concurrency = self.worker.require_concurrency("Sizing for a load")
        least = round_up(count / concurrency)
        amount = prose.counted(count, "requests" if load.concurrent_requests else "connections")
        reason = (
            f"{amount} at once, {concurrency:,} a replica, need at least "
            f"{prose.counted(least, 'replicas')}"
        )
        return Need(least, round_up(count / concurrency / CARRIED_SHARE), reason)
