"""Finds the apps and jobs that a template deploys, through its loops and nested deployments."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from ...definition.arm import Json, dig
from ...definition.unknown import MORE
from ..shapes import RESOURCE_TYPE
from .limits import Budget, check_copies
from .scope import DEPLOYMENT, Bindings, Scope, declared_resources
from .syntax import Call, ExpressionError

_COMPONENT = "daprcomponents"
_ENVIRONMENT = "microsoft.app/managedenvironments"
_SITE = "microsoft.web/sites"
_READ_KEYS = ("type", "apiversion", "name", "kind", "location", "identity", "tags", "properties")


class WrittenResource(NamedTuple):
    """A resource as it is written, with the template, scope and loop indexes it is read in."""

    resource: Json
    template: Json
    symbol: str | None
    scope: Scope
    bound: Bindings


Trail = tuple[WrittenResource, ...]


class ResourceCopy(NamedTuple):
    """One copy of a resource, evaluated."""

    document: Json
    trail: Trail
    # Its place in the template, which is the same in Bicep and in its build output.
    address: str
    # None if it is deployed; else the parameters that leave it out, with their values.
    switches: Json | None


@dataclass
class Deployed:
    resources: list[ResourceCopy] = field(default_factory=list)
    components: list[Json] = field(default_factory=list)
    environments: list[Json] = field(default_factory=list)
    # Function apps of type Microsoft.Web/sites that run on a Container Apps environment.
    hosted_sites: list[ResourceCopy] = field(default_factory=list)
    # Deployments whose template is not in the file.
    linked: list[Trail] = field(default_factory=list)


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
    walker = _Walker(Scope(template, supplied, Budget()))
    walker.visit(template, _Place(walker.outermost, bound={}, target={}))
    return walker.found


class _Place(NamedTuple):
    scope: Scope
    bound: Bindings
    # The resourceGroup and subscriptionId that the deployments around it name.
    target: Json
    trail: Trail = ()
    address: str = ""
    switches: Json | None = None
    # How many times the loops around it repeat it.
    repeats: int = 1


def _type(resource: Json) -> str:
    return str(dig(resource, "type")).lower()


class _Walker:
    def __init__(self, outermost: Scope) -> None:
        self.outermost = outermost
        self.found = Deployed()
        self._verdicts: dict[int, tuple[Json, bool]] = {}

    def visit(self, holder: Json, place: _Place) -> None:
        seen: Counter[str] = Counter()
        for symbol, resource in declared_resources(holder):
            if dig(resource, "existing"):
                continue
            seen[kind := _type(resource)] += 1
            if self._matters(resource):
                step = WrittenResource(resource, holder, symbol, place.scope, place.bound)
                address = f"{place.address}/{kind}[{seen[kind]}]"
                try:
                    self._copies(step, place._replace(address=address))
                except ExpressionError as error:
                    raise PlacedError(str(error), (*place.trail, step)) from None

    def _matters(self, resource: Json) -> bool:
        """Return whether it bears on an app or a job, or may hold one. No other is evaluated."""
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
                    or kind in (_ENVIRONMENT, _SITE)
                    or any(self._matters(child) for _, child in children)
                )
            self._verdicts[id(resource)] = resource, verdict and not dig(resource, "existing")
        return self._verdicts[id(resource)][1]

    def _copies(self, step: WrittenResource, place: _Place) -> None:
        scope, copies = place.scope, [place.bound]
        if loop := dig(step.resource, "copy"):
            copies, reads = scope.traced(lambda: [*scope.copies(loop, place.bound, True)])
            if not copies:
                place = self._switched_off(place, reads)
                copies = [
                    *scope.copies({"name": dig(loop, "name"), "count": MORE}, place.bound, True)
                ]
        check_copies(repeats := place.repeats * len(copies))
        condition = dig(step.resource, "condition")
        for index, bound in enumerate(copies):
            here = place._replace(
                bound=bound,
                trail=(*place.trail, step._replace(bound=bound)),
                address=f"{place.address}[{index}]",
                repeats=repeats,
            )
            # One whose condition is not known may be deployed, so it is not marked as off.
            verdict, reads = scope.traced(partial(scope.value, condition, bound))
            is_off = str(verdict).lower() == "false"
            self._one(step.resource, self._switched_off(here, reads) if is_off else here)

    def _switched_off(self, place: _Place, names: set[str]) -> _Place:
        values = {name: self.outermost.value(Call("parameters", (name,))) for name in sorted(names)}
        return place._replace(switches={**(place.switches or {}), **values})

    def _one(self, resource: Json, place: _Place) -> None:
        def evaluated(value: Any) -> Any:
            place.scope.budget.weigh(value := place.scope.value(value, place.bound, strict=False))
            return value

        def found(document: Json) -> ResourceCopy:
            return ResourceCopy(document, place.trail, place.address, place.switches)

        kind = str(place.scope.value(dig(resource, "type"), place.bound)).lower()
        if kind == DEPLOYMENT:
            return self._deployment(resource, place)
        parts = {key: value for key, value in resource.items() if key.lower() in _READ_KEYS}
        if RESOURCE_TYPE.fullmatch(kind):
            self.found.resources.append(found({**evaluated(parts), **place.target}))
            check_copies(len(self.found.resources))
        elif kind.endswith(_COMPONENT) and place.switches is None:
            self.found.components.append(evaluated(parts))
        elif kind == _ENVIRONMENT:
            self.found.environments.append(evaluated(_name_and(resource, "workloadProfiles")))
        elif kind == _SITE:
            site = evaluated(_name_and(resource, "managedEnvironmentId"))
            if dig(site, "properties", "managedEnvironmentId"):
                self.found.hosted_sites.append(found(site))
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


def _name_and(resource: Json, key: str) -> Json:
    """Return as little of a resource as must be evaluated for its name and one property."""
    properties = dig(resource, "properties")
    if isinstance(properties, dict):
        properties = {key: dig(properties, key)}
    return {"name": dig(resource, "name"), "properties": properties}
