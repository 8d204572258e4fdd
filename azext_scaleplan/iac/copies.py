"""Drops the readings of an app that another reading of the same app makes needless."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ..definition.resource import Declaration, Resource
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


def without_switched_off(resources: list[Resource]) -> list[Resource]:
    """Drop an app that is off with one parameter file and on with another.

    Where a condition chooses between two declarations of one name, they count as one app.
    """
    if not any(item.switched_off for item in resources):
        return resources
    deployed = [item for item in resources if item.declaration and not item.switched_off]
    declarations = {item.declaration for item in deployed}
    by_name: dict[tuple[str | None, str | None], Declaration | None] = {
        (it.file, it.name): it.declaration for it in deployed if it.name
    }
    return [
        replace(item, declaration=by_name.get((item.file, item.name), item.declaration))
        if item.switched_off
        else item
        for item in resources
        if not item.switched_off or item.declaration not in declarations
    ]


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
