from collections import Counter
from types import SimpleNamespace

import pytest

from azext_scaleplan.live import throttling
from dev.running import METRICS, deployed, holder_id, listing, queue, working
from dev.samples import app, bus


@pytest.fixture
def clock(monkeypatch):
    def sleep(seconds):
        clock.now += seconds

    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now, sleep=sleep)
    monkeypatch.setattr(throttling, "time", clock)
    return clock


def test_reads_never_empty_the_bucket_and_wait_no_longer_than_needed(clock):
    budget = throttling.ReadBudget()
    for count in range(1, 1001):
        budget.spend()
        assert clock.now == pytest.approx(max(0, count - 200) / 25)


def test_reads_slow_down_when_azure_says_that_few_are_left(clock):
    budget = throttling.ReadBudget()
    budget.lower_to(1)
    budget.spend()
    assert clock.now == pytest.approx(2)


def test_apps_on_one_namespace_share_its_reads(cloud):
    names = ("orders", "refunds", "returns")
    apps = [app(bus(name=name, identity="system"), name=name) for name in names]
    routes = working()
    for document in apps:
        routes |= deployed(document)
        routes[f"{holder_id()}/queues/{document['name']}"] = queue(name=document["name"])
    cloud.reset(routes)
    flags = ("--history", "1h", "--processing-time", "1s")
    assert len(cloud.result("what-if", "--ids", *(it["id"] for it in apps), *flags)) == 3
    asked = Counter((it.path, it.query.get("metricnames")) for it in cloud.requests)
    assert asked[listing(), None] == asked[holder_id() + METRICS, "ThrottledRequests"] == 1
    assert asked[holder_id() + METRICS, "IncomingMessages"] == 3
