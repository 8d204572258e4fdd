import pytest

from azext_scaleplan.views.tables import table_of
from dev.samples import app, bus, cpu, cron, custom, http, job

DOCUMENTS = [
    app(bus(12_000, activationMessageCount=5), http(), cpu(), cron(), maxReplicas=1000),
    app(bus(), custom("prometheus", threshold=0.25), minReplicas=2, cooldownPeriod=60),
    job(bus(1), parallelism=4),
]


@pytest.mark.parametrize("document", DOCUMENTS)
@pytest.mark.parametrize(
    "line",
    [
        "explain",
        "what-if --queue-depth 1M --max-replicas 900",
        "propose --concurrency 4 --processing-time 10 --arrival-rate 1 --max-wait 5m",
    ],
)
def test_pages_fit_80_columns_but_for_commands(plan, line, document):
    lines = plan.page(line, document).splitlines()
    assert max(len(text) for text in lines if not text.startswith("az ")) <= 80
    assert all(text.isascii() for text in lines)


def test_explain_fits_one_screen(plan):
    assert len(plan.page("explain", app(bus())).splitlines()) <= 24


def test_ladder_table(plan):
    result = plan("explain", job(bus(), maxExecutions=2))
    assert table_of("explain", result)[1:] == [
        {"Rule": "orders", "From": 1, "To": 20, "Unit": "messages", "Executions": 1},
        {"Rule": "orders", "From": 21, "To": "and up", "Unit": "messages", "Executions": 2},
    ]


def test_tables_of_several_results_name_each_app(plan):
    results = [plan("propose --concurrency 4", app(bus(), name=name)) for name in "ab"]
    rows = [row for row in table_of("propose", results) if row["Setting"] == "target"]
    assert [(row["Name"], row["From"], row["To"]) for row in rows] == [("a", 20, 4), ("b", 20, 4)]


def test_a_name_cannot_steer_the_terminal(plan):
    document = app(bus(name="a\x1b[2J\nb"))
    for line in ("explain", "what-if --queue-depth 5", "propose --concurrency 4"):
        rows = table_of(line.split()[0].replace("-", "_"), plan(line, document))
        cells = [str(value) for row in rows for value in row.values()]
        assert "\x1b" not in plan.page(line, document) + "".join(cells)
