"""The proposed scale block, for the user's own YAML, Bicep or Terraform."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from ..definition.arm import Json, RuleBlock, unwrap
from ..definition.credentials import MASK
from ..definition.errors import InputError

# For a credential, or a value that the source leaves to the deployment.
YOURS = "<YOURS>"
# hashicorp/terraform-provider-azurerm 5.2.0, internal/services/containerapps.
_MOST_AZURERM_REPLICAS = 300
_TERRAFORM_NAMES = {
    "minReplicas": "min_replicas",
    "maxReplicas": "max_replicas",
    "minExecutions": "min_executions",
    "maxExecutions": "max_executions",
    "pollingInterval": "polling_interval_in_seconds",
    "cooldownPeriod": "cooldown_period_in_seconds",
}
_SIZES = ("cpu", "memory", "gracePeriod")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\"}


def snippet_of(result: Json, language: str) -> str:
    is_job = result["proposed"]["kind"] == "job"
    scale = _filled(result["scale"])
    if not isinstance(scale.get("rules", []), list) or YOURS in scale.get("rules", []):
        raise InputError("--emit needs every rule, and the source leaves some to the deployment.")
    scale = {key: scale[key] for key in sorted(scale, key=_order)}
    place = "properties.configuration.eventTriggerConfig" if is_job else "properties.template"
    notes = [f"This replaces the scale block in {place}."]
    if language == "terraform":
        lines, notes = list(_terraform(scale, is_job)), _terraform_notes(scale, is_job)
    else:
        lines = list(_bicep("scale: ", scale)) if language == "bicep" else _yaml(scale)
    if any(YOURS in line for line in lines):
        notes.append(f"Where it says {YOURS}, keep the value or expression that you have now.")
    notes += [
        f"The proposal also needs a {change['setting']} of {change['to']}."
        for change in result["changes"]
        if change["setting"] in _SIZES
    ]
    mark = "//" if language == "bicep" else "#"
    return "".join(f"{line}\n" for line in (*(f"{mark} {note}" for note in notes), *lines))


def _order(key: str) -> int:
    return [*_TERRAFORM_NAMES, key].index(key) + len(_TERRAFORM_NAMES) * (key == "rules")


def _filled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item) for item in value]
    return YOURS if value in (None, MASK) else value


class _Dumper(yaml.SafeDumper):
    """Quotes all that is not a plain word, since YAML readers differ on what is a number."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        plain = re.fullmatch(r"[A-Za-z][\w/.-]+", data, re.ASCII)
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if plain else '"')


_Dumper.add_representer(str, _Dumper.represent_str)


def _yaml(scale: Json) -> list[str]:
    return yaml.dump({"scale": scale}, Dumper=_Dumper, sort_keys=False, width=2**20).splitlines()


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return (f"  {line}" if line else line for line in lines)


def _escaped(text: str, code: str) -> str:
    return "".join(
        _ESCAPES.get(char) or (char if " " <= char <= "~" else code.format(ord(char)))
        for char in text
    )


def _bicep_text(text: str) -> str:
    return "'" + _escaped(text, "\\u{{{:X}}}").replace("'", "\\'").replace("${", "\\${") + "'"


def _bicep(lead: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield lead + "{"
        for key, item in value.items():
            name = key if _IDENTIFIER.fullmatch(key) else _bicep_text(key)
            yield from _indented(_bicep(f"{name}: ", item))
        yield "}"
    elif isinstance(value, list):
        yield lead + "["
        for item in value:
            yield from _indented(_bicep("", item))
        yield "]"
    else:
        yield lead + (_bicep_text(value) if isinstance(value, str) else str(value).lower())


def _hcl(value: Any) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    text = _escaped(value, "\\U{:08X}").replace('"', '\\"')
    return '"' + text.replace("${", "$${").replace("%{", "%%{") + '"'


def _attributes(values: Json) -> Iterator[str]:
    """Lined up, as `terraform fmt` leaves them."""
    given = {key: value for key, value in values.items() if value is not None}
    width = max(map(len, given), default=0)
    return (f"{key:{width}} = {_hcl(value)}" for key, value in given.items())


def _block(name: str, *parts: Iterator[str]) -> Iterator[str]:
    yield f"{name} {{"
    for part in parts:
        yield from _indented(part)
    yield "}"


def _terraform(scale: Json, is_job: bool) -> Iterator[str]:
    def body() -> Iterator[str]:
        yield from _attributes({name: scale.get(key) for key, name in _TERRAFORM_NAMES.items()})
        for rule in scale.get("rules", []):
            yield ""
            yield from _terraform_rule(unwrap(rule, is_job))

    return _block("scale", body()) if is_job else body()


def _terraform_rule(rule: RuleBlock) -> Iterator[str]:
    auth = [
        _block(
            "authentication",
            _attributes(
                {
                    "secret_name": it.get("secretRef"),
                    "trigger_parameter": it.get("triggerParameter"),
                }
            ),
        )
        for it in rule.auth or ()
    ]
    metadata, keys = rule.metadata, set(rule.metadata)
    # The short forms have no room for an identity or for other keys.
    if rule.wrapper in ("http", "tcp") and not rule.identity and len(keys) == 1:
        if keys < {"concurrentRequests", "concurrentConnections"}:
            values = {"name": rule.name, "concurrent_requests": next(iter(metadata.values()))}
            return _block(f"{rule.wrapper}_scale_rule", _attributes(values), *auth)
    if rule.wrapper == "azureQueue" and not rule.identity and keys == {"queueName", "queueLength"}:
        length = metadata["queueLength"]
        queue = {
            "name": rule.name,
            "queue_name": metadata["queueName"],
            "queue_length": int(length) if length.isdecimal() else length,
        }
        return _block("azure_queue_scale_rule", _attributes(queue), *auth)
    identity = "System" if str(rule.identity).lower() == "system" else rule.identity
    entries = {key if _IDENTIFIER.fullmatch(key) else _hcl(key): metadata[key] for key in metadata}
    return _block(
        "custom_scale_rule" if rule.wrapper else "rules",
        _attributes({"name": rule.name, "custom_rule_type": rule.type, "identity_id": identity}),
        _block("metadata =", _attributes(entries)),
        *auth,
    )


def _terraform_notes(scale: Json, is_job: bool) -> list[str]:
    if is_job:
        return ["This replaces scale in event_trigger_config of azurerm_container_app_job."]
    notes = ["These replace the limits and scale rules in the template of azurerm_container_app."]
    maximum = scale.get("maxReplicas")
    if isinstance(maximum, int) and maximum > _MOST_AZURERM_REPLICAS:
        notes.append(
            f"That provider refuses more than {_MOST_AZURERM_REPLICAS} replicas; azapi_resource "
            "takes more."
        )
    return notes
