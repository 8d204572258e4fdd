"""A few points on the curve of cost against wait, around the proposal."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..definition.arm import Json
from ..definition.json_numbers import finite
from ..definition.units import round_up
from .bisection import index_near
from .cache import SimulationCache
from .evaluator import Evaluator
from .margins import NO_MARGIN
from .settings import Settings
from .space import Space

_PACES = (0.25, 0.5, 2, 4)
_MOST_EFFORT = 1_000_000
# Points that differ by less than this share are the same to a reader.
_NOTICEABLE = 0.02


class Point(NamedTuple):
    settings: Settings
    # The worst of the loads, and their sum. None where there is no such target, or no price.
    wait: float | None
    drain: float | None
    cost: float | None
    # The shares of the time targets that are used, added up.
    delay: float
    passed: bool


def point_of(trials: SimulationCache, settings: Settings) -> Point:
    plain = Evaluator(trials, NO_MARGIN)
    misses = [plain.limit_ratio(case.whole, settings) for case in trials.cases]
    wait, drain = (
        max((miss.score.values[name] for miss in misses if name in miss.score.values), default=None)
        for name in ("maxWait", "drainWithin")
    )
    delay = sum(sum(miss.delays) for miss in misses)
    passed = all(miss.limit_ratio <= 1 for miss in misses) and not trials.over_budget(settings)
    return Point(settings, wait, drain, trials.bill(settings), delay, passed)


def alternatives_to(proposed: Settings, trials: SimulationCache) -> list[Json]:
    space = trials.space
    points = [point_of(trials, proposed)]
    for point in (point_of(trials, other) for other in neighbours_of(proposed, trials)):
        if point.delay < math.inf and not any(_as_good(trials, kept, point) for kept in points):
            points[1:] = [kept for kept in points[1:] if not _as_good(trials, point, kept)]
            points.append(point)
    return [
        {
            "settings": space.to_json(point.settings),
            "waitSeconds": finite(point.wait),
            "drainSeconds": finite(point.drain),
            "cost": finite(point.cost),
            "passed": point.passed,
            "proposed": point.settings == proposed,
        }
        for point in sorted(points, key=lambda point: point.delay)
    ]


def neighbours_of(proposed: Settings, trials: SimulationCache) -> list[Settings]:
    paces = _PACES[1:-1] if trials.is_spent or trials.whole_effort > _MOST_EFFORT else _PACES
    others = dict.fromkeys(_neighbours(proposed, trials.space, paces))
    return [other for other in others if other != proposed]


def _as_good(trials: SimulationCache, one: Point, other: Point) -> bool:
    costs = [trials.cost(it.settings) if it.cost is None else it.cost for it in (one, other)]
    return one.delay <= other.delay + _NOTICEABLE and costs[0] <= costs[1] * (1 + _NOTICEABLE / 2)


def _neighbours(proposed: Settings, space: Space, paces: Sequence[float]) -> Iterator[Settings]:
    """Keener and lazier in every way at once, and with a warm replica."""
    for pace in paces:
        values: dict[str, float] = {}
        if space.is_free("target"):
            target = max(1, round(proposed.target * pace))
            lazier_is_safe = not (space.rule and space.rule.scaler.takes_traffic)
            values["target"] = target if lazier_is_safe else min(target, space.highest("target"))
        if space.is_free("activation") and space.sleeps(proposed):
            values["activation"] = int(proposed.activation * pace)
            values["sweep"] = proposed.sweep if values["activation"] else 0
        if proposed.minReplicas and pace > 1:
            values["minReplicas"] = _nearest(
                space, "minReplicas", round_up(proposed.minReplicas / pace)
            )
        if not space.keeps_top and any(item.demand.piles for item in space.experiments):
            values["maxReplicas"] = _nearest(
                space, "maxReplicas", round_up(proposed.maxReplicas / pace)
            )
        other = proposed.but(**values)
        yield other.but(maxReplicas=max(other.minReplicas, other.maxReplicas))
    warm = _nearest(space, "minReplicas", min(proposed.maxReplicas, 2 * proposed.minReplicas or 1))
    yield space.settled(proposed.but(minReplicas=warm))


def _nearest(space: Space, name: str, value: float) -> float:
    values = space.options[name]
    return values[index_near(values, value)]
