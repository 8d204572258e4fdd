"""The result of `check` as SARIF 2.1.0, which code scanning shows beside the lines of a change."""

import json
import os
from functools import cache
from pathlib import Path
from urllib.parse import quote

from ..definition.arm import Json
from ..definition.findings import SEVERITIES, TITLES
from ..files.output import SARIF_TOOL
from ..files.text import expanded

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def sarif_text(result: Json) -> str:
    codes = sorted({finding["code"] for finding in result["findings"]})
    rules = [
        {
            "id": code,
            "shortDescription": {"text": f"{TITLES[code]}."},
            "defaultConfiguration": {"level": _LEVELS[SEVERITIES[code]]},
        }
        for code in codes
    ]
    failures = [{"level": "error", "message": _message(i["message"])} for i in result["unread"]]
    run = {
        "tool": {"driver": {"name": SARIF_TOOL, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not failures, "toolExecutionNotifications": failures}
        ],
        "results": [_result(item, codes.index(item["code"])) for item in result["findings"]],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _result(finding: Json, rule_index: int) -> Json:
    # GitHub refuses a result with no physical location, so a live app gets a path of its own.
    file = finding["file"] or f"azure/{finding['resource'] or 'app'}"
    location: Json = {
        "physicalLocation": {
            "artifactLocation": {"uri": _uri(file, Path.cwd())},
            "region": {"startLine": finding["line"] or 1},
        }
    }
    subject = ""
    if finding["resource"]:
        location["logicalLocations"] = [{"name": finding["resource"], "kind": "resource"}]
        subject = f"{finding['resource']}: "
    return {
        "ruleId": finding["code"],
        "ruleIndex": rule_index,
        "level": _LEVELS[finding["severity"]],
        "message": _message(f"{subject}{finding['message']} {finding['fix']}"),
        "locations": [location],
    }


def _message(text: str) -> Json:
    # SARIF reads [text](target) as a link.
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}


@cache
def _uri(file: str, root: Path) -> str:
    """Return the path from the working folder, which code scanning takes for the repository."""
    path = Path(os.path.normpath(root / expanded(file)))
    if not path.is_relative_to(root):
        return path.as_uri()
    return quote(os.fsencode(path.relative_to(root).as_posix()))
