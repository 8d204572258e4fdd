"""The page of `propose`."""

from ..results.propose import Change, KeptSetting, ProposeResult
from .alternatives import add_alternatives
from .outcomes import add_outcomes
from .page import Page, Rank, cell, title_of, unit_of


def propose_page(result: ProposeResult) -> Page:
    verdict = "Feasible" if result["feasible"] else "Infeasible"
    page = Page(result["summary"], title_of("propose", result), verdict)
    for obstacle in result["obstacles"][1:]:
        page.say("Also", obstacle)
    for change in result["changes"]:
        page.say(
            "Change", f"{setting_name(change)}: {cell(change['from'])} -> {cell(change['to'])}"
        )
        with page.at(Rank.HELPFUL):
            page.say("", change["reason"])
    # With nothing to change, the reasons for that are the answer.
    with page.at(Rank.DETAIL if result["changes"] else Rank.HELPFUL):
        for kept in result["kept"]:
            value = "" if kept["value"] is None else f" at {cell(kept['value'])}"
            page.say("Keep", f"{setting_name(kept)}{value}. {kept['reason']}")
    if result["outcome"]:
        add_outcomes(page, result, unit_of(result))
    with page.at(Rank.DETAIL):
        add_alternatives(page, result)
        page.part("The most that each limit allows", folded=True)
        rows = [[cell(item["replicas"]), item["name"]] for item in result["ceilings"]]
        page.grid("Ceilings", rows, "><")
    page.findings(result)
    page.assumptions(result["assumptions"])
    page.apply(result["apply"])
    return page


def setting_name(item: Change | KeptSetting) -> str:
    return f"{item['setting']} of '{item['rule']}'" if item["rule"] else str(item["setting"])
