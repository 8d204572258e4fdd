"""`review` on running apps."""

from collections import Counter
from dataclasses import replace

import pytest

from azext_scaleplan.views import page_of
from dev.estates import group_of
from dev.running import METRICS, USAGES, deployed, failing, holder_id, listing, metrics, queue
from dev.samples import APPS, app, bus, cpu, custom, http, usages
from dev.workers import Hidden, simulated

# Both keep far more replicas than their work needs.
LARGE = Hidden(seed=1, messages=6000, target=1)
SMALL = Hidden(seed=2, messages=4000, target=4)


def rows(result):
    return {row["name"]: row for row in result["apps"]}


def serve(cloud, *others, **weeks):
    cloud.reset(group_of({name: simulated(it) for name, it in weeks.items()}, *others))


def unused(document):
    routes = {document["id"] + METRICS: metrics(Requests=0, Replicas=2)}
    return {**deployed(document, 2), **routes, f"{holder_id()}/queues/quiet": queue(name="quiet")}


def test_each_app_gets_what_propose_would_say_and_the_largest_saving_leads(cloud, plan):
    serve(cloud, small=SMALL, large=LARGE)
    result = plan("review -g shop --history 3d")
    reads = Counter(request.path for request in cloud.requests)
    assert (plan.exit_code, result["passed"], list(rows(result))) == (0, None, ["large", "small"])
    assert reads[listing()] == 1
    large = rows(result)["large"]
    assert large["resourceId"] == f"{APPS}/large"
    assert large["saving"] == pytest.approx(
        large["monthlyCost"] - large["proposedMonthlyCost"], abs=0.011
    )
    small = rows(result)["small"]["saving"]
    assert result["totals"]["saving"] == pytest.approx(large["saving"] + small, abs=0.011)
    assert large["saving"] > small
    alone = plan("propose -n large -g shop --history 3d")
    assert large["proposal"]["apply"]["command"] == alone["apply"]["command"]


@pytest.mark.parametrize("rule", [http(), cpu(), bus(name="quiet", identity="system")])
def test_an_app_that_is_kept_warm_for_nothing_stands_out(cloud, plan, rule):
    ingress = None if rule["name"] == "quiet" else "http"
    serve(cloud, unused(app(rule, name="idle", ingress=ingress, minReplicas=2)), small=SMALL)
    result = plan("review -g shop --history 2d")
    idle = rows(result)["idle"]
    assert (idle["idle"], idle["proposal"]) == (True, None)
    assert idle["monthlyCost"] == pytest.approx(
        plan("explain -n idle -g shop")["cost"]["atFloor"]["total"], abs=0.01
    )
    assert "1 app is kept warm with no traffic" in result["summary"]
    assert "[idle-minimum]" in page_of("review", result)


def test_apps_that_are_broken_or_unread_cost_the_others_nothing(cloud, plan):
    broken = app(custom("azure-servicebus", "q", messageCount=5), name="broken")
    denied = app(http(), name="denied")
    others = deployed(broken), {**deployed(denied), denied["id"] + METRICS: failing(403)}
    serve(cloud, *others, large=LARGE)
    found = rows(plan("review -g shop --history 3d"))
    assert (plan.exit_code, found["broken"]["broken"]) == (4, True)
    assert "Requests" in found["denied"]["reason"]
    assert found["denied"]["monthlyCost"] is None
    assert found["large"]["saving"] > 0


def test_a_full_environment_leaves_each_app_the_replicas_that_it_ran(cloud, plan):
    weeks = {name: simulated(replace(SMALL, maximum=300)) for name in ("a", "b")}
    cloud.reset({**group_of(weeks), USAGES: usages(200, 0)})
    result = plan("review -g shop --history 3d")
    (quota,) = result["quotas"]
    assert (plan.exit_code, quota["met"], quota["basis"]) == (0, False, "maximums")
    assert quota["proposedPeak"] <= quota["limit"] < quota["peak"]
    for row in result["apps"]:
        outcome = row["proposal"]["outcome"]
        assert row["proposal"]["proposed"]["maxReplicas"] >= outcome["current"]["peakReplicas"]


def test_an_id_that_is_not_found_gets_a_row(cloud, plan):
    serve(cloud, small=SMALL)
    found = rows(plan(f"review --ids {APPS}/small {APPS}/gone --history 3d"))
    assert "not found" in found["gone"]["reason"]
    assert found["small"]["proposal"]


def test_a_review_in_which_nothing_could_be_read_is_no_pass(cloud, plan):
    denied = app(http(), name="denied")
    serve(cloud, {**deployed(denied), denied["id"] + METRICS: failing(403)})
    assert (plan("review -g shop")["passed"], plan.exit_code) == (False, 1)
