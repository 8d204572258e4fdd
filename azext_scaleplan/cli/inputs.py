"""Gathers the options into the typed inputs of the commands."""

import math
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, TypeVar

from ..autoscaler.policy import milliseconds
from ..autoscaler.replay import Start
from ..definition.changes import Changes
from ..simulation.inputs import Goals, Load, Quotas, Worker
from .flags import Options

if TYPE_CHECKING:
    from ..analysis.scenario import Scenario
    from ..apply.application import Delivery
    from ..apply.shell import Shell

Value = TypeVar("Value")


def _given(values: Mapping[str, Value | None]) -> dict[str, Value]:
    return {key: value for key, value in values.items() if value is not None}


def files_of(options: Options) -> dict[str, str]:
    """Return the files that the options name as inputs, by their flags."""
    return _given(
        {
            Options.file.option: options.file,
            Options.scenario.option: options.scenario,
            Options.readings.option: options.readings,
            Options.load.option: options.load,
            Options.measured.option: options.measured,
            Options.save_load.option: options.save_load,
            Options.prices.option: options.prices,
        }
    )


def changes_of(options: Options) -> Changes:
    settings = {
        "minReplicas": options.min_replicas,
        "maxReplicas": options.max_replicas,
        "pollingInterval": options.polling_interval,
        "cooldownPeriod": options.cooldown_period,
    }
    return Changes(
        settings=_given(settings),
        thresholds=_given({"target": options.target, "activation": options.activation}),
        # In `az containerapp update` these two are one argument.
        http_concurrency=options.scale_rule_http_concurrency or options.scale_rule_tcp_concurrency,
        rule_name=options.scale_rule_name,
        rule_type=options.scale_rule_type,
        metadata=options.scale_rule_metadata,
        auth=options.scale_rule_auth,
        identity=options.scale_rule_identity,
        cpu=options.cpu,
        memory=options.memory,
        grace_seconds=options.grace_period,
        timeout_seconds=options.replica_timeout,
    )


def load_of(options: Options) -> Load:
    return Load(
        queue_depths=options.queue_depth,
        request_rate=options.request_rate,
        concurrent_requests=options.concurrent_requests,
        connections=options.connections,
        metrics=options.metric,
        at=options.at,
        arrival_rate=options.arrival_rate,
        bursts=options.burst,
        duration=options.duration,
        zone=options.time_zone,
        factor=options.load_factor,
        recorded_flag=_recorded_flag(options),
    )


def _recorded_flag(options: Options) -> Literal["--load", "--history", "the app's history"]:
    if options.load:
        return "--load"
    return "--history" if options.history else "the app's history"


def worker_of(options: Options) -> Worker:
    counts = options.counts_in_flight
    return Worker(
        processing_seconds=options.processing_time,
        concurrency=options.concurrency,
        startup_seconds=options.startup_time,
        spread=options.processing_cv,
        seed=options.seed,
        output_tokens_per_second=options.tokens_per_second,
        prompt_tokens_per_second=options.prompt_tokens_per_second,
        counts_in_flight=None if counts is None else counts == "true",
        request_timeout=options.request_timeout,
    )


def goals_of(options: Options) -> Goals:
    return Goals(
        max_wait=options.max_wait,
        percentile=options.percentile,
        drain_within=options.drain_within,
        max_monthly_cost=options.max_monthly_cost,
        max_lost_percent=options.max_lost,
        max_throttled_percent=options.max_throttled,
    )


def quotas_of(options: Options) -> Quotas:
    return Quotas(
        tokens_per_minute=options.tokens_per_minute,
        tokens_per_message=options.tokens_per_message,
        max_tokens=options.max_tokens,
        requests_per_minute=options.requests_per_minute,
        request_window_seconds=options.request_window,
        calls_per_message=options.calls_per_message,
        deployment=options.openai_deployment,
        share_percent=options.quota_share,
        headroom_percent=options.headroom,
        max_in_flight=options.max_in_flight,
        cores=options.core_quota,
        partitions=options.partitions,
    )


def start_of(options: Options) -> Start:
    ago = options.last_active
    if ago is None:
        # A recording holds all that happened; a single reading says nothing of what came before.
        ago = math.inf if options.readings else 0
    poll, sync = options.poll_offset, options.sync_offset
    return Start(
        replicas=options.current_replicas,
        poll_offset_ms=None if poll is None else milliseconds(poll),
        sync_offset_ms=None if sync is None else milliseconds(sync),
        sync_ms=milliseconds(options.sync_interval),
        ramp=options.ramp or "documented",
        last_active_ms=None if ago == math.inf else -milliseconds(ago),
    )


def shell_of(options: Options) -> "Shell":
    return options.shell or ("powershell" if os.name == "nt" else "bash")


def delivery_of(options: Options, scenario: "Scenario") -> "Delivery":
    from ..apply.application import Delivery

    return Delivery(
        shell=shell_of(options),
        body_file=options.body_file,
        running_replicas=scenario.start.replicas,
        core_quota=scenario.quotas.cores,
    )
