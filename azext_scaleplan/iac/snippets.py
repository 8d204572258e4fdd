"""The proposed scale block, for the user's own YAML, Bicep or Terraform."""

from typing import Any

from ..apply.differences import replica_differences
from ..definition.arm import Json, RuleBlock, unwrap, whole_if_possible
from ..definition.changes import Proposed
from ..definition.credentials import MASK, masked
from ..definition.errors import InputError
from ..definition.model import Definition
from .notation import Notation
from .terraform.mapping import APP_SCALE_NAMES, JOB_SCALE_NAMES, RULE_BLOCKS

# For a credential, or a value that the source leaves to the deployment.
YOURS = "<YOURS>"
# hashicorp/terraform-provider-azurerm 5.2.0, internal/services/containerapps.
_MOST_AZURERM_REPLICAS = 300
_AZURERM_RULE_TYPES = """
    activemq artemis-queue aws-cloudwatch aws-dynamodb aws-dynamodb-streams aws-kinesis-stream
    aws-sqs-queue azure-app-insights azure-blob azure-data-explorer azure-eventhub
    azure-log-analytics azure-monitor azure-pipelines azure-queue azure-servicebus cassandra cpu
    cron datadog elasticsearch external external-push gcp-pubsub gcp-stackdriver gcp-storage
    github-runner graphite http huawei-cloudeye ibmmq influxdb kafka kubernetes-workload liiklus
    memory metrics-api mongodb mssql mysql nats-jetstream new-relic openstack-metric
    openstack-swift postgresql predictkube prometheus pulsar rabbitmq redis redis-cluster
    redis-cluster-streams redis-sentinel redis-sentinel-streams redis-streams selenium-grid
    solace-event-queue stan tcp
""".split()  # noqa: SIM905
_AZURERM_APP_PLACE = "These replace the limits and rules in the template of azurerm_container_app."
_AZURERM_JOB_PLACE = "This replaces scale in event_trigger_config of azurerm_container_app_job."
_TERRAFORM_NAMES = {
    key: {**APP_SCALE_NAMES, **JOB_SCALE_NAMES}[key]
    for key in (
        "minReplicas",
        "maxReplicas",
        "minExecutions",
        "maxExecutions",
        "pollingInterval",
        "cooldownPeriod",
    )
}
_LANGUAGES = {"bicep": "bicep", "bicepparam": "bicep", "tf": "terraform", "tofu": "terraform"}
_HCL = Notation("hcl")


def source_snippet(proposal: Proposed) -> str | None:
    """Return the scale block in the language of the app's file, if all its rules are known."""
    try:
        return snippet(*proposal, _language_of(proposal.current))
    except InputError:
        return None


def _language_of(definition: Definition) -> str:
    suffix = str(definition.resource.file).lower().rpartition(".")[2]
    return _LANGUAGES.get(suffix, "yaml")


def snippet(before: Definition, after: Definition, language: str) -> str:
    """Return the scale block of `after` in "yaml", "bicep" or "terraform", with notes above it."""
    scale, is_job = _filled(masked(after.resource.scale, "scale", after.resource)), after.is_job
    if not isinstance(scale.get("rules", []), list) or YOURS in scale.get("rules", []):
        raise InputError("--emit needs every rule, and the source leaves some to the deployment.")
    scale = {key: scale[key] for key in (*_TERRAFORM_NAMES, *scale) if key in scale}
    if "rules" in scale:
        scale["rules"] = scale.pop("rules")
    place = "properties.configuration.eventTriggerConfig" if is_job else "properties.template"
    notes = [f"This replaces the scale block in {place}."]
    if language != "terraform":
        lines = Notation("bicep" if language == "bicep" else "yaml").lines("scale: ", scale)
    elif after.resource.api_version and _language_of(after) == "terraform":  # It uses azapi.
        lines = _HCL.lines("scale = ", scale)
    elif refused := refused_by_azurerm(scale, is_job):
        lines = _HCL.lines("scale = ", scale)
        notes.insert(0, f"The azurerm provider refuses {refused}, so this is for azapi_resource.")
    else:
        notes = [_AZURERM_JOB_PLACE if is_job else _AZURERM_APP_PLACE]
        if scale.get("cooldownPeriod") == 0:
            scale["cooldownPeriod"] = 1
            notes.append("The cooldown is 1 in place of 0, which that provider refuses.")
        lines = _terraform(scale, is_job)
    if any(YOURS in line for line in lines):
        notes.append(f"Where it says {YOURS}, keep the value or expression that you have now.")
    for item in replica_differences(before, after):
        notes.append(f"Outside this block, also set {item.setting} to {item.after}.")
    mark = "//" if language == "bicep" else "#"
    return "".join(f"{line}\n" for line in (*(f"{mark} {note}" for note in notes), *lines))


def _filled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item) for item in value]
    return YOURS if value in (None, MASK) else value


def _terraform(scale: Json, is_job: bool) -> list[str]:
    limits = {name: scale[key] for key, name in _TERRAFORM_NAMES.items() if key in scale}
    lines = list(_HCL.body(limits))
    for rule in scale.get("rules", []):
        block_type, arguments = azurerm_rule(unwrap(rule, is_job))
        lines += ["", *_HCL.body({block_type: [arguments]})]
    return ["scale {", *_HCL.nested(lines), "}"] if is_job else lines


def azurerm_rule(rule: RuleBlock) -> tuple[str, Json]:
    """Return the type of the azurerm provider's block for a rule, and what is in that block."""
    metadata, keys = rule.metadata, set(rule.metadata)
    concurrency = [metadata[key] for key in keys & {"concurrentRequests", "concurrentConnections"}]
    values: Json
    # The short forms have no room for an identity or for other keys.
    if rule.wrapper in ("http", "tcp") and not rule.identity and len(keys) == len(concurrency) == 1:
        block_type, values = RULE_BLOCKS[rule.wrapper], {"concurrent_requests": concurrency[0]}
    elif (
        rule.wrapper == "azureQueue" and not rule.identity and keys == {"queueName", "queueLength"}
    ):
        length = whole_if_possible(metadata["queueLength"])
        block_type = RULE_BLOCKS[rule.wrapper]
        values = {"queue_name": metadata["queueName"], "queue_length": length}
    else:
        identity = "System" if str(rule.identity).lower() == "system" else rule.identity
        block_type = RULE_BLOCKS["custom"] if rule.wrapper else "rules"
        values = {"custom_rule_type": rule.type, "identity_id": identity, "metadata": metadata}
    auth = [
        _given(
            {"secret_name": it.get("secretRef"), "trigger_parameter": it.get("triggerParameter")}
        )
        for it in rule.auth or ()
    ]
    return block_type, _given({"name": rule.name, **values, "authentication": auth or None})


def _given(values: Json) -> Json:
    return {key: value for key, value in values.items() if value is not None}


def refused_by_azurerm(scale: Json, is_job: bool) -> str | None:
    """Return what the azurerm provider would refuse of a scale block."""
    maximum = scale.get("maxReplicas")
    if isinstance(maximum, int) and maximum > _MOST_AZURERM_REPLICAS:
        return f"more than {_MOST_AZURERM_REPLICAS} replicas"
    for rule in scale.get("rules", []):
        if (rule_type := unwrap(rule, is_job).type) not in _AZURERM_RULE_TYPES:
            return f"the rule type {_HCL.scalar(rule_type)}"
    return None
