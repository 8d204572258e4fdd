"""Makes one patch of the proposals for several apps. Each app is patched wholly or not at all."""

import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ...checks.layout import api_lacks
from ...definition import prose
from ...definition.errors import InputError
from ...definition.inventory import Skipped
from ...definition.model import Definition
from ...definition.resource import Resource
from ..shapes import WrittenOrigin
from ..snippets import refused_by_azurerm, snippet
from . import origins
from .diffs import UnpatchableError
from .disclosure import Disclosure
from .placing import Placer, UnplacedError, first_changed
from .reading import Apps, Draft, Reader, Sources, real
from .settings import Change, changes_between, comparable, values_of

__all__ = ["Patch", "Proposal", "Sources", "Unplaced", "patch_of"]


class Proposal(NamedTuple):
    # As it was read from the files.
    current: Definition
    proposed: Definition


@dataclass(frozen=True)
class Unplaced:
    """An app that the diff leaves as it is."""

    file: str | None
    line: int | None
    message: str
    # None if the source leaves some of its rules to the deployment.
    snippet: str | None


@dataclass(frozen=True)
class Patch:
    diff: str
    unplaced: Sequence[Unplaced]


def patch_of(proposals: Sequence[Proposal], sources: Sources) -> Patch:
    patcher, unplaced = _Patcher(proposals, sources), []
    for proposal in proposals:
        try:
            patcher.add(proposal)
        except UnpatchableError as error:
            unplaced.append(_unplaced(proposal, UnplacedError(str(error))))
        except UnplacedError as error:
            unplaced.append(_unplaced(proposal, error))
    return Patch(patcher.diff(), unplaced)


class _Patcher:
    def __init__(self, proposals: Sequence[Proposal], sources: Sources) -> None:
        resources = [item.current.resource for item in proposals]
        self._reader = Reader(sources, resources)
        self._draft: Draft = {}
        self._apps: Apps | None = None
        self._surveys: dict[Hashable, Apps] = {}
        secure = [name for item in resources for name in origins.secure_names(item)]
        judged = [*resources, *(item.proposed.resource for item in proposals)]
        self._disclosure_of = cache(partial(Disclosure, resources=judged, secure=secure))
        self._original = cache(partial(self._reader.given, {}))

    def diff(self) -> str:
        files = sorted(self._draft.items())
        return "".join(file.diff(self._disclosure_of(path)) for path, file in files)

    def add(self, proposal: Proposal) -> None:
        resource = proposal.current.resource
        changes = changes_between(resource, proposal.proposed.resource)
        if not changes:
            return
        origins.require_patchable(resource)
        for change in changes:
            _require_deployable(change, proposal.proposed.resource)
        key, apps = _key_of(resource, self._original()), self._apps or self._original()
        elsewhere = partial(self._changed_elsewhere, self._original()[key])
        placer = partial(Placer, self._reader, key, self._disclosure_of)
        # Reading the whole repository takes long, so it is done for each change only if need be.
        draft, read = placer(lambda *_: None).placed(changes, self._draft, apps)
        if elsewhere(self._draft, draft):
            draft, read = placer(elsewhere).placed(changes, self._draft, apps)
        self._require_accepted(proposal, key, read[key], draft)
        self._draft, self._apps = draft, read

    def _changed_elsewhere(self, app: Resource, before: Draft, after: Draft) -> Resource | None:
        """Return an app of the repository, or this one in another environment, that differs."""
        if isinstance(app.origin, WrittenOrigin):  # No other file takes its values.
            return None
        given = self._reader.sources.options.parameters
        files = [app.parameter_file, given.bicepparam, *given.tfvars]
        files += (source.name for source in given.sources)
        own = _readings_of(app, {real(file) for file in files if file}, self._survey({}))
        return first_changed(self._survey(before), self._survey(after), but=own)

    def _survey(self, draft: Draft) -> Apps:
        key = frozenset(draft.values())
        if key not in self._surveys:
            folders = (Path.cwd(), *Path.cwd().parents)
            top = next((folder for folder in folders if (folder / ".git").exists()), Path.cwd())
            self._surveys[key] = self._reader.around(os.path.relpath(top), draft)
        return self._surveys[key]

    def _require_accepted(
        self, proposal: Proposal, key: Hashable, after: Resource, draft: Draft
    ) -> None:
        """Refuse what breaks a type or a constraint of the source, or is not the proposal."""
        before = proposal.current.resource
        if path := origins.bicep_template(before):
            compiled = self._reader.compiled(path, draft)
            if isinstance(compiled, Skipped):
                if isinstance(self._reader.compiled(path, {}), Skipped):
                    raise UnplacedError(
                        "its template does not compile, so no change can be checked"
                    )
                raise UnplacedError("Bicep would not compile the change")
            after = self._reader.given(draft, {real(path): compiled}).get(key, Resource())
        if refused := origins.refused_inputs(after) - origins.refused_inputs(before):
            raise UnplacedError(f"the limits of {prose.listing(sorted(refused))} forbid the value")
        if comparable(values_of(after)) != comparable(values_of(proposal.proposed.resource)):
            raise UnplacedError("the patched files would not give the proposal")


