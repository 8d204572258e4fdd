"""Findings about how a rule signs in to its source: secrets, identities and variables."""

import re
from collections.abc import Iterator

from ..definition import catalogue, prose
from ..definition.arm import dig
from ..definition.attachments import SYSTEM_IDENTITY, Names, lowered, variables_of
from ..definition.credentials import quoted_name, quoted_value
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.unknown import Unknown, is_filled, is_open
from .layout import NEWER_VERSION, api_lacks
from .metadata import STOPS_ALL, closest
from .requirements import FROM_ENV, IDENTITY, described, is_met, may_have, parameters_of, ways

# As a template refers to it.
_GUID_PROPERTY = re.compile(r"\{reference .*\.(clientid|principalid)\}")
_IF_NEW = ", unless the deployed one already has it"


def _cannot_read(definition: Definition) -> str:
    if definition.is_job:
        return "so it cannot read its source and starts no executions"
    floor = definition.settings["minReplicas"]
    stuck = "never wakes the app from 0" if floor == 0 else "the replica count freezes"
    return f"so it cannot read its source and {stuck}"


def missing_credential(definition: Definition, rule: Rule) -> Iterator[Finding]:
    needs = catalogue.needs_of(rule.type)
    for requirement in needs.credentials:
        options = ways(requirement)
        if any(is_met(definition, rule, way) for way in options):
            continue
        begun = [way for way in options if may_have(definition, rule, way[0])]
        if begun:
            rests = (tuple(k for k in way if not may_have(definition, rule, k)) for way in begun)
            rest = described(min(rests, key=len))
            message = f"{rule.subject} has {described(begun[0][:1])} but lacks {rest}, {STOPS_ALL}."
            yield Finding("metadata-invalid", message, f"Add {rest}.", rule.name, key="metadata")
        elif not (rule.written.identity and needs.identity == "no"):
            yield _no_auth(definition, rule, options)
            return


def _no_auth(definition: Definition, rule: Rule, options: tuple[tuple[str, ...], ...]) -> Finding:
    needs, resource = catalogue.needs_of(rule.type), definition.resource
    effect = _cannot_read(definition)
    if rule.written.identity and api_lacks(resource, IDENTITY):
        message = (
            f"API version {resource.api_version} has no identity on rules. {rule.subject} is "
            f"left with no credential, {effect}."
        )
        return Finding("scaler-no-auth", message, NEWER_VERSION, rule.name, key=IDENTITY)
    by_secret = next((way for way in options if way[0].startswith("auth:")), options[0])
    parameter = by_secret[0].removeprefix("auth:")
    if unread := [name for name in parameters_of(rule) if name not in needs.auth_parameters]:
        name = quoted_name(unread[0], "of its auth entry")
        message = (
            f"The {rule.type} scaler does not read the triggerParameter {name}. {rule.subject} "
            f"is left with no credential, {effect}."
        )
        fix = f"Change the triggerParameter to {parameter}."
        return Finding("scaler-no-auth", message, fix, rule.name, key="triggerParameter")
    by_identity = [way for way in options if IDENTITY in way and needs.identity != "upstream"]
    what = "credential" if parameter == "connection" else parameter
    fix = f"Add {', or '.join(map(described, (*by_identity[:1], by_secret)))}."
    return Finding("scaler-no-auth", f"{rule.subject} has no {what}, {effect}.", fix, rule.name)


def unread_parameter(definition: Definition, rule: Rule) -> Iterator[Finding]:
    needs, given = catalogue.needs_of(rule.type), parameters_of(rule)
    if not needs.auth_parameters or next(missing_credential(definition, rule), None):
        return
    for name in given:
        if name in needs.auth_parameters or isinstance(name, Unknown):
            continue
        inside = (known for known in needs.auth_parameters if name.lower().endswith(known.lower()))
        meant = closest(name, frozenset(needs.auth_parameters)) or max(inside, key=len, default="")
        if meant and meant not in given and f"{meant}{FROM_ENV}" not in rule.metadata:
            yield Finding(
                "ignored-metadata-key",
                f"The {rule.type} scaler ignores the triggerParameter "
                f"{quoted_name(name, 'in the auth')} of {rule.label}, so it gets no {meant}.",
                f"Rename it to {meant}.",
                rule.name,
                key="triggerParameter",
            )


def missing_secret(definition: Definition, rule: Rule) -> Iterator[Finding]:
    for entry in rule.written.auth or ():
        yield from _secret_missing(definition, rule, entry.get("secretRef"), "secretRef")


def _secret_missing(
    definition: Definition, rule: Rule, name: object, key: str
) -> Iterator[Finding]:
    secrets, kind = definition.resource.secrets, definition.resource.kind
    if isinstance(name, str) and is_filled(name) and secrets.lacks(name):
        unsure = secrets.extent == "likely"
        shown = quoted_value(name, "secretRef", definition.resource, f"that its {key} refers to")
        yield Finding(
            "secret-missing",
            f"{rule.subject} needs the secret {shown}, which the {kind} does not "
            f"have{_IF_NEW if unsure else ''}. Azure refuses such a deployment.",
            f"Add it to configuration.secrets{_or_use(secrets)}.",
            rule.name,
            key=key,
            mild=unsure,
        )


def _or_use(names: Names) -> str:
    plain = [name for name in names.known if not isinstance(name, Unknown)]
    return f", or name one of: {prose.candidates(plain, 8)}" if plain else ""


