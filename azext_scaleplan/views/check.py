"""The page and the table of `check`."""

from typing import Any

from ..definition import prose
from ..definition.arm import Json
from ..definition.prose import printable
from .page import Page, cell, label_of

_MOST_LISTED = 40


def check_page(result: Any) -> Page:
    page = Page(result["summary"])
    for unread in result["unread"]:
        page.say("Unread", unread["message"])
    for finding in result["findings"]:
        page.gap()
        # On one line, so that an editor can follow the file and line.
        heading = (_place(finding), finding["resource"], f"[{finding['code']}]")
        page.grid(label_of(finding), [[printable(" ".join(filter(None, heading)))]], "<")
        page.finding("", finding)
    page.gap()
    resources = result["resources"]
    rows = [
        [cell(item["label"]), _limits(item), printable(_place(item) or _rules(item))]
        for item in resources[:_MOST_LISTED]
    ]
    if rows:
        page.grid("Checked", rows, "<<<")
    if len(resources) > _MOST_LISTED:
        page.say("", f"and {len(resources) - _MOST_LISTED:,} more; -o json lists them all.")
    page.assumptions(result["assumptions"])
    return page


def _place(item: Json) -> str:
    return f"{item['file']}:{item['line']}" if item["line"] else item["file"] or ""


def _limits(resource: Json) -> str:
    if resource.get("trigger", "Event") != "Event":
        return printable(f"{resource['trigger'].lower()} job")
    low, high = (resource[key] for key in ("minReplicas", "maxReplicas"))
    unit = "executions" if resource["kind"] == "job" else "replicas"
    return f"{'?' if low is None else cell(low)} to {'?' if high is None else cell(high)} {unit}"


def _rules(resource: Json) -> str:
    types = dict.fromkeys(rule["type"] for rule in resource["rules"])
    return prose.listing(types) if types else ""


def check_rows(result: Any) -> list[Json]:
    def text(value: Any) -> str:
        return printable(value or "")

    return [
        {
            "Severity": finding["severity"],
            "Code": finding["code"],
            "Resource": text(finding["resource"]),
            "Rule": text(finding["rule"]),
            "Where": text(_place(finding)),
            "Message": text(f"{finding['message']} {finding['fix']}"),
        }
        for finding in result["findings"]
    ] or [{"Summary": result["summary"]}]
