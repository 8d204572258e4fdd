"""Reads many files and folders. One that cannot be read does not stop the others."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ..definition.errors import InputError, PlanError, UsageError
from ..definition.inventory import Inventory, Unread
from ..files.documents import Source, parse, read_text, text_of
from ..files.text import decode, read_bytes
from .contents import Contents, Options
from .definitions import (
    BICEP_SUFFIXES,
    check_parameters,
    contents_of,
    items_of,
    load,
    loaded_text,
    nothing_in,
)
from .folders import Entry, entries_in, terraform_apps
from .kubernetes import Cluster
from .templates.parameters import values_in
from .terraform.plans import for_terraform, is_terraform

# A file in a folder is parsed if it has one of these words. If it does not parse, that is an
# error where it is plainly about an app or a job.
_WORDS = ("microsoft.app/", "container", "replicas", "executions", "scale", "triggerauth", "rules")
_PLAINLY_OURS = re.compile(
    r"microsoft\.app/(containerapps|jobs)\W+(api|\d|name|properties|location|identity)"
    r"|type\W+microsoft\.app/(containerapps|jobs)|\"azurerm_container_app|kind\W+scaled(object|job)"
    r"|\bscale\W+((min|max)(replicas|executions)|rules|cooldownperiod|pollinginterval)"
    r"|managedenvironmentid|activerevisionsmode|eventtriggerconfig"
)


def read_batch(
    paths: Sequence[str], options: Options, as_job: bool, exclude: list[str]
) -> Inventory:
    batch, cluster = Inventory(), Cluster()
    entries, terraform_files = _entries(paths, options, exclude, batch)
    loaded: list[tuple[Entry, Options, Source | Contents]] = []
    for entry, own, outcome in _loaded(entries, options):
        if isinstance(outcome, PlanError):
            batch.unread.append(Unread(entry.path, outcome))
        elif outcome is not None:
            loaded.append((entry, own, outcome))
            if isinstance(outcome, Source):
                cluster.add(outcome.name, items_of(outcome))
    read = []
    for entry, own, outcome in loaded:
        try:
            if isinstance(outcome, Source):
                outcome = contents_of(outcome, own.parameters, cluster, as_job, entry.named)
            read.append((entry, outcome))
        except InputError as error:
            batch.unread.append(Unread(entry.path, error))
    for entry, contents in read:
        file = entry.parameter_file
        batch.resources += (
            replace(i, parameter_file=file) if file else i for i in contents.resources
        )
        batch.gaps += contents.gaps
        if entry.named and not contents.resources and entry.path not in cluster.used:
            batch.unread.append(Unread(entry.path, nothing_in(entry.path, contents)))
    if not batch.unread:
        check_parameters(options.parameters, (contents for _, contents in read))
    sources = (outcome for _, _, outcome in loaded if isinstance(outcome, Source))
    if terraform_files and not any(any(map(is_terraform, item.documents)) for item in sources):
        batch.unread += (Unread(i, for_terraform(i)) for i in terraform_apps(terraform_files))
    return batch


def _entries(
    paths: Sequence[str], options: Options, exclude: list[str], batch: Inventory
) -> tuple[list[Entry], list[str]]:
    if list(paths).count("-") > 1:
        raise UsageError("--file can read standard input only once.")
    entries: dict[tuple[str, str | None], Entry] = {}
    terraform_files: list[str] = []
    for path in paths:
        found = [Entry(path, named=True)]
        if path != "-" and os.path.isdir(Path(path).expanduser()):  # noqa: PTH112
            try:
                found, declaring = entries_in(path, exclude, bool(options.parameters))
                terraform_files += declaring
            except InputError as error:
                batch.unread.append(Unread(path, error))
                continue
        for entry in found:
            key = os.path.abspath(entry.path), entry.parameter_file  # noqa: PTH100
            if entry.named or key not in entries:
                entries[key] = entry
    return list(entries.values()), terraform_files


def _loaded(
    entries: list[Entry], options: Options
) -> Iterator[tuple[Entry, Options, Source | Contents | PlanError | None]]:
    """In order. Bicep files are compiled side by side, while the others are parsed."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        compiling: dict[Entry, Future[tuple[Options, Source | Contents | PlanError | None]]] = {
            entry: pool.submit(_load, entry, options)
            for entry in entries
            if entry.path.lower().endswith(BICEP_SUFFIXES)
        }
        parsed = {entry: _load(entry, options) for entry in entries if entry not in compiling}
        for entry in entries:
            yield entry, *(parsed.get(entry) or compiling[entry].result())


def _load(entry: Entry, options: Options) -> tuple[Options, Source | Contents | PlanError | None]:
    try:
        if entry.parameter_file:
            values = values_in(parse(read_text(entry.parameter_file), entry.parameter_file))
            options = replace(options, parameters=options.parameters.over(values))
        if entry.named or entry.path.lower().endswith(BICEP_SUFFIXES):
            return options, load(entry.path, options)
        return options, _come_across(entry.path, options)
    except InputError as error:
        return options, error


def _come_across(path: str, options: Options) -> Source | Contents | None:
    data = read_bytes(path)
    lowered = decode(data, path, "replace").lower()
    if not any(word in lowered for word in _WORDS):
        return None
    try:
        return loaded_text(text_of(data, path), path, options)
    except InputError:
        if _PLAINLY_OURS.search(lowered):
            raise
        return None
