"""Keeps credentials that sit in rule metadata out of everything we print."""

import re
from typing import Any

from .unknown import Unknown

MASK = "***"

_SECRET_KEY = re.compile(
    r"(password|passwd|passphrase|pwd|secret|token|credentials?|connection|connection_?string"
    r"|(api|app|access|secret|client|query|private|account|master|primary|license|application)"
    r"[-_]?key(id)?|^key|^pat|^sas|keytab|authorization|authvalue|customheaders|oauthextensions)$",
    re.IGNORECASE,
)
_SECRET_VALUE = re.compile(
    r"(accesskey|accountkey|signature|password|pwd|secret|token|api[-_]?key)[\"']?\s*[=:]"
    r"|[?&;](sig|code|[\w-]*key|auth|pass)=|^sig="  # a signed or keyed URL
    r"|://[^/\s]+@|^[^\s:/]+:\S+@"  # user and password before a host
    r"|\b(bearer|basic) \S{8}|PRIVATE KEY-----",
    re.IGNORECASE,
)


# Words that are joined as names are; a password or a token is not.
_NAME = re.compile(r"[A-Za-z]+[0-9]?([-_.:]+([A-Za-z]+[0-9]?|[0-9]{1,2}))+|[a-z]+([A-Z][a-z]+)+")


def quoted_name(text: str, otherwise: str) -> str:
    """For a field that should hold a name, where people also paste the credential itself."""
    plain = len(text) < 100 and not isinstance(text, Unknown) and _NAME.fullmatch(text)
    return f"'{text}'" if plain else otherwise


def is_credential(key: str, value: Any) -> bool:
    if not isinstance(value, str) or not value or isinstance(value, Unknown):
        return False
    return bool(_SECRET_KEY.search(key) or _SECRET_VALUE.search(value))


def holds_credential(value: Any, key: str = "") -> bool:
    if isinstance(value, dict):
        return any(holds_credential(item, name) for name, item in value.items())
    if isinstance(value, list):
        return any(holds_credential(item, key) for item in value)
    return is_credential(key, value)


def masked(value: Any, key: str = "") -> Any:
    """A copy that is fit to print: credentials masked, unknown values null."""
    if isinstance(value, dict):
        return {str(name): masked(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [masked(item, key) for item in value]
    if isinstance(value, Unknown):
        return None
    return MASK if is_credential(key, value) else value
