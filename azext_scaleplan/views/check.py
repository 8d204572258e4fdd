"""The page and the table of `check`."""

from collections import Counter
from pathlib import PurePath

from ..definition import prose
from ..definition.prose import printable
from ..results.check import CheckedResult, CheckResult
from ..results.common import FindingResult
from .page import Page, cell, label_of

_MOST_LISTED = 40


def check_page(result: CheckResult) -> Page:
    page = Page(result["summary"])
    for unread in result["unread"]:
        if unread not in result["skipped"]:  # Those have a warning below.
            page.say("Unread", unread["message"])
    for finding in result["findings"]:
        page.gap()
        # On one line, so that an editor can follow the file and line.
        heading = (_place(finding), finding["resource"], f"[{finding['code']}]")
        page.grid(label_of(finding), [[printable(" ".join(filter(None, heading)))]], "<")
        page.finding("", finding)
    page.gap()
    resources = result["resources"]
    entries = Counter((item["label"], _place(item)) for item in resources)
    rows = [
        [
            cell(item["label"]),
            _limits(item),
            _source(item, entries[item["label"], _place(item)] > 1),
        ]
        for item in resources[:_MOST_LISTED]
    ]
    if rows:
        page.grid("Checked", rows, "<<<")
    if len(resources) > _MOST_LISTED:
        page.say("", f"and {len(resources) - _MOST_LISTED:,} more; -o json lists them all.")
    page.assumptions(result["assumptions"])
    return page


def _place(item: CheckedResult | FindingResult) -> str:
    return f"{item['file']}:{item['line']}" if item["line"] else item["file"] or ""


def _limits(resource: CheckedResult) -> str:
    low, high = resource["minReplicas"], resource["maxReplicas"]
    unit = "executions" if resource["kind"] == "job" else "replicas"
    limits = f"{'?' if low is None else cell(low)} to {'?' if high is None else cell(high)} {unit}"
    if resource.get("trigger", "Event") != "Event":
        limits = printable(f"{resource['trigger'].lower()} job")
    return f"{limits} (off)" if resource["switchedOff"] else limits


def _source(resource: CheckedResult, is_listed_again: bool) -> str:
    """Return where it is written or, for a live one, the types of its rules."""
    types = dict.fromkeys(rule["type"] for rule in resource["rules"])
    text = _place(resource) or (prose.listing(types) if types else "")
    if is_listed_again and (files := resource["parameterFiles"]):
        text += f" with {prose.listing(PurePath(file).name for file in files)}"
    return printable(text)


def check_rows(result: CheckResult) -> list[dict[str, str]]:
    return [
        {
            "Severity": finding["severity"],
            "Code": finding["code"],
            "Resource": printable(finding["resource"] or ""),
            "Rule": printable(finding["rule"] or ""),
            "Where": printable(_place(finding)),
            "Message": printable(f"{finding['message']} {finding['fix']}"),
        }
        for finding in result["findings"]
    ] or [{"Summary": result["summary"]}]
