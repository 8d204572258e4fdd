"""What Azure recorded of a running app, from which its worker is measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from .time_series import TimeSeries


class Signal(str, Enum):
    """One metric. The values are the keys of a saved load, so they never change."""

    # Messages or requests in each minute, with none filled in.
    ARRIVED = "arrived"
    # Messages handed to a receiver, and messages that it completed or deleted.
    TAKEN = "taken"
    COMPLETED = "completed"
    # Active messages, which include those that are being worked on.
    DEPTH = "depth"
    RESPONSE_MILLISECONDS = "responseMilliseconds"
    # The mean of each minute, over all revisions.
    REPLICAS = "replicas"
    # The mean of a replica in each minute, and the bytes that all of them received.
    NANOCORES = "nanocores"
    RECEIVED_BYTES = "receivedBytes"
    # The most that any replica used in each hour.
    PEAK_NANOCORES = "peakNanocores"
    PEAK_MEMORY_BYTES = "peakMemoryBytes"
    # Of the Azure OpenAI deployment, by all of its callers.
    CALLS = "calls"
    THROTTLED_CALLS = "throttledCalls"
    PROMPT_TOKENS = "promptTokens"
    GENERATED_TOKENS = "generatedTokens"


class Execution(NamedTuple):
    """A run of a job that succeeded, in seconds since 1970."""

    start: float
    end: float


@dataclass(frozen=True)
class Telemetry:
    # Each has a value, or NaN, for every interval from its first to its last.
    series: Mapping[Signal, TimeSeries] = field(default_factory=dict)
    # Why a signal that was looked for is absent.
    unread: Mapping[Signal, str] = field(default_factory=dict)
    executions: Sequence[Execution] = ()
    # For each replica that ran when this was read, the time from its creation to its start.
    container_start_seconds: Sequence[float] = ()
    # When the present containers were rolled out, in seconds since 1970; 0 for long ago.
    containers_since: float = 0
    # When the present scale settings were.
    settings_since: float = 0
