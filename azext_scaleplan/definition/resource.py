"""An app, revision or job, reduced to what bears on its scaling."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from .arm import (
    APP_DEFAULTS,
    JOB_DEFAULTS,
    MOST_RULES,
    SCALE_KEYS,
    Json,
    canonical_scale,
    dig,
    reach,
    states,
    whole_if_possible,
)
from .attachments import Extent, Names, could_be_same, identities_of, lowered, secrets_of
from .errors import InputError, UsageError
from .findings import Finding
from .origin import ListedOrigin, Origin
from .units import parse_quantity
from .unknown import Unknown, is_open

DEFAULT_GRACE_SECONDS = 30  # ARM, template.terminationGracePeriodSeconds
LONGEST_GRACE_SECONDS = 600  # Microsoft's support blog (azureossd), 27 May 2024

# What people call the block, and the keys that belong inside it.
_SCALE_NAMES = {key.lower() for key in ("scale", "scaling", "scaleRules", *SCALE_KEYS)}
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
        """Return the ARM path of the app or job or, without a name, of its list."""
        from urllib.parse import quote

        # `az rest` fills {subscriptionId} in with the current subscription.
        path = "/subscriptions/" + (quote(self.subscription or "", safe="") or "{subscriptionId}")
        if self.group:
            path += f"/resourceGroups/{quote(self.group, safe='()')}"
        path += f"/providers/Microsoft.App/{'jobs' if self.is_job else 'containerApps'}"
        return f"{path}/{quote(self.name, safe='')}" if self.name else path


class Declaration(NamedTuple):
    """Which app of the source a resource is, whatever parameters it was read with."""

    # The path of a template without its suffix, or the folder of a Terraform root module.
    root: str
    # Its place in there, such as a Terraform address.
    address: str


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
    # The type of that profile, such as D4, where the same source declares the environment.
    workload_profile_type: str | None = None
    location: str | None = None
    # Whether its ingress takes requests from inside the environment alone.
    internal: bool = False
    misplaced_scale: str | None = None
    file: str | None = None
    # One template may be read several times over, with the values of each environment.
    parameter_file: str | None = None
    declaration: Declaration | None = None
    latest_revision: str | None = None
    # Of a revision:
    active: bool = True
    running_replicas: int = 0
    superseded: bool = False
    # The app's other active revisions; None until they have been read.
    siblings: "Sequence[Resource] | None" = None
    # Targets and thresholds given by flag, for rules whose metadata has no key for them.
    supplied: dict[tuple[str, str], float] = field(default_factory=dict)
    # What its source calls it besides: a name with holes, a symbolic name, a Terraform address.
    alias: str | None = None
    # Short names that -n takes too, the best first: a service tag, a module call, a symbolic name.
    short_names: Sequence[str] = ()
    # A condition, a count or an empty loop leaves it out of the deployment with these parameters.
    switched_off: bool = False
    extent: Extent = "partial"
    # Azure printed it, and so has accepted it.
    deployed: bool = False
    secrets: Names = field(default_factory=Names)
    identities: Names = field(default_factory=Names)
    # The Dapr settings, if it is enabled.
    dapr: Json | None = None
    # Whether a Dapr actor state store in the same source is scoped to it.
    has_actor_store: bool = False
    # Whether its ingress has further TCP ports.
    extra_ports: bool = False
    # The version that its source deploys with.
    api_version: str | None = None
    form: Literal["arm", "template", "keda"] = "arm"
    # What bringing its source to the ARM shape turned up.
    source_findings: Sequence[Finding] = ()
    origin: Origin | None = field(default=None, compare=False, repr=False)

    def __getstate__(self) -> dict[str, object]:
        """Leave the parsed files behind when this goes to another process."""
        return {**vars(self), "origin": self.origin and ListedOrigin.of(self.origin, self.scale)}

    @property
    def is_job(self) -> bool:
        return self.address.is_job

    @property
    def app_key(self) -> Hashable:
        """Return what the readings of one app with different parameters have in common."""
        return self.declaration or id(self)

    @property
    def resource_id(self) -> str | None:
        address = self.address
        if not (address.subscription and address.group and address.name):
            return None
        return f"{address.path}/revisions/{address.revision}" if address.revision else address.path

    @property
    def parallelism(self) -> int | None:
        value = self.trigger.get("parallelism", 1)
        return value if type(value) is int and value > 0 else None

    @property
    def label(self) -> str:
        return self.identifier or f"The {self.kind}"

    @property
    def mention(self) -> str:
        """Return the label for the middle of a sentence."""
        return self.identifier or f"the {self.kind}"

    @property
    def identifier(self) -> str | None:
        """Return what results and --ignore call it."""
        return self.name or next(iter(self.short_names), str(self.alias) if self.alias else None)

    @property
    def kind(self) -> str:
        return "job" if self.is_job else "app"

    @property
    def is_sketch(self) -> bool:
        """Return whether flags alone define it, so that it need not say what to connect to."""
        return self.name is None and self.file is None

    def is_called(self, name: str) -> bool:
        names = (self.name, self.address.name, self.alias, *self.short_names)
        return name.lower() in (item.lower() for item in names if item)

    def may_be_called(self, name: str) -> bool:
        """Return whether the name fits what is known of a name that the deployment decides."""
        if self.name or self.address.name:
            return False
        return not isinstance(self.alias, Unknown) or could_be_same(
            lowered(self.alias), name.lower()
        )

    @property
    def defaults(self) -> dict[str, int]:
        return JOB_DEFAULTS if self.is_job else APP_DEFAULTS

    def scale_key(self, setting: str) -> str:
        """Return the setting's key. A job calls its limits minExecutions and maxExecutions."""
        return setting.replace("Replicas", "Executions") if self.is_job else setting

    @property
    def cores(self) -> float | None:
        """Return what one replica is allocated, over all its containers."""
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


