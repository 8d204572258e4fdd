"""The part of a `what-if` result that is about replicas."""

from collections.abc import Sequence

from ..analysis.result import Assumptions
from ..analysis.scenario import Scenario
from ..analysis.steady_state import SteadyState
from ..autoscaler.policy import is_capped_by_room
from ..autoscaler.steps import Step
from ..definition import prose
from ..definition.arm import Json
from ..definition.model import Rule
from ..definition.units import tidy
from .timeline import timeline

MOST_STEPS = 50_000
# What is null in a result for which no work was simulated.
WORK_KEYS = (
    "load messages completedMessages waitSeconds lateMessages worstFiveMinutes days series "
    "drainSeconds strandedMessages interruptedMessages deadLetteredMessages timedOutRequests "
    "throttledCalls coldStarts replicaSeconds endSeconds cost targets problems passed"
)


def replica_figures(
    steady: SteadyState,
    steps: Sequence[Step],
    read: Sequence[Rule],
    scenario: Scenario,
    assumptions: Assumptions,
) -> Json:
    peak = max(steps, key=lambda step: step.replicas)
    # Until the last replica of the peak has started up.
    ready: float | None = 0 if peak is steps[0] else tidy(peak.ms / 1000 + scenario.worker.startup)
    if peak.replicas == 0 and steady.limited_by == "activation":
        ready = None
    _note_conditions(steady, read, scenario, assumptions)
    if len(steps) > MOST_STEPS:
        assumptions.add(f"The timeline lists the first {MOST_STEPS:,} of {len(steps):,} steps.")
    by_cores = is_capped_by_room(steady.policy, steady.definition)
    ceiling = "all that the cores allow" if by_cores else "the maximum"
    return {
        "desiredReplicas": steady.replicas,
        "limitedBy": steady.limited_by,
        "rules": steady.rules_json(),
        "timeline": timeline(steady.policy, steps[:MOST_STEPS], ceiling),
        "peakReplicas": peak.replicas,
        "timeToCapacitySeconds": ready,
        **dict.fromkeys(WORK_KEYS.split()),
    }


def _note_conditions(
    steady: SteadyState, read: Sequence[Rule], scenario: Scenario, assumptions: Assumptions
) -> None:
    definition, policy, start = steady.definition, steady.policy, scenario.start
    count = start.count(policy)
    if start.replicas is None:
        assumptions.add(
            f"It starts at {prose.counted(count, definition.unit)}.", "--current-replicas"
        )
    if start.poll_offset_ms is None or (start.sync_offset_ms is None and not policy.is_job):
        poll, sync = (prose.duration(ms / 1000) for ms in start.offsets(policy, steady.readings))
        passes = "" if policy.is_job else f" and the first autoscaler pass after {sync}"
        flags = "--poll-offset" + ("" if policy.is_job else ", --sync-offset")
        assumptions.add(f"The first poll is after {poll}{passes}.", flags)
    if count and not policy.idle_count and not policy.is_job:
        since = start.last_active_ms
        state = (
            "No rule has been active yet"
            if since is None
            else (f"A rule was last active {prose.duration(-since / 1000)} before the start")
        )
        assumptions.add(f"{state}.", "--last-active")
    assumptions.about_startup(scenario.worker)
    assumptions.about_autoscaler(definition, start)
    for rule in read:
        assumptions.about_rule(rule)
        if rule.scaler.per_replica:
            assumptions.add(
                f"The reading of {rule.label} is the average over "
                f"{prose.counted(max(1, count), 'replicas')}, and the total stays the same.",
                "--current-replicas",
            )
    assumptions.about_partitions(read, scenario.quotas.partitions)
