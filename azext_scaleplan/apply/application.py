"""How to make a change without losing anything, how to undo it, and what to know beforehand."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from ..definition import prose
from ..definition.credentials import is_printable
from ..definition.model import Definition
from ..definition.profiles import is_consumption_size
from ..definition.reader import read_definition
from ..definition.units import round_down
from .commands import Update, update, wait_command
from .differences import differences, is_resized
from .shell import Shell
from .update_flags import IDENTITY_FLAG


@dataclass(frozen=True)
class Delivery:
    shell: Shell = "bash"
    body_file: str | None = None
    # The replicas that run now and the cores that the app may use, where they are known.
    running_replicas: int | None = None
    core_quota: float | None = None


@dataclass(frozen=True)
class Application:
    """The commands that make a change, wait for it and undo it, and the files that they need."""

    reason: str
    flags: list[str] | None = None
    argv: list[str] | None = None
    command: str | None = None
    verify: str | None = None
    rollback: str | None = None
    # What must be seen before applying, and what is only good to know.
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)


def not_applicable(reason: str) -> Application:
    return Application(reason)


def application(before: Definition, after: Definition, delivery: Delivery) -> Application:
    if after.resource.form == "keda":
        return _translation(after, delivery)
    if not differences(before, after):
        return Application(
            "Unchanged: there is nothing to apply.", warnings=list(_unwritable(after))
        )
    if after.resource.superseded:
        return not_applicable(
            "This is not the app's latest revision, and an update would overwrite the rules that "
            "it has now. Run this on the app itself."
        )
    path = delivery.body_file
    undo_path = path and str(PurePath(path).with_suffix(f".rollback{PurePath(path).suffix}"))
    forward = update(before, after, delivery.shell, path)
    back = update(after, before, delivery.shell, undo_path)
    result = _application(forward, after, delivery)
    warnings, notes, files = result.warnings, list(result.notes), dict(result.files)
    if undo_path and back.body:
        files[undo_path] = back.body
    if forward.command and not back.command:
        notes.append(f"There is no rollback command. {back.reason}")
    if forward.flags or forward.argv:
        warnings = [*_obstacles(before, after, delivery), *warnings, *_follow_ups(after)]
        notes += _consequences(after)
    rollback = back.command if forward.command else None
    return replace(result, rollback=rollback, warnings=warnings, notes=notes, files=files)


def _application(forward: Update, after: Definition, delivery: Delivery) -> Application:
    notes = []
    if IDENTITY_FLAG in (forward.flags or ()):
        notes.append(
            "To use the flags, add Microsoft's containerapp extension: az extension add --name "
            "containerapp. A PATCH does not need it."
        )
    return Application(
        reason=forward.reason,
        flags=forward.flags,
        argv=forward.argv,
        command=forward.command,
        verify=forward.command and wait_command(after.resource.address, delivery.shell),
        warnings=list(_unwritable(after)),
        notes=notes,
        files={delivery.body_file: forward.body} if delivery.body_file and forward.body else {},
    )


def _translation(after: Definition, delivery: Delivery) -> Application:
    """Return the command that states all of a KEDA manifest's scaling, whatever the app has now."""
    resource = after.resource
    if any(finding.fatal for finding in after.findings):
        return not_applicable("The manifest cannot be translated whole; see the findings.")
    blank = read_definition(replace(resource, name=None, scale={}, trigger={}))
    blank = replace(blank, settings={**blank.settings, "minReplicas": None, "maxReplicas": None})
    result = _application(update(blank, after, delivery.shell, delivery.body_file), after, delivery)
    blocks = [rule.written for rule in after.rules]
    names = dict.fromkeys(entry.get("secretRef") for block in blocks for entry in block.auth or ())
    first = []
    if secrets := [name for name in names if name and is_printable(name, "secretRef", resource)]:
        first.append(f"First give the {resource.kind} these secrets: {', '.join(secrets)}.")
    if any(block.identity for block in blocks):
        first.append(f"First assign the {resource.kind} its identity, with a role on the source.")
    last = (
        f"This translates {resource.file}. It replaces the rules that the {resource.kind} has, "
        "and there is no rollback command."
    )
    return replace(result, warnings=[*first, *result.warnings, last])


def _unwritable(after: Definition) -> Iterator[str]:
    for rule in after.rules:
        has_no_key = not rule.scaler.target_keys and rule.scaler.target is None
        for threshold in ("target", "activation"):
            if has_no_key and (rule.key, threshold) in after.resource.supplied:
                yield (
                    f"The {threshold} of {rule.label} is not applied: its metadata key is not "
                    "known. Use --scale-rule-metadata."
                )


def _obstacles(before: Definition, after: Definition, delivery: Delivery) -> Iterator[str]:
    """Yield what would make Azure refuse the change, or leave it without replicas."""
    resource = after.resource
    cores, memory = resource.cores, resource.memory_bytes
    may_be_consumption = (resource.workload_profile or "Consumption").lower() == "consumption"
    if is_resized(before, after) and may_be_consumption and cores and memory:
        if not is_consumption_size(cores, memory / 2**30):
            yield (
                "A Consumption profile refuses this size. It takes 0.25 to 4 cores in steps of "
                "0.25, with 2Gi of memory for each core."
            )
    quota, old_cores = delivery.core_quota, before.resource.cores
    running = max(delivery.running_replicas or 0, before.settings["minReplicas"] or 0)
    if resource.is_job or not (quota and cores and old_cores and running):
        return
    # Azure starts as many replicas of the new revision before it stops the old one.
    matching = min(running, after.settings["maxReplicas"] or running)
    matching = max(matching, after.settings["minReplicas"] or 0)
    used = running * old_cores
    fits = max(0, round_down((quota - used) / cores))
    if fits < matching:
        yield (
            f"The rollout may stall at the core quota: {prose.number(used)} of "
            f"{prose.number(quota)} cores are in use by {prose.counted(running, 'replicas')}, and "
            f"the new revision needs its own. There is room for {fits:,} of its {matching:,}. "
            "Apply it when fewer replicas run, or raise the quota to "
            f"{prose.number(used + matching * cores)}."
        )


def _consequences(after: Definition) -> Iterator[str]:
    resource = after.resource
    if resource.is_job:
        yield "The change holds from the job's next poll. Running executions go on."
    else:
        yield (
            "Applying creates a new revision. Rollouts and platform maintenance add replicas for a "
            "while, beyond the maximum."
        )
    if resource.file:
        yield (
            f"The other settings come from {resource.file}. If the live ones differ, run this on "
            f"the live {resource.kind} instead."
        )


def _follow_ups(after: Definition) -> Iterator[str]:
    """Yield what the user has to do besides, for the change to take hold and to last."""
    resource = after.resource
    if resource.multiple_revisions:
        yield (
            f"In multiple-revision mode {resource.latest_revision or 'the present revision'} stays "
            "active with its old settings, and its replicas count against the quotas too. Move its "
            "traffic and run `az containerapp revision deactivate` on it."
        )
    if resource.is_function_app:
        yield (
            "An update has been reported to remove a function app's generated rules. Check it "
            "afterwards."
        )
    if resource.form == "template":
        yield "Make the change in the template too, or the next deployment undoes it."
