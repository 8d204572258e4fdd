"""Findings about settings that stand where Azure does not read them."""

import re
from collections.abc import Iterator

from ..definition import catalogue, prose
from ..definition.arm import dig
from ..definition.credentials import masked_label
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.resource import Resource
from ..definition.unknown import Unknown

# The service's ContainerAppInvalidPropertyValue error; the azurerm provider checks the same.
_RULE_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?")
# The first API versions with these fields. 2024-03-01 came later but has none of them.
_SINCE = {"identity": "2024-02-02", "pollingInterval": "2024-08-02", "cooldownPeriod": "2024-08-02"}
NEWER_VERSION = "Deploy with API version 2025-01-01 or later."


def api_lacks(resource: Resource, field: str) -> bool:
    """Return whether the API version that the source deploys with has no such field."""
    date = (resource.api_version or "")[:10]
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", date)) and (
        date < _SINCE[field] or date == "2024-03-01"
    )


def misplaced_block(definition: Definition) -> Iterator[Finding]:
    resource = definition.resource
    if place := resource.misplaced_scale:
        home = "configuration.eventTriggerConfig" if definition.is_job else "template"
        low, high = (
            resource.defaults[resource.scale_key(k)] for k in ("minReplicas", "maxReplicas")
        )
        effect = (
            "so it has no effect"
            if resource.scale
            else f"so the defaults apply: {low} to {high} {definition.unit}"
        )
        yield Finding(
            "scale-block-misplaced",
            f"Azure does not read {place}, {effect}.",
            f"Move the settings to properties.{home}.scale.",
            key=place.rpartition(".")[2],
        )


def ignored_keys(definition: Definition) -> Iterator[Finding]:
    resource = definition.resource
    known = [*resource.defaults, "rules"]
    for key in resource.scale:
        if key not in (*known, "allowScalingRuleOverride") and resource.file:
            yield Finding(
                "ignored-scale-key",
                f"'{masked_label(key)}' is not a scale setting of "
                f"{'a job' if definition.is_job else 'an app'}, so it has no effect.",
                f"The settings are {prose.listing(known)}.",
                key=key,
            )


def timers_newer_than_api(definition: Definition) -> Iterator[Finding]:
    resource = definition.resource
    for key in () if definition.is_job else ("pollingInterval", "cooldownPeriod"):
        if key in resource.scale and not definition.is_default(key) and api_lacks(resource, key):
            yield Finding(
                "ignored-scale-key",
                f"API version {resource.api_version} has no {key}, so the app would keep the "
                f"default of {prose.duration(resource.defaults[key])} or be refused.",
                NEWER_VERSION,
                key=key,
            )


def wrapped_traffic_rule_on_job(definition: Definition) -> Iterator[Finding]:
    rules = definition.resource.scale.get("rules")
    for rule in rules if definition.is_job and isinstance(rules, list) else ():
        for kind in ("http", "tcp"):
            if dig(rule, kind) is not None:
                name = rule.get("name")
                yield job_rule_unsupported(
                    kind, masked_label(name) if isinstance(name, str) else None
                )


def job_rule_unsupported(rule_type: str, name: str | None) -> Finding:
    label = f"rule '{name}'" if name else "that rule"
    message = f"A job cannot scale on {rule_type}, so {label} starts nothing."
    fix = "Use a queue or event rule, or run it as an app."
    return Finding("job-rule-unsupported", message, fix, name)


def rule_name(definition: Definition, rule: Rule) -> Iterator[Finding]:
    name = rule.written.name
    if not isinstance(name, Unknown) and not _RULE_NAME.fullmatch(name):
        if definition.resource.file and not definition.resource.deployed:
            valid = re.sub(r"[^a-z0-9.]+", "-", rule.key.lower()).strip("-.") or "rule"
            yield Finding(
                "rule-shape-invalid",
                f"Azure refuses the rule name '{rule.name}': a name has only lower-case letters, "
                "digits, - and ., with a letter or digit at both ends.",
                f"Name it '{valid}'.",
                rule.name,
                mild=definition.is_job,  # The refusal is known only from apps.
            )


def stray_fields(definition: Definition, rule: Rule) -> Iterator[Finding]:
    block = rule.written
    if not definition.resource.file:
        return
    inside = f"{block.wrapper}." if block.wrapper else ""
    keys = {key.lower(): key for key in catalogue.keys_read_by(rule.type) or ()}
    for key, value in (*block.outer_extras.items(), *block.inner_extras.items()):
        if key in ("type", "name") or value in ("", {}, []):
            continue
        if block.wrapper == "azureQueue" and (key == "metadata" or key.lower() in keys):
            fix = "Use a custom rule of type azure-queue, with its keys under metadata."
        elif key in ("auth", "identity", "metadata"):
            fix = f"Move it to {inside}{key}."
        elif key.lower() in keys:
            fix = f"Move it to {inside}metadata.{keys[key.lower()]}."
        else:
            fields = "auth and identity" if block.wrapper == "azureQueue" else "metadata and auth"
            message = f"'{masked_label(key)}' is not a field of {rule.label}, so it has no effect."
            fix = f"A rule's settings go in its {fields}."
            yield Finding("ignored-scale-key", message, fix, rule.name, key=key)
            continue
        message = f"Azure does not read '{key}' where {rule.label} has it"
        if "target" in rule.defaults and key not in ("auth", "identity") and rule.target:
            message += f", so the target is the default of {prose.number(rule.target)}"
        yield Finding("rule-shape-invalid", f"{message}.", fix, rule.name, key=key)


def incomplete_auth(_definition: Definition, rule: Rule) -> Iterator[Finding]:
    for entry in rule.written.auth or ():
        if missing := [key for key in ("secretRef", "triggerParameter") if not entry.get(key)]:
            yield Finding(
                "rule-shape-invalid",
                f"An auth entry of {rule.label} has no {prose.listing(missing, 'or')}, so it "
                "gives the scaler nothing.",
                "Write each as {secretRef: SECRET_NAME, triggerParameter: PARAMETER}.",
                rule.name,
                key="auth",
            )


CHECKS = (misplaced_block, ignored_keys, timers_newer_than_api, wrapped_traffic_rule_on_job)
RULE_CHECKS = (rule_name, stray_fields, incomplete_auth)
