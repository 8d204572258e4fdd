"""Looks beyond the given files, for the other apps and environments that an edit changes."""

import os
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

from ...definition.resource import Resource
from ..shapes import WrittenOrigin
from .reading import Apps, Draft, Reader, first_changed, real


class Repository:
    """The git repository around the working folder, or else that folder."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._surveys: dict[Hashable, Apps] = {}

    def changed(self, patched: Sequence[Resource], before: Draft, after: Draft) -> Resource | None:
        """Return another app that two drafts differ in, or one of these in another environment."""
        # No other file takes its values from an app's own YAML or JSON.
        if all(isinstance(app.origin, WrittenOrigin) for app in patched):
            return None
        given = self._reader.sources.options.parameters
        files = [given.bicepparam, *given.tfvars, *(source.name for source in given.sources)]
        own = [
            key
            for app in patched
            for key in _readings_of(
                app, filter(None, [app.parameter_file, *files]), self._survey({})
            )
        ]
        return first_changed(self._survey(before), self._survey(after), but=own)

    def _survey(self, draft: Draft) -> Apps:
        key = frozenset(draft.values())
        if key not in self._surveys:
            folders = (Path.cwd(), *Path.cwd().parents)
            top = next((folder for folder in folders if (folder / ".git").exists()), Path.cwd())
            self._surveys[key] = self._reader.around(os.path.relpath(top), draft)
        return self._surveys[key]


def start_of(resource: Resource) -> Hashable:
    file, line = resource.origin.start if resource.origin else (resource.file, None)
    return real(file), line


def _readings_of(
    app: Resource, parameter_files: Iterable[str | None], survey: Apps
) -> list[Hashable]:
    """Return the keys under which a survey has this app, in the environment that was given."""
    same = {key: it for key, it in survey.items() if it.app_key == app.app_key}
    # A module that was given by itself is read through its caller there.
    same = same or {key: it for key, it in survey.items() if start_of(it) == start_of(app)}
    if len({item.app_key for item in same.values()}) > 1:
        return []
    files = set(map(real, parameter_files))
    own = [key for key, it in same.items() if real(it.parameter_file) in (files or {None})]
    environments = {item.parameter_file for item in same.values()}
    is_alone = environments == {None} or (len(environments) == 1 and not files)
    return own or (list(same) if is_alone else [])
