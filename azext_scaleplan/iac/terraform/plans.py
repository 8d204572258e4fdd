"""Reads Terraform plans and states, for the azurerm and azapi providers.

Source: hashicorp/terraform-provider-azurerm 5.2.0, internal/services/containerapps.
"""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from ...definition.arm import Json, dig, reach
from ...definition.errors import InputError
from ...definition.origin import TextOrigin
from ...definition.resource import Resource, read_resource
from ...definition.unknown import MORE, Unknown, concealed, hole
from ...files.documents import Source, too_deep
from ..contents import Contents, with_actor_stores
from ..shapes import RESOURCE_TYPE
from .updates import Declared, with_updates

_KINDS = (
    "azurerm_container_app",
    "azurerm_container_app_job",
    "azurerm_container_app_environment_dapr_component",
    "azapi_resource",
    "azapi_update_resource",
)


class _Instance(NamedTuple):
    address: str
    kind: str
    values: Any
    written: Json


def for_terraform(name: str) -> InputError:
    return InputError(
        f"{name} is for Terraform to read. Run `terraform plan -out=tfplan` and "
        "`terraform show -json tfplan > plan.json`, and give plan.json."
    )


def is_terraform(document: Any) -> bool:
    marks = {"terraform_version", "planned_values", "resource_changes", "format_version"}
    return isinstance(document, dict) and not marks.isdisjoint(document)


def terraform_contents(source: Source, document: Json) -> Contents:
    if document.get("errored") is True:
        raise InputError(f"{source.name} is a plan that failed, so it is not complete.")
    declared, components = [], []
    try:
        for instance in _instances(document):
            if not isinstance(instance.values, dict):
                raise InputError(f"{source.name} has no values for {instance.address}.")
            shape = _arm_shape(instance)
            if instance.kind.endswith("dapr_component"):
                components.append(instance.values)
            elif str(dig(shape, "type")).lower().endswith("/daprcomponents"):
                components.append(dig(shape, "properties"))
            elif RESOURCE_TYPE.fullmatch(str(dig(shape, "type"))):
                is_update = instance.kind == "azapi_update_resource"
                declared.append(Declared(instance.address, shape, [instance.written], is_update))
        declared = with_updates(declared, document.get("configuration"))
    except RecursionError:
        raise too_deep(source.name) from None
    resources = [_resource(source, item) for item in declared]
    instead = "is a Terraform plan or state with no container app or job."
    return Contents(with_actor_stores(resources, components), instead=instead)


def _resource(source: Source, item: Declared) -> Resource:
    return read_resource(
        item.shape,
        source.name,
        "partial" if item.is_update else "whole",
        form="template",
        alias=item.address,
        origin=TextOrigin(lambda: [source.excerpt(part) for part in item.written]),
    )


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _is_ours(resource: Json) -> bool:
    return resource.get("type") in _KINDS and resource.get("mode") != "data"


def _instances(document: Json) -> Iterator[_Instance]:
    listed = (
        item for item in _objects(document.get("resource_changes")) if not item.get("deposed")
    )
    changes = {str(item.get("address")): item for item in listed}
    root = dig(document.get("planned_values") or document.get("values"), "root_module")
    for item in _in_modules(root):
        address = str(item.get("address") or f"{item['type']}.{item.get('name')}")
        change = dig(changes.pop(address, None), "change")
        sensitive = item.get("sensitive_values") or dig(change, "after_sensitive")
        values = _overlaid(item.get("values"), dig(change, "after_unknown"), sensitive)
        yield _Instance(address, item["type"], values, item)
    for address, item in changes.items() if root is None else ():
        after, *marks = (
            dig(item, "change", key) for key in ("after", "after_unknown", "after_sensitive")
        )
        if after is not None and _is_ours(item):
            yield _Instance(address, item["type"], _overlaid(after, *marks), item)
    for item in filter(_is_ours, _objects(document.get("resources"))):  # A .tfstate file.
        name = ".".join(str(item[key]) for key in ("module", "type", "name") if key in item)
        for instance in _objects(item.get("instances")):
            index = f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
            values = _overlaid(instance.get("attributes"), None, _marks(instance))
            if not instance.get("deposed"):
                yield _Instance(name + index, item["type"], values, instance)


def _in_modules(module: Any) -> Iterator[Json]:
    yield from filter(_is_ours, _objects(dig(module, "resources")))
    for child in _objects(dig(module, "child_modules")):
        yield from _in_modules(child)


def _marks(instance: Json) -> Json:
    """The paths of the sensitive values in a state file, as the tree that a plan has."""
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
    """A plan leaves out what is known only after apply, and marks it in a tree of its own."""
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


def _block(holder: Any, key: str) -> Any:
    """Terraform writes a block as a list of at most one."""
    value = reach(holder, key)
    return (value[0] if value else None) if isinstance(value, list) else value


def _blocks(holder: Any, key: str, convert: Any) -> list[Any]:
    value = reach(holder, key)
    if isinstance(value, Unknown):
        return [MORE]
    items = value if isinstance(value, list) else []
    return [convert(item) if isinstance(item, dict) else MORE for item in items]


def _renamed(holder: Any, **names: str) -> Any:
    """The provider's empty string stands for a value that is not set."""
    if not isinstance(holder, dict):
        return holder
    return {new: holder[old] for new, old in names.items() if holder.get(old) not in (None, "")}


