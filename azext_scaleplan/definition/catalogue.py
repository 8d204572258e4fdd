"""What each rule type measures, and which metadata keys set its target and activation threshold.

scalers.json holds the facts of KEDA 2.18.1 (pkg/scalers), the three scalers added up to 2.20.2,
and the http, tcp and Durable Task rules of Container Apps. Its fields are those of Scaler, and
under "needs" those of Needs.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

Kind = Literal["backlog", "rate", "gauge", "utilization", "schedule", "http", "tcp"]

KEDA_VERSION = "2.18.1"  # What Container Apps environments reported in mid-2026.

# Names that write-ups use for scalers that are called something else.
_MISNOMERS = {
    "azure-service-bus": "azure-servicebus",
    "azure-storage-queue": "azure-queue",
    "azure-storage-blob": "azure-blob",
    "azure-event-hub": "azure-eventhub",
    "azure-eventhubs": "azure-eventhub",
    "redis-lists": "redis",
    "rabbitmq-queue": "rabbitmq",
}


@dataclass(frozen=True)
class Scaler:
    kind: Kind
    unit: str = "units"
    # Alternatives; scaler_for narrows each to the one key that a rule's metadata selects.
    target_keys: Sequence[str] = ()
    activation_keys: Sequence[str] = ()
    # The values that apply when the key is absent; None where there is none.
    target: float | None = None
    activation: float | None = 0
    fractional: bool = False
    wakes: Literal["above-activation", "at-target", "always", "never"] = "above-activation"
    # The reading is an average over the replicas, not a total.
    per_replica: bool = False
    partitioned: bool = False
    # Whether a message still counts while it is being worked on; None where that is not known.
    counts_in_flight: bool | None = None
    # The key, and its default, for the count at which the scaler stops counting.
    reading_limit: tuple[str, int] | None = None
    # The other keys that it reads, separated by spaces; None if it takes any.
    other_keys: str | None = None
    since: str | None = None
    known: bool = True

    @property
    def takes_traffic(self) -> bool:
        return self.kind in ("http", "tcp")

    @property
    def reads_quantity(self) -> bool:
        """Return whether values are Kubernetes quantities, such as 500m or 512Mi."""
        return self.unit in ("cores", "bytes")

    @property
    def counts_things(self) -> bool:
        return self.kind == "backlog" or self.takes_traffic


@dataclass(frozen=True)
class Needs:
    """What a rule must hold for its scaler to be built.

    A requirement is written "a+b|c": a and b, or else c. Each is a metadata key, "auth:" and a
    trigger parameter, or "identity". In `depends` and `conflicts`, "key=a,b" stands for a key with
    one of those values, and "key=true" for any spelling of true.
    """

    settings: Sequence[str] = ()
    credentials: Sequence[str] = ()
    # Requirements that hold only when a rule has something, such as "auth:cert".
    depends: Mapping[str, str] = field(default_factory=dict)
    # Pairs of things that exclude each other, and keys that KEDA refuses.
    conflicts: Sequence[Sequence[str]] = ()
    refused: Sequence[str] = ()
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # The keys that must be true or false, and those that must be whole numbers.
    booleans: Sequence[str] = ()
    integers: Sequence[str] = ()
    auth_parameters: Sequence[str] = ()
    # Whether it takes a managed identity. Microsoft documents it ("documented"); users report
    # that it works ("reported"); only KEDA is known to ("upstream"); it does not ("no").
    identity: Literal["documented", "reported", "upstream", "no"] = "no"
    # Keys that only a later KEDA reads, and its version.
    later_keys: Mapping[str, str] = field(default_factory=dict)


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return dict(json.loads(Path(__file__).with_name("scalers.json").read_bytes()))


def scaler_for(rule_type: str, metadata: Mapping[str, str]) -> Scaler:
    """Return the catalogue entry, in the mode that the metadata selects."""
    if rule_type not in _entries():
        return Scaler("gauge", activation=None, fractional=True, known=False)
    scaler = _in_mode(rule_type, _scaler(rule_type), metadata)
    if len(scaler.target_keys) < 2 and len(scaler.activation_keys) < 2:
        return scaler
    return replace(
        scaler,
        target_keys=_selected(scaler.target_keys, metadata, 0),
        activation_keys=_selected(
            scaler.activation_keys, metadata, _first_set(scaler.target_keys, metadata, 0)
        ),
    )


@cache
def _scaler(rule_type: str) -> Scaler:
    return Scaler(**{key: value for key, value in _entries()[rule_type].items() if key != "needs"})


@cache
def needs_of(rule_type: str) -> Needs:
    return Needs(**_entries().get(rule_type, {}).get("needs", {}))


@cache
def keys_read_by(rule_type: str) -> frozenset[str] | None:
    """Return every metadata key that the scaler reads, or None if any key may count."""
    entry = _entries().get(rule_type, {})
    if "other_keys" not in entry:
        return None
    alternatives = (*entry.get("target_keys", ()), *entry.get("activation_keys", ()))
    return frozenset((*entry["other_keys"].split(), *alternatives))


def is_threshold_key(key: str, role: Literal["target_keys", "activation_keys"]) -> bool:
    """Return whether any scaler takes its target, or its activation threshold, from this key."""
    return any(key in entry.get(role, ()) for entry in _entries().values())


@cache
def takes_text(key: str) -> bool:
    """Return whether any scaler reads text from this key, whatever its case."""
    keys = " ".join(entry.get("other_keys", "") for entry in _entries().values())
    return key.lower().partition(".")[0] in f"{keys} scalerAddress".lower().split()


def is_auth_parameter(name: str) -> bool:
    """Return whether any scaler reads this triggerParameter."""
    return any(name in needs_of(rule_type).auth_parameters for rule_type in _entries())


def intended_type(rule_type: str) -> str | None:
    """Return the scaler that an unknown type name was probably meant to be."""
    from difflib import get_close_matches

    name = rule_type.lower()
    return _MISNOMERS.get(name) or next(iter(get_close_matches(name, _entries(), 1, 0.85)), None)


def is_true(text: str | None) -> bool:
    """Read a metadata value as Go's strconv.ParseBool reads it."""
    return (text or "").strip() in ("1", "t", "T", "true", "True", "TRUE")


