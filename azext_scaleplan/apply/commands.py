"""The az command that takes a resource from one definition to another, and the one that waits."""

import json
from dataclasses import dataclass

from ..definition import prose
from ..definition.arm import API_VERSION, Json, dig
from ..definition.credentials import is_printable
from ..definition.model import Definition
from ..definition.resource import Address, Resource
from ..definition.unknown import holds_unknown
from ..files.output import BODY_MARK
from .differences import grace_of, is_resized, timeout_differs
from .shell import Shell, command_line
from .update_flags import IDENTITY_FLAG, LossyError, update_flags

_EMIT = "`propose --emit yaml` prints the scale block."
_POLL_SECONDS = 5
# `az resource wait` exits 0 when its time is up, so its limit must outlast any pipeline's.
_WAIT_SECONDS = 7 * 86400


@dataclass(frozen=True)
class Update:
    """One change as flags, as a command and as a PATCH body, as far as each is possible."""

    reason: str
    flags: list[str] | None = None
    argv: list[str] | None = None
    command: str | None = None
    body: str | None = None


def update(before: Definition, after: Definition, shell: Shell, body_file: str | None) -> Update:
    """Return an `az containerapp update` where that loses nothing, or else a PATCH."""
    resource, body = after.resource, _patch_body(before, after)
    try:
        flags = update_flags(before, after)
    except LossyError as error:
        return _patch(resource, body, shell, body_file, why=str(error))
    if IDENTITY_FLAG in flags:
        why = f"Only Microsoft's containerapp extension has {IDENTITY_FLAG}."
        return _patch(resource, body, shell, body_file, why=why, flags=flags)
    target = _target_words(resource.address)
    if target is None:
        reason = f"These flags keep every other setting. {_ask_for_address(resource)}"
        if resource.file is None:
            reason = (
                "These flags describe a new definition. On an existing app they would replace its "
                "rules, so name it with -n and -g."
            )
        return Update(reason, flags=flags, body=_text(body))
    group = ["containerapp", "job"] if resource.is_job else ["containerapp"]
    argv = [*group, "update", *target, *flags]
    if command := command_line(argv, shell):
        reason = "This command keeps every other setting."
        return Update(reason, flags=flags, argv=argv, command=command, body=_text(body))
    why = "PowerShell cannot pass one of the values to az in a flag."
    return _patch(resource, body, shell, body_file, why=why, flags=flags)


def wait_command(address: Address, shell: Shell) -> str | None:
    """Return a command that waits for an update to be provisioned, and fails if it is not."""
    if address.subscription:
        target = ["--ids", address.path]
    else:
        kind = "jobs" if address.is_job else "containerApps"
        target = [*(_target_words(address) or ()), "--resource-type", f"Microsoft.App/{kind}"]
    timing = ["--interval", str(_POLL_SECONDS), "--timeout", str(_WAIT_SECONDS)]
    argv = ["resource", "wait", "--updated", *target, "--api-version", API_VERSION, *timing]
    return command_line(argv, shell)


def _patch(
    resource: Resource,
    body: Json,
    shell: Shell,
    body_file: str | None,
    why: str,
    flags: list[str] | None = None,
) -> Update:
    """Return the change as a PATCH. `why` is a sentence on why it needs one."""
    text = _text(body)
    if text is None:
        remedy = "Run this on the live app, or on the output of `az containerapp show`."
        if resource.form == "keda":
            remedy = f"Give them with --scale-rule-identity or --scale-rule-metadata. {_EMIT}"
        reason = f"{why} A PATCH would overwrite values that are not known here. {remedy}"
        return Update(reason, flags=flags)
    if _target_words(resource.address) is None:
        reason = f"{why} Plain az needs a PATCH for this. {_ask_for_address(resource)} {_EMIT}"
        return Update(reason, flags=flags, body=text)
    if not body_file and _may_hold_credential(body, resource):
        reason = (
            f"{why} The body of a PATCH may hold a credential, so it is not printed. Add "
            "--body-file FILE to write it to a file."
        )
        return Update(reason, flags=flags)
    url = f"{resource.address.path}?api-version={API_VERSION}"
    given = f"@{body_file}" if body_file else json.dumps(body, separators=(",", ":"))
    argv = ["rest", "--method", "patch", "--url", url, "--body", given]
    command = command_line(argv, shell)
    if command:
        reason = f"{why} So this is a PATCH."
    elif body_file:
        reason = f"{why} PowerShell cannot pass the PATCH's URL or the file's name to az."
    else:
        reason = f"{why} PowerShell cannot pass the JSON of a PATCH to az. Add --body-file FILE."
    return Update(reason, flags=flags, argv=argv, command=command, body=text)


def _text(body: Json) -> str | None:
    if holds_unknown(body):
        return None
    return BODY_MARK + json.dumps(body, indent=2).removeprefix("{\n") + "\n"


def _patch_body(before: Definition, after: Definition) -> Json:
    new, scale = after.resource, _scale_patch(before.resource, after.resource)
    template: Json = {"containers": list(new.containers)} if is_resized(before, after) else {}
    if new.is_job:
        configuration: Json = {"eventTriggerConfig": {**new.trigger, "scale": scale}}
        if timeout_differs(before, after):
            configuration["replicaTimeout"] = new.timeout_seconds
        properties = {"configuration": configuration}
        return {"properties": {**properties, "template": template} if template else properties}
    if grace_of(before) != grace_of(after):
        template["terminationGracePeriodSeconds"] = grace_of(after)
    # A suffix left over from the last revision would make Azure refuse the new one.
    return {"properties": {"template": {"revisionSuffix": None, **template, "scale": scale}}}


def _scale_patch(old: Resource, new: Resource) -> Json:
    # A merge patch keeps what it leaves out, so a setting that goes is set to its default.
    scale = {**{key: new.defaults.get(key, []) for key in old.scale}, **new.scale}
    rules = scale.get("rules")
    if rules == old.scale.get("rules") and not is_printable(rules, "rules", new):
        del scale["rules"]
    return {key: scale[key] for key in sorted(scale, key=lambda key: (key == "rules", key))}


def _may_hold_credential(body: Json, resource: Resource) -> bool:
    template = dig(body, "properties", "template")
    trigger = dig(body, "properties", "configuration", "eventTriggerConfig")
    if not is_printable(dig(trigger or template, "scale"), "scale", resource):
        return True
    # Variables, command lines and the headers of probes can hold anything.
    containers = dig(template, "containers") or []
    return any(
        dig(item, key) for item in containers for key in ("env", "args", "command", "probes")
    )


def _target_words(address: Address) -> list[str] | None:
    if not address.name or not address.group:
        return None
    named = {"--name": address.name, "--resource-group": address.group}
    if address.subscription:
        named["--subscription"] = address.subscription
    if any(value[0] in "-@" or not value.isprintable() for value in named.values()):
        return None
    return [word for pair in named.items() for word in pair]


def _ask_for_address(resource: Resource) -> str:
    if resource.file is None:
        return "For a whole command, name the app with -n and -g."
    address = resource.address
    missing = [flag for flag, value in (("-n", address.name), ("-g", address.group)) if not value]
    flags = prose.listing(missing or ["-n", "-g"])
    return f"For a whole command, say where it is deployed with {flags}."
