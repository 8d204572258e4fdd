"""Decides which of a rule's texts may be printed.

People paste credentials wherever a rule takes text. So a value is printed only where it is known
to be harmless, and everything else is masked. `is_credential` asks the opposite question, whether
there is evidence of a credential, which is what a warning needs.
"""

import re
from typing import Any

from . import catalogue
from .attachments import Names, variables_of
from .resource import Resource
from .unknown import Unknown

MASK = "***"

_SECRET_KEY = re.compile(
    r"(password|passwd|passphrase|pwd|secret|token|credentials?|connection|connection_?string"
    r"|(api|app|access|secret|client|query|private|account|master|primary|license|application"
    r"|storage|sas|shared|subscription)[-_]?key(id)?"
    r"|^(key|pat|sas|pass|pw|pin)|keytab|authorization|authvalue|customheaders|oauthextensions)$",
    re.IGNORECASE,
)
_SECRET_VALUE = re.compile(
    r"(accesskey|accountkey|signature|password|pwd|secret|token|api[-_]?key)[\"']?\s*[=:]"
    r"|[?&;](sig|code|[\w-]*key|auth|pass)=|^sig="  # A signed or keyed URL.
    r"|://[^/@]+@|://[^/@:]*:[^@]*@|^[^\s:/]+:[^@{]+@\S"  # A user and password before a host.
    r"|\b(bearer|basic) \S{8}|PRIVATE KEY-----",
    re.IGNORECASE,
)
# The prefixes of GitHub, GitLab, OpenAI, Slack and AWS keys, and of a JSON web token.
_TOKEN_PREFIX = re.compile(r"\b(gh[pousr]_|github_pat_|glpat-|sk-|xox[a-z]-|AKIA|eyJ)[\w-]{16}")
# No name of an Azure resource has so long a run of letters and digits, or mixes them so.
_LONG_RUN = re.compile(r"[A-Za-z0-9]{16,}")
_SHORTEST_ONE_CASE_TOKEN = 40
_SHORTEST_CREDENTIAL = 6
_LONGEST_PRINTED = 4000

