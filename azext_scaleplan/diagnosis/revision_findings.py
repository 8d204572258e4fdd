"""Findings about a running revision itself, and the room that it has to grow."""

from collections.abc import Iterator

from ..autoscaler.app import SCALE_IN_WINDOW_MS
from ..definition import prose
from ..definition.arm import MOST_REPLICAS
from ..definition.findings import Finding
from ..definition.observed import Revision
from .case import Case
from .revision_state import RevisionState

_FAILED = ("failed", "activationfailed")


def is_unhealthy(revision: Revision) -> bool:
    state = str(revision.state).lower()
    return str(revision.health).lower() == "unhealthy" or state in (*_FAILED, "degraded")


def stopped(case: Case, state: RevisionState) -> Iterator[Finding]:
    reason, resource = case.observation.stopped, case.observation.resource
    if not reason or state is not case.states[0]:
        return
    revision = state.revision
    if reason == "stopped":
        message = f"The {resource.kind} is stopped, so no rule can start it."
        fix, command = "Start it:", None if resource.is_job else case.commands.start()
    else:
        message = f"Revision {revision.name} is not active, so no rule can start it."
        fix, command = "Activate it:", case.commands.revision("activate", revision)
    # Stopping is often meant. It is certainly a fault only if work is left waiting.
    waits = any(seen.total("active") for seen in revision.seen.values())
    is_history = resource.name == revision.name and reason == "inactive"
    if is_history:
        fix, command = "Leave out --revision to see the active ones.", None
    yield Finding("app-stopped", message, fix, mild=is_history or not waits, command=command)


def unhealthy(case: Case, state: RevisionState) -> Iterator[Finding]:
    revision = state.revision
    if not is_unhealthy(revision) or case.observation.stopped:
        return
    reported = [text for text in (revision.health, revision.state) if text and text != "None"]
    detail = f" Azure says: {revision.detail.rstrip('.')}." if revision.detail else ""
    yield Finding(
        "revision-unhealthy",
        f"Revision {revision.name} is not healthy ({', '.join(reported)}), so its replicas may do "
        f"no work.{detail}",
        "Look for failed probes, image pulls and crashes:",
        # A replica that is starting fails its probes too.
        mild=str(revision.state).lower() in ("degraded", "activating", "processing"),
        command=case.commands.system_log(),
    )


def out_of_quota(case: Case, state: RevisionState) -> Iterator[Finding]:
    environment, definition = case.observation.environment, state.definition
    allowance, resource = environment.allowance, definition.resource
    node = environment.profile.node if environment.profile else None
    actual, most = state.revision.replicas, definition.settings["maxReplicas"]
    if not allowance or case.observation.stopped or (actual is not None and actual >= (most or 0)):
        return
    size = 1 if allowance.unit == "GPUs" else node.cores if node else resource.cores
    if not size or round(allowance.limit - allowance.used - size, 6) >= 0:
        return
    yield Finding(
        "quota-exhausted",
        f"The environment uses {prose.number(allowance.used)} of its "
        f"{prose.counted(allowance.limit, allowance.unit)}, and another "
        f"{'node' if node else 'replica'} needs {prose.number(size)}, so it cannot be added.",
        "Free some in the environment, or ask for more under Quota in the portal. See the use:",
        # The nodes that there are may still have room.
        mild=not state.is_short or node is not None,
        command=case.commands.usages(),
    )


def at_maximum(case: Case, state: RevisionState) -> Iterator[Finding]:
    steady, definition = state.steady, state.definition
    if not steady or not steady.leader or steady.limited_by != "maxReplicas":
        return
    rule, most = steady.leader[0].rule, steady.policy.maximum
    if state.is_short or state.revision.replicas is None or not (asks := state.asks(rule)):
        return
    always_running = steady.policy.idle_count if definition.is_job else 0
    wanted = str(min(asks + always_running, MOST_REPLICAS))
    yield Finding(
        "at-maximum",
        f"{rule.subject} asks for {prose.counted(asks, definition.unit)}, but the maximum is "
        f"{most:,}.",
        "Raise it only if what the work calls can take more. Try it:",
        rule.name,
        # A fixed count is a choice.
        mild=steady.policy.minimum == most,
        command=case.commands.what_if(state.revision, "--max-replicas", wanted),
    )


def old_revision(case: Case, state: RevisionState) -> Iterator[Finding]:
    newest, old = case.states[0].revision, state.revision
    if old is newest or case.observation.stopped:
        return
    mine, theirs = ([s.place for s in item.seen.values() if s.place] for item in (newest, old))
    shared = [place for place in mine if any(map(place.is_same, theirs))]
    same_rules = [
        rule
        for rule in newest.definition.rules
        if rule.scaler.kind == "backlog"
        and any((rule.type, rule.metadata) == (r.type, r.metadata) for r in old.definition.rules)
    ]
    running = prose.counted(old.replicas or 0, "replicas") if old.replicas else None
    if shared or same_rules:
        source = shared[0].label if shared else f"the source of {same_rules[0].label}"
        effect = f"its {running} can take" if running else "it can wake and take"
        message = f"Revision {old.name} is still active on {source}, so {effect} messages"
    elif running and mine and not theirs:
        message = f"Revision {old.name} still runs {running}, which may read {mine[0].label}"
    else:
        return
    fix, command = "If it is not needed, deactivate it:", case.commands.revision("deactivate", old)
    if is_unhealthy(newest) or not case.observation.resource.multiple_revisions:
        fix, command = f"It stays until {newest.name} is ready, so see to that first.", None
    elif old.traffic_percent and old.definition.resource.ingress != "none":
        fix, command = f"Move its {old.traffic_percent}% of the traffic, then deactivate it.", None
    yield Finding(
        "old-revision-draining",
        f"{message} before {newest.name} does.",
        fix,
        mild=not (running and (shared or same_rules)),
        command=command,
    )


def difference(state: RevisionState) -> str:
    """Return why a count that nothing is wrong with can differ from the expected one."""
    definition = state.definition
    if state.is_estimate:
        return "the expected count is an estimate from metrics that are minutes old"
    if state.is_short:
        if definition.is_job:
            return "the next poll may start more"
        steps = state.steady.steps if state.steady else []
        return (
            f"it may still be scaling out, which takes up to {prose.duration(steps[-1].ms / 1000)}"
        )
    wait = prose.duration(SCALE_IN_WINDOW_MS / 1000)
    if state.expected == 0 and state.steady:
        cooldown = prose.duration(state.steady.policy.cooldown_ms / 1000)
        return f"it may be within its cooldown of {cooldown}"
    return f"it may be within the {wait} that scale-in waits"


CHECKS = (stopped, unhealthy, out_of_quota, old_revision, at_maximum)
