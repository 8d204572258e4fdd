"""Findings about what a rule reads: its queue, subscription or hub, and its access to it."""

from collections.abc import Iterator

from ..definition import prose
from ..definition.findings import Finding
from ..definition.model import Rule
from ..definition.observed import STALL_SECONDS, SourceObservation
from ..definition.places import STORAGE, Place
from .case import Case
from .revision_state import RevisionState

_LONGEST_LOCK_SECONDS = 300  # Service Bus, lockDuration


def _frozen(state: RevisionState) -> str:
    if state.definition.is_job:
        return "it starts no executions"
    if len(state.definition.rules) > 1:
        return "it adds no replicas and keeps the app from shrinking"
    return "the replica count is frozen"


def _unless_elsewhere(place: Place) -> str:
    return "" if place.certain else ", unless its connection string is for another"


def _is(place: Place, one: str, several: str) -> str:
    """Return the place and a verb, to begin a sentence."""
    return f"{place.label[0].upper()}{place.label[1:]} {several if place.is_pattern else one}"


def missing(
    case: Case, state: RevisionState, rule: Rule, seen: SourceObservation, place: Place
) -> Iterator[Finding]:
    if seen.entities != []:
        return
    if place.is_pattern:
        message = (
            f"No {place.kind} in {place.holder_label} matches all of '{place.name}', so "
            f"{rule.label} reads 0."
        )
    else:
        message = (
            f"{_is(place, 'does', '')} not exist in {place.holder_label}. {rule.subject} fails, so "
            f"{_frozen(state)}{_unless_elsewhere(place)}."
        )
    yield Finding(
        "source-not-found",
        message,
        f"Correct the name, or create the {place.kind}. See what there is:",
        rule.name,
        mild=place.is_pattern or not place.certain,
        command=case.commands.entities(seen),
    )


def keys_refused(
    _case: Case, state: RevisionState, rule: Rule, seen: SourceObservation, place: Place
) -> Iterator[Finding]:
    if seen.local_auth_disabled:
        setting = "Shared key access" if place.service is STORAGE else "Local authentication"
        yield Finding(
            "local-auth-disabled",
            f"{setting} is disabled on {place.holder_label}, and {rule.label} uses a connection "
            f"string. The rule fails, so {_frozen(state)}{_unless_elsewhere(place)}.",
            f"Replace its auth with a managed identity and {place.service.key}, and give the "
            f"identity the role {place.service.role.name}.",
            rule.name,
            mild=not place.certain,
        )


def no_role(
    case: Case, state: RevisionState, rule: Rule, seen: SourceObservation, _place: Place
) -> Iterator[Finding]:
    steady, actual = state.steady, state.revision.replicas
    leads = steady is not None and steady.leader is not None and steady.leader[0].rule is rule
    works = leads and steady is not None and actual == steady.replicas > steady.policy.idle_count
    for role in seen.missing_roles if seen.entities != [] else ():
        others = " or another of its roles" if role.others else ""
        effect = (
            "The count fits the backlog, so it probably has access in another way."
            if works
            else f"Unless a group{others} gives it access, the rule fails, so {_frozen(state)}."
        )
        argv = ("--assignee-object-id", role.principal, "--role", role.role, "--scope", role.scope)
        yield Finding(
            "role-not-found",
            f"No role to read {role.label} was found for the identity of {rule.label}. {effect}",
            "If the system log shows KEDAScalerFailed, assign one:",
            rule.name,
            mild=works,
            command=case.commands.line(
                "role",
                "assignment",
                "create",
                *argv,
                "--assignee-principal-type",
                "ServicePrincipal",
            ),
        )


def closed(
    _case: Case, _state: RevisionState, rule: Rule, seen: SourceObservation, place: Place
) -> Iterator[Finding]:
    for entity in seen.entities or ():
        subject = f"{place.kind.capitalize()} '{entity.name}'"
        if str(entity.status).lower() in ("disabled", "receivedisabled"):
            message = f"{subject} has the status {entity.status}, so nothing can receive from it."
            mild = place.is_pattern or not place.certain
            yield Finding("source-disabled", message, "Set it to Active.", rule.name, mild=mild)
        elif entity.forwards and not place.is_pattern:
            message = f"{subject} forwards its messages at once, so {rule.label} sees none."
            yield Finding("source-forwards", message, "Point the rule at where they go.", rule.name)


def none_active(
    _case: Case, _state: RevisionState, rule: Rule, seen: SourceObservation, place: Place
) -> Iterator[Finding]:
    if seen.total("active") != 0:
        return
    holds, ignored = _is(place, "holds", "hold"), f"{rule.subject} counts only active ones."
    if dead := seen.total("dead_lettered"):
        yield Finding(
            "dead-letters-only",
            f"{holds} {prose.counted(dead, 'dead letters')} and no active messages. {ignored}",
            "Read their DeadLetterReason in Service Bus Explorer, and resubmit or remove them.",
            rule.name,
        )
    if later := seen.total("scheduled"):
        message = f"{holds} {prose.counted(later, 'messages')} scheduled for later. {ignored}"
        yield Finding("scheduled-only", message, "They count once they are due.", rule.name)


