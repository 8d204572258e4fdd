"""Drops the readings of an app that another reading of the same app makes needless."""

from collections.abc import Collection, Hashable
from dataclasses import replace
from pathlib import Path

from ..definition.resource import Declaration, Resource
from ..definition.unknown import is_telling, known_parts
from .contents import Contents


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


def outside_plans(source: Contents, plans: list[Resource]) -> Contents:
    """Return the Terraform source without what a plan has worked out in full."""
    planned = {Declaration(_folder(str(item.file)), str(item.alias)) for item in plans}
    named = {(item.alias, item.name) for item in plans if item.name}
    folders = {item.root for item in planned}

    def is_planned(item: Resource) -> bool:
        root = (
            str(Path(item.declaration.root).resolve())
            if item.declaration
            else _folder(str(item.file))
        )
        return Declaration(root, str(item.alias)) in planned or (item.alias, item.name) in named

    return replace(
        source,
        resources=[item for item in source.resources if not is_planned(item)],
        skipped=[item for item in source.skipped if _folder(item.source) not in folders],
    )


def _folder(file: str) -> str:
    return str(Path(file).parent.resolve())
