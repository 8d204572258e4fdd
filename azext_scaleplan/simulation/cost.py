"""What replicas cost (billing.md). Billing is on allocation, not use."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..definition.profiles import Profile, replicas_on
from ..definition.units import round_up
from .meter import Meter
from .prices import Prices

HOURS_IN_A_MONTH = 730
MONTH_SECONDS = HOURS_IN_A_MONTH * 3600
# A second figure is worth showing from this many times the first.
NOTABLY_MORE = 1.1
# Free in each calendar month, for a whole subscription.
FREE_GRANT = {"vCPU-seconds": 180_000, "GiB-seconds": 360_000, "million requests": 2}


class Item(NamedTuple):
    name: str
    # None where it is not known.
    quantity: float | None
    unit: str
    price: float | None

    @property
    def amount(self) -> float | None:
        if self.quantity is None or self.price is None:
            return 0 if self.quantity == 0 else None
        return self.quantity * self.price


@dataclass(frozen=True)
class Usage:
    """Replicas from `since` to `until`, all multiplied by `times`."""

    billed: Meter
    idle: Meter
    since: float
    until: float
    requests: float | None = 0
    times: float = 1


@dataclass(frozen=True)
class Tariff:
    prices: Prices
    # None where it is not known.
    profile: Profile | None
    cores: float | None
    gibibytes: float | None
    # A worker that polls its queue, or keeps a connection busy, may never be quiet enough for it.
    has_idle_rate: bool = True

    @property
    def without_idle_rate(self) -> "Tariff":
        return replace(self, has_idle_rate=False)

    @property
    def replicas_on_a_node(self) -> int | None:
        node = self.profile and self.profile.node
        if not node or not self.cores or not self.gibibytes:
            return None
        return replicas_on(node, self.cores, self.gibibytes)

    def items(self, usage: Usage) -> list[Item]:
        if self.profile is None:
            return []
        meters = [
            *(self._by_nodes if self.profile.node else self._by_replicas)(self.profile, usage)
        ]
        if self.profile.node or self.profile.type == "Flex":
            hours = (usage.until - usage.since) / 3600
            meters.append(("Environment management", hours, "hours", "managementHour"))
        rates = self.prices.rates
        return [
            Item(name, quantity and quantity * usage.times, unit, rates.get(key))
            for name, quantity, unit, key in meters
        ]

    def total(self, usage: Usage) -> float | None:
        return total_of(self.items(usage))

    def total_without_idle_rate(self, usage: Usage) -> float | None:
        """Return the total with every replica at the active rate, where that is notably more."""
        total, active = self.total(usage), self.without_idle_rate.total(usage)
        return active if total and active and active > total * NOTABLY_MORE else None

    def _by_replicas(
        self, profile: Profile, usage: Usage
    ) -> Iterator[tuple[str, float | None, str, str]]:
        gpu = profile.serverless_gpu
        idle = usage.idle.area(usage.since, usage.until) if self.has_idle_rate and not gpu else 0
        active = usage.billed.area(usage.since, usage.until) - idle
        states = {"Active": active, "Idle": idle} if idle else {"Active": active}
        for state, seconds in states.items():
            for name, size, unit, key in (
                ("vCPU", self.cores, "vCPU-seconds", "vcpu"),
                ("Memory", self.gibibytes, "GiB-seconds", "gib"),
            ):
                quantity = seconds and size and seconds * size
                yield f"{name}, {state.lower()}", quantity, unit, f"{key}{state}Second"
        if gpu:
            yield f"{gpu} GPU", active, "GPU-seconds", f"gpu{gpu}Second"
        if usage.requests != 0:
            millions = usage.requests and usage.requests / 1e6
            yield "Requests", millions, "million requests", "millionRequests"

    def _by_nodes(
        self, profile: Profile, usage: Usage
    ) -> Iterator[tuple[str, float | None, str, str]]:
        node, hours = profile.node, None
        assert node
        if each := self.replicas_on_a_node:

            def nodes(replicas: float) -> float:
                return max(profile.fewest_nodes, round_up(replicas / each))

            hours = usage.billed.area(usage.since, usage.until, nodes) / 3600
        if node.gpus:
            yield (
                f"{profile.type} GPU",
                hours and hours * node.gpus,
                "GPU-hours",
                "dedicatedGpuHour",
            )
            return
        yield (
            f"{profile.type} vCPU",
            hours and hours * node.cores,
            "vCPU-hours",
            "dedicatedVcpuHour",
        )
        memory = hours and hours * node.gibibytes
        yield f"{profile.type} memory", memory, "GiB-hours", "dedicatedGibHour"


def total_of(items: list[Item]) -> float | None:
    amounts = [item.amount for item in items]
    return None if None in amounts or not items else sum(filter(None, amounts))


def free_grant(items: list[Item]) -> float:
    """Return what the grant would take off a month's items, if no other app used any of it."""
    worth = 0.0
    for unit, free in FREE_GRANT.items():
        used = sum(item.quantity or 0 for item in items if item.unit == unit)
        amount = sum(item.amount or 0 for item in items if item.unit == unit)
        worth += amount * min(1, free / used) if used else 0
    return worth
