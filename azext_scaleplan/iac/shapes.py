"""Reads what az prints and takes: an app, a revision or a job, or any part with a scale block."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ..definition.arm import SCALE_KEYS, WRAPPERS, Json, dig
from ..definition.findings import Finding
from ..definition.origin import Excerpt, TextOrigin
from ..definition.resource import Resource, read_resource, with_siblings
from ..definition.unknown import Unknown, marked
from ..files.documents import DEEPEST_NESTING, Source, too_deep

# Apps were under Microsoft.Web in the preview, with the same scale block.
APP_OR_JOB = r"microsoft\.(?:app|web)/(?:containerapps|jobs)"
RESOURCE_TYPE = re.compile(rf"{APP_OR_JOB}(/revisions)?(@.*)?", re.IGNORECASE)

_SCALE_KEYS = {key.lower() for key in SCALE_KEYS}
_JOB_KEYS = {"minexecutions", "maxexecutions"}
_CONFIGURATION_KEYS = {
    "ingress",
    "activerevisionsmode",
    "triggertype",
    "eventtriggerconfig",
    "dapr",
}
_ROOT_KEYS = {"name", "type", "location", "identity", "resourcegroup", "tags", "kind"}
_FOREIGN = Finding(
    "template-not-read",
    "This app is not laid out as az or ARM takes it, so it was not checked.",
    "Put its template and configuration under `properties`, or check it once it is deployed.",
    key="scale",
)


def shaped_resources(
    source: Source, items: list[Any], as_job: bool, bare: bool
) -> tuple[list[Resource], list[Any]]:
    """And the other items.

    `as_job` settles what a bare scale block belongs to; `bare`, whether one is expected.
    """
    shapes = [(item, _arm_shape(item, as_job, bare)) for item in items]
    pairs = [(item, shape) for item, shape in shapes if shape]
    resources = [
        read_resource(
            with_placeholders(shape),
            source.name,
            origin=TextOrigin(partial(_excerpts, source, item)),
        )
        for item, shape in pairs
    ]
    others = [item for item, shape in shapes if not shape]
    return _with_history(resources, [shape for _, shape in pairs]), others


def foreign_apps(source: Source, items: list[Any]) -> list[Resource]:
    """The apps in another tool's format, such as Pulumi's or Azure Service Operator's."""
    found: list[Resource] = []
    level = items
    while level := [item for item in level if isinstance(item, dict | list)]:
        for item in level:
            if _is_scale(dig(item, "template", "scale")):
                origin = TextOrigin(partial(_excerpts, source, item))
                found.append(Resource(file=source.name, origin=origin, source_findings=[_FOREIGN]))
        level = [part for item in level for part in (item.values() if type(item) is dict else item)]
    return found


def _excerpts(source: Source, item: Any) -> list[Excerpt]:
    return [source.excerpt(item)]


def listed(document: Any) -> Iterator[Any]:
    """The items of a list, as az, ARM, Resource Graph and kubectl print one, or else itself."""
    if isinstance(document, dict):
        lists = (document.get(key) for key in ("value", "data", "items"))
        document = next((items for items in lists if isinstance(items, list)), document)
    return iter(document if isinstance(document, list) else [document])


def with_placeholders(document: Json) -> Json:
    # What Azure printed is what is deployed, however much a value looks like a placeholder.
    if dig(document, "properties", "provisioningState") is not None and not _is_edited(document):
        _check_depth([document])
        return document
    found: Json = _marked(document, 0)
    return found


def _is_edited(document: Json) -> bool:
    """People turn the output of `show` into a template. Azure takes no placeholder in these."""
    properties = dig(document, "properties")
    containers = dig(properties, "template", "containers")
    trigger = dig(properties, "configuration", "eventTriggerConfig")
    scale = dig(properties, "template", "scale") or dig(trigger, "scale")
    values = [
        dig(properties, "environmentId"),
        *(dig(item, "image") for item in (containers if isinstance(containers, list) else ())),
        *(scale.values() if isinstance(scale, dict) else ()),
    ]
    return any(isinstance(marked(value), Unknown) for value in values)


