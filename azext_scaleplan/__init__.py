"""The loader. az imports it for every `az containerapp` command, so it does as little as it can."""

from typing import Any

from azure.cli.core import AzCommandsLoader


class ScalePlanCommandsLoader(AzCommandsLoader):  # type: ignore[misc]
    def load_command_table(self, args: list[str] | None) -> Any:
        from .cli.commands import load_commands

        load_commands(self, args)
        return self.command_table

    def load_arguments(self, command: str) -> None:
        from .cli.arguments import load_arguments

        load_arguments(self, command)


COMMAND_LOADER_CLS = ScalePlanCommandsLoader
