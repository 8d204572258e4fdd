"""Turns --openai-deployment into the limits that it stands for."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from ..definition.errors import UsageError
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
            }
            options = options.over(Options(read))
            if options.tokens_per_minute and not (options.tokens_per_message or options.load):
                raise UsageError(
                    "The deployment has a token limit, so give --tokens-per-message: the prompt "
                    "plus max_tokens, which is what is charged."
                )
        filled.append(options)
    return filled
