"""Refuses the live flags where they would be ignored, or would contradict others."""

from ..definition.errors import UsageError
from .inputs import Flags, changes_of

_NEEDS = {"save_load": ("history",), "measured": ("load",), "namespace": ("live", "history")}
_EXCLUDES = {
    "live": ("history", "readings", "measured"),
    "history": (
        *("load", "readings", "duration", "load_column", "load_kind", "load_series"),
        *("load_interval", "arrival_rate", "request_rate"),
    ),
}


def refuse_live_clashes(flags: Flags, command: str) -> None:
    needs = dict(_NEEDS)
    if command in ("explain", "check"):
        needs |= dict.fromkeys(("processing_time", "namespace", "shell"), ("live",))
    elif command == "propose":
        needs["namespace"] = ("history",)
    for name, others in needs.items():
        if name in flags and not any(other in flags for other in others):
            raise UsageError(f"{_option(name)} needs {' or '.join(map(_option, others))}.")
    for name, others in _EXCLUDES.items():
        if name in flags and "file" in flags:
            raise UsageError(f"{_option(name)} reads a running app. Give -n and -g, not --file.")
        for other in others if name in flags else ():
            if other in flags:
                raise UsageError(f"Give either {_option(name)} or {_option(other)}, not both.")
    if "live" in flags and command == "propose":
        raise UsageError("propose does not start from the present. Use --history, not live.")
    if "live" in flags and command == "explain" and changes_of(flags):
        raise UsageError(
            "explain --live is about what is deployed. Try changes with what-if --live."
        )


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"
