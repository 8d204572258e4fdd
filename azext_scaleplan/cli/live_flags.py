"""Refuses the live flags where they would be ignored, or would contradict others."""

from collections.abc import Sequence
from typing import Any

from ..definition.errors import UsageError
from .flags import Options
from .flags.flag import Flag
from .inputs import changes_of

_Relations = dict[Flag[Any], Sequence[Flag[Any]]]

_NEEDS: _Relations = {
    Options.save_load: [Options.history],
    Options.measured: [Options.load],
    Options.namespace: [Options.live, Options.history],
}
_EXCLUDES: _Relations = {
    Options.live: [Options.history, Options.readings, Options.measured],
    Options.history: [
        Options.load,
        Options.readings,
        Options.duration,
        Options.load_column,
        Options.load_kind,
        Options.load_series,
        Options.load_interval,
        Options.arrival_rate,
        Options.request_rate,
    ],
}


def refuse_live_clashes(options: Options, command: str) -> None:
    needs = dict(_NEEDS)
    if command in ("explain", "check"):
        for flag in (Options.processing_time, Options.namespace, Options.shell):
            needs[flag] = [Options.live]
    elif command in ("propose", "review"):
        # These read a running app's history without being asked.
        reads_history = not (options.file or options.files or options.load) and options.history != 0
        needs[Options.namespace] = [Options.history]
        if reads_history:
            del needs[Options.save_load], needs[Options.namespace]
    if options.history == 0:
        options = Options(
            {name: value for name, value in options.given.items() if name != Options.history.name}
        )
    for needy, others in needs.items():
        if options.has(needy) and not any(map(options.has, others)):
            raise UsageError(f"{needy.option} needs {' or '.join(it.option for it in others)}.")
    for reader in filter(options.has, _EXCLUDES):
        if options.file or options.files:
            raise UsageError(f"{reader.option} reads a running app. Give -n and -g, not --file.")
        for other in filter(options.has, _EXCLUDES[reader]):
            raise UsageError(f"Give either {reader.option} or {other.option}, not both.")
    if options.live and command == "propose":
        raise UsageError("propose does not start from the present. Use --history, not live.")
    if options.live and command == "explain" and changes_of(options):
        raise UsageError(
            "explain --live is about what is deployed. Try changes with what-if --live."
        )
