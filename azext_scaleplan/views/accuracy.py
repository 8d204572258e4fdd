"""What was measured on a page: the worker, and the replicas against the model's."""

from collections.abc import Callable

from ..definition import prose
from ..results.accuracy import AccuracyResult
from ..results.worker import EstimateResult, WorkerResult
from .page import Page, cell


def add_worker(page: Page, worker: WorkerResult) -> None:
    """Say what Azure's metrics showed of the worker, if they showed anything."""
    numbers = (
        (worker["processingSeconds"], prose.duration, "each"),
        (worker["concurrency"], prose.number, "at once"),
        (worker["startupSeconds"], lambda seconds: prose.duration(round(seconds)), "to start"),
    )
    parts = [
        _with_range(estimate, shown, words)
        for estimate, shown, words in numbers
        if estimate and estimate["source"] in ("measured", "fitted") and estimate["low"] is not None
    ]
    if parts:
        page.say("Measured", f"{'; '.join(parts)}.")


def _with_range(estimate: EstimateResult, shown: Callable[[float], str], words: str) -> str:
    value, low, high = estimate["value"], estimate["low"] or 0, estimate["high"]
    if high is None:
        return f"{shown(value)} or more {words}"
    text = f"{shown(value)} {words}"
    return text if low == high else f"{text} ({shown(low)} to {shown(high)})"


def add_accuracy(page: Page, accuracy: AccuracyResult) -> None:
    page.gap()
    page.say("Accuracy", f"{accuracy['fit'].capitalize()}. {accuracy['summary']} {_ramp(accuracy)}")
    rows = [
        [
            parting["at"].replace("T", " ").removesuffix("Z"),
            prose.duration(parting["toSeconds"] - parting["fromSeconds"]),
            cell(parting["measured"]),
            cell(parting["predicted"]),
        ]
        for parting in accuracy["partings"]
    ]
    if rows:
        page.grid(
            "", [["they part at (UTC)", "for", "measured", "predicted"], *rows], "<>>>", headed=True
        )
    for note in accuracy["notes"]:
        page.say("", note)
    page.gap()


def _ramp(accuracy: AccuracyResult) -> str:
    if not (better := accuracy["betterRamp"]):
        return "Both ramps fit alike."
    least, most = sorted(
        fit["replicaSeconds"]["absoluteError"] for fit in accuracy["ramps"].values()
    )
    return f"--ramp {better} fits better: off by {least:,} replica-seconds in all, not {most:,}."
