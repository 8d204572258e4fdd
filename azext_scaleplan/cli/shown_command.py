"""The command line as a report may show it: without any credential."""

import re
from collections.abc import Iterator, Sequence

from ..apply.shell import command_line
from ..definition.credentials import MASK, is_credential, looks_like_name, masked, masked_label
from .commands import GROUP

_OPTION = re.compile(r"(--[A-Za-z][\w-]*)(?:=(.*))?|(-[A-Za-z])=?(.+)?", re.DOTALL)
_METADATA = ("--scale-rule-metadata", "--srm")
_AUTH = ("--scale-rule-auth", "--sra")
# az takes any unambiguous start of a flag for the flag.
_IDENTITY_STARTS = ("--scale-rule-i", "--sri")


def shown_command(words: Sequence[str]) -> str | None:
    """Return the command line, or None if it is not ours, as when another program runs az."""
    if list(words[:2]) != GROUP.split():
        return None
    return command_line(list(_masked(words)), "bash")


def _masked(words: Sequence[str]) -> Iterator[str]:
    option = ""
    for word in words:
        if found := _OPTION.fullmatch(word):
            option, value = found[1] or found[3], found[2] or found[4]
            yield from [option, _value(option, value)] if value else [option]
        else:
            yield _value(option, word)


def _value(option: str, word: str) -> str:
    if option.startswith(_IDENTITY_STARTS):
        return str(masked(word, "identity"))
    key, equals, value = word.partition("=")
    if not equals or not re.fullmatch(r"[\w.-]+", key):
        # Parameters can be JSON too.
        inline = equals or ("{" in word and option != "--query")
        return MASK if inline or is_credential("", word) else word
    if option in _METADATA:
        value = masked(value, key)
    elif option in _AUTH:
        key, value = masked(key, "triggerParameter"), value if looks_like_name(value) else MASK
    elif option != "--metric":  # Any parameter of a template may be secure.
        value = MASK
    return f"{masked_label(key)}={value}"
