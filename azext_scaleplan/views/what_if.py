"""The page of `what-if`."""

from ..definition import prose
from ..definition.arm import Json
from .page import Page, cell

_MOST_STEPS = 40


def what_if_page(result: Json) -> Page:
    page = Page(result["summary"])
    unit = "executions" if result["definition"]["kind"] == "job" else "replicas"
    rows = [
        [cell(rule["name"] or "default"), _reading(rule), cell(rule["target"]), _asks(rule)]
        for rule in result["rules"]
    ]
    page.grid("Rules", [["rule", "reading", "target", "asks for"], *rows], "<>>")
    page.gap()
    steps = result["timeline"]
    rows = [
        [prose.duration(step["seconds"]), cell(step["replicas"]), step["reason"]]
        for step in steps[:_MOST_STEPS]
    ]
    page.grid("Timeline", [["time", unit, "why"], *rows], ">>")
    if len(steps) > _MOST_STEPS:
        page.say("", f"... and {len(steps) - _MOST_STEPS:,} more; -o table lists them all.")
    page.findings(result)
    if result["apply"]:
        page.apply(result["apply"])
    page.assumptions(result)
    return page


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
