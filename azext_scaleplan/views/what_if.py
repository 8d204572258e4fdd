"""The page of `what-if`."""

from ..definition import prose
from ..definition.arm import Json
from .page import Page, cell
from .work import add_work

_MOST_STEPS = 40
_MOST_WORK_STEPS = 12


def what_if_page(result: Json) -> Page:
    page = Page(result["summary"])
    unit = "executions" if result["definition"]["kind"] == "job" else "replicas"
    for load in result["loads"] or [result]:
        if load["load"]:
            add_work(page, load, result["summary"])
        else:
            _add_rules(page, load)
        page.gap()
        _add_timeline(page, load, unit, _MOST_WORK_STEPS if load["load"] else _MOST_STEPS)
        page.gap()
    page.findings(result)
    if result["apply"]:
        page.apply(result["apply"])
    page.assumptions(result)
    return page


def _add_rules(page: Page, result: Json) -> None:
    rows = [
        [cell(rule["name"] or "default"), _reading(rule), cell(rule["target"]), _asks(rule)]
        for rule in result["rules"]
    ]
    page.grid("Rules", [["rule", "reading", "target", "asks for"], *rows], "<>>")


def _add_timeline(page: Page, result: Json, unit: str, most: int) -> None:
    steps = result["timeline"]
    rows = [
        [prose.duration(step["seconds"]), cell(step["replicas"]), step["reason"]]
        for step in steps[:most]
    ]
    page.grid("Timeline", [["time", unit, "why"], *rows], ">>")
    if len(steps) > most:
        page.say("", f"... and {len(steps) - most:,} more; -o json lists them.")


def _reading(rule: Json) -> str:
    if not rule["given"]:
        return "not given"
    if rule["reading"] is None:
        return "failed"
    return cell(rule["reading"]) + ("%" if rule["unit"] == "percent" else "")


def _asks(rule: Json) -> str:
    text = cell(rule["desiredReplicas"])
    if rule["documentedReplicas"] not in (None, rule["desiredReplicas"]):
        text += f" ({cell(rule['documentedReplicas'])} by Microsoft's documented formula)"
    return text
