"""Findings about the keys and values of a rule's metadata, from the scaler catalogue."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from ..definition import catalogue, prose
from ..definition.arm import APP_DEFAULTS, SCALE_KEYS
from ..definition.credentials import is_credential, masked_label
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.unknown import Secure, Unknown
from .requirements import described, has, is_met, known_value, may_have, names_something, ways

STOPS_ALL = "so KEDA rejects it and none of the rules will run"

# Settings of the scale block or the rule, under their own names and those of KEDA.
_ELSEWHERE = {
    **{key.lower(): f"{key} in the scale block" for key in SCALE_KEYS},
    "minreplicacount": "the minimum in the scale block",
    "maxreplicacount": "the maximum in the scale block",
    "auth": "auth, beside the metadata",
    "identity": "identity, beside the metadata",
}
# Microsoft's tutorial has this spelling. It does no harm while it repeats the default.
_HARMLESS = {("githubAPIURL", "https://api.github.com")}
# As Go's strconv.ParseBool and its JSON reader take them.
_BOOLEAN = re.compile("[01tTfF]|[tT]rue|TRUE|[fF]alse|FALSE")
_INTEGER = re.compile("-?(0|[1-9][0-9]*)")
# What a key with a number sounds like when it is meant for the target.
_MEASURE = re.compile("count|length|size|depth|threshold|target|concurren|requests|messages", re.I)


def ignored_metadata(definition: Definition, rule: Rule) -> Iterator[Finding]:
    known = catalogue.keys_read_by(rule.type)
    if known is None:
        return
    for key, value in rule.metadata.items():
        if key in known or isinstance(key, Unknown) or (key, value) in _HARMLESS:
            continue
        if any(fnmatchcase(key, name) for name in known if "*" in name):
            continue
        if _azure_refuses(definition, rule, key):
            message = f"Azure refuses the key {key} in the metadata of {rule.label}."
            fix = f"Move it to {key} in the scale block."
            yield Finding("metadata-invalid", message, fix, rule.name, key=key)
            continue
        meant = _meant(rule, key, value)
        later = catalogue.needs_of(rule.type).later_keys.get(key)
        effect, mild = "", False
        if later:
            fix = f"KEDA reads it from {later}; Container Apps runs {catalogue.KEDA_VERSION}."
        elif setting := closest(key, frozenset(_ELSEWHERE)):
            fix = f"Set {_ELSEWHERE[setting]}."
        elif meant and meant not in rule.metadata:
            fix = f"Rename it to {meant}."
            effect = _effect_of_default(rule, meant, value)
        elif is_credential(key, value):
            continue
        else:
            fix, mild = f"Remove it; {meant} is what counts." if meant else "Remove it.", True
        shown = masked_label(key)
        message = f"The {rule.type} scaler ignores the key '{shown}' of {rule.label}{effect}."
        yield Finding("ignored-metadata-key", message, fix, rule.name, key=key, mild=mild)


def _azure_refuses(definition: Definition, rule: Rule, key: str) -> bool:
    """Return whether deploying the key is known to fail with ScaleRuleRequestedMetadataNotExist.

    That is reported for a scale setting in an azure-queue rule. Other rules with stray keys are
    known to deploy.
    """
    return rule.type == "azure-queue" and key in APP_DEFAULTS and bool(definition.resource.file)


def _meant(rule: Rule, key: str, value: str) -> str | None:
    scaler = rule.scaler
    if close := closest(key, catalogue.keys_read_by(rule.type) or frozenset()):
        # KEDA's ...FromEnv keys take the name of a variable, not the value.
        return None if close == f"{key}FromEnv" else close
    if key.lower().startswith("activation"):
        return next(iter(scaler.activation_keys), None)
    is_number = value.replace(".", "", 1).isdecimal()
    if catalogue.is_threshold_key(key, "target_keys") or (is_number and _MEASURE.search(key)):
        return next(iter(scaler.target_keys), None)
    return None


@lru_cache(maxsize=1024)
def closest(key: str, known: frozenset[str]) -> str | None:
    """Return the known key that this one is a misspelling, or a short form, of."""
    from difflib import get_close_matches

    spellings = {name.lower(): name for name in sorted(known)}
    plain = re.sub("[-_ ]", "", key.lower())
    forms = (plain, f"{plain}name", plain.removesuffix("name"), plain.removesuffix("string"))
    close = [form for form in forms if form in spellings]
    close = close or get_close_matches(plain, spellings, 1, 0.85)
    return spellings[close[0]] if close else None


def _effect_of_default(rule: Rule, meant: str, value: str) -> str:
    if meant in rule.scaler.activation_keys and rule.activation is not None:
        return f", so the activation threshold is the default of {prose.number(rule.activation)}"
    if meant not in rule.scaler.target_keys or rule.target is None:
        return ""
    wanted = f", not {value}" if re.fullmatch(r"[0-9.]{1,9}", value) else ""
    return f", so the target is the default of {prose.number(rule.target)}{wanted}"


def inline_credential(definition: Definition, rule: Rule) -> Iterator[Finding]:
    # Terraform can mark a whole block as sensitive, which says nothing of any one value.
    singled_out = not all(isinstance(value, Secure) for value in rule.metadata.values())

    def is_secret(key: str, value: Secure) -> bool:
        # People declare the names of their accounts and queues as secure too.
        is_name = key.lower().endswith(("name", "namespace"))
        return is_credential(key, str(value)) or (singled_out and not is_name)

    keys = [
        key
        for key, value in rule.metadata.items()
        if (is_credential(key, value) and not names_something(definition, key, value))
        or (isinstance(value, Secure) and is_secret(key, value))
    ]
    if keys:
        yield Finding(
            "secret-in-metadata",
            f"Anyone who can read the app can read {prose.listing(map(masked_label, keys))} of "
            f"{rule.label}, which looks like a credential.",
            "Move it to a secret, and name that in the rule's auth (--scale-rule-auth).",
            rule.name,
            key=keys[0],
        )


def missing_setting(definition: Definition, rule: Rule) -> Iterator[Finding]:
    for requirement in catalogue.needs_of(rule.type).settings:
        options = ways(requirement)
        if not any(is_met(definition, rule, way) for way in options):
            plainest = next((way for way in options if way != ("identity",)), options[0])
            missing = described(tuple(key for key in plainest if key not in rule.metadata))
            message = f"{rule.subject} has no {missing}, {STOPS_ALL}."
            fix = f"Add {missing} to its metadata."
            yield Finding("metadata-invalid", message, fix, rule.name, key="metadata")


def refused_value(definition: Definition, rule: Rule) -> Iterator[Finding]:
    needs = catalogue.needs_of(rule.type)
    for key, choices in needs.choices.items():
        value = known_value(definition, rule, key)
        if value and not {part.strip() for part in value.split(",")} <= set(choices):
            recased = [choice for choice in choices if choice.lower() == value.lower()]
            # Container Apps translates the type of a cpu or memory rule in a way of its own.
            mild = rule.scaler.kind == "utilization" and bool(recased)
            outcome = "and KEDA reads it with regard to case" if mild else STOPS_ALL
            message = f"{key} of {rule.label} is not {prose.listing(choices, 'or')}, {outcome}."
            fix = f"Write it as {recased[0]}." if recased else "Use one of those."
            yield Finding("metadata-invalid", message, fix, rule.name, key=key, mild=mild)
    for keys, pattern, kind in (
        (needs.booleans, _BOOLEAN, "true or false"),
        (needs.integers, _INTEGER, "a whole number"),
    ):
        for key in keys:
            value = known_value(definition, rule, key)
            if value and not pattern.fullmatch(value):
                message = f"{key} of {rule.label} is not {kind}, {STOPS_ALL}."
                yield Finding("metadata-invalid", message, f"Set it to {kind}.", rule.name, key=key)


def refused_combination(_definition: Definition, rule: Rule) -> Iterator[Finding]:
    needs = catalogue.needs_of(rule.type)
    for things in (*needs.conflicts, *([key] for key in needs.refused)):
        if all(has(rule, thing) for thing in things):
            key = things[0].partition("=")[0]
            both = " together with ".join(described((thing,)) for thing in things)
            message = f"{rule.subject} has {both}, {STOPS_ALL}."
            yield Finding("metadata-invalid", message, f"Remove {key}.", rule.name, key=key)


def missing_companion(definition: Definition, rule: Rule) -> Iterator[Finding]:
    """Find what a rule needs only because of something else that it has."""
    for thing, requirement in catalogue.needs_of(rule.type).depends.items():
        options = ways(requirement)
        if has(rule, thing) and not any(is_met(definition, rule, way) for way in options):
            key, has_values, _ = thing.partition("=")
            present = f"{key}={rule.metadata[key]}" if has_values else described((key,))
            missing = described(tuple(k for k in options[0] if not may_have(definition, rule, k)))
            message = f"{rule.subject} has {present} but lacks {missing}, {STOPS_ALL}."
            yield Finding("metadata-invalid", message, f"Add {missing}.", rule.name, key=key)
            return


CHECKS = (ignored_metadata, inline_credential, refused_value, refused_combination)
SOURCE_CHECKS = (missing_setting, missing_companion)