_PLAIN = re.compile(r"[-+]?[0-9.,]{1,19}([eE][-+]?[0-9]+|[a-zA-Z]i?|%)?|true|false", re.IGNORECASE)
_IDENTITY = re.compile(
    r"system|system-environment|none|/subscriptions/[\w-]+/resourceGroups/[\w.()-]+/providers"
    r"/Microsoft\.ManagedIdentity/userAssignedIdentities/[\w-]+",
    re.IGNORECASE,
)
# Marks a connection string, a URL's query or Base64, except under a key that holds an expression.
_ASSIGNMENT = re.compile(r"(^|[;,?&#]\s*)[\w./+-]+=")
_EXPRESSION_KEY = re.compile(
    r"query$|^query\.|expression|filter|selector|nrql|capabilities|demands|valueLocation",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
# What stands between the separators of a name: bus, BUS2, ServiceBusURL, k8s or 001.
_NAME_PART = re.compile(
    r"([a-z]+|[A-Z]+|([a-z]{2,}|[A-Z][a-z]|[A-Z]{2,3})?([A-Z][a-z]{2,})+([A-Z]{2,3}|Id)?)[0-9]{0,2}"
    r"|[a-z][0-9][a-z]|[0-9]{1,4}"
)
_UNPRONOUNCEABLE = re.compile(r"[^aeiouy]{6}|.{30}", re.IGNORECASE)
# A single word is as likely a password as a name, unless it says what it names.
_TELLING_WORD = re.compile(
    r"conn|storage|queue|bus|hub|url|host|endpoint|apikey"
    r"|^(password|token|secret|key|pat|user(name)?|sasl|tls)$",
    re.IGNORECASE,
)


def is_credential(key: str, value: Any) -> bool:
    """Return whether the key or the value itself shows that the value is a credential."""
    if not isinstance(value, str) or not value or isinstance(value, Unknown):
        return False
    text = value[:_LONGEST_PRINTED]
    return bool(_SECRET_KEY.search(key) or _SECRET_VALUE.search(text) or _has_token(text))


def _has_token(text: str) -> bool:
    return bool(_TOKEN_PREFIX.search(text)) or any(map(_is_random, _LONG_RUN.findall(text)))


def _is_random(run: str) -> bool:
    if run.islower() or run.isupper():
        return len(run) >= _SHORTEST_ONE_CASE_TOKEN and not run.isalpha()
    return len(run) < 3 * len(_WORD.findall(run))


def looks_like_name(text: str) -> bool:
    """Return whether the text is made of words, as names are and passwords and tokens are not."""
    if not re.fullmatch(r"[A-Za-z][\w.:-]{0,99}", text, re.ASCII) or is_credential("", str(text)):
        return False
    words = [word for word in _WORD.findall(text) if word.isalpha()]
    parts = re.split("[-_.:]+", text)
    if not all(map(_NAME_PART.fullmatch, parts)) or any(map(_UNPRONOUNCEABLE.search, words)):
        return False
    return len(words) > 1 or bool(_TELLING_WORD.search(text))


def quoted_value(value: str, key: str, resource: Resource, otherwise: str) -> str:
    """Return a rule's value in quotes if it may be printed, or else the words that stand for it."""
    return f"'{value}'" if is_printable(value, key, resource) else otherwise


def quoted_name(text: str, otherwise: str) -> str:
    """Return the text in quotes if it looks like a name, or else the words that stand for it."""
    return f"'{text}'" if not isinstance(text, Unknown) and looks_like_name(text) else otherwise


def masked_label(text: str) -> str:
    """Return a key, or the name or type of a rule, unless a credential was pasted in its place."""
    return MASK if is_credential("", str(text)) or _ASSIGNMENT.search(text) else str(text)


def masked(value: Any, key: str = "", resource: Resource | None = None) -> Any:
    """Return a copy of a scale block, or of its part under `key`, that is fit to print.

    Unknown values become None. The resource tells which secrets and variables exist.
    """
    return _masked(value, key, parent="metadata", resource=resource or Resource())


def is_printable(value: Any, key: str, resource: Resource) -> bool:
    """Return whether a scale block, or its part under `key`, can be printed whole."""
    return bool(masked(value, key, resource) == value)


def _masked(value: Any, key: str, parent: str, resource: Resource) -> Any:
    if isinstance(value, dict):
        return {
            masked_label(name): _masked(item, name, key, resource) for name, item in value.items()
        }
    if isinstance(value, list):
        return [_masked(item, key, parent, resource) for item in value]
    if isinstance(value, Unknown):
        return None
    if value is None or value == "" or _is_harmless(str(value).strip(), key, parent, resource):
        return value
    return MASK


def _is_harmless(text: str, key: str, parent: str, resource: Resource) -> bool:
    if key == "secretRef":
        return len(text) < _SHORTEST_CREDENTIAL or _is_name_in(text, resource.secrets)
    if key == "triggerParameter":
        return catalogue.is_auth_parameter(text) or looks_like_name(text)
    if parent == "auth" or len(text) > _LONGEST_PRINTED:
        return False
    # KEDA 1 took a variable's name under "connection", and people still write one there.
    if key == "connection" or key.endswith(("FromEnv", "FromEnvFile")):
        return _names_variable(text, key, resource)
    if is_credential(key, text):
        return False
    if _PLAIN.fullmatch(text) or len(text) < _SHORTEST_CREDENTIAL:
        return True
    if key == "identity":
        return bool(_IDENTITY.fullmatch(text))
    if key == "name":
        return parent == "rules" and masked_label(text) == text
    if key == "type":
        return masked_label(text) == text
    return catalogue.takes_text(key) and bool(
        _EXPRESSION_KEY.search(key) or not _ASSIGNMENT.search(text)
    )


def _is_name_in(text: str, names: Names) -> bool:
    """Where the source does not list all the names, the look of one has to do."""
    if text in names.known:
        return True
    return (names.extent != "whole" or not names.lacks(text)) and looks_like_name(text)


def _names_variable(text: str, key: str, resource: Resource) -> bool:
    if text in resource.secrets.known or _is_name_in(text, variables_of(resource.containers)):
        return True
    if any(text in variables_of([container]).known for container in resource.containers[1:]):
        return True
    # Rules that sign in otherwise often keep a key whose variable is gone. Its name echoes the key.
    stems = [word[:4].lower() for word in _WORD.findall(key.partition("FromEnv")[0])]
    return looks_like_name(text) and any(stem in text.lower() for stem in stems)
