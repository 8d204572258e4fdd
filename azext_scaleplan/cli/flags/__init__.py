"""Every flag, by its group in the help."""

from collections.abc import Mapping
from typing import Any

from ...definition.errors import UsageError
from . import app, live, load_file, work
from .flag import Flag

FLAGS: dict[str, list[Flag]] = {**app.FLAGS, **work.FLAGS, **live.FLAGS, **load_file.FLAGS}


def parsed(raw: Mapping[str, Any]) -> dict[str, Any]:
    """The values of the flags that were given."""
    found = {}
    for flags in FLAGS.values():
        for flag in flags:
            text = raw.get(flag.name)
            if text is None or text is False:
                continue
            try:
                if text == "":
                    raise UsageError("the value is empty.")
                found[flag.name] = flag.parse(text) if flag.parse else text
            except UsageError as error:
                raise UsageError(f"{flag.option}: {error}") from None
    return found
