"""The verbs and flags of one `az containerapp` command.

Source: azure-cli 2.91.0, command_modules/containerapp/_params.py.
"""

import re
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from ...definition.unknown import MORE, Unknown
from .flow import Argument, BranchArm, Invocation

_ALIASES = {
    "-n": "--name",
    "-g": "--resource-group",
    "-l": "--location",
    "-s": "--secrets",
    "-w": "--workload-profile-name",
    "--srn": "--scale-rule-name",
    "--srt": "--scale-rule-type",
    "--srm": "--scale-rule-metadata",
    "--sra": "--scale-rule-auth",
    "--sri": "--scale-rule-identity",
    "--srhc": "--scale-rule-http-concurrency",
    "--srtc": "--scale-rule-http-concurrency",
    "--scale-rule-tcp-concurrency": "--scale-rule-http-concurrency",
    "--tgp": "--termination-grace-period",
    "--rcc": "--replica-completion-count",
    "--mi-system-assigned": "--system-assigned",
    "--mi-user-assigned": "--user-assigned",
    "--set-env-vars": "--env-vars",
    "--replace-env-vars": "--env-vars",
}
RULE_FLAGS = (
    "--scale-rule-name",
    "--scale-rule-type",
    "--scale-rule-metadata",
    "--scale-rule-auth",
    "--scale-rule-identity",
    "--scale-rule-http-concurrency",
)
APP_LIMITS = {"--min-replicas": "minReplicas", "--max-replicas": "maxReplicas"}
JOB_LIMITS = {
    "--min-executions": "minExecutions",
    "--max-executions": "maxExecutions",
    "--polling-interval": "pollingInterval",
}
_SCALE_FLAGS = (*RULE_FLAGS, *APP_LIMITS, *JOB_LIMITS)
_LISTS = {
    *("--scale-rule-metadata", "--scale-rule-auth", "--secrets", "--env-vars", "--user-assigned"),
    *("--remove-env-vars", "--tags", "--args", "--command", "--ids", "--secret-names"),
}
_SWITCHES = {"--system-assigned", "--no-wait", "--only-show-errors", "--debug", "--verbose"}


class ScriptFlag(NamedTuple):
    name: str
    line: int
    values: list[Argument]


@dataclass
class AzCommand:
    line: int
    arms: tuple[BranchArm, ...]
    is_job: bool
    # Such as "create" or "identity assign".
    verb: str
    # In order. Of a flag that is given twice, az keeps the last.
    flags: list[ScriptFlag] = field(default_factory=list)
    # Whether an unknown word may stand for further flags.
    is_open: bool = False

    def flag(self, name: str) -> ScriptFlag | None:
        return next((flag for flag in reversed(self.flags) if flag.name == name), None)

    def value(self, name: str) -> str | None:
        flag = self.flag(name)
        if flag is None:
            return None
        return flag.values[0].text if flag.values else MORE

    def pairs(self, name: str) -> dict[str, Argument]:
        """Return the KEY=VALUE words of a flag. An unknown word gives the key MORE."""
        pairs: dict[str, Argument] = {}
        for text, line in flag.values if (flag := self.flag(name)) else ():
            key, equals, value = text.partition("=")
            if isinstance(text, Unknown) and (not equals or "{" in key):
                pairs[MORE] = Argument(MORE, line)
            elif equals:
                pairs[key] = Argument(type(text)(value), line)
        return pairs


def az_command(invocation: Invocation) -> AzCommand:
    def is_verb(argument: Argument) -> bool:
        return type(argument.text) is str and argument.text[:1].isalpha()

    verbs = [argument.text for argument in takewhile(is_verb, invocation.arguments)]
    is_job = verbs[:1] == ["job"]
    verb = " ".join(verbs[1:] if is_job else verbs)
    command = AzCommand(invocation.line, invocation.arms, is_job, verb)
    for text, line in invocation.arguments[len(verbs) :]:
        last = command.flags[-1] if command.flags else None
        if text.startswith("-") and not text[1:2].isdigit():
            name, equals, value = text.partition("=")
            values = [Argument(type(text)(value), line)] if equals else []
            command.flags.append(ScriptFlag(_full_name(name), line, values))
        elif text is not MORE and last and _takes_another(last):
            last.values.append(Argument(text, line))
            # After the values of a list, a variable such as $SCALE_ARGS may hold flags instead.
            command.is_open |= len(last.values) > 1 and _may_hold_flags(last, text)
        else:
            command.is_open |= isinstance(text, Unknown)
    return command


def _takes_another(flag: ScriptFlag) -> bool:
    return flag.name in _LISTS or (not flag.values and flag.name not in _SWITCHES)


def _may_hold_flags(flag: ScriptFlag, text: str) -> bool:
    if flag.name in ("--user-assigned", "--ids") or not isinstance(text, Unknown):
        return False
    return re.search("=|env|var|secret|tag", text, re.IGNORECASE) is None


def _full_name(name: str) -> str:
    """Return the long name of a flag. az takes any beginning of one that is not ambiguous."""
    completions = [flag for flag in _SCALE_FLAGS if flag.startswith(name)]
    is_shortened = len(completions) == 1 and len(name) > len("--min")
    return _ALIASES.get(name) or (completions[0] if is_shortened else name)
