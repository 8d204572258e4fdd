"""Translates a KEDA ScaledObject or ScaledJob to the app or job that would do the same.

Source: KEDA 2.18, apis/keda/v1alpha1.
"""

from collections.abc import Iterator
from itertools import chain, count
from typing import Any

from ..definition.arm import MOST_RULES, Json, dig, reach, whole_if_possible
from ..definition.attachments import SYSTEM_IDENTITY
from ..definition.credentials import masked_label, quoted_name
from ..definition.findings import Finding
from ..definition.origin import Excerpt, TextOrigin
from ..definition.resource import Resource, read_resource
from ..definition.unknown import MORE, Unknown, hole, is_open
from ..files.source import Source
from .kubernetes import Cluster, azure_name, kind_of, template_of
from .shapes import with_placeholders

_KEDA_MAXIMUM = 100  # An app's own default is 10.
_TRANSLATED = {
    "scaletargetref",
    "jobtargetref",
    "envsourcecontainername",
    "minreplicacount",
    "maxreplicacount",
    "pollinginterval",
    "triggers",
}
_TRIGGER_KEYS = ("type", "name", "metadata", "authenticationref", "metrictype", "usecachedmetrics")
_BEHAVIOUR = "advanced.horizontalPodAutoscalerConfig.behavior"
# What happens in place of each field; None for those that do not bear on the count.
_INSTEAD = {
    "idleReplicaCount": "the app never goes below its minimum",
    "initialCooldownPeriod": "the ordinary cooldown applies from the start",
    "fallback": "the replica count freezes while a rule fails",
    _BEHAVIOUR: "it doubles every 15 s going up, and waits 5 min going down",
    "advanced.scalingModifiers": "each rule counts by itself, and the one that asks for most wins",
    "scalingStrategy": "running executions are subtracted from what the rules ask for",
    "advanced.horizontalPodAutoscalerConfig.name": None,
    "advanced.restoreToOriginalReplicaCount": None,
    "successfulJobsHistoryLimit": None,
    "failedJobsHistoryLimit": None,
    "rollout": None,
    "rolloutStrategy": None,
}
# Values that ask for what Container Apps does anyway.
_USUAL: Json = {
    "initialCooldownPeriod": (0,),
    "advanced.restoreToOriginalReplicaCount": (False,),
    "scalingStrategy": ({"strategy": "default"},),
}
_SECRET_LISTS = {
    ("secretTargetRef",): "key",
    ("env",): "name",
    ("configMapTargetRef",): "key",
    ("azureKeyVault", "secrets"): "name",
}


def keda_resource(source: Source, written: Json, cluster: Cluster) -> Resource:
    return _Translation(source, written, cluster).resource()


