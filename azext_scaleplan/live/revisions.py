"""Reads an app's revisions, and from them since when it has been as it is now."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ..definition.arm import Json, dig
from ..definition.errors import InputError
from ..definition.findings import Finding
from ..definition.reader import read_definition
from ..definition.resource import Resource, read_resource
from ..loads.monitor.reply import moment_of
from .client import Arm

PERMISSION = "Microsoft.App/containerApps/revisions/read"
# Azure returns these as null in a revision, whatever it was deployed with.
_TIMERS = ("cooldownPeriod", "pollingInterval")


class Rollouts(NamedTuple):
    """When the present scale settings and containers began to run, in seconds since 1970."""

    settings: float = 0
    containers: float = 0


def revision_documents(arm: Arm, resource: Resource) -> list[Json]:
    return arm.get_all(f"{resource.address.path}/revisions")


def read_revision(document: Json) -> Resource:
    if not isinstance(dig(document, "properties", "template"), dict):
        raise InputError("Azure's reply is not a revision of a container app.")
    return read_resource(document)


def is_leaving(document: Json) -> bool:
    """Return whether a revision is being shut down. Azure calls it active until that is done."""
    states = (dig(document, "properties", key) for key in ("runningState", "provisioningState"))
    return any(str(state).lower() in ("deprovisioning", "deprovisioned") for state in states)


def is_revision(resource: Resource) -> bool:
    """Return whether it stands for one revision, and not for the app."""
    return resource.latest_revision is not None and resource.name == resource.latest_revision


def as_revision(app: Resource, revision: Resource) -> Resource:
    """Return the app as that revision runs it. A revision holds the template alone."""
    is_latest = str(revision.name).lower() == str(app.latest_revision).lower()
    timers = {key: value for key, value in _timers(app).items() if key not in _timers(revision)}
    scale = {**revision.scale, **timers}
    is_same = (scale, revision.containers) == (app.scale, app.containers)
    findings = list(app.source_findings)
    if not is_latest and not is_same:
        scale = revision.scale
        findings += [
            Finding(
                "value-unknown",
                f"Azure does not return the {key} of an older revision, so the default is used.",
                f"The app's is {value}. Give the revision's by flag if it had another.",
                mild=True,
            )
            for key, value in timers.items()
            if value != app.defaults[key]
        ]
    return replace(
        app,
        name=revision.name,
        scale=scale,
        containers=revision.containers,
        grace_seconds=revision.grace_seconds,
        active=revision.active,
        latest_revision=revision.name,
        superseded=not is_latest and not is_same,
        source_findings=findings,
    )


def fetch_rollouts(arm: Arm, resource: Resource) -> Rollouts:
    """Return 0 for what has not changed as far back as Azure keeps revisions."""
    dated = [
        (moment_of(str(dig(document, "properties", "createdTime"))) or 0, read_revision(document))
        for document in revision_documents(arm, resource)
    ]
    dated.sort(key=lambda pair: -pair[0])
    if is_revision(resource):
        created = max((at for at, revision in dated if revision.name == resource.name), default=0)
        return Rollouts(created, created)

    def since(differs: Callable[[Resource, Resource], bool]) -> float:
        begun, later = 0.0, resource
        for created, revision in dated:
            if revision.name != resource.latest_revision and differs(later, revision):
                return begun
            begun, later = created, revision
        return 0

    def settings_differ(later: Resource, earlier: Resource) -> bool:
        scale = {**earlier.scale, **_timers(resource), **_timers(earlier)}
        if _settings(resource, scale) != _settings(resource, resource.scale):
            return True
        # A new revision with no visible change may have changed the timers, which are hidden.
        return earlier.containers == later.containers and not _timers(earlier)

    return Rollouts(
        settings=since(settings_differ),
        containers=since(lambda later, earlier: later.containers != earlier.containers),
    )


def _timers(resource: Resource) -> Json:
    return {key: resource.scale[key] for key in _TIMERS if resource.scale.get(key) is not None}


def _settings(app: Resource, scale: Json) -> object:
    definition = read_definition(replace(app, scale=scale))
    return definition.settings, list(definition.rules)