def read_resource(
    document: Json, file: str | None = None, extent: Extent | None = None, **source: Any
) -> Resource:
    """Reduce an app, revision or job in the ARM shape. `source` gives further fields."""
    properties = reach(document, "properties")
    configuration = reach(properties, "configuration")
    template = reach(properties, "template")
    trigger = reach(configuration, "eventTriggerConfig")
    name = _text(dig(document, "name"))
    address = Address.from_id(dig(document, "id")) or _address_without_id(document, name)
    scale = reach(trigger if address.is_job else template, "scale")
    for key, value in (("properties", properties), ("template", template), ("scale", scale)):
        if value is not None and not isinstance(value, dict | Unknown):
            raise InputError(f"'{key}' of {name or 'the definition'} is not an object.")
    if isinstance(rules := dig(scale, "rules"), list) and len(rules) > MOST_RULES:
        raise InputError(f"{name or 'The definition'} is past the limit of {MOST_RULES:,} rules.")
    extent = "partial" if address.revision else extent or _extent(document)
    dapr, ingress = dig(configuration, "dapr"), reach(configuration, "ingress")
    if isinstance(dig(document, "name"), Unknown):
        source.setdefault("alias", dig(document, "name"))
    if type(service := dig(document, "tags", "azd-service-name")) is str and service:
        source["short_names"] = (service, *source.get("short_names", ()))
    # azd deploys with the api-version of its file. `az ... --yaml` uses its own, whatever it says.
    version_key = "apiVersion" if source.get("form") == "template" else "api-version"
    containers = dig(template, "containers")
    replicas = dig(properties, "replicas")
    return Resource(
        name=name or address.name,
        address=address,
        scale=_scale(scale, address.is_job),
        ingress="none" if address.is_job else _ingress(properties, configuration, extent),
        containers=containers if isinstance(containers, list) else (),
        grace_seconds=dig(template, "terminationGracePeriodSeconds"),
        trigger={
            key: whole_if_possible(value)
            for key in ("parallelism", "replicaCompletionCount")
            if (value := reach(trigger, key)) is not None
        },
        timeout_seconds=dig(configuration, "replicaTimeout"),
        other_trigger=_other_trigger(configuration),
        is_function_app="functionapp" in str(dig(document, "kind")).lower(),
        multiple_revisions=str(dig(configuration, "activeRevisionsMode")).lower()
        in ("multiple", "labels"),
        environment_id=_text(
            dig(properties, "environmentId") or dig(properties, "managedEnvironmentId")
        ),
        workload_profile=_text(dig(properties, "workloadProfileName")),
        location=_text(dig(document, "location")),
        internal=str(dig(ingress, "external")).lower() == "false",
        misplaced_scale=_misplaced_scale(document, trigger if address.is_job else template),
        file=file,
        latest_revision=address.revision or _text(dig(properties, "latestRevisionName")),
        active=dig(properties, "active") is not False,
        running_replicas=replicas if isinstance(replicas, int) else 0,
        superseded=dig(properties, "active") is False,
        extent=extent,
        deployed=dig(properties, "provisioningState") is not None,
        secrets=secrets_of(document, extent),
        identities=identities_of(document, extent),
        dapr=dapr if str(dig(dapr, "enabled")).lower() == "true" else None,
        extra_ports=bool(reach(ingress, "additionalPortMappings")),
        api_version=_text(dig(document, version_key)),
        **source,
    )


