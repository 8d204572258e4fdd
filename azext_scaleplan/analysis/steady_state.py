"""Where one reading, held constant, takes the replica count, and what stops it there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..autoscaler.app import TOLERANCE_PERCENT
from ..autoscaler.job import leading_trigger
from ..autoscaler.policy import (
    CONNECTION_HELD_SECONDS,
    Policy,
    Readings,
    Trigger,
    held_connections,
    is_capped_by_room,
)
from ..autoscaler.replay import Signal, Start, held, replay
from ..autoscaler.steps import NEVER, Step
from ..definition import prose
from ..definition.model import Definition
from ..definition.units import tidy
from .readings import Reading

IF_CONNECTIONS_COUNT = "If idle connections count, as seen on Azure"


def total(trigger: Trigger, value: float | None, replicas: int) -> float | None:
    """Return the reading of all replicas together. An average is that of the starting count."""
    if value is None or not trigger.rule.scaler.per_replica:
        return value
    return tidy(value * max(1, replicas))


def readings_of(policy: Policy, start: Start, given: Mapping[str, Reading]) -> Readings:
    return tuple(
        total(trigger, given.get(trigger.rule.key, Reading(0)).value, start.count(policy))
        for trigger in policy.triggers
    )


def held_memory_peak(
    policy: Policy, start: Start, signal: Signal, end_ms: int = NEVER
) -> int | None:
    """Return the peak if each replica holds its memory, or None if no memory rule reads any."""
    rules = [index for index, it in enumerate(policy.triggers) if it.rule.type == "memory"]
    first = max(1, start.count(policy))
    if policy.is_job or not any(signal(0, first)[0][index] for index in rules):
        return None

    def per_replica(now: int, replicas: int) -> tuple[Readings, int]:
        readings, until = signal(now, replicas)
        totals = (
            value * max(1, replicas) / first if value and index in rules else value
            for index, value in enumerate(readings)
        )
        return tuple(totals), until

    return max(step.replicas for step in replay(policy, start, per_replica, end_ms))


def memory_range(held_peak: int | None, peak: int) -> list[str]:
    """Return a sentence if memory that each replica holds takes the count higher."""
    if held_peak is None or held_peak <= peak:
        return []
    return [
        f"If each replica holds that much memory whatever its load, it climbs to {held_peak:,}."
    ]


def held_connections_peak(steady: "SteadyState", start: Start, request_rate: float) -> int:
    """Return the peak if HTTP rules count the connections that this rate holds open."""
    policy, recent = steady.policy, request_rate * CONNECTION_HELD_SECONDS

    def with_connections(_now: int, replicas: int) -> tuple[Readings, int]:
        readings = (
            max(value, held_connections(recent, replicas))
            if value and trigger.rule.scaler.kind == "http"
            else value
            for trigger, value in zip(policy.triggers, steady.readings, strict=True)
        )
        return tuple(readings), NEVER

    return max(step.replicas for step in replay(policy, start, with_connections))


@dataclass(frozen=True)
class SteadyState:
    definition: Definition
    policy: Policy
    given: Mapping[str, Reading]
    readings: Readings
    steps: list[Step]

    @classmethod
    def of(
        cls, definition: Definition, policy: Policy, start: Start, given: Mapping[str, Reading]
    ) -> "SteadyState":
        readings = readings_of(policy, start, given)
        return cls(definition, policy, given, readings, replay(policy, start, held(readings)))

    @property
    def replicas(self) -> int:
        return self.steps[-1].replicas

    @property
    def leader(self) -> tuple[Trigger, float] | None:
        """Return the rule that decides, and its reading."""
        pairs = [
            (trigger, reading)
            for trigger, reading in zip(self.policy.triggers, self.readings, strict=True)
            if reading is not None and trigger.rule.key in self.given
        ]
        if self.policy.is_job and (leader := leading_trigger(self.policy, self.readings)[0]):
            return next(pair for pair in pairs if pair[0] is leader)
        if self.replicas == 0:
            pairs = [pair for pair in pairs if pair[0].rule.scaler.wakes != "never"] or pairs
        return max(
            pairs, key=lambda pair: pair[0].plain_count(pair[0].reported(pair[1])), default=None
        )

    @property
    def limited_by(self) -> str:
        policy, count = self.policy, self.replicas
        if self.leader is None:
            return "rule"
        trigger, reading = self.leader
        plain, reported = (
            trigger.plain_count(value) for value in (reading, trigger.reported(reading))
        )
        asleep = not trigger.is_active(reading) if policy.is_job else count == 0
        if asleep and reading > 0:
            return "activation"
        standing = policy.idle_count if policy.is_job else 0
        if reported + standing > count >= policy.maximum:
            return "cores" if is_capped_by_room(policy, self.definition) else "maxReplicas"
        if plain < count == policy.idle_count:
            return "minReplicas"
        if trigger.partitions is not None and reported != plain:
            return "partitions"
        return (
            "rule" if policy.is_job or count == reported or None in self.readings else "tolerance"
        )

    def may_run_more(self, replicas: int) -> bool:
        """Tell whether a rule that was given no reading could raise this count."""
        return len(self.given) < len(self.definition.rules) and replicas < self.policy.maximum

    def seconds_to_capacity(self, steps: Sequence[Step], startup_seconds: float) -> float | None:
        """Return when the last replica of the steps' peak has started, or None if none wakes."""
        peak = max(steps, key=lambda step: step.replicas)
        if peak.replicas == 0 and self.limited_by == "activation":
            return None
        return 0 if peak is steps[0] else tidy(peak.ms / 1000 + startup_seconds)

    def sentence(self) -> str:
        """Return the count and why, such as "With 600 messages, worker runs 30 replicas: ..."."""
        definition = self.definition
        at_least = "at least " if self.may_run_more(self.replicas) else ""
        name = definition.resource.mention
        runs = f"{name} runs {at_least}{prose.counted(self.replicas, definition.unit)}"
        if definition.is_job and definition.parallelism > 1:
            runs += f" ({prose.counted(self.replicas * definition.parallelism, 'replicas')})"
        if self.leader is None:
            return f"With every read failing, {runs}: KEDA leaves the count as it is."
        trigger, reading = self.leader
        return f"{self._condition(trigger)}, {runs}: {self._cause(trigger, reading)}."

    def _condition(self, trigger: Trigger) -> str:
        rule = trigger.rule
        value = self.given[rule.key].value or 0
        if rule.scaler.kind == "schedule":
            return f"{'Inside' if value else 'Outside'} the window of {rule.label}"
        if rule.scaler.per_replica:
            replicas = prose.counted(max(1, self.steps[0].replicas), "replicas")
            return f"With {rule.type} at {rule.amount(value)} on {replicas}"
        return f"With {rule.amount(value)}{self.given[rule.key].qualifier}"

    def _cause(self, trigger: Trigger, reading: float) -> str:
        rule, limit, count = trigger.rule, self.limited_by, self.replicas
        asks = f"{rule.label} asks for {trigger.plain_count(reading):,}"
        if limit == "activation":
            if rule.scaler.wakes == "never" or trigger.activation == float("inf"):
                return f"a {rule.type} rule neither starts it nor keeps it running"
            threshold = prose.number(trigger.activation)
            return f"that is not over the activation threshold of {threshold}"
        if limit != "rule":
            return (
                f"{asks}, but "
                + {
                    "maxReplicas": f"the maximum is {self.policy.maximum:,}",
                    "cores": f"the core quota allows {self.policy.maximum:,}",
                    "minReplicas": f"the minimum is {count:,}"
                    if self.policy.minimum
                    else "it keeps 1",
                    "partitions": f"the partition count is {trigger.partitions}",
                    "tolerance": (
                        f"a difference within the {TOLERANCE_PERCENT}% tolerance changes nothing"
                    ),
                }[limit]
            )
        if self.policy.is_job and len(self.steps) == 1 and count > self.policy.idle_count:
            return f"{asks}, and running executions count against that, so none starts"
        if self.policy.is_job and self.policy.idle_count:
            return f"{asks} on top of the minimum of {self.policy.idle_count:,}"
        if None in self.readings and count != trigger.plain_count(reading):
            return f"{asks}, but a failing rule keeps it from shrinking"
        if count != trigger.plain_count(reading):
            return f"{rule.label} stops counting at {trigger.reading_limit:,}"
        if rule.scaler.kind == "schedule" or not reading:
            return asks
        if rule.scaler.per_replica:
            return f"that brings the average to {rule.amount(trigger.target)} or under"
        estimate = " (an estimate)" if rule.scaler.takes_traffic else ""
        if trigger.target == 1:
            return f"one for each{estimate}"
        return f"one for every {prose.number(trigger.target)}, rounded up{estimate}"
