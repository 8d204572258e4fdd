"""What the current and the proposed settings do with the same load, side by side."""

from ..analysis.result import loads_of
from ..definition.arm import Json
from .costs import money
from .page import Figures, Page, cell, verdict_of
from .pictures import work_charts
from .work import LOSSES, add_load, add_measured, add_verdicts, bill_of, wait


def add_outcomes(page: Page, result: Json, unit: str) -> None:
    sides = sides_of(result)
    for loads in zip(*(loads_of(side) for side in sides.values()), strict=True):
        results, main = dict(zip(sides, loads, strict=True)), loads[-1]
        if not all(load["load"] for load in loads):
            continue
        page.part(main["load"]["name"] or " beside ".join(sides).capitalize())
        add_load(page, main)
        losses = {key: word for key, word in LOSSES.items() if any(load[key] for load in loads)}
        page.add(Figures({name: _figures(it, unit, losses) for name, it in results.items()}))
        page.add(work_charts(results, unit))
        if main["targets"] or main["problems"]:
            page.say("Then", f"With the {[*sides][-1]} settings:")
            add_verdicts(page, main, "", "Trade-off" if result["feasible"] else "Problem")
    add_measured(page, result, unit)


def sides_of(result: Json) -> dict[str, Json]:
    """By name, with the one that the result is about last."""
    current, proposed = (result["outcome"][key] for key in ("current", "proposed"))
    if current == proposed and not result["changes"]:
        return {"current": current}
    name = "proposed" if result["feasible"] else "closest"
    return {"current": current, name: proposed} if current else {name: proposed}


def _figures(result: Json, unit: str, losses: dict[str, str]) -> dict[str, str]:
    targets = {target["name"]: target["value"] for target in result["targets"]}
    figures = {"targets": verdict.lower()} if (verdict := verdict_of(result)) else {}
    if "maxWait" in targets and result["days"]:
        others = " of the others" * ("drainWithin" in targets)
        figures[f"p{cell(result['days'][0]['percentile'])} wait{others}"] = wait(targets["maxWait"])
    else:
        figures["p95 wait"] = wait(result["waitSeconds"]["p95"])
    figures["longest wait"] = wait(result["waitSeconds"]["max"])
    if "drainWithin" in targets:
        figures["time to clear"] = wait(targets["drainWithin"])
    period, total = bill_of(result)
    return {
        **figures,
        f"peak {unit}": cell(result["peakReplicas"]),
        "cold starts": cell(result["coldStarts"]),
        **{words: cell(result[key]) for key, words in losses.items()},
        f"cost of {period}": money(total, result["cost"]["currency"]),
    }