def _identity(values: Any) -> Any:
    identity = _block(values, "identity")
    if not isinstance(identity, dict):
        return identity
    return {"type": identity.get("type"), "userAssignedIdentities": identity.get("identity_ids")}


def _arm_shape(instance: _Instance) -> Json:
    values = instance.values
    if instance.kind.startswith("azapi"):
        return _azapi(values)
    is_job = instance.kind.endswith("job")
    template = _block(values, "template")
    secrets = _blocks(values, "secret", dict) + _blocks(values, "secrets", dict)
    configuration = _job_configuration(values) if is_job else _app_configuration(values)
    shaped: Json = {"containers": _blocks(template, "container", _container)}
    if not is_job:
        # The provider does not send a 0, which is its default.
        shaped["terminationGracePeriodSeconds"] = (
            reach(template, "termination_grace_period_seconds") or None
        )
        shaped["scale"] = _app_scale(template)
    return {
        "type": f"Microsoft.App/{'jobs' if is_job else 'containerApps'}",
        **_renamed(values, id="id", name="name", location="location"),
        "resourceGroup": dig(values, "resource_group_name"),
        "identity": _identity(values),
        "properties": {
            "environmentId": dig(values, "container_app_environment_id"),
            "workloadProfileName": dig(values, "workload_profile_name"),
            "configuration": {"secrets": secrets, **configuration},
            "template": shaped,
        },
    }


def _azapi(values: Any) -> Json:
    resource_type, _, version = str(dig(values, "type")).partition("@")
    body = reach(values, "body")
    parent = str(dig(values, "parent_id")).split("/")
    return {
        **(body if isinstance(body, dict) else {"properties": body or {}}),
        **({"identity": identity} if (identity := _identity(values)) else {}),
        **_renamed(values, id="id", name="name", location="location"),
        **_renamed(values, id="resource_id"),
        "type": resource_type,
        "apiVersion": version,
        "resourceGroup": parent[4] if len(parent) == 5 else None,
    }


def _container(container: Json) -> Json:
    def variable(entry: Json) -> Any:
        return _renamed(entry, name="name", value="value", secretRef="secret_name")

    return {
        **_renamed(container, name="name", image="image"),
        "resources": _renamed(container, cpu="cpu", memory="memory"),
        "env": _blocks(container, "env", variable),
    }


def _app_configuration(values: Any) -> Json:
    dapr = _block(values, "dapr")
    ingress = _block(values, "ingress")
    if isinstance(ingress, dict):
        ingress = {
            "external": ingress.get("external_enabled", False),
            "transport": ingress.get("transport"),
        }
    return {
        "activeRevisionsMode": dig(values, "revision_mode"),
        "ingress": ingress,
        "dapr": {"enabled": True, "appId": dapr.get("app_id")} if isinstance(dapr, dict) else None,
    }


def _app_scale(template: Any) -> Any:
    if not isinstance(template, dict):
        return template
    # A state holds 0 for a timer that Azure did not report; the provider refuses to set one.
    timers = _renamed(
        template,
        cooldownPeriod="cooldown_period_in_seconds",
        pollingInterval="polling_interval_in_seconds",
    )
    return {
        **_renamed(template, minReplicas="min_replicas", maxReplicas="max_replicas"),
        **{key: value for key, value in timers.items() if value != 0},
        "rules": [
            rule
            for key, wrapper in (
                ("azure_queue_scale_rule", "azureQueue"),
                ("custom_scale_rule", "custom"),
                ("http_scale_rule", "http"),
                ("tcp_scale_rule", "tcp"),
            )
            for rule in _blocks(template, key, partial(_rule, wrapper))
        ],
    }


def _rule(wrapper: str | None, rule: Json) -> Json:
    body = _renamed(rule, type="custom_rule_type", metadata="metadata", identity="identity_id")
    body |= _renamed(rule, queueName="queue_name", queueLength="queue_length")
    if wrapper in ("http", "tcp"):  # The provider sends this key for both.
        body["metadata"] = _renamed(rule, concurrentRequests="concurrent_requests")
    entry = partial(_renamed, secretRef="secret_name", triggerParameter="trigger_parameter")
    if auth := _blocks(rule, "authentication", entry):
        if wrapper in ("http", "tcp"):  # There the parameter is optional.
            auth = [item for item in auth if reach(item, "triggerParameter")]
        body["auth"] = auth
    return {"name": rule.get("name"), **({wrapper: body} if wrapper else body)}


def _job_configuration(values: Any) -> Json:
    configuration: Json = _renamed(values, replicaTimeout="replica_timeout_in_seconds")
    trigger = _block(values, "event_trigger_config")
    if trigger is None:
        scheduled = _block(values, "schedule_trigger_config") is not None
        return {**configuration, "triggerType": "Schedule" if scheduled else "Manual"}
    if isinstance(trigger, dict):
        block = _block(trigger, "scale")
        scale = _renamed(
            block,
            minExecutions="min_executions",
            maxExecutions="max_executions",
            pollingInterval="polling_interval_in_seconds",
        )
        if isinstance(scale, dict):
            scale["rules"] = _blocks(block, "rules", partial(_rule, None))
        counts = _renamed(
            trigger, parallelism="parallelism", replicaCompletionCount="replica_completion_count"
        )
        trigger = {**counts, "scale": scale}
    return {**configuration, "triggerType": "Event", "eventTriggerConfig": trigger}
