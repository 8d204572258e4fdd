"""Builds each app or job from the commands that create and change it."""

import re
from dataclasses import dataclass, field
from typing import Any

from ...definition.arm import APP_DEFAULTS, JOB_DEFAULTS, Json
from ...definition.findings import Finding
from ...definition.resource import Resource, read_resource
from ...definition.unknown import MORE, Unknown, either, hole, is_open, known_parts
from .flags import APP_LIMITS, JOB_LIMITS, RULE_FLAGS, AzCommand
from .flow import BranchArm

# ARM's keys for the flags that set one value each.
_SETTINGS = {
    "--location": "location",
    "--environment": "environmentId",
    "--workload-profile-name": "workloadProfileName",
    "--revisions-mode": "activeRevisionsMode",
    "--termination-grace-period": "terminationGracePeriodSeconds",
    "--cpu": "cpu",
    "--memory": "memory",
    "--transport": "transport",
    "--dapr-app-id": "appId",
    "--trigger-type": "triggerType",
    "--replica-timeout": "replicaTimeout",
    "--parallelism": "parallelism",
    "--replica-completion-count": "replicaCompletionCount",
}
_RULE_KEYS = {
    "--scale-rule-type": "type",
    "--scale-rule-auth": "auth",
    "--scale-rule-identity": "identity",
    "--scale-rule-metadata": "metadata",
}
_CONCURRENCY_KEYS = {"http": "concurrentRequests", "tcp": "concurrentConnections"}
# Azure takes only these characters in the name of a secret. A long run of them is a key.
_SECRET_NAME = re.compile(r"(?!.*[a-z0-9]{32})(secretref:)?[a-z0-9.-]*")
UPDATING_VERBS = ("update", "revision copy")


@dataclass
class ScriptOrigin:
    file: str
    line: int
    # The line of each value, by its rule and its ARM key. A rule itself has no key.
    lines: dict[tuple[str | None, str | None], int] = field(default_factory=dict)

    @property
    def start(self) -> tuple[str, int]:
        return self.file, self.line

    def place(self, rule: str | None, key: str | None) -> tuple[str, int]:
        return self.file, self.lines.get((rule, key)) or self.lines.get((rule, None)) or self.line


