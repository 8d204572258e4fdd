"""Gathers parsed flags into the inputs of planning."""

import os
from collections.abc import Mapping
from typing import Any

from ..autoscaler.policy import milliseconds
from ..autoscaler.replay import Start
from ..definition.changes import Changes
from ..definition.model import SETTING_FLAGS
from ..simulation.inputs import Goals, Load, Quotas, Worker

Flags = Mapping[str, Any]
FILE_FLAGS = ("file", "scenario", "readings", "load", "measured", "save_load", "prices")


def _picked(flags: Flags, *same: str, **renamed: str) -> dict[str, Any]:
    """Field to value, for the flags that were given."""
    fields = {**{name: name for name in same}, **renamed}
    return {field: flags[name] for field, name in fields.items() if name in flags}


def changes_of(flags: Flags) -> Changes:
    names = {setting: flag[2:].replace("-", "_") for setting, flag in SETTING_FLAGS.items()}
    return Changes(
        settings=_picked(flags, **names),
        thresholds=_picked(flags, "target", "activation"),
        # In `az containerapp update` these two are one argument.
        http_concurrency=flags.get("scale_rule_http_concurrency")
        or flags.get("scale_rule_tcp_concurrency"),
        **_picked(
            flags,
            rule_name="scale_rule_name",
            rule_type="scale_rule_type",
            metadata="scale_rule_metadata",
            auth="scale_rule_auth",
            identity="scale_rule_identity",
            cpu="cpu",
            memory="memory",
            grace_seconds="grace_period",
        ),
    )


def load_of(flags: Flags) -> Load:
    same = ("request_rate", "concurrent_requests", "connections", "at", "arrival_rate", "duration")
    renamed = _picked(
        flags, queue_depths="queue_depth", metrics="metric", bursts="burst", zone="time_zone"
    )
    return Load(**renamed, **_picked(flags, *same))


def worker_of(flags: Flags) -> Worker:
    same = (
        "concurrency",
        "seed",
        "prompt_tokens_per_second",
        "counts_in_flight",
        "request_timeout",
        "replica_timeout",
    )
    renamed = _picked(
        flags,
        processing_seconds="processing_time",
        startup_seconds="startup_time",
        spread="processing_cv",
        output_tokens_per_second="tokens_per_second",
    )
    return Worker(**renamed, **_picked(flags, *same))


def goals_of(flags: Flags) -> Goals:
    return Goals(**_picked(flags, "max_wait", "percentile", "drain_within", "max_monthly_cost"))


def quotas_of(flags: Flags) -> Quotas:
    same = (
        "tokens_per_minute",
        "tokens_per_message",
        "max_tokens",
        "requests_per_minute",
        "calls_per_message",
        "max_in_flight",
        "partitions",
    )
    renamed = _picked(
        flags,
        deployment="openai_deployment",
        share_percent="quota_share",
        headroom_percent="headroom",
        cores="core_quota",
    )
    return Quotas(**renamed, **_picked(flags, *same))


def start_of(flags: Flags) -> Start:
    times = _picked(
        flags, poll_offset_ms="poll_offset", sync_offset_ms="sync_offset", sync_ms="sync_interval"
    )
    # A recording holds all that happened; a single reading says nothing of what came before.
    ago = flags.get("last_active", "never" if "readings" in flags else 0)
    fields: dict[str, Any] = {field: milliseconds(seconds) for field, seconds in times.items()}
    return Start(
        last_active_ms=None if ago == "never" else -milliseconds(ago),
        **fields,
        **_picked(flags, replicas="current_replicas", ramp="ramp"),
    )


def shell_of(flags: Flags) -> Any:
    return flags.get("shell", "powershell" if os.name == "nt" else "bash")
