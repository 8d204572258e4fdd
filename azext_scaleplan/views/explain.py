"""The page of `explain`."""

from ..definition import prose
from ..results.explain import ExplainResult, StandingCost
from ..results.ladder import Rung
from .costs import total_text
from .page import MARGIN, WIDTH, Page, cell, rule_name, unit_of


def explain_page(result: ExplainResult) -> Page:
    if result["live"]:
        from .live import live_page

        return live_page(result)
    page, words, definition = Page(result["summary"]), result["behavior"], result["definition"]
    unit = unit_of(result)
    page.say("Limits", words["limits"])
    for rule, text in zip(definition["rules"], words["rules"], strict=True):
        page.say("Rule", f"{rule_name(rule['name'])} ({rule['type']}): {text}")
        rungs = [rung for rung in result["ladder"] if rung["rule"] == rule["name"]]
        if len(rungs) > 1 and rule["type"] != "cron" and not rule["perReplica"]:
            page.grid(
                "",
                _ladder_rows(rungs, rule["unit"], unit),
                "<" + ">" * len(_shown(rungs, rule["unit"], unit)),
            )
    for label, sentence in (
        ("Starts" if unit == "executions" else "Wakes", words["wakes"]),
        ("Grows", _growth(result, unit)),
        ("Shrinks", words["shrinks"] if len(result["ramp"]) != 1 else None),
        ("Stops", words["stops"]),
    ):
        if sentence:
            page.say(label, sentence)
    page.say("Cost", _cost(result["cost"]))
    page.findings(result)
    page.assumptions(result["assumptions"])
    return page


def _cost(cost: StandingCost) -> str:
    parts = [
        f"{total_text(bill, cost['currency'])} {state}"
        for bill, state in (
            (cost["atFloor"], "with no load"),
            (cost["atMaximum"], "at the maximum"),
        )
        if bill and bill["total"] is not None
    ]
    return f"A month costs {prose.listing(parts)}." if parts else "Not known."


def _span(rung: Rung) -> str:
    bottom, top = rung["from"], rung["to"]
    if top is None:
        return f"{cell(bottom)}+" if bottom == int(bottom) else f">{cell(bottom - 0.001)}"
    if bottom != int(bottom):
        return f"to {cell(top)}"
    return cell(top) if bottom == top else f"{cell(bottom)}-{cell(top)}"


def _shown(rungs: list[Rung], *headings: str) -> list[tuple[str, str]]:
    """Return the first rungs and the last, as many as fit on a line."""
    columns = [(_span(rung), cell(rung["replicas"])) for rung in (*rungs[:-1][:8], rungs[-1])]
    room = WIDTH - MARGIN - max(map(len, headings)) - len("  ...")
    while len(columns) > 2 and sum(max(map(len, column)) + 2 for column in columns) > room:
        del columns[-2]
    if len(columns) < len(rungs):
        columns.insert(-1, ("...", "..."))
    return columns


def _ladder_rows(rungs: list[Rung], *headings: str) -> list[list[str]]:
    return [list(row) for row in zip(headings, *_shown(rungs, *headings), strict=True)]


def _growth(result: ExplainResult, unit: str) -> str | None:
    ramp, times = result["ramp"], result["timeToMaxSeconds"]
    if len(ramp) < 2:
        return None
    counts = [cell(step["replicas"]) for step in ramp]
    steps = " -> ".join(counts if len(counts) <= 12 else [*counts[:8], "...", counts[-1]])
    if times["best"] is None or times["worst"] is None:
        return f"{steps}, which is all that its rules can ask for."
    best, worst = prose.duration(times["best"]), prose.duration(times["worst"])
    if not times["worst"]:
        return f"{steps}, as soon as a replica has started."
    span = worst if best == worst else f"{best} to {worst}" if times["best"] else f"up to {worst}"
    if unit == "executions":
        return f"{steps} in one step, which takes {span}."
    text = f"{steps} in {span}"
    if times["oneStepPerPoll"] and times["oneStepPerPoll"] != times["worst"]:
        text += f" ({prose.duration(times['oneStepPerPoll'])} by Microsoft's docs)"
    return f"{text}, plus the time a replica needs to start."