@dataclass
class App:
    """An app or a job, as the commands so far have left it."""

    name: str
    group: str | None
    is_job: bool
    origin: ScriptOrigin
    # The command that creates it. Without one, whatever no flag sets is kept from Azure.
    creation: AzCommand | None = None
    # Whether a command defines it or changes its scale, and not only something else of it.
    is_worth_checking: bool = False
    # Whether secrets, identities or ingress may have been set in ways that were not followed.
    has_more: bool = False
    # The values by ARM's keys, and the branches in which each was last set.
    values: Json = field(default_factory=dict)
    arms: dict[str, tuple[BranchArm, ...]] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    identities: list[str] = field(default_factory=list)
    has_system_identity: bool = False
    findings: list[Finding] = field(default_factory=list)

    def apply(self, command: AzCommand) -> None:
        if command.verb in ("create", "up", *UPDATING_VERBS):
            self._scale(command)
            for flag, key in _SETTINGS.items():
                self._copy(command, flag, key)
        self._attachments(command)
        if command.verb == "create":
            self.creation, self.origin.line = command, command.line
        self.is_worth_checking |= command.verb in ("create", "up")
        self.has_more |= command.is_open

    def apply_file(self, command: AzCommand, scale: Json | None) -> None:
        """Take the scale block of an update's --yaml file, or None if that cannot be read."""
        self.has_more = True
        for key in self._scale_keys:
            if scale is None or scale.get(key) is not None:
                self._set(key, hole(key) if scale is None else scale[key], command, command.line)

    @property
    def _limits(self) -> dict[str, str]:
        return JOB_LIMITS if self.is_job else APP_LIMITS

    @property
    def _scale_keys(self) -> list[str]:
        return [*(JOB_DEFAULTS if self.is_job else APP_DEFAULTS), "rules"]

    def _set(self, key: str, value: Any, command: AzCommand, line: int) -> None:
        """Set a value. If the command may not run, only what both values share is known."""
        if key in self.values and not _always_follows(command.arms, self.arms[key]):
            value = either(self.values[key], value)
        else:
            self.arms[key] = command.arms
        self.values[key] = value
        self.origin.lines[None, key] = line

    def _copy(self, command: AzCommand, name: str, key: str) -> None:
        if flag := command.flag(name):
            self._set(key, command.value(name), command, flag.line)

    def _scale(self, command: AzCommand) -> None:
        for name, key in self._limits.items():
            self._copy(command, name, key)
            self.is_worth_checking |= command.flag(name) is not None
        unstated = [key for name, key in self._limits.items() if not command.flag(name)]
        if command.flag("--scale-rule-name"):
            self.is_worth_checking = True
            self._add_rule(command)
        else:
            unstated.append("rules")
        for key in unstated:
            if command.is_open:
                self._set(key, hole(key), command, command.line)
            elif command.verb == "create":
                self._set(key, None, command, command.line)
        self._note_ignored_flags(command)

    def _add_rule(self, command: AzCommand) -> None:
        rule = _rule(command)
        name = rule["name"]
        flags = [flag for flag in command.flags if flag.name == "--scale-rule-name"]
        lines = self.origin.lines
        lines[name, None] = flags[-1].line
        lines |= {(name, _RULE_KEYS[f.name]): f.line for f in command.flags if f.name in _RULE_KEYS}
        metadata = command.pairs("--scale-rule-metadata")
        lines |= {(name, key): argument.line for key, argument in metadata.items()}
        earlier = self.values.get("rules")
        earlier = earlier if isinstance(earlier, list) else []
        others = [
            item for item in earlier if not isinstance(item, dict) or item.get("name") != name
        ]
        dropped = [argument.text for flag in flags[:-1] for argument in flag.values]
        if self.is_job:  # `job update` replaces only the rule of the same name.
            rules = [*others, rule]
        else:
            rules = [rule]
            if not excludes(command.arms, self.arms.get("rules", ())) and command.verb != "create":
                dropped += [item["name"] for item in others if isinstance(item, dict)]
        self._set("rules", rules, command, flags[-1].line)
        for lost in dict.fromkeys(dropped):
            if lost != name:
                self.findings.append(_dropped(lost, name, flags[-1].line))

    def _note_ignored_flags(self, command: AzCommand) -> None:
        names = [flag.name for flag in command.flags]
        if "--scale-rule-name" not in names and not command.is_open:
            if stray := next((flag for flag in command.flags if flag.name in RULE_FLAGS), None):
                message = f"az ignores {stray.name} without --scale-rule-name."
                self._note(stray.name, stray.line, message, "Add --scale-rule-name.")
        foreign = APP_LIMITS if self.is_job else JOB_LIMITS
        for flag in command.flags:
            if flag.name in foreign or flag.name.startswith("--cooldown"):
                kind = "a job" if self.is_job else "an app"
                message = f"az has no {flag.name} for {kind}, and refuses the command."
                fix = f"Use {', '.join(self._limits)}, or give the scale block with --yaml."
                self._note(flag.name, flag.line, message, fix)

    def _note(self, flag: str, line: int, message: str, fix: str) -> None:
        self.is_worth_checking = True
        self.origin.lines[None, flag] = line
        self.findings.append(Finding("ignored-scale-key", message, fix, key=flag))

    def _attachments(self, command: AzCommand) -> None:
        """Take in what rules depend on: secrets, variables, identities, ingress and Dapr."""
        self.secrets |= {key: item.text for key, item in command.pairs("--secrets").items()}
        self.variables |= {key: item.text for key, item in command.pairs("--env-vars").items()}
        if command.verb != "identity remove":
            assigned = command.flag("--user-assigned")
            self.identities += [item.text for item in assigned.values] if assigned else []
            registry = command.value("--registry-identity")  # az assigns this one too.
            if registry and registry not in ("system", "system-environment"):
                self.identities.append(registry)
            is_bare = command.verb == "identity assign" and not assigned
            if command.flag("--system-assigned") or registry == "system" or is_bare:
                self.has_system_identity = True
        if command.verb == "dapr enable" or command.flag("--enable-dapr"):
            self.values["dapr"] = str(command.value("--enable-dapr")).lower() != "false"
        if command.verb == "revision set-mode":
            self._copy(command, "--mode", "activeRevisionsMode")
        elif command.verb == "ingress disable":
            self._set("ingress", None, command, command.line)
        elif command.verb in ("ingress enable", "ingress update"):
            self._copy(command, "--type", "ingress")
            self._copy(command, "--transport", "transport")
        else:
            self._copy(command, "--ingress", "ingress")

    def resource(self) -> Resource:
        is_whole = self.creation is not None and not self.has_more
        return read_resource(
            self._arm_shape(is_whole),
            self.origin.file,
            "whole" if is_whole else "partial",
            origin=self.origin,
            source_findings=self.findings,
        )

    def _pick(self, *keys: str) -> Json:
        return {key: self.values[key] for key in keys if self.values.get(key) is not None}

    def _arm_shape(self, is_whole: bool) -> Json:
        scale = self._pick(*self._scale_keys)
        if self.creation is None and scale:  # An update keeps what it does not name.
            kept = [key for key in self._limits.values() if key != "pollingInterval"]
            scale = {key: hole(key) for key in (*kept, "rules")} | scale
        variables = [_variable(name, value) for name, value in self.variables.items()]
        container: Json = {"name": self.name, "resources": self._pick("cpu", "memory")}
        container["env"] = variables if is_whole else [*variables, MORE]
        template = {"containers": [container], **self._pick("terminationGracePeriodSeconds")}
        configuration = self._pick("activeRevisionsMode", "triggerType", "replicaTimeout")
        if self.is_job:
            trigger = self._pick("parallelism", "replicaCompletionCount")
            if str(configuration.get("triggerType")).lower() not in ("manual", "schedule"):
                configuration["eventTriggerConfig"] = {**trigger, "scale": scale}
        else:
            template["scale"] = scale
        if ingress := self.values.get("ingress"):
            configuration["ingress"] = {
                "external": ingress != "internal",
                **self._pick("transport"),
            }
        if self.values.get("dapr"):
            configuration["dapr"] = {"enabled": True, **self._pick("appId")}
        properties = {"configuration": configuration, "template": template}
        shape = {
            "type": f"Microsoft.App/{'jobs' if self.is_job else 'containerApps'}",
            "name": self.name,
            "resourceGroup": self.group,
            **self._pick("location"),
            "properties": properties | self._pick("workloadProfileName"),
        }
        if str(self.values.get("environmentId")).startswith("/"):  # It may also be a bare name.
            shape["properties"] |= self._pick("environmentId")
        if is_whole:
            configuration["secrets"] = [{"name": k, "value": v} for k, v in self.secrets.items()]
            shape["identity"] = {
                "type": "SystemAssigned" if self.has_system_identity else "UserAssigned",
                "userAssignedIdentities": list(map(_identity_id, self.identities)),
            }
        return shape


