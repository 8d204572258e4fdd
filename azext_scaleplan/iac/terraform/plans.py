"""Reads Terraform plans and states."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from ...definition.arm import Json, dig
from ...definition.errors import InputError
from ...definition.origin import TextOrigin
from ...definition.resource import Resource, read_resource
from ...definition.unknown import concealed, hole
from ...files.source import Source
from ...files.text import too_deep
from ..contents import Contents, with_actor_stores
from .mapping import (
    AZAPI_TYPES,
    AZURERM_TYPES,
    arm_shape,
    is_app_or_job,
    is_dapr_component,
    is_update,
)
from .planned import INSTANCE_KEY
from .updates import Declared, with_updates

_MODULES_AND_REST = re.compile(r"((?:module\.[\w-]+(?:\[[^\]]*\])?\.)*)(.*)")


class _Instance(NamedTuple):
    address: str
    type: str
    values: Any
    # The object of the document that holds it.
    written: Json


def for_terraform(name: str) -> InputError:
    """Return the error for a binary plan or a plan's log."""
    return InputError(
        f"{name} is for Terraform to read. Run `terraform plan -out=tfplan` and "
        "`terraform show -json tfplan > plan.json`, and give plan.json."
    )


def is_terraform(document: Any) -> bool:
    marks = {"terraform_version", "planned_values", "resource_changes", "format_version"}
    return isinstance(document, dict) and not marks.isdisjoint(document)


def terraform_contents(source: Source, document: Json) -> Contents:
    """Return the apps and jobs of a plan or a state."""
    if document.get("errored") is True:
        raise InputError(f"{source.name} is a plan that failed, so it is not complete.")
    declared, components = [], []
    try:
        for instance in (*_planned_instances(document), *_stored_instances(document)):
            if not isinstance(instance.values, dict):
                raise InputError(f"{source.name} has no values for {instance.address}.")
            shape = arm_shape(instance.type, instance.values)
            if is_dapr_component(shape.get("type")):
                components.append(dig(shape, "properties"))
            elif is_app_or_job(shape.get("type")):
                parts = [instance.written]
                declared.append(Declared(instance.address, shape, parts, is_update(instance.type)))
        declared = with_updates(declared, partial(_referred_to, document.get("configuration")))
    except RecursionError:
        raise too_deep(source.name) from None
    resources = [_resource(source, item) for item in declared]
    instead = "is a Terraform plan or state with no container app or job."
    return Contents(with_actor_stores(resources, components), instead=instead)


def _resource(source: Source, item: Declared[Json]) -> Resource:
    return read_resource(
        item.shape,
        source.name,
        "partial" if item.is_update else "whole",
        form="template",
        alias=item.address,
        origin=TextOrigin(lambda: [source.excerpt(part) for part in item.parts]),
    )


def _referred_to(
    configuration: Any, update: Declared[Json], targets: list[Declared[Json]]
) -> list[Declared[Json]]:
    """Return the targets that the expression of an update's `resource_id` refers to."""
    modules, own = _MODULES_AND_REST.findall(update.address)[0]
    module = dig(configuration, "root_module")
    for name in INSTANCE_KEY.sub("", modules).split(".")[1::2]:
        module = dig(module, "module_calls", name, "module")
    blocks = {str(block.get("address")): block for block in _objects(dig(module, "resources"))}
    references = dig(
        blocks.get(INSTANCE_KEY.sub("", own)), "expressions", "resource_id", "references"
    )
    # They run from the most exact to the least: app.x["a"].id, app.x["a"], app.x.
    for reference in references if isinstance(references, list) else ():
        starts = (f"{modules}{reference}.", f"{modules}{reference}[")
        if found := [item for item in targets if f"{item.address}.".startswith(starts)]:
            # Two blocks with the same for_each are paired by its key.
            keys = INSTANCE_KEY.findall(update.address)
            return [item for item in found if INSTANCE_KEY.findall(item.address) == keys] or found
    return targets


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _is_ours(resource: Json) -> bool:
    return resource.get("type") in (*AZURERM_TYPES, *AZAPI_TYPES) and resource.get("mode") != "data"


