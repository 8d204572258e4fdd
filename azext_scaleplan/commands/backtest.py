"""Tells how far a recorded load, and the model on that load, can be trusted."""

from typing import TYPE_CHECKING, NamedTuple

from ..analysis.scenario import Provenance, Scenario
from ..definition.assumptions import Assumption
from ..definition.errors import PlanError
from ..definition.findings import Finding
from ..definition.model import Definition
from ..results.accuracy import AccuracyResult, accuracy_result

if TYPE_CHECKING:
    from ..analysis.backtest import Backtest

_CHANGED = "This is the model of the settings before your changes, since those were measured."


class TrackRecord(NamedTuple):
    accuracy: AccuracyResult | None
    provenance: Provenance


def track_record(measured: Definition, scenario: Scenario, changed: bool = False) -> TrackRecord:
    """Compare the model with what really ran. `measured` has the settings that the app ran with."""
    recorded, test = scenario.load.recorded, None
    caveats, findings, assumptions = [], [], []
    if recorded and recorded.incomplete:
        fix = "Choose a --history that Azure has all of, or give your own --load."
        findings.append(Finding("history-incomplete", recorded.incomplete, fix))
        caveats.append(recorded.incomplete)
    if recorded and recorded.measured:
        from ..analysis.backtest import backtest

        try:
            test = backtest(measured, scenario, recorded)
            message = "The measured replicas ran with the settings compared here."
            assumptions.append(Assumption("measured-settings", message))
        except PlanError as error:
            message = f"The model's accuracy was not checked. {error}"
            assumptions.append(Assumption("accuracy-not-checked", message, "--measured"))
    if test and test.fit.is_poor:
        findings.append(_poor_fit(test))
        caveats.append("The model fits this app's past poorly, so treat this as a rough guide.")
    accuracy = accuracy_result(test, [_CHANGED] if changed else []) if test else None
    return TrackRecord(accuracy, Provenance(caveats, findings, assumptions))


def _poor_fit(test: "Backtest") -> Finding:
    fix = "Check --processing-time, --concurrency and --startup-time against the real worker"
    if test.better_ramp not in (None, test.ramp):
        fix += f", and try --ramp {test.better_ramp}"
    return Finding("model-fit-poor", test.fit.summary, f"{fix}.")
