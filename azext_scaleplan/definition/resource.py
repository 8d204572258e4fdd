"""An app, revision or job, reduced to what bears on its scaling."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from .arm import (
    APP_DEFAULTS,
    JOB_DEFAULTS,
    SCALE_KEYS,
    Json,
    canonical_scale,
    dig,
    whole_if_possible,
)
from .errors import InputError, UsageError
from .units import parse_quantity
from .unknown import Unknown

DEFAULT_GRACE_SECONDS = 30  # ARM, template.terminationGracePeriodSeconds

_ID = re.compile(
    r"/subscriptions/([^/?#]+)/resourceGroups/([^/?#]+)/providers/Microsoft\.App"
    r"/(containerApps|jobs)/([^/?#]+)(?:/revisions/([^/?#]+))?/?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Address:
    """Where a resource lives, as far as that is known."""

    subscription: str | None = None
    group: str | None = None
    name: str | None = None
    is_job: bool = False
    revision: str | None = None

    @classmethod
    def from_id(cls, resource_id: Any) -> "Address | None":
        match = _ID.fullmatch(resource_id) if type(resource_id) is str else None
        if not match:
            return None
        return cls(match[1], match[2], match[4], match[3].lower() == "jobs", match[5])

    @property
    def path(self) -> str:
        """The ARM path of the app or job; without a name, of the list that it would be in."""
        from urllib.parse import quote

        # `az rest` fills {subscriptionId} in with the current subscription.
        path = "/subscriptions/" + (quote(self.subscription or "", safe="") or "{subscriptionId}")
        if self.group:
            path += f"/resourceGroups/{quote(self.group, safe='()')}"
        path += f"/providers/Microsoft.App/{'jobs' if self.is_job else 'containerApps'}"
        return f"{path}/{quote(self.name, safe='')}" if self.name else path


@dataclass(frozen=True)
class Resource:
    name: str | None = None
    address: Address = Address()
    scale: Json = field(default_factory=dict)
    # None where the source is partial and does not say.
    ingress: Literal["http", "tcp", "none"] | None = None
    containers: Sequence[Json] = ()
    grace_seconds: Any = None
    # A job's eventTriggerConfig, without its scale block.
    trigger: Json = field(default_factory=dict)
    # A job's replicaTimeout, as written.
    timeout_seconds: Any = None
    # Set for a job that runs on a schedule or by hand.
    other_trigger: str | None = None
    is_function_app: bool = False
    multiple_revisions: bool = False
    environment_id: str | None = None
    workload_profile: str | None = None
    location: str | None = None
    # Whether its ingress takes requests from inside the environment alone.
    internal: bool = False
    misplaced_scale: str | None = None
    file: str | None = None
    latest_revision: str | None = None
    # Of a revision:
    active: bool = True
    running_replicas: int = 0
    superseded: bool = False
    # The app's other active revisions; None until they have been read.
    siblings: "Sequence[Resource] | None" = None
    # Targets and thresholds given by flag, for rules whose metadata has no key for them.
    supplied: dict[tuple[str, str], float] = field(default_factory=dict)

    @property
    def is_job(self) -> bool:
        return self.address.is_job

    @property
    def parallelism(self) -> int | None:
        value = self.trigger.get("parallelism", 1)
        return value if type(value) is int and value > 0 else None

    @property
    def label(self) -> str:
        return self.name or ("The job" if self.is_job else "The app")

    @property
    def mention(self) -> str:
        """The label for the middle of a sentence."""
        return self.name or self.label.lower()

    @property
    def defaults(self) -> dict[str, int]:
        return JOB_DEFAULTS if self.is_job else APP_DEFAULTS

    def scale_key(self, setting: str) -> str:
        """A job calls its limits minExecutions and maxExecutions."""
        return setting.replace("Replicas", "Executions") if self.is_job else setting

    @property
    def cores(self) -> float | None:
        """What one replica is allocated, over all its containers."""
        return self._allocation("cpu")

    @property
    def memory_bytes(self) -> float | None:
        return self._allocation("memory")

    def _allocation(self, key: str) -> float | None:
        try:
            sizes = [parse_quantity(str(dig(item, "resources", key))) for item in self.containers]
        except UsageError:
            return None
        return sum(sizes) or None


def read_resource(document: Json, file: str | None = None) -> Resource:
    """Reduce an app, revision or job in the ARM shape."""
    properties = dig(document, "properties")
    configuration = dig(properties, "configuration")
    template = dig(properties, "template")
    trigger = dig(configuration, "eventTriggerConfig")
    trigger_type = _text(dig(configuration, "triggerType"))
    name = _text(dig(document, "name"))
    address = Address.from_id(dig(document, "id")) or _address_without_id(document, name)
    scale = dig(trigger if address.is_job else template, "scale")
    for key, value in (("properties", properties), ("template", template), ("scale", scale)):
        if value is not None and not isinstance(value, dict):
            kind = "a placeholder" if isinstance(value, Unknown) else "not an object"
            raise InputError(f"'{key}' of {name or 'the definition'} is {kind}.")
    containers = dig(template, "containers")
    replicas = dig(properties, "replicas")
    return Resource(
        name=name or address.name,
        address=address,
        scale=canonical_scale(scale or {}),
        ingress="none" if address.is_job else _ingress(document),
        containers=containers if isinstance(containers, list) else (),
        grace_seconds=dig(template, "terminationGracePeriodSeconds"),
        trigger={
            key: whole_if_possible(value)
            for key in ("parallelism", "replicaCompletionCount")
            if (value := dig(trigger, key)) is not None
        },
        timeout_seconds=dig(configuration, "replicaTimeout"),
        other_trigger=None if (trigger_type or "event").lower() == "event" else trigger_type,
        is_function_app="functionapp" in str(dig(document, "kind")).lower(),
        multiple_revisions=str(dig(configuration, "activeRevisionsMode")).lower()
        in ("multiple", "labels"),
        environment_id=_text(
            dig(properties, "environmentId") or dig(properties, "managedEnvironmentId")
        ),
        workload_profile=_text(dig(properties, "workloadProfileName")),
        location=_text(dig(document, "location")),
        internal=str(dig(configuration, "ingress", "external")).lower() == "false",
        misplaced_scale=None if scale else _misplaced_scale(document),
        file=file,
        latest_revision=address.revision or _text(dig(properties, "latestRevisionName")),
        active=dig(properties, "active") is not False,
        running_replicas=replicas if isinstance(replicas, int) else 0,
        superseded=dig(properties, "active") is False,
    )


def with_siblings(resource: Resource, revisions: Sequence[Resource]) -> Resource:
    """The resource, knowing the other active revisions of its app."""
    # In single-revision mode, another revision that is still active is on its way out.
    others = [
        revision
        for revision in revisions
        if resource.multiple_revisions
        and revision.active
        and revision.name != resource.latest_revision
    ]
    return replace(resource, siblings=others)


def _text(value: Any) -> str | None:
    return str(value) if value and type(value) in (str, int) else None


def _address_without_id(document: Json, name: str | None) -> Address:
    resource_type = str(dig(document, "type")).lower()
    configuration = dig(document, "properties", "configuration")
    is_job = "microsoft.app/jobs" in resource_type or any(
        dig(configuration, key) for key in ("triggerType", "eventTriggerConfig")
    )
    group = _text(dig(document, "resourceGroup"))
    if name and resource_type.endswith("/revisions"):
        return Address(None, group, name.partition("--")[0], revision=name)
    return Address(None, group, name, is_job)


def _ingress(document: Json) -> Literal["http", "tcp", "none"] | None:
    configuration = dig(document, "properties", "configuration")
    ingress = dig(configuration, "ingress")
    if isinstance(ingress, dict) and ingress:
        return "tcp" if str(dig(ingress, "transport")).lower() == "tcp" else "http"
    if dig(document, "properties", "fqdn"):  # A revision has one when its app has ingress.
        return "http"
    if not isinstance(configuration, dict) or ingress:
        return None
    # A patch leaves out what it does not change; a whole resource has a location or an id.
    stated = any(key.lower() == "ingress" for key in configuration)
    return "none" if stated or dig(document, "location") or dig(document, "id") else None


def _misplaced_scale(document: Json) -> str | None:
    places = [
        ("scale",),
        ("properties", "scale"),
        ("properties", "configuration", "scale"),
        ("properties", "template", "scale"),
        *(("properties", "template", key) for key in SCALE_KEYS),
    ]
    containers = dig(document, "properties", "template", "containers")
    if isinstance(containers, list) and any(dig(item, "scale") for item in containers):
        return "properties.template.containers[].scale"
    return next((".".join(path) for path in places if dig(document, *path)), None)
