"""The `apply` of a result, with the files that it needs."""

from pathlib import Path

from ..apply.application import Application, Delivery, application
from ..definition.arm import Json
from ..definition.errors import UsageError
from ..definition.model import Definition
from . import inputs
from .inputs import FILE_FLAGS, Flags


def apply_of(before: Definition, after: Definition, flags: Flags, loads: list[Flags]) -> Json:
    way = application(before, after, Delivery(inputs.shell_of(flags), flags.get("body_file")))
    if way.files:
        _write_bodies(way, loads)
    return way.result


def _write_bodies(way: Application, loads: list[Flags]) -> None:
    from ..files.output import write_private

    sources = {
        Path(load[name]).expanduser().resolve()
        for load in loads
        for name in FILE_FLAGS
        if name in load
    }
    for path in way.files:
        if path == "-" or Path(path).expanduser().resolve() in sources:
            raise UsageError(f"--body-file cannot write {path}. Name a new file.")
    for path, text in way.files.items():
        write_private(path, text)
