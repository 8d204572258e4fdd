"""The figures of a simulated load on a page."""

from ..definition import prose
from ..results.accuracy import AccuracyResult
from ..results.what_if import SimulatedLoad
from .accuracy import add_accuracy
from .costs import add_bill, money
from .page import Figures, Page, Rank
from .pictures import measured_chart, work_charts


def losses_of(result: SimulatedLoad) -> dict[str, int]:
    """Return the count of each thing that can go wrong with a message, by its name on a page."""
    return {
        "stranded": result["strandedMessages"],
        "lost": result["deadLetteredMessages"],
        "timed out": result["timedOutRequests"],
        "interrupted": result["interruptedMessages"],
        "calls throttled": result["throttledCalls"],
    }


def add_load(page: Page, result: SimulatedLoad) -> None:
    name, description = result["load"]["name"], result["load"]["description"]
    page.say("Load", f"{name}: {description}" if name else description)


def add_verdicts(page: Page, result: SimulatedLoad, problem_label: str = "Problem") -> None:
    """Add the targets and the problems, but for those that the page's summary holds."""
    for target in result["targets"]:
        if target["message"] not in page.summary:
            with page.at(Rank.DETAIL if target["met"] else Rank.RISK):
                page.say("Met" if target["met"] else "Missed", target["message"])
    for problem in result["problems"]:
        if problem["message"] not in page.summary:
            with page.at(Rank.RISK):
                page.say(problem_label, problem["message"])


def add_work(page: Page, result: SimulatedLoad, unit: str) -> None:
    with page.at(Rank.CAVEAT):
        add_load(page, result)
    add_verdicts(page, result)
    page.add(Figures({"": _main_figures(result, unit)}))
    with page.at(Rank.CHART):
        page.add(work_charts({"": result}, unit))
    with page.at(Rank.HELPFUL):
        waits = result["waitSeconds"]
        page.say(
            "Waits",
            f"p50 {wait(waits['p50'])}, p95 {wait(waits['p95'])}, p99 {wait(waits['p99'])}, "
            f"max {wait(waits['max'])}.",
        )
        if (worst := result["worstFiveMinutes"]) and worst["waitSeconds"] != 0:
            late = f", and {worst['lateMessages']:,} late" if worst["lateMessages"] else ""
            with page.at(Rank.DETAIL):
                page.say(
                    "",
                    f"The worst five minutes, from {prose.duration(worst['fromSeconds'])}: "
                    f"p{prose.number(worst['percentile'])} {wait(worst['waitSeconds'])} for "
                    f"{prose.counted(worst['messages'], 'arrivals')}{late}.",
                )
        page.say("Work", _counts(result))


def _main_figures(result: SimulatedLoad, unit: str) -> dict[str, str]:
    waits, (period, total) = result["waitSeconds"], bill_of(result)
    return {
        "arrivals": prose.number(result["messages"]),
        f"peak {unit}": prose.number(result["peakReplicas"]),
        "p95 wait": wait(waits["p95"]),
        "longest wait": wait(waits["max"]),
        f"cost of {period}": money(total, result["cost"]["currency"]),
    }


def bill_of(result: SimulatedLoad) -> tuple[str, float | None]:
    """Return what the main cost is for, and its amount."""
    cost = result["cost"]
    return (
        ("a month", cost["monthly"]["total"])
        if cost["monthly"]
        else ("the run", cost["run"]["total"])
    )


def add_measured(page: Page, accuracy: AccuracyResult | None, unit: str) -> None:
    if accuracy:
        page.part("The model against what was measured")
        add_accuracy(page, accuracy)
        page.add(measured_chart(accuracy, unit))


def add_cost(page: Page, result: SimulatedLoad) -> None:
    cost = result["cost"]
    run = f"This run of {prose.duration(result['endSeconds'])}"
    add_bill(page, "Cost", run, cost["run"], cost["currency"])
    if cost["monthly"]:
        add_bill(page, "", "A month", cost["monthly"], cost["currency"])


def wait(seconds: float | None) -> str:
    return "never" if seconds is None else prose.duration(seconds)


def _counts(result: SimulatedLoad) -> str:
    parts = [f"{result['completedMessages']:,} of {result['messages']:,} done"]
    parts += [f"{count:,} {words}" for words, count in losses_of(result).items() if count]
    starts = prose.counted(result["coldStarts"], "cold starts")
    return f"{', '.join(parts)}; {starts}; {round(result['replicaSeconds']):,} replica-seconds."
