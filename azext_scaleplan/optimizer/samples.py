"""Cuts a load into the runs that settings are tried on, as given and a little unlike it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from itertools import pairwise
from statistics import NormalDist, fmean
from typing import Literal

from ..analysis.calendar import A_MONDAY, cron_rules, zone_of
from ..analysis.prepared import PreparedScenario
from ..analysis.typical import typical_of
from ..autoscaler.app import SYNC_SECONDS
from ..simulation.inputs import DAY_SECONDS, Worker
from ..simulation.messages import MOST_EXACT
from .schedules import sweep_of
from .settings import USUAL_FACTOR

# Where a limit leaves no room for the usual margin, this still covers a small error in the inputs.
_NARROW_FACTOR = 1.1
# A recording of under three days says little of how days differ.
_FACTOR_FOR_LITTLE_DATA = 1.5
# A rush that people start comes this much sooner on some days, and a schedule has to be ready.
EARLY_SECONDS = 600

# Counts stand in for messages past this many a second, where that becomes quicker.
_APPROXIMATE_FROM, _APPROXIMATE_FROM_RATE = 60_000, 2
# A small load is tried on as many seeds as this effort allows.
_EFFORT_FOR_SEEDS, _MOST_SEEDS = 100_000, 8
# A stream is the same all the time, so this much of it stands for the rest.
_STREAM_MESSAGES, _SHORTEST_STREAM_SECONDS = 6000, 5400
# A stream that takes more effort than this is only run whole by the closing what-if.
_MOST_EFFORT_OF_A_STREAM = 1_000_000
# A recording of one day or less also has to pass in each half, if those outlast a scale-in.
_SHORTEST_HALVED_SECONDS = 1200

Kind = Literal["slower", "larger", "lighter", "faster"]
# On how many days of a recording each kind is tried: the hardest, or for "lighter" the quietest.
_DAYS: Mapping[Kind | None, int] = {"slower": 10, "larger": 3, "lighter": 1, "faster": 1, None: 1}
# A large load is tried on fewer days: as many as this effort allows, and at least three.
_EFFORT_FOR_DAYS, _FEWEST_DAYS = 600_000, 3


@dataclass(frozen=True)
class Stress:
    """One way in which the world may differ from the inputs."""

    kind: Kind | None = None
    load_factor: float = 1
    processing_factor: float = 1
    # Processing times vary as much as their mean, at least.
    varied: bool = False
    # The part that may be used of the late messages that the target allows.
    late_share: float = 1

    @property
    def size(self) -> float:
        """Return the factor by which it differs from the inputs, up or down."""
        factor = self.load_factor * self.processing_factor
        return round(max(factor, 1 / factor), 6)

    @property
    def words(self) -> str:
        if self.load_factor != 1:
            change = "more" if self.load_factor > 1 else "less"
            return f"{abs(self.load_factor - 1):.0%} {change} load"
        if self.processing_factor > 1:
            return f"{self.processing_factor - 1:.0%} slower work"
        if self.processing_factor < 1:
            return f"{1 / self.processing_factor - 1:.0%} faster work"
        return "more varied work" if self.varied else "the load as given"


AS_GIVEN = Stress()


@dataclass(frozen=True)
class Margin:
    """For each kind of stress its levels, of which settings must pass the first."""

    levels: Sequence[Sequence[Stress]] = ()
    # The levels that had to be given up.
    given_up: Sequence[Stress] = ()

    @classmethod
    def usual(cls, loads: Sequence[PreparedScenario], bare_threshold: bool) -> "Margin":
        little = any(
            it.demand.recorded and it.demand.span_seconds < 3 * DAY_SECONDS for it in loads
        )
        factors = [(USUAL_FACTOR, 0.5), (_NARROW_FACTOR, 0.75)]
        larger = [(_FACTOR_FOR_LITTLE_DATA, 0.5), *factors] if little else factors
        # A measured range is covered by the margin, and not added to it.
        slow_end = max(slowest_factor(load.scenario.worker) for load in loads)
        slower = [(slow_end, 0.5), *factors] if slow_end > USUAL_FACTOR else factors
        levels = [
            [
                Stress("slower", processing_factor=factor, varied=varied, late_share=share)
                for factor, share in slower
                for varied in (True, False)
            ],
            [Stress("larger", load_factor=factor, late_share=share) for factor, share in larger],
            # A threshold without a sweep fills too slowly under any load that is far lighter.
            [Stress("lighter", load_factor=it) for it in ([0.5] if bare_threshold else [0.1, 0.5])],
        ]
        if any(load.scenario.quota_flags and not _has_own_headroom(load) for load in loads):
            levels.append([Stress("faster", processing_factor=1 / it) for it, _ in factors])
        return cls(levels)

    @property
    def stresses(self) -> list[Stress]:
        return [levels[0] for levels in self.levels if levels]

    def narrowed(self, *stresses: Stress) -> "Margin":
        """Return the margin with the next level in place of each of these."""
        levels = [[it for it in levels if it not in stresses] for levels in self.levels]
        return Margin(levels, [*self.given_up, *stresses])


def _has_own_headroom(load: PreparedScenario) -> bool:
    return load.scenario.quotas.headroom_percent is not None


def slowest_factor(worker: Worker) -> float:
    """Return how much slower than its measured value the worker may be."""
    rate = worker.estimates.throughput_per_replica if worker.estimates else None
    return rate.value / rate.low if rate and rate.low else 1


@dataclass(frozen=True, eq=False)
class Sample:
    prepared: PreparedScenario
    stress: Stress = AS_GIVEN
    # Counted from 1, where the load has several.
    day: int | None = None
    # It is the very run that what-if makes.
    is_whole: bool = False
    # Its cost can be scaled up to a month.
    recurs: bool = True

    @property
    def where(self) -> str:
        """Return a phrase such as " on day 3 with 25% more load"."""
        parts = []
        if name := self.prepared.scenario.name:
            parts.append(f" in load '{name}'")
        if self.day:
            parts.append(f" on day {self.day}")
        if self.stress.kind:
            parts.append(f" with {self.stress.words}")
        return "".join(parts)


@dataclass(frozen=True, eq=False)
class SampledLoad:
    """One load of the scenario."""

    prepared: PreparedScenario
    _variants: dict[tuple[Sample, Stress, int], Sample] = field(default_factory=dict)

    @cached_property
    def _base(self) -> PreparedScenario:
        prepared = self.prepared
        scenario, since = prepared.scenario, prepared.since
        if not since and not cron_rules(prepared.definition):
            # A cron rule that the search adds needs a calendar.
            since = A_MONDAY.replace(tzinfo=zone_of(prepared.definition, scenario.load))
        goals = replace(scenario.goals, max_monthly_cost=None)
        return replace(prepared, scenario=replace(scenario, goals=goals), since=since)

    @property
    def _is_stream(self) -> bool:
        demand = self.prepared.demand
        return bool(demand.rate) and not (demand.bursts or demand.recorded or self._has_floors)

    @property
    def _has_floors(self) -> bool:
        sweep = sweep_of(self.prepared.definition)[0]
        return any(rule.key != sweep for rule in self.prepared.scheduled)

    @cached_property
    def whole(self) -> Sample:
        """Return the run that what-if makes, or the start of it for a very large stream."""
        if self._is_stream and effort_of(self.prepared) > _MOST_EFFORT_OF_A_STREAM:
            return self.parts[0]
        return Sample(self._base, is_whole=True, recurs=self.recurs)

    @cached_property
    def _days(self) -> list[Sample]:
        """Return the days of the load. As in what-if, a short last day joins the one before."""
        count = max(1, round(self.prepared.demand.span_seconds / DAY_SECONDS))
        parts = enumerate(self._cut(count, DAY_SECONDS, self._base), 1)
        return [Sample(part, day=day if count > 1 else None) for day, part in parts]

    @cached_property
    def parts(self) -> list[Sample]:
        """Return the parts of the load that have to pass on their own, the likely hardest first."""
        span = self.prepared.demand.span_seconds
        if self._is_stream:
            # A short stream has more of its start in it, and a long one shows where it settles.
            lengths = dict.fromkeys((min(span, self._stream_seconds), self._stream_seconds))
            return [Sample(self._stream(seconds, self._base)) for seconds in lengths]
        days = self._days
        if len(days) == 1 and self.prepared.demand.recorded and span >= _SHORTEST_HALVED_SECONDS:
            return [*days, *(Sample(half) for half in self._cut(2, span / 2, self._base))]
        by_volume = sorted(days, key=lambda day: -day.prepared.demand.expected_messages)
        by_peak = sorted(days, key=lambda day: -max(day.prepared.demand.rates(600)))
        in_turn = (day for pair in zip(by_peak, by_volume, strict=True) for day in pair)
        return list(dict.fromkeys(in_turn))

    @cached_property
    def _stream_seconds(self) -> float:
        demand = self.prepared.demand
        settled = 10 * (demand.processing_seconds + min(3600, deadline_of(self.prepared)))
        drained = 2 * (self.prepared.scenario.goals.drain_within or 0)
        enough = min(DAY_SECONDS, _STREAM_MESSAGES / demand.rate)
        return max(_SHORTEST_STREAM_SECONDS, settled, drained, enough)

    def _stream(self, seconds: float, base: PreparedScenario) -> PreparedScenario:
        return _quick(replace(base, demand=replace(base.demand, span_seconds=seconds)))

    def _cut(self, count: int, seconds: float, base: PreparedScenario) -> list[PreparedScenario]:
        if count == 1:
            return [_quick(base)]
        later = replace(base.scenario, start=replace(base.scenario.start, replicas=None))
        edges = [*(index * seconds for index in range(count)), base.demand.span_seconds]
        return [
            _quick(
                replace(
                    base,
                    scenario=later if since else base.scenario,
                    demand=base.demand.between(since, until),
                    since=base.since and (base.since + timedelta(seconds=since)),
                )
            )
            for since, until in pairwise(edges)
        ]

    @cached_property
    def _typical(self) -> PreparedScenario | None:
        return typical_of(self._base)

    @property
    def recurs(self) -> bool:
        return self._typical is not None

    @cached_property
    def billed(self) -> Sample:
        """Return the run that what-if takes the cost from, or less of a very large stream."""
        typical = self._typical
        if not typical or typical is self._base:
            return self.whole if self.whole.is_whole else self.priced[0][0]
        too_large = self._is_stream and effort_of(typical) > _MOST_EFFORT_OF_A_STREAM
        return self.priced[0][0] if too_large else Sample(typical)

    @cached_property
    def priced(self) -> list[tuple[Sample, float]]:
        """Return the runs that stand for the load's cost, each with its share."""
        typical, days = self._typical, self._days
        if typical and self._is_stream:
            return [(Sample(self._stream(self._stream_seconds, typical)), 1)]
        if typical and typical.since and typical.demand.span_seconds == 7 * DAY_SECONDS:
            if not typical.demand.recorded:
                # Only the cron rules tell its days apart: a Wednesday and a Saturday stand for all.
                week, first = self._cut(7, DAY_SECONDS, typical), typical.since.weekday()
                return [(Sample(week[day - first]), n / 7) for day, n in ((2, 5), (5, 2))]
        if not self.prepared.demand.recorded or len(days) == 1:
            return [(Sample(_quick(typical or self._base), recurs=self.recurs), 1)]

        def volume(day: Sample) -> float:
            return day.prepared.demand.expected_messages

        # A usual busy day and a usual quiet one.
        mean, days = fmean(map(volume, days)), sorted(days, key=volume)
        groups = [it for it in days if volume(it) >= mean], [it for it in days if volume(it) < mean]
        return [(group[len(group) // 2], len(group) / len(days)) for group in groups if group]

    @cached_property
    def seeds(self) -> range:
        effort = sum(effort_of(part.prepared) for part in self.parts)
        return range(max(1, min(_MOST_SEEDS, int(_EFFORT_FOR_SEEDS / effort))))

    def under(self, stress: Stress) -> list[Sample]:
        """Return the runs that settings must pass under this stress, the likely hardest first."""
        affordable = max(_FEWEST_DAYS, int(_EFFORT_FOR_DAYS / effort_of(self.parts[0].prepared)))
        days = min(_DAYS[stress.kind], affordable)
        parts = self.parts[:days] if self.parts[0].day else self.parts
        if stress.kind == "lighter" and parts[0].day:
            in_use = [part for part in self.parts if part.prepared.demand.expected_messages]
            parts = [min(in_use, key=lambda it: it.prepared.demand.expected_messages), *parts]
        return [self.variant(part, stress, seed) for seed in self.seeds for part in parts]

    def variant(self, part: Sample, stress: Stress, seed: int) -> Sample:
        if (key := (part, stress, seed)) not in self._variants:
            # No two kinds, and none of them and what-if, draw the same random numbers.
            offset = 1 + len(_DAYS) * seed + list(_DAYS).index(stress.kind) + 100 * (part.day or 0)
            prepared = _stressed(part.prepared, stress, part.prepared.seed + offset)
            self._variants[key] = Sample(prepared, stress, part.day, recurs=self.recurs)
        return self._variants[key]


def _stressed(prepared: PreparedScenario, stress: Stress, seed: int) -> PreparedScenario:
    demand, worker, factor = prepared.demand, prepared.scenario.worker, stress.processing_factor
    rows = demand.row_seconds
    # Times that were recorded for each message vary as they really do.
    varies = stress.varied and not (rows and demand.recorded and demand.recorded.counts is None)
    demand = replace(
        demand,
        growth=demand.growth * stress.load_factor,
        processing_seconds=demand.processing_seconds * factor,
        row_seconds=rows and ([it * factor for it in rows] if factor != 1 else rows),
        spread=max(1, demand.spread) if varies else demand.spread,
    )
    worker = replace(worker, seed=seed)
    startup = worker.estimates.startup_seconds if worker.estimates else None
    # A job's measured throughput has its start-up in it, so the slower work covers that.
    if stress.kind == "slower" and startup and startup.high and not prepared.definition.is_job:
        worker = replace(worker, startup_seconds=max(worker.startup, startup.high))
    return replace(prepared, demand=demand, scenario=replace(prepared.scenario, worker=worker))


def _quick(prepared: PreparedScenario) -> PreparedScenario:
    most = max(_APPROXIMATE_FROM, _APPROXIMATE_FROM_RATE * prepared.demand.span_seconds)
    return replace(prepared, most_exact=min(most, MOST_EXACT))


def effort_of(prepared: PreparedScenario) -> float:
    """Return the work of one run, of which about 4 million take a second.

    It is counted and not timed, so that the same input gives the same proposal.
    """
    demand = prepared.demand
    messages = max(1, demand.expected_messages)
    # An autoscaler pass takes about as long as ten messages, and quiet time is skipped.
    passes = 10 * min(demand.span_seconds / SYNC_SECONDS + 20, 10 * messages)
    if prepared.weight > 1:
        return 2.5 * (messages / prepared.weight + passes)
    return 2000 + passes + messages * (6 if prepared.definition.is_job else 1)


def deadline_of(load: PreparedScenario) -> float:
    goals = load.scenario.goals
    return min(goals.max_wait or math.inf, goals.drain_within or math.inf, 7 * DAY_SECONDS)


def longest_message_seconds(load: PreparedScenario) -> float:
    """Return the processing time that about one message in a thousand exceeds."""
    demand = load.demand
    # Wilson and Hilferty's approximation of a quantile of the gamma distribution.
    third = demand.spread / 3
    factor = (1 - third**2 + NormalDist().inv_cdf(0.999) * third) ** 3
    return max(1, factor) * max(demand.row_seconds or [demand.processing_seconds])
