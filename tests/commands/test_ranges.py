"""Where Azure's behaviour is not certain, what-if gives both ends."""

from dataclasses import replace

import pytest

from azext_scaleplan.analysis.evaluation import Evaluation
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
