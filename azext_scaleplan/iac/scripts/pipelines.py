"""Finds the scripts in the steps of GitHub Actions and Azure Pipelines, with their variables."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...definition.arm import Json, dig
from ...definition.unknown import Unknown, hole, marked
from ...files.source import Source
from .flow import BranchArm

_SCRIPT_KEYS = {
    *("run", "script", "bash", "pwsh", "powershell", "inlinescript", "inline", "command"),
    *("commands", "cmd", "cmds", "shell", "before_script", "after_script"),
}
# The pipeline fills these in before a shell sees them.
_REFERENCE = re.compile(
    r"\$\{\{\s*(?:env|variables)\.([\w.-]+)\s*\}\}|\$\(([\w.-]+)\)|\$\{\{\s*([\w.-]+)\s*\}\}"
)
_SET_BY_STEP = re.compile(r"\b(\w+)=.{0,200}GITHUB_ENV|setvariable\s+variable=([\w.]+)")
_LONGEST_FILLED = 2000


class PipelineStep(NamedTuple):
    text: str
    line: int
    variables: Mapping[str, str] = {}
    # The shell that it names, or else the empty string.
    shell: str = ""
    # A step with a condition is a branch.
    arms: tuple[BranchArm, ...] = ()
    # The line of its job. Jobs often deploy different apps through the same variables.
    job: int = 0


def steps_in(source: Source) -> Iterator[PipelineStep]:
    changed = {name: hole(name) for pair in _SET_BY_STEP.findall(source.text) for name in pair}

    def walk(node: Any, around: PipelineStep) -> Iterator[PipelineStep]:
        if isinstance(node, list):
            for item in node:
                yield from walk(item, around)
        elif isinstance(node, dict):
            step = _within(source, node, around, changed)
            for key, value in node.items():
                is_lines = isinstance(value, list) and all(isinstance(item, str) for item in value)
                if key.lower() in _SCRIPT_KEYS and (is_lines or isinstance(value, str)):
                    text = filled("\n".join(value) if is_lines else value, step.variables)
                    shell = key if key in ("bash", "pwsh", "powershell") else step.shell
                    yield step._replace(text=text, line=_line_of(source, node, key), shell=shell)
                else:
                    yield from walk(value, step)

    return walk(source.documents, PipelineStep("", 1))


def filled(text: str, variables: Mapping[str, str]) -> str:
    """Return a text with the known variables of a pipeline or a makefile put in."""

    def value(reference: re.Match[str]) -> str:
        known = variables.get(reference[1] or reference[2] or "")
        if known is not None and "\n" not in known and len(known) < _LONGEST_FILLED:
            if not isinstance(known, Unknown):
                return known
        name = reference[1] or reference[2] or reference[3]
        # No script sets a variable of this name, so it is unknown and yet told from others.
        return "${" + re.sub(r"\W", "_", name) + "_}"

    return _REFERENCE.sub(value, text)


def _within(
    source: Source, node: Json, around: PipelineStep, changed: Mapping[str, str]
) -> PipelineStep:
    """Return what the steps within an object inherit from it."""
    variables = dict(around.variables)
    for name, value in (*_declared(dig(node, "variables")), *_declared(dig(node, "env"))):
        text = str(value).lower() if isinstance(value, bool) else str(value)
        text = filled(text, variables)
        variables[name] = marked(text) if isinstance(value, str | int | float) else hole(name)
    shell = dig(node, "shell") or dig(node, "scriptType") or dig(node, "defaults", "run", "shell")
    step = around._replace(variables={**variables, **changed}, shell=str(shell or around.shell))
    if "steps" in node:
        return step._replace(job=source.excerpt(node).first_line)
    if "if" in node or "condition" in node:
        return step._replace(arms=(*step.arms, BranchArm((source.excerpt(node).first_line, 0))))
    return step


def _declared(variables: Any) -> list[tuple[str, Any]]:
    """Return the names and values of variables. Those under a template's condition are unknown."""
    if isinstance(variables, list):
        named = [(dig(item, "name"), dig(item, "value"), item) for item in variables]
        return [
            pair
            for name, value, item in named
            for pair in ([(str(name), value)] if name else _declared(item))
        ]
    pairs: list[tuple[str, Any]] = []
    for name, value in variables.items() if isinstance(variables, dict) else ():
        if isinstance(value, dict | list):
            pairs += [(inner, None) for inner, _ in _declared(value)]
        else:
            pairs.append((name, value))
    return pairs


def _line_of(source: Source, node: Json, key: str) -> int:
    """Return the line at which the value of a key starts."""
    excerpt = source.excerpt(node)
    pattern = rf"^[ \t-]*{key}[ \t]*:[ \t]*(?:[|>].*\n|\n)?"
    found = re.search(pattern, excerpt.text, re.MULTILINE)
    return excerpt.first_line + excerpt.text.count("\n", 0, found.end() if found else 0)
