"""Maps the values of a Terraform resource to the ARM shape, for plans and source alike.

Source: hashicorp/terraform-provider-azurerm 5.2.0, internal/services/containerapps.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ...definition.arm import Json, dig, reach
from ...definition.unknown import MORE, Unknown, is_open
from ..shapes import RESOURCE_TYPE

APP = "azurerm_container_app"
JOB = "azurerm_container_app_job"
DAPR_COMPONENT = "azurerm_container_app_environment_dapr_component"
AZURERM_TYPES = (APP, JOB, DAPR_COMPONENT)
AZAPI_TYPES = ("azapi_resource", "azapi_update_resource", "azapi_resource_action")

# Each table gives the provider's names by ARM's.
APP_SCALE_NAMES = {
    "minReplicas": "min_replicas",
    "maxReplicas": "max_replicas",
    "cooldownPeriod": "cooldown_period_in_seconds",
    "pollingInterval": "polling_interval_in_seconds",
}
JOB_SCALE_NAMES = {
    "minExecutions": "min_executions",
    "maxExecutions": "max_executions",
    "pollingInterval": "polling_interval_in_seconds",
}
TRIGGER_NAMES = {"parallelism": "parallelism", "replicaCompletionCount": "replica_completion_count"}
RULE_BLOCKS = {
    "azureQueue": "azure_queue_scale_rule",
    "custom": "custom_scale_rule",
    "http": "http_scale_rule",
    "tcp": "tcp_scale_rule",
}
RULE_NAMES = {
    "type": "custom_rule_type",
    "metadata": "metadata",
    "identity": "identity_id",
    "queueName": "queue_name",
    "queueLength": "queue_length",
}
# The provider sends this key for TCP rules too.
CONCURRENCY_NAMES = {"concurrentRequests": "concurrent_requests"}
GRACE_PERIOD = "termination_grace_period_seconds"

_OWN_NAMES = {"id": "id", "name": "name", "location": "location", "tags": "tags"}


def arm_shape(resource_type: str, values: Json) -> Json:
    """Return what the provider sends for a resource, with its ID and its resource group."""
    if resource_type in AZAPI_TYPES:
        return _azapi(resource_type, values)
    if resource_type == DAPR_COMPONENT:
        return {"type": "Microsoft.App/managedEnvironments/daprComponents", "properties": values}
    is_job = resource_type == JOB
    template = _block(values, "template")
    secrets = _blocks(values, "secret", dict) + _blocks(values, "secrets", dict)
    configuration = _job_configuration(values) if is_job else _app_configuration(values)
    shaped: Json = {"containers": _blocks(template, "container", _container)}
    if not is_job:
        # The provider does not send a 0, which is its default.
        shaped["terminationGracePeriodSeconds"] = reach(template, GRACE_PERIOD) or None
        shaped["scale"] = _app_scale(template)
    return {
        "type": f"Microsoft.App/{'jobs' if is_job else 'containerApps'}",
        **_renamed(values, _OWN_NAMES),
        "resourceGroup": dig(values, "resource_group_name"),
        "identity": _identity(values),
        "properties": {
            "environmentId": dig(values, "container_app_environment_id"),
            "workloadProfileName": dig(values, "workload_profile_name"),
            "configuration": {"secrets": secrets, **configuration},
            "template": shaped,
        },
    }


def is_app_or_job(arm_type: Any) -> bool:
    return RESOURCE_TYPE.fullmatch(str(arm_type)) is not None


def is_dapr_component(arm_type: Any) -> bool:
    return str(arm_type).lower().partition("@")[0].endswith("/daprcomponents")


def is_update(resource_type: str) -> bool:
    return resource_type in ("azapi_update_resource", "azapi_resource_action")


def patched(old: Any, new: Any) -> Any:
    """Return a document with another laid over it. Objects merge, and lists are replaced."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return old if new is None else new
    if is_open(new):  # It may replace any value that it does not name.
        old = {}
    return {**old, **{key: patched(old.get(key), value) for key, value in new.items()}}


def _block(holder: Any, key: str) -> Any:
    """Return a block that Terraform holds as a list of at most one."""
    value = reach(holder, key)
    if not isinstance(value, list):
        return value
    return MORE if is_open(value) else next(iter(value), None)


