"""Makes a scenario ready for the simulator."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from ..autoscaler.policy import CONNECTIONS_PER_REPLICA, policy_of
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import UsageError
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.units import round_up
from ..simulation.config import Schedule, SimulationConfig
from ..simulation.cost import MONTH_SECONDS, Tariff, Usage
from ..simulation.demand import Demand
from ..simulation.inputs import DAY_SECONDS, DEFAULT_REQUEST_TIMEOUT_SECONDS
from ..simulation.messages import MOST_EXACT, Messages, draw_messages, weight_for
from ..simulation.run import Run, simulate
from .blockers import failed_reads, stopping_errors
from .calendar import about_bursts, bursts_of, cron_readings, cron_rules, run_start, zone_of
from .ceilings import room_for
from .lifetimes import grace_seconds
from .pricing import about_prices, tariff_of
from .readings import Reading, about_readings, given_readings, second_reading
from .routing import split_load
from .scenario import Scenario
from .steady_state import readings_of
from .workload import about_demand, demand_of

MOST_MESSAGES = 10**12
MOST_JOB_MESSAGES = 5_000_000
# A run with more polls that find a change would take over ten seconds or so.
MOST_POLLS = 3_200_000
# Looping clients are all alike, so fewer of their requests need to be simulated one by one.
_MOST_EXACT_OF_CLIENTS = 600_000
_WARM_UP_SECONDS = 1200
# From this target up, held connections ask for at most half the replicas that there are.
_IGNORES_CONNECTIONS = 2 * CONNECTIONS_PER_REPLICA


@dataclass(frozen=True)
class PreparedScenario:
    definition: Definition
    scenario: Scenario
    # The rule that sees the messages, and what the others read.
    rule: Rule | None
    held: Mapping[str, Reading]
    demand: Demand
    since: datetime | None
    tariff: Tariff
    assumptions: Sequence[Assumption] = ()
    most_exact: float = MOST_EXACT
    # Those that keep rules from reading their source.
    errors: Sequence[Finding] = ()
    # What is slow to work out and the same for any settings.
    _schedules: dict[object, Schedule] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, definition: Definition, scenario: Scenario) -> "PreparedScenario":
        rule, load, others = split_load(definition, scenario.load, scenario.rule_name)
        held = given_readings(definition, others, None, scenario.rule_name)
        if rule and rule.key in held:
            raise second_reading(rule)
        scenario.require_worker()
        if (
            scenario.goals.max_throttled_percent is not None
            and not scenario.quotas.rate_limits.are_set
        ):
            raise UsageError("--max-throttled needs --tokens-per-minute or --requests-per-minute.")
        demand = demand_of(load, scenario.worker, scenario.quotas)
        start = run_start(definition, load, demand.span_seconds)
        since = start.time if start else None
        bursts = bursts_of(load, since, zone_of(definition, load), demand.span_seconds)
        demand = replace(demand, bursts=bursts, clients=0 if definition.is_job else demand.clients)
        _refuse_too_large(definition, demand)
        if scenario.goals.drain_within is not None and not demand.all_bursts:
            raise UsageError("--drain-within needs a backlog: give --queue-depth or --burst.")
        assumptions = [
            *about_readings(held),
            *about_demand(demand, load, scenario.worker, scenario.quotas),
            *about_bursts(definition, load),
            *(start.assumptions if start else ()),
            *about_prices(definition, scenario.pricing),
        ]
        tariff = tariff_of(definition, scenario.pricing)
        return cls(
            definition=definition,
            scenario=scenario,
            rule=rule,
            held=held,
            demand=demand,
            since=since,
            tariff=tariff.without_idle_rate if scenario.worker.gets_idle_rate is False else tariff,
            assumptions=assumptions,
            errors=stopping_errors(definition, scenario),
        )

    @property
    def failing(self) -> dict[str, Reading]:
        return failed_reads(self.definition, self.errors)

    @property
    def takes_traffic(self) -> bool:
        return self.rule is not None and self.rule.scaler.takes_traffic

    @property
    def may_hold_connections(self) -> bool:
        """Tell whether the high case of an HTTP or TCP rule can differ from the low one."""
        target = self.rule.target if self.rule else None
        return self.takes_traffic and (target or 0) < _IGNORES_CONNECTIONS

    def holding_connections(self, holds: bool) -> "PreparedScenario":
        """Return the high case of an HTTP or TCP rule, or the low one."""
        worker = replace(self.scenario.worker, holds_connections=holds)
        return replace(self, scenario=replace(self.scenario, worker=worker))

    @property
    def scheduled(self) -> list[Rule]:
        """Return the cron rules that are read from the calendar."""
        rules = cron_rules(self.definition) if self.since else []
        return [rule for rule in rules if rule.key not in {**self.held, **self.failing}]

    @property
    def read(self) -> list[Rule]:
        return [
            rule
            for rule in self.definition.rules
            if rule is self.rule or rule.key in self.held or rule in self.scheduled
        ]

    @property
    def noun(self) -> str:
        kind = self.rule.scaler.kind if self.rule else None
        return {"http": "requests", "tcp": "connections"}.get(str(kind), "messages")

    @property
    def burst_noun(self) -> str:
        bursts = self.demand.all_bursts
        return "slowest burst" if len(bursts) > 1 else "backlog" if self.demand.backlog else "burst"

    @property
    def description(self) -> str:
        demand, parts = self.demand, []
        if demand.backlog:
            parts.append(f"a backlog of {prose.counted(demand.backlog, self.noun)}")
        if demand.clients:
            clients = prose.counted(demand.clients, "clients")
            parts.append(f"{clients} for {prose.duration(demand.span_seconds)}")
        elif demand.rate:
            parts.append(
                f"{prose.rate(demand.rate, self.noun)} for {prose.duration(demand.span_seconds)}"
            )
        if demand.bursts:
            count = prose.counted(sum(burst.messages for burst in demand.bursts), self.noun)
            parts.append(f"{count} in {prose.counted(len(demand.bursts), 'bursts')}")
        if recorded := demand.recorded:
            column = f"column '{recorded.column}'" if recorded.column else "one for each row"
            zone = f"times in {recorded.zone}" if recorded.zone else "no dates"
            parts.append(
                f"{prose.counted(round(demand.recorded_messages, 3), self.noun)} over "
                f"{prose.duration(recorded.span_seconds)} from {recorded.source} ({column}, {zone})"
            )
        each = prose.duration(demand.processing_seconds)
        return prose.sentence(f"{prose.listing(parts or ['nothing'])}, at {each} each")

    @property
    def seed(self) -> int:
        return self.scenario.worker.seed or 0

    def config(self) -> SimulationConfig:
        definition, scenario, rule = self.definition, self.scenario, self.rule
        worker, quotas, rules = scenario.worker, scenario.quotas, list(definition.rules)
        room = room_for(definition, quotas, self.tariff)
        policy = policy_of(definition, self.read, quotas.partitions, room)
        traffic = self.takes_traffic
        concurrency = worker.concurrency or (round_up(rule.target or 1) if rule and traffic else 1)
        counts = worker.counts_in_flight
        if counts is None:
            counts = rule is None or rule.scaler.counts_in_flight is not False
        timeout = worker.request_timeout or DEFAULT_REQUEST_TIMEOUT_SECONDS
        return SimulationConfig(
            policy=policy,
            start=scenario.start,
            fed=rules.index(rule) if rule else None,
            held=readings_of(policy, scenario.start, {**self.held, **self.failing}),
            concurrency=concurrency,
            startup_seconds=worker.startup,
            grace_seconds=grace_seconds(definition, worker),
            schedules={
                rules.index(cron): self._schedule(cron, self.since)
                for cron in self.scheduled
                if self.since
            },
            parallelism=definition.parallelism,
            partitions=quotas.partitions if rule and rule.scaler.partitioned else None,
            counts_in_flight=counts,
            request_timeout=timeout if traffic else math.inf,
            # Nothing sends a request again, nor a message that the worker has deleted.
            redelivers=not traffic and worker.counts_in_flight is not False,
            holds_connections=bool(worker.holds_connections) and self.may_hold_connections,
            limits=quotas.rate_limits,
            calls_per_message=quotas.calls_per_message,
            limiter_offset_seconds=scenario.offset_seconds,
            seed=self.seed,
        )

    def _schedule(self, cron: Rule, since: datetime) -> Schedule:
        key = since, *cron.metadata.items()
        if key not in self._schedules:
            self._schedules[key] = Schedule(cron_readings(self.definition, cron, since))
        return self._schedules[key]

    def on(self, definition: Definition) -> "PreparedScenario":
        """Return the same scenario with other settings of the same rules."""
        rule = self.rule and definition.rules[list(self.definition.rules).index(self.rule)]
        # Settings can mend an error, such as an app that nothing wakes.
        errors = self.errors and stopping_errors(definition, self.scenario)
        return replace(self, definition=definition, rule=rule, errors=errors)

    @property
    def weight(self) -> int:
        if self.definition.is_job:
            return 1
        most = _MOST_EXACT_OF_CLIENTS if self.demand.clients else MOST_EXACT
        return weight_for(self.demand, min(most, self.most_exact))

    def messages(self) -> Messages:
        return draw_messages(self.demand, self.seed, self.weight)

    def run(self) -> Run:
        return simulate(self.config(), self.messages())

    def usage(self, run: Run) -> Usage:
        return Usage(run.billed, run.idle, 0, run.end_seconds, self._billed_requests(run))

    def monthly_usage(self, run: Run) -> Usage:
        """Return a month's usage, from a run of the typical load."""
        demand, span = self.demand, run.messages.span_seconds
        since, until = 0.0, span
        if demand.recorded:
            # What still waits at the end is paid for too, but no month has more than the maximum.
            until = max(span, run.last_finish)
            most = run.config.policy.maximum * run.config.parallelism
            span = max(span, run.billed.area(0, until) / most)
        elif not (demand.bursts or self.scheduled):
            since = min(_WARM_UP_SECONDS, span / 3)  # A steady stream starts only once.
        requests = self._billed_requests(run) * (1 - since / span)
        return Usage(run.billed, run.idle, since, until, requests, MONTH_SECONDS / (span - since))

    @property
    def bills_requests(self) -> bool:
        return self.noun == "requests" and not self.definition.resource.internal

    def _billed_requests(self, run: Run) -> float:
        return run.messages.total if self.bills_requests else 0


def _refuse_too_large(definition: Definition, demand: Demand) -> None:
    most, whose = (MOST_JOB_MESSAGES, " for a job") if definition.is_job else (MOST_MESSAGES, "")
    if demand.expected_messages > most:
        raise UsageError(
            f"The load is over the limit of {most:,} messages{whose}. Simulate a part of it."
        )
    if all(rule.scaler.takes_traffic for rule in definition.rules):
        return
    interval = definition.settings["pollingInterval"] or math.inf
    # Polls at which nothing has changed are skipped. A message changes the queue a few times.
    if min(demand.span_seconds / interval, 8 * demand.expected_messages) > MOST_POLLS:
        raise UsageError(
            f"With a polling interval of {prose.duration(interval)}, this load can be simulated "
            f"for at most {MOST_POLLS * interval // DAY_SECONDS:,} days. Simulate a part of it, "
            "or raise --polling-interval."
        )
