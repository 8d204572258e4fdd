"""The figures of a simulated load on a page."""

from ..definition import prose
from ..results.accuracy import AccuracyResult
from ..results.what_if import LoadResult, SimulatedLoad, is_simulated
from ..results.work import HeldConnections
from ..simulation.cost import NOTABLY_MORE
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
    with page.at(Rank.RISK):
        problems = []
        for problem in result["problems"]:
            fix = problem["fix"] or ""
            if problem["message"].removesuffix(fix).rstrip() not in page.summary:
                problems.append(problem["message"])
            elif fix:
                page.say("Fix", fix)
        for target in result["targets"]:
            if target["message"] not in page.summary and target["message"] not in problems:
                with page.at(Rank.DETAIL if target["met"] else Rank.RISK):
                    page.say("Met" if target["met"] else "Missed", target["message"])
        for message in problems:
            page.say(problem_label, message)


def add_work(page: Page, result: SimulatedLoad, unit: str) -> None:
    # The figures of a run that started nothing only repeat the summary.
    is_empty = result["strandedMessages"] == result["messages"]
    with page.at(Rank.DETAIL if is_empty and result["passed"] is False else Rank.ESSENTIAL):
        add_verdicts(page, result)
    with page.at(Rank.CAVEAT):
        add_load(page, result)
    page.add(Figures({"": _main_figures(result, unit)}))
    with page.at(Rank.DETAIL if is_empty else Rank.ESSENTIAL):
        _add_figures(page, result, unit)


def _add_figures(page: Page, result: SimulatedLoad, unit: str) -> None:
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
        period, total = bill_of(result)
        if total is not None and any(amount not in page.summary for amount in _costs(result)):
            page.say("Cost", f"{period.capitalize()} costs {cost_range(result)}.")


def _main_figures(result: SimulatedLoad, unit: str) -> dict[str, str]:
    waits, (period, _) = result["waitSeconds"], bill_of(result)
    return {
        "arrivals": prose.number(result["messages"]),
        f"peak {unit}": peak_range(result),
        "p95 wait": wait(waits["p95"]),
        "longest wait": wait(waits["max"]),
        f"cost of {period}": cost_range(result),
    }


def _high_case(result: SimulatedLoad) -> HeldConnections | None:
    """Return the figures with held connections, unless the app's history settles the matter."""
    return result["heldConnections"] if result["load"]["holdsConnections"] is None else None


def peak_range(result: LoadResult) -> str:
    """Return the peak, up to that of held connections or held memory."""
    cases = [result["heldMemory"], _high_case(result) if is_simulated(result) else None]
    low, high = result["peakReplicas"], max((it["peakReplicas"] for it in cases if it), default=0)
    return f"{low:,} to {high:,}" if high > low else f"{low:,}"


def cost_range(result: SimulatedLoad) -> str:
    return " to ".join(_costs(result))


def _costs(result: SimulatedLoad) -> list[str]:
    """Return the main cost, and any notably higher one: with held connections or no idle rate."""
    (_, low), currency = bill_of(result), result["cost"]["currency"]
    held = _high_case(result)
    cost = held["cost"] if held else result["cost"]
    month = cost["monthly"]
    high = (month["withoutIdleRate"] or month["total"]) if month else cost["run"]["total"]
    if low and high and high > low * NOTABLY_MORE:
        return [money(low, currency), money(high, currency)]
    return [money(low, currency)]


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
    add_bill(page, "Bill", run, cost["run"], cost["currency"])
    if cost["monthly"]:
        add_bill(page, "", "A month", cost["monthly"], cost["currency"])
    if (held := _high_case(result)) and held["cost"] != cost:
        bill = held["cost"]["monthly"] or held["cost"]["run"]
        add_bill(page, "", "The same if idle connections count", bill, cost["currency"])


def wait(seconds: float | None) -> str:
    return "never" if seconds is None else prose.duration(seconds)


def _counts(result: SimulatedLoad) -> str:
    parts = [f"{result['completedMessages']:,} of {result['messages']:,} done"]
    parts += [f"{count:,} {words}" for words, count in losses_of(result).items() if count]
    starts = prose.counted(result["coldStarts"], "cold starts")
    return f"{', '.join(parts)}; {starts}; {round(result['replicaSeconds']):,} replica-seconds."
