"""Registers the flags with az."""

import atexit
import gc
from argparse import SUPPRESS
from typing import Any

from azure.cli.core.commands.parameters import get_enum_type

from .commands import GROUP
from .flags import flags_of


def load_arguments(loader: Any, command: str) -> None:
    if not command or not command.startswith(f"{GROUP} "):
        return
    # Python's last search for garbage, as az exits, would take a fifth of a quick command.
    atexit.register(gc.freeze)
    with loader.argument_context(command) as context:
        context.argument("resource_group_name", arg_group="App")
        for flag in flags_of(command.split()[-1]):
            form = {"arg_type": get_enum_type(flag.choices)} if flag.choices else flag.argument
            context.extra(
                flag.name,
                options_list=flag.options,
                help=SUPPRESS if flag.rare else flag.help,
                arg_group=flag.group,
                **form,
            )