class _Translation:
    def __init__(self, source: Source, written: Json, cluster: Cluster) -> None:
        self._source, self._written, self._cluster = source, written, cluster
        self._manifest = with_placeholders(written)
        self._spec = dig(self._manifest, "spec")
        self._is_job = kind_of(written) == "ScaledJob"
        self._findings: list[Finding] = []
        self._names: dict[str, None] = {}
        self._secrets: dict[str, Any] = {}

    def resource(self) -> Resource:
        triggers = reach(self._spec, "triggers")
        is_list = isinstance(triggers, list)
        # One too many is enough to be refused.
        rules = list(map(self._rule, triggers[: MOST_RULES + 1])) if is_list else triggers
        for path, value in _fields(self._spec, self._is_job):
            if value not in (None, {}, [], *_USUAL.get(path, ())):
                instead = _INSTEAD.get(path, "it has no effect")
                self._unsupported(f"spec.{path}", instead, key=path.rpartition(".")[2])
        annotations = dig(self._manifest, "metadata", "annotations")
        for key, value in annotations.items() if isinstance(annotations, dict) else ():
            if key.startswith("autoscaling.keda.sh/paused") and str(value).lower() != "false":
                self._unsupported(f"The annotation {key}", "it keeps scaling", key=key)
        name = dig(self._manifest, "metadata", "name")
        document = self._job(rules) if self._is_job else self._app(rules)
        return read_resource(
            {"name": name, **document},
            self._source.name,
            "partial",
            form="keda",
            alias=name if isinstance(name, str) else None,
            source_findings=self._findings,
            origin=TextOrigin(self._excerpts),
        )

    def _excerpts(self) -> list[Excerpt]:
        source, triggers = self._source, dig(self._written, "spec", "triggers")
        pairs = zip(triggers if isinstance(triggers, list) else (), self._names, strict=False)
        own = [source.excerpt(trigger, rule=name) for trigger, name in pairs]
        return [source.excerpt(self._written), *(excerpt for excerpt in own if excerpt.rule)]

    def _find(self, kind: Any, name: Any) -> Json | None:
        namespace = dig(self._manifest, "metadata", "namespace")
        return self._cluster.find(kind, name, self._source.name, namespace)

    def _unsupported(
        self, field: str, instead: str | None, rule: str | None = None, key: str | None = None
    ) -> None:
        effect = f": {instead}" if instead else ", and does not bear on the count"
        message = f"{field} has no counterpart in Container Apps{effect}."
        fix = "Make sure that the workload can do without it." if instead else "Leave it behind."
        finding = Finding("keda-field-unsupported", message, fix, rule, key=key, mild=not instead)
        self._findings.append(finding)

    def _scale(self, rules: Any, limit: str) -> Json:
        most = reach(self._spec, "maxReplicaCount")
        return {
            f"min{limit}": reach(self._spec, "minReplicaCount"),
            f"max{limit}": _KEDA_MAXIMUM if most is None else most,
            "pollingInterval": reach(self._spec, "pollingInterval"),
            "rules": rules,
        }

    def _app(self, rules: Any) -> Json:
        target = dig(self._spec, "scaleTargetRef")
        name = dig(target, "name") or dig(target, "deploymentName")
        workload = self._find(dig(target, "kind") or "Deployment", name)
        pod = dig(workload, "spec", "template", "spec")
        scale = self._scale(rules, "Replicas")
        scale["cooldownPeriod"] = reach(self._spec, "cooldownPeriod")
        template = {**template_of(pod, dig(target, "envSourceContainerName")), "scale": scale}
        return {**({"name": name} if name else {}), "properties": {"template": template}}

    def _job(self, rules: Any) -> Json:
        job = dig(self._spec, "jobTargetRef")
        configuration = {
            "triggerType": "Event",
            "replicaTimeout": whole_if_possible(dig(job, "activeDeadlineSeconds")),
            "eventTriggerConfig": {
                "parallelism": dig(job, "parallelism"),
                "replicaCompletionCount": dig(job, "completions"),
                "scale": self._scale(rules, "Executions"),
            },
        }
        pod = dig(job, "template", "spec")
        template = template_of(pod, dig(self._spec, "envSourceContainerName"))
        return {"properties": {"configuration": configuration, "template": template}}

    def _rule(self, trigger: Any) -> Any:
        rule_type, metadata = reach(trigger, "type"), reach(trigger, "metadata")
        stated = (dig(trigger, "name"), rule_type)
        base = azure_name(
            masked_label(next((item for item in stated if type(item) is str), "rule"))
        )
        spellings = chain([base], (f"{base}-{number}" for number in count(2)))
        name = next(spelling for spelling in spellings if spelling not in self._names)
        self._names[name] = None
        if not isinstance(trigger, dict):
            return trigger
        for key, value in trigger.items():
            if key.lower() == "metrictype" and rule_type in ("cpu", "memory"):
                metadata = {**metadata, "type": value} if isinstance(metadata, dict) else metadata
            elif key.lower() == "metrictype" and value not in (None, "AverageValue"):
                instead = "the reading is a total, which is divided by the target"
                self._unsupported(f"The metricType of rule '{name}'", instead, name, key)
            elif key.lower() == "usecachedmetrics" and value:
                self._unsupported(f"{key} of rule '{name}'", None, name, key)
            elif key.lower() not in _TRIGGER_KEYS and not isinstance(key, Unknown):
                self._unsupported(f"{key} of rule '{name}'", "it has no effect", name, key)
        body = {"type": rule_type, "metadata": metadata, **self._access(trigger, name)}
        return {"name": name, **(body if self._is_job else {"custom": body})}

    def _access(self, trigger: Json, rule: str) -> Json:
        reference = reach(trigger, "authenticationRef")
        if not reference:
            return {}
        kind, name = dig(reference, "kind") or "TriggerAuthentication", dig(reference, "name")
        spec = dig(self._find(kind, name), "spec")
        if spec is None:
            message = (
                f"Rule '{rule}' signs in with the {kind} "
                f"{quoted_name(str(name), 'that it names')}, which is not in what was read."
            )
            fix = "Put it in the same file, or give check the file that has it."
            self._findings.append(
                Finding("value-unknown", message, fix, rule, key="authenticationRef")
            )
            return {"auth": [MORE], "identity": None}
        auth = [*self._auth(spec, rule), *([MORE] if is_open(spec) else [])]
        return {"auth": auth or None, "identity": self._identity(spec, rule)}

    def _auth(self, spec: Json, rule: str) -> Iterator[Any]:
        lists = dict(_SECRET_LISTS)
        for store in spec:
            if store not in ("podIdentity", *(path[0] for path in lists)) and spec[store]:
                lists[store, "secrets"] = "parameter"
                instead = "its values must become secrets of the app"
                self._unsupported(f"{store}, which rule '{rule}' signs in with,", instead, rule)
        for path, key in lists.items():
            entries = reach(spec, *path) or []
            for entry in entries if isinstance(entries, list) else [MORE]:
                name, parameter = reach(entry, key), reach(entry, "parameter")
                secret = azure_name(name or parameter)
                # Two Kubernetes secrets may have the same key; an app has one set of names.
                if self._secrets.setdefault(secret, dig(entry, "name")) != dig(entry, "name"):
                    secret = azure_name(f"{dig(entry, 'name')}-{secret}")
                yield {"secretRef": secret, "triggerParameter": parameter}

    def _identity(self, spec: Json, rule: str) -> str | None:
        provider = reach(spec, "podIdentity", "provider")
        if provider in (None, "none") or isinstance(provider, Unknown):
            return provider if isinstance(provider, Unknown) else None
        if provider not in ("azure", "azure-workload"):
            instead = "the rule needs a credential in a secret"
            self._unsupported(f"The podIdentity provider of rule '{rule}'", instead, rule)
            return None
        if not dig(spec, "podIdentity", "identityId"):
            return SYSTEM_IDENTITY
        self._findings.append(
            Finding(
                "keda-field-unsupported",
                f"The identityId of rule '{rule}' is a client ID, and Container Apps takes the "
                "identity's resource ID.",
                f"Give that with --scale-rule-name {rule} --scale-rule-identity ID.",
                rule,
                key="authenticationRef",
            )
        )
        return hole("identityId")


def _fields(holder: Json, is_job: bool, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield what is not translated, down to the level at which each has a meaning of its own."""
    for key, value in holder.items():
        path = prefix + key
        if path.lower() in _TRANSLATED or (path.lower(), is_job) == ("cooldownperiod", False):
            continue
        if isinstance(value, dict) and any(name.startswith(f"{path}.") for name in _INSTEAD):
            yield from _fields(value, is_job, f"{path}.")
        elif not isinstance(key, Unknown):
            yield path, value
