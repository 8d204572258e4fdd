"""Reads the apps and jobs that a script, a pipeline or a pasted command creates or changes."""

import os
import re
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from ...definition.arm import Json, canonical_scale, dig
from ...definition.errors import InputError
from ...definition.inventory import Skipped
from ...definition.resource import Address
from ...definition.unknown import Unknown, hole, known_parts, marked
from ...files.documents import parse, read_documents, read_text
from ..contents import Contents
from ..shapes import with_placeholders
from ..templates.limits import Budget, LimitError
from .apps import UPDATING_VERBS, App, ScriptOrigin, excludes
from .flags import AzCommand, az_command
from .flow import PRINTING, Flow
from .pipelines import PipelineStep, filled, steps_in
from .words import Shell, ShellCommand, commands_in

LONGEST_SCRIPT = 256 * 2**10  # Following one of this length takes a second or two.

_CHECK_DEPLOYED = "Check the deployed app with -n and -g."
_NO_APP = (
    "is a script with no `az containerapp` command that creates an app or changes its scale. "
    "Give the app's definition, or the output of `az containerapp show`."
)
_VERBS = {
    *("create", "up", *UPDATING_VERBS, "secret set", "identity assign", "dapr enable"),
    *("ingress enable", "ingress update", "ingress disable", "revision set-mode"),
}
# What word processors and web pages make of quotes, dashes and spaces.
_TYPOGRAPHY = str.maketrans("\u201c\u201d\u2018\u2019\u00a0", "\"\"'' ")
_LONG_DASH = re.compile(r"(?<=\s)[\u2013\u2014]-?(?=[a-z])(?=(\w\s)?)")
_DEFINING = re.compile(
    r"""containerapp[\s"',]+(job[\s"',]+)?"""
    r"""(create[\s"',]+[-\\`$]|update[\s"'].{0,500}--(min-|max-|scale-))"""
)
_SCALE_FLAG = re.compile(r"--(m(in|ax)-(replicas|executions)|scale-rule)")
# A block comment of PowerShell, and the text that `cat` prints.
_PROSE = re.compile(
    r"<#.*?(#>|\Z)|\bcat *<<\W{0,3}(\w+) *['\"]?\n.*?(\n\s{0,80}\2\b|\Z)", re.DOTALL
)
_MAKE_VARIABLE = re.compile(r"^(?:export +)?(\w+)[ \t]*[:?]?=[ \t]*(.*)", re.MULTILINE)
_PIPELINE_KEY = re.compile(r"^[ \t-]*(run|script|bash|pwsh|powershell|inlineScript):", re.MULTILINE)


def read_script(text: str, name: str) -> Contents:
    """Return each app and job as the script leaves it."""
    script = _Script(name)
    try:
        for step in _steps(text, name):
            script.follow(step)
    except (LimitError, RecursionError) as error:
        problem = error if isinstance(error, LimitError) else "is nested too deeply"
        return Contents(skipped=[Skipped(name, f"{name} {problem}.", _CHECK_DEPLOYED)])
    except InputError as error:
        return Contents(skipped=[Skipped(name, str(error), "Correct the file.")])
    if not script.has_steps:
        return Contents(skipped=unfollowed_commands(text, name), instead=_NO_APP)
    script.contents.resources = [app.resource() for app, _ in script.apps if app.is_worth_checking]
    return script.contents


def unfollowed_commands(text: str, name: str) -> list[Skipped]:
    """Return the entry for a text that is no script, if it seems to set a scale with az."""
    line = next(_defining_lines(PipelineStep(text, 1)), None) if _SCALE_FLAG.search(text) else None
    return [_unfollowed(name, line)] if line else []


def _unfollowed(name: str, line: int) -> Skipped:
    reason = f"{name} has an `az containerapp` command that cannot be followed."
    return Skipped(name, reason, _CHECK_DEPLOYED, line)


def _steps(text: str, name: str) -> Iterator[PipelineStep]:
    path = Path(name.lower())
    if path.name.endswith("makefile") or path.suffix == ".mk":
        variables: dict[str, str] = {}
        for variable, value in _MAKE_VARIABLE.findall(text):
            is_plain = variable not in variables and "$" not in (value := filled(value, variables))
            variables[variable] = marked(value.strip()) if is_plain else hole(variable)
        yield PipelineStep(filled(text, variables).replace("$$", "$"), 1)
    elif path.suffix in (".yml", ".yaml") or (not path.suffix and _PIPELINE_KEY.search(text)):
        yield from (step for step in steps_in(parse(text, name)) if "containerapp" in step.text)
    else:
        text = re.sub(r"^```.*", "", text.translate(_TYPOGRAPHY), flags=re.MULTILINE)
        yield PipelineStep(
            _LONG_DASH.sub(lambda dash: "-" if dash[1] else "--", text), 1, shell=path.suffix
        )


def _shell_of(step: PipelineStep) -> Shell:
    named = step.shell.lower().lstrip(".")
    if named.startswith(("ps", "pwsh", "powershell")):
        return "powershell"
    if named in ("cmd", "bat", "batch") or re.search(r" \^[ \t]*\n", step.text):
        return "cmd"
    looks_like_powershell = re.search(r" `[ \t]*\n|^[ \t]*\$\w+ *= ", step.text, re.MULTILINE)
    is_posix = named in ("sh", "bash", "zsh") or not looks_like_powershell
    return "posix" if is_posix else "powershell"


