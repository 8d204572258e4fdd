"""The figures of a simulated load on a page."""

from ..definition import prose
from ..definition.arm import Json
from .costs import add_bill
from .page import Page


def add_work(page: Page, result: Json, said: str) -> None:
    """What `said` holds already is not said again."""
    load, cost = result["load"], result["cost"]
    page.say("Load", f"{load['name']}: " * bool(load["name"]) + load["description"])
    for target in result["targets"]:
        if target["message"] not in said:
            page.say("Met" if target["met"] else "Missed", target["message"])
    for problem in result["problems"]:
        if problem["message"] not in said:
            page.say("Problem", problem["message"])
    waits = result["waitSeconds"]
    page.say("Waits", ", ".join(f"{key} {wait(seconds)}" for key, seconds in waits.items()) + ".")
    if (worst := result["worstFiveMinutes"]) and worst["waitSeconds"] != 0:
        late = f", and {worst['lateMessages'] or 0:,} late" * bool(worst["lateMessages"])
        page.say(
            "",
            f"The worst five minutes, from {prose.duration(worst['fromSeconds'])}: "
            f"p{prose.number(worst['percentile'])} {wait(worst['waitSeconds'])} for "
            f"{prose.counted(worst['messages'], 'arrivals')}{late}.",
        )
    page.say("Work", _counts(result))
    page.gap()
    run = f"This run of {prose.duration(result['endSeconds'])}"
    add_bill(page, "Cost", run, cost["run"], cost["currency"])
    if cost["monthly"]:
        add_bill(page, "", "A month", cost["monthly"], cost["currency"])


def wait(seconds: float | None) -> str:
    return "never" if seconds is None else prose.duration(seconds)


def _counts(result: Json) -> str:
    parts = [f"{result['completedMessages']:,} of {result['messages']:,} done"]
    for key, words in (
        ("strandedMessages", "stranded"),
        ("deadLetteredMessages", "lost"),
        ("timedOutRequests", "timed out"),
        ("interruptedMessages", "interrupted"),
        ("throttledCalls", "calls throttled"),
    ):
        if result[key]:
            parts.append(f"{result[key]:,} {words}")
    starts = prose.counted(result["coldStarts"], "cold starts")
    return f"{', '.join(parts)}; {starts}; {round(result['replicaSeconds']):,} replica-seconds."
