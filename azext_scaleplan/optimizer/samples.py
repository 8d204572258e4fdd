"""Cuts a load into the runs that settings are tried on: each day, larger and on other seeds."""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property

from ..analysis.calendar import A_MONDAY, cron_rules, zone_of
from ..analysis.prepared import PreparedScenario
from ..analysis.typical import typical_of
from ..autoscaler.app import SYNC_SECONDS
from ..definition import prose
from ..simulation.inputs import DAY_SECONDS
from ..simulation.messages import MOST_EXACT

# Counts stand in for messages past this many in a piece, and this many a second, where that
# becomes quicker. They can pass settings wrongly, so the closest calls are run again in full.
_SCREEN_FROM = 60_000
_SCREEN_FROM_RATE = 2
# A small load is tried on as many seeds as this many messages' worth of time allows.
_EFFORT_FOR_SEEDS = 200_000
_JOB_EFFORT = 3
_SCREEN_EFFORT = 2.5
_MOST_SEEDS = 8
_MOST_COST_DAYS = 3
_SHORTEST_HALVED = 1200
_TYPICAL_MESSAGES = 6000
_FEWEST_TYPICAL_SECONDS = 7200


@dataclass(frozen=True, eq=False)
class Sample:
    prepared: PreparedScenario
    # Counted from 1, where the load has several.
    day: int | None = None
    half: int | None = None
    # It is the very run that what-if makes.
    is_whole: bool = False

    @property
    def where(self) -> str:
        """Such as " on day 3 with 25% more load"."""
        growth, name = self.prepared.demand.growth, self.prepared.scenario.name
        size = f"{abs(growth - 1):.0%} {'more' if growth > 1 else 'less'}"
        return (
            f" in load '{name}'" * bool(name)
            + f" on day {self.day}" * bool(self.day)
            + f" in the {'first' if self.half == 1 else 'second'} half" * bool(self.half)
            + f" with {size} load" * (growth != 1)
        )

    @cached_property
    def in_full(self) -> "Sample":
        """With every message simulated, if it is screened and that can be done."""
        exact = replace(self.prepared, most_exact=MOST_EXACT)
        return replace(self, prepared=exact) if exact.weight == 1 < self.prepared.weight else self


