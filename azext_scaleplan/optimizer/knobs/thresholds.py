"""The target and the activation threshold of the tuned rule."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...analysis.prepared import PreparedScenario
from ...definition import prose
from ...definition.model import Definition
from ...definition.units import round_down, round_up, tidy
from ...simulation.inputs import DAY_SECONDS
from ...simulation.queueing import arrivals_to_count_on
from .. import schedules
from ..proposal import LeftWaiting, Reason
from ..samples import deadline_of, longest_message_seconds
from ..settings import USUAL_FACTOR, Settings
from .knob import ROUND_NUMBERS, NumberKnob
from .timers import Cooldown


class RuleTarget(NumberKnob):
    """The descent finds the best target for each value of the others, so it has no candidates."""

    name = "target"
    # The autoscaler's tolerance lets a reading stay 10% above what the replicas are meant for.
    _MOST_OF_CAPACITY = 0.9
    # Each takes runs to price, and neighbours differ little.
    _MOST_WITH_SLACK = 6

    def value(self, settings: Settings) -> float:
        return settings.target

    def with_value(self, settings: Settings, value: float) -> Settings:
        return replace(settings, target=value)

    def options(self) -> list[float]:
        if not self.tuning.may_change(self.name):
            return []
        lowest = self.tuning.least_quiet_target(1)
        highest = max(lowest, min(map(self._highest, self.loads)))
        if self.tuning.present_target_passes:
            highest = max(highest, self.now)
        targets = sorted({it for it in (*ROUND_NUMBERS, self.now) if lowest <= it <= highest})
        while targets and self.tuning.adds_warning(
            self.tuning.with_setting(self.tuning.definition, self.name, targets[-1])
        ):
            targets.pop()
        return targets

    def with_more_slack(self, settings: Settings) -> list[float]:
        """Return the lower targets that would be preferred at about the same cost, rising."""
        # Below the present target, a lower one is a larger change for what is already met.
        lowest = self.now if self.now < settings.target else settings.target / 2
        if self.loads[0].takes_traffic:
            lowest = max(lowest, self.tuning.STABLE_TRAFFIC_TARGET)
        lower = [it for it in self.values if lowest <= it < settings.target]
        return lower[:: 1 + len(lower) // self._MOST_WITH_SLACK]

    def _highest(self, load: PreparedScenario) -> float:
        """Return the target at which the queue that adds a replica is itself too long a wait.

        A higher one can pass a load that the minimum carries, but no larger load (Little's law).
        """
        config, seconds = load.config(), load.demand.processing_seconds
        if config.takes_traffic:
            capacity = self.tuning.traffic_capacity(config.concurrency, seconds)
            return max(self.tuning.STABLE_TRAFFIC_TARGET, capacity * self._MOST_OF_CAPACITY)
        if config.policy.is_job:
            seconds += config.startup_seconds
        rounds = deadline_of(load) / seconds / USUAL_FACTOR + (1 if config.counts_in_flight else 0)
        return round_down(config.concurrency * config.parallelism * rounds)

    def meaning(self, settings: Settings) -> str:
        load = max(self.loads, key=lambda it: it.demand.processing_seconds)
        config, seconds = load.config(), load.demand.processing_seconds
        width = config.concurrency * config.parallelism
        if config.policy.is_job:
            return f"an execution takes {prose.counted(width, load.noun)} at once"
        if config.takes_traffic:
            capacity = self.tuning.traffic_capacity(width, seconds)
            if settings.target > capacity:
                return "a lower target can feed on itself"
            pace = "a second" if capacity > width else "at once"
            return f"a replica serves about {prose.counted(round(capacity), load.noun)} {pace}"
        waiting = settings.target - (width if config.counts_in_flight else 0)
        if waiting <= 0:
            return f"replicas are added before {load.noun} have to wait"
        return (
            f"replicas are added once the wait is about {prose.duration(waiting * seconds / width)}"
        )


class Activation(NumberKnob):
    """The threshold comes with a sweep: a cron rule that wakes the app for what is under it."""

    name = "activation"

    def value(self, settings: Settings) -> float:
        return settings.activation

    def with_value(self, settings: Settings, value: float) -> Settings:
        sweep = self._sweep_in_time(settings) if value else 0
        return replace(
            settings, activation=value, sweep_minutes=sweep or self.present.sweep_minutes
        )

    def copy(self, source: Settings, into: Settings) -> Settings:
        return replace(into, activation=source.activation, sweep_minutes=source.sweep_minutes)

    def options(self) -> list[float]:
        rule = self.tuning.rule
        if not rule or rule.scaler.takes_traffic or self.tuning.definition.never_idle:
            return []
        # Any backlog or burst has to wake the app.
        bursts = [burst.messages for load in self.loads for burst in load.demand.all_bursts]
        return sorted({it for it in (*ROUND_NUMBERS, self.now) if it < min(bursts, default=10**6)})

    def candidates(self, settings: Settings) -> Iterator[Settings]:
        if not self.sleeps(settings):
            return
        cooldowns = Cooldown(self.tuning, self.loads, self.present).values
        longest_message = max(map(longest_message_seconds, self.loads))
        for cooldown in [it for it in cooldowns if it > longest_message or len(cooldowns) == 1][:3]:
            trial = replace(settings, cooldown_seconds=int(cooldown))
            if safe := [it for it in self.values if it <= self._highest(trial)][1:]:
                for value in dict.fromkeys((safe[-1], safe[len(safe) // 2])):
                    yield self.with_value(trial, value)

    def plainer(self, settings: Settings) -> Iterable[Settings]:
        return [self.copy(self.present, settings), *self.each(settings, [0])]

    def _highest(self, settings: Settings) -> float:
        """Return the highest threshold that leaves no message waiting too long."""
        if self.tuning.permissions.flags_only:
            return min(self._fills_in_time(load, settings) for load in self.loads)
        if not self._sweep_in_time(settings):
            return 0
        return min(self._cleared_by_a_sweep(load, settings) for load in self.loads)

    def _spare_seconds(self, load: PreparedScenario, settings: Settings) -> float:
        startup = USUAL_FACTOR * load.scenario.worker.startup
        return max(0, deadline_of(load) - settings.polling_seconds - startup)

    def _sweep_in_time(self, settings: Settings) -> int:
        """Return the longest period at which a sweep comes in time for any message, or zero."""
        if self.tuning.permissions.flags_only:
            return 0
        spare = min(self._spare_seconds(load, settings) for load in self.loads)
        periods = (it for it in schedules.SWEEP_MINUTES if 2 * settings.polling_seconds < it * 60)
        return max((minutes for minutes in periods if minutes * 60 <= spare), default=0)

    def _cleared_by_a_sweep(self, load: PreparedScenario, settings: Settings) -> float:
        config = load.config()
        width = config.concurrency * config.parallelism
        if config.policy.is_job:
            return width  # The cron rule starts one execution.
        working = min(settings.cooldown_seconds, deadline_of(load) / 2) - config.startup_seconds
        return width * max(1, working / (USUAL_FACTOR * load.demand.processing_seconds))

    def _fills_in_time(self, load: PreparedScenario, settings: Settings) -> float:
        """Return how many messages come in time to wake the app, at half the quietest rate."""
        demand, goals = load.demand, load.scenario.goals
        rate = min(demand.rates(min(3600, demand.span_seconds / 6) or 1)) * demand.growth / 2
        confidence = max(95, goals.percentile) / 100
        in_time = arrivals_to_count_on(rate * self._spare_seconds(load, settings), confidence)
        # What is under the threshold when the load ends is never done, and counts as late.
        in_a_day = rate * min(demand.span_seconds, DAY_SECONDS)
        return min(in_time, in_a_day * (1 - goals.percentile / 100))

    def apply(self, definition: Definition, settings: Settings) -> Definition:
        if settings.activation != self.now:
            definition = super().apply(definition, settings)
        if settings.sweep_minutes == self.present.sweep_minutes:
            return definition
        zone = schedules.zone_name(self.loads[0])
        return schedules.with_sweep(definition, settings.sweep_minutes, zone)

    def meaning(self, settings: Settings) -> str:
        if not settings.activation:
            return f"any message wakes {self.subject}"
        count = prose.counted(settings.activation, "messages")
        return f"up to {count} gather while {self.subject} is at zero"

    def explain(self, settings: Settings) -> list[Reason]:
        reasons = super().explain(settings) if settings.activation != self.now else []
        if settings.sweep_minutes != self.present.sweep_minutes:
            period = prose.duration(settings.sweep_minutes * 60)
            text = f"it wakes {self.subject} every {period} for the messages under the threshold"
            name = schedules.sweep_of(self.tuning.definition)[0]
            reasons.append(Reason("rule", text, cron_rule=name))
        return reasons

    def left_waiting(self, settings: Settings) -> LeftWaiting | None:
        rule = self.tuning.rule
        if not (rule and settings.activation and self.sleeps(settings)):
            return None
        seconds, until = None, "until more come"
        if settings.sweep_minutes:
            slowest = max(self._seconds_to_start_all(load, settings) for load in self.loads)
            seconds = tidy(round_up(settings.sweep_minutes * 60 + slowest))
            until = f"for up to {prose.duration(seconds)}"
        amount = rule.amount(settings.activation)
        message = f"If arrivals stop, {amount} can be left waiting {until}."
        return LeftWaiting(tidy(settings.activation), seconds, message)

    def _seconds_to_start_all(self, load: PreparedScenario, settings: Settings) -> float:
        config, demand = load.config(), load.demand
        rounds = round_up(settings.activation / (config.concurrency * config.parallelism)) - 1
        working = demand.processing_seconds * (rounds + 2 * demand.spread * math.sqrt(rounds))
        return settings.polling_seconds + config.startup_seconds + working
