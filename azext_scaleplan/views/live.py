"""The page and the table of `explain --live`."""

from ..definition import prose
from ..definition.prose import printable
from ..results.common import FindingResult
from ..results.explain import ExplainResult
from ..results.live import LiveResult, LiveRuleResult, RevisionResult, SourceStateResult
from .page import Page, cell, fix_of, label_of, rule_name

_LIMITS = {
    "rule": "its rules",
    "minReplicas": "the minimum",
    "maxReplicas": "the maximum",
    "activation": "the activation threshold",
    "tolerance": "the 10% tolerance",
    "partitions": "the partitions",
    "cores": "the quota",
    "failedRead": "a failing rule",
    "stopped": "being stopped",
    "health": "its health",
    "definition": "a fault in its settings",
    None: "not known",
}


def live_page(result: ExplainResult) -> Page:
    live, page = result["live"], Page(result["summary"])
    assert live
    cause = _cause(result, live)
    is_job, revisions = result["definition"]["kind"] == "job", live["revisions"]
    rows = [
        [cell(item["name"]), _actual(item), _expected(item), _LIMITS[item["limitedBy"]]]
        for item in revisions
    ]
    heading = ["job" if is_job else "revision", "running", "expected", "limited by"]
    page.grid("Count" if is_job else "Replicas", [heading, *rows], "<>>", headed=True)
    page.gap()
    shown: list[list[list[str]]] = []
    for revision in revisions:
        rows = [[cell(rule_name(r["name"])), *_figures(r), _reading(r)] for r in revision["rules"]]
        if rows and rows not in shown:
            if shown:
                page.say("", f"In {revision['name']}:")
            heading = ["rule", "target", "asks for", "reading"]
            page.grid("" if shown else "Rules", [heading, *rows], "<>>", headed=True)
            shown.append(rows)
    _add_findings(page, result, live, cause)
    page.gap()
    if gaps := live["notChecked"]:
        page.say("Unknown", "These were not checked:")
        page.items("", (gap["message"] for gap in gaps))
    page.assumptions(live["assumptions"])
    _add_next(page, live["nextCommand"], cause)
    return page


def _cause(result: ExplainResult, live: LiveResult) -> FindingResult | None:
    wanted = live["cause"], live["causeRule"]
    return next(
        (item for item in result["findings"] if (item["code"], item["rule"]) == wanted), None
    )


def _add_findings(
    page: Page, result: ExplainResult, live: LiveResult, cause: FindingResult | None
) -> None:
    """Add all but what the summary says, whose fix is at the foot of the page."""
    for finding in result["findings"]:
        is_advice = finding["severity"] == "info" and finding["code"] not in live["codes"]
        is_summary = finding["code"] == "count-unexplained" and len(live["revisions"]) == 1
        if finding is cause or is_advice or is_summary:
            continue
        page.gap()
        page.say(label_of(finding), f"[{finding['code']}] {finding['message']} {fix_of(finding)}")
        if finding.get("command"):
            page.verbatim(finding["command"])


def _add_next(page: Page, command: str | None, cause: FindingResult | None) -> None:
    page.gap()
    if cause:
        page.say("Fix", f"[{cause['code']}] {fix_of(cause)}")
    if command and not (cause and cause.get("command")):
        page.say("Next", "The system log has the scaler's errors and each change of the count:")
    if command:
        page.verbatim(command)


def _actual(revision: RevisionResult) -> str:
    return "?" if revision["replicas"] is None else cell(revision["replicas"])


def _expected(revision: RevisionResult) -> str:
    if revision["expectedReplicas"] is not None:
        count = cell(revision["expectedReplicas"])
        return f"~{count}" if revision["estimated"] else count
    return f"{cell(revision['expectedAtLeast'])}+" if revision["expectedAtLeast"] else "?"


def _figures(rule: LiveRuleResult) -> list[str]:
    target = "-" if rule["type"] == "cron" else _amount(rule["target"], rule["unit"])
    return [target, "?" if rule["state"] == "notChecked" else cell(rule["desiredReplicas"])]


def _amount(value: float | None, unit: str) -> str:
    if value is not None and unit == "bytes":
        return f"{round(value / 2**20):,} MiB"
    return f"{cell(value)}%" if value is not None and unit == "percent" else cell(value)


def _reading(rule: LiveRuleResult) -> str:
    source, rate = rule["source"], rule["arrivalRate"]
    parts = [{"notChecked": "not checked", "failing": "fails"}.get(rule["state"], "")]
    if source:
        parts += _counts(rule, source)
    elif rule["type"] == "cron" and rule["state"] == "read":
        parts.append(f"{'inside' if rule['reading'] else 'outside'} its window")
    elif rate is not None:
        seconds = rule["responseSeconds"]
        each = f", {prose.duration(seconds)} each" if seconds else ""
        parts.append(f"{prose.rate(rate, 'requests')}{each}" if rate else "no requests")
        if (rule["reading"] or 0) > rate:
            parts.append(f"{cell(rule['reading'])} in progress")
    elif rule["state"] == "read":
        amount = _amount(rule["reading"], rule["unit"])
        parts.append(f"{amount} cores" if rule["unit"] == "cores" else amount)
    return "; ".join(filter(None, parts))


def _counts(rule: LiveRuleResult, source: SourceStateResult) -> list[str]:
    rate, parts = rule["arrivalRate"], []
    if source["operation"] and rule["state"] == "read":
        matches = prose.counted(len(source["entities"] or ()), "entities")
        parts.append(f"{cell(rule['reading'])}, the {source['operation']} of {matches}")
    counts = (
        (source["activeMessages"], "active"),
        (source["deadLetteredMessages"], "dead-lettered"),
        (source["scheduledMessages"], "scheduled"),
    )
    parts.append(", ".join(f"{count:,} {word}" for count, word in counts if count is not None))
    if rate is not None:
        parts.append(prose.rate(round(rate, 2) or rate, "arrivals") if rate else "no arrivals")
    if source["partitions"]:
        parts.append(prose.counted(source["partitions"], "partitions"))
    return parts


def live_rows(result: ExplainResult) -> list[dict[str, str]]:
    """Return a row for each rule of each active revision."""
    live = result["live"]
    return [
        {
            "Revision": cell(revision["name"]),
            "Running": _actual(revision),
            "Expected": _expected(revision),
            "LimitedBy": _LIMITS[revision["limitedBy"]],
            "Rule": cell(rule_name(rule["name"])) if rule else "",
            "Reading": printable(_reading(rule)) if rule else "",
        }
        for revision in (live["revisions"] if live else ())
        for rule in revision["rules"] or (None,)
    ]
