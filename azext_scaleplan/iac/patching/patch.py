"""Makes one patch of the proposals for several apps. Each app is patched wholly or not at all."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple

from ...checks.layout import api_lacks
from ...definition import prose
from ...definition.changes import Proposed
from ...definition.inventory import Skipped
from ...definition.resource import Resource
from ..snippets import refused_by_azurerm, source_snippet
from . import origins
from .diffs import UnpatchableError
from .disclosure import Disclosure
from .placing import Placer, UnplacedError
from .reading import Apps, Draft, Reader, Sources, real
from .repository import Repository, start_of
from .settings import ValueChange, changes_between, comparable, values_of

__all__ = ["Patch", "Sources", "Unplaced", "patch_of"]


@dataclass(frozen=True)
class Unplaced:
    """An app that the diff leaves as it is."""

    name: str
    message: str
    # None if the source leaves some of its rules to the deployment.
    snippet: str | None


@dataclass(frozen=True)
class Patch:
    diff: str
    unplaced: Sequence[Unplaced]


class _Attempt(NamedTuple):
    draft: Draft
    placed: Mapping[Hashable, Proposed]
    unplaced: Sequence[Unplaced]


def patch_of(proposals: Sequence[Proposed], sources: Sources) -> Patch:
    return _Patcher(proposals, sources).patch()


class _Patcher:
    def __init__(self, proposals: Sequence[Proposed], sources: Sources) -> None:
        resources = [item.current.resource for item in proposals]
        self._proposals = proposals
        self._reader = Reader(sources, resources)
        self._repository = Repository(self._reader)
        secure = [name for item in resources for name in origins.secure_names(item)]
        judged = [*resources, *(item.proposed.resource for item in proposals)]
        self._disclosure_of = cache(partial(Disclosure, resources=judged, secure=secure))

    @cached_property
    def _original(self) -> Apps:
        return self._reader.given({})

    def patch(self) -> Patch:
        # Reading the whole repository and compiling take long. So each is done once for all the
        # apps, and at every step only if that finds a fault.
        attempt = self._attempt(surveys=False, confirms=False)
        apps = [self._original[key] for key in attempt.placed]
        if self._repository.changed(apps, {}, attempt.draft):
            attempt = self._attempt(surveys=True, confirms=False)
        try:
            self._confirm(attempt.placed, attempt.draft)
        except UnpatchableError:
            attempt = self._attempt(surveys=True, confirms=True)
        files = sorted(attempt.draft.items())
        diff = "".join(file.diff(self._disclosure_of(path)) for path, file in files)
        return Patch(diff, attempt.unplaced)

    def _attempt(self, surveys: bool, confirms: bool) -> _Attempt:
        draft: Draft = {}
        apps, placed, unplaced = Apps(), dict[Hashable, Proposed](), []
        for proposal in self._proposals:
            try:
                if not (changes := _changes_of(proposal)):
                    continue
                key = _key_of(proposal.current.resource, self._original)
                survey = partial(self._repository.changed, [self._original[key]])
                placer = Placer(self._reader, key, self._disclosure_of, survey if surveys else None)
                trial, read = placer.placed(changes, draft, apps or self._original)
                if confirms:
                    self._confirm({key: proposal}, trial)
                draft, apps, placed[key] = trial, read, proposal
            except UnpatchableError as error:
                unplaced.append(_unplaced(proposal, error))
        return _Attempt(draft, placed, unplaced)

    def _confirm(self, placed: Mapping[Hashable, Proposed], draft: Draft) -> None:
        """Refuse what is not the proposal, or breaks a type or a constraint of the source."""
        if not placed:
            return
        templates = {origins.bicep_template(item.current.resource) for item in placed.values()}
        compiled = {}
        for path in filter(None, templates):
            if isinstance(template := self._reader.compiled(path, draft), Skipped):
                if isinstance(self._reader.compiled(path, {}), Skipped):
                    raise UnpatchableError(
                        "its template does not compile, so nothing can be checked"
                    )
                raise UnpatchableError("Bicep would not compile the change")
            compiled[real(path)] = template
        apps = self._reader.given(draft, compiled)
        for key, (current, proposed) in placed.items():
            read = apps.get(key, Resource())
            if refused := origins.refused_inputs(read) - origins.refused_inputs(current.resource):
                names = prose.listing(sorted(refused))
                raise UnpatchableError(f"the limits of {names} forbid the value")
            if comparable(values_of(read)) != comparable(values_of(proposed.resource)):
                raise UnpatchableError("the patched files would not give the proposal")


def _changes_of(proposal: Proposed) -> list[ValueChange]:
    resource = proposal.current.resource
    changes = changes_between(resource, proposal.proposed.resource)
    if changes:
        origins.require_patchable(resource)
    for change in changes:
        _require_deployable(change, replace(proposal.proposed.resource, origin=resource.origin))
    return changes


def _require_deployable(change: ValueChange, proposed: Resource) -> None:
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
    for trait in (start_of, lambda it: it.declaration, lambda it: it.name, lambda it: it.scale):
        found = {key: it for key, it in found.items() if trait(it) == trait(resource)} or found
    if len(found) != 1 or start_of(next(iter(found.values()))) != start_of(resource):
        raise UnpatchableError("it cannot be read back from its files")
    return next(iter(found))


def _unplaced(proposal: Proposed, error: UnpatchableError) -> Unplaced:
    resource = proposal.current.resource
    change, span = (error.change, error.span) if isinstance(error, UnplacedError) else (None, None)
    file, line = resource.file, None
    if span:
        file, line = span.document.path, span.line
    elif resource.origin:
        rule = change.block.name if change and change.block and not change.adds_rule else None
        file, line = resource.origin.place(rule, change.setting.key if change else None)
    where = f"{file}, line {line}: " if file and line else ""
    what = f"{change.label} cannot be set, as " if change else ""
    message = f"{where}{resource.mention} is not patched: {what}{error}."
    return Unplaced(resource.mention, message, source_snippet(proposal))