def _check_depth(level: list[Any]) -> None:
    for _ in range(DEEPEST_NESTING + 1):
        level = [
            item
            for holder in level
            for item in (holder.values() if type(holder) is dict else holder)
            if type(item) in (dict, list)
        ]
        if not level:
            return
    raise too_deep("The definition")


def _marked(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return marked(value)
    if depth > DEEPEST_NESTING:
        raise too_deep("The definition")
    if isinstance(value, dict):
        return {marked(key): _marked(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_marked(item, depth + 1) for item in value]
    return value


def _keys(value: Any) -> set[str]:
    return set(map(str.lower, value)) if isinstance(value, dict) else set()


def _arm_shape(document: Any, as_job: bool, bare: bool) -> Json | None:
    keys = _keys(document)
    resource_type = dig(document, "type")
    if isinstance(resource_type, str) and "/" in resource_type:
        if not RESOURCE_TYPE.fullmatch(resource_type):
            return None
        if dig(document, "properties") is not None:
            return dict(document)
    elif {"apiversion", "kind"} <= keys and "properties" not in keys:
        return None  # Kubernetes
    if "properties" in keys:
        return document if _is_properties(dig(document, "properties")) else None
    # `--yaml` also takes the properties at the top, and `--query` prints any part.
    if keys & {"template", "configuration"} and _is_properties(document):
        return {**{key: document[key] for key in document if key.lower() in _ROOT_KEYS},
                "properties": document}  # fmt: skip
    if "eventtriggerconfig" in keys or {"triggertype", "replicatimeout"} <= keys:
        return {"properties": {"configuration": document}}
    if _is_scale(document) and (bare or keys <= _SCALE_KEYS):
        document = {"scale": document}
    elif not _is_scale(dig(document, "scale")):
        return None
    if as_job or "parallelism" in keys or _keys(dig(document, "scale")) & _JOB_KEYS:
        properties: Json = {"configuration": {"eventTriggerConfig": document}}
    else:
        properties = {"template": document}
    return {"name": dig(document, "name"), "properties": properties}


def _is_properties(properties: Any) -> bool:
    template = dig(properties, "template")
    return bool(
        isinstance(dig(template, "containers"), list)
        or _keys(template) & {"scale", *_SCALE_KEYS - {"rules"}}
        or _keys(dig(properties, "configuration")) & {"scale", *_CONFIGURATION_KEYS}
        or _is_scale(dig(properties, "scale"))
    )


def _is_scale(block: Any) -> bool:
    """Linters, pipelines and much else have `rules` too, so those alone must look like ours."""
    if _keys(block) & (_SCALE_KEYS - {"rules"}):
        return True
    rules = dig(block, "rules")
    bodies = {key.lower() for key in (*WRAPPERS, "metadata")}
    return isinstance(rules, list) and any(
        "name" in _keys(rule) and _keys(rule) & bodies for rule in rules
    )


def _with_history(resources: list[Resource], documents: list[Json]) -> list[Resource]:
    """Tell each revision in a `revision list` about the others of its app."""
    apps: dict[str, list[tuple[str, int]]] = {}
    for index, (resource, document) in enumerate(zip(resources, documents, strict=True)):
        if resource.address.revision:
            created = str(dig(document, "properties", "createdTime") or "")
            apps.setdefault(resource.address.path.lower(), []).append((created, index))
    for history in apps.values():
        revisions = [resources[index] for _, index in history]
        several = sum(revision.active for revision in revisions) > 1
        for _, index in history:
            superseded = resources[index].superseded or index != max(history)[1]
            revision = replace(resources[index], superseded=superseded, multiple_revisions=several)
            resources[index] = with_siblings(revision, revisions)
    return resources
