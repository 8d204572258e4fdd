"""Turns a resource's scale block into a definition, noting what it cannot read."""

import re
from dataclasses import replace
from typing import Any

from . import prose
from .arm import MOST_REPLICAS, RuleBlock, ShapeError, UnknownShapeError, unwrap
from .catalogue import Scaler, keys_read_by, needs_of, scaler_for
from .credentials import masked_label
from .errors import InputError, UsageError
from .findings import Finding
from .model import SETTING_FLAGS, Definition, Rule
from .resource import Resource
from .units import LARGEST_NUMBER, LONGEST_SECONDS, parse_quantity
from .unknown import MORE, Blanked, Unknown, is_open

_RANGES = {
    "minReplicas": (0, MOST_REPLICAS),
    "maxReplicas": (1, MOST_REPLICAS),
    "pollingInterval": (1, LONGEST_SECONDS),
    "cooldownPeriod": (0, LONGEST_SECONDS),
}
# KEDA reads numbers as JSON, except in the scalers that parse their own (typed_config.go).
_JSON_INTEGER = r"-?(0|[1-9][0-9]*)"
_JSON_NUMBER = _JSON_INTEGER + r"(\.[0-9]+)?([eE][-+]?[0-9]+)?"
_OWN_PARSERS = ("kafka", "azure-blob", "cpu", "memory", "http", "tcp")
# Keys that decide what the target means.
_MODE_KEYS = ("type", "mode", "lagCount")


def read_definition(resource: Resource) -> Definition:
    if resource.other_trigger:
        raise InputError(
            f"{resource.label} has the trigger type {resource.other_trigger}. "
            "Only event-driven jobs have scale rules."
        )
    findings = list(resource.source_findings)
    settings = {
        setting: _setting(resource, setting, findings)
        for setting in SETTING_FLAGS
        if resource.scale_key(setting) in resource.defaults
    }
    _note_unknown_settings(resource, findings)
    low, high = settings["minReplicas"], settings["maxReplicas"]
    if low is not None and high is not None and low > high:
        findings.append(_min_above_max(resource, low, high))
    rules = [_rule(resource, block, findings) for block in _blocks(resource, findings)]
    if not resource.scale.get("rules"):
        rules = _implicit_rules(resource, findings)
    return Definition(resource, settings, rules, findings)


def _min_above_max(resource: Resource, low: int, high: int) -> Finding:
    key = resource.scale_key("maxReplicas")
    is_default = key not in resource.scale
    is_patch = is_default and resource.extent == "partial" and resource.file is not None
    maximum = "default maximum" if is_default else "maximum"
    doubt = ", unless the deployed one is higher" if is_patch else ""
    return Finding(
        "min-above-max",
        f"The minimum of {low} is above the {maximum} of {high}{doubt}.",
        f"{'Set' if is_default else 'Swap them, or raise'} {key} to {low} or more.",
        fatal=not resource.is_job,
        key=resource.scale_key("minReplicas"),
        mild=is_patch,
    )


def _setting(resource: Resource, setting: str, findings: list[Finding]) -> int | None:
    key = resource.scale_key(setting)
    value = resource.scale.get(key, resource.defaults[key])
    low, high = _RANGES[setting]
    if isinstance(value, Unknown):
        return None
    is_whole = type(value) is int
    if not is_whole or not low <= value <= high:
        found = f"{value:,}" if is_whole else "not a whole number"
        message = f"{key} is {found}; it must be from {low} to {high:,}."
        fix = f"Set {key} to a whole number in that range."
        # Azure does not state a range for the timers, or a top for a job's limits.
        unstated = "Replicas" not in setting or (resource.is_job and value != 0)
        mild = is_whole and value >= 0 and unstated
        findings.append(Finding("limit-out-of-range", message, fix, fatal=True, key=key, mild=mild))
    return value if is_whole else None


def _note_unknown_settings(resource: Resource, findings: list[Finding]) -> None:
    keys = [key for key in resource.defaults if isinstance(resource.scale.get(key), Unknown)]
    if keys:
        message = f"{prose.listing(keys)} {'is' if len(keys) == 1 else 'are'} not known."
        findings.append(Finding("value-unknown", message, _how_to_fill(resource), key=keys[0]))


