"""The `apply` of a result, with the files that it needs."""

from pathlib import Path

from ..apply.application import Application, Delivery, application
from ..definition.arm import Json
from ..definition.errors import UsageError
from ..definition.model import Definition
from . import inputs
from .flags import Options


def apply_of(before: Definition, after: Definition, options: Options, loads: list[Options]) -> Json:
    way = application(before, after, Delivery(inputs.shell_of(options), options.body_file))
    if way.files:
        _write_bodies(way, loads)
    return way.result


def _write_bodies(way: Application, loads: list[Options]) -> None:
    from ..files.output import write_private

    sources = {
        Path(path).expanduser().resolve()
        for load in loads
        for path in inputs.files_of(load).values()
    }
    for path in way.files:
        if path == "-" or Path(path).expanduser().resolve() in sources:
            raise UsageError(f"--body-file cannot write {path}. Name a new file.")
    for path, text in way.files.items():
        write_private(path, text)
