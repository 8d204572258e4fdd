"""Reads the apps and jobs of an ARM template, whether it was written or compiled."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from ...checks import findings_of
from ...definition import prose
from ...definition.arm import Json, dig, states
from ...definition.errors import InputError
from ...definition.findings import Finding
from ...definition.inventory import Skipped
from ...definition.origin import Excerpt, TextOrigin
from ...definition.reader import read_definition
from ...definition.resource import Declaration, Resource, read_resource
from ...definition.unknown import hole
from ...files.source import Source
from ...files.text import too_deep
from ..contents import Contents, with_actor_stores
from .limits import LimitError
from .parameters import Parameters
from .walk import Deployed, PlacedError, ResourceCopy, Trail, walk


class Locator(Protocol):
    """Finds the resource at the end of a trail in the text that the user wrote."""

    def excerpts(self, trail: Trail) -> Sequence[Excerpt]:
        """Return the resource and then, going outwards, whatever may hold its rules."""

    def symbols(self, trail: Trail) -> Sequence[str]:
        """Return the symbolic names of the resource and of the modules around it."""


@dataclass(frozen=True)
class JsonLocator:
    source: Source

    def excerpts(self, trail: Trail) -> list[Excerpt]:
        excerpts = [self.source.excerpt(*(step.resource for step in reversed(trail)))]
        for index, step in reversed(list(enumerate(trail))):
            passed = dig(trail[index - 1].resource, "properties", "parameters") if index else None
            parts = (dig(step.template, "variables"), passed, dig(step.template, "parameters"))
            excerpts += [self.source.excerpt(it) for it in parts if isinstance(it, dict) and it]
        return excerpts

    def symbols(self, trail: Trail) -> list[str]:
        return [step.symbol for step in reversed(trail) if step.symbol]


@dataclass(frozen=True)
class Template:
    # The file that was asked for, which may be a .bicepparam file.
    file: str
    document: Json
    locator: Locator
    # The file that the template itself is in.
    path: str
    # Another template may deploy it, and pass what its defaults leave empty.
    may_be_module: bool = False


class TemplateOrigin(TextOrigin):
    """Keeps what a value can be traced through: the module calls, and then the parameters."""

    def __init__(self, template: Template, trail: Trail, given: Parameters) -> None:
        super().__init__(partial(template.locator.excerpts, trail))
        self.template = template
        self.trail = trail
        self.given = given


def template_contents(template: Template, given: Parameters) -> Contents:
    deployed = _walked(template, given, {})
    resources = _resources(template, given, deployed)
    declared = dig(template.document, "parameters")
    declared = declared if isinstance(declared, dict) else {}
    return Contents(
        resources=_without_false_errors(resources, template, given, declared),
        skipped=[
            *(_linked(template, trail) for trail in deployed.linked),
            *(_hosted_site(template, site) for site in deployed.hosted_sites),
        ],
        parameters=set(map(str.lower, declared)),
        instead="is a template that deploys no container app or job.",
    )


def _walked(template: Template, given: Parameters, defaults: Json) -> Deployed:
    try:
        return walk(template.document, {**defaults, **given.values})
    except PlacedError as error:
        file, line = TemplateOrigin(template, error.trail, given).start
        raise InputError(f"{file}, in the resource at line {line}: {error}.") from None
    except LimitError as error:
        raise InputError(f"{template.file} {error}.") from None
    except RecursionError:
        raise too_deep(template.file) from None


def _resources(template: Template, given: Parameters, deployed: Deployed) -> list[Resource]:
    root = os.path.splitext(os.path.abspath(template.path))[0]  # noqa: PTH100, PTH122
    resources = []
    for found in deployed.resources:
        resource = read_resource(
            found.document,
            template.file,
            "whole",
            form="template",
            origin=TemplateOrigin(template, found.trail, given),
            parameter_file=given.file,
            declaration=Declaration(root, found.address),
            short_names=template.locator.symbols(found.trail),
            switched_off=found.switches is not None,
            workload_profile_type=_profile_type(found.document, deployed.environments),
            source_findings=() if found.switches is None else [_switched_off(found.switches)],
        )
        if type(subscription := found.document.get("subscriptionId")) is str:
            address = replace(resource.address, subscription=subscription)
            resource = replace(resource, address=address)
        resources.append(resource)
    return with_actor_stores(resources, [dig(item, "properties") for item in deployed.components])


def _without_false_errors(
    resources: list[Resource], template: Template, given: Parameters, declared: Json
) -> list[Resource]:
    """Read an app again with the empty defaults as unknown, if they are what breaks it.

    Whoever deploys a module, or switches an app on, passes those values.
    """
    empty = {
        name.lower(): hole(name)
        for name, entry in declared.items()
        if dig(entry, "defaultValue") in ("", [], {})
        or (dig(entry, "nullable") and not states(entry, "defaultValue"))
    }
    doubtful = [
        item for item in resources if empty and (template.may_be_module or item.switched_off)
    ]
    errors = {item.declaration: _errors_in(item) for item in doubtful}
    if not any(errors.values()):
        return resources
    reread = _resources(template, given, _walked(template, given, empty))
    better = {
        item.declaration: item
        for item in reread
        if _errors_in(item) < errors.get(item.declaration, 0)
    }
    return [
        replace(
            better.get(item.declaration, item),
            switched_off=item.switched_off,
            source_findings=item.source_findings,
        )
        for item in resources
    ]


def _errors_in(resource: Resource) -> int:
    findings = () if resource.other_trigger else findings_of(read_definition(resource))
    return sum(finding.severity == "error" for finding in findings)


def _profile_type(app: Json, environments: list[Json]) -> str | None:
    """Return the type of the app's workload profile, if the template's environments agree on it."""
    properties = dig(app, "properties")
    wanted = dig(properties, "workloadProfileName")
    if type(wanted) is not str:
        return None
    home = dig(properties, "environmentId") or dig(properties, "managedEnvironmentId")
    # A module's output, or an ID that the template builds, ends in the environment's name.
    _, marker, name = str(home).lower().rpartition("/managedenvironments/")
    types = [
        dig(profile, "workloadProfileType")
        for item in environments
        if marker and str(item["name"]).lower() == name
        if isinstance(profiles := dig(item, "properties", "workloadProfiles"), list)
        for profile in profiles
        if str(dig(profile, "name")).lower() == wanted.lower()
    ]
    is_settled = types and all(type(item) is str and item == types[0] for item in types)
    return types[0] if is_settled else None


def _switched_off(switches: Json) -> Finding:
    cause = "Its condition"
    fix = "If it should be deployed, change the condition."
    if switches:
        cause = f"The value of {prose.listing(switches)}"
        fix = "If it should be deployed, give --parameters."
    if len(switches) == 1 and isinstance(value := next(iter(switches.values())), bool):
        assignment = f"{next(iter(switches))}={str(not value).lower()}"
        fix = f"If it should be deployed, give --parameters {assignment}."
    message = f"{cause} switches it off, so it is not deployed. It was checked all the same."
    return Finding("switched-off", message, fix)


def _linked(template: Template, trail: Trail) -> Skipped:
    file, line = template.locator.excerpts(trail)[0].place(0)
    reason = f"{file} links to other templates. Any app or job in this one was not checked."
    fix = "Check that template too."
    if symbol := next(iter(template.locator.symbols(trail)), None):
        reason = f"The module '{symbol}' was not read, so any app or job in it was not checked."
        fix = "It is read once it is restored and its caller compiles."
    return Skipped(file, reason, fix, line, code="template-not-read")


def _hosted_site(template: Template, site: ResourceCopy) -> Skipped:
    file, line = template.locator.excerpts(site.trail)[0].place(0)
    stated = site.document["name"]
    names = [stated] if type(stated) is str else template.locator.symbols(site.trail)
    reason = (
        f"The function app {f'{names[0]!r} ' if names else ''}in {file} runs on a Container Apps "
        "environment. Azure generates its scale rules, so it was not checked."
    )
    fix = "See its limits with `az functionapp config container show`."
    return Skipped(file, reason, fix, line)
