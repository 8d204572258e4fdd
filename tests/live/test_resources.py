import json

import pytest

from dev.running import failing
from dev.samples import APPS, ENVIRONMENT, app, bus, edited, job, revision, usages

WORKER = app(bus(identity="system"), cooldownPeriod=600, pollingInterval=15)
MAILER = app(bus(7), name="mailer")
NAMED = ("-n", "worker", "-g", "shop")
USAGES = f"{ENVIRONMENT}/usages"
REVISIONS = f"{WORKER['id']}/revisions"


def test_one_failure_among_several_ids_fails(cloud):
    cloud.serve(WORKER)
    code, line = cloud.error("explain", "--ids", WORKER["id"], MAILER["id"])
    assert code == 3
    assert "mailer" in line


def test_several_apps_are_listed_across_pages(cloud):
    first = {"value": [WORKER], "nextLink": f"{cloud.url}/page2"}
    cloud.serve(**{APPS: first, "/page2": {"value": [MAILER]}})
    code, line = cloud.error("explain", "-g", "shop")
    assert (code, line.endswith("Pick one with -n: mailer, worker.")) == (2, True)


@pytest.mark.parametrize(("status", "exit_code"), [(403, 1), (404, 3), (429, 1), (500, 1)])
def test_azure_errors(cloud, status, exit_code):
    cloud.serve(**{WORKER["id"]: failing(status)})
    code, line = cloud.error("explain", *NAMED)
    assert code == exit_code
    assert f"Azure answered {status} (Refused): Not today." in line


def ceilings(result):
    return {ceiling["name"]: ceiling["replicas"] for ceiling in result["ceilings"]}


def test_the_core_ceiling_counts_the_apps_own_replicas_as_free(cloud):
    own = revision(WORKER, "new", replicas=6)
    cloud.serve(WORKER, **{USAGES: usages(100, 93), REVISIONS: {"value": [own]}})
    assert cloud.result("propose", *NAMED)["proposed"]["maxReplicas"] == 20
    assert ceilings(cloud.result("propose", *NAMED, "--cpu", "1"))["cores"] == 10
    assert ceilings(cloud.result("propose", *NAMED, "--core-quota", "4"))["cores"] == 8


def test_other_active_revisions_take_their_maximum(cloud):
    document = app(bus(), mode="Multiple")
    listed = [
        revision(document, "new", replicas=2),
        revision(app(maxReplicas=10), "old", replicas=4),
    ]
    cloud.serve(document, **{USAGES: usages(20, 3), REVISIONS: {"value": listed}})
    result = cloud.result("propose", *NAMED, "--concurrency", "1", "--max-in-flight", "25")
    assert ceilings(result) == {"maxInFlight": 15, "cores": 30, "platform": 1000}


@pytest.mark.parametrize(
    ("profile", "usage", "expected"),
    [
        ("D4", usages(20, 12, "ManagedEnvironmentGeneralPurposeCores"), {"cores": 32}),
        (
            "Consumption-GPU-NC8as-T4",
            usages(3, 1, "ManagedEnvironmentConsumptionT4Gpus"),
            {"gpus": 2},
        ),
    ],
)
def test_a_workload_profile_has_its_own_quota(cloud, profile, usage, expected):
    document = app(bus())
    document["properties"]["workloadProfileName"] = "big"
    profiles = [{"name": "big", "workloadProfileType": profile, "minimumCount": 2}]
    cloud.serve(
        document, **{USAGES: usage, ENVIRONMENT: {"properties": {"workloadProfiles": profiles}}}
    )
    assert ceilings(cloud.result("propose", *NAMED)) == {**expected, "platform": 1000}


def test_unreadable_usages_are_reported_and_passed_over(cloud):
    cloud.serve(WORKER, **{USAGES: failing(403)})
    result = cloud.result("propose", *NAMED, "--concurrency", "4")
    assert ceilings(result) == {"platform": 1000}
    assert "core quota could not be read (Azure answered 403" in json.dumps(result["assumptions"])


@pytest.mark.parametrize(
    "reply",
    [
        {},
        {"value": []},
        {"properties": {}},
        {"error": {"code": "Odd"}},
        job(bus(), name="worker"),
        {**WORKER, "type": "Microsoft.Web/sites"},
    ],
)
def test_a_reply_that_is_not_an_app_is_an_error(cloud, reply):
    cloud.reset({WORKER["id"]: reply})
    assert cloud.error("explain", *NAMED) == (
        1,
        f"Azure's reply for {WORKER['id']} is not a container app.",
    )


def test_the_latest_revision_has_the_apps_timers(cloud):
    latest, old = revision(WORKER, "new"), revision(app(bus(9)), "old")
    cloud.serve(WORKER, latest, old)
    as_app, as_revision = (
        cloud.result("what-if", "--ids", item["id"], "--queue-depth", "9", "--target", "3")["apply"]
        for item in (WORKER, latest)
    )
    assert as_revision == as_app
    assert "600" in json.dumps(as_revision)
    findings = cloud.result("explain", "--ids", old["id"])["findings"]
    assert any("cooldownPeriod of an older revision" in item["message"] for item in findings)


def test_a_revision_that_is_shutting_down_takes_no_share(cloud):
    document = app(bus(), mode="Multiple")
    leaving = edited(revision(app(maxReplicas=10), "old"), runningState="Deprovisioning")
    cloud.serve(document, **{REVISIONS: {"value": [revision(document, "new"), leaving]}})
    result = cloud.result("propose", *NAMED, "--concurrency", "1", "--max-in-flight", "25")
    assert ceilings(result)["maxInFlight"] == 25
