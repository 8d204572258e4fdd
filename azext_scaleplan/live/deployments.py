"""Reads the per-minute limits of an Azure OpenAI deployment."""

import re
from typing import Any, NamedTuple

from ..definition.arm import dig
from ..definition.errors import InputError, UsageError
from .client import Arm

_API_VERSION = "2025-09-01"
_ID = re.compile(
    r"(/subscriptions/([\w-]+)/resourceGroups/[\w.()-]+/providers/Microsoft\.CognitiveServices"
    r"/accounts/\w[\w.-]*)/deployments/(\w[\w.-]*)",
    re.IGNORECASE,
)


class Deployment(NamedTuple):
    account_id: str
    subscription: str
    name: str

    @classmethod
    def of(cls, resource_id: str) -> "Deployment":
        if not (match := _ID.fullmatch(resource_id.strip().rstrip("/"))):
            raise UsageError(
                f"--openai-deployment: '{resource_id}' is not the ID of a deployment. "
                "`az cognitiveservices account deployment show --query id` prints it."
            )
        return cls(*match.groups())


class Limits(NamedTuple):
    tokens_per_minute: float | None
    requests_per_minute: float | None
    request_window_seconds: float | None


def fetch_limits(cli_ctx: Any, resource_id: str) -> Limits:
    """Read the deployment's rateLimits, since what a unit of capacity allows differs by model."""
    deployment = Deployment.of(resource_id)
    path = f"{deployment.account_id}/deployments/{deployment.name}"
    document = Arm(cli_ctx, deployment.subscription).get(path, _API_VERSION)
    listed = dig(document, "properties", "rateLimits")
    # Each limit as its amount a minute, and the seconds over which it is applied.
    found: dict[str, list[tuple[float, float]]] = {"token": [], "request": []}
    for entry in listed if isinstance(listed, list) else ():
        key, count, seconds = (dig(entry, name) for name in ("key", "count", "renewalPeriod"))
        if all(isinstance(value, int | float) and value > 0 for value in (count, seconds)):
            found.get(str(key).lower(), []).append((count * 60 / seconds, seconds))
    tokens, _ = min(found["token"], default=(None, None))
    requests, window = min(found["request"], default=(None, None))
    limits = Limits(tokens, requests, window and min(60, max(1, window)))
    if not any(limits):
        raise InputError(
            f"Deployment {deployment.name} lists no rate limits, as is usual for "
            "provisioned throughput. Give --tokens-per-minute or --requests-per-minute instead."
        )
    return limits
