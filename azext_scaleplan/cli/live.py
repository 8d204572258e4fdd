"""Reads from Azure what --live and --history ask for."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from ..definition.errors import UsageError
from ..definition.model import Definition
from ..definition.observed import Observation
from ..definition.places import Namespaces
from ..definition.recorded import Recorded
from ..definition.resource import Resource
from ..diagnosis.diagnosis import Diagnosis
from ..live.client import READING, Arm
from ..live.metrics import Span
from ..live.observation import observe, present_moment
from ..simulation import progress
from . import inputs
from .flags import Options
from .flags.live import DEFAULT_HISTORY_SECONDS
from .selection import Selected

if TYPE_CHECKING:
    from ..commands.check import Subject
    from ..live.inventory import Estate


def diagnosis_of(options: Options, definition: Definition, selected: Selected | None) -> Diagnosis:
    selected, arm = _running(selected, "--live")
    progress.announce(READING)
    now = selected.remembered("now", present_moment)
    return _diagnosis(
        observe(arm, definition, _namespaces(options, definition, selected), now), options
    )


def diagnosed_subjects(
    estate: "Estate", resources: Sequence[Resource], options: Options
) -> "list[Subject]":
    from ..commands.check import Subject
    from ..definition.reader import read_definition

    namespaces = Namespaces(options.namespace, shared=len(resources) > 1)
    if len(resources) == 1 and not resources[0].other_trigger:
        namespaces.require_used(read_definition(resources[0]))
    observations = estate.observations(resources, namespaces)
    return [
        Subject(resource, seen.environment, diagnosis=_diagnosis(seen, options))
        if seen
        else Subject(resource)
        for resource, seen in zip(resources, observations, strict=True)
    ]


def history_of(options: Options, definition: Definition, selected: Selected | None) -> Recorded:
    """Read the time that --history gives, or else the last week."""
    from ..analysis.routing import rule_for
    from ..files.output import SAVED_LOAD, require_writable
    from ..live.history import HistoryRequest, fetch_history
    from ..loads.monitor.saved_load import save_load
    from .load_file import hints_of

    selected, arm = _running(selected, "--history")
    subject = "--history" if options.history else "The app's history"
    rule = rule_for(definition, "--load", options.scale_rule_name, subject)
    if options.save_load:
        used = [path for flag, path in inputs.files_of(options).items() if flag != SAVED_LOAD.flag]
        require_writable(SAVED_LOAD, options.save_load, used)
    progress.announce(READING)
    request = HistoryRequest(
        resource=selected.resource,
        definition=definition,
        rule=rule,
        span=history_span(options, selected),
        namespaces=_namespaces(options, definition, selected),
        gaps=options.load_gaps,
        deployment=options.openai_deployment,
    )
    # The loads of a scenario may ask for the same history.
    key = repr((rule.key, request.span, request.namespaces, request.gaps, request.deployment))
    history = selected.remembered(key, partial(fetch_history, arm, request))
    if options.save_load:
        save_load(options.save_load, history)
    return history.recorded(hints_of(options))


def history_span(options: Options, selected: Selected) -> Span:
    now = selected.remembered("now", present_moment)
    return Span.before(now, options.history or DEFAULT_HISTORY_SECONDS)


def _running(selected: Selected | None, option: str) -> tuple[Selected, Arm]:
    if selected is None or selected.arm is None:
        raise UsageError(f"{option} reads a running app. Name one with -n and -g, or --ids.")
    return selected, selected.arm.optional


def _namespaces(options: Options, definition: Definition, selected: Selected) -> Namespaces:
    namespaces = Namespaces(options.namespace, shared=selected.one_of_several)
    if not namespaces.shared:
        namespaces.require_used(definition)
    return namespaces


def _diagnosis(observation: Observation, options: Options) -> Diagnosis:
    shell, seconds = inputs.shell_of(options), options.processing_time
    return Diagnosis.of(observation, shell, seconds, options.partitions)
