"""Quotes a command so that every value stays text."""

import re
import shlex
from collections.abc import Sequence
from typing import Literal

Shell = Literal["bash", "powershell"]


def command_line(argv: Sequence[str], shell: Shell) -> str | None:
    """Return the az command for a shell, or None if that cannot pass one of the arguments."""
    if shell == "bash":
        return shlex.join(["az", *argv])
    if not all(map(_survives_cmd, argv)):
        return None
    return " ".join(["az", *map(_powershell_word, argv)])


def _survives_cmd(argument: str) -> bool:
    # On Windows az is a batch file, so cmd.exe reads the arguments again after PowerShell has
    # taken the quotes off. PowerShell puts its own around an argument that holds a space.
    if " " in argument:
        return not re.search(r'"|%.*%|\\$', argument)
    return not re.search(r'["&|<>^()]|%.*%', argument)


def _powershell_word(argument: str) -> str:
    if re.fullmatch(r"--[a-z-]+|[A-Za-z/][\w./=-]*|0|[1-9][0-9]{0,8}", argument, re.ASCII):
        return argument
    # PowerShell takes typographic single quotes for quotes too.
    return "'" + re.sub("(['\u2018-\u201b])", r"\1\1", argument) + "'"