def _blocks(holder: Any, key: str, convert: Callable[[Json], Any]) -> list[Any]:
    value = reach(holder, key)
    if isinstance(value, Unknown):
        return [MORE]
    items = value if isinstance(value, list) else []
    return [convert(item) if isinstance(item, dict) else MORE for item in items]


def _renamed(holder: Any, names: Mapping[str, str]) -> Any:
    """Return the values that are set, under ARM's names. The empty string means not set."""
    if not isinstance(holder, dict):
        return holder
    return {new: holder[old] for new, old in names.items() if holder.get(old) not in (None, "")}


def _identity(values: Json) -> Any:
    identity = _block(values, "identity")
    if not isinstance(identity, dict):
        return identity
    return {"type": identity.get("type"), "userAssignedIdentities": identity.get("identity_ids")}


def _azapi(resource_type: str, values: Json) -> Json:
    is_patch = dig(values, "method") == "PATCH" and not dig(values, "action")
    if resource_type == "azapi_resource_action" and not is_patch:
        return {}
    arm_type, _, version = str(dig(values, "type")).partition("@")
    body = dig(values, "body")
    if not isinstance(body, dict) or (is_open(body) and dig(body, "properties") is None):
        body = {"properties": MORE if body else {}}
    # azapi keeps secrets in a second body, which it merges with the first.
    secrets = reach(values, "sensitive_body", "properties", "configuration", "secrets")
    if secrets and isinstance(dig(body, "properties", "configuration"), dict):
        body = patched(body, {"properties": {"configuration": {"secrets": secrets}}})
    parent = str(dig(values, "parent_id")).split("/")
    return {
        **body,
        **({"identity": identity} if (identity := _identity(values)) else {}),
        **_renamed(values, _OWN_NAMES),
        **_renamed(values, {"id": "resource_id"}),
        "type": arm_type,
        "apiVersion": None if "{" in version else version,
        "resourceGroup": parent[4] if len(parent) == 5 and "{" not in parent[4] else None,
    }


def _container(container: Json) -> Json:
    variable_names = {"name": "name", "value": "value", "secretRef": "secret_name"}
    return {
        **_renamed(container, {"name": "name", "image": "image"}),
        "resources": _renamed(container, {"cpu": "cpu", "memory": "memory"}),
        "env": _blocks(container, "env", partial(_renamed, names=variable_names)),
    }


def _app_configuration(values: Json) -> Json:
    dapr = _block(values, "dapr")
    ingress = _block(values, "ingress")
    if isinstance(ingress, dict):
        ingress = {
            "external": ingress.get("external_enabled") or False,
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
    scale = _renamed(template, APP_SCALE_NAMES)
    # A state holds 0 for a timer that Azure did not report; the provider refuses to set one.
    for timer in ("cooldownPeriod", "pollingInterval"):
        if scale.get(timer) == 0:
            del scale[timer]
    scale["rules"] = [
        rule
        for wrapper, block in RULE_BLOCKS.items()
        for rule in _blocks(template, block, partial(_rule, wrapper))
    ]
    return scale


def _rule(wrapper: str | None, rule: Json) -> Json:
    body = _renamed(rule, RULE_NAMES)
    auth_names = {"secretRef": "secret_name", "triggerParameter": "trigger_parameter"}
    auth = _blocks(rule, "authentication", partial(_renamed, names=auth_names))
    if wrapper in ("http", "tcp"):
        body["metadata"] = _renamed(rule, CONCURRENCY_NAMES)
        auth = [item for item in auth if reach(item, "triggerParameter")]  # It is optional here.
    if auth:
        body["auth"] = auth
    return {"name": rule.get("name"), **({wrapper: body} if wrapper else body)}


def _job_configuration(values: Json) -> Json:
    configuration: Json = _renamed(values, {"replicaTimeout": "replica_timeout_in_seconds"})
    trigger = _block(values, "event_trigger_config")
    if trigger is None:
        is_scheduled = _block(values, "schedule_trigger_config") is not None
        return {**configuration, "triggerType": "Schedule" if is_scheduled else "Manual"}
    if isinstance(trigger, dict):
        block = _block(trigger, "scale")
        scale = _renamed(block, JOB_SCALE_NAMES)
        if isinstance(scale, dict):
            scale["rules"] = _blocks(block, "rules", partial(_rule, None))
        trigger = {**_renamed(trigger, TRIGGER_NAMES), "scale": scale}
    return {**configuration, "triggerType": "Event", "eventTriggerConfig": trigger}
