"""Turns --openai-deployment into the limits that it stands for."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from ..live.deployments import fetch_limits
from .flags import Options


def with_deployments(cli_ctx: Any, loads: Sequence[Options]) -> list[Options]:
    """Fill in each deployment's limits. A limit that is given as a flag wins."""
    fetch = cache(partial(fetch_limits, cli_ctx))
    filled = []
    for options in loads:
        if options.openai_deployment:
            limits = fetch(options.openai_deployment)
            read = {
                Options.tokens_per_minute.name: limits.tokens_per_minute,
                Options.requests_per_minute.name: limits.requests_per_minute,
                Options.request_window.name: limits.request_window_seconds,
            }
            options = options.over(Options(read))
        filled.append(options)
    return filled
