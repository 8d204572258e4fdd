"""--namespace and `what-if --live`."""

import threading

import pytest

from dev.fake_arm import SUBSCRIPTION
from dev.running import (
    METRICS,
    ROLES,
    USAGES,
    deployed,
    failing,
    holder,
    holder_id,
    listing,
    metrics,
    queue,
    working,
)
from dev.samples import APPS, app, bus, cpu, http, usages

NAMED = ("-n", "worker", "-g", "shop", "--live")
BUS = holder_id()
QUEUE = f"{BUS}/queues/orders"
WORK = ("--processing-time", "10s", "--concurrency", "4")


def serve(cloud, routes, **more):
    cloud.reset({**routes, **more})


def reasons(result):
    return {gap["subject"]: gap["reason"] for gap in result["live"]["notChecked"]}


def test_namespace_names_the_source_of_a_connection_string(cloud):
    pages = {"value": [holder("other")], "nextLink": f"{cloud.url}/page2"}
    second = {"value": [holder(disableLocalAuth=True)]}
    serve(cloud, working(app(bus()), replicas=2), **{listing(): pages, "/page2": second})
    result = cloud.result("check", *NAMED, "--namespace", "Shop-Bus.servicebus.windows.net")
    worst = result["findings"][0]
    assert (result["passed"], worst["severity"], worst["code"]) == (
        False,
        "error",
        "local-auth-disabled",
    )


def test_a_namespace_in_another_subscription_is_given_by_its_id(cloud):
    far = BUS.replace(SUBSCRIPTION, "00000000-0000-0000-0000-000000000009")
    serve(cloud, working(app(bus())), **{far: holder(), f"{far}/queues/orders": queue(100)})
    result = cloud.result("explain", *NAMED, "--namespace", f"orders={far}")
    assert result["live"]["expectedReplicas"] == 5
    assert listing() not in {request.path for request in cloud.requests}


def test_independent_reads_are_in_flight_together(cloud):
    """Each of the three queues answers only once all have been asked for."""
    names, together = ("a", "b", "c"), threading.Barrier(3, timeout=10)

    def answer(_request):
        together.wait()
        return 200, queue(600)

    document = app(*(bus(name=name, identity="system") for name in names))
    serve(cloud, working(document), **{f"{BUS}/queues/{name}": answer for name in names})
    assert cloud.result("explain", *NAMED)["live"]["notChecked"] == []


def test_what_if_starts_from_the_backlog_the_replicas_and_the_arrivals(cloud):
    serve(cloud, working(replicas=7))
    live = cloud.result("what-if", *NAMED, *WORK)
    typed = ("--queue-depth", "600", "--current-replicas", "7", "--arrival-rate", "2")
    by_flags = cloud.result("what-if", *NAMED[:-1], *WORK, *typed)
    assert live["timeline"][0]["replicas"] == 7
    for key in ("timeline", "waitSeconds", "drainSeconds", "messages", "summary"):
        assert live[key] == by_flags[key]


def test_what_if_holds_each_rules_reading_and_stops_at_the_free_cores(cloud):
    document = app(bus(identity="system"), http(), cpu(50), minReplicas=1)
    own = {document["id"] + METRICS: metrics(Requests=6000, ResponseTime=80, CpuPercentage=75)}
    serve(cloud, working(document, replicas=4), **own, **{USAGES: usages(100, 95)})
    result = cloud.result("what-if", *NAMED, "--queue-depth", "400")
    assert [rule["desiredReplicas"] for rule in result["rules"]] == [20, 2, 6]
    assert cloud.result("what-if", *NAMED)["rules"][1]["reading"] == 100
    assert (result["desiredReplicas"], result["limitedBy"]) == (14, "cores")


def test_what_if_on_an_http_app_takes_the_response_time(cloud):
    document = app(http(), minReplicas=1)
    own = {document["id"] + METRICS: metrics(Requests=600, ResponseTime=250)}
    serve(cloud, deployed(document, 2), **own)
    result = cloud.result("what-if", *NAMED, "--duration", "5m")
    assert result["load"]["processingSeconds"] == 0.25
    assert result["messages"] == pytest.approx(3000, rel=0.1)


def test_what_if_does_not_take_what_it_could_not_read_for_zero(cloud):
    serve(cloud, working(), **{QUEUE: failing(403)})
    code, line = cloud.error("what-if", *NAMED, *WORK)
    assert (code, "--queue-depth" in line, "namespaces/queues/read" in line) == (1, True, True)
    serve(cloud, working(), **{BUS + METRICS: failing(403)})
    code, line = cloud.error("what-if", *NAMED, *WORK, "--drain-within", "10m")
    assert (code, "--arrival-rate" in line) == (1, True)
    assert "the backlog alone" in cloud.result("what-if", *NAMED, *WORK)["summary"]


def test_what_if_says_when_the_app_is_not_as_the_model_has_it(cloud):
    serve(cloud, working(replicas=0), **{BUS + ROLES: {"value": []}})
    result = cloud.result("what-if", "--ids", f"{APPS}/worker", "--live", *WORK)
    assert "But: No role to read queue 'orders' was found" in result["summary"]


def test_what_if_asks_which_rule_the_work_is_for(cloud):
    serve(cloud, working(app(bus(identity="system"), http())))
    code, line = cloud.error("what-if", *NAMED, *WORK)
    assert (code, "fits several rules (orders, web). Pick one" in line) == (2, True)
    assert "--load" not in line
