"""Reads from Azure what --live and --history ask for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..definition.errors import UsageError
from ..definition.model import Definition
from ..definition.observed import Observation
from ..definition.places import Namespaces
from ..definition.recorded import Recorded
from ..definition.resource import Resource
from ..diagnosis.diagnosis import Diagnosis
from ..live.client import Arm
from ..live.observation import observe, present_moment
from ..simulation import progress
from . import inputs
from .flags import Options
from .selection import Selected

if TYPE_CHECKING:
    from ..commands.check import Subject
    from ..live.inventory import Estate


def diagnosis_of(options: Options, definition: Definition, selected: Selected | None) -> Diagnosis:
    selected, arm = _running(selected, "--live")
    progress.announce("Reading from Azure")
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
    from ..analysis.routing import rule_for
    from ..live.history import fetch_history
    from ..loads.hints import Hints
    from ..loads.monitor.arrivals import read_metrics_reply
    from ..loads.monitor.saved_load import SOURCE, require_replaceable, save_load

    selected, arm = _running(selected, "--history")
    assert options.history
    try:
        rule = rule_for(definition, "--load", options.scale_rule_name)
    except UsageError as error:
        raise UsageError(str(error).replace("--load", "--history", 1)) from None
    if options.save_load:
        require_replaceable(options.save_load)
    progress.announce("Reading Azure Monitor")
    document = fetch_history(
        arm,
        selected.resource,
        definition,
        rule,
        _namespaces(options, definition, selected),
        (selected.remembered("now", present_moment), options.history),
        options.load_gaps,
    )
    # Through the reader of --load, so that a saved load gives the same result.
    hints = Hints(
        processing_time=options.processing_time, processing_column=options.processing_column
    )
    recorded = read_metrics_reply(document, SOURCE, hints)
    if options.save_load:
        save_load(options.save_load, document)
    return recorded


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
