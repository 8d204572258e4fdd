"""Unit prices. prices.json holds a dated capture of the Azure Retail Prices API."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Prices:
    # By the keys of "rates" in prices.json. One that is missing is not known.
    rates: Mapping[str, float]
    currency: str
    # Completes "Prices are ...".
    origin: str


def region_key(location: str | None) -> str:
    """Return the form in which West Europe and westeurope are the same."""
    return (location or "").replace(" ", "").lower()


@cache
def _shipped() -> Any:
    return json.loads(Path(__file__).with_name("prices.json").read_bytes())


def list_prices(location: str | None) -> Prices:
    data, region = _shipped(), region_key(location)
    rates, where = data["rates"], data["region"]
    if region.startswith(tuple(data["dearerRegions"])):
        rates, where = {**rates, **data["dearerRates"]}, f"{region} ({where} for GPUs and nodes)"
    elif region and region != where:
        where += f"; {region} may differ"
    return Prices(rates, data["currency"], f"the list prices of {data['date']} in {where}")
