"""A question made ready for the simulator."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from ..autoscaler.policy import policy_of
from ..definition.errors import UsageError
from ..definition.model import Definition, Rule
from ..definition.units import round_up
from ..simulation.cost import MONTH_SECONDS, Tariff, Usage
from ..simulation.demand import Demand
from ..simulation.inputs import DAY_SECONDS, DEFAULT_REQUEST_TIMEOUT_SECONDS
from ..simulation.messages import Messages, draw_messages, weight_for
from ..simulation.rig import Rig, Schedule
from ..simulation.run import Run, simulate
from .bills import tariff_of
from .ceilings import room_for
from .clock import piles_of, run_start, zone_of
from .lifetimes import grace_seconds
from .question import Question
from .readings import Reading, given_readings
from .result import Assumptions
from .routing import split_load
from .schedule import A_MONDAY, cron_readings, cron_rules, cron_windows
from .settling import readings_of
from .workload import DEFAULT_DURATION_SECONDS, demand_of

MOST_MESSAGES = 10**12
MOST_JOB_MESSAGES = 5_000_000
# A monthly figure rests on at least this many messages of a stream, or on 30 days.
_TYPICAL_MESSAGES = 2000
_WARM_UP_SECONDS = 1200
_SHORTEST_RECURRING_SECONDS = 300


@dataclass(frozen=True)
class Experiment:
    definition: Definition
    question: Question
    # The rule that sees the messages, and what the others read.
    rule: Rule | None
    held: Mapping[str, Reading]
    demand: Demand
    since: datetime | None
    tariff: Tariff

    @classmethod
    def of(
        cls, definition: Definition, question: Question, assumptions: Assumptions
    ) -> "Experiment":
        rule, load, others = split_load(definition, question.load, question.rule_name)
        held = given_readings(definition, others, None, question.rule_name, assumptions)
        if rule and rule.key in held:
            raise UsageError(f"--metric gives {rule.label} a second reading. Give one.")
        demand = demand_of(load, question.worker, question.quotas, assumptions)
        since = run_start(definition, load, demand.span_seconds, assumptions)
        bursts = piles_of(load.bursts, since, zone_of(definition, load), demand.span_seconds)
        demand = replace(demand, bursts=bursts)
        most = MOST_JOB_MESSAGES if definition.is_job else MOST_MESSAGES
        if demand.expected_messages > most:
            raise UsageError(
                f"The load is over the limit of {most:,} messages"
                f"{' for a job' * definition.is_job}. Simulate a shorter part of it."
            )
        if question.goals.drain_within is not None and not demand.piles:
            raise UsageError("--drain-within needs a backlog: give --queue-depth or --burst.")
        tariff = tariff_of(definition, question.pricing, assumptions)
        return cls(definition, question, rule, held, demand, since, tariff)

    @property
    def scheduled(self) -> list[Rule]:
        """The cron rules that are read from the calendar."""
        rules = cron_rules(self.definition) if self.since else []
        return [rule for rule in rules if rule.key not in self.held]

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
    def pile_noun(self) -> str:
        piles = self.demand.piles
        return "slowest burst" if len(piles) > 1 else "backlog" if self.demand.backlog else "burst"

    @property
    def seed(self) -> int:
        return self.question.worker.seed or 0

    def rig(self) -> Rig:
        definition, question, rule = self.definition, self.question, self.rule
        worker, quotas, rules = question.worker, question.quotas, list(definition.rules)
        room = room_for(definition, quotas, self.tariff)
        policy = policy_of(definition, self.read, quotas.partitions, room)
        traffic = rule is not None and rule.scaler.takes_traffic
        for flag in question.quota_flags:
            worker.require_concurrency(flag)
        concurrency = worker.concurrency or (round_up(rule.target or 1) if rule and traffic else 1)
        counts = worker.counts_in_flight
        if counts is None:
            counts = rule is None or rule.scaler.counts_in_flight is not False
        timeout = worker.request_timeout or DEFAULT_REQUEST_TIMEOUT_SECONDS
        share = quotas.share_percent / 100
        return Rig(
            policy,
            question.start,
            rules.index(rule) if rule else None,
            readings_of(policy, question.start, self.held),
            concurrency,
            worker.startup,
            grace_seconds(definition, worker),
            {
                rules.index(cron): Schedule(cron_readings(definition, cron, self.since))
                for cron in self.scheduled
                if self.since
            },
            parallelism=definition.parallelism,
            partitions=quotas.partitions if rule and rule.scaler.partitioned else None,
            counts_in_flight=counts,
            request_timeout=timeout if traffic else math.inf,
            tokens_per_minute=(quotas.tokens_per_minute or math.inf) * share,
            messages_per_minute=(quotas.requests_per_minute or math.inf)
            * share
            / quotas.calls_per_message,
            seed=self.seed,
        )

    def messages(self, seed: int | None = None, growth: float = 1) -> Messages:
        demand = replace(self.demand, growth=growth) if growth != 1 else self.demand
        weight = 1 if self.definition.is_job else weight_for(demand)
        return draw_messages(demand, self.seed if seed is None else seed, weight)

    def run(self) -> Run:
        return simulate(self.rig(), self.messages())

    def typical(self) -> "Experiment | None":
        """The part of the load that recurs, for long enough to stand for a month."""
        demand, load = replace(self.demand, backlog=0), self.question.load
        if not demand.recurs:
            return None
        since, span = self.since, demand.span_seconds
        if demand.recorded:
            if span < _SHORTEST_RECURRING_SECONDS:
                return None
        else:
            windows, zone = (
                cron_windows(self.definition) if since else [],
                zone_of(self.definition, load),
            )
            enough = min(30 * DAY_SECONDS, _TYPICAL_MESSAGES / demand.rate) if demand.rate else 0
            span = max(span, DEFAULT_DURATION_SECONDS, enough)
            if windows or load.bursts:
                period = DAY_SECONDS * (7 if any(item.needs_weekday for item in windows) else 1)
                span = round_up(span / period) * period
            if self.definition.is_job and demand.rate * span > MOST_JOB_MESSAGES:
                span = demand.span_seconds
            bursts = []
            if load.bursts:
                # From the burst after the longest pause, so that each is over within the run.
                times = sorted({pile.second % DAY_SECONDS for pile in demand.bursts})
                pauses = zip(times, [times[-1] - DAY_SECONDS, *times], strict=False)
                first = max(pauses, key=lambda pause: pause[0] - pause[1])[0]
                begin = (since or A_MONDAY.replace(tzinfo=zone)) + timedelta(seconds=first - 60)
                bursts, since = piles_of(load.bursts, begin, zone, span), since and begin
            demand = replace(demand, span_seconds=span, bursts=bursts)
        if demand == self.demand and self.question.start.replicas is None:
            return self
        question = replace(self.question, start=replace(self.question.start, replicas=None))
        return replace(self, question=question, demand=demand, since=since)

    def usage(self, run: Run) -> Usage:
        return Usage(run.billed, run.idle, 0, run.end_seconds, self._billed_requests(run, 0))

    def monthly_usage(self, run: Run) -> Usage:
        """Of a run of the typical load. A steady stream starts only once, so that is left out."""
        demand, span = self.demand, run.messages.span_seconds
        steady = not (demand.recorded or demand.bursts or self.scheduled)
        since = min(_WARM_UP_SECONDS, span / 3) if steady else 0
        requests = self._billed_requests(run, since)
        return Usage(run.billed, run.idle, since, span, requests, MONTH_SECONDS / (span - since))

    def _billed_requests(self, run: Run, since: float) -> float:
        if self.noun != "requests" or self.definition.resource.internal:
            return 0
        messages = run.messages
        return messages.total * (1 - since / messages.span_seconds) if since else messages.total
