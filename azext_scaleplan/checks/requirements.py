"""Holds a rule against the requirements of its scaler, as the catalogue writes them."""

import re
from functools import cache

from ..definition import prose
from ..definition.attachments import variables_of
from ..definition.model import Definition, Rule
from ..definition.unknown import Blanked, Unknown, is_filled, is_open
from .layout import api_lacks

IDENTITY = "identity"
_AUTH = "auth:"


@cache
def ways(requirement: str) -> tuple[tuple[str, ...], ...]:
    """Each way to meet it, as the things that it takes together."""
    return tuple(tuple(way.split("+")) for way in requirement.split("|"))


def is_set(rule: Rule, key: str) -> bool:
    """Whether the key certainly has a value. A template's input may turn out empty."""
    value = rule.metadata.get(key)
    return isinstance(value, Blanked) or is_filled(value)


def parameters_of(rule: Rule) -> list[str]:
    return [name for entry in rule.written.auth or () if (name := entry.get("triggerParameter"))]


def may_have(definition: Definition, rule: Rule, thing: str) -> bool:
    """Whatever is not known may be there."""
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
    """Whether a value is the name of a secret or a variable, where its content belongs."""
    resource = definition.resource
    if key == "connection" and type(value) is str and re.fullmatch(r"(secretref:)?[\w.-]+", value):
        return True  # KEDA 1 took a name here. No connection string looks like one.
    return value in resource.secrets.known or value in variables_of(resource.containers).known


def described(way: tuple[str, ...]) -> str:
    return prose.listing(
        "an identity"
        if thing == IDENTITY
        else f"an auth entry with triggerParameter {thing.removeprefix(_AUTH)}"
        if thing.startswith(_AUTH)
        else thing
        for thing in way
    )
