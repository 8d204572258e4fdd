"""The page of `what-if`."""

from ..definition import prose
from ..results.replicas import RuleReading
from ..results.what_if import LoadResult, WhatIfResult, is_simulated
from .charts import clock
from .page import Grid, Page, Rank, cell, rule_name, title_of, unit_of, verdict_of
from .pictures import timeline_chart
from .work import add_cost, add_measured, add_work, peak_range

_SHORT_ROWS = 10
_MOST_STEPS = 40
_MOST_WORK_STEPS = 12


def what_if_page(result: WhatIfResult) -> Page:
    page = Page(result["summary"], title_of("what-if", result), verdict_of(result))
    unit = unit_of(result)
    if loads := result["loads"]:
        rows = [[cell(load["name"]), verdict_of(load) or "", peak_range(load)] for load in loads]
        page.add(
            Grid("Loads", [["load", "verdict", f"peak {unit}"], *rows], "<<>", True, _SHORT_ROWS)
        )
        lead = next((load for load in loads if load["passed"] is False), loads[0])
        for load in loads:
            page.part(load["name"], verdict=verdict_of(load))
            with page.at(Rank.ESSENTIAL if load is lead else Rank.DETAIL):
                if not is_simulated(load):
                    page.say("Load", f"{load['name']}: {load['summary']}")
                _add_load(page, load, unit)
    else:
        _add_load(page, result, unit)
    page.findings(result)
    page.assumptions(result["assumptions"])
    if result["apply"]:
        page.apply(result["apply"])
    return page


def _add_load(page: Page, load: LoadResult, unit: str) -> None:
    if is_simulated(load):
        add_work(page, load, unit)
        with page.at(Rank.DETAIL):
            add_measured(page, load["accuracy"], unit)
            page.part("Cost and timeline", folded=True)
            add_cost(page, load)
            _add_timeline(page, load, unit, _MOST_WORK_STEPS)
        return
    with page.at(Rank.HELPFUL):
        _add_rules(page, load)
    with page.at(Rank.CHART):
        page.add(timeline_chart(load, unit))
        _add_timeline(page, load, unit, _MOST_STEPS)


def _add_rules(page: Page, result: LoadResult) -> None:
    rows = [
        [cell(rule_name(rule["name"])), _reading(rule), cell(rule["target"]), _asks(rule)]
        for rule in result["rules"]
    ]
    page.grid("Rules", [["rule", "reading", "target", "asks for"], *rows], "<>>", headed=True)


def _add_timeline(page: Page, result: LoadResult, unit: str, most: int) -> None:
    steps = result["timeline"]
    # In words, a time of over an hour loses the seconds that tell two steps apart.
    spelled = clock if steps[:most][-1]["seconds"] >= 3600 else prose.duration
    rows = [
        [spelled(step["seconds"]), cell(step["replicas"]), step["reason"]] for step in steps[:most]
    ]
    page.gap()
    page.add(Grid("Timeline", [["time", unit, "why"], *rows], ">>", True, _SHORT_ROWS))
    if len(steps) > most:
        with page.at(Rank.DETAIL):
            page.say("", f"... and {len(steps) - most:,} more; -o json lists them.")


def _reading(rule: RuleReading) -> str:
    if not rule["given"]:
        return "not given"
    if rule["reading"] is None:
        return "failed"
    return cell(rule["reading"]) + ("%" if rule["unit"] == "percent" else "")


def _asks(rule: RuleReading) -> str:
    text = cell(rule["desiredReplicas"])
    if rule["documentedReplicas"] not in (None, rule["desiredReplicas"]):
        text += f" ({cell(rule['documentedReplicas'])} by Microsoft's documented formula)"
    return text
