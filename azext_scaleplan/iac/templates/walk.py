"""Finds the apps and jobs that a template deploys, through its loops and nested deployments."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from ...definition.arm import Json, dig
from ...definition.unknown import Unknown
from ..shapes import RESOURCE_TYPE
from .limits import Budget, check_copies
from .scope import DEPLOYMENT, Bindings, Scope, declared_resources
from .syntax import ExpressionError

_COMPONENT = "daprcomponents"
_READ_KEYS = ("type", "apiversion", "name", "kind", "location", "identity", "properties")


class Step(NamedTuple):
    """A resource as it is written, and the template that it is written in."""

    resource: Json
    template: Json
    symbol: str | None


Trail = tuple[Step, ...]


@dataclass
class Deployed:
    resources: list[tuple[Json, Trail]] = field(default_factory=list)
    components: list[Json] = field(default_factory=list)
    # Deployments whose template is not in the file.
    linked: list[Trail] = field(default_factory=list)
    # How many apps and jobs a condition or an empty loop leaves out.
    left_out: int = 0


class PlacedError(Exception):
    def __init__(self, problem: str, trail: Trail) -> None:
        super().__init__(problem)
        self.trail = trail


def is_template(document: Any) -> bool:
    if "deploymenttemplate" in str(dig(document, "$schema")).lower():
        return True
    return isinstance(document, dict) and any(
        _type(resource).startswith("microsoft.") and dig(resource, "apiVersion")
        for _, resource in declared_resources(document)
    )


def walk(template: Json, parameters: Json) -> Deployed:
    supplied = {name: partial(parameters.get, name) for name in parameters}
    walker = _Walker()
    walker.visit(template, _Place(Scope(template, supplied, Budget()), {}, (), {}, 1))
    return walker.found


class _Place(NamedTuple):
    scope: Scope
    bound: Bindings
    trail: Trail
    # The resourceGroup and subscriptionId that the deployments around it name.
    target: Json
    # How many times the loops around it repeat it.
    repeats: int


def _type(resource: Json) -> str:
    return str(dig(resource, "type")).lower()


class _Walker:
    def __init__(self) -> None:
        self.found = Deployed()
        self._verdicts: dict[int, tuple[Json, bool]] = {}

    def visit(self, holder: Json, place: _Place) -> None:
        for symbol, resource in declared_resources(holder):
            if not self._matters(resource):
                continue
            here = place._replace(trail=(*place.trail, Step(resource, holder, symbol)))
            try:
                self._copies(resource, here)
            except ExpressionError as error:
                raise PlacedError(str(error), here.trail) from None

    def _matters(self, resource: Json) -> bool:
        """Whether it is an app or a job, or may hold one. Nothing else is evaluated."""
        if id(resource) not in self._verdicts:
            kind, inner = _type(resource), dig(resource, "properties", "template")
            if kind == DEPLOYMENT and not isinstance(inner, dict):
                verdict = True
            else:
                children = declared_resources(inner if kind == DEPLOYMENT else resource)
                verdict = (
                    bool(RESOURCE_TYPE.fullmatch(kind))
                    or kind.startswith("[")
                    or kind.endswith(_COMPONENT)
                    or any(self._matters(child) for _, child in children)
                )
            self._verdicts[id(resource)] = resource, verdict and not dig(resource, "existing")
        return self._verdicts[id(resource)][1]

    def _copies(self, resource: Json, place: _Place) -> None:
        scope, loop = place.scope, dig(resource, "copy")
        copies = list(scope.copies(loop, place.bound, True)) if loop else [place.bound]
        check_copies(place.repeats * len(copies))
        deployed = 0
        for bound in copies:
            condition = scope.value(dig(resource, "condition"), bound)
            # One whose condition is not known may be deployed, so it is checked.
            if isinstance(condition, Unknown) or str(condition).lower() != "false":
                deployed += 1
                self._one(
                    resource, place._replace(bound=bound, repeats=place.repeats * len(copies))
                )
        self.found.left_out += not deployed and not _type(resource).endswith(_COMPONENT)

    def _one(self, resource: Json, place: _Place) -> None:
        scope = place.scope
        kind = str(scope.value(dig(resource, "type"), place.bound)).lower()
        if kind == DEPLOYMENT:
            return self._deployment(resource, place)
        if RESOURCE_TYPE.fullmatch(kind) or kind.endswith(_COMPONENT):
            parts = {key: value for key, value in resource.items() if key.lower() in _READ_KEYS}
            document = {**scope.value(parts, place.bound, strict=False), **place.target}
            scope.budget.weigh(document)
            if kind.endswith(_COMPONENT):
                self.found.components.append(document)
            else:
                self.found.resources.append((document, place.trail))
                check_copies(len(self.found.resources))
        return self.visit(resource, place._replace(trail=place.trail[:-1]))

    def _deployment(self, deployment: Json, place: _Place) -> None:
        scope, template = place.scope, dig(deployment, "properties", "template")
        if isinstance(template, str):
            template = scope.value(template, place.bound)
        if not isinstance(template, dict):
            if all(trail[-1].resource is not deployment for trail in self.found.linked[-1:]):
                self.found.linked.append(place.trail)
            return
        target = {
            key: scope.value(dig(deployment, key), place.bound, strict=False)
            for key in ("resourceGroup", "subscriptionId")
            if dig(deployment, key)
        }
        place = place._replace(target={**place.target, **target})
        if inner := scope.nested(deployment, template, place.bound):
            place = place._replace(scope=inner, bound={})
        self.visit(template, place)
