"""Finds the apps, revisions and jobs in a file, and brings each to the ARM shape."""

import re
from dataclasses import replace
from typing import Any

from ..definition.arm import SCALE_KEYS, Json, dig
from ..definition.errors import InputError
from ..definition.resource import Resource, read_resource, with_siblings
from ..definition.unknown import Unknown
from .documents import DEEPEST_NESTING, read_documents, too_deep
from .text import display_name

_PLACEHOLDER = re.compile(
    r"\{\{.*\}\}|\$\{.+\}|\$\([\w.]+\)|#\{.+\}"  # templates, shells, Azure Pipelines
    r"|^\$[A-Z_][A-Z0-9_]*$|\$env:\w|^%[A-Z_]+%$"  # variables
    r"|<[A-Za-z][\w .-]*>|^__\w+__$"  # for a person or a token replacer to fill in
    r"|^\[\w+\(.*\]$"  # ARM template expressions
)
_TYPES = re.compile(r"microsoft\.app/(containerapps(/revisions)?|jobs)(@.*)?", re.IGNORECASE)


def read_resources(path: str, as_job: bool = False) -> list[Resource]:
    """At least one. `as_job` settles what a bare scale block belongs to."""
    name = display_name(path)
    documents = [item for document in read_documents(path) for item in _listed(document)]
    shaped = [shape for item in documents if (shape := _arm_shape(item, as_job)) is not None]
    if not shaped:
        raise InputError(f"{name} {_instead(documents)}")
    try:
        resources = [read_resource(_marked(item), name) for item in shaped]
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return _with_history(resources, shaped)


def _listed(document: Any) -> list[Any]:
    items = dig(document, "value") or document
    return items if isinstance(items, list) else [document]


def _arm_shape(document: Any, as_job: bool) -> Json | None:
    if not isinstance(document, dict):
        return None
    keys = {key.lower() for key in document}
    resource_type = dig(document, "type")
    if isinstance(resource_type, str) and "/" in resource_type:
        if not _TYPES.fullmatch(resource_type):
            return None
    if "properties" in keys:
        parts = (dig(document, "properties", key) for key in ("template", "configuration", "scale"))
        return document if any(part is not None for part in parts) else None
    # `--yaml` also takes the properties at the top, and `--query` prints any part.
    if keys & {"template", "configuration"}:
        return {**document, "properties": document}
    if "eventtriggerconfig" in keys:
        return {"properties": {"configuration": document}}
    if keys & {key.lower() for key in SCALE_KEYS}:
        document = {"scale": document}
    elif not isinstance(dig(document, "scale"), dict):
        return None
    scale_keys = {key.lower() for key in dig(document, "scale")}
    if as_job or scale_keys & {"minexecutions", "maxexecutions"} or "parallelism" in keys:
        properties: Json = {"configuration": {"eventTriggerConfig": document}}
    else:
        properties = {"template": document}
    return {"name": dig(document, "name"), "properties": properties}


def _instead(documents: list[Any]) -> str:
    show = "the output of `az containerapp show`"
    if not any(documents):
        return f"is empty. Give {show}, or a scale block."
    if any("deploymenttemplate" in str(dig(item, "$schema")).lower() for item in documents):
        return f"is an ARM template, which cannot be read. Give {show}, or its scale block."
    return f"holds no container app, job or scale block. Give {show}."


def _marked(document: Json) -> Json:
    # What Azure printed is what is deployed, however much a value looks like a placeholder.
    deployed = dig(document, "properties", "provisioningState") is not None

    def mark(value: Any, depth: int) -> Any:
        if depth > DEEPEST_NESTING:
            raise too_deep("The definition")
        if isinstance(value, dict):
            return {key: mark(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [mark(item, depth + 1) for item in value]
        if not deployed and isinstance(value, str) and _PLACEHOLDER.search(value[:2000]):
            return Unknown(value)
        return value

    marked: Json = mark(document, 0)
    return marked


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
