"""Reads what az prints and takes: an app, a revision or a job, or any part with a scale block."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..definition.arm import SCALE_KEYS, WRAPPERS, Json, dig
from ..definition.findings import Finding
from ..definition.inventory import Skipped
from ..definition.origin import TextOrigin
from ..definition.resource import Resource, read_resource, with_siblings
from ..definition.unknown import Unknown, marked
from ..files.source import Source
from ..files.text import DEEPEST_NESTING, too_deep

# Apps were under Microsoft.Web in the preview, with the same scale block.
APP_OR_JOB = r"microsoft\.(?:app|web)/(?:containerapps|jobs)"
RESOURCE_TYPE = re.compile(rf"{APP_OR_JOB}(/revisions)?(@.*)?", re.IGNORECASE)

_SCALE_KEYS = {key.lower() for key in SCALE_KEYS}
_RULE_BODIES = {key.lower() for key in (*WRAPPERS, "metadata")}
_JOB_KEYS = {"minexecutions", "maxexecutions"}
_CONFIGURATION_KEYS = {
    "ingress",
    "activerevisionsmode",
    "triggertype",
    "eventtriggerconfig",
    "dapr",
}
_ROOT_KEYS = {"name", "type", "location", "identity", "resourcegroup", "tags", "kind"}
_NO_TIMERS = Finding(
    "value-unknown",
    "Azure does not show a revision's cooldown and polling interval, so the defaults are assumed.",
    "For the real ones, give the output of `az containerapp show`.",
    mild=True,
)


class WrittenOrigin(TextOrigin):
    """A definition that is written out as one item of a file, with no expression in it."""

    def __init__(self, source: Source, item: Any) -> None:
        super().__init__(lambda: [source.excerpt(item)])
        self.source = source
        self.item = item


def shaped_resources(
    source: Source, items: list[Any], as_job: bool, bare: bool
) -> tuple[list[Resource], list[Any]]:
    """Return the apps, revisions and jobs among the items, and the other items.

    `as_job` settles what a bare scale block belongs to; `bare`, whether one is expected.
    """
    shapes = [(item, _arm_shape(item, as_job, bare)) for item in items]
    pairs = [(item, shape) for item, shape in shapes if shape]
    resources = [
        read_resource(
            with_placeholders(shape),
            source.name,
            origin=WrittenOrigin(source, item),
            source_findings=[_NO_TIMERS] if _hides_timers(shape) else (),
        )
        for item, shape in pairs
    ]
    others = [item for item, shape in shapes if not shape]
    return _with_history(resources, [shape for _, shape in pairs]), others


def foreign_apps(source: Source, items: list[Any]) -> list[Skipped]:
    """Return the apps in another tool's layout, such as that of Azure Service Operator."""
    found, level = [], items
    while level := [item for item in level if isinstance(item, dict | list)]:
        others = []
        for item in level:
            if not _is_foreign(item):
                others.append(item)
                continue
            _, line = WrittenOrigin(source, item).place(None, "scale")
            reason = f"{source.name} has an app that is not laid out as az or ARM takes it."
            fix = (
                "Put its template and configuration under `properties`, or check it once it is "
                "deployed, with `check -g GROUP`."
            )
            found.append(Skipped(source.name, reason, fix, line, code="template-not-read"))
        level = [it for item in others for it in (item.values() if type(item) is dict else item)]
    return found


def _is_foreign(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    kind = str(item.get("kind"))
    is_job = kind == "Job" and "app.azure.com" in str(item.get("apiVersion"))
    return is_job or kind.lower() == "containerapp" or is_scale(dig(item, "template", "scale"))


def _hides_timers(shape: Json) -> bool:
    is_revision = "/revisions" in f"{dig(shape, 'type')}{dig(shape, 'id')}".lower()
    return is_revision and dig(shape, "properties", "template", "scale", "cooldownPeriod") is None


def listed(document: Any) -> Iterator[Any]:
    """Return the items of a list, as az, ARM, Resource Graph and kubectl print one, or else it."""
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
    """Return whether the output of `show` has a placeholder where Azure would take none."""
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
    if is_scale(document) if bare else is_scale_alone(document):
        document = {"scale": document}
    elif not is_scale(dig(document, "scale")):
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
        or is_scale(dig(properties, "scale"))
    )


def is_scale(block: Any) -> bool:
    if _keys(block) & (_SCALE_KEYS - {"rules"}):
        return True
    rules = dig(block, "rules")
    return isinstance(rules, list) and any(map(is_rule, rules))


def is_scale_alone(block: Any) -> bool:
    """Return whether it has only a scale block's keys. A Helm chart's `autoscaling` has others."""
    return is_scale(block) and _keys(block) <= _SCALE_KEYS


def is_rule(item: Any) -> bool:
    """Return whether it looks like a scale rule. Linters and pipelines have `rules` too."""
    return "name" in _keys(item) and not _keys(item).isdisjoint(_RULE_BODIES)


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
