"""`propose` with a name and nothing else."""

import re
from dataclasses import replace

import pytest

from dev.running import METRICS, failing, holder, holder_id, listing
from dev.samples import GROUP_ID, app, bus
from dev.workers import simulated
from tests.measurement.weeks import API, JOB, NAMED, QUEUE, STORAGE, assumed, measured


@pytest.mark.parametrize(
    "hidden",
    [API, JOB, *(pytest.param(it, marks=pytest.mark.sweep) for it in (QUEUE, STORAGE))],
    ids=lambda hidden: hidden.kind,
)
def test_a_name_is_enough(cloud, hidden):
    cloud.reset(simulated(hidden).routes())
    result = cloud.result("propose", *NAMED)
    current, proposed = (result["outcome"][key] for key in ("current", "proposed"))
    assert (result["feasible"], proposed["passed"]) == (True, True)
    assert proposed["cost"]["monthly"]["total"] <= current["cost"]["monthly"]["total"]
    assert result["worker"]["processingSeconds"]["source"] == "measured"
    assert "todays-service" in assumed(result)


def test_history_none_reads_no_metric(cloud):
    cloud.reset(simulated(QUEUE).routes())
    assert cloud.result("propose", *NAMED, "--history", "none")["outcome"] is None
    assert not any(request.path.endswith(METRICS) for request in cloud.requests)


@pytest.mark.parametrize(
    ("hidden", "routes", "why"),
    [
        (QUEUE, {holder_id() + METRICS: failing(403)}, "Microsoft.Insights/metrics/read"),
        (replace(QUEUE, messages=100), {}, "it takes 200"),
        (replace(JOB, messages=7), {}, "it takes 10"),
    ],
    ids=["unreadable", "few messages", "few executions"],
)
def test_without_a_usable_history_the_formulas_answer_and_say_why(cloud, hidden, routes, why):
    cloud.reset({**simulated(hidden).routes(), **routes})
    result = cloud.result("propose", *NAMED)
    assert (result["outcome"], result["changes"], why in result["summary"]) == (None, [], True)
    code, line = cloud.error("propose", *NAMED, "--max-wait", "2m")
    assert (code, why in line, "--history" in line) == (2, True, False)
    assert re.search("--max-wait, give --processing-time .* and --concurrency", line)


def behind_a_connection_string(**queues):
    """Return a worker whose rule names no namespace. Each further one has the queue given."""
    routes, document = simulated(QUEUE).routes(), app(bus(QUEUE.target, queueName="worker"))
    listed = [holder(name) for name in ("shop-bus", *queues)]
    for name, queue in {"shop-bus": "worker", **queues}.items():
        routes[f"{holder_id(name)}/queues"] = {"value": [{"name": queue}]}
    return {**routes, document["id"]: document, listing(): {"value": listed}}


def test_the_namespace_of_a_connection_string_is_found_by_its_queue(cloud):
    routes = behind_a_connection_string(mail="letters")
    elsewhere = holder_id("test-bus").replace(GROUP_ID, f"{GROUP_ID}-test")
    routes[listing()]["value"].append({"id": elsewhere})
    routes[f"{elsewhere}/queues"] = {"value": [{"name": "worker"}]}
    result = measured(cloud, routes)
    assert "namespace 'shop-bus', which has queue 'worker'" in assumed(result)["namespace-found"]
    assert result["worker"]["concurrency"]["value"] == QUEUE.concurrency


@pytest.mark.parametrize("doubt", ["two have it", "one is unreadable", "nothing arrived"])
def test_a_namespace_that_is_in_doubt_is_asked_for(cloud, doubt):
    routes = behind_a_connection_string(mail="worker" if doubt == "two have it" else "letters")
    if doubt == "one is unreadable":
        routes[f"{holder_id('mail')}/queues"] = failing(403)
    if doubt == "nothing arrived":
        routes[holder_id() + METRICS] = simulated(QUEUE).metrics(0, IncomingMessages=0)
    cloud.reset(routes)
    code, line = cloud.error("what-if", *NAMED, "--history", "7d")
    assert (code, "--namespace NAME" in line) == (2, True)
