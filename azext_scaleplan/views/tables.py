"""The rows of `-o table`."""

from collections.abc import Callable
from typing import Any

from ..definition.arm import Json
from ..definition.prose import printable
from ..results.broken import is_broken
from ..results.common import AppResult
from ..results.explain import ExplainResult
from ..results.propose import ProposeResult
from ..results.what_if import WhatIfResult
from .live import live_rows
from .page import rule_name, unit_of
from .review import review_rows


def table_of(command: str, result: Any) -> list[Json]:
    if command == "review":
        return review_rows(result)
    if is_broken(result):
        return [{"Error": printable(obstacle)} for obstacle in result["obstacles"]]
    tables: dict[str, Callable[[Any], list[Json]]] = {
        "explain": _ladder,
        "what_if": _timeline,
        "propose": _settings,
    }
    rows = tables[command]
    if isinstance(result, list):
        table = [
            {"Name": item["definition"]["name"], **row} for item in result for row in rows(item)
        ]
    else:
        table = rows(result)
    return [{key: _safe(value) for key, value in row.items()} for row in table]


def _safe(value: Any) -> Any:
    if value is None:
        return ""
    return value if isinstance(value, int | float) else printable(str(value))


def _count_heading(result: AppResult) -> str:
    return unit_of(result).capitalize()


def _ladder(result: ExplainResult) -> list[Json]:
    if result["live"] and result["live"]["revisions"]:
        return live_rows(result)
    units = {
        rule["name"]: rule["unit"] + (", summed over replicas" if rule["perReplica"] else "")
        for rule in result["definition"]["rules"]
    }
    return [
        {
            "Rule": rule_name(rung["rule"]),
            "From": rung["from"],
            "To": "and up" if rung["to"] is None else rung["to"],
            "Unit": units[rung["rule"]],
            _count_heading(result): rung["replicas"],
        }
        for rung in result["ladder"]
    ] or [{"Summary": result["summary"]}]


def _timeline(result: WhatIfResult) -> list[Json]:
    if result["loads"]:
        return [
            {
                "Load": load["name"],
                "Passed": load["passed"],
                "Peak": load["peakReplicas"],
                "Summary": load["summary"],
            }
            for load in result["loads"]
        ]
    return [
        {
            "Seconds": step["seconds"],
            _count_heading(result): step["replicas"],
            "Reason": step["reason"],
        }
        for step in result["timeline"]
    ]


def _settings(result: ProposeResult) -> list[Json]:
    rows: list[tuple[object, ...]] = [
        ("infeasible", None, None, None, obstacle) for obstacle in result["obstacles"]
    ]
    rows += [(c["setting"], c["rule"], c["from"], c["to"], c["reason"]) for c in result["changes"]]
    rows += [(k["setting"], k["rule"], k["value"], k["value"], k["reason"]) for k in result["kept"]]
    return [
        dict(zip(("Setting", "Rule", "From", "To", "Reason"), row, strict=True)) for row in rows
    ]
