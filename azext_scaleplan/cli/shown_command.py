"""The command line as a report may show it: without any credential."""

import re
from collections.abc import Iterator, Sequence

from ..apply.shell import command_line
from ..definition.credentials import MASK, is_credential, quoted_name
from .commands import GROUP

_OPTION = re.compile(r"(--[A-Za-z][\w-]*)(?:=(.*))?|(-[A-Za-z])=?(.+)?", re.DOTALL)
# The flags whose KEY=VALUE entries are known not to be parameters, any of which may be secure.
_PLAIN_ENTRIES = ("--scale-rule-metadata", "--srm", "--metric")
_SECRET_NAMES = ("--scale-rule-auth", "--sra")


def shown_command(words: Sequence[str]) -> str | None:
    """None if these are not the words of our command, as when az runs inside another program."""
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
    key, equals, value = word.partition("=")
    if not equals or not re.fullmatch(r"[\w.-]+", key):
        # Parameters can be JSON too.
        inline = equals or ("{" in word and option != "--query")
        return MASK if inline or is_credential("", word) else word
    if option in _SECRET_NAMES:
        plain = bool(quoted_name(value, ""))
    else:
        plain = option in _PLAIN_ENTRIES and not is_credential(key, value)
    return word if plain else f"{key}={MASK}"
