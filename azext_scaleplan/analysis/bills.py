"""The `cost` of a result."""

from dataclasses import dataclass

from ..definition import prose
from ..definition.arm import Json
from ..definition.model import Definition
from ..definition.profiles import RESERVED_PERCENT, Profile
from ..definition.units import tidy
from ..simulation.cost import MONTH_SECONDS, Tariff, Usage, free_grant, total_of
from ..simulation.meter import Meter
from ..simulation.prices import Prices, list_prices
from .result import Assumptions, optional

_GIB_FOR_A_CORE = 2  # Consumption allows no other ratio.


@dataclass(frozen=True)
class Pricing:
    """What the flags and the environment say."""

    prices: Prices | None = None
    profile: Profile | None = None
    # Why a live app's profile could not be read.
    problem: str | None = None


def tariff_of(definition: Definition, pricing: Pricing, assumptions: Assumptions) -> Tariff:
    resource = definition.resource
    prices = pricing.prices or list_prices(resource.location)
    name = resource.workload_profile or "Consumption"
    profile = pricing.profile or Profile.of_type(name)
    cores, gibibytes = resource.cores, resource.memory_bytes and resource.memory_bytes / 2**30
    if profile and profile.type == "Consumption":
        cores = cores or (gibibytes and gibibytes / _GIB_FOR_A_CORE)
        gibibytes = cores and max(gibibytes or 0, cores * _GIB_FOR_A_CORE)
    tariff = Tariff(prices, profile, cores, gibibytes)
    if profile is None:
        cause = f" ({pricing.problem})" * bool(pricing.problem)
        assumptions.add(
            f"The cost is not known, because the type of workload profile '{name}' is not{cause}.",
            "--workload-profile-type",
        )
        return tariff
    assumptions.add(f"Prices are {prices.origin}.", "--prices")
    if not pricing.profile and profile.type != "Consumption":
        assumptions.add(
            f"Workload profile '{name}' is of the type that it is named after.",
            "--workload-profile-type",
        )
    if not cores or not gibibytes:
        assumptions.add(
            "The cost is not known, because the size of a replica is not.", "--cpu, --memory"
        )
    elif tariff.replicas_on_a_node == 0:
        assumptions.add(
            f"The cost is not known, because a replica is larger than a {profile.type} node.",
            "--cpu, --memory",
        )
    elif each := tariff.replicas_on_a_node:
        assumptions.add(
            f"The cost is an estimate: a {profile.type} node holds "
            f"{prose.counted(each, 'replicas')}"
            f" with {RESERVED_PERCENT}% of it reserved, no other app shares it, and nodes come and "
            "go with their replicas.",
            "--workload-profile-type",
        )
    return tariff


def bill_json(tariff: Tariff, usage: Usage, monthly: bool) -> Json:
    items = tariff.items(usage)
    total = total_of(items)
    bill = {
        "total": optional(total),
        "items": [
            {
                "name": item.name,
                "quantity": optional(item.quantity),
                "unit": item.unit,
                "unitPrice": item.price,
                "amount": optional(item.amount),
            }
            for item in items
        ],
    }
    if monthly:
        return {**bill, "freeGrant": None if total is None else tidy(free_grant(items))}
    return bill


def standing_cost(definition: Definition, tariff: Tariff) -> Json:
    """A month at the floor with nothing to do, and a month at the maximum."""
    low, high = (definition.settings[key] for key in ("minReplicas", "maxReplicas"))
    width = definition.resource.parallelism
    cost: Json = {"currency": tariff.prices.currency, "atFloor": None, "atMaximum": None}
    floor = None if low is None else max(low, definition.never_idle)
    for key, count in (("atFloor", floor), ("atMaximum", high)):
        if count is not None and width is not None:
            idles = key == "atFloor" and bool(low) and not definition.is_job
            usage = Usage(Meter(count * width), Meter(count * idles), 0, MONTH_SECONDS)
            cost[key] = {"replicas": count * width, **bill_json(tariff, usage, monthly=True)}
    return cost