def with_siblings(resource: Resource, revisions: Sequence[Resource]) -> Resource:
    """Return the resource, knowing the other active revisions of its app."""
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


def _other_trigger(configuration: Any) -> str | None:
    stated = _text(dig(configuration, "triggerType"))
    if not stated and reach(configuration, "eventTriggerConfig") is None:
        kinds = ("Schedule", "Manual")
        stated = next((kind for kind in kinds if dig(configuration, f"{kind}TriggerConfig")), None)
    return None if (stated or "event").lower() == "event" else stated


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


def _extent(document: Json) -> Extent:
    # A patch leaves out what it does not change. A file with a location may be either.
    if dig(document, "id") or dig(document, "properties", "provisioningState"):
        return "whole" if dig(document, "properties", "configuration") is not None else "partial"
    has_configuration = isinstance(dig(document, "properties", "configuration"), dict)
    return "likely" if has_configuration and dig(document, "location") else "partial"


def _scale(scale: Any, is_job: bool) -> Json:
    if not is_open(scale):
        return canonical_scale(scale or {})
    keys = (*(JOB_DEFAULTS if is_job else APP_DEFAULTS), "rules")
    return canonical_scale({key: reach(scale, key) for key in keys})


def _ingress(
    properties: Any, configuration: Any, extent: Extent
) -> Literal["http", "tcp", "none"] | None:
    ingress = reach(configuration, "ingress")
    if isinstance(ingress, dict) and ingress:
        transport = reach(ingress, "transport")
        if isinstance(transport, Unknown):
            return None
        return "tcp" if str(transport).lower() == "tcp" else "http"
    if dig(properties, "fqdn"):  # A revision has one when its app has ingress.
        return "http"
    if ingress or dig(configuration, "service"):  # Azure gives an add-on its ingress and limits.
        return None
    return "none" if states(configuration, "ingress") or extent != "partial" else None


def _misplaced_scale(document: Json, home: Any) -> str | None:
    """Return the path of a scale setting outside `home`, which is where the block belongs."""
    properties = dig(document, "properties")
    configuration, template = dig(properties, "configuration"), dig(properties, "template")
    trigger = dig(configuration, "eventTriggerConfig")
    containers = dig(template, "containers")
    places = [
        ("", document),
        ("properties.", properties),
        ("properties.configuration.", configuration),
        ("properties.configuration.ingress.", dig(configuration, "ingress")),
        ("properties.configuration.eventTriggerConfig.", trigger),
        ("properties.template.", template),
    ]
    if isinstance(containers, list):
        places += [("properties.template.containers[].", item) for item in containers]
    for path, holder in places:
        for key, value in holder.items() if isinstance(holder, dict) else ():
            if key.lower() in _SCALE_NAMES and value not in (None, {}, []):
                if holder is not home or key.lower() != "scale":
                    return path + key
    return None
