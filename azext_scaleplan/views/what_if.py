"""The page of `what-if`."""

from ..definition import prose
from ..results.replicas import RuleReading
from ..results.what_if import LoadResult, WhatIfResult, is_simulated, loads_of
from .charts import clock
from .page import Page, cell, rule_name, title_of, unit_of, verdict_of
from .pictures import timeline_chart
from .work import add_cost, add_measured, add_work

_MOST_STEPS = 40
_MOST_WORK_STEPS = 12


def what_if_page(result: WhatIfResult) -> Page:
    page = Page(result["summary"], title_of("what-if", result), verdict_of(result))
    unit = unit_of(result)
    for load in loads_of(result):
        if result["loads"]:
            page.part(str(load.get("name")), verdict=verdict_of(load))
        if is_simulated(load):
            # The summary of several loads is about one of them, so each needs its own reasons.
            add_work(page, load, unit, "" if result["loads"] else result["summary"])
            add_measured(page, load["accuracy"], unit)
            page.part("Cost and timeline", folded=True)
            add_cost(page, load)
        else:
            if result["loads"]:
                page.say("Load", f"{load.get('name')}: {load['summary']}")
            _add_rules(page, load)
            page.add(timeline_chart(load, unit))
        page.gap()
        _add_timeline(page, load, unit, _MOST_WORK_STEPS if is_simulated(load) else _MOST_STEPS)
    page.findings(result)
    if result["apply"]:
        page.apply(result["apply"])
    page.assumptions(result["assumptions"])
    return page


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
    page.grid("Timeline", [["time", unit, "why"], *rows], ">>", headed=True)
    if len(steps) > most:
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
