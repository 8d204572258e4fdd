"""Workers measured from the metrics of the SimPy model."""

import math
from dataclasses import replace

import pytest

from dev.running import METRICS, failing, stamp
from dev.workers import Hidden, simulated
from tests.measurement.weeks import API, JOB, NAMED, QUEUE, STORAGE, assumed, codes, measured

NUMBERS = ("processingSeconds", "concurrency", "startupSeconds", "throughputPerReplica")


def holds(estimate, truth):
    return estimate["low"] <= truth <= (estimate["high"] or math.inf)


def require_truth(worker, hidden):
    rate = hidden.concurrency / hidden.seconds
    truths = (hidden.seconds, hidden.concurrency, hidden.startup, rate)
    for name, truth in zip(NUMBERS, truths, strict=True):
        assert holds(worker[name], truth), (name, worker[name])
    assert worker["throughputPerReplica"]["value"] == pytest.approx(rate, rel=0.2)


@pytest.mark.parametrize(
    "faults",
    [
        {},
        {"missing": 0.05, "drift": 0.05, "sampled_at": (7, 22, 37, 52)},
        {"idle_weekend": True, "kind": "subscription", "sampled_at": (0.1,)},
    ],
    ids=["usual", "missing minutes and drift", "idle weekend"],
)
def test_a_service_bus_worker(cloud, faults):
    hidden = replace(QUEUE, **faults)
    worker = measured(cloud, hidden, history="7d")["worker"]
    require_truth(worker, hidden)
    assert [worker[name]["source"] for name in NUMBERS[:2]] == ["measured", "fitted"]
    assert worker["throughputPerReplica"]["high"] < 2 * worker["throughputPerReplica"]["low"]


def test_only_the_containers_since_the_rollout_are_measured(cloud):
    result = measured(cloud, replace(QUEUE, before_rollout=2), history="7d")
    require_truth(result["worker"], QUEUE)
    assert "since its rollout" in assumed(result)["rollout"]


def test_a_storage_queue_worker(cloud):
    require_truth(measured(cloud, STORAGE, history="7d")["worker"], STORAGE)


def test_a_worker_that_was_never_full_has_only_a_lower_bound(cloud):
    hidden = replace(QUEUE, concurrency=32, target=2, in_bursts=0, minimum=1)
    routes = simulated(hidden).routes()
    (container,) = routes[hidden.document()["id"]]["properties"]["template"]["containers"]
    container["env"] = [{"name": "MAX_CONCURRENT_CALLS", "value": "32"}]
    result = measured(cloud, routes)
    slots, rate = (result["worker"][name] for name in ("concurrency", "throughputPerReplica"))
    assert (slots["value"] < 32, slots["high"], rate["high"]) == (True, None, None)
    assert holds(result["worker"]["processingSeconds"], hidden.seconds)
    assert "MAX_CONCURRENT_CALLS=32" in assumed(result)["concurrency-at-least"]


@pytest.mark.parametrize("holds_connections", [False, True])
def test_an_http_app_and_the_reading_that_its_replicas_follow(cloud, holds_connections):
    worker = measured(cloud, replace(API, holds_connections=holds_connections))["worker"]
    assert worker["processingSeconds"]["value"] == pytest.approx(API.seconds, rel=0.1)
    assert holds(worker["concurrency"], API.concurrency)
    assert worker["startupSeconds"]["value"] == pytest.approx(API.startup, abs=5)
    assert worker["holdsConnections"] is holds_connections


def test_requests_that_wait_for_a_slot_are_not_taken_for_concurrency(cloud):
    hidden = Hidden.drawn(2002, "http")
    worker = measured(cloud, hidden, history="7d")["worker"]
    assert worker["concurrency"]["value"] == hidden.concurrency == 1
    assert holds(worker["throughputPerReplica"], 1 / hidden.seconds)


@pytest.mark.parametrize(("seconds", "startup"), [(JOB.seconds, JOB.startup), (3, 20)])
def test_a_jobs_throughput_is_that_of_a_whole_execution(cloud, seconds, startup):
    worker = measured(cloud, replace(JOB, seconds=seconds, startup=startup))["worker"]
    assert holds(worker["processingSeconds"], seconds)
    assert holds(worker["startupSeconds"], startup)
    rate = worker["throughputPerReplica"]
    assert holds(rate, 1 / (seconds + startup))
    assert (rate["high"] < 1.3 * rate["low"], worker["concurrency"]["value"]) == (True, 1)


