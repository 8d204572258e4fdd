"""Tells how far a recorded load, and the model on that load, can be trusted."""

from typing import NamedTuple

from ..analysis.scenario import Provenance, Scenario
from ..definition.arm import Json
from ..definition.assumptions import Assumption
from ..definition.errors import PlanError
from ..definition.findings import Finding
from ..definition.model import Definition

_CHANGED = "This is the model of the settings before your changes, since those were measured."


class TrackRecord(NamedTuple):
    accuracy: Json | None
    provenance: Provenance


def track_record(measured: Definition, scenario: Scenario, changed: bool = False) -> TrackRecord:
    """Compare the model with what really ran. `measured` has the settings that the app ran with."""
    recorded, accuracy = scenario.load.recorded, None
    caveats, findings, assumptions = [], [], []
    if recorded and recorded.incomplete:
        fix = "Choose a --history that Azure has all of, or give your own --load."
        findings.append(Finding("history-incomplete", recorded.incomplete, fix))
        caveats.append(recorded.incomplete)
    if recorded and recorded.measured:
        from ..analysis.backtest import backtest

        try:
            accuracy = backtest(measured, scenario, recorded)
            if changed:
                accuracy["notes"].append(_CHANGED)
            message = "The measured replicas ran with the settings compared here."
            assumptions.append(Assumption("measured-settings", message))
        except PlanError as error:
            message = f"The model's accuracy was not checked. {error}"
            assumptions.append(Assumption("accuracy-not-checked", message, "--measured"))
    if accuracy and accuracy["fit"] == "poor":
        findings.append(_poor_fit(accuracy))
        caveats.append("The model fits this app's past poorly, so treat this as a rough guide.")
    return TrackRecord(accuracy, Provenance(caveats, findings, assumptions))


def _poor_fit(accuracy: Json) -> Finding:
    fix = "Check --processing-time, --concurrency and --startup-time against the real worker"
    if accuracy["betterRamp"] not in (None, accuracy["ramp"]):
        fix += f", and try --ramp {accuracy['betterRamp']}"
    return Finding("model-fit-poor", accuracy["summary"], f"{fix}.")
