"""Holds a rule against the requirements of its scaler, as the catalogue writes them."""

import re
from functools import cache

from ..definition import catalogue, prose
from ..definition.attachments import values_of, variables_of
from ..definition.model import Definition, Rule
from ..definition.unknown import Blanked, Unknown, is_filled, is_open
from .layout import api_lacks

IDENTITY = "identity"
FROM_ENV = "FromEnv"
_AUTH = "auth:"


@cache
def ways(requirement: str) -> tuple[tuple[str, ...], ...]:
    """Return each way to meet a requirement, as the things that it takes together."""
    return tuple(tuple(way.split("+")) for way in requirement.split("|"))


def is_set(rule: Rule, key: str) -> bool:
    """Return whether the key certainly has a value. A template's input may turn out empty."""
    value = rule.metadata.get(key)
    return isinstance(value, Blanked) or is_filled(value)


def known_value(definition: Definition, rule: Rule, key: str) -> str | None:
    """Return what the scaler reads for a key, from the metadata or a variable, if that is known."""
    variable = rule.metadata.get(key + FROM_ENV)
    if may_have(definition, rule, _AUTH + key) or (variable and key in rule.metadata):
        return None  # Scalers differ in which of them counts.
    value = rule.metadata.get(key)
    if variable and key + FROM_ENV in (catalogue.keys_read_by(rule.type) or ()):
        value = values_of(definition.resource.containers).get(variable)
    return None if isinstance(value, Unknown) else value


def has(rule: Rule, thing: str) -> bool:
    """Return whether the rule certainly has a thing, which may be a key with certain values."""
    key, _, values = thing.partition("=")
    if key.startswith(_AUTH):
        return key.removeprefix(_AUTH) in parameters_of(rule)
    if values == "true":
        return catalogue.is_true(rule.metadata.get(key))
    return rule.metadata.get(key) in values.split(",") if values else is_set(rule, key)


def parameters_of(rule: Rule) -> list[str]:
    return [name for entry in rule.written.auth or () if (name := entry.get("triggerParameter"))]


def may_have(definition: Definition, rule: Rule, thing: str) -> bool:
    """Return whether the rule may have a thing of a requirement. What is not known may be there."""
    if thing == IDENTITY:
        identity = rule.written.identity
        written = bool(identity) or isinstance(identity, Unknown)
        return written and not api_lacks(definition.resource, IDENTITY)
    if thing.startswith(_AUTH):
        names = parameters_of(rule)
        return thing.removeprefix(_AUTH) in names or is_open(names)
    if thing in rule.metadata:
        return thing != "connection" or not names_something(definition, thing, rule.metadata[thing])
    return is_open(rule.metadata)


def is_met(definition: Definition, rule: Rule, way: tuple[str, ...]) -> bool:
    return all(may_have(definition, rule, thing) for thing in way)


def names_something(definition: Definition, key: str, value: str) -> bool:
    """Return whether a value is the name of a secret or a variable, where its content belongs."""
    resource = definition.resource
    if key == "connection" and type(value) is str and re.fullmatch(r"(secretref:)?[\w.-]+", value):
        return True  # KEDA 1 took a name here. No connection string looks like one.
    return value in resource.secrets.known or value in variables_of(resource.containers).known


def described(way: tuple[str, ...]) -> str:
    """Return the things of a requirement in words."""
    parameters = [thing.removeprefix(_AUTH) for thing in way if thing.startswith(_AUTH)]
    words = ["an identity" if key == IDENTITY else key for key in way if not key.startswith(_AUTH)]
    if len(parameters) > 1:
        words.insert(0, f"auth entries for {prose.listing(parameters)}")
    elif parameters:
        words.insert(0, f"an auth entry with triggerParameter {parameters[0]}")
    return prose.listing(words)
