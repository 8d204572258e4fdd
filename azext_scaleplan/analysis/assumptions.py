"""What the model takes for granted about the autoscaler, the rules and a simulated run."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ..autoscaler.app import TOLERANCE_PERCENT
from ..autoscaler.policy import is_capped_by_partitions
from ..autoscaler.replay import Start
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.model import Definition, Rule
from ..simulation.inputs import Quotas, Worker
from .routing import reading_flag

if TYPE_CHECKING:
    from .scenario import Scenario
    from .steady_state import SteadyState

_SOURCE_REACHABLE = Assumption(
    "source-reachable", "Rules can reach their source; names and credentials are not checked."
)


def about_startup(worker: Worker, important: bool = True) -> Iterator[Assumption]:
    if worker.startup_seconds is None:
        message = f"A new replica takes {prose.duration(worker.startup)} to start."
        yield Assumption("startup-time", message, "--startup-time", important)


def about_deployment(quotas: Quotas) -> Iterator[Assumption]:
    if quotas.deployment:
        pairs = (quotas.tokens_per_minute, "tokens"), (quotas.requests_per_minute, "requests")
        limits = prose.listing(prose.counted(limit, unit) for limit, unit in pairs if limit)
        name = quotas.deployment.strip().rstrip("/").rpartition("/")[2]
        yield Assumption(
            "deployment-limits",
            f"Deployment {name} allows {limits} a minute, shared by all its callers.",
            "--quota-share, --tokens-per-minute, --requests-per-minute",
            important=True,
        )


def about_request_window(quotas: Quotas) -> Iterator[Assumption]:
    if quotas.requests_per_minute and quotas.request_window_seconds is None:
        limits = quotas.rate_limits
        message = (
            f"As on Azure OpenAI, the limit on requests holds for short windows too: "
            f"{prose.number(limits.requests_per_window)} in "
            f"{prose.duration(limits.request_window_seconds)}."
        )
        yield Assumption("request-window", message, "--request-window", important=True)


def about_autoscaler(definition: Definition, start: Start) -> Iterator[Assumption]:
    if definition.is_job:
        message = "The job follows KEDA's default strategy; Microsoft does not document it."
        yield Assumption("job-strategy", message)
        return
    steps = "1, 5, 10, 20" if start.ramp == "fast" else "1, 4, 8, 16"
    yield Assumption(
        "kubernetes-defaults",
        f"Kubernetes defaults: steps of {steps} every {prose.duration(start.sync_ms / 1000)}, "
        f"and a {TOLERANCE_PERCENT}% tolerance.",
        "--ramp, --sync-interval",
    )


def about_rule(rule: Rule, source_observed: bool = False) -> Iterator[Assumption]:
    scaler = rule.scaler
    if not scaler.known:
        message = f"KEDA has no '{rule.type}' scaler; {rule.label} is computed as if it had one."
        yield Assumption("unknown-scaler", message, "--scale-rule-type", important=True)
    if not scaler.activation_keys and scaler.activation is None and rule.activation is None:
        message = f"Any reading above 0 makes {rule.label} active."
        yield Assumption("activation-zero", message, "--activation")
    has_source = not scaler.takes_traffic and scaler.kind not in ("schedule", "utilization")
    if has_source and not source_observed:
        yield _SOURCE_REACHABLE
    if rule.type.startswith("solace-"):
        message = f"Of the targets in {rule.label}, only {scaler.target_keys[0]} counts."
        yield Assumption("one-target", message)


def about_reading(rule: Rule) -> Iterator[Assumption]:
    """Say how a load becomes the reading of this kind of rule, where that is not certain."""
    estimates = {
        "tcp": ("TCP", "new connections a second", "open ones"),
        "http": ("HTTP", "requests a second", "requests in progress"),
    }
    if rule.scaler.kind in estimates:
        protocol, documented, reported = estimates[rule.scaler.kind]
        yield Assumption(
            "traffic-reading",
            f"The {protocol} reading is an estimate: Microsoft documents {documented}, and users "
            f"report that {reported} count too. The larger is used, and Azure may read more.",
        )
    elif rule.scaler.kind != "backlog":
        message = f"The reading of {rule.label} is the number of messages."
        yield Assumption("reading-is-messages", message, "--metric", important=True)


def about_unread(definition: Definition, read: Sequence[Rule]) -> Iterator[Assumption]:
    for rule in definition.rules:
        if rule not in read:
            state = "has no reading, so it adds no replicas"
            if rule.scaler.kind == "schedule":
                state = "is outside its window"
            message = f"{rule.subject} {state}."
            yield Assumption("rule-not-read", message, reading_flag(rule), important=True)


def about_partitions(rules: Iterable[Rule], partitions: int | None) -> Iterator[Assumption]:
    if partitions is None and any(map(is_capped_by_partitions, rules)):
        message = "There is a partition for every replica that the rule asks for."
        yield Assumption("enough-partitions", message, "--partitions", important=True)


def about_scaling(
    steady: "SteadyState", read: Sequence[Rule], scenario: "Scenario", startup_matters: bool = False
) -> Iterator[Assumption]:
    """Say where the count starts, and what moves it from there."""
    definition, policy, start = steady.definition, steady.policy, scenario.start
    count = start.count(policy)
    if start.replicas is None:
        message = f"It starts at {prose.counted(count, definition.unit)}."
        yield Assumption("starting-count", message, "--current-replicas")
    if start.poll_offset_ms is None or (start.sync_offset_ms is None and not policy.is_job):
        poll, sync = (prose.duration(ms / 1000) for ms in start.offsets(policy, steady.readings))
        message, flags = f"The first poll is after {poll}", "--poll-offset"
        if not policy.is_job:
            message += f" and the first autoscaler pass after {sync}"
            flags += ", --sync-offset"
        yield Assumption("first-poll", f"{message}.", flags)
    if count and not policy.idle_count and not policy.is_job:
        message = "No rule has been active yet."
        if start.last_active_ms == 0:
            message = "A rule was active until the start."
        elif start.last_active_ms is not None:
            ago = prose.duration(-start.last_active_ms / 1000)
            message = f"A rule was last active {ago} before the start."
        yield Assumption("last-active", message, "--last-active")
    yield from about_startup(scenario.worker, important=startup_matters)
    yield from about_autoscaler(definition, start)
    for rule in read:
        yield from about_rule(rule, scenario.provenance.sources_observed)
        if rule.scaler.per_replica:
            yield Assumption(
                "total-use-constant",
                f"The reading of {rule.label} is the average over "
                f"{prose.counted(max(1, count), 'replicas')}, and spreads over any that are added.",
                "--current-replicas",
                important=start.replicas is None,
            )
    yield from about_partitions(read, scenario.quotas.partitions)
