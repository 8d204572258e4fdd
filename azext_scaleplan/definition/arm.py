"""The ARM shape of a scale block: one spelling for it, and a flat view of each rule."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from .unknown import MORE, Blanked, Unknown, is_open

Json = dict[str, Any]

API_VERSION = "2025-07-01"  # Has cooldownPeriod, pollingInterval and rule identity.

# Container Apps documentation, scale-app.md and jobs.md.
APP_DEFAULTS = {"minReplicas": 0, "maxReplicas": 10, "pollingInterval": 30, "cooldownPeriod": 300}
JOB_DEFAULTS = {"minExecutions": 0, "maxExecutions": 100, "pollingInterval": 30}
MOST_REPLICAS = 1000
MOST_RULES = 1000  # Our own limit. Azure states none.
SCALE_KEYS = (*APP_DEFAULTS, *JOB_DEFAULTS, "rules", "allowScalingRuleOverride")

WRAPPERS = ("http", "tcp", "azureQueue", "custom")
_AZURE_QUEUE_KEYS = ("accountName", "queueName", "queueLength")
_BODY_KEYS = ("type", "metadata", "auth", "identity")


def dig(document: Any, *path: str) -> Any:
    """Return the value at a path of keys, or None. ARM reads keys without regard to case."""
    for key in path:
        if not isinstance(document, dict):
            return None
        if key not in document:
            wanted = key.lower()
            for name in document:
                if name.lower() == wanted:
                    key = name
                    break
        document = document.get(key)
    return document


def reach(document: Any, *path: str) -> Any:
    """Return what dig does, except that what lies inside something unknown is unknown too."""
    for key in path:
        value = dig(document, key)
        if value is None:
            return MORE if is_open(document) else None
        document = value
    return document


def states(document: Any, key: str) -> Literal["whole"] | None:
    """Return "whole" if the key is written, even as null, so that its value is all there is."""
    written = isinstance(document, dict) and (key in document or key in map(str.lower, document))
    return "whole" if written else None


def canonical_scale(scale: Mapping[str, Any]) -> Json:
    """Return the block with ARM's key case and value types, and no nulls. Unknown fields stay."""
    block = _recased(scale, SCALE_KEYS)
    if block.get("rules") in ("", {}) and not isinstance(block["rules"], Unknown):
        del block["rules"]
    for key in (*APP_DEFAULTS, *JOB_DEFAULTS):
        if key in block:
            block[key] = whole_if_possible(block[key])
    if isinstance(block.get("rules"), list):
        block["rules"] = [_canonical_rule(rule) for rule in block["rules"]]
    return block


def whole_if_possible(value: Any) -> Any:
    """Return 5 for "5" or 5.0, and anything else as it is."""
    if isinstance(value, str | float) and re.fullmatch(r"\s*-?[0-9]{1,18}(\.0+)?\s*", str(value)):
        return int(float(value))
    return value


@dataclass(frozen=True)
class RuleBlock:
    """One rule, the same for every wrapper."""

    name: str
    wrapper: str | None  # None for the flat rules of a job
    type: str
    metadata: dict[str, str] = field(default_factory=dict)
    auth: list[Json] | None = None
    identity: str | None = None
    # Fields that we do not know, beside the name and inside the wrapper. They are written back.
    outer_extras: Json = field(default_factory=dict)
    inner_extras: Json = field(default_factory=dict)

    def to_arm(self) -> Json:
        body: Json = {}
        if self.wrapper == "azureQueue" and set(self.metadata) <= set(_AZURE_QUEUE_KEYS):
            wrapper: str | None = "azureQueue"
            body.update(self.metadata)
            if "queueLength" in body:
                body["queueLength"] = whole_if_possible(body["queueLength"])
        else:
            # The azureQueue form has no room for other keys; the custom form is the same scaler.
            wrapper = "custom" if self.wrapper == "azureQueue" else self.wrapper
            if wrapper not in ("http", "tcp"):
                body["type"] = self.type
            body["metadata"] = dict(self.metadata)
        if self.auth is not None:
            body["auth"] = self.auth
        if self.identity is not None:
            body["identity"] = self.identity
        body.update(self.inner_extras)
        return {"name": self.name, **({wrapper: body} if wrapper else body), **self.outer_extras}


class ShapeError(Exception):
    """A rule is not laid out as Azure reads it. The text completes "Rule 'x' ..."."""


class UnknownShapeError(ShapeError):
    """A rule, or the part that says what it is, is not known."""


