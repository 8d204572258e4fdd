"""What rules refer to by name: an app's secrets, its identities and its variables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from .arm import Json, dig, reach, states
from .unknown import MORE, Unknown, is_open, known_parts

# What it means that the source leaves something out: the app has none ("whole"), has none unless
# the file is used to update it ("likely"), or nothing at all ("partial").
Extent = Literal["whole", "likely", "partial"]

SYSTEM_IDENTITY = "system"

_ID_NAME = "/userassignedidentities/"
_SERVICES = {
    "azure-servicebus": re.compile(r"service[-_]?bus|endpoint=sb:|(?<![a-z])a?sb(?![a-z])"),
    "azure-eventhub": re.compile(r"event[-_]?hub"),
    "azure-queue": re.compile(r"storage|accountkey="),
}


@dataclass(frozen=True)
class Names:
    # Each name, and the scaler types that its value, or else the name itself, points to.
    known: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # How sure it is that there are no others.
    extent: Extent = "partial"

    def lacks(self, name: str) -> bool:
        if self.extent == "partial":
            return False
        return not any(could_be_same(name, other) for other in self.known)


def could_be_same(one: str, other: str) -> bool:
    """Return whether two texts may be equal. With holes, only their ends can tell them apart."""
    if not isinstance(one, Unknown) and not isinstance(other, Unknown):
        return one == other
    if "*" in one or "*" in other:  # A concealed part.
        return True
    if _ID_NAME in one and _ID_NAME in other:  # Two IDs must agree in their last step too.
        if not could_be_same(*(type(id_)(id_.rpartition(_ID_NAME)[2]) for id_ in (one, other))):
            return False
    first, second = known_parts(one), known_parts(other)
    starts, ends = zip(first[0], second[0], strict=False), (first[-1][::-1], second[-1][::-1])
    return all(a == b for a, b in (*starts, *zip(*ends, strict=False)))


def lowered(text: str) -> str:
    return type(text)(text.lower())


def services_in(text: Any) -> tuple[str, ...]:
    text = text.lower() if isinstance(text, str) else ""
    return tuple(name for name, pattern in _SERVICES.items() if pattern.search(text))


def secrets_of(document: Json, extent: Extent) -> Names:
    configuration = reach(document, "properties", "configuration")
    return _named(reach(configuration, "secrets"), states(configuration, "secrets") or extent)


def variables_of(containers: Sequence[Json]) -> Names:
    """Return the variables of the first container, which is where KEDA looks."""
    if not containers or is_open(list(containers)):
        return Names()
    return _named(reach(containers[0], "env"), "whole")


def values_of(containers: Sequence[Json]) -> dict[str, str]:
    """Return each variable of the first container with its value, which a secret leaves unknown."""
    entries = dig(containers[0], "env") if containers else None
    values = {}
    for entry in entries if isinstance(entries, list) else ():
        value = dig(entry, "value")
        is_secret = dig(entry, "secretRef") or isinstance(value, dict | list | None)
        text = value if isinstance(value, str) else str(value)
        values[str(dig(entry, "name"))] = MORE if is_secret else text
    return values


def identities_of(document: Json, extent: Extent) -> Names:
    """Return "system" and the resource ID of each user-assigned identity, in lower case."""
    identity = reach(document, "identity")
    kind, assigned = reach(identity, "type"), reach(identity, "userAssignedIdentities") or {}
    if isinstance(kind, Unknown) or not isinstance(assigned, dict | list):
        return Names()
    names = [lowered(name) for name in assigned if isinstance(name, str)]
    if "systemassigned" in str(kind).lower():
        names.append(SYSTEM_IDENTITY)
    return Names(dict.fromkeys(names, ()), states(document, "identity") or extent)


def _named(entries: Any, extent: Extent) -> Names:
    if not isinstance(entries or [], list):
        return Names()
    known = {}
    for entry in entries or ():
        name = reach(entry, "name")
        name = name if isinstance(name, str) else str(name)
        known[name] = services_in(dig(entry, "value")) or services_in(name)
    return Names(known, extent)
