"""How to make a change without losing anything, and how to undo it."""

import json
from dataclasses import dataclass, replace
from pathlib import PurePath

from ..definition import prose
from ..definition.arm import API_VERSION, Json, dig
from ..definition.credentials import holds_credential
from ..definition.model import Definition
from ..definition.reader import read_definition
from ..definition.resource import Resource
from ..definition.unknown import holds_unknown
from .differences import differences, grace_of
from .shell import Shell, command_line
from .update_flags import LossyError, resized, update_flags

_EMIT = "`propose --emit yaml` prints the scale block."


@dataclass(frozen=True)
class Delivery:
    shell: Shell = "bash"
    body_file: str | None = None
    # The replicas that run now and the cores that the app may use, where they are known.
    running_replicas: int | None = None
    core_quota: float | None = None


@dataclass(frozen=True)
class Application:
    """The commands that make a change and undo it, and the files that they need."""

    reason: str
    flags: list[str] | None
    argv: list[str] | None
    command: str | None
    rollback: str | None
    notes: list[str]
    files: dict[str, str]


@dataclass(frozen=True)
class _Way:
    reason: str
    flags: list[str] | None = None
    argv: list[str] | None = None
    command: str | None = None
    body: str | None = None


def not_applicable(reason: str) -> Application:
    return _application(_Way(reason), None, [], {})


def application(before: Definition, after: Definition, delivery: Delivery) -> Application:
    resource = after.resource
    notes = _unwritable(after)
    if resource.form == "keda":
        return _translation(after, delivery, notes)
    if not differences(before, after):
        return _application(_Way("Unchanged: there is nothing to apply."), None, notes, {})
    if resource.superseded:
        return not_applicable(
            "This is not the app's latest revision, and an update would overwrite the rules that "
            "it has now. Run the command on the app itself."
        )
    path = delivery.body_file
    undo_path = path and str(PurePath(path).with_suffix(f".rollback{PurePath(path).suffix}"))
    forward = _way(before, after, delivery.shell, path)
    back = _way(after, before, delivery.shell, undo_path)
    files = {
        name: way.body for name, way in ((path, forward), (undo_path, back)) if name and way.body
    }
    if forward.command and not back.command:
        notes.append(f"There is no rollback command. {back.reason}")
    notes += _extension_note(forward)
    if forward.flags or forward.argv:
        notes += _consequences(before, after)
    return _application(forward, back.command if forward.command else None, notes, files)


def _translation(after: Definition, delivery: Delivery, notes: list[str]) -> Application:
    """A KEDA manifest says nothing of the app as it is, so all of its scaling is stated."""
    resource = after.resource
    if any(finding.fatal for finding in after.findings):
        return not_applicable("The manifest cannot be translated whole; see the findings.")
    blank = read_definition(replace(resource, name=None, scale={}, trigger={}))
    unset = {**blank.settings, "minReplicas": None, "maxReplicas": None}
    way = _way(replace(blank, settings=unset), after, delivery.shell, delivery.body_file)
    blocks = [rule.written for rule in after.rules]
    names = [entry.get("secretRef") for block in blocks for entry in block.auth or ()]
    if secrets := [name for name in dict.fromkeys(names) if type(name) is str]:
        notes.append(f"First give the {resource.kind} these secrets: {', '.join(secrets)}.")
    if any(block.identity for block in blocks):
        notes.append(f"First assign the {resource.kind} its identity, with a role on the source.")
    notes += _extension_note(way)
    notes.append(
        f"This translates {resource.file}. It replaces the rules that the {resource.kind} has, "
        "and there is no rollback command."
    )
    files = {delivery.body_file: way.body} if delivery.body_file and way.body else {}
    return _application(way, None, notes, files)


def _extension_note(way: _Way) -> list[str]:
    if "--scale-rule-identity" not in (way.flags or ()):
        return []
    return [
        "The flags include --scale-rule-identity, which comes with Microsoft's containerapp "
        "extension (az extension add --name containerapp). The command does not need it."
    ]


def _application(
    way: _Way, rollback: str | None, notes: list[str], files: dict[str, str]
) -> Application:
    return Application(way.reason, way.flags, way.argv, way.command, rollback, notes, files)