def excludes(one: tuple[BranchArm, ...], other: tuple[BranchArm, ...]) -> bool:
    """Return whether two commands lie in different arms of one statement."""
    numbers = dict(one)
    return any(numbers.get(arm.statement, arm.number) != arm.number for arm in other)


def _always_follows(later: tuple[BranchArm, ...], earlier: tuple[BranchArm, ...]) -> bool:
    return earlier[: len(later)] == later


def _rule(command: AzCommand) -> Json:
    rule_type = command.value("--scale-rule-type") or ("" if command.is_job else "http")
    rule_type = type(rule_type)(rule_type.lower())
    metadata = {key: item.text for key, item in command.pairs("--scale-rule-metadata").items()}
    concurrency = command.value("--scale-rule-http-concurrency")
    if concurrency and concurrency != "0" and rule_type in _CONCURRENCY_KEYS:
        metadata[_CONCURRENCY_KEYS[rule_type]] = concurrency
    body: Json = {"metadata": metadata}
    if pairs := command.pairs("--scale-rule-auth"):
        body["auth"] = [
            {"triggerParameter": k, "secretRef": _secret_name(v.text)} for k, v in pairs.items()
        ]
    if identity := command.value("--scale-rule-identity"):
        body["identity"] = identity if identity.lower() == "system" else _identity_id(identity)
    if command.is_open and not is_open(metadata):
        metadata[MORE] = MORE
        body.setdefault("auth", [{"triggerParameter": MORE, "secretRef": MORE}])
    name = command.value("--scale-rule-name")
    if command.is_job:
        return {"name": name, "type": rule_type, **body}
    if rule_type in _CONCURRENCY_KEYS:
        return {"name": name, rule_type: body}
    return {"name": name, "custom": {"type": rule_type, **body}}


def _secret_name(text: str) -> str:
    """Return the name of a secret. People often give the secret itself, which is not kept."""
    return text if _SECRET_NAME.fullmatch("".join(known_parts(text))) else "(a hidden value)"


def _identity_id(identity: str) -> str:
    """Return the ID of an identity. az completes a bare name with the app's resource group."""
    if "/" in identity or isinstance(identity, Unknown):
        return identity
    return Unknown(f"{hole('group')}/userAssignedIdentities/{identity}")


def _variable(name: str, value: str) -> Json:
    if value.startswith("secretref:"):
        return {"name": name, "secretRef": type(value)(value.removeprefix("secretref:"))}
    return {"name": name, "value": value}


def _dropped(lost: str, kept: str, line: int) -> Finding:
    return Finding(
        "update-drops-rule",
        f"Rule '{lost}' is dropped at line {line}: --scale-rule-name leaves only rule '{kept}'.",
        "Put all the rules in one file, and give it with --yaml.",
        rule=kept,
    )
