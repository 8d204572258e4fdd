"""The commands. Each parses its flags, calls its command and returns the result."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..definition import prose
from ..definition.changes import changed
from ..definition.errors import UsageError
from ..definition.model import UnsoundError
from ..definition.reader import read_definition
from ..results.broken import broken_answer
from ..results.common import EXIT_MISSED, Answer
from . import inputs
from .emitting import emitted, require_files
from .flags import Options
from .live_flags import refuse_live_clashes
from .output import deliver, errors_as_exits, require_outputs, write_outputs
from .progress import progress_shown
from .quotas import shared_quotas, with_limits
from .scenario_file import AppScenario, read_scenario
from .selection import Selected, select

if TYPE_CHECKING:
    from ..commands.what_if import WhatIfRequest


def explain_scale(cmd: Any, resource_group_name: str | None = None, **raw: Any) -> Any:
    return _run(cmd, "explain", resource_group_name, raw, _explain_each)


def what_if_scale(cmd: Any, resource_group_name: str | None = None, **raw: Any) -> Any:
    return _run(cmd, "what_if", resource_group_name, raw, _what_if_each)


def propose_scale(cmd: Any, resource_group_name: str | None = None, **raw: Any) -> Any:
    return _run(cmd, "propose", resource_group_name, raw, _propose_each)


def _run(
    cmd: Any,
    command: str,
    group: str | None,
    raw: dict[str, Any],
    answer_each: Callable[[list[Selected], AppScenario], Sequence[Answer[Any]]],
) -> Any:
    with errors_as_exits(), progress_shown():
        scenario = _scenario(Options.parsed(raw))
        options, loads = scenario.options, scenario.loads
        for load in loads:
            refuse_live_clashes(load, command)
        require_outputs(options, loads)
        require_files(options)
        selection = select(cmd.cli_ctx, group, options)
        _refuse_single_uses(options, apps=len(selection), loads=len(loads))
        try:
            answers = answer_each(selection, *with_limits(cmd.cli_ctx, [scenario]))
        except UnsoundError as error:
            answers = _failed_gate(error, scenario, apps=len(selection))
        answers = [emitted(cmd.cli_ctx, options, item) for item in answers]
        write_outputs(command, options, loads, answers)
    return deliver(cmd.cli_ctx, command, options, answers)


def _failed_gate(error: UnsoundError, scenario: AppScenario, apps: int) -> Sequence[Answer[Any]]:
    """A definition that cannot run misses any target. One that is only unknown stays an error."""
    if not (scenario.is_gated and error.cause and error.cause[1].stops):
        raise error
    if apps > 1:
        error.exit_code = EXIT_MISSED
        raise error
    return [broken_answer(*error.cause)]


def _piped(options: Options) -> list[str]:
    return [flag for flag, path in inputs.files_of(options).items() if path == "-"]


def _scenario(options: Options) -> AppScenario:
    if len(piped := _piped(options)) > 1:
        raise UsageError(f"Only one of {prose.listing(piped)} can be standard input.")
    scenario = read_scenario(options)
    if scenario.apps:
        raise UsageError(f"{options.scenario} describes several apps. Give it to `review`.")
    return scenario.default


def _refuse_single_uses(options: Options, apps: int, loads: int) -> None:
    if apps * loads > 1 and options.save_load:
        raise UsageError("--save-load holds one load of one app. Give one of each.")
    if apps > 1 and options.body_file:
        raise UsageError("--body-file holds the change to one app. Give one ID.")
    for flag in _piped(options) if apps * loads > 1 else ():
        if flag not in (Options.file.option, Options.scenario.option):
            raise UsageError(f"{flag} is read for each app and load. Give it a file, not -.")


def _explain_each(selection: list[Selected], scenario: AppScenario) -> Sequence[Answer[Any]]:
    return [_explain(selected, scenario.options) for selected in selection]


def _what_if_each(selection: list[Selected], scenario: AppScenario) -> Sequence[Answer[Any]]:
    from ..commands.what_if import what_if

    requests = [_what_if_request(it, scenario.options, scenario.loads) for it in selection]
    if len(requests) > 1:
        from ..commands.joint_use import with_shares

        requests = with_shares(requests)
    return [what_if(request) for request in requests]


def _propose_each(selection: list[Selected], scenario: AppScenario) -> Sequence[Answer[Any]]:
    from ..commands.propose import propose
    from .propose import request_of

    requests = [request_of(selected, scenario.options, scenario.loads) for selected in selection]
    if len(requests) == 1:
        return [propose(*requests)]
    from ..commands.estate_plan import propose_each

    return propose_each(requests, shared_quotas(requests, [scenario] * len(requests)))


def _explain(selected: Selected, options: Options) -> Answer[Any]:
    from ..commands.explain import ExplainRequest, explain
    from .scenarios import pricing_of, profile_of

    definition = changed(read_definition(selected.resource), inputs.changes_of(options))
    partitions, diagnosis = options.partitions, None
    if options.live:
        from .live import diagnosis_of

        diagnosis = diagnosis_of(options, definition, selected)
        environment = diagnosis.case.observation.environment
        if diagnosis.main.state.definition is definition:
            partitions = diagnosis.main.state.partitions
    else:
        environment = profile_of(selected)
    pricing = pricing_of(options, definition, environment)
    return explain(
        ExplainRequest(definition, inputs.start_of(options), partitions, pricing, diagnosis)
    )


def _what_if_request(selected: Selected, options: Options, loads: list[Options]) -> "WhatIfRequest":
    from ..commands.what_if import WhatIfRequest
    from .scenarios import profile_of, scenario_of

    current, changes = read_definition(selected.resource), inputs.changes_of(options)
    definition, environment = changed(current, changes), profile_of(selected)
    scenarios = [scenario_of(load, definition, environment, selected) for load in loads]
    if not changes:
        return WhatIfRequest(definition, scenarios)
    delivery = inputs.delivery_of(options, scenarios[0])
    return WhatIfRequest(definition, scenarios, current, delivery, selected.as_it_ran(current))
