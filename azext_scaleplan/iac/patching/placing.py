"""Tries the places that may set each value, until reading the files back shows the proposal."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from ...definition.arm import dig
from ...definition.resource import Resource
from ...definition.unknown import Unknown
from .diffs import EditedFile, UnpatchableError
from .disclosure import Disclosure
from .origins import tree_of
from .reading import Apps, Draft, Reader, editing, first_changed, real, unlabelled
from .settings import ValueChange, comparable, values_of
from .tracing import EditSite, inputs, places
from .tree import DocumentSpan, Scalar
from .writing import edits

# Each trial reads the files again.
_MOST_TRIALS = 60


class UnplacedError(UnpatchableError):
    """One change has no place."""

    def __init__(self, reason: str, change: ValueChange, span: DocumentSpan | None = None) -> None:
        super().__init__(reason)
        self.change = change
        self.span = span


class Placer:
    """Adds the changes of one app to a draft."""

    def __init__(
        self,
        reader: Reader,
        key: Hashable,
        disclosure_of: Callable[[str], Disclosure],
        changed_elsewhere: Callable[[Draft, Draft], Resource | None] | None,
    ) -> None:
        """`changed_elsewhere` returns an app beyond the given files that two drafts differ in."""
        self._reader = reader
        self._key = key
        self._disclosure_of = disclosure_of
        self._changed_elsewhere = changed_elsewhere

    def placed(
        self, changes: Sequence[ValueChange], draft: Draft, apps: Apps
    ) -> tuple[Draft, Apps]:
        """Return the draft with every change, and the apps as they are read from it."""
        for change in changes:
            draft, apps = self._with(change, draft, apps)
        return draft, apps

    def _with(self, change: ValueChange, draft: Draft, apps: Apps) -> tuple[Draft, Apps]:
        app, refusals = apps[self._key], list[UnplacedError]()
        with editing(draft):
            tree = tree_of(app, self._reader.sources.options.parameters.tfvars)
            found = places(tree.root, change.goal(app.is_job, tree.is_azurerm))
            taken = {place.identity for node in tree.bystanders for place in inputs(node)}
        for place in [item for item in found if _may_hold(item, change)][:_MOST_TRIALS]:
            try:
                if outcome := self._tried(change, place, draft, apps):
                    if place.identity in taken:
                        raise UnpatchableError("another resource uses that value too")
                    return outcome
            except UnpatchableError as error:
                refusals.append(UnplacedError(str(error), change, place.node.span))
        # Where the value is written tells more than where it could be added.
        refusals.sort(key=lambda refusal: "\n" in refusal.span.text if refusal.span else True)
        raise next(iter(refusals), UnplacedError("no literal of its own sets it", change))

    def _tried(
        self, change: ValueChange, place: EditSite, draft: Draft, apps: Apps
    ) -> tuple[Draft, Apps] | None:
        """Return the outcome, None if the place does not set the value, or raise why it may not."""
        assert place.node.span
        path = place.node.span.document.path
        file = draft.get(str(real(path))) or EditedFile.at(path)
        versions = [file.edited(edit) for edit in edits(place)]
        if not versions:
            return None
        printable = next(filter(self._can_be_printed, versions), None)
        trial = {**draft, file.path: printable or versions[0]}
        read = self._reader.given(trial)
        before, after = apps[self._key], read.get(self._key)
        if (
            not after
            or not comparable(change.values).items() <= comparable(values_of(after)).items()
        ):
            return None
        wanted = comparable({**values_of(before), **change.values})
        if wanted != comparable(values_of(after)) or _rest_of(before) != _rest_of(after):
            if isinstance(place.node, Scalar) and place.node.value is not None:
                raise UnpatchableError(f"the {before.kind} uses that value for something else too")
            return None
        own = [key for key, app in apps.items() if _is_same(app, before)]
        other = first_changed(apps, read, but=own)
        if other := other or (self._changed_elsewhere and self._changed_elsewhere(draft, trial)):
            raise UnpatchableError(f"that would change {_described(other, before)} too")
        if printable is None:
            raise UnpatchableError("the diff would quote a line that may hold a credential")
        return trial, read

    def _can_be_printed(self, file: EditedFile) -> bool:
        try:
            file.diff(self._disclosure_of(file.path))
        except UnpatchableError:
            return False
        return True


def _is_same(one: Resource, other: Resource) -> bool:
    """Return whether two readings are of one app in one environment, as a compiled copy is."""
    return (one.app_key, one.parameter_file) == (other.app_key, other.parameter_file)


def _may_hold(place: EditSite, change: ValueChange) -> bool:
    """Return False for a literal that is not the present value, such as a pipeline's token."""
    if not isinstance(place.node, Scalar) or place.node.value is None:
        return True
    if isinstance(place.goal.value, dict | list) or isinstance(change.old, Unknown):
        return False
    if change.old is None:
        return place.node.value in ("", 0, -1)
    return _plain(place.node.value) == _plain(change.old)


def _plain(value: object) -> str:
    return str(value).removesuffix(".0")


def _rest_of(resource: Resource) -> Resource:
    """Return it without what a proposal may change."""
    first, *others = resource.containers or [{}]
    kept = (
        {key: first[key] for key in first if key.lower() != "resources"}
        if dig(first, "resources")
        else first
    )
    return replace(
        unlabelled(resource),
        scale={},
        grace_seconds=None,
        timeout_seconds=None,
        containers=[kept, *others],
        source_findings=(),
    )


def _described(other: Resource, own: Resource) -> str:
    name = other.identifier or f"another {other.kind}"
    if other.parameter_file and other.parameter_file != own.parameter_file:
        return f"{name} with {other.parameter_file}"
    return name if other.identifier != own.identifier else f"{name} in {other.file}"
