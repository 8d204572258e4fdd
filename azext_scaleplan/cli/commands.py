"""The command table."""

from collections.abc import Callable
from typing import Any

from azure.cli.core.commands import CliCommandType

GROUP = "containerapp scale-plan"
COMMANDS = ("explain", "what-if", "propose", "check", "review")


def load_commands(loader: Any, args: list[str] | None) -> None:
    # Other commands need only the group's one line of help, and only when help is asked for.
    if not args or {"scale-plan", "-h", "--help", "help"} & set(args) or args == ["containerapp"]:
        from . import check_help, help  # noqa: F401, A004

    for command in COMMANDS:
        name = command.replace("-", "_")
        module = command if command in ("check", "review") else "handlers"
        handlers = CliCommandType(operations_tmpl=f"azext_scaleplan.cli.{module}#{{}}")
        with loader.command_group(GROUP, handlers) as group:
            group.command(command, f"{name}_scale", table_transformer=_table(name))


def _table(name: str) -> Callable[[Any], Any]:
    def transform(result: Any) -> Any:
        from ..views.check import check_rows
        from ..views.tables import table_of

        return check_rows(result) if name == "check" else table_of(name, result)

    return transform
