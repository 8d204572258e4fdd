"""Gives a short label to each app whose name the deployment decides."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from pathlib import PurePath

from ..definition.resource import Declaration, Resource
from ..definition.unknown import Unknown

_LONG_HOLE = re.compile(r"\{[^{}]{25,}\}")
# These say what it is, and not which. They are in lower case, without hyphens and holes.
_GENERIC = re.compile(
    r"(az(ure)?|ac[ar]|ca|res)?(container)?(apps?)?(job)?(resources?|module|upsert)?"
    r"|main|this|default|infra(structure)?|bicep|modules|deploy|standardinput"
)


def labelled(resources: list[Resource]) -> list[Resource]:
    """Return the resources, each unnamed one with a first short name of its own in its file."""
    files: dict[str | None, dict[Hashable, Resource]] = {}
    for item in resources:
        if not item.name:
            file = item.declaration.root if item.declaration else item.file
            files.setdefault(file, {}).setdefault(item.app_key, item)
    labels = {key: label for apps in files.values() for key, label in _labels(apps)}
    labels |= _by_root(labels, [item for apps in files.values() for item in apps.values()])
    return [
        replace(item, short_names=(labels[item.app_key], *item.short_names))
        if not item.name and item.app_key in labels
        else item
        for item in resources
    ]


def _by_root(labels: dict[Hashable, str], apps: list[Resource]) -> dict[Hashable, str]:
    """Return ROOT/LABEL for the apps that several roots deploy from one file under one label."""
    alike: dict[tuple[str, str | None], list[Declaration]] = {}
    for app in apps:
        if app.declaration and app.origin and app.app_key in labels:
            key = labels[app.app_key], app.origin.start[0]
            alike.setdefault(key, []).append(app.declaration)
    found: dict[Hashable, str] = {}
    for (label, _), declarations in alike.items():
        steps = [PurePath(item.root).parts for item in declarations]
        telling = next((row for row in zip(*steps, strict=False) if len(set(row)) > 1), ())
        found |= {
            item: f"{step}/{label}" for item, step in zip(declarations, telling, strict=False)
        }
    return found


def _labels(apps: dict[Hashable, Resource]) -> Iterator[tuple[Hashable, str]]:
    choices = {key: _choices(app) for key, app in apps.items()}
    uses = Counter(name for names in choices.values() for name in set(names))
    numbers: Counter[str] = Counter()
    for key, names in choices.items():
        if own := [name for name in names if uses[name] == 1]:
            yield key, own[0]
        elif len(apps) > 1:
            numbers[base := next(iter(names), apps[key].kind)] += 1
            yield key, f"{base}#{numbers[base]}"


def _choices(resource: Resource) -> list[str]:
    """Return what it could be called, the best first."""
    names = [*resource.short_names]
    if isinstance(resource.alias, Unknown):
        names.append(_LONG_HOLE.sub("{...}", resource.alias))
    elif resource.alias:  # It is a Terraform address, which is always its own but is long.
        return [*sorted(names, key=_is_generic), resource.alias]
    # azd names a service's manifest after the service, and people so name its file or folder.
    file = PurePath(resource.declaration.root if resource.declaration else resource.file or "")
    if resource.short_names or ".tmpl." in file.name:
        stem = file.name.partition(".")[0]
        own = [stem] if not _is_generic(stem) else [file.parent.name]
        names += [name for name in own if not _is_generic(name)]
    return sorted(names, key=_is_generic)


def _is_generic(name: str) -> bool:
    return bool(_GENERIC.fullmatch(re.sub(r"\{[^{}]*\}|[\W_]", "", name).lower()))
