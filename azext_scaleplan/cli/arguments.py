"""Registers the flags with az."""

import atexit
import gc
from argparse import SUPPRESS
from typing import Any

from azure.cli.core.commands.parameters import get_enum_type

from .commands import COMMANDS, GROUP
from .flags import flags_of


def load_arguments(loader: Any, command: str) -> None:
    """With no command, as for az's linter, docs and interactive shell, register those of all."""
    for name in COMMANDS:
        if not command or command == f"{GROUP} {name}":
            _register(loader, name)
    if command:
        # Python's last search for garbage, as az exits, would take a fifth of a quick command.
        atexit.register(gc.freeze)


def _register(loader: Any, name: str) -> None:
    with loader.argument_context(f"{GROUP} {name}") as context:
        context.argument("resource_group_name", arg_group="App")
        for flag in flags_of(name):
            form = {"arg_type": get_enum_type(flag.choices)} if flag.choices else flag.argument
            context.extra(
                flag.name,
                options_list=flag.options,
                help=SUPPRESS if flag.rare else flag.help,
                arg_group=flag.group,
                **form,
            )
