"""Fits a worker's processing time and concurrency to its depth, replicas and completions.

At any moment, min(depth, concurrency x ready replicas) messages are being worked on. By Little's
law, the mean of that is the rate of completions times the processing time. That holds at every
level of load, whatever the arrivals and the scale settings. So the minutes are grouped by their
load, and the concurrency is the one at which all groups give the same processing time.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from ..simulation.inputs import DEFAULT_STARTUP_SECONDS, Estimate
from .minutes import MINUTE, Minutes, UnmeasurableError, total

# How long after Azure counts a replica it may take work. The count itself may come late.
_DELAYS_SECONDS = (-30, 0, 15, 30, 45, 60, 80, 105, 135, 180, 240, 330)
_LOOK_BACK_MINUTES = 7
_MOST_CONCURRENCY = 2000
# A candidate is kept while its squared error is within this of the best: about 2.5 deviations.
_KEPT_ERROR = 6.5
# One with more concurrency than the best is kept for longer, since an upper bound guards quotas.
_KEPT_ABOVE = 2
# What a group may be off by however many messages it has, since metrics are coarse.
_MODEL_ERROR = 0.025
# The share of the other days' work that a fit may get wrong, beyond chance.
_MOST_MISSED = 0.15
_FEWEST_BUSY_SAMPLES = 20
_GROUP_MESSAGES, _GROUP_BUSY_SAMPLES = 150, 15
# The depth for each replica from which it counts towards the load.
_BACKLOG = 3
# The minutes whose errors may go together.
_CLUSTER_MINUTES = 20
_DAY_MINUTES = 1440
# The deviations by which a day's speed has to differ to be more than chance.
_ODD_DAY = 3


class Candidate(NamedTuple):
    """A worker that the metrics do not rule out."""

    error: float
    concurrency: int
    # Whether no message had to wait at that concurrency, so that any larger one fits as well.
    is_unfilled: bool
    delay_seconds: float
    seconds: float
    shortest_seconds: float
    longest_seconds: float


class Lag(NamedTuple):
    """A processing time that was measured in another way."""

    seconds: float
    deviation: float


class _Sample(NamedTuple):
    minute: int
    depth: float
    # The messages done in the minute around the moment of the depth.
    work: float


class _Curve:
    """The sum of min(depth, concurrency x replicas) over some samples, for any concurrency."""

    def __init__(self, points: list[tuple[float, float]]) -> None:
        """Take each sample as its depth for each replica, and its replicas."""
        points.sort()
        self.ratios = [ratio for ratio, _ in points]
        self._depths = [0.0, *accumulate(ratio * replicas for ratio, replicas in points)]
        self._replicas = [0.0, *accumulate(replicas for _, replicas in points)]

    def busy(self, concurrency: float) -> float:
        full = bisect_left(self.ratios, concurrency)
        if full == len(self.ratios):
            return self._depths[-1]
        return self._depths[full] + concurrency * (self._replicas[-1] - self._replicas[full])


@dataclass
class _Group:
    """Minutes of like load."""

    is_held_out: bool
    samples: list[_Sample] = field(default_factory=list)
    work: float = 0
    variance: float = 1
    by_delay: Mapping[float, _Curve] = field(default_factory=dict)

    @property
    def is_enough(self) -> bool:
        busy = sum(sample.depth > 0 for sample in self.samples)
        return self.work >= _GROUP_MESSAGES and busy >= _GROUP_BUSY_SAMPLES


class Occupancy:
    """The minutes of one worker, made ready to try candidates on."""

    def __init__(
        self,
        minutes: Minutes,
        lag: Lag | None,
        startup: Estimate | None,
        least_concurrency: int = 1,
        is_exact: bool = False,
    ) -> None:
        """`is_exact` says that the depth is the true mean of each minute, and not from samples."""
        self._minutes, self._lag, self._is_exact = minutes, lag, is_exact
        self._least_concurrency = least_concurrency
        self._usual_delay = (startup.value, 25) if startup else (DEFAULT_STARTUP_SECONDS, 75)
        self._phase = 0.5 if is_exact else _phase_of(minutes)
        levels = [depth for depth in minutes.depth if depth > 0]
        self._is_mean = sum(depth % 1 > 0 for depth in levels) > len(levels) / 10
        self._groups = self._grouped(list(self._samples()))
        for group in self._groups:
            group.by_delay = self._curves(group.samples)
        curves = [curve for group in self._groups for curve in group.by_delay.values()]
        self._deepest = max((curve.ratios[-1] for curve in curves if curve.ratios), default=0)
        busy = sum(sample.depth > 0 for group in self._groups for sample in group.samples)
        if busy < _FEWEST_BUSY_SAMPLES or not any(group.work for group in self._groups):
            raise UnmeasurableError("the metrics caught running replicas at work too seldom")

    def fit(self) -> list[Candidate]:
        """Return the workers that fit, the best first. Raise if they do not hold on other days."""
        for group in self._groups:
            group.variance = 1 + 10 * group.work + (0.1 * group.work) ** 2
        for _ in range(2):
            best = self._candidates(self._groups)[0]
            for group in self._groups:
                group.variance = self._variance(group, best)
        fitted = [group for group in self._groups if not group.is_held_out]
        held_out = [group for group in self._groups if group.is_held_out]
        if not fitted or not held_out:
            raise UnmeasurableError("the work came at too few times to check a fit")
        missed = min(_missed(held_out, candidate) for candidate in self._candidates(fitted))
        if missed > _MOST_MISSED:
            raise UnmeasurableError(
                f"a fit to half of the history gets {min(missed, 1):.0%} of the other half's work "
                "wrong, so the worker's speed is not steady"
            )
        return self._candidates(self._groups)

    def daily_factors(self, worker: Candidate) -> list[float]:
        """Return how many times its usual time a message took, on the days that stand out."""
        days: dict[int, _Group] = defaultdict(lambda: _Group(is_held_out=False))
        for sample in (sample for group in self._groups for sample in group.samples):
            day = days[sample.minute // _DAY_MINUTES]
            day.samples.append(sample)
            day.work += sample.work
        factors = []
        for day in (day for day in days.values() if day.is_enough):
            factor = sum(self._expected(sample, worker)[0] for sample in day.samples) / day.work
            deviation = math.sqrt(self._variance(day, worker)) / day.work
            if abs(factor - 1) > _ODD_DAY * deviation and factor > deviation:
                factors.append(factor + math.copysign(deviation, factor - 1))
        return factors

    def _samples(self) -> Iterator[_Sample]:
        """Yield the minutes in which the app was awake, and all the metrics have values."""
        minutes, share = self._minutes, self._minutes.completed_share
        # A message is worked on between its delivery and its completion, so each counts half.
        pairs = zip(minutes.taken, minutes.completed, strict=True)
        work = [(taken * share + completed) / 2 for taken, completed in pairs]
        weight, step = abs(self._phase - 0.5), 1 if self._phase > 0.5 else -1
        awake = 0
        for minute in range(1, len(work) - 1):
            replicas, depth = minutes.replicas[minute], minutes.depth[minute]
            if not math.isnan(replicas):
                awake = awake + 1 if replicas >= 1 else 0
            done = work[minute] + weight * (work[minute + step] - work[minute])
            if awake > 2 and not math.isnan(done + depth + replicas):
                yield _Sample(minute, depth, done)

    def _grouped(self, samples: Sequence[_Sample]) -> list[_Group]:
        """Group by a load that is known apart from the sample, so that chance picks no group."""
        minutes = self._minutes
        work = sum(sample.work for sample in samples)
        sojourn = sum(sample.depth for sample in samples) / work if work else 0
        seconds = self._lag.seconds if self._lag else min(sojourn, 2) * MINUTE
        reach = 0 if self._is_exact else 2 + min(30, round(3 * seconds / MINUTE))
        came = [0.0, *accumulate(0 if math.isnan(n) else n for n in minutes.arrived)]
        worked = [sample.minute for sample in samples if sample.work]
        # Every other day is held out, or every other quarter of a short history.
        length = min(_DAY_MINUTES, (worked[-1] - worked[0]) // 4 + 1) if worked else 1
        parts = sorted({(minute - worked[0]) // length for minute in worked})
        held_out = set(parts[1::2])
        levels: dict[tuple[bool, bool], dict[int, list[_Sample]]] = defaultdict(dict)
        for sample in samples if worked else ():
            minute, replicas = sample.minute, minutes.replicas[sample.minute]
            first, end = max(0, minute - reach), min(len(came) - 1, minute + reach + 1)
            before = minutes.depth[first - 1] if first and reach else 0
            # A few messages left from before are the slow ones, and must not make a group.
            backlog = before if before > _BACKLOG * replicas else 0
            level = round(1.5 * math.log2((came[end] - came[first] + backlog) / replicas + 1))
            is_rising = minutes.replicas[minute - 2] < 0.85 * replicas if minute > 1 else False
            is_held_out = (minute - worked[0]) // length in held_out
            levels[is_held_out, is_rising].setdefault(level, []).append(sample)
        return [
            group
            for (is_held_out, _), by_level in levels.items()
            for group in _merged(by_level, is_held_out)
        ]

    def _ready(self, minute: int, delay_seconds: float) -> float:
        """Return the replicas that were there at the sample, and had been for the delay."""
        replicas, now = self._minutes.replicas, minute + self._phase - 0.5
        then = now - delay_seconds / MINUTE

        def at(moment: float) -> float:
            index = min(max(0, int(moment)), len(replicas) - 2)
            count = replicas[index] + (moment - index) * (replicas[index + 1] - replicas[index])
            return replicas[minute] if math.isnan(count) else count

        between = replicas[max(0, math.ceil(then)) : math.ceil(now)]
        return max(0.01, min(at(now), at(then), *between) if delay_seconds >= 0 else at(then))

    def _depths(self, sample: _Sample) -> Sequence[float]:
        """Return depths that stand for a minute's mean, which hides the moments of waiting."""
        if not self._is_mean or not sample.depth:
            return (sample.depth,)
        # The variance of a queue at its knee, or what a minute's arrivals can add if that is less.
        variance = min(1.9 * sample.depth, 0.2 * sample.work)
        # A backlog that differs from the minutes beside it came or went within this one.
        beside = self._minutes.depth[sample.minute - 1 : sample.minute + 2 : 2]
        variance += total((sample.depth - depth) ** 2 for depth in beside) / 4
        spread = math.exp(min(2, 1.1 * math.sqrt(variance) / sample.depth))
        middle = 3 * sample.depth / (1 / spread + 1 + spread)
        return middle / spread, middle, middle * spread

    def _curves(self, samples: Sequence[_Sample]) -> dict[float, _Curve]:
        points: dict[float, list[tuple[float, float]]] = {delay: [] for delay in _DELAYS_SECONDS}
        replicas = self._minutes.replicas
        for sample in samples:
            if not sample.depth:
                continue
            minute, depths = sample.minute, self._depths(sample)
            recent = replicas[max(0, minute - _LOOK_BACK_MINUTES) : minute + 2]
            is_steady, last = min(recent) == max(recent), math.nan
            found: list[tuple[float, float]] = []
            for delay, listed in points.items():
                ready = replicas[minute] if is_steady else self._ready(minute, delay)
                if ready != last:
                    found, last = [(depth / ready, ready / len(depths)) for depth in depths], ready
                listed += found
        return {delay: _Curve(listed) for delay, listed in points.items()}

    def _expected(self, sample: _Sample, worker: Candidate) -> tuple[float, float]:
        """Return the messages that the worker does in the sample's minute, and the most it can."""
        slots = worker.concurrency * self._ready(sample.minute, worker.delay_seconds)
        depths, per_slot = self._depths(sample), MINUTE / worker.seconds
        return per_slot * sum(min(depth, slots) for depth in depths) / len(depths), per_slot * slots

    def _variance(self, group: _Group, worker: Candidate) -> float:
        """Return the larger of what chance should cause, and what the group's own scatter shows."""
        per_slot = MINUTE / worker.seconds
        clusters: dict[int, list[float]] = defaultdict(lambda: [0.0, 0.0])
        room = 0.0
        for sample in group.samples:
            expected, most = self._expected(sample, worker)
            cluster = clusters[sample.minute // _CLUSTER_MINUTES]
            cluster[0] += expected
            cluster[1] += sample.work
            room += most
        ratio = sum(busy for busy, _ in clusters.values()) / group.work if group.work else 0
        scatter = sum((busy - ratio * work) ** 2 for busy, work in clusters.values())
        scatter *= len(clusters) / max(1, len(clusters) - 1)
        sampling = 0 if self._is_exact else per_slot * max(0.02, 1 - group.work / room)
        chance = (group.work + 1) * (0.5 + sampling * (0.3 if self._is_mean else 1))
        # A few minutes cannot show their own scatter.
        model_error = _MODEL_ERROR + 0.5 / len(clusters) ** 2
        return max(chance, scatter) + (model_error * group.work) ** 2

    def _concurrencies(self) -> Iterator[int]:
        concurrency = self._least_concurrency
        while concurrency < min(self._deepest, _MOST_CONCURRENCY):
            yield concurrency
            concurrency = max(concurrency + 1, round(concurrency * 1.06))
        yield concurrency

    def _candidates(self, groups: Sequence[_Group]) -> list[Candidate]:
        """Solve for the completions a minute of one busy slot, by weighted least squares."""
        solved, concurrencies = [], list(self._concurrencies())
        expected, deviation = self._usual_delay
        for delay in _DELAYS_SECONDS:
            oddness = ((delay - expected) / deviation) ** 2
            for concurrency in concurrencies:
                terms = [(g.by_delay[delay].busy(concurrency), g.work, g.variance) for g in groups]
                if lag := self._lag:
                    variance = (MINUTE * lag.deviation / lag.seconds) ** 2
                    terms.append((lag.seconds, MINUTE, variance))
                weight = sum(busy * busy / variance for busy, _, variance in terms)
                cross = sum(busy * work / variance for busy, work, variance in terms)
                whole = sum(work * work / variance for _, work, variance in terms)
                if cross > 0:
                    rate = cross / weight
                    solved.append(
                        (whole - cross * rate + oddness, concurrency, delay, rate, weight)
                    )
        if not solved:
            raise UnmeasurableError("the metrics caught running replicas at work too seldom")
        solved.sort()
        least = solved[0][0]
        # Groups that disagree by more than chance widen the range.
        allowed = _KEPT_ERROR * max(1, least / max(1, len(groups) - 3))
        found = []
        for error, concurrency, delay, rate, weight in solved:
            if error - least <= allowed * (_KEPT_ABOVE if concurrency > solved[0][1] else 1):
                margin = math.sqrt(max(0, allowed - error + least) / weight)
                candidate = Candidate(
                    error=error,
                    concurrency=concurrency,
                    is_unfilled=concurrency == concurrencies[-1],
                    delay_seconds=delay,
                    seconds=MINUTE / rate,
                    shortest_seconds=MINUTE / (rate + margin),
                    longest_seconds=MINUTE / max(rate - margin, rate / 10),
                )
                found.append(candidate)
        return found


def _merged(by_level: Mapping[int, list[_Sample]], is_held_out: bool) -> list[_Group]:
    """Join neighbouring levels of load, from the highest down, until each group has enough."""
    groups = [_Group(is_held_out)]
    for level in sorted(by_level, reverse=True):
        if groups[-1].is_enough:
            groups.append(_Group(is_held_out))
        groups[-1].samples += by_level[level]
        groups[-1].work += sum(sample.work for sample in by_level[level])
    if len(groups) > 1 and not groups[-1].is_enough:
        rest = groups.pop()
        groups[-1].samples += rest.samples
        groups[-1].work += rest.work
    return groups


def _missed(groups: Sequence[_Group], worker: Candidate) -> float:
    """Return the share of the groups' work that the worker gets wrong, beyond chance."""
    wrong = 0.0
    for group in groups:
        busy = group.by_delay[worker.delay_seconds].busy(worker.concurrency)
        least, most = (
            busy * MINUTE / worker.longest_seconds,
            busy * MINUTE / worker.shortest_seconds,
        )
        wrong += max(0, max(least - group.work, group.work - most) - math.sqrt(group.variance))
    return wrong / max(1, sum(group.work for group in groups))


def _phase_of(minutes: Minutes) -> float:
    """Return when in its minute the depth is sampled, from 0 to 1, by which counts it follows."""
    net = [came - went for came, went in zip(minutes.arrived, minutes.completed, strict=True)]
    products, squares = [], []
    for minute in range(1, len(net)):
        rise, step = (
            minutes.depth[minute] - minutes.depth[minute - 1],
            net[minute] - net[minute - 1],
        )
        # Each minute weighs about the same, so that one burst does not decide.
        weight = 1 / (abs(step) + 1)
        products.append(product := (rise - net[minute - 1]) * step * weight)
        squares.append(product if math.isnan(product) else step * step * weight)
    return min(1, max(0, total(products) / total(squares))) if total(squares) else 0.5
