"""Applies each azapi update to the app or job that the same configuration declares.

People declare an app with azurerm and add what that provider lacks, often the rules, with azapi.
Neither half is what gets deployed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from ...definition.arm import Json
from .mapping import patched

Part = TypeVar("Part")


@dataclass(frozen=True)
class Declared(Generic[Part]):
    address: str
    # The ARM shape. That of an update has the ID of what it updates.
    shape: Json
    # Where the resource is written, and then each update that has been applied to it.
    parts: Sequence[Part]
    is_update: bool


def with_updates(
    declared: Sequence[Declared[Part]],
    referred_to: Callable[[Declared[Part], list[Declared[Part]]], list[Declared[Part]]],
) -> list[Declared[Part]]:
    """Return the resources with their updates applied. An update with no clear target stays.

    `referred_to` picks, among several resources, those that an unknown ID may stand for.
    """
    merged = dict(enumerate(declared))
    for position, update in enumerate(declared):
        if not update.is_update:
            continue
        targets = [item for item in merged.values() if _may_update(update, item)]
        if type(update.shape.get("id")) is not str:
            targets = referred_to(update, targets)
        if len(targets) == 1:
            (target,) = targets
            body = {key: update.shape.get(key) for key in ("apiVersion", "identity", "properties")}
            place = next(key for key, item in merged.items() if item is target)
            merged[place] = replace(
                target, shape=patched(target.shape, body), parts=[*target.parts, *update.parts]
            )
            del merged[position]
    return list(merged.values())


def _may_update(update: Declared[Part], item: Declared[Part]) -> bool:
    if item.is_update or update.shape["type"].lower() != item.shape["type"].lower():
        return False
    wanted, actual = update.shape.get("id"), item.shape.get("id")
    if type(wanted) is not str:
        return type(actual) is not str
    if type(actual) is not str:  # The ID of an app that does not exist yet is written out.
        return wanted.lower().endswith(f"/{item.shape.get('name')}".lower())
    return wanted.lower() == actual.lower()
