"""The commands. Each parses its flags, calls its command and returns the result."""

from collections.abc import Callable
from typing import Any

from ..definition import prose
from ..definition.changes import changed
from ..definition.environment import Environment
from ..definition.errors import UsageError
from ..definition.reader import read_definition
from ..results.common import Answer
from . import inputs
from .flags import Options
from .live_flags import refuse_live_clashes
from .output import deliver, errors_as_exits, require_outputs, write_outputs
from .progress import progress_shown
from .selection import Selected, select


def explain_scale(cmd: Any, resource_group_name: str | None = None, **raw: Any) -> Any:
    return _run(cmd, "explain", resource_group_name, raw, _explain)


def what_if_scale(cmd: Any, resource_group_name: str | None = None, **raw: Any) -> Any:
    return _run(cmd, "what_if", resource_group_name, raw, _what_if)


def propose_scale(cmd: Any, resource_group_name: str | None = None, **raw: Any) -> Any:
    from .propose import proposal

    return _run(cmd, "propose", resource_group_name, raw, proposal)


def _run(
    cmd: Any,
    command: str,
    group: str | None,
    raw: dict[str, Any],
    answer: Callable[[Selected, Options, list[Options]], Answer[Any]],
) -> Any:
    with errors_as_exits(), progress_shown():
        options = Options.parsed(raw)
        if (
            len(piped := [flag for flag, path in inputs.files_of(options).items() if path == "-"])
            > 1
        ):
            raise UsageError(f"Only one of {prose.listing(piped)} can be standard input.")
        loads = [options]
        if options.scenario:
            from .scenario_file import with_scenario

            options, loads = with_scenario(options.scenario, options)
        for load in loads:
            refuse_live_clashes(load, command)
        require_outputs(options, loads)
        selection = select(cmd.cli_ctx, group, options)
        if any(load.openai_deployment for load in loads):
            from .deployment import with_deployments

            loads = with_deployments(cmd.cli_ctx, loads)
        if len(selection) * len(loads) > 1 and options.save_load:
            raise UsageError("--save-load holds one load of one app. Give one of each.")
        if len(selection) > 1 and options.body_file:
            raise UsageError("--body-file holds the change to one app. Give one ID.")
        if len(selection) * len(loads) > 1 and set(piped) - {"--file", "--scenario"}:
            raise UsageError(f"{piped[0]} is read for each app and load. Give it a file, not -.")
        answers = [answer(selected, options, loads) for selected in selection]
        write_outputs(command, options, loads, answers)
    return deliver(cmd.cli_ctx, command, options, answers)


def _profile(selected: Selected) -> Environment:
    if not selected.arm:
        return Environment()
    from ..live.environment import fetch_profile

    return fetch_profile(selected.arm.optional, selected.resource)


def _explain(selected: Selected, options: Options, _loads: list[Options]) -> Answer[Any]:
    from ..commands.explain import ExplainRequest, explain
    from .scenarios import pricing_of

    definition = changed(read_definition(selected.resource), inputs.changes_of(options))
    partitions, diagnosis = options.partitions, None
    if options.live:
        from .live import diagnosis_of

        diagnosis = diagnosis_of(options, definition, selected)
        environment = diagnosis.case.observation.environment
        if diagnosis.main.state.definition is definition:
            partitions = diagnosis.main.state.partitions
    else:
        environment = _profile(selected)
    pricing = pricing_of(options, definition, environment)
    return explain(
        ExplainRequest(definition, inputs.start_of(options), partitions, pricing, diagnosis)
    )


def _what_if(selected: Selected, options: Options, loads: list[Options]) -> Answer[Any]:
    from ..commands.what_if import WhatIfRequest, what_if
    from .scenarios import scenario_of

    current, changes = read_definition(selected.resource), inputs.changes_of(options)
    definition, environment = changed(current, changes), _profile(selected)
    scenarios = [scenario_of(load, definition, environment, selected) for load in loads]
    if not changes:
        return what_if(WhatIfRequest(definition, scenarios))
    delivery = inputs.delivery_of(options, scenarios[0])
    return what_if(
        WhatIfRequest(definition, scenarios, current, delivery, selected.as_it_ran(current))
    )
