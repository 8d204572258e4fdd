"""Turns results into charts over time."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Literal

from ..definition import prose
from ..results.accuracy import AccuracyResult
from ..results.what_if import LoadResult, SimulatedLoad
from ..results.work import RunSeries
from .charts import Chart, Charts, Line

_Measure = Literal["arrivals", "backlog", "replicas", "meanReplicas", "waitSeconds"]


def work_charts(results: Mapping[str, SimulatedLoad], unit: str) -> Charts:
    """Of simulated results by name, all with the same load. The last is the main one."""
    every = {name: result["series"] for name, result in results.items()}
    *_, main = results.values()
    step = prose.duration(main["series"]["stepSeconds"])

    def lines(key: _Measure) -> list[Line]:
        return [
            Line(
                name,
                _changes(series, key),
                _losses(series) if key == "waitSeconds" else (),
                _changes(series, "meanReplicas") if key == "replicas" else (),
            )
            for name, series in every.items()
        ]

    arrivals = [Line("", _changes(main["series"], "arrivals"))]
    charts = [
        Chart("Load", f"arrivals in each {step}", arrivals, in_text=False),
        Chart("Backlog", "the most waiting", lines("backlog")),
        Chart(
            unit.capitalize(), "on average, and faintly the most", lines("replicas"), is_main=True
        ),
        Chart(
            "Wait",
            "the longest",
            lines("waitSeconds"),
            in_seconds=True,
            limit=_wait_target(main),
            in_text=False,
        ),
    ]
    return Charts(
        min(series["fromSeconds"] for series in every.values()),
        max(_second(series, len(series["replicas"])) for series in every.values()),
        charts,
    )


def timeline_chart(result: LoadResult, unit: str) -> Charts | None:
    """Of a result for which no work was simulated."""
    changes = [(step["seconds"], step["replicas"]) for step in result["timeline"]]
    if len(changes) < 2:
        return None
    last = changes[-1][0]
    # The last count holds on, so it gets as much room as a typical one.
    until = last + max(1, last / 50, last / (len(changes) - 1))
    line = Line("", changes, means=changes)
    return Charts(0, until, [Chart(unit.capitalize(), "the most running or starting", [line])])


def measured_chart(accuracy: AccuracyResult, unit: str) -> Charts:
    """Apart from the other charts, since it is of the settings that were measured."""
    series = accuracy["series"]
    step = series["stepSeconds"]
    lines = [
        Line(name, [(index * step, value) for index, value in enumerate(values)])
        for name, values in (("measured", series["measured"]), ("predicted", series["predicted"]))
    ]
    note = f"the {accuracy['aggregation']} of each {prose.duration(step)}"
    return Charts(0, step * len(series["measured"]), [Chart(unit.capitalize(), note, lines)])


def _second(series: RunSeries, index: int) -> float:
    return series["fromSeconds"] + index * series["stepSeconds"]


def _changes(series: RunSeries, key: _Measure) -> Sequence[tuple[float, float]]:
    """Nothing changes before the first step or after the last, so their values hold on."""
    return [(index and _second(series, index), value) for index, value in enumerate(series[key])]


def _losses(series: RunSeries) -> list[tuple[float, float]]:
    spans, index = [], 0
    for lost, steps in groupby(series["neverDone"] or (), bool):
        first, index = index, index + len(list(steps))
        if lost:
            spans.append((_second(series, first), _second(series, index)))
    return spans


def limit_of(result: SimulatedLoad, name: str) -> float | None:
    limits = (target["limit"] for target in result["targets"] if target["name"] == name)
    return next(limits, None)


def _wait_target(result: SimulatedLoad) -> tuple[float, str] | None:
    limit = limit_of(result, "maxWait")
    if limit is None or not result["days"]:
        return None
    share = prose.number(result["days"][0]["percentile"])
    return limit, f"target for {share}%: {prose.duration(limit)}"
