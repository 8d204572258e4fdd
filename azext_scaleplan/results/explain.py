"""The result of `explain`."""

from typing import TYPE_CHECKING, TypedDict

from ..analysis.pricing import standing_usage
from ..definition.model import Definition
from ..simulation.cost import Tariff
from .bills import MonthlyBill, monthly_bill_of
from .common import AppResult
from .ladder import Rung

if TYPE_CHECKING:
    from .live import LiveResult


class Behavior(TypedDict):
    limits: str
    rules: list[str]
    wakes: str | None
    shrinks: str | None
    stops: str | None


class RampStep(TypedDict):
    replicas: int
    seconds: float
    bestSeconds: float


class TimeToMax(TypedDict):
    best: float | None
    worst: float | None
    oneStepPerPoll: float | None


class Growth(TypedDict):
    ramp: list[RampStep]
    timeToMaxSeconds: TimeToMax


class StandingBill(MonthlyBill):
    replicas: int


class StandingCost(TypedDict):
    currency: str
    atFloor: StandingBill | None
    atMaximum: StandingBill | None


class ExplainResult(AppResult, Growth):
    summary: str
    behavior: Behavior
    ladder: list[Rung]
    cost: StandingCost
    scalesToZero: bool | None
    live: "LiveResult | None"


def standing_cost(definition: Definition, tariff: Tariff) -> StandingCost:
    """Return a month at the floor with nothing to do, and a month at the maximum."""
    minimum, maximum = definition.settings["minReplicas"], definition.settings["maxReplicas"]
    parallelism = definition.resource.parallelism

    def bill(count: int | None, is_idle: bool) -> StandingBill | None:
        if count is None or parallelism is None:
            return None
        usage = standing_usage(count * parallelism, count if is_idle else 0)
        return {"replicas": count * parallelism, **monthly_bill_of(tariff, usage)}

    floor = 1 if minimum == 0 and definition.never_idle else minimum
    return {
        "currency": tariff.prices.currency,
        "atFloor": bill(floor, is_idle=bool(minimum) and not definition.is_job),
        "atMaximum": bill(maximum, is_idle=False),
    }
