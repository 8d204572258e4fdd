import re

import pytest

from azext_scaleplan.views import page_of
from azext_scaleplan.views.charts import Chart, Charts, Line, clock, levels, short
from azext_scaleplan.views.style import PLAIN, Style
from azext_scaleplan.views.text_charts import drawn
from dev.samples import app, bus, http, job

WORK = "--processing-time 10 --concurrency 4"


def test_a_chart_in_characters():
    line = Line("", [(0, 0), (30, 1), (60, 100), (90, 50), (105, None)])
    assert list(drawn(Charts(0, 124, [Chart("Replicas", "", [line])]), PLAIN)) == [
        "Replicas     100 |                              ###############",
        "                 |                              ###############",
        "                 |                              #######################",
        "                 |               ...............#######################",
        "               0 +---------------+--------------+--------------+--------------+-",
        "                 0              30s            60s            90s             2m",
    ]


def test_a_wide_column_shows_the_mean_under_the_peak():
    changes = [(second, 4 * (second % 120 == 0)) for second in range(0, 62 * 120, 60)]
    chart = Chart("Replicas", "", [Line("", changes, means=changes)])
    *rows, _, _, key = drawn(Charts(0, 62 * 120, [chart]), PLAIN)
    assert [row.partition("|")[2] for row in rows] == [mark * 62 for mark in "~~##"]
    assert key.strip() == "Each column shows its highest point; ~ is above its mean."


def test_lines_that_are_compared_share_their_scales():
    lines = [Line("current", [(0, 8), (30, 0)]), Line("proposed", [(0, 4)])]
    heading, *rows, _, _ = drawn(Charts(0, 60, [Chart("Replicas", "", lines)]), PLAIN)
    assert heading.split() == ["current", "proposed"]
    assert [[side.count("#") for side in row.split("|")[1:]] for row in rows] == [
        *[[15, 0]] * 2,
        *[[15, 29]] * 2,
    ]


@pytest.mark.parametrize(
    ("document", "flags", "titles"),
    [
        (app(bus()), "--queue-depth 600", ["Replicas"]),
        (app(bus()), "--queue-depth 0", []),
        (app(bus()), f"--queue-depth 0 {WORK}", ["Backlog", "Replicas"]),
        (app(bus()), f"--arrival-rate 1/min --duration 30d {WORK}", ["Backlog", "Replicas"]),
        (app(http()), f"--request-rate 500 --duration 60 {WORK}", ["Backlog", "Replicas"]),
        (
            app(http()),
            f"--request-rate 100 --duration 10m --workload-profile-type Flex {WORK}",
            ["Backlog", "Replicas"],
        ),
        (job(bus(1)), f"--burst 150k@07:00 {WORK}", ["Backlog", "Executions"]),
    ],
)
def test_pages_draw_what_there_is_in_80_columns(plan, document, flags, titles):
    page = page_of("what_if", plan(f"what-if {flags}", document), Style("utf-8"), details=True)
    assert re.findall(r"^(\w+) +[\d.,kM]+ │", page, re.MULTILINE) == titles
    assert max(map(len, page.splitlines())) <= 80


def test_colour_adds_nothing_else(plan):
    result = plan(f"what-if --queue-depth 600 --max-wait 5s {WORK}", app(bus()))
    plain, painted = (page_of("what_if", result, Style("utf-8", colour)) for colour in (0, 1))
    assert painted.startswith("\x1b[1;31mMissed\x1b[0m.")
    assert re.sub(r"\x1b\[[0-9;]+m", "", painted) == plain


@pytest.mark.parametrize("encoding", ["ascii", "cp437", "cp1252"])
def test_an_encoding_without_blocks_gets_ascii(plan, encoding):
    page = page_of("what_if", plan("what-if --queue-depth 600", app(bus())), Style(encoding))
    assert page.isascii()
    assert "###" in page


def test_labels():
    assert [short(value) for value in (0, 2.5, 12_000, 999_600, 1_250_000, 1e12)] == [
        *("0", "2.5", "12,000", "1M", "1.25M", "1T")
    ]
    assert [clock(seconds) for seconds in (0, 90, 25_275, 3 * 86400 + 3600)] == [
        *("0", "90s", "7h1m15s", "3d1h")
    ]
    assert levels(50, 4) == [0, 20, 40, 60]
    assert levels(0, 4, least=1) == [0, 1]
    assert levels(1273, 4, in_seconds=True) == [0, 600, 1200, 1800]
