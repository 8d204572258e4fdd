"""Gives a short label to each app whose name the deployment decides."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from pathlib import PurePath

from ..definition.resource import Resource
from ..definition.unknown import Unknown, is_telling

_LONG_HOLE = re.compile(r"\{[^{}]{25,}\}")
# These say what it is, and not which.
_GENERIC = re.compile(
    r"(az(ure)?|aca|acr|res)?[_-]?(container)?[_-]?(apps?)?[_-]?(job)?[_-]?(resources?|module|upsert)?"
    r"|main|this|default",
    re.IGNORECASE,
)


def labelled(resources: list[Resource]) -> list[Resource]:
    """Return the resources, each unnamed one with a first short name that no other app has."""
    choices: dict[Hashable, list[str]] = {}
    for index, item in enumerate(resources):
        if not item.name:
            choices.setdefault(item.declaration or index, _choices(item))
    if not choices:
        return resources
    uses = Counter(name for names in choices.values() for name in set(names))
    uses.update({item.name for item in resources if item.name and item.declaration not in choices})
    labels = {key: next((n for n in names if uses[n] == 1), None) for key, names in choices.items()}
    numbers: Counter[str] = Counter()
    found = []
    for index, item in enumerate(resources):
        key = item.declaration or index
        if not item.name and not labels[key] and (choices[key] or len(choices) > 1):
            numbers[base := next(iter(choices[key]), item.kind)] += 1
            labels[key] = f"{base}#{numbers[base]}"
        label = None if item.name else labels[key]
        found.append(replace(item, short_names=(label, *item.short_names)) if label else item)
    return found


def _choices(resource: Resource) -> list[str]:
    """Return what it could be called, the best first."""
    specific = [name for name in resource.short_names if not _GENERIC.fullmatch(name)]
    alias = resource.alias
    pattern = [_LONG_HOLE.sub("{...}", alias)] if alias else []
    if alias and (not isinstance(alias, Unknown) or is_telling(alias)):
        specific += pattern
    file = PurePath(resource.file or "")
    # azd names a service's manifest and its Bicep after the service.
    stem = file.name.partition(".")[0]
    if resource.short_names or ".tmpl." in file.name:
        specific += [name for name in (stem, file.parent.name) if _is_own(name, resource)][:1]
    return [*specific, *resource.short_names, *pattern]


def _is_own(name: str, resource: Resource) -> bool:
    """Return whether the name of a file or a folder says which app is in it."""
    is_layout = name.lower() in ("infra", "infrastructure", "bicep", "modules", "standard input")
    return not (is_layout or _GENERIC.fullmatch(name) or resource.parameter_file == resource.file)
