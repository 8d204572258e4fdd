"""Turns --openai-deployment into the limits that it stands for."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from ..definition.errors import UsageError
from ..live.deployments import fetch_limits
from .inputs import Flags

_TELLS_TOKENS = {"tokens_per_message", "load"}


def with_deployments(cli_ctx: Any, loads: Sequence[Flags]) -> list[Flags]:
    """A limit that is given as a flag wins."""
    fetch = cache(partial(fetch_limits, cli_ctx))
    filled = []
    for flags in loads:
        if "openai_deployment" in flags:
            limits = fetch(flags["openai_deployment"])._asdict()
            flags = {**{name: value for name, value in limits.items() if value}, **flags}
            if "tokens_per_minute" in flags and _TELLS_TOKENS.isdisjoint(flags):
                raise UsageError(
                    "The deployment has a token limit, so give --tokens-per-message: the prompt "
                    "plus max_tokens, which is what is charged."
                )
        filled.append(flags)
    return filled
