"""Findings about one rule."""

from collections.abc import Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase

from ..definition import catalogue, prose
from ..definition.credentials import is_credential
from ..definition.findings import Finding
from ..definition.model import Definition, Rule


def unknown_type(_definition: Definition, rule: Rule) -> Iterator[Finding]:
    if rule.scaler.since:
        message = (
            f"The {rule.type} scaler came with KEDA {rule.scaler.since}, and Container Apps is "
            f"known to run {catalogue.KEDA_VERSION}."
        )
        fix = "Check kedaConfiguration.version in `az containerapp env show`."
    elif not rule.scaler.known:
        message = (
            f"KEDA has no scaler of type '{rule.type}'. A rule that it cannot build stops the "
            "other rules too."
        )
        intended = catalogue.intended_type(rule.type)
        fix = (
            f"Change the type to '{intended}'."
            if intended
            else "Use a built-in scaler or an external one. To compute with it, give --target."
        )
    else:
        return
    yield Finding("unknown-scaler-type", message, fix, rule.name)


def ignored_metadata(_definition: Definition, rule: Rule) -> Iterator[Finding]:
    known = catalogue.keys_read_by(rule.type)
    if known is None:
        return
    for key in rule.metadata:
        if key in known or any(fnmatchcase(key, name) for name in known if "*" in name):
            continue
        spellings = {name.lower(): name for name in sorted(known)}
        meant = [spellings[name] for name in get_close_matches(key.lower(), spellings, 1, 0.85)]
        if not meant and catalogue.is_threshold_key(key, "target_keys"):
            meant = list(rule.scaler.target_keys)
        if not meant and key.lower().startswith("activation"):
            meant = list(rule.scaler.activation_keys)
        if not meant or meant[0] in rule.metadata:
            continue
        effect = ""
        if meant[0] in rule.scaler.target_keys and rule.target is not None:
            effect = f", so the target is the default of {prose.number(rule.target)}"
        message = f"The {rule.type} scaler ignores the key '{key}' of {rule.label}{effect}."
        yield Finding("ignored-metadata-key", message, f"Rename it to {meant[0]}.", rule.name)


def inline_credential(_definition: Definition, rule: Rule) -> Iterator[Finding]:
    keys = [key for key, value in rule.metadata.items() if is_credential(key, value)]
    if keys:
        yield Finding(
            "secret-in-metadata",
            f"Anyone who can read the app can read {prose.listing(keys)} of {rule.label}, which "
            "looks like a credential.",
            "Move it to a secret and refer to that with --scale-rule-auth.",
            rule.name,
        )


def unsupported_on_job(definition: Definition, rule: Rule) -> Iterator[Finding]:
    if definition.is_job and (rule.scaler.takes_traffic or rule.scaler.kind == "utilization"):
        yield Finding(
            "job-rule-unsupported",
            f"A job cannot scale on {rule.type}, so {rule.label} starts nothing.",
            "Use a queue or event rule, or run it as an app.",
            rule.name,
        )


def unreachable_resource_target(definition: Definition, rule: Rule) -> Iterator[Finding]:
    limit = definition.full_use(rule)
    if limit is not None and rule.target is not None and rule.target >= limit:
        yield Finding(
            "resource-target-unreachable",
            f"A replica can use at most {rule.amount(limit)}, so the target of "
            f"{rule.amount(rule.target)} in {rule.label} never adds one.",
            "Use type=Utilization with a percentage such as 70.",
            rule.name,
        )


def idle_activation(definition: Definition, rule: Rule) -> Iterator[Finding]:
    floor = definition.settings["minReplicas"]
    asked = definition.resource.supplied.get((rule.key, "activation"))
    if asked and asked != rule.activation:
        message = f"A {rule.type} rule has no activation threshold, so --activation does nothing."
        yield Finding("activation-no-effect", message, "Leave it out.", rule.name)
    elif floor and rule.activation and not definition.is_job and not _is_built_in(rule):
        yield Finding(
            "activation-no-effect",
            f"The activation threshold of {rule.label} only decides between zero and one, and "
            f"the minimum is {floor}.",
            "Remove it, or set minReplicas to 0.",
            rule.name,
        )


def stranding_activation(definition: Definition, rule: Rule) -> Iterator[Finding]:
    swept = any(other.scaler.kind == "schedule" for other in definition.rules)
    sleeps = definition.settings["minReplicas"] == 0 and not definition.never_idle
    if rule.activation and rule.scaler.kind == "backlog" and sleeps and not swept:
        yield Finding(
            "activation-strands-messages",
            f"Up to {rule.amount(rule.activation)} can wait indefinitely: {rule.label} starts "
            "nothing until there are more.",
            "Set its activation threshold to 0, or add a cron rule that wakes it now and then."
            if rule.scaler.activation_keys
            else "Set its target to 1.",
            rule.name,
        )


def _is_built_in(rule: Rule) -> bool:
    return "activation" in rule.defaults or rule.scaler.wakes == "at-target"


CHECKS = (
    unknown_type,
    ignored_metadata,
    inline_credential,
    unsupported_on_job,
    unreachable_resource_target,
    idle_activation,
    stranding_activation,
)