def _way(before: Definition, after: Definition, shell: Shell, path: str | None) -> _Way:
    resource = after.resource
    body = _patch_body(before, after)
    text = None if holds_unknown(body) else json.dumps(body, indent=2) + "\n"
    words = None
    try:
        words, need_extension = update_flags(before, after)
        why = "plain az has no flag for a rule's identity"
        if not need_extension:
            verb = (
                ["containerapp", "job", "update"] if resource.is_job else ["containerapp", "update"]
            )
            target = _target_words(resource)
            if target is None:
                reason = f"These flags lose nothing. {_unaddressed(resource)}"
                if resource.file is None:
                    reason = (
                        "These flags describe a new definition. On an existing app they would "
                        "replace its rules, so name it with -n and -g."
                    )
                return _Way(reason, words, body=text)
            argv = [*verb, *target, *words]
            if command := command_line(argv, shell):
                return _Way("These flags lose nothing.", words, argv, command, text)
            why = "PowerShell cannot pass one of the values to az"
    except LossyError as error:
        why = str(error)
    because = f"Flags would not do: {why}."
    if text is None:
        remedy = "Run the command on the live app, or on the output of `az containerapp show`."
        if resource.form == "keda":
            remedy = f"Give them with --scale-rule-identity or --scale-rule-metadata. {_EMIT}"
        return _Way(
            f"{because} A PATCH would overwrite values that are not known here. {remedy}", words
        )
    if _target_words(resource) is None:
        reason = f"{because} It takes a PATCH. {_unaddressed(resource)} {_EMIT}"
        return _Way(reason, words, body=text)
    if not path and (holds_credential(body) or _has_free_text(body)):
        return _Way(
            f"{because} The PATCH body may hold a credential, which is masked here. "
            "Add --body-file FILE to write it to a file.",
            words,
        )
    url = f"{resource.address.path}?api-version={API_VERSION}"
    inline = json.dumps(body, separators=(",", ":"))
    argv = ["rest", "--method", "patch", "--url", url, "--body", f"@{path}" if path else inline]
    command = command_line(argv, shell)
    if command is None:
        problem = "the URL or the file's name" if path else "JSON. Add --body-file FILE"
        return _Way(f"{because} PowerShell cannot pass az {problem}.", words, argv, body=text)
    return _Way(f"{because} The PATCH keeps every other setting.", words, argv, command, text)


def _patch_body(before: Definition, after: Definition) -> Json:
    old, new = before.resource, after.resource
    scale = dict(new.scale)
    # A merge patch keeps what it leaves out, so a setting that goes is set to its default.
    for key in old.scale.keys() - scale.keys():
        scale[key] = new.defaults.get(key, [])
    rules = scale.get("rules")
    if rules == old.scale.get("rules") and (holds_unknown(rules) or holds_credential(rules)):
        del scale["rules"]
    scale = {key: scale[key] for key in sorted(scale, key=lambda key: (key == "rules", key))}
    template: Json = {"containers": list(new.containers)} if resized(before, after) else {}
    if new.is_job:
        properties = {"configuration": {"eventTriggerConfig": {**new.trigger, "scale": scale}}}
        return {"properties": {**properties, **({"template": template} if template else {})}}
    if grace_of(before) != grace_of(after):
        template["terminationGracePeriodSeconds"] = grace_of(after)
    # A suffix left over from the last revision would make Azure refuse the new one.
    return {"properties": {"template": {"revisionSuffix": None, **template, "scale": scale}}}


def _has_free_text(body: Json) -> bool:
    """Environment variables and command lines can hold anything."""
    containers = dig(body, "properties", "template", "containers") or []
    return any(
        dig(item, key) for item in containers for key in ("env", "args", "command", "probes")
    )


def _target_words(resource: Resource) -> list[str] | None:
    address = resource.address
    if not address.name or not address.group:
        return None
    words = []
    named = (
        ("--name", address.name),
        ("--resource-group", address.group),
        ("--subscription", address.subscription),
    )
    for flag, value in named:
        if value:
            if value[0] in "-@" or not value.isprintable():
                return None
            words += [flag, value]
    return words


def _unaddressed(resource: Resource) -> str:
    address = resource.address
    if resource.file is None:
        return "For a whole command, name the app with -n and -g."
    missing = [flag for flag, value in (("-n", address.name), ("-g", address.group)) if not value]
    return (
        "For a whole command, say where it is deployed with "
        f"{prose.listing(missing or ['-n', '-g'])}."
    )


def _unwritable(after: Definition) -> list[str]:
    return [
        f"The {threshold} of {rule.label} is not applied: its metadata key is not known. "
        "Use --scale-rule-metadata."
        for rule in after.rules
        for threshold in ("target", "activation")
        if (rule.key, threshold) in after.resource.supplied
        and not rule.scaler.target_keys
        and rule.scaler.target is None
    ]


def _consequences(before: Definition, after: Definition) -> list[str]:
    resource = after.resource
    if resource.is_job:
        notes = [
            "A job has no revisions: the change holds from the next poll, and running "
            "executions go on."
        ]
    else:
        notes = [
            "Applying creates a new revision. Rollouts and platform maintenance add replicas for a "
            "while, beyond the maximum."
        ]
    if resource.multiple_revisions:
        notes.append(
            f"In multiple-revision mode {resource.latest_revision or 'the present revision'} stays "
            "active with its old settings, and the ceilings leave no room for it. Move its traffic "
            "and run `az containerapp revision deactivate` on it."
        )
    if resource.is_function_app:
        notes.append(
            "An update has been reported to remove a function app's generated rules. Check it "
            "afterwards."
        )
    if resized(before, after) and resource.memory_bytes != (resource.cores or 0) * 2 * 2**30:
        notes.append(
            "A Consumption profile refuses this size: it needs 2Gi of --memory for each core."
        )
    if resource.file:
        notes.append(
            f"This restates {resource.file}. If the live settings differ, run on them instead."
        )
    if resource.form == "template":
        notes.append("Make the change in the template too, or the next deployment undoes it.")
    return notes