def _how_to_fill(resource: Resource) -> str:
    if resource.form == "template":
        return "Give its inputs with --parameters, or check the app once it is deployed."
    return "Use the filled-in file, or the output of `az containerapp show`."


def _blocks(resource: Resource, findings: list[Finding]) -> list[RuleBlock]:
    def refuse(message: str, name: Any = None) -> None:
        example = (
            "{name, type, metadata}" if resource.is_job else "{name, custom: {type, metadata}}"
        )
        fix = f"Write the rules as a list of {example}, each with its own name."
        findings.append(Finding("rule-shape-invalid", message, fix, name, fatal=True))

    def not_known(message: str, name: str | None = None) -> None:
        fix = _how_to_fill(resource)
        findings.append(Finding("value-unknown", message, fix, name, fatal=True, key="rules"))

    rules = resource.scale.get("rules") or []
    if isinstance(rules, Unknown):
        not_known("The rules are not known.")
        return []
    if not isinstance(rules, list):
        refuse("The rules are not a list.")
        return []
    blocks: dict[str, RuleBlock] = {}
    if is_open(rules):
        not_known("It is not known which rules are deployed.")
    for position, rule in enumerate(rules, 1):
        if isinstance(rule, Unknown):
            continue
        try:
            block = unwrap(rule, resource.is_job)
        except ShapeError as error:
            name = rule.get("name") if isinstance(rule, dict) else None
            name = masked_label(name) if isinstance(name, str) else None
            note = not_known if isinstance(error, UnknownShapeError) else refuse
            note(f"Rule {repr(name) if name else position} {error}.", name)
            continue
        if block.name in blocks and isinstance(block.name, Unknown):
            block = replace(block, name=Unknown(f"{block.name}-{position}"))
        elif block.name in blocks:
            name = masked_label(block.name)
            refuse(f"Two rules are named '{name}'.", name)
        blocks.setdefault(block.name, block)
    return list(blocks.values())


def _implicit_rules(resource: Resource, findings: list[Finding]) -> list[Rule]:
    if resource.is_function_app:
        message = "This function app's rules are generated from its triggers and are not shown."
        fix = "To compute with one, describe it with --scale-rule-type and --target."
        findings.append(Finding("rules-generated", message, fix))
        return []
    if resource.ingress not in ("http", "tcp"):
        return []
    scaler = scaler_for(resource.ingress, {})
    return [Rule(None, resource.ingress, scaler, scaler.target, None, defaults=("target",))]


def _rule(resource: Resource, block: RuleBlock, findings: list[Finding]) -> Rule:
    # KEDA trims values and takes an empty one as absent.
    metadata = {
        key: value if isinstance(value, Unknown) else value.strip()
        for key, value in block.metadata.items()
        if isinstance(value, Unknown) or value.strip()
    }
    name, scaler = masked_label(block.name), scaler_for(block.type, metadata)
    values: dict[str, float | None] = {}
    defaults, unknown = [], []
    for threshold, keys, default in (
        ("target", scaler.target_keys, scaler.target),
        ("activation", scaler.activation_keys, scaler.activation),
    ):
        text = _threshold_text(block, metadata, keys[0]) if keys else None
        values[threshold] = None
        if not keys:
            values[threshold] = resource.supplied.get((name, threshold), default)
        elif text is None and default is not None:
            values[threshold] = default
            defaults.append(threshold)
        elif not isinstance(text, Unknown):
            try:
                values[threshold] = _number(text, block.type, scaler, threshold)
            except ValueError as error:
                message = f"{keys[0]} of rule '{name}' {error}, so none of the rules will run."
                fix = f"Set {keys[0]} to {_valid_number(scaler, threshold)}."
                findings.append(
                    Finding("metadata-invalid", message, fix, name, fatal=True, key=keys[0])
                )
        # Where a scaler has no key for a threshold, there is none to be unsure of.
        if values[threshold] is None and (keys or threshold == "target"):
            unknown.append(threshold)
    _note_unknown(resource, block, scaler, metadata, findings)
    target, activation = values["target"], values["activation"]
    if scaler.wakes == "at-target":
        activation = None if target is None else target - 1
    elif scaler.wakes != "above-activation" or scaler.takes_traffic or scaler.kind == "schedule":
        activation = None
    rule = Rule(
        name=name,
        type=masked_label(block.type),
        scaler=scaler,
        target=target,
        activation=activation,
        metadata=metadata,
        defaults=tuple(defaults),
        unknown=tuple(unknown),
        block=block,
    )
    if scaler.kind == "schedule":
        _check_window(rule, findings)
    return rule


