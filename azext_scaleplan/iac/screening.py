"""Loads a file that was come across in a folder, if its words show that it may define an app."""

import re
from pathlib import Path

from ..definition.errors import InputError
from ..definition.inventory import Skipped
from ..files.documents import text_of
from ..files.source import Source
from ..files.text import LARGEST_FILE_BYTES, decode, read_bytes
from .contents import Contents
from .definitions import DefinitionReader, code_contents
from .folders import Kind
from .pairing import has_parameter_name
from .shapes import APP_OR_JOB
from .templates.walk import is_template

# A file is parsed only if it has one of these words, in any case.
_DATA_WORDS = (
    *("microsoft.app/", "container", "replicas", "executions", "scale", "triggerauth", "rules"),
    *('"parameters"', "azure-native:app"),
)
_CODE_WORDS = (
    *("containerapp", "container-app", "container_app", "appcontainers", "microsoft.app/"),
    *("replicas", "pulumi"),
)
# One that does not parse fails the run if it is plainly an app, and is skipped if it may be one.
_PLAINLY_AN_APP = re.compile(
    r"microsoft\.app/(containerapps|jobs)\W+(api|\d|name|properties|location|identity)"
    r"|type\W+microsoft\.app/(containerapps|jobs)|\"azurerm_container_app|kind\W+scaled(object|job)"
    r"|\bscale\W+((min|max)(replicas|executions)|rules|cooldownperiod|pollinginterval)"
    r"|managedenvironmentid|activerevisionsmode|eventtriggerconfig"
)
_PERHAPS_AN_APP = re.compile(
    r"(min|max)_?(replicas|executions)|template\W+(scale|containers)\b|kind\W+containerapp"
    r"|deploymentparameters"
)
_IN_APP_TEMPLATE = re.compile(rf"{APP_OR_JOB}|container-?app|m(in|ax)replicas|managedenvironmentid")
_FOR_KUBERNETES = re.compile(r"horizontalpodautoscaler|\bautoscaling\W|\.values\.")
_FOR_AZURE = re.compile(rf"{APP_OR_JOB}|kind\W+containerapp|managedenvironmentid")


def screened(
    path: str, kind: Kind, is_in_chart: bool, reader: DefinitionReader
) -> Source | Contents | None:
    """Return the loaded file, or None if it is about something else."""
    try:
        data = read_bytes(path)
    except InputError:
        if _is_large_and_unrelated(Path(path)):
            return None
        raise
    text = decode(data, path, "replace")
    lowered = text.lower()
    if kind != "data":
        if not any(word in lowered for word in _CODE_WORDS) or "\0" in text:
            return None
        found = code_contents(text.replace("\r\n", "\n"), path)
        # A file without a suffix may also be a definition.
        if found or Path(path).suffix or text.startswith("#!") or not _FOR_AZURE.search(lowered):
            return found
    if is_in_chart and not _FOR_AZURE.search(lowered):
        return None
    if not any(word in lowered for word in _DATA_WORDS) and not has_parameter_name(path):
        return None
    try:
        loaded = reader.load_text(text_of(data, path), path, is_named=False)
    except InputError as error:
        if _PLAINLY_AN_APP.search(lowered):
            raise
        is_doubtful = _PERHAPS_AN_APP.search(lowered) and not _FOR_KUBERNETES.search(lowered)
        return Contents(skipped=[not_read(path, str(error))]) if is_doubtful else None
    if isinstance(loaded, Source) and any(map(is_template, loaded.documents)):
        return loaded if _IN_APP_TEMPLATE.search(lowered) else None
    return loaded


def not_read(path: str, reason: str, fails_run: bool = False) -> Skipped:
    fix = "If it is not deployed, leave it out with --exclude."
    return Skipped(path, reason, fix, fails_run=fails_run)


def _is_large_and_unrelated(path: Path) -> bool:
    """Return whether a file is past the limit on size, and its first MiB is about no app."""
    try:
        with path.open("rb") as file:
            start = decode(file.read(2**20), path.name, "replace").lower()
        return path.stat().st_size > LARGEST_FILE_BYTES and not _PLAINLY_AN_APP.search(start)
    except OSError:
        return False