def missing_variable(definition: Definition, rule: Rule) -> Iterator[Finding]:
    keys = [key for key in rule.metadata if key.endswith(FROM_ENV)]
    containers = definition.resource.containers
    variables = variables_of(containers) if keys else Names()
    for key in keys if variables.extent == "whole" else ():
        name = rule.metadata[key]
        if not _depends_on(definition, rule, key) or not is_filled(name):
            continue
        if not variables.lacks(name):
            entries = (item for item in dig(containers[0], "env") if dig(item, "name") == name)
            secret = dig(next(entries, None), "secretRef")
            yield from _secret_missing(definition, rule, secret, key)
            continue
        shown = quoted_value(name, key, definition.resource, "a variable")
        fix = "Add it to the first container's env."
        if name in definition.resource.secrets.known:
            shown = f"'{name}', a secret and not a variable"
            fix = (
                f"Replace it with an auth entry: secretRef {name}, triggerParameter "
                f"{key.removesuffix(FROM_ENV)}."
            )
        elif any(name in variables_of([item]).known for item in containers[1:]):
            fix = "Only the first container counts: add it there, or put its container first."
        elif meant := closest(name, frozenset(variables.known)):
            fix = f"Change it to {meant}, or add it to the first container's env."
        message = (
            f"{key} of {rule.label} names {shown}, which the first container does not have, "
            f"{_cannot_read(definition)}."
        )
        yield Finding("env-reference-missing", message, fix, rule.name, key=key)


def _depends_on(definition: Definition, rule: Rule, key: str) -> bool:
    """Return whether the scaler reads the variable, having nothing that it would take first."""
    plain, known = key.removesuffix(FROM_ENV), catalogue.keys_read_by(rule.type) or ()
    if key not in known or is_open(rule.metadata) or may_have(definition, rule, f"auth:{plain}"):
        return False
    if plain in known and plain in rule.metadata:
        return False
    needs = catalogue.needs_of(rule.type)
    options = [ways(item) for item in (*needs.settings, *needs.credentials) if key in item]
    if not options:  # A password that an identity or a whole connection string makes needless.
        others = (IDENTITY, "auth:connection", "auth:connectionString")
        return not any(may_have(definition, rule, thing) for thing in others)
    return any(
        not any(key not in way and is_met(definition, rule, way) for way in choices)
        for choices in options
    )


def unassigned_identity(definition: Definition, rule: Rule) -> Iterator[Finding]:
    resource, identity = definition.resource, rule.written.identity
    if not identity or rule.scaler.takes_traffic:
        return
    name = lowered(identity)
    is_guid = bool(_GUID_PROPERTY.fullmatch(name))
    unsure = resource.identities.extent == "likely"
    if name in ("none", "system-environment") or not (is_filled(name) or is_guid):
        return
    if is_guid or (type(name) is str and name != SYSTEM_IDENTITY and "/" not in name):
        problem, unsure = "an identity that is neither 'system' nor a resource ID", False
        fix = "Give 'system', or the resource ID of a user-assigned identity, not its client ID."
    elif not resource.identities.lacks(name):
        return
    elif name == SYSTEM_IDENTITY:
        problem = f"the system-assigned identity, which the {resource.kind} does not have"
        fix = "Add SystemAssigned to identity.type, or give the ID of an identity that it has."
    else:
        shown = quoted_name(identity.rpartition("/")[2], "that it names")
        problem = (
            f"the user-assigned identity {shown}, which is not attached to the {resource.kind}"
        )
        fix = "Add its resource ID to identity.userAssignedIdentities."
    effect = _IF_NEW if unsure else f", {_cannot_read(definition)}"
    message = f"{rule.subject} uses {problem}{effect}."
    yield Finding("identity-not-assigned", message, fix, rule.name, key=IDENTITY, mild=unsure)


def unsupported_identity(_definition: Definition, rule: Rule) -> Iterator[Finding]:
    support = catalogue.needs_of(rule.type).identity
    if not is_filled(rule.written.identity) or rule.scaler.takes_traffic or not rule.scaler.known:
        return
    if support == "upstream" and rule.type.startswith("azure-"):
        message = (
            f"KEDA's {rule.type} scaler can use an identity, but Microsoft documents one only "
            f"for Service Bus, Storage queues and Event Hubs, so {rule.label} may fail."
        )
        fix = "After deploying, look for KEDAScalerFailed in the system log."
        yield Finding("identity-unconfirmed", message, fix, rule.name, key=IDENTITY)
    elif support in ("no", "upstream"):
        message = (
            f"Container Apps has no managed identity for the {rule.type} scaler. It drops the "
            f"metadata of {rule.label}, which then fails and freezes the replica count."
        )
        fix = "Remove the identity, and give any credential as a secret in the rule's auth."
        mild = support == "upstream"
        yield Finding("identity-unsupported", message, fix, rule.name, key=IDENTITY, mild=mild)


def secret_where_identity_would_do(_definition: Definition, rule: Rule) -> Iterator[Finding]:
    needs = catalogue.needs_of(rule.type)
    if needs.identity != "documented" or not needs.credentials or rule.written.identity:
        return
    if "connection" in parameters_of(rule) or "connectionFromEnv" in rule.metadata:
        by_identity = next(way for way in ways(needs.credentials[0]) if IDENTITY in way)
        yield Finding(
            "prefer-managed-identity",
            f"{rule.subject} uses a connection string, which key rotation breaks.",
            f"Give it {described(by_identity)}.",
            rule.name,
        )


CHECKS = (
    missing_credential,
    unread_parameter,
    missing_secret,
    missing_variable,
    unassigned_identity,
    unsupported_identity,
    secret_where_identity_would_do,
)