def test_the_start_of_containers_is_a_floor_for_the_start_up(cloud):
    container = {
        "restartCount": 0,
        "runningStateDetails": "Container started at 1/1/1970 2:03:00 AM",
    }
    replica = {"properties": {"createdTime": stamp(7200), "containers": [container]}}
    path = f"{QUEUE.document()['id']}/revisions/worker--new/replicas"
    result = measured(cloud, {**simulated(QUEUE).routes(), path: {"value": [replica]}})
    assert result["worker"]["startupSeconds"] == {
        "value": 180,
        "low": 180,
        "high": None,
        "source": "measured",
    }


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ({}, True),
        ({"UsageNanoCores": 3e7}, False),
        ({"RxBytes": 9e5}, False),
        ({"RxBytes": {}}, None),
    ],
    ids=["quiet", "polls with cpu", "polls over the network", "not on record"],
)
def test_whether_idle_replicas_get_the_idle_rate(cloud, use, expected):
    result = measured(cloud, simulated(QUEUE).routes(**use))
    assert result["worker"]["getsIdleRate"] is expected


def test_a_flag_wins_and_is_questioned_if_the_metrics_differ(cloud):
    result = measured(cloud, QUEUE, "--processing-time", "5s", "--concurrency", "2")
    assert result["worker"]["processingSeconds"] == {
        "value": 5,
        "low": 5,
        "high": 5,
        "source": "flag",
    }
    (finding,) = (it for it in result["findings"] if it["code"] == "flag-contradicts-metrics")
    assert finding["message"].startswith("--processing-time is 5 s, but")
    agreeing = measured(cloud, QUEUE, "--processing-time", "40s")
    assert "flag-contradicts-metrics" not in codes(agreeing)


def slower_at_first(times):
    """Return a worker that became faster in mid-week, with no rollout to show for it."""
    return replace(simulated(replace(QUEUE, before_rollout=times)), hidden=QUEUE).routes()


def test_the_range_covers_a_speed_that_changed(cloud):
    seconds = measured(cloud, slower_at_first(2), history="7d")["worker"]["processingSeconds"]
    assert (holds(seconds, QUEUE.seconds), holds(seconds, 2 * QUEUE.seconds)) == (True, True)


def test_a_speed_that_changed_far_is_declined(cloud):
    cloud.reset(slower_at_first(6))
    code, line = cloud.error("what-if", *NAMED, "--history", "7d")
    assert (code, "could not be measured" in line) == (2, True)


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        ({"CompleteMessage": 0}, "received and never completed"),
        ({"Replicas_average": 0}, "something else reads them too"),
        ({"ActiveMessages": {}}, "ActiveMessages"),
    ],
    ids=["receives and deletes", "another consumer", "no depth"],
)
def test_metrics_that_cannot_tell_are_declined(cloud, changed, reason):
    cloud.reset(simulated(QUEUE).routes(**changed))
    code, line = cloud.error("what-if", *NAMED, "--history", "2d")
    assert (code, reason in line) == (2, True), line
    assert "With --history, give --processing-time" in line


def test_an_apps_own_metrics_may_be_unreadable_if_the_flags_are_given(cloud):
    routes = {**simulated(QUEUE).routes(), QUEUE.document()["id"] + METRICS: failing(403)}
    result = measured(cloud, routes, "--processing-time", "40s")
    assert "403" in assumed(result)["worker-not-measured"]
    assert result["worker"]["processingSeconds"]["source"] == "flag"


@pytest.mark.sweep
@pytest.mark.parametrize("seed", range(12))
def test_the_range_holds_the_throughput_of_a_drawn_worker(cloud, seed):
    hidden = Hidden.drawn(seed)
    rate = measured(cloud, hidden, history="7d")["worker"]["throughputPerReplica"]
    assert holds(rate, hidden.concurrency / hidden.seconds)