def _planned_instances(document: Json) -> Iterator[_Instance]:
    """Yield the instances in the output of `terraform show -json`."""
    changes = {
        str(item.get("address")): item
        for item in _objects(document.get("resource_changes"))
        if not item.get("deposed")
    }
    root = dig(document.get("planned_values") or document.get("values"), "root_module")
    for item in _in_modules(root):
        address = str(item.get("address") or f"{item['type']}.{item.get('name')}")
        change = dig(changes.get(address), "change")
        sensitive = item.get("sensitive_values") or dig(change, "after_sensitive")
        values = _overlaid(item.get("values"), dig(change, "after_unknown"), sensitive)
        yield _Instance(address, item["type"], values, item)
    if root is not None:
        return
    for address, item in changes.items():
        change = item.get("change")
        if dig(change, "after") is not None and _is_ours(item):
            values = _overlaid(
                dig(change, "after"), dig(change, "after_unknown"), dig(change, "after_sensitive")
            )
            yield _Instance(address, item["type"], values, item)


def _stored_instances(document: Json) -> Iterator[_Instance]:
    """Yield the instances in a .tfstate file."""
    for item in filter(_is_ours, _objects(document.get("resources"))):
        name = ".".join(str(item[key]) for key in ("module", "type", "name") if key in item)
        for instance in _objects(item.get("instances")):
            index = f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
            values = _overlaid(instance.get("attributes"), None, _sensitive_marks(instance))
            if not instance.get("deposed"):
                yield _Instance(name + index, item["type"], values, instance)


def _in_modules(module: Any) -> Iterator[Json]:
    yield from filter(_is_ours, _objects(dig(module, "resources")))
    for child in _objects(dig(module, "child_modules")):
        yield from _in_modules(child)


def _sensitive_marks(instance: Json) -> Json:
    """Return the paths of a state file's sensitive values as the tree that a plan has."""
    tree: Json = {}
    for path in instance.get("sensitive_attributes") or ():
        steps = [dig(step, "value") for step in _objects(path)]
        keys = [str(step["value"] if isinstance(step, dict) else step) for step in steps]
        holder: Any = tree
        for key in keys[:-1]:
            holder = holder.setdefault(key, {}) if isinstance(holder, dict) else holder
        if keys and isinstance(holder, dict):
            holder[keys[-1]] = True
    return tree


def _overlaid(value: Any, unknown: Any, sensitive: Any, key: str = "value") -> Any:
    """Return a value with the marks that a plan keeps beside it, in two trees of its shape."""
    if unknown is True:
        return hole(key)
    if key == "body" and isinstance(value, str):  # azapi 1.x
        try:
            value = json.loads(value, parse_constant=str)
        except ValueError:
            return hole(key)
    elif key == "body" and isinstance(value, dict) and value.keys() == {"value", "type"}:
        value = value["value"]  # A state file keeps the type of a dynamic value beside it.
    if isinstance(value, dict) or (value is None and isinstance(unknown, dict) and unknown):
        names = {**(value or {}), **(unknown if isinstance(unknown, dict) else {})}
        value = {
            name: _overlaid(_part(value, name), _part(unknown, name), _part(sensitive, name), name)
            for name in names
        }
    elif isinstance(value, list):
        value = [
            _overlaid(item, _part(unknown, index), _part(sensitive, index), key)
            for index, item in enumerate(value)
        ]
    return concealed(value) if sensitive is True else value


def _part(tree: Any, key: str | int) -> Any:
    if isinstance(tree, list):
        return tree[key] if isinstance(key, int) and key < len(tree) else None
    return tree.get(str(key)) if isinstance(tree, dict) else None
