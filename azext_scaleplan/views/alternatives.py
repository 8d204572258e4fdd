"""What other settings would cost, and how long their messages would take."""

from typing import Literal

from ..definition import prose
from ..results.propose import AlternativeResult, ProposeResult
from ..results.what_if import LoadsResult, SimulatedLoad, simulated_loads
from ..results.work import TargetResult
from .charts import Curve, Point
from .costs import money
from .outcomes import sides_of
from .page import Page, cell
from .work import bill_of, wait

_SHORT_NAMES = {
    "minReplicas": "min",
    "maxReplicas": "max",
    "cooldownPeriod": "cooldown",
    "pollingInterval": "poll",
    "sweepSeconds": "sweep",
}
# The key of an alternative, to its target and its heading.
_Time = Literal["waitSeconds", "drainSeconds"]
_TIMES: dict[_Time, tuple[str, str]] = {
    "waitSeconds": ("maxWait", "wait"),
    "drainSeconds": ("drainWithin", "clears in"),
}


def add_alternatives(page: Page, result: ProposeResult) -> None:
    options = result["alternatives"]
    if len(options) < 2:
        return
    *_, name = sides = sides_of(result)
    loads = simulated_loads(sides[name])
    currency = loads[0]["cost"]["currency"]
    times = [key for key, (target, _) in _TIMES.items() if _targets(loads, target)]
    first = options[0]["settings"]
    varied = [key for key in first if any(it["settings"][key] != first[key] for it in options)]
    page.part("Cost against wait")
    for time in times:
        if curve := _curve(options, sides, time):
            page.add(curve)
    headings = [_SHORT_NAMES.get(key, key) for key in varied] + [_TIMES[key][1] for key in times]
    rows = [
        [
            *(cell(option["settings"][key]) for key in varied),
            *(wait(option[key]) for key in times),
            money(option["cost"], currency),
            name if option["proposed"] else "passes" if option["passed"] else "misses",
        ]
        for option in options
    ]
    aligns = ">" * (len(headings) + 1) + "<"
    page.grid("Options", [[*headings, "cost", ""], *rows], aligns, headed=True)
    page.say(
        "",
        f"Other settings stay the same, and the cost is of {_period(loads)}. To pass, settings "
        "must meet every target and quota on each day, without a long tail of waits. To be "
        "proposed, they must do so with room to spare.",
    )


def _targets(loads: list[SimulatedLoad], name: str) -> list[TargetResult]:
    return [target for load in loads for target in load["targets"] if target["name"] == name]


def _period(loads: list[SimulatedLoad]) -> str:
    periods = dict.fromkeys(bill_of(load)[0] for load in loads)
    return prose.listing(periods, "or") + (" of each load, added up" if len(loads) > 1 else "")


def _curve(
    options: list[AlternativeResult], sides: dict[str, LoadsResult], key: _Time
) -> Curve | None:
    """Return None if there are not two points with a price and a time."""
    target, heading = _TIMES[key]
    *_, (name, main) = sides.items()
    loads = simulated_loads(main)
    points = [
        Point(
            seconds,
            cost,
            option["passed"],
            name if option["proposed"] else "",
            ", ".join(f"{k} {cell(v)}" for k, v in option["settings"].items() if v is not None),
        )
        for option in options
        if (seconds := option[key]) is not None and (cost := option["cost"]) is not None
    ]
    if len(sides) > 1:
        points += _current(sides["current"], target)
    if len(points) < 2:
        return None
    limits = {item["limit"] for item in _targets(loads, target)}
    title = "Wait at the target's percentile" if heading == "wait" else "Time to clear"
    return Curve(
        f"{title}, in the slowest load" if len(loads) > 1 else title,
        f"{loads[0]['cost']['currency']} for {_period(loads)}",
        points,
        limits.pop() if len(limits) == 1 else None,
    )


def _current(result: LoadsResult, target: str) -> list[Point]:
    loads = simulated_loads(result)
    seconds = [item["value"] for item in _targets(loads, target)]
    costs = [bill_of(load)[1] for load in loads]
    if None in seconds or None in costs:
        return []
    return [
        Point(
            max(it or 0 for it in seconds),
            sum(filter(None, costs)),
            bool(result["passed"]),
            "current",
            "The current settings",
        )
    ]