def _require_deployable(change: Change, proposed: Resource) -> None:
    key = change.setting.key
    if not change.is_printable(proposed):
        raise UnplacedError("it may hold a credential", change)
    if key in ("cooldownPeriod", "pollingInterval") and not proposed.is_job:
        if api_lacks(proposed, key):
            raise UnplacedError(
                f"API version {proposed.api_version} lacks it; use a newer one", change
            )
    if change.block and change.block.wrapper == "azureQueue" and not change.adds_rule:
        if change.setting.in_metadata and key not in ("accountName", "queueName", "queueLength"):
            raise UnplacedError("the rule has to be rewritten in the custom form", change)
    if origins.uses_azurerm(proposed):
        block = change.block if change.adds_rule else None
        scale = {"rules": [block.to_arm()]} if block else {key: change.values[change.setting]}
        refused = "a cooldown of 0" if scale == {"cooldownPeriod": 0} else None
        if refused := refused or refused_by_azurerm(scale, proposed.is_job):
            raise UnplacedError(f"the azurerm provider refuses {refused}", change)


def _key_of(resource: Resource, apps: Apps) -> Hashable:
    """Return the key of the reading that is this app."""
    found = {
        key: item
        for key, item in apps.items()
        if (real(item.file), real(item.parameter_file))
        == (real(resource.file), real(resource.parameter_file))
    }
    for trait in (_start, lambda it: it.declaration, lambda it: it.name, lambda it: it.scale):
        found = {key: it for key, it in found.items() if trait(it) == trait(resource)} or found
    if len(found) != 1 or _start(next(iter(found.values()))) != _start(resource):
        raise UnpatchableError("it cannot be read back from its files")
    return next(iter(found))


def _start(resource: Resource) -> Hashable:
    file, line = resource.origin.start if resource.origin else (resource.file, None)
    return real(file), line


def _readings_of(
    app: Resource, parameter_files: Iterable[str | None], survey: Apps
) -> list[Hashable]:
    """Return the keys under which a survey has this app, in the environment that was given."""
    same = {key: it for key, it in survey.items() if it.declaration == app.declaration}
    # A module that was given by itself is read through its caller there.
    same = same or {key: it for key, it in survey.items() if _start(it) == _start(app)}
    if len({item.app_key for item in same.values()}) > 1:
        return []
    files = set(parameter_files)
    own = [key for key, it in same.items() if real(it.parameter_file) in (files or {None})]
    environments = {item.parameter_file for item in same.values()}
    is_alone = environments == {None} or (len(environments) == 1 and not files)
    return own or (list(same) if is_alone else [])


def _unplaced(proposal: Proposal, error: UnplacedError) -> Unplaced:
    resource, change = proposal.current.resource, error.change
    file, line = resource.file, None
    if error.span:
        file, line = error.span.document.path, error.span.line
    elif resource.origin:
        rule = change.block.name if change and change.block and not change.adds_rule else None
        file, line = resource.origin.place(rule, change.setting.key if change else None)
    where = f"{file}, line {line}: " if file and line else ""
    what = f"{change.label} cannot be set, as " if change else ""
    try:
        text = snippet(proposal.current, proposal.proposed, origins.snippet_language(resource))
    except InputError:
        text = None
    message = f"{where}{resource.mention} is not patched: {what}{error}."
    return Unplaced(file, line, message, text)
