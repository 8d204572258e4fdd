"""Applies each azapi_update_resource to the app or job that the same plan declares.

People declare an app with azurerm and add what that provider lacks, often the rules, with azapi.
Neither half is what gets deployed.
"""

import re
from typing import Any, NamedTuple

from ...definition.arm import Json, dig

_INDEX = re.compile(r"\[[^\]]*\]")
_PLACE = re.compile(r"((?:module\.[\w-]+(?:\[[^\]]*\])?\.)*)(.*)")


class Declared(NamedTuple):
    address: str
    # In the ARM shape. That of an update has the ID of what it updates.
    shape: Json
    written: list[Json]
    is_update: bool


def with_updates(declared: list[Declared], configuration: Any) -> list[Declared]:
    """An update stays by itself unless it is clear what it applies to."""
    merged = {item.address: item for item in declared}
    for update in (item for item in declared if item.is_update):
        targets = [item for item in merged.values() if _may_update(update, item)]
        if type(update.shape.get("id")) is not str:
            targets = _referred_to(update.address, targets, configuration)
        if len(targets) == 1:
            (target,) = targets
            body = {key: update.shape.get(key) for key in ("apiVersion", "identity", "properties")}
            merged[target.address] = target._replace(
                shape=_patched(target.shape, body), written=[*target.written, *update.written]
            )
            del merged[update.address]
    return list(merged.values())


def _may_update(update: Declared, item: Declared) -> bool:
    if item.is_update or update.shape["type"].lower() != item.shape["type"].lower():
        return False
    wanted, actual = update.shape.get("id"), item.shape.get("id")
    if type(wanted) is not str:
        return type(actual) is not str
    if type(actual) is not str:  # The ID of an app that does not exist yet is written out.
        return wanted.lower().endswith(f"/{item.shape.get('name')}".lower())
    return wanted.lower() == actual.lower()


def _referred_to(address: str, targets: list[Declared], configuration: Any) -> list[Declared]:
    """Before an app exists, only the expression of the update's resource_id says which it is."""
    scope, own = _PLACE.findall(address)[0]
    module = dig(configuration, "root_module")
    for name in _INDEX.sub("", scope).split(".")[1::2]:
        module = dig(module, "module_calls", name, "module")
    references = [
        f"{scope}{reference}"
        for block in _items(dig(module, "resources"))
        if dig(block, "address") == _INDEX.sub("", own)
        for reference in _items(dig(block, "expressions", "resource_id", "references"))
    ]
    # They run from the most exact to the least: app.x["a"].id, app.x["a"], app.x.
    for reference in references:
        starts = (f"{reference}.", f"{reference}[")
        if found := [item for item in targets if f"{item.address}.".startswith(starts)]:
            # Two blocks with the same for_each are paired by its key.
            keys = _INDEX.findall(address)
            return [item for item in found if _INDEX.findall(item.address) == keys] or found
    return targets


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _patched(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return old if new is None else new
    return {**old, **{key: _patched(old.get(key), value) for key, value in new.items()}}
