"""Works out what a replica costs."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.model import Definition
from ..definition.profiles import RESERVED_PERCENT, Profile
from ..simulation.cost import MONTH_SECONDS, Tariff, Usage
from ..simulation.meter import Meter
from ..simulation.prices import Prices, list_prices

_GIB_FOR_A_CORE = 2  # Consumption allows no other ratio.
_PROFILE_FLAG = "--workload-profile-type"


@dataclass(frozen=True)
class Pricing:
    """What the flags and the environment say of the price."""

    prices: Prices | None = None
    profile: Profile | None = None
    # Why a live app's profile could not be read.
    problem: str | None = None


def tariff_of(definition: Definition, pricing: Pricing) -> Tariff:
    resource = definition.resource
    prices = pricing.prices or list_prices(resource.location)
    profile = pricing.profile or Profile.of_type(
        resource.workload_profile_type or resource.workload_profile or "Consumption"
    )
    cores, gibibytes = resource.cores, resource.memory_bytes and resource.memory_bytes / 2**30
    if profile and profile.type == "Consumption":
        cores = cores or (gibibytes and gibibytes / _GIB_FOR_A_CORE)
        gibibytes = cores and max(gibibytes or 0, cores * _GIB_FOR_A_CORE)
    return Tariff(prices, profile, cores, gibibytes)


def about_prices(definition: Definition, pricing: Pricing) -> Iterator[Assumption]:
    tariff, name = tariff_of(definition, pricing), definition.resource.workload_profile
    if (profile := tariff.profile) is None:
        cause = f" ({pricing.problem})" if pricing.problem else ""
        yield _cost_unknown(f"the type of workload profile '{name}'{cause}", _PROFILE_FLAG)
        return
    yield Assumption("prices", f"Prices are {tariff.prices.origin}.", "--prices")
    is_stated = pricing.profile or definition.resource.workload_profile_type
    if not is_stated and profile.type != "Consumption":
        message = f"Workload profile '{name}' is of the type that it is named after."
        yield Assumption("profile-type", message, _PROFILE_FLAG, important=True)
    if not tariff.cores or not tariff.gibibytes:
        yield _cost_unknown("the size of a replica", "--cpu, --memory")
    elif tariff.replicas_on_a_node == 0:
        yield _cost_unknown(f"a replica that fits on a {profile.type} node", "--cpu, --memory")
    elif each := tariff.replicas_on_a_node:
        yield Assumption(
            "node-packing",
            f"The cost is an estimate: a {profile.type} node holds "
            f"{prose.counted(each, 'replicas')} with {RESERVED_PERCENT}% of it reserved, no other "
            "app shares it, and nodes come and go with their replicas.",
            _PROFILE_FLAG,
            important=True,
        )


def _cost_unknown(need: str, flag: str) -> Assumption:
    return Assumption(
        "cost-unknown", f"The cost is not known without {need}.", flag, important=True
    )


def standing_usage(replicas: int, idle_replicas: int = 0) -> Usage:
    """Return the usage of a month in which the count does not change."""
    return Usage(Meter(replicas), Meter(idle_replicas), 0, MONTH_SECONDS)
