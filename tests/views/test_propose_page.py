import re

import pytest

from azext_scaleplan.views import page_for, page_of
from azext_scaleplan.views.charts import Charts, Curve
from azext_scaleplan.views.html import html_text
from azext_scaleplan.views.markdown import markdown_text
from dev.samples import app, bus, edited, job

WORK = "propose --processing-time 10 --concurrency 4"
BURST = f"{WORK} --burst 1200@07:00 --drain-within 10m --requests-per-minute 300"


def blocks(result, kind):
    parts = page_for("propose", result).parts
    return [block for part in parts for block in part.blocks if isinstance(block, kind)]


def test_current_stands_beside_proposed(plan):
    result = plan(BURST, app(bus()))
    (charts,) = blocks(result, Charts)
    replicas = next(chart for chart in charts.charts if chart.title == "Replicas")
    assert {line.name: line.peak for line in replicas.lines} == {
        name: side["peakReplicas"] for name, side in result["outcome"].items()
    }
    page = page_of("propose", result, details=True)
    assert re.search("targets +missed +passed", page)
    assert re.search(r"calls throttled +[1-9][\d,]* +0\n", page)
    assert "| current | missed |" in markdown_text([page_for("propose", result)])


def test_the_curve_has_each_alternative_and_the_current_settings(plan):
    result = plan(BURST, app(bus()))
    (curve,) = blocks(result, Curve)
    assert (len(curve.points), curve.limit) == (len(result["alternatives"]) + 1, 600)
    assert {point.name: (point.seconds, point.cost) for point in curve.points if point.name} == {
        name: pytest.approx((side["drainSeconds"], side["cost"]["monthly"]["total"]))
        for name, side in result["outcome"].items()
    }
    assert html_text([page_for("propose", result)]).count('style="left:') > len(curve.points)


@pytest.mark.parametrize(
    ("document", "line", "names"),
    [
        (
            job(bus(1), maxExecutions=2),
            f"{WORK} --burst 100@07:00 --drain-within 5m",
            ["current", "proposed"],
        ),
        (None, f"{BURST} --scale-rule-type azure-queue", ["proposed"]),
        (app(bus()), f"{WORK} --queue-depth 5k --drain-within 5", ["current", "closest"]),
        (edited(app(bus()), workloadProfileName="unknown"), BURST, ["current", "proposed"]),
        (app(bus()), f"{WORK} --requests-per-minute 300", None),
    ],
)
def test_every_kind_of_proposal_has_its_page_and_reports(plan, document, line, names):
    result = plan(line, document)
    drawn = [[line.name for line in item.charts[1].lines] for item in blocks(result, Charts)]
    assert drawn == [names] * bool(names)
    lines = page_of("propose", result, details=True).splitlines()
    assert max(len(text) for text in lines if not text.startswith("az ")) <= 80
    verdict = "Feasible" if result["feasible"] else "Infeasible"
    for layout in (html_text, markdown_text):
        assert verdict in layout([page_for("propose", result)])


def test_a_finding_that_the_proposal_mends_gives_no_second_piece_of_advice(plan):
    result = plan(f"{WORK} --requests-per-minute 300", app(bus()))
    assert result["mendedFindings"] == ["max-above-quota"]
    assert "max-above-quota" not in page_of("propose", result)
    assert "max-above-quota" in page_of("propose", result, details=True)
