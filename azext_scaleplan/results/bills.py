"""What a run or a month costs, item by item."""

from typing import TypedDict

from ..definition.json_numbers import optional
from ..definition.units import tidy
from ..simulation.cost import Tariff, Usage, free_grant, total_of


class BillItem(TypedDict):
    name: str
    quantity: float | None
    unit: str
    unitPrice: float | None
    amount: float | None


class Bill(TypedDict):
    total: float | None
    items: list[BillItem]


class MonthlyBill(Bill):
    freeGrant: float | None
    # The total with every replica at the active rate, where that is over 10% more.
    withoutIdleRate: float | None


def bill_of(tariff: Tariff, usage: Usage) -> Bill:
    items = tariff.items(usage)
    return {
        "total": optional(total_of(items)),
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


def monthly_bill_of(tariff: Tariff, usage: Usage) -> MonthlyBill:
    items = tariff.items(usage)
    grant = None if total_of(items) is None else tidy(free_grant(items))
    return {
        **bill_of(tariff, usage),
        "freeGrant": grant,
        "withoutIdleRate": optional(tariff.total_without_idle_rate(usage)),
    }