def _threshold_text(block: RuleBlock, metadata: dict[str, str], key: str) -> str | None:
    if key in metadata:
        return metadata[key]
    # A few scalers also take a threshold from a variable or from a secret.
    variable, parameters = f"{key}FromEnv", (e.get("triggerParameter") for e in block.auth or ())
    elsewhere = (variable in metadata and variable in (keys_read_by(block.type) or ())) or (
        key in parameters and key in needs_of(block.type).auth_parameters
    )
    return MORE if elsewhere or is_open(metadata) else None


def _valid_number(scaler: Scaler, threshold: str) -> str:
    if scaler.reads_quantity:
        return f"a quantity such as {'500m' if scaler.unit == 'cores' else '512Mi'}"
    kind = "a number" if scaler.fractional else "a whole number"
    return f"{kind} {'above zero' if threshold == 'target' else 'of zero or more'}, in digits alone"


def _number(text: str | None, rule_type: str, scaler: Scaler, threshold: str) -> float:
    if text is None:
        raise ValueError("is missing")
    if scaler.reads_quantity:
        try:
            value = parse_quantity(text)
        except UsageError:
            raise ValueError("is not a quantity such as 500m or 512Mi") from None
    else:
        whole = r"[-+]?[0-9]+" if rule_type in _OWN_PARSERS else _JSON_INTEGER
        if not re.fullmatch(_JSON_NUMBER if scaler.fractional else whole, text):
            raise ValueError(f"is not a plain {'' if scaler.fractional else 'whole '}number")
        value = float(text)
    if abs(value) > LARGEST_NUMBER:
        raise ValueError("is too large")
    if threshold == "target" and value < 0.001 and not (scaler.kind == "schedule" and value == 0):
        raise ValueError("is not above zero" if value <= 0 else "is under a thousandth")
    return value


def _note_unknown(
    resource: Resource,
    block: RuleBlock,
    scaler: Scaler,
    metadata: dict[str, str],
    findings: list[Finding],
) -> None:
    name = masked_label(block.name)
    if any(isinstance(value, Blanked) for value in metadata.values()):
        message = (
            f"Every metadata value of rule '{name}' is blank, as in the output of "
            "`az containerapp create` and `update`."
        )
        fix = "Use the output of `az containerapp show`, or give --target."
        findings.append(Finding("metadata-redacted", message, fix, name))
        return
    thresholds = (*scaler.target_keys, *scaler.activation_keys)
    texts = {key: _threshold_text(block, metadata, key) for key in thresholds}
    texts |= {key: metadata.get(key) for key in _MODE_KEYS}
    if scaler.kind == "schedule":
        texts |= {key: metadata.get(key) for key in ("start", "end", "timezone")}
    if keys := [key for key, text in texts.items() if isinstance(text, Unknown)]:
        verb = "is" if len(keys) == 1 else "are"
        message = f"{prose.listing(keys)} of rule '{name}' {verb} not known."
        fatal = any(key in _MODE_KEYS for key in keys)
        fix = _how_to_fill(resource)
        findings.append(Finding("value-unknown", message, fix, name, fatal=fatal, key=keys[0]))


def _check_window(rule: Rule, findings: list[Finding]) -> None:
    from .cron import Window, WindowError

    if rule.target == 0:
        message = (
            f"Cron {rule.label} asks for 0 replicas, which KEDA rejects: a cron rule can only "
            "raise the count."
        )
        fix = "Set minReplicas to 0 and let the window cover the hours when the app must run."
        findings.append(
            Finding(
                "cron-cannot-scale-down", message, fix, rule.name, fatal=True, key="desiredReplicas"
            )
        )
    try:
        Window.of(rule)
    except WindowError as error:
        if not error.unknown:
            fix = "Give five-field start and end times that differ, and an IANA time zone."
            findings.append(
                Finding("cron-invalid", str(error), fix, rule.name, fatal=True, key=error.key)
            )
