"""Reads --prices: the user's own rates, or a saved reply of the Azure Retail Prices API."""

import math
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from ..definition import prose
from ..definition.arm import Json, dig
from ..definition.errors import InputError
from ..files.documents import read_documents
from ..files.text import display_name
from ..simulation.prices import Prices, list_prices, region_key

# The API's meterName, to our key and the quantity that the key is the price of.
_METERS = {
    "standard vcpu active usage": ("vcpuActiveSecond", 1),
    "standard vcpu idle usage": ("vcpuIdleSecond", 1),
    "standard memory active usage": ("gibActiveSecond", 1),
    "standard memory idle usage": ("gibIdleSecond", 1),
    "standard requests": ("millionRequests", 1e6),
    "standard nc t4 v3 gpu usage": ("gpuT4Second", 1),
    "standard nc a100 v4 gpu usage": ("gpuA100Second", 1),
    "dedicated vcpu usage": ("dedicatedVcpuHour", 3600),
    "dedicated memory usage": ("dedicatedGibHour", 3600),
    "dedicated gpu usage": ("dedicatedGpuHour", 3600),
    "dedicated plan management": ("managementHour", 3600),
    "environment management hour": ("managementHour", 3600),
}
_UNIT = re.compile(r"([0-9]+)\s*([km]?)\s*/?\s*(?:gib\s*)?(second|hour)?s?", re.IGNORECASE)


def read_prices(path: str, location: str | None) -> Prices:
    name, documents = display_name(path), read_documents(path)
    document = documents[0] if len(documents) == 1 else None
    items = document if isinstance(document, list) else dig(document, "Items")
    if isinstance(items, list):
        ours = list(filter(_is_our_meter, items))
        rates, currency = _retail(name, _of_region(name, ours, location))
    elif isinstance(document, dict):
        rates, currency = _own(name, document)
    else:
        raise InputError(f"{name} is neither a set of rates nor a reply of the Retail Prices API.")
    if not rates:
        raise InputError(f"{name} has no price of Azure Container Apps above zero.")
    shipped = list_prices(location)
    if rates.keys() >= shipped.rates.keys():
        return Prices(rates, currency, f"those of {name}")
    if currency != shipped.currency:
        return Prices(rates, currency, f"those of {name}; any that it lacks is not known")
    origin = f"those of {name}, and for any that it lacks {shipped.origin}"
    return Prices({**shipped.rates, **rates}, currency, origin)


def _own(name: str, document: Mapping[str, Any]) -> tuple[dict[str, float], str]:
    keys = {key.lower(): key for key, _ in _METERS.values()}
    rates, currency = {}, "USD"
    for written, value in document.items():
        word = _plain(written)
        key = _METERS[word][0] if word in _METERS else keys.get(re.sub("[-_ ]", "", word))
        if word == "currency":
            currency = _currency(name, value)
        elif key is None:
            raise InputError(
                f"{name}: '{written}' is not a rate. The keys are currency, "
                f"{prose.listing(keys.values())}."
            )
        elif key in rates:
            raise InputError(f"{name}: {key} is given twice.")
        else:
            rates[key] = _price(name, written, value)
    return rates, currency


def _is_our_meter(item: Any) -> bool:
    return (
        _plain(dig(item, "meterName")) in _METERS
        and _plain(dig(item, "serviceName")) in ("", "azure container apps")
        and _plain(dig(item, "type")) in ("", "consumption")
    )


def _of_region(name: str, items: list[Json], location: str | None) -> list[Json]:
    regions = sorted(set(map(_region, items)) - {""})
    if len(regions) < 2:
        return items
    if region_key(location) not in regions:
        raise InputError(
            f"{name} has prices for several regions ({prose.candidates(regions, 5)}), and none is "
            "known to be the app's. Save a reply that is filtered by armRegionName."
        )
    return [item for item in items if _region(item) in (region_key(location), "")]


def _retail(name: str, items: list[Json]) -> tuple[dict[str, float], str]:
    rates = {}
    # The newest price wins, and of its tiers the first that is not free.
    items.sort(
        key=lambda item: -_price(name, "tierMinimumUnits", dig(item, "tierMinimumUnits") or 0)
    )
    for item in sorted(items, key=lambda item: str(dig(item, "effectiveStartDate"))):
        meter = str(dig(item, "meterName"))
        key, quantity = _METERS[_plain(meter)]
        # Some clients round a price for a second down to zero.
        if price := _price(name, meter, dig(item, "retailPrice") or dig(item, "unitPrice") or 0):
            rates[key] = float(f"{price * quantity / _quantity(name, item, quantity):.12g}")
    currencies = {_currency(name, dig(item, "currencyCode") or "USD") for item in items}
    if len(currencies) > 1:
        raise InputError(f"{name} mixes currencies.")
    return rates, min(currencies, default="USD")


def _region(item: Mapping[str, Any]) -> str:
    return region_key(_plain(dig(item, "armRegionName")))


def _quantity(name: str, item: Mapping[str, Any], usual: float) -> float:
    """Return the seconds, or the requests, that the item's price is for."""
    if (text := dig(item, "unitOfMeasure")) is None:
        return usual
    if not (unit := _UNIT.fullmatch(_plain(text))) or not int(unit[1]):
        raise InputError(f"{name}: the unit of {dig(item, 'meterName')} is not one that is known.")
    multiple = {"": 1, "k": 1e3, "m": 1e6}[unit[2].lower()]
    return int(unit[1]) * multiple * (3600 if str(unit[3]).lower() == "hour" else 1)


def _price(name: str, key: str, value: Any) -> float:
    try:
        price = float(str(value))
    except ValueError:
        price = math.nan
    if not 0 <= price < 1e12:
        raise InputError(f"{name}: {key} is not a number such as 0.000024.")
    return price


def _currency(name: str, value: Any) -> str:
    if not re.fullmatch("[A-Za-z]{3}", _plain(value)):
        raise InputError(f"{name}: the currency is not a code such as USD or EUR.")
    return _plain(value).upper()


def _plain(value: Any) -> str:
    """Return the text without the capitals and odd spaces that copying from a page brings."""
    return " ".join(unicodedata.normalize("NFKC", str(value or "")).lower().split())
