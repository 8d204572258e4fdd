"""Drops the readings of an app that another reading of the same app makes needless."""

from collections.abc import Collection, Hashable
from dataclasses import replace

from ..definition.resource import Declaration, Resource
from ..definition.unknown import is_telling, known_parts


def without_build_output(resources: list[Resource], built: Collection[str]) -> list[Resource]:
    """Drop the apps of these compiled files that their Bicep has too. One that differs stays."""
    originals = [item for item in resources if item.declaration and item.file not in built]

    def is_copy(item: Resource, original: Resource) -> bool:
        if item.declaration == original.declaration:
            return item.scale == original.scale or item.parameter_file != original.parameter_file
        return (item.name or item.alias, item.scale) == (
            original.name or original.alias,
            original.scale,
        )

    return [
        item
        for item in resources
        if item.file not in built or not any(is_copy(item, other) for other in originals)
    ]


def as_one_app(resources: list[Resource]) -> list[Resource]:
    """Count the declarations of one name in a template as one app, and drop it where it is off.

    A condition may choose between two declarations, or a second may update what the first made.
    """
    firsts: dict[Hashable, Declaration] = {}
    merged = []
    for item in resources:
        # Two names that end in a hole may well differ in it.
        name = item.name or (item.alias if is_telling(known_parts(item.alias or "")[-1]) else None)
        if item.declaration and name:
            key = item.declaration.root, item.parameter_file, item.address.group, item.kind, name
            first = firsts.setdefault(key, item.declaration)
            item = item if first == item.declaration else replace(item, declaration=first)
        merged.append(item)
    deployed = {item.declaration for item in merged if item.declaration and not item.switched_off}
    return [item for item in merged if not item.switched_off or item.declaration not in deployed]
