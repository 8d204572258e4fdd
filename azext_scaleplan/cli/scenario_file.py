"""Reads --scenario: flags as YAML, for the loads of one app or for several apps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..definition import prose
from ..definition.errors import InputError, UsageError
from ..files.text import display_name, expanded
from .flags import Options, flags_of
from .flags.app import AppFlags, ChangeFlags, OutputFlags
from .flags.flag import Flag

MOST_LOADS = 50
_OF_THE_COMMAND_LINE = (AppFlags.title, OutputFlags.title)
_QUOTA_FLAGS: tuple[Flag[Any], ...] = (
    Options.tokens_per_minute,
    Options.requests_per_minute,
    Options.openai_deployment,
    Options.core_quota,
)
_GATE_FLAGS: tuple[Flag[Any], ...] = (
    *_QUOTA_FLAGS,
    Options.max_in_flight,
    Options.max_wait,
    Options.drain_within,
    Options.max_monthly_cost,
    Options.max_lost,
    Options.max_throttled,
)


@dataclass(frozen=True)
class AppScenario:
    """The options of one app, and those of each of its loads."""

    options: Options
    loads: list[Options]
    # For each quota flag that the app has from a quota of several apps, that quota's name.
    shared: Mapping[Flag[Any], str] = field(default_factory=dict)

    @property
    def is_gated(self) -> bool:
        """Tell whether any load has a target or a quota."""
        return any(load.has(flag) for load in self.loads for flag in _GATE_FLAGS)


@dataclass(frozen=True)
class EstateScenario:
    # For an app that is not named.
    default: AppScenario
    apps: Mapping[str, AppScenario] = field(default_factory=dict)


def read_scenario(given: Options) -> EstateScenario:
    """Return what --scenario and the command line say together. The command line wins."""
    if not (path := given.scenario):
        return EstateScenario(AppScenario(given, [given], _shared_by_all(given)))
    from ..files.documents import read_documents

    name, documents = display_name(path), read_documents(path)
    if len(documents) != 1 or not isinstance(documents[0], dict) or not documents[0]:
        raise InputError(f"{name} is not a scenario: one YAML mapping such as `arrival-rate: 5/s`.")
    top = dict(documents[0])
    version = str(top.pop("version", 1))
    if version not in ("1", "2"):
        raise InputError(f"{name} is of a version that needs a newer release of this extension.")
    if version == "1" and (key := next((it for it in ("apps", "quotas") if it in top), None)):
        raise UsageError(f"{name}: {key} needs `version: 2`.")
    apps = _sections(name, "apps", top.pop("apps")) if "apps" in top else {}
    quotas = {
        key: _quota(path, f"{name}, quota '{key}'", entries)
        for key, entries in (
            _sections(name, "quotas", top.pop("quotas")) if "quotas" in top else {}
        ).items()
    }
    scenario = EstateScenario(
        _app(path, name, top, {}, quotas, given),
        {
            key: _app(path, f"{name}, app '{key}'", top, own, quotas, given)
            for key, own in apps.items()
        },
    )
    used = {it for app in (scenario.default, *scenario.apps.values()) for it in app.shared.values()}
    if unused := [key for key in quotas if key not in used]:
        raise UsageError(
            f"{name}: no app has `quota: {unused[0]}`, so that quota would not be tested."
        )
    return scenario


def _shared_by_all(options: Options) -> dict[Flag[Any], str]:
    return {flag: flag.option for flag in _QUOTA_FLAGS if options.has(flag)}


def _app(
    path: str,
    where: str,
    top: Mapping[str, Any],
    own: Mapping[str, Any],
    quotas: Mapping[str, Options],
    given: Options,
) -> AppScenario:
    def flags_in(entries: Mapping[str, Any]) -> Options:
        flags = {key: entries[key] for key in entries if key not in ("loads", "quota")}
        return _options(path, where, flags, is_load=False)

    entries, of_all, of_app = {**top, **own}, flags_in(top), flags_in(own)
    shared = {flag: name for flag, name in _shared_by_all(of_all).items() if not of_app.has(flag)}
    shared |= _shared_by_all(given)
    if (named := entries.get("quota", [])) is None:
        raise UsageError(f"{where}: quota needs the name of one under quotas.")
    for name in map(str, named if isinstance(named, list) else [named]):
        if name not in quotas:
            raise UsageError(f"{where}: there is no quota '{name}' under quotas.")
        for flag in filter(quotas[name].has, _QUOTA_FLAGS):
            if of_app.has(flag):
                raise UsageError(f"{where}: {flag.option[2:]} is given by quota '{name}' too.")
            shared[flag] = name
        of_app = of_app.over(quotas[name])
    options, loads = of_app.over(of_all), []
    for key, flags in (_named(where, entries["loads"]) if "loads" in entries else {}).items():
        load = _options(path, f"{where}, load '{key}'", flags, is_load=True)
        loads.append(given.over(Options(load.given, load_name=key)).over(options))
    return AppScenario(given.over(options), loads or [given.over(options)], shared)


def _quota(path: str, where: str, entries: Mapping[str, Any]) -> Options:
    options = _options(path, where, entries, is_load=False)
    if not options.given or set(options.given) - {flag.name for flag in _QUOTA_FLAGS}:
        keys = prose.listing([flag.option[2:] for flag in _QUOTA_FLAGS], "or")
        raise UsageError(f"{where} takes {keys}.")
    return options


def _sections(name: str, key: str, sections: Any) -> dict[str, Mapping[str, Any]]:
    if (
        not isinstance(sections, dict)
        or not sections
        or not all(isinstance(it or {}, dict) for it in sections.values())
    ):
        raise UsageError(f"{name}: {key} is a mapping from each name to its own keys.")
    return {str(name): entries or {} for name, entries in sections.items()}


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
