"""Reads the apps and jobs of an ARM template, whether it was written or compiled."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ...definition.arm import Json, dig
from ...definition.errors import InputError
from ...definition.findings import Finding
from ...definition.origin import Excerpt, Origin, TextOrigin
from ...definition.resource import Resource, read_resource
from ...files.documents import Source, too_deep
from ..contents import Contents, with_actor_stores
from .limits import LimitError
from .parameters import Parameters
from .walk import PlacedError, Trail, walk

Locator = Callable[[Trail], Sequence[Excerpt]]

_NOT_READ = Finding(
    "template-not-read",
    "This deployment's template is not in the file, so any app or job in it was not checked.",
    "Check that template too.",
)


def template_contents(name: str, template: Json, given: Parameters, locate: Locator) -> Contents:
    try:
        found = walk(template, given.values)
    except PlacedError as error:
        file, line = TextOrigin(partial(locate, error.trail)).start
        raise InputError(f"{file}, in the resource at line {line}: {error}.") from None
    except LimitError as error:
        raise InputError(f"{name} {error}.") from None
    except RecursionError:
        raise too_deep(name) from None
    resources = [
        _resource(document, name, TextOrigin(partial(locate, trail)))
        for document, trail in found.resources
    ]
    declared = dig(template, "parameters")
    instead = "is a template that deploys no container app or job."
    if found.left_out:
        instead = (
            "deploys no container app or job with these parameters: a condition or an empty loop "
            "leaves them out. Give --parameters."
        )
    elif found.linked:
        instead = "links to other templates, and holds no container app or job itself. Give those."
    return Contents(
        with_actor_stores(resources, [dig(item, "properties") for item in found.components]),
        [
            Resource(
                file=name, origin=TextOrigin(partial(locate, trail)), source_findings=[_NOT_READ]
            )
            for trail in found.linked
        ],
        parameters=set(map(str.lower, declared)) if isinstance(declared, dict) else set(),
        instead=instead,
    )


def _resource(document: Json, file: str, origin: Origin) -> Resource:
    resource = read_resource(document, file, "whole", form="template", origin=origin)
    subscription = document.get("subscriptionId")
    if type(subscription) is not str:
        return resource
    return replace(resource, address=replace(resource.address, subscription=subscription))


def json_excerpts(source: Source, trail: Trail) -> list[Excerpt]:
    """The resource; then, going outwards, the variables and parameters that may hold its rules."""
    excerpts = [source.excerpt(*(step.resource for step in reversed(trail)))]
    for index, step in reversed(list(enumerate(trail))):
        passed = dig(trail[index - 1].resource, "properties", "parameters") if index else None
        parts = (dig(step.template, "variables"), passed, dig(step.template, "parameters"))
        excerpts += [source.excerpt(part) for part in parts if isinstance(part, dict) and part]
    return excerpts
