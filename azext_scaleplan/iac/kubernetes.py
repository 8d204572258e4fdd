"""The Kubernetes objects of a run, which a KEDA manifest refers to by name."""

import re
from pathlib import PurePath
from typing import Any

from ..definition.arm import Json, dig, reach
from ..definition.errors import UsageError
from ..definition.units import in_gibibytes, parse_quantity
from ..definition.unknown import MORE, Unknown
from .shapes import with_placeholders

SCALED = ("ScaledObject", "ScaledJob")
COMPANIONS = ("TriggerAuthentication", "ClusterTriggerAuthentication", "Deployment", "StatefulSet")


def kind_of(document: Any) -> str | None:
    is_object = isinstance(document, dict) and isinstance(dig(document, "spec"), dict)
    kind = dig(document, "kind") if is_object else None
    return next(
        (name for name in (*SCALED, *COMPANIONS) if name.lower() == str(kind).lower()), None
    )


def azure_name(text: Any) -> str:
    """Return the text as Azure wants the name of a rule or a secret."""
    if isinstance(text, Unknown):
        return text
    return re.sub(r"[^a-z0-9]+", "-", str(text).lower()).strip("-") or "unnamed"


class Cluster:
    def __init__(self) -> None:
        self._objects: dict[tuple[str, str], list[tuple[str, Json]]] = {}
        # The files whose objects something refers to.
        self.used: set[str] = set()

    def add(self, file: str, documents: list[Any]) -> None:
        for document in documents:
            if (kind := kind_of(document)) in COMPANIONS:
                key = str(kind), str(dig(document, "metadata", "name"))
                self._objects.setdefault(key, []).append((file, document))

    def find(self, kind: Any, name: Any, file: str, namespace: Any) -> Json | None:
        """Return the object in the file, else in its folder, else anywhere; None if in doubt."""
        fitting = [
            (place, document)
            for place, document in self._objects.get((str(kind), str(name)), ())
            if not namespace or dig(document, "metadata", "namespace") in (None, namespace)
        ]
        folder = PurePath(file).parent
        nearest = (
            [item for item in fitting if item[0] == file]
            or [item for item in fitting if PurePath(item[0]).parent == folder]
            or fitting
        )
        if not nearest or any(document != nearest[0][1] for _, document in nearest):
            return None
        self.used.update(place for place, _ in nearest)
        return with_placeholders(nearest[0][1])


def template_of(pod: Any, first: Any) -> Json:
    """Return the ARM template of a pod, with the container named `first` at the front."""
    containers = dig(pod, "containers")
    if not isinstance(containers, list):
        return {}
    ordered = sorted(containers, key=lambda item: first is None or dig(item, "name") != first)
    return {
        "containers": [_container(item) if isinstance(item, dict) else MORE for item in ordered],
        "terminationGracePeriodSeconds": dig(pod, "terminationGracePeriodSeconds"),
    }


def _container(container: Json) -> Json:
    variables = reach(container, "env") or []
    names = [reach(item, "name") for item in variables] if isinstance(variables, list) else [MORE]
    if dig(container, "envFrom"):
        names.append(MORE)
    sizes: Json = {}
    for key in ("cpu", "memory"):
        # A replica has what it asks for and no more, so the limit is what must fit.
        stated = (dig(container, "resources", part, key) for part in ("limits", "requests"))
        try:
            size = parse_quantity(str(next(filter(None, stated), None)))
        except UsageError:
            continue
        sizes[key] = size if key == "cpu" else in_gibibytes(size)
    return {
        "name": dig(container, "name"),
        "image": dig(container, "image"),
        "resources": sizes,
        "env": [{"name": name} for name in names],
    }