def under_activation(
    case: Case, state: RevisionState, rule: Rule, seen: SourceObservation, _place: Place
) -> Iterator[Finding]:
    definition, reading = state.definition, state.readings.get(rule.key)
    if not reading or reading.value is None or not seen.total("active"):
        return
    if rule.activation is None or reading.value > rule.activation:
        return
    # A minimum, or another rule, keeps a replica there to take them.
    if state.at_least != 0 and (not definition.is_job or definition.settings["minReplicas"]):
        return
    effect = "no execution starts" if definition.is_job else "it does not wake the app"
    if state.revision.replicas and not definition.is_job:
        effect = "it does not keep the app running past the cooldown"
    averaged = not reading.value
    amount = f"{rule.amount(reading.value)} on average" if averaged else rule.amount(reading.value)
    yield Finding(
        "backlog-below-activation",
        f"{rule.subject} reads {amount}, and it "
        f"takes more than {prose.number(rule.activation)} to activate it, so {effect}.",
        "Use the operation sum or max." if averaged else "Lower the threshold. Try it:",
        rule.name,
        mild=state.expected is None and bool(state.revision.replicas),
        command=None
        if averaged
        else case.commands.what_if(
            state.revision, "--scale-rule-name", rule.key, "--activation", "0"
        ),
    )


def stalled(
    case: Case, state: RevisionState, rule: Rule, seen: SourceObservation, place: Place
) -> Iterator[Finding]:
    stall, revision = seen.stall, state.revision
    if stall is None or (case.processing_seconds or 0) >= STALL_SECONDS:
        return
    if stall.received == 0:
        reason = "None was received either, so the worker may be unable to connect"
    elif stall.abandoned:
        reason = f"{prose.number(stall.abandoned)} were abandoned, so the work is failing"
    else:
        reason = "That is normal if the worker receives and deletes, or if one takes longer"
    doubt = "" if stall.throughout else " They may have only just started; that was not checked."
    if stall.received == 0:
        reason += ", or busy with very long ones"
    yield Finding(
        "nothing-completed",
        f"No message of {place.label} was completed in {prose.duration(STALL_SECONDS)}, with "
        f"{seen.total('active') or 0:,} active and "
        f"{prose.counted(revision.replicas or 0, state.definition.unit)} running.{doubt} "
        f"{reason}.",
        "More replicas will not help. See what the worker says:",
        rule.name,
        mild=not stall.throughout or not (stall.received == 0 or stall.abandoned),
        command=case.commands.own_log(revision),
    )


def sessions(
    _case: Case, state: RevisionState, rule: Rule, seen: SourceObservation, place: Place
) -> Iterator[Finding]:
    if any(entity.has_sessions for entity in seen.entities or ()):
        yield Finding(
            "session-queue",
            f"{_is(place, 'uses', 'use')} sessions. {rule.subject} counts messages, but a session "
            "feeds one receiver at a time, so replicas beyond the number of sessions stay idle.",
            "Keep the maximum within the sessions that are open at once.",
            rule.name,
            mild=(state.asks(rule) or 0) < 2,
        )


def short_lock(
    case: Case, _state: RevisionState, rule: Rule, seen: SourceObservation, place: Place
) -> Iterator[Finding]:
    locked = [entity for entity in seen.entities or () if entity.lock_seconds]
    if not locked or not (seconds := case.processing_seconds):
        return
    entity = min(locked, key=lambda item: item.lock_seconds or 0)
    if (lock := entity.lock_seconds or 0) > seconds:
        return
    fix, command = "A lock lasts 5 min at most, so make sure that the worker renews it.", None
    if seconds < _LONGEST_LOCK_SECONDS:
        kind = ("topic", "subscription") if place.topic else ("queue",)
        argv = ("servicebus", *kind, "update", "--ids", entity.id, "--lock-duration", "PT5M")
        fix, command = "Renew the lock in the worker, or lengthen it:", case.commands.line(*argv)
    yield Finding(
        "lock-too-short",
        f"A message of {place.kind} '{entity.name}' is locked for {prose.duration(lock)}, but "
        f"takes {prose.duration(seconds)}. Unless the worker renews the lock, it is delivered "
        "again, and in the end dead-lettered.",
        fix,
        rule.name,
        command=command,
    )


def partition_cap(
    _case: Case, state: RevisionState, rule: Rule, seen: SourceObservation, place: Place
) -> Iterator[Finding]:
    definition, count = state.definition, seen.total("partitions")
    most = definition.settings["maxReplicas"]
    if not count or not most or most <= count:
        return
    reached = (state.revision.replicas or 0) >= count
    yield Finding(
        "partition-cap",
        f"{_is(place, 'has', '')} {prose.counted(count, 'partitions')}, so {rule.label} asks for "
        f"no more than about {prose.counted(count, definition.unit)}, whatever the maximum of "
        f"{most:,} allows.",
        "Add partitions, or make each replica faster.",
        rule.name,
        mild=not reached,
    )


CHECKS = (
    missing,
    keys_refused,
    no_role,
    closed,
    stalled,
    none_active,
    under_activation,
    partition_cap,
    short_lock,
    sessions,
)