def unwrap(rule: Any, in_job: bool) -> RuleBlock:
    """Return the flat view of a canonical rule."""
    if is_open(rule) and not isinstance(rule, list):
        raise UnknownShapeError("is not known")
    if not isinstance(rule, dict):
        raise ShapeError("is not an object")
    if not isinstance(rule.get("name"), str) or not rule["name"]:
        raise ShapeError("has no name")
    wrappers = [key for key in WRAPPERS if key in rule]
    if any(is_open(rule[key]) for key in wrappers):
        raise UnknownShapeError("has a body that is not known")
    if in_job and wrappers:
        raise ShapeError(f"is wrapped in '{wrappers[0]}', but a job's rules are flat")
    if not in_job and len(wrappers) != 1:
        raise ShapeError("does not have exactly one of http, tcp, azureQueue and custom")
    wrapper = None if in_job else wrappers[0]
    body = rule[wrapper] if wrapper else {key: rule[key] for key in rule if key != "name"}
    if not isinstance(body, dict):
        raise ShapeError(f"has no object under '{wrapper}'")
    if wrapper == "azureQueue":
        own_keys: tuple[str, ...] = (*_AZURE_QUEUE_KEYS, "auth", "identity")
        rule_type: Any = "azure-queue"
        metadata = {key: _text(body[key]) for key in _AZURE_QUEUE_KEYS if key in body}
    else:
        own_keys = _BODY_KEYS
        rule_type = wrapper if wrapper in ("http", "tcp") else body.get("type")
        metadata = body.get("metadata", {})
    if isinstance(rule_type, Unknown):
        raise UnknownShapeError("has a type that is not known")
    if not isinstance(rule_type, str) or not rule_type:
        raise ShapeError("has no type")
    if not isinstance(metadata, dict):
        raise ShapeError("has metadata that is not a set of keys and values")
    auth = body.get("auth")
    if auth is not None and not (isinstance(auth, list) and all(isinstance(e, dict) for e in auth)):
        raise ShapeError("has an auth that is not a list of secretRef and triggerParameter")
    return RuleBlock(
        rule["name"],
        wrapper,
        rule_type,
        metadata,
        auth,
        body.get("identity"),
        {key: rule[key] for key in rule if wrapper and key not in ("name", wrapper)},
        {key: body[key] for key in body if key not in own_keys},
    )


@cache
def _spellings(known: tuple[str, ...]) -> dict[str, str]:
    return {key.lower(): key for key in known}


def _recased(mapping: Mapping[str, Any], known: tuple[str, ...]) -> Json:
    spellings = _spellings(known)
    return {
        spellings.get(key.lower(), key): value
        for key, value in mapping.items()
        if value is not None
    }


def _canonical_rule(rule: Any) -> Any:
    if not isinstance(rule, dict):
        return rule
    rule = _canonical_body(_recased(rule, ("name", *WRAPPERS)))
    if isinstance(rule.get("name"), int):
        rule["name"] = _text(rule["name"])
    for wrapper in WRAPPERS:
        if isinstance(rule.get(wrapper), dict):
            rule[wrapper] = _canonical_body(rule[wrapper])
    return rule


def _canonical_body(body: Json) -> Json:
    body = _recased(body, (*_BODY_KEYS, *_AZURE_QUEUE_KEYS))
    for key in _AZURE_QUEUE_KEYS:
        if key in body:
            body[key] = whole_if_possible(body[key]) if key == "queueLength" else _text(body[key])
    if "identity" in body:
        body["identity"] = _text(body["identity"])
    if isinstance(body.get("auth"), Unknown):
        body["auth"] = [MORE]
    if isinstance(body.get("metadata"), Unknown):
        body["metadata"] = {MORE: MORE}
    if isinstance(body.get("auth"), list):
        body["auth"] = [_canonical_auth(entry) for entry in body["auth"]]
    if isinstance(body.get("metadata"), dict):
        # KEDA reads metadata keys with regard to case, so they stay as written.
        metadata = {key: _text(text) for key, text in body["metadata"].items() if text is not None}
        if all(text == "" for text in metadata.values()):
            metadata = dict.fromkeys(metadata, Blanked())
        body["metadata"] = metadata
    return body


def _canonical_auth(entry: Any) -> Any:
    if isinstance(entry, Unknown):
        return {"secretRef": entry, "triggerParameter": entry}
    if not isinstance(entry, dict):
        return entry
    recased = _recased(entry, ("secretRef", "triggerParameter"))
    return {key: _text(value) for key, value in recased.items()}


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    # A list or an object is not a metadata value, and no guess at its text may be written back.
    return MORE if isinstance(value, dict | list) else json.dumps(whole_if_possible(value))
