"""What the current and the proposed settings do with the same load, side by side."""

from ..results.propose import ProposeResult
from ..results.what_if import LoadsResult, SimulatedLoad, simulated_loads
from .page import Figures, Page, Rank, cell, verdict_of
from .pictures import work_charts
from .work import (
    add_load,
    add_measured,
    add_verdicts,
    bill_of,
    cost_range,
    losses_of,
    peak_range,
    wait,
)


def add_outcomes(page: Page, result: ProposeResult, unit: str, in_brief: bool = False) -> None:
    """Add the figures and charts. In brief, they join the present part and leave out the rest."""
    sides = sides_of(result)
    each_load = list(zip(*map(simulated_loads, sides.values()), strict=False))
    # The first load that the proposal misses, or else that the present settings do.
    missed = (
        index
        for side in (-1, 0)
        for index, it in enumerate(each_load)
        if it[side]["passed"] is False
    )
    lead = next(missed, 0)
    for index, loads in enumerate(each_load):
        results, main = dict(zip(sides, loads, strict=True)), loads[-1]
        if not in_brief:
            page.part(main["load"]["name"] or " beside ".join(sides).capitalize())
        losses = {word for load in loads for word, count in losses_of(load).items() if count}
        with page.at(Rank.DETAIL):
            add_load(page, main)
        # A page of one screen shows one load, a missed one if any, and what goes wrong in all.
        with page.at(Rank.CHART if index == lead else Rank.DETAIL):
            with page.at(Rank.HELPFUL):
                figures = {name: _figures(it, unit, losses) for name, it in results.items()}
                page.add(Figures(figures))
            charts = work_charts(results, unit)
            shown = [chart for chart in charts.charts if chart.is_main or not in_brief]
            page.add(charts._replace(charts=shown))
        if main["targets"] or main["problems"]:
            with page.at(Rank.DETAIL):
                page.say("Then", f"With the {[*sides][-1]} settings:")
            if result["feasible"]:
                _add_trade_offs(page, main, results.get("current"))
            else:
                add_verdicts(page, main)
    if not in_brief:
        with page.at(Rank.DETAIL):
            add_measured(page, result["accuracy"], unit)


def _add_trade_offs(page: Page, proposed: SimulatedLoad, current: SimulatedLoad | None) -> None:
    """A page of one screen shows only the problems that the proposal brings."""
    known = {problem["code"] for problem in current["problems"]} if current else set()
    new = [problem for problem in proposed["problems"] if problem["code"] not in known]
    add_verdicts(page, {**proposed, "problems": new}, "Trade-off")
    with page.at(Rank.DETAIL):
        for problem in proposed["problems"]:
            if problem not in new:
                page.say("Remains", problem["message"])


def sides_of(result: ProposeResult) -> dict[str, LoadsResult]:
    """Return the outcomes by name, with the one that the result is about last."""
    assert result["outcome"]
    current, proposed = result["outcome"]["current"], result["outcome"]["proposed"]
    if current == proposed and not result["changes"]:
        return {"current": proposed}
    name = "proposed" if result["feasible"] else "closest"
    return {"current": current, name: proposed} if current else {name: proposed}


def _figures(result: SimulatedLoad, unit: str, losses: set[str]) -> dict[str, str]:
    targets = {target["name"]: target["value"] for target in result["targets"]}
    figures = {"targets": verdict.lower()} if (verdict := verdict_of(result)) else {}
    if "maxWait" in targets and result["days"]:
        others = " of the others" if "drainWithin" in targets else ""
        figures[f"p{cell(result['days'][0]['percentile'])} wait{others}"] = wait(targets["maxWait"])
    else:
        figures["p95 wait"] = wait(result["waitSeconds"]["p95"])
    figures["longest wait"] = wait(result["waitSeconds"]["max"])
    if "drainWithin" in targets:
        figures["time to clear"] = wait(targets["drainWithin"])
    period, _ = bill_of(result)
    return {
        **figures,
        f"peak {unit}": peak_range(result),
        "cold starts": cell(result["coldStarts"]),
        **{word: cell(count) for word, count in losses_of(result).items() if word in losses},
        f"cost of {period}": cost_range(result),
    }