@dataclass(frozen=True, eq=False)
class Case:
    """One load of the question."""

    prepared: PreparedScenario
    _variants: dict[tuple[Sample, float, int], Sample] = field(default_factory=dict)

    @cached_property
    def _base(self) -> PreparedScenario:
        prepared = self.prepared
        scenario, since = prepared.scenario, prepared.since
        if not since and not cron_rules(prepared.definition):
            # For a cron rule that the search may add.
            since = A_MONDAY.replace(tzinfo=zone_of(prepared.definition, scenario.load))
        goals = replace(scenario.goals, max_monthly_cost=None)
        return replace(prepared, scenario=replace(scenario, goals=goals), since=since)

    @cached_property
    def whole(self) -> Sample:
        return Sample(self._base, is_whole=True)

    @cached_property
    def days(self) -> list[Sample]:
        """The busiest first. As in what-if, a short last day joins the one before."""
        count = round(self.prepared.demand.span_seconds / DAY_SECONDS)
        if count < 2:
            return [Sample(_screened(self._base))]
        return [Sample(part, day) for day, part in self._parts(count, DAY_SECONDS)]

    @cached_property
    def _halves(self) -> list[Sample]:
        """With no other day to go by, each half of a recording has to pass on its own."""
        demand = self.prepared.demand
        if not demand.recorded or len(self.days) > 1 or demand.span_seconds < _SHORTEST_HALVED:
            return []
        return [Sample(part, half=half) for half, part in self._parts(2, demand.span_seconds / 2)]

    def _parts(self, count: int, seconds: float) -> list[tuple[int, PreparedScenario]]:
        base, parts = self._base, []
        later = replace(base.scenario, start=replace(base.scenario.start, replicas=None))
        for index in range(count):
            since = index * seconds
            until = since + seconds if index + 1 < count else base.demand.span_seconds
            part = replace(
                base,
                scenario=later if index else base.scenario,
                demand=base.demand.between(since, until),
                since=base.since and (base.since + timedelta(seconds=since)),
            )
            parts.append((index + 1, _screened(part)))
        return sorted(parts, key=lambda pair: -pair[1].demand.expected_messages)

    @cached_property
    def _typical(self) -> Sample | None:
        typical = typical_of(self._base)
        if not typical:
            return None
        demand = typical.demand
        if demand.rate and not (demand.bursts or demand.recorded or typical.scheduled):
            # Settings are compared on the same messages, which takes fewer than a price does.
            enough = max(_FEWEST_TYPICAL_SECONDS, _TYPICAL_MESSAGES / demand.rate)
            typical = replace(typical, demand=demand.between(0, min(enough, demand.span_seconds)))
        return Sample(_screened(typical))

    @cached_property
    def priced(self) -> list[Sample]:
        """The runs whose mean cost stands for the load's."""
        days = self.days
        if self.prepared.demand.recorded and len(days) > 1:
            count = min(len(days), _MOST_COST_DAYS)
            return [days[int((index + 0.5) * len(days) / count)] for index in range(count)]
        return [self._typical or days[0]]

    @property
    def recurs(self) -> bool:
        return self._typical is not None

    @cached_property
    def seeds(self) -> range:
        """What to add to the seed of the question. The two after each are for other sizes."""
        effort = sum(effort_of(day.in_full.prepared) for day in self.days)
        return range(1, 3 * max(1, min(_MOST_SEEDS, int(_EFFORT_FOR_SEEDS / effort))), 3)

    def variant(self, sample: Sample, growth: float, seed_offset: int) -> Sample:
        if (key := (sample, growth, seed_offset)) not in self._variants:
            base = sample.prepared
            worker = replace(base.scenario.worker, seed=base.seed + seed_offset)
            prepared = replace(
                base,
                demand=replace(base.demand, growth=growth),
                scenario=replace(base.scenario, worker=worker),
            )
            self._variants[key] = replace(sample, prepared=prepared)
        return self._variants[key]

    def samples(self, growth: float) -> list[Sample]:
        """All that settings must pass, the likely hardest first."""
        demand, days = self.prepared.demand, self.days
        # A quiet day has more cold starts for each message, and fills a threshold more slowly.
        quiet = days[-max(1, len(days) // 4) :] if demand.rate or demand.recorded else []
        sizes = [(growth, days), (1, days)]
        if growth > 1:
            # With one seed to spare, the run that what-if makes stands for the size as given.
            given = days + self._halves if len(self.seeds) > 1 else self._halves
            sizes = [(growth, days + self._halves), (1, given), (1 / growth, quiet)]
        samples = [
            self.variant(day, size, seed + order)
            for order, (size, chosen) in enumerate(sizes)
            for seed in self.seeds
            for day in chosen
        ]
        # A stream that is cut short may not have settled yet.
        typical = self._typical if growth > 1 and demand.rate and not demand.bursts else None
        if typical and typical.prepared.demand.span_seconds > demand.span_seconds:
            samples.append(self.variant(typical, growth, 1))
        return samples

    @property
    def caveat(self) -> str | None:
        """What to say of a recording that is too short to rely on."""
        demand = self.prepared.demand
        if not demand.recorded or demand.span_seconds >= 6.5 * DAY_SECONDS:
            return None
        return (
            f"{prose.duration(demand.span_seconds)} of load is too little to show how days differ, "
            "so other days may miss; a week or more is safer."
        )


def _screened(prepared: PreparedScenario) -> PreparedScenario:
    most = max(_SCREEN_FROM, _SCREEN_FROM_RATE * prepared.demand.span_seconds)
    return replace(prepared, most_exact=min(most, MOST_EXACT))


def effort_of(prepared: PreparedScenario) -> float:
    """In messages. An autoscaler pass takes about as long as ten, and quiet time is skipped."""
    demand = prepared.demand
    messages = max(1, demand.expected_messages)
    passes = min(demand.span_seconds / SYNC_SECONDS, 10 * messages)
    if prepared.weight > 1:
        return (messages / prepared.weight + 10 * passes) * _SCREEN_EFFORT
    # A job starts and ends an execution for every few messages.
    return messages * (_JOB_EFFORT if prepared.definition.is_job else 1) + 10 * passes
