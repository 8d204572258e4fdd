"""What reading one file gives, and what bears on how it is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..definition.arm import Json, dig
from ..definition.inventory import Skipped
from ..definition.resource import Resource
from .templates.parameters import Parameters

if TYPE_CHECKING:
    from .bicep.source import BicepFile


@dataclass(frozen=True)
class FileOptions:
    parameters: Parameters = field(default_factory=Parameters)
    # Whether Bicep may fetch the registry modules that its cache lacks.
    restore: bool = True
    # The folders to look for the Bicep compiler in, written as PATH is; None for the PATH.
    compiler_path: str | None = None
    # It takes the place of the compiler, for text that is in no file.
    template_of: "Callable[[BicepFile], Json | None] | None" = None


@dataclass
class Contents:
    resources: list[Resource] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    # The parameters or variables that it declares, in lower case; None if it has no template.
    parameters: set[str] | None = None
    # The files that a script gives to --yaml, which are read beside it.
    refers_to: list[str] = field(default_factory=list)
    # Why there are no resources. It completes "FILE ...".
    instead: str | None = None
    # Why the file cannot be deployed as it is, although something could be read from it.
    failure: str | None = None

    def add(self, other: "Contents") -> None:
        self.resources += other.resources
        self.skipped += other.skipped
        self.instead = self.instead or other.instead
        if other.parameters is not None:
            self.parameters = {*(self.parameters or ()), *other.parameters}


def with_actor_stores(resources: list[Resource], components: Sequence[Json]) -> list[Resource]:
    """Mark the apps that a Dapr actor state store is scoped to, given its `properties`."""
    scopes = [
        scope
        for component in components
        if isinstance(dig(component, "scopes"), list)
        and isinstance(dig(component, "metadata"), list)
        for entry in dig(component, "metadata")
        if dig(entry, "name") == "actorStateStore" and str(dig(entry, "value")).lower() == "true"
        for scope in dig(component, "scopes")
    ]
    return [
        replace(item, has_actor_store=True)
        if item.dapr and dig(item.dapr, "appId") in scopes
        else item
        for item in resources
    ]
