"""Reads --scenario: flags as YAML, for one load or for several named ones."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..definition.errors import InputError, UsageError
from ..files.documents import read_documents
from ..files.text import display_name, expanded
from .flags import Options, flags_of
from .flags.app import AppFlags, ChangeFlags, OutputFlags
from .flags.flag import Flag

MOST_LOADS = 50
_OF_THE_COMMAND_LINE = (AppFlags.title, OutputFlags.title)


def with_scenario(path: str, given: Options) -> tuple[Options, list[Options]]:
    """Return the options that all loads share, and those of each. The command line wins."""
    name, documents = display_name(path), read_documents(path)
    if len(documents) != 1 or not isinstance(documents[0], dict) or not documents[0]:
        raise InputError(f"{name} is not a scenario: one YAML mapping such as `arrival-rate: 5/s`.")
    entries = dict(documents[0])
    if str(entries.pop("version", 1)) != "1":
        raise InputError(f"{name} is of a version that needs a newer release of this extension.")
    loads = _named(name, entries.pop("loads")) if "loads" in entries else {}
    shared = _options(path, name, entries, is_load=False)
    each = []
    for key, own in loads.items():
        load = _options(path, f"{name}, load '{key}'", own, is_load=True)
        each.append(given.over(Options(load.given, load_name=key)).over(shared))
    return given.over(shared), each or [given.over(shared)]


def _named(name: str, loads: Any) -> dict[str, Mapping[str, Any]]:
    pairs: list[tuple[Any, Any]] = list(loads.items()) if isinstance(loads, dict) else []
    if isinstance(loads, list) and all(isinstance(load, dict) for load in loads):
        pairs = [
            (load.get("name", number), {key: load[key] for key in load if key != "name"})
            for number, load in enumerate(loads, 1)
        ]
    if not pairs or not all(isinstance(load, dict) for _, load in pairs):
        raise UsageError(f"{name}: loads is a list in which each has a name and its own flags.")
    if len(pairs) > MOST_LOADS:
        raise UsageError(f"{name} is over the limit of {MOST_LOADS} loads.")
    named = {str(key): load for key, load in pairs}
    if len(named) < len(pairs):
        raise UsageError(f"{name}: two loads have the same name.")
    return named


def _options(path: str, where: str, entries: Mapping[str, Any], is_load: bool) -> Options:
    known = {
        option[2:]: flag
        for flag in (*flags_of("what-if"), *flags_of("propose"))
        for option in flag.options
    }
    texts: dict[str, object] = {}
    for key, value in entries.items():
        flag = known.get(word := key.lstrip("-").replace("_", "-").lower())
        if flag is None:
            from difflib import get_close_matches

            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(word, known, 1))
            raise UsageError(f"{where}: '{key}' is not the long name of a flag.{hint}")
        if flag.group in _OF_THE_COMMAND_LINE or flag in (Options.scenario, Options.save_load):
            raise UsageError(f"{where}: give {flag.option} on the command line.")
        if is_load and flag.group == ChangeFlags.title and flag is not Options.scale_rule_name:
            raise UsageError(f"{where}: {word} is the same for every load. Move it to the top.")
        if flag.name in texts:
            raise UsageError(f"{where}: {flag.option[2:]} is given twice.")
        texts[flag.name] = _as_typed(f"{where}: {word}", flag, value, Path(path).parent)
    try:
        return Options.parsed(texts)
    except UsageError as error:
        raise UsageError(f"{where}: {str(error).removeprefix('--')}") from None


def _as_typed(where: str, flag: Flag[Any], value: Any, folder: Path) -> object:
    """Return the value as the command line would hand it over."""
    if flag.form == "switch":
        if str(value).lower() not in ("true", "false"):
            raise UsageError(f"{where} is true or false.")
        return str(value).lower() == "true"
    if flag.form == "many" and isinstance(value, dict):
        value = [f"{key}={item}" for key, item in value.items()]
    items = value if flag.form == "many" and isinstance(value, list) else [value]
    if not items or not all(isinstance(item, str | int | float) for item in items):
        raise UsageError(f"{where} needs {'values' if flag.form == 'many' else 'one value'}.")
    if flag.form == "many":
        return list(map(str, items)) if isinstance(value, list) else str(value).split()
    if flag.form == "path":
        return [str(value) and str(folder / expanded(str(value)))]
    if flag.choices and str(value).lower() not in map(str.lower, flag.choices):
        raise UsageError(f"{where} is one of {', '.join(flag.choices)}.")
    return str(value)