class _Script:
    def __init__(self, name: str) -> None:
        self._name = name
        self._budget = Budget()
        self._length = 0
        self._libraries: dict[str, list[ShellCommand]] = {}
        self.contents = Contents(instead=_NO_APP)
        # Each app, and the line of the pipeline's job that names it.
        self.apps: list[tuple[App, int]] = []

    @property
    def has_steps(self) -> bool:
        return self._length > 0

    def skip(self, reason: str, fix: str, line: int) -> None:
        self.contents.skipped.append(Skipped(self._name, reason, fix, line))

    def follow(self, step: PipelineStep) -> None:
        self._count(step.text)
        shell = _shell_of(step)
        flow = Flow(shell, self._budget, step.variables, step.arms, partial(self._sourced, shell))
        flow.follow(commands_in(step.text, shell, step.line))
        followed = {invocation.line for invocation in flow.invocations}
        for line in _defining_lines(step):
            if line not in followed:
                self.contents.skipped.append(_unfollowed(self._name, line))
        for command in map(az_command, flow.invocations):
            if command.verb == "compose create":
                reason = f"{self._name} creates apps from a Compose file, which is not read."
                self.skip(reason, _CHECK_DEPLOYED, command.line)
            elif command.verb in _VERBS and not (command.flag("--help") or command.flag("-h")):
                self._apply(command, step.job)

    def _sourced(self, shell: Shell, written: str) -> list[ShellCommand] | None:
        # A file such as .env differs from one machine to the next, so only scripts are read.
        path = _found_file(written, self._name, (".sh", ".bash", ".ps1"))
        if path is None:
            return None
        if path not in self._libraries:
            text = read_text(path)
            self._count(text)
            self._libraries[path] = commands_in(text, shell)
        return self._libraries[path]

    def _count(self, text: str) -> None:
        self._length += len(text)
        if self._length > LONGEST_SCRIPT:
            raise LimitError("is over the limit of 256 KiB for a script")

    def _apply(self, command: AzCommand, job: int) -> None:
        if command.flag("--yaml"):
            self._apply_file(command, job)
            return
        app = self._app_of(command, job)
        app.apply(command)
        if command.is_open and command.verb in UPDATING_VERBS and not app.is_worth_checking:
            reason = f"{self._name} updates an app with flags that are not known."
            self.skip(reason, _CHECK_DEPLOYED, command.line)

    def _apply_file(self, command: AzCommand, job: int) -> None:
        """Refer to the file of --yaml, beside which az ignores all other flags."""
        path = _found_file(command.value("--yaml") or "", self._name, (".yaml", ".yml", ".json"))
        if path is None:
            reason = f"The file that {self._name} gives to --yaml is not here."
            self.skip(reason, "Check that file once the script has written it.", command.line)
        else:
            self.contents.refers_to.append(path)
        app = self._app_of(command, job)
        if app.is_worth_checking and command.verb != "create":
            app.apply_file(command, _scale_in(path) if path else None)

    def _app_of(self, command: AzCommand, job: int) -> App:
        """Return the app that a command names. Creating one a second time starts a new one."""
        address = Address.from_id(command.value("--ids")) or Address()
        name = command.value("--name") or address.name or command.value("--ids") or hole("name")
        group = command.value("--resource-group") or address.group
        self._budget.spend(len(self.apps))
        for app, own_job in reversed(self.apps):
            is_settled = not isinstance(name, Unknown) and not isinstance(group, Unknown)
            is_same = (app.name, app.is_job) == (name, command.is_job)
            is_in_group = group is None or app.group in (None, group)
            if is_same and is_in_group and (is_settled or own_job == job):
                earlier = app.creation if command.verb == "create" else None
                # Two names that are both computed may well differ.
                is_named = hole("value") not in name
                if earlier is None or (is_named and excludes(earlier.arms, command.arms)):
                    return app
                break
        app = App(name, group, command.is_job, ScriptOrigin(self._name, command.line))
        self.apps.append((app, job))
        return app


def _defining_lines(step: PipelineStep) -> Iterator[int]:
    """Yield the lines that seem to create an app or change its scale, from their text alone."""
    text = _PROSE.sub(lambda prose: "\n" * prose[0].count("\n"), step.text)
    for number, line in enumerate(text.split("\n"), step.line):
        if found := _DEFINING.search(line):
            before = line[: found.start()].lower()
            words = re.findall(r"[\w-]+", before)
            if not re.search(r"#|::|\brem\b|^\s*(//|\*)", before) and not any(
                map(PRINTING.fullmatch, words)
            ):
                yield number


def _found_file(written: str, script: str, suffixes: Collection[str]) -> str | None:
    """Return the file that a path means, from the script's folder or from one above it."""
    start, *rest = known_parts(written)
    if rest and (start or len(rest) > 1 or not rest[0].startswith(("/", "\\"))):
        return None
    relative = Path((rest[0].lstrip("/\\") if rest else start).replace("\\", "/"))
    if relative.is_absolute() or relative.suffix.lower() not in suffixes:
        return None
    candidates = (os.path.normpath(folder / relative) for folder in Path(script).parents)
    return next(filter(os.path.isfile, candidates), None)


def _scale_in(path: str) -> Json | None:
    try:
        document = next(iter(read_documents(path)), None)
        properties = dig(document, "properties") or document
        holder = dig(properties, "configuration", "eventTriggerConfig") or dig(
            properties, "template"
        )
        scale = dig(holder, "scale") or {}
        return canonical_scale(with_placeholders(scale)) if isinstance(scale, dict) else None
    except InputError:
        return None
