"""The commands. Each parses its flags, calls planning and returns the result."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..definition.arm import Json
from ..definition.changes import changed
from ..definition.environment import Surroundings
from ..definition.errors import UsageError
from ..definition.model import Definition
from ..definition.reader import read_definition
from . import inputs
from .flags import parsed
from .inputs import Flags
from .output import deliver, errors_as_exits
from .selection import Selected, select

if TYPE_CHECKING:
    from ..planning.apply import Application


def explain_scale(cmd: Any, resource_group_name: str | None = None, **raw: Any) -> Any:
    return _run(cmd, "explain", resource_group_name, raw, _explain)


def what_if_scale(cmd: Any, resource_group_name: str | None = None, **raw: Any) -> Any:
    return _run(cmd, "what_if", resource_group_name, raw, _what_if)


def propose_scale(cmd: Any, resource_group_name: str | None = None, **raw: Any) -> Any:
    return _run(cmd, "propose", resource_group_name, raw, _propose)


def _run(
    cmd: Any, command: str, group: str | None, raw: Flags, answer: Callable[[Selected, Flags], Json]
) -> Any:
    with errors_as_exits():
        flags = parsed(raw)
        if flags.get("file") == flags.get("readings") == "-":
            raise UsageError("Only one of --file and --readings can be standard input.")
        selection = select(cmd.cli_ctx, group, flags)
        if len(selection) > 1 and "body_file" in flags:
            raise UsageError("--body-file holds the change to one app. Give one ID.")
        results = [answer(selected, flags) for selected in selection]
    return deliver(cmd.cli_ctx, command, flags, results)


def _explain(selected: Selected, flags: Flags) -> Json:
    from ..planning.explain import explain

    definition = changed(read_definition(selected.resource), inputs.changes_of(flags))
    return explain(definition, inputs.start_of(flags), flags.get("partitions"))


def _what_if(selected: Selected, flags: Flags) -> Json:
    from ..planning.what_if import Question, what_if

    current, changes = read_definition(selected.resource), inputs.changes_of(flags)
    definition = changed(current, changes)
    question = Question(
        inputs.load_of(flags),
        inputs.worker_of(flags),
        inputs.quotas_of(flags),
        inputs.start_of(flags),
        changes.rule_name,
    )
    if "readings" in flags:
        from ..files.readings import read_readings

        definition.require_sound()
        question = replace(question, series=read_readings(flags["readings"], definition))
    result = what_if(definition, question)
    return {**result, "apply": _apply(current, definition, flags) if changes else None}


def _propose(selected: Selected, flags: Flags) -> Json:
    from ..planning.apply import not_applicable
    from ..planning.propose import Brief, propose

    resource, surroundings = selected.resource, Surroundings()
    if selected.arm:
        from ..live.surroundings import fetch_surroundings

        resource, surroundings = fetch_surroundings(
            selected.arm, resource, "core_quota" not in flags
        )
    brief = Brief(
        inputs.load_of(flags),
        inputs.worker_of(flags),
        inputs.goals_of(flags),
        inputs.quotas_of(flags),
        inputs.changes_of(flags),
        "allow_lower_min" in flags,
    )
    current = read_definition(resource)
    pinned = changed(current, brief.pins)
    result, proposed = propose(
        pinned if selected.from_scratch else current, pinned, brief, surroundings
    )
    if not result["feasible"]:
        return {
            **result,
            "apply": not_applicable("Infeasible: there is nothing safe to apply.").result,
        }
    return {**result, "apply": _apply(current, proposed, flags)}


def _apply(before: Definition, after: Definition, flags: Flags) -> Json:
    from ..planning.apply import Delivery, application

    way = application(before, after, Delivery(inputs.shell_of(flags), flags.get("body_file")))
    if way.files:
        _write_bodies(way, flags)
    return way.result


def _write_bodies(way: "Application", flags: Flags) -> None:
    from ..files.output import write_private

    sources = {
        Path(flags[name]).expanduser().resolve() for name in ("file", "readings") if name in flags
    }
    for path in way.files:
        if path == "-" or Path(path).expanduser().resolve() in sources:
            raise UsageError(f"--body-file cannot write {path}. Name a new file.")
    for path, text in way.files.items():
        write_private(path, text)
