"""How many replicas a stated load needs."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..autoscaler.app import SYNC_SECONDS
from ..autoscaler.policy import Policy, policy_of, traffic_reading
from ..definition import prose
from ..definition.arm import MOST_REPLICAS
from ..definition.model import Definition, Rule
from ..definition.units import round_up
from ..simulation.backlog import Backlog
from ..simulation.inputs import Goals, Load, Worker
from ..simulation.queueing import replicas_for_wait

# A maximum that is raised for a stream leaves replicas this busy, so that a backlog can shrink.
PLANNED_BUSY_SHARE = 0.8
# An HTTP or TCP target is this share of what a replica can carry. The rest covers the 10%
# tolerance and the growth in load while a new replica starts.
CARRIED_SHARE = 0.7
_DAY_SECONDS = 86400


@dataclass(frozen=True)
class Need:
    # None if no count is enough.
    least: int | None
    # What to raise the maximum to.
    ample: int | None
    # A clause in the user's numbers.
    reason: str


def largest(low: int, high: int, holds: Callable[[int], bool]) -> int | None:
    """The largest value in low..high that holds, given that all below it do."""
    count = bisect_left(range(low, high + 1), True, key=lambda value: not holds(value))
    return low + count - 1 if count else None


@dataclass(frozen=True)
class Sizing:
    rule_index: int
    load: Load
    worker: Worker
    goals: Goals

    def rule(self, definition: Definition) -> Rule:
        return definition.rules[self.rule_index]

    @property
    def deadline(self) -> float | None:
        """For a backlog or burst."""
        goals = self.goals
        return goals.max_wait if goals.drain_within is None else goals.drain_within

    @property
    def pile(self) -> int:
        """The largest backlog stated. Bursts that come within the deadline count as one."""
        bursts, window = self.load.bursts, self.deadline or 0
        piles = (
            sum(
                later.messages
                for later in bursts
                if (later.second_of_day - burst.second_of_day) % _DAY_SECONDS <= window
            )
            for burst in bursts
        )
        return max([sum(self.load.queue_depths), *piles])

    def needs(self, definition: Definition) -> list[Need]:
        needs = [self._stream(definition), self._in_flight(), self._backlog(definition)]
        return [need for need in needs if need]

    def warm_count(self, definition: Definition) -> int:
        """Replicas that must be running already, because one added for a backlog comes too late."""
        wait, rule = self.goals.max_wait, self.rule(definition)
        if definition.is_job or wait is None or wait >= SYNC_SECONDS + self.worker.startup:
            return 0
        need = self._stream(definition)
        if need is None or need.least is None:
            return 0
        asked = round_up(self._steady_reading(rule) / definition.require_threshold(rule, "target"))
        return need.least if need.least > asked else 0

    def _steady_reading(self, rule: Rule) -> float:
        """What the rule reads of the stream while nothing waits."""
        rate = self.load.arrival_rate or self.load.request_rate or 0
        in_flight = rate * (self.worker.processing_seconds or 0)
        if rule.scaler.takes_traffic:
            return traffic_reading(rate, in_flight)
        return 0 if rule.scaler.counts_in_flight is False else in_flight

    def clears_pile(self, definition: Definition, maximum: int) -> bool:
        if not self.pile or self.deadline is None:
            return True
        backlog, policy = self._backlog_of(definition), self._policy(definition, maximum)
        if self.goals.drain_within is None:
            first = round_up(self.pile * self.goals.percentile / 100)
            return backlog.seconds_until_started(policy, first, self.deadline) is not None
        limit = self.deadline - backlog.processing_seconds
        return backlog.seconds_until_started(policy, None, limit) is not None

    def _policy(self, definition: Definition, maximum: int) -> Policy:
        # A draft's minimum may be above its maximum for a while; all else was found sound.
        minimum = min(definition.require("minReplicas"), maximum)
        trial = replace(definition.assuming(minReplicas=minimum, maxReplicas=maximum), findings=())
        return policy_of(trial, [self.rule(definition)])

    def _backlog_of(self, definition: Definition) -> Backlog:
        return Backlog(
            self.rule_index,
            self.pile,
            self.load.arrival_rate or 0,
            self.worker.require_concurrency("Sizing for a load") * definition.parallelism,
            self.worker.require_processing_seconds("Sizing for a load"),
            self.worker.startup,
        )

    def _stream(self, definition: Definition) -> Need | None:
        rate, rule = self.load.arrival_rate or self.load.request_rate, self.rule(definition)
        if not rate:
            return None
        work = self._backlog_of(definition)
        seconds = work.processing_seconds
        noun = "requests" if rule.scaler.takes_traffic else "messages"
        at_a_time = "one" if work.batch == 1 else f"{work.batch:,}"
        reason = (
            f"{prose.rate(rate, noun)} at {prose.duration(seconds)} each, {at_a_time} at a time,"
        )
        wait = self.goals.max_wait
        if definition.is_job:
            policy = self._policy(definition, MOST_REPLICAS)
            seconds = work.job_cycle_seconds(policy)
            reason += f" with an execution's place taken for {prose.duration(seconds)},"
            wait = wait and max(0, wait - work.startup_seconds - policy.polling_ms / 1000)
        busy = rate * seconds / work.batch
        least = max(1, round_up(busy))
        reason += f" need at least {prose.counted(least, definition.unit)}"
        if wait is not None and least <= MOST_REPLICAS:
            late = 1 - self.goals.percentile / 100
            in_time = replicas_for_wait(
                rate * seconds, work.batch, wait / seconds, late, 2 * MOST_REPLICAS
            )
            if in_time and in_time > least:
                least, reason = in_time, f"{reason}, and {in_time:,} to meet the wait target"
        ample = max(least, round_up(busy / PLANNED_BUSY_SHARE))
        if rule.scaler.takes_traffic and rule.target:
            ample = max(ample, round_up(self._steady_reading(rule) / rule.target))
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

    def _backlog(self, definition: Definition) -> Need | None:
        if not self.pile or self.deadline is None:
            return None
        too_few = (
            largest(1, MOST_REPLICAS, lambda count: not self.clears_pile(definition, count)) or 0
        )
        messages, deadline = prose.counted(self.pile, "messages"), prose.duration(self.deadline)
        task = f"clearing {messages} within {deadline}"
        if self.goals.drain_within is None:
            task = (
                f"starting {prose.number(self.goals.percentile)}% of {messages} within {deadline}"
            )
        if too_few < MOST_REPLICAS:
            count = prose.counted(too_few + 1, definition.unit)
            return Need(too_few + 1, too_few + 1, f"{task} needs {count}, start-up included")
        activation = self.rule(definition).activation or 0
        cause = (
            "waking, ramping up and starting take too much of it; a higher --min-replicas "
            "starts sooner"
        )
        if activation and not self.load.arrival_rate and not definition.require("minReplicas"):
            cause = (
                f"the activation threshold of {prose.number(activation)} can leave messages waiting"
            )
        return Need(None, None, f"no maximum is enough for {task}: {cause}")
