"""Predicted against measured replicas on a page."""

from ..definition import prose
from ..definition.arm import Json
from .page import Page, cell


def add_accuracy(page: Page, accuracy: Json) -> None:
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


def _ramp(accuracy: Json) -> str:
    if not (better := accuracy["betterRamp"]):
        return "Both ramps fit alike."
    least, most = sorted(
        fit["replicaSeconds"]["absoluteError"] for fit in accuracy["ramps"].values()
    )
    return f"--ramp {better} fits better: off by {least:,} replica-seconds in all, not {most:,}."
