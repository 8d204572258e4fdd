"""The page of `propose`."""

from ..definition.arm import Json
from .page import Page, cell


def propose_page(result: Json) -> Page:
    page = Page(result["summary"])
    for obstacle in result["obstacles"][1:]:
        page.say("Also", obstacle)
    for change in result["changes"]:
        page.say(
            "Change", f"{setting_name(change)}: {cell(change['from'])} -> {cell(change['to'])}"
        )
        page.say("", change["reason"])
    for kept in result["kept"]:
        value = "" if kept["value"] is None else f" at {cell(kept['value'])}"
        page.say("Keep", f"{setting_name(kept)}{value}. {kept['reason']}")
    page.gap()
    page.grid(
        "Ceilings", [[cell(item["replicas"]), item["name"]] for item in result["ceilings"]], "><"
    )
    page.findings(result)
    page.apply(result["apply"])
    page.assumptions(result)
    return page


def setting_name(item: Json) -> str:
    return f"{item['setting']} of '{item['rule']}'" if item["rule"] else str(item["setting"])
