"""The work as the user describes it. None means that it was not given."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..definition.errors import UsageError
from ..definition.recorded import Recorded
from ..definition.units import round_up

DEFAULT_STARTUP_SECONDS = 30  # Users report 21 to 42 s from zero to the first response.
DEFAULT_SPREAD = 0.5
DEFAULT_REQUEST_TIMEOUT_SECONDS = 240  # Container Apps ingress (ingress-overview.md)
# Azure OpenAI checks its limit on requests over 1 or 10 s (how-to/quota.md), and most list 10.
DEFAULT_REQUEST_WINDOW_SECONDS = 10
DAY_SECONDS = 86400


class DailyBurst(NamedTuple):
    messages: int
    second_of_day: int


@dataclass(frozen=True)
class Load:
    queue_depths: Sequence[int] = ()
    request_rate: float | None = None
    concurrent_requests: float | None = None
    connections: float | None = None
    # Rule name to the value as typed, since its unit depends on the rule.
    metrics: Mapping[str, str] = field(default_factory=dict)
    # By rule key, what the rules of a running app were seen to read. None is a failed read.
    observed: Mapping[str, float | None] = field(default_factory=dict)
    at: str | None = None
    arrival_rate: float | None = None
    bursts: Sequence[DailyBurst] = ()
    duration: float | None = None
    recorded: Recorded | None = None
    zone: str | None = None
    # What all of the above is multiplied by.
    factor: float = 1
    # The flag that `recorded` came from, or what to call a history that no flag asked for.
    recorded_flag: Literal["--load", "--history", "the app's history"] = "--load"


class Estimate(NamedTuple):
    """One number of a worker, with the range that the evidence leaves open."""

    value: float
    # None where the evidence gives no bound on that side.
    low: float | None
    high: float | None
    source: Literal["flag", "measured", "fitted", "default"]


class WorkerEstimates(NamedTuple):
    processing_seconds: Estimate | None = None
    concurrency: Estimate | None = None
    startup_seconds: Estimate | None = None
    # Messages a second.
    throughput_per_replica: Estimate | None = None


@dataclass(frozen=True)
class Worker:
    processing_seconds: float | None = None
    concurrency: int | None = None
    startup_seconds: float | None = None
    # The standard deviation of the processing time, over its mean.
    spread: float | None = None
    seed: int | None = None
    output_tokens_per_second: float | None = None
    prompt_tokens_per_second: float | None = None
    counts_in_flight: bool | None = None
    request_timeout: float | None = None
    # What the app's own history shows. The fields above hold the values, and these their ranges.
    estimates: WorkerEstimates | None = None
    gets_idle_rate: bool | None = None
    holds_connections: bool | None = None

    @property
    def startup(self) -> float:
        return DEFAULT_STARTUP_SECONDS if self.startup_seconds is None else self.startup_seconds

    def require_concurrency(self, purpose: str) -> int:
        if self.concurrency is None:
            raise UsageError(
                f"{purpose} needs --concurrency: how many messages or requests one replica works "
                "on at once. That is set in your worker, not by the rule's target."
            )
        return self.concurrency

    def require_processing_seconds(self, purpose: str) -> float:
        if self.processing_seconds is None:
            raise UsageError(f"{purpose} needs --processing-time, such as 10s.")
        return self.processing_seconds


@dataclass(frozen=True)
class Goals:
    max_wait: float | None = None
    percentile: float = 95
    drain_within: float | None = None
    max_monthly_cost: float | None = None
    # With any target or quota, these two are 0 unless they are given.
    max_lost_percent: float | None = None
    max_throttled_percent: float | None = None


@dataclass(frozen=True)
class RateLimits:
    """Tokens are counted by the minute, and requests in shorter windows."""

    tokens_per_minute: float = math.inf
    requests_per_minute: float = math.inf
    request_window_seconds: float = 60
    # The provider refuses a larger message for good, whatever the app's share of the quota is.
    largest_message_tokens: float = math.inf

    @property
    def requests_per_window(self) -> float:
        return self.requests_per_minute * self.request_window_seconds / 60

    @property
    def are_set(self) -> bool:
        return min(self.tokens_per_minute, self.requests_per_minute) < math.inf


@dataclass(frozen=True)
class Quotas:
    tokens_per_minute: float | None = None
    tokens_per_message: float | None = None
    max_tokens: int | None = None
    requests_per_minute: float | None = None
    # The provider applies its limit on requests to each window of this length.
    request_window_seconds: float | None = None
    calls_per_message: float = 1
    # The ID of the deployment that the per-minute limits were read from.
    deployment: str | None = None
    share_percent: float = 100
    headroom_percent: float | None = None
    max_in_flight: int | None = None
    cores: float | None = None
    partitions: int | None = None

    @property
    def rate_limits(self) -> RateLimits:
        """Return this app's share of the provider's limits."""
        share, tokens = self.share_percent / 100, self.tokens_per_minute or math.inf
        requests, window = (self.requests_per_minute or math.inf) * share, 60.0
        if requests < math.inf:
            # The window is stretched to hold a whole number of calls, and at least one message.
            window = self.request_window_seconds or DEFAULT_REQUEST_WINDOW_SECONDS
            window = round_up(max(requests * window / 60, self.calls_per_message)) * 60 / requests
        return RateLimits(
            tokens_per_minute=tokens * share,
            requests_per_minute=requests,
            request_window_seconds=window,
            largest_message_tokens=tokens * max(1, self.calls_per_message),
        )
