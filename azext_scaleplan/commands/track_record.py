"""Tells a result how far its recorded load, and the model on that load, can be trusted."""

from ..analysis.remarks import Remarks
from ..analysis.scenario import Scenario
from ..definition.arm import Json
from ..definition.errors import PlanError
from ..definition.findings import Finding
from ..definition.model import Definition
from ..definition.recorded import Note

_CHANGED = "This is the model of the settings before your changes, since those were measured."


def with_track_record(
    result: Json, measured: Definition, scenario: Scenario, changed: bool = False
) -> Json:
    """Adds `accuracy`. `measured` has the settings that the app ran with."""
    recorded, accuracy = scenario.load.recorded, None
    sentences, findings = [], []
    notes: list[Note] = []
    if recorded and recorded.incomplete:
        fix = "Choose a --history that Azure has all of, or give your own --load."
        findings.append(Finding("history-incomplete", recorded.incomplete, fix))
        sentences.append(recorded.incomplete)
    if recorded and recorded.measured:
        from ..analysis.backtest import backtest

        try:
            accuracy = backtest(measured, scenario, recorded)
            accuracy["notes"] += [_CHANGED] * changed
            notes.append(("The measured replicas ran with the settings compared here.", None))
        except PlanError as error:
            notes.append((f"The model's accuracy was not checked. {error}", "--measured"))
    if accuracy and accuracy["fit"] == "poor":
        findings.append(_poor_fit(accuracy))
        sentences.append("The model fits this app's past poorly, so treat this as a rough guide.")
    remarks = Remarks(sentences, findings, notes)
    return {**remarks.added_to(result, measured.resource), "accuracy": accuracy}


def _poor_fit(accuracy: Json) -> Finding:
    fix = "Check --processing-time, --concurrency and --startup-time against the real worker"
    if accuracy["betterRamp"] not in (None, accuracy["ramp"]):
        fix += f", and try --ramp {accuracy['betterRamp']}"
    return Finding("model-fit-poor", accuracy["summary"], f"{fix}.")
