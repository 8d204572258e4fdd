"""The page of `propose`."""

from itertools import groupby

from ..results.propose import ChangeResult, KeptSetting, OpportunityResult, ProposeResult
from ..results.what_if import simulated_loads
from .accuracy import add_worker
from .alternatives import add_alternatives
from .costs import money
from .outcomes import add_outcomes
from .page import Page, Rank, cell, title_of, unit_of

# A change that moves the cost by less than this a month is not made for the money.
_NOTABLE_AMOUNT = 0.5


def propose_page(result: ProposeResult) -> Page:
    verdict = "Feasible" if result["feasible"] else "Infeasible"
    page = Page(result["summary"], title_of("propose", result), verdict)
    for obstacle in result["obstacles"][1:]:
        page.say("Also", obstacle)
    add_changes(page, result)
    # With nothing to change, the reasons for that are the answer.
    with page.at(Rank.DETAIL if result["changes"] else Rank.HELPFUL):
        for kept in result["kept"]:
            value = "" if kept["value"] is None else f" at {cell(kept['value'])}"
            page.say("Keep", f"{_setting_name(kept)}{value}. {kept['reason']}")
    with page.at(Rank.RISK):
        if result["headroom"]:
            page.say("Headroom", result["headroom"]["message"])
        _add_opportunities(page, result["opportunities"])
        add_worker(page, result["worker"])
    if result["outcome"]:
        # Where no setting is the cause, the figures of a run say nothing more.
        with page.at(
            Rank.ESSENTIAL
            if result["feasible"] or result["changes"] or result["reachable"]
            else Rank.DETAIL
        ):
            add_outcomes(page, result, unit_of(result))
    with page.at(Rank.DETAIL):
        add_alternatives(page, result)
        page.part("The most that each limit allows", folded=True)
        rows = [[cell(item["replicas"]), item["name"]] for item in result["ceilings"]]
        page.grid("Ceilings", rows, "><")
    mended = [it for it in result["findings"] if it["code"] in result["mendedFindings"]]
    remaining = result.copy()
    remaining["findings"] = [it for it in result["findings"] if it not in mended]
    page.findings(remaining)
    with page.at(Rank.DETAIL):
        for finding in mended:
            page.say("Mended", f"{finding['message']} [{finding['code']}]")
    page.assumptions(result["assumptions"])
    page.apply(result["apply"])
    return page


def add_changes(page: Page, result: ProposeResult) -> None:
    """Add each change with what it saves. The keys of a cron rule are one change."""
    loads = simulated_loads(result["outcome"]["proposed"]) if result["outcome"] else []
    currency = loads[0]["cost"]["currency"] if loads else "USD"
    crons = {rule["name"] for rule in result["proposed"]["rules"] if rule["type"] == "cron"}
    label = "Change" if result["feasible"] else "Closest"
    for (rule, reason), group in groupby(result["changes"], lambda it: (it["rule"], it["reason"])):
        changes = list(group)
        if rule and rule in crons:
            page.say(label, f"cron rule '{rule}'{_saving(changes[0], currency)}")
        else:
            for change in changes:
                values = f"{cell(change['from'])} -> {cell(change['to'])}"
                page.say(label, f"{_setting_name(change)}: {values}{_saving(change, currency)}")
        rank = Rank.ESSENTIAL if rule and rule in crons else Rank.HELPFUL
        with page.at(rank if result["feasible"] else Rank.DETAIL):
            page.say("", reason)


def _add_opportunities(page: Page, opportunities: list[OpportunityResult]) -> None:
    """Of those that save nothing only the last, the longest wait, is worth a line."""
    shown = [it for it in opportunities if it["saving"] != 0 or it is opportunities[-1]]
    for index, it in enumerate(shown):
        page.say("" if index else "Cheaper", f"{it['message']} ({' '.join(it['arguments'])})")


def _saving(change: ChangeResult, currency: str) -> str:
    saving = change["saving"] or 0
    if abs(saving) < _NOTABLE_AMOUNT:
        return ""
    return f", {'saves' if saving > 0 else 'adds'} {money(abs(saving), currency)} a month"


def _setting_name(item: ChangeResult | KeptSetting) -> str:
    return f"{item['setting']} of '{item['rule']}'" if item["rule"] else str(item["setting"])
