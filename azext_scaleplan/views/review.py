"""The page and the table of `review`."""

from ..definition import prose
from ..definition.prose import printable
from ..results.propose import ChangeResult
from ..results.review import AppRow, ReviewResult
from .outcomes import add_outcomes
from .page import Page, Rank, cell, label_of, unit_of
from .propose import add_changes
from .work import wait

_VERDICTS = {True: "Passed", False: "Failed", None: None}
# Beyond errors, the findings that the default page shows.
_STANDING_OUT = ("idle-minimum", "source-skipped", "template-not-read")
_NOTABLE_SHARE = 0.1
_COUNTS = {
    "minReplicas": "min",
    "maxReplicas": "max",
    "target": "target",
    "activation": "activation",
}
_TIMERS = {
    "cooldownPeriod": "cooldown",
    "pollingInterval": "poll",
    "terminationGracePeriodSeconds": "grace",
}


def review_page(result: ReviewResult) -> Page:
    page = Page(result["summary"], "review", _VERDICTS[result["passed"]])
    apps, currency = result["apps"], result["totals"]["currency"]
    if any(app["baseline"] for app in apps):
        page.part("What the change does")
        _add_table(page, [_comparison(app, currency) for app in apps], "<>>>")
        page.part("Proposals")
        _add_table(page, [_row(app, currency) for app in apps if app["proposal"]], "<>>><")
    else:
        page.part("Apps")
        _add_table(page, [_row(app, currency) for app in apps], "<>>><")
    page.part("Quotas")
    for quota in result["quotas"]:
        is_ample = 2 * quota["peak"] < quota["limit"] and quota["baselinePeak"] is None
        with page.at(Rank.DETAIL if is_ample else Rank.RISK):
            page.say("Quota" if quota["met"] else "Missed", quota["message"])
    page.part("Findings")
    for finding in result["findings"]:
        stands_out = finding["severity"] == "error" or finding["code"] in _STANDING_OUT
        with page.at(Rank.RISK if stands_out else Rank.DETAIL):
            subject = finding["resource"] or finding["file"]
            page.finding(label_of(finding), finding, f" [{finding['code']}]", subject)
    page.assumptions(result["assumptions"])
    with page.at(Rank.DETAIL):
        for app in apps:
            if proposal := app["proposal"]:
                page.part(f"The proposal for {app['name']}", folded=True)
                page.say("Proposal", proposal["summary"])
                add_changes(page, proposal)
                if proposal["outcome"]:
                    add_outcomes(page, proposal, unit_of(proposal), in_brief=True)
                page.apply(proposal["apply"], own_part=False)
    return page


def review_rows(result: ReviewResult) -> list[dict[str, str]]:
    currency = result["totals"]["currency"]
    rows = (_row(app, currency) for app in result["apps"])
    return [{heading.capitalize(): text for heading, text in row.items()} for row in rows]


def _add_table(page: Page, rows: list[dict[str, str]], aligns: str) -> None:
    if rows:
        page.grid("", [list(rows[0]), *(list(row.values()) for row in rows)], aligns, headed=True)


def _row(app: AppRow, currency: str) -> dict[str, str]:
    return {
        "app": cell(app["name"]),
        "a month": _money(app["monthlyCost"], currency),
        "proposed": _money(app["proposedMonthlyCost"], currency),
        "saving": _money(app["saving"], currency),
        "fit": cell(app["fit"]),
        "change": _remark(app, _changes(app, currency)),
    }


def _changes(app: AppRow, currency: str) -> str | None:
    """Return the changes, or if there are none, the first flag that would bring a saving."""
    if not ((proposal := app["proposal"]) and proposal["feasible"]):
        return None
    if proposal["changes"]:
        return ", ".join(dict.fromkeys(map(_in_few_words, proposal["changes"])))
    for it in proposal["opportunities"]:
        if (it["saving"] or 0) > _NOTABLE_SHARE * (app["monthlyCost"] or 0):
            return f"none; {' '.join(it['arguments'])} saves {_money(it['saving'], currency)}"
    return "none"


def _in_few_words(change: ChangeResult) -> str:
    setting, value = change["setting"], cell(change["to"])
    if setting == "rule":
        return f"add {value}"
    if setting in _TIMERS:
        return f"{_TIMERS[setting]} {value}s"
    if setting in _COUNTS:
        return f"{_COUNTS[setting]} {value}"
    return f"edit {change['rule']}" if change["rule"] else f"{setting} {value}"


def _comparison(app: AppRow, currency: str) -> dict[str, str]:
    def moved(before: str, after: str) -> str:
        return after if before == after else f"{before} -> {after}"

    cost, seconds = _money(app["monthlyCost"], currency), _wait(app["waitSeconds"])
    maximum, verdict = cell(app["maxReplicas"]), "passes" if app["passed"] else None
    if baseline := app["baseline"]:
        cost = moved(_money(baseline["monthlyCost"], currency), cost)
        seconds = moved(_wait(baseline["waitSeconds"]), seconds)
        maximum = moved(cell(baseline["maxReplicas"]), maximum)
    elif verdict:
        verdict = "new, and passes"
    return {
        "app": cell(app["name"]),
        "maximum": maximum,
        "a month": cost,
        "wait": seconds,
        "verdict": _remark(app, verdict),
    }


def _remark(app: AppRow, text: str | None) -> str:
    if app["broken"]:
        return "BROKEN: see the error below"
    mark = "IDLE:" if app["idle"] else "FAILS:" if app["passed"] is False else None
    return printable(" ".join(filter(None, [mark, app["reason"], text])))


def _money(amount: float | None, currency: str) -> str:
    return "-" if amount is None else prose.money(amount, currency)


def _wait(seconds: float | None) -> str:
    return "-" if seconds is None else wait(seconds)