def _first_set(keys: Sequence[str], metadata: Mapping[str, str], otherwise: int) -> int:
    present = (index for index, key in enumerate(keys) if metadata.get(key, "0") != "0")
    return next(present, otherwise)


def _selected(keys: Sequence[str], metadata: Mapping[str, str], otherwise: int) -> Sequence[str]:
    return [keys[min(_first_set(keys, metadata, otherwise), len(keys) - 1)]] if keys else []


def _in_mode(rule_type: str, scaler: Scaler, metadata: Mapping[str, str]) -> Scaler:
    mode = metadata.get("mode", "").strip()
    if scaler.kind == "utilization" and metadata.get("type") == "AverageValue":
        return replace(scaler, unit="cores" if rule_type == "cpu" else "bytes", fractional=True)
    if rule_type == "azure-queue" and metadata.get("queueLengthStrategy") == "visibleonly":
        return replace(scaler, counts_in_flight=False)
    if rule_type == "rabbitmq":
        protocol = metadata.get("protocol", "auto")
        scheme = metadata.get("host", "") if protocol == "auto" else protocol
        if scheme.startswith("amqp") or is_true(metadata.get("excludeUnacknowledged")):
            scaler = replace(scaler, counts_in_flight=False)
        elif scheme.startswith("http"):
            scaler = replace(scaler, counts_in_flight=True)
    if rule_type == "rabbitmq" and mode:
        # With a mode, the value has no default.
        if mode in ("MessageRate", "DeliverGetRate"):
            return replace(scaler, kind="rate", unit="messages a second", target=None)
        if mode != "QueueLength":
            return replace(scaler, kind="gauge", unit="units", target=None)
        return replace(scaler, target=None)
    if rule_type == "gcp-pubsub" and mode not in ("", "SubscriptionSize"):
        return replace(scaler, kind="gauge", unit="units")
    if rule_type == "solace-event-queue" and _first_set(scaler.target_keys, metadata, 0):
        return replace(scaler, kind="gauge", unit="units")
    if rule_type == "datadog" and metadata.get("type", "").lower() == "global":
        return replace(scaler, per_replica=True)
    if "lagCount" in scaler.target_keys:  # the Redis stream scalers
        if not metadata.get("consumerGroup"):
            return replace(scaler, target_keys=["streamLength"])
        if metadata.get("lagCount", "0") != "0":
            return replace(scaler, target_keys=["lagCount"], target=None, counts_in_flight=False)
        return replace(scaler, target_keys=["pendingEntriesCount"], unit="unacknowledged entries")
    if rule_type == "azure-pipelines" and (
        metadata.get("parent") or is_true(metadata.get("fetchUnfinishedJobsOnly"))
    ):
        return replace(scaler, reading_limit=None)
    return scaler
