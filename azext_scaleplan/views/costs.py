"""Bills on a page: quantity, unit price and amount."""

from ..definition import prose
from ..results.bills import Bill
from .page import Page


def money(amount: float | None, currency: str) -> str:
    return "unknown" if amount is None else prose.money(amount, currency)


def add_bill(page: Page, label: str, title: str, bill: Bill, currency: str) -> None:
    if not bill["items"]:
        page.say(label, f"{title}: not known.")
        return
    rows = [
        [
            item["name"],
            "unknown" if item["quantity"] is None else _quantity(item["quantity"]),
            item["unit"],
            "unknown"
            if item["unitPrice"] is None
            else f"{item['unitPrice']:.9f}".rstrip("0").rstrip("."),
            money(item["amount"], currency),
        ]
        for item in bill["items"]
    ]
    page.say(label, f"{title}: {total_text(bill, currency)}{_grant(bill, currency)}.")
    page.grid("", [["item", "quantity", "unit", "price", "amount"], *rows], "<><<>", headed=True)


def _quantity(value: float) -> str:
    return prose.number(round(value) if value >= 100 else value)


def _grant(bill: Bill, currency: str) -> str:
    grant = bill.get("freeGrant")
    if isinstance(grant, int | float) and grant:
        return f", before a free grant of up to {money(grant, currency)}"
    return ""


def total_text(bill: Bill, currency: str) -> str:
    """Return the total, and that without the idle rate where it is notably more."""
    text, active = money(bill["total"], currency), bill.get("withoutIdleRate")
    if isinstance(active, int | float):
        text += f" ({money(active, currency)} without the idle rate)"
    return text
