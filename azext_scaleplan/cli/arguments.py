"""Registers the flags with az."""

from typing import Any

from azure.cli.core.commands.parameters import get_enum_type

from .commands import GROUP
from .flags import FLAGS
from .flags.flag import Flag


def load_arguments(loader: Any, command: str) -> None:
    if not command or not command.startswith(f"{GROUP} "):
        return
    name = command.split()[-1]
    with loader.argument_context(command) as context:
        context.argument("resource_group_name", arg_group="App")
        for group, flags in FLAGS.items():
            for flag in flags:
                if name in flag.commands.split():
                    context.extra(
                        flag.name,
                        options_list=flag.options.split(),
                        help=flag.help,
                        arg_group=group,
                        **_form(flag),
                    )


def _form(flag: Flag) -> dict[str, Any]:
    if flag.form == "switch":
        return {"action": "store_true"}
    if flag.form == "many":
        return {"nargs": "+", "action": "extend"}
    return {"arg_type": get_enum_type(flag.form.split())} if flag.form else {}
