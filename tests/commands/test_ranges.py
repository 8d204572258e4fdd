"""Where Azure's behaviour is not certain, what-if gives both ends."""

from dataclasses import replace

import pytest

from azext_scaleplan.analysis.evaluation import Evaluation
from azext_scaleplan.commands.what_if import WhatIfRequest, what_if
from azext_scaleplan.views import page_of
from dev.experiments import experiment
from dev.samples import app, bus, custom, http

RENDERS = "--request-rate 19/min --processing-time 5.4s --concurrency 2 --duration 6h"


def test_a_low_http_target_holds_many_replicas(plan):
    result = plan(f"what-if {RENDERS}", app(http(6), maxReplicas=45))
    high = result["heldConnections"]
    # On Azure this load held 11 to 12 replicas.
    assert result["replicaSeconds"] / 21600 < 2 < 10 < high["replicaSeconds"] / 21600 < 14
    assert high["cost"]["monthly"]["total"] > 5 * result["cost"]["monthly"]["total"]
    assert f"it peaks at {high['peakReplicas']}" in result["summary"]
    assert "runs up to 10" in plan("what-if --request-rate 19/min", app(http(6)))["summary"]


def test_a_high_http_target_has_no_range(plan):
    result = plan(f"what-if {RENDERS}", app(http(50)))
    assert result["heldConnections"] == {key: result[key] for key in result["heldConnections"]}
    assert "connections" not in result["summary"]
    assert (
        plan("what-if --queue-depth 5 --processing-time 1", app(bus()))["heldConnections"] is None
    )


def test_held_connections_do_not_keep_an_app_awake():
    low = experiment(app(http(2)), RENDERS)
    stops = [it.run().steps[-1] for it in (low, low.holding_connections(True))]
    assert stops[0].replicas == stops[1].replicas == 0
    assert stops[1].ms == pytest.approx(stops[0].ms, abs=30_000)


def test_clients_wait_for_their_answers(plan):
    flags = (
        "what-if --concurrent-requests 6 --concurrency 2 --processing-time 20s --processing-cv 0"
    )
    result = plan(flags, app(ingress="Auto"))
    # Six clients take turns at two slots, and the default target of 10 is never reached.
    assert (result["peakReplicas"], result["waitSeconds"]["p50"]) == (1, 40)
    assert result["messages"] == result["completedMessages"] == pytest.approx(360, abs=6)
    assert "has a target of 10, and a replica works on only 2" in result["summary"]


@pytest.mark.parametrize(("seconds", "slots"), [(0.5, 40), (0.5, 10), (0.01, 10)])
def test_clients_follow_littles_law(plan, seconds, slots):
    flags = f"--concurrent-requests 20 --concurrency {slots} --processing-time {seconds}"
    result = plan(f"what-if {flags} --max-lost 0", app(http(), minReplicas=1, maxReplicas=1))
    busy = min(20, slots)
    assert result["messages"] == pytest.approx(3600 * busy / seconds, rel=0.02)
    assert result["waitSeconds"]["p50"] == pytest.approx((20 / busy - 1) * seconds, rel=0.1)
    assert result["passed"] is True


def test_clients_that_time_out_try_again(plan):
    flags = "--concurrent-requests 3 --processing-time 1 --startup-time 100 --request-timeout 30"
    result = plan(f"what-if {flags}", app(http()))
    assert result["timedOutRequests"] == 3 * 3


def test_memory_that_each_replica_holds_climbs_to_the_maximum(plan):
    document = app(custom("memory", type="Utilization", value=50), minReplicas=2, maxReplicas=20)
    result = plan("what-if --metric memory=56", document)
    assert (result["peakReplicas"], result["heldMemory"]) == (3, {"peakReplicas": 20})
    assert "it climbs to 20" in result["summary"]
    assert "climbs" not in plan("what-if --metric memory=40", document)["summary"]


def test_the_cost_without_the_idle_rate(plan):
    flags, document = (
        "--processing-time 10 --arrival-rate",
        app(bus(), minReplicas=2, maxReplicas=2),
    )
    month = plan(f"what-if {flags} 1/min", document)["cost"]["monthly"]
    assert month["total"] < month["withoutIdleRate"] == pytest.approx(2 * 39.42)
    assert plan(f"what-if {flags} 11/min", document)["cost"]["monthly"]["withoutIdleRate"] is None
    prepared = experiment(document, f"{flags} 1/min")
    worker = replace(prepared.scenario.worker, gets_idle_rate=False)
    polling = prepared.of(prepared.definition, replace(prepared.scenario, worker=worker))
    assert Evaluation.of(polling).monthly_cost == pytest.approx(2 * 39.42)


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        (f"{RENDERS} --max-monthly-cost 100", "maxMonthlyCost"),
        (
            "--concurrent-requests 6 --concurrency 2 --processing-time 20 --max-in-flight 5",
            "maxInFlight",
        ),
    ],
)
def test_a_limit_must_hold_with_held_connections_too(plan, flags, name):
    result = plan(f"what-if {flags}", app(http(6), maxReplicas=45))
    assert [it["name"] for it in result["targets"] if not it["met"]] == [name]
    assert result["summary"].startswith("Missed. If idle connections count")
    assert plan(f"what-if {flags}", app(http(30), maxReplicas=45))["passed"] is True


@pytest.mark.parametrize(("holds", "passed"), [(None, False), (True, False), (False, True)])
def test_an_apps_history_decides_which_case_counts(holds, passed):
    prepared = experiment(app(http(6), maxReplicas=45), f"{RENDERS} --max-monthly-cost 100")
    scenario = prepared.holding_connections(holds).scenario
    result = what_if(WhatIfRequest(prepared.definition, [scenario])).result
    assert result["passed"] is passed
    assert ("idle connections count," in result["summary"]) is (holds is None)
    assert ("The same if idle" in page_of("what_if", result, details=True)) is (holds is None)


def test_a_passing_page_shows_both_ends(plan):
    document = app(http(6), maxReplicas=45)
    result = plan(f"what-if {RENDERS} --max-wait 1m", document)
    page = page_of("what_if", result)
    assert result["passed"] is True
    for case in (result, result["heldConnections"]):
        assert f"${case['cost']['monthly']['total']:,.2f}" in page


@pytest.mark.parametrize("line", ["explain", "what-if --arrival-rate 1/min --processing-time 10"])
def test_pages_show_both_prices(plan, line):
    page = plan.page(line, app(bus(), minReplicas=2, maxReplicas=3), details=False)
    assert "($78.84 without the idle rate)" in " ".join(page.split())


def test_a_low_http_target_is_not_advised_bare(plan):
    flags = "what-if --concurrent-requests 6 --concurrency 2 --processing-time 20s"
    fixes = {it["code"]: it["fix"] for it in plan(flags, app(ingress="Auto"))["problems"]}
    assert fixes["target-above-concurrency"].startswith("Raise --min-replicas.")
