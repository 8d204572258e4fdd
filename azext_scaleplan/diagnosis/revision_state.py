"""What one revision's rules read now, and the count that the autoscaler makes of that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from ..analysis.calendar import cron_readings
from ..analysis.readings import Reading, rule_reading
from ..analysis.steady_state import SteadyState
from ..autoscaler.policy import policy_of
from ..autoscaler.replay import Start
from ..definition.assumptions import Assumption
from ..definition.errors import PlanError
from ..definition.model import Definition, Rule
from ..definition.observed import Revision, SourceObservation
from ..simulation.inputs import Load

_MEMORY_AS_MONITORED = Assumption(
    "memory-as-monitored",
    "The scaler sees the memory that Azure Monitor does; a cache can add to that.",
)


@dataclass(frozen=True)
class RevisionState:
    revision: Revision
    # By rule key, for the rules whose reading is known, or is known to fail.
    readings: Mapping[str, Reading]
    partitions: int | None
    # None if the definition is one that nothing can be predicted from.
    steady: SteadyState | None

    @classmethod
    def of(cls, revision: Revision, now: datetime, partitions: int | None) -> "RevisionState":
        definition, readings = revision.definition, {}
        for rule in definition.rules:
            try:
                if reading := _reading(revision, rule, now):
                    readings[rule.key] = reading
            except PlanError:
                continue  # The findings say what is wrong with the rule.
        counts = {e.partitions for seen in revision.seen.values() for e in seen.entities or ()}
        capped = [rule for rule in definition.rules if rule.scaler.partitioned]
        if partitions is None and len(capped) == 1:
            partitions = max(filter(None, counts), default=None)
        try:
            read = [rule for rule in definition.rules if rule.key in readings]
            policy = policy_of(definition, read, partitions)
        except PlanError:
            return cls(revision, readings, partitions, None)
        start = Start(revision.replicas)
        state = cls(
            revision, readings, partitions, SteadyState.of(definition, policy, start, readings)
        )
        # A count that is frozen is wherever it was.
        return replace(state, steady=None) if state.fails and start.replicas is None else state

    @property
    def definition(self) -> Definition:
        return self.revision.definition

    @property
    def fails(self) -> bool:
        return any(reading.value is None for reading in self.readings.values())

    @property
    def at_least(self) -> int | None:
        """Return what the rules that could be read ask for."""
        return self.steady.replicas if self.steady else None

    @property
    def expected(self) -> int | None:
        """Return the count, if every rule could be read or no other could change it."""
        definition, steady = self.definition, self.steady
        if steady is None:
            return None
        hidden = definition.resource.is_function_app and not definition.rules
        all_read = len(self.readings) == len(definition.rules) and not hidden
        return steady.replicas if all_read or steady.replicas == steady.policy.maximum else None

    @property
    def is_estimate(self) -> bool:
        """Return whether a reading that bears on the count is from metrics, which lag."""
        lagging = [r for r in self.definition.rules if r.scaler.kind in ("http", "utilization")]
        leader = self.steady.leader if self.steady else None
        if self.is_short:
            return leader is not None and leader[0].rule in lagging
        return any(rule.key in self.readings for rule in lagging)

    @property
    def is_short(self) -> bool:
        actual, least = self.revision.replicas, self.at_least
        return actual is not None and least is not None and actual < least

    @property
    def is_over(self) -> bool:
        actual, expected = self.revision.replicas, self.expected
        return actual is not None and expected is not None and actual > expected

    def asks(self, rule: Rule) -> int | None:
        """Return the rule's reading over its target, rounded up."""
        if not self.steady or rule.key not in self.readings:
            return None
        index = list(self.definition.rules).index(rule)
        reading = self.steady.readings[index]
        return None if reading is None else self.steady.policy.triggers[index].plain_count(reading)


def is_failing(seen: SourceObservation) -> bool:
    """Return whether KEDA's read certainly fails."""
    place = seen.place
    if place is None or not place.certain:
        return False
    return seen.local_auth_disabled or (seen.entities == [] and not place.is_pattern)


def _reading(revision: Revision, rule: Rule, now: datetime) -> Reading | None:
    definition, seen = revision.definition, revision.seen[rule.key]
    if is_failing(seen):
        return Reading(None)
    if rule.scaler.kind == "schedule":
        return Reading(next(cron_readings(definition, rule, now))[1])
    if depths := seen.depths:
        return rule_reading(rule, Load(queue_depths=depths), None)
    if rule.scaler.kind == "http" and seen.arrival_rate is not None:
        load = Load(request_rate=round(seen.arrival_rate, 3))
        return rule_reading(rule, load, seen.response_seconds or 1)
    full = definition.full_use(rule)
    if seen.percent is None or full is None or revision.replicas is None:
        return None
    assumptions = [_MEMORY_AS_MONITORED] if rule.type == "memory" else []
    return Reading(round(seen.percent, 1) * full / 100, assumptions=assumptions)
