"""Shares one quota among the apps that draw on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from typing import TYPE_CHECKING, NamedTuple

from ..definition import prose
from ..definition.units import round_up

if TYPE_CHECKING:
    from .ceilings import Ceiling

# How far past its need an app's maximum may be raised while the quota has room.
_ROOM_OVER_NEED = 1.5
# The quotas of a model's provider, which throttles the calls that are over them.
METERED = ("tokensPerMinute", "requestsPerMinute")
_UNITS = {
    "tokensPerMinute": "tokens a minute",
    "requestsPerMinute": "requests a minute",
    "cores": "cores",
    "gpus": "GPUs",
}


@dataclass(frozen=True, eq=False)
class SharedQuota:
    name: str
    # The name of the ceiling that it is for each app, such as tokensPerMinute or cores.
    kind: str
    limit: float
    # The apps, by their places in the review.
    members: Sequence[int]
    # A quota that the user did not state, such as an environment's, does not fail a gate.
    is_stated: bool = True

    def number(self, value: float) -> str:
        return prose.number(round(value, 2 if value < 100 else 0))

    def amount(self, value: float) -> str:
        return f"{self.number(value)} {_UNITS[self.kind]}"


class Claim(NamedTuple):
    """What one app asks of the quotas."""

    # By name. Each tells how much of its quota a maximum takes.
    ceilings: "Mapping[str, Ceiling]"
    minimum: int
    maximum: int
    # The least maximum that meets its targets, if it has a load and targets.
    need: int | None = None

    @property
    def least(self) -> int:
        return max(1, self.minimum, self.need or 0)

    def reserved(self, quota: SharedQuota, count: int) -> float:
        """Return what a maximum takes of the quota, with its headroom."""
        ceiling = self.ceilings[quota.kind]
        return ceiling.peak_at(count) / (1 - ceiling.headroom_percent / 100)


def peak_at(quota: SharedQuota, claims: Mapping[int, Claim], counts: Mapping[int, int]) -> float:
    """Return what the apps ask for when all of them are busy at these maximums."""
    return sum(claims[app].ceilings[quota.kind].peak_at(counts[app]) for app in quota.members)


def reserved_at(
    quota: SharedQuota, claims: Mapping[int, Claim], counts: Mapping[int, int]
) -> float:
    return round(sum(claims[app].reserved(quota, counts[app]) for app in quota.members), 6)


def split_by_need(quotas: Sequence[SharedQuota], claims: Mapping[int, Claim]) -> dict[int, int]:
    """Give each app the least that it needs, and what is left of the quotas in proportion to that.

    An app whose need is not known is weighed by its present maximum. Where the needs alone exceed
    a quota, its apps get just those.
    """
    counts = {app: claims[app].least for quota in quotas for app in quota.members}
    left = {quota: quota.limit - reserved_at(quota, claims, counts) for quota in quotas}
    own = {app: [quota for quota in quotas if app in quota.members] for app in counts}

    def turn(app: int) -> tuple[float, int]:
        return (counts[app] + 1) / (claims[app].need or claims[app].maximum), app

    heapify(turns := [turn(app) for app in counts])
    while turns:
        claim, count = claims[app := heappop(turns)[1]], counts[app]
        steps = {it: claim.reserved(it, count + 1) - claim.reserved(it, count) for it in own[app]}
        wanted = max(claim.maximum, round_up(_ROOM_OVER_NEED * (claim.need or 0)))
        if count < wanted and all(step <= left[quota] + 1e-6 for quota, step in steps.items()):
            counts[app] += 1
            for quota, step in steps.items():
                left[quota] -= step
            heappush(turns, turn(app))
    return counts


def slowed(
    quota: SharedQuota, claims: Mapping[int, Claim], counts: Mapping[int, int]
) -> dict[int, int]:
    """Return lower maximums for as few apps as make the rest fit, the heaviest user first."""
    lowered: dict[int, int] = {}
    for app in sorted(quota.members, key=lambda app: -claims[app].reserved(quota, counts[app])):
        excess = reserved_at(quota, claims, {**counts, **lowered}) - quota.limit
        if excess <= 0:
            break
        each = claims[app].reserved(quota, 1) - claims[app].reserved(quota, 0)
        lowered[app] = max(1, counts[app] - round_up(excess / each))
    return lowered
