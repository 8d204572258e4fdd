import json
import re
import sys

import pytest

from dev import sandbox
from dev.fake_arm import SUBSCRIPTION, FakeArm
from dev.samples import APPS, ENVIRONMENT, app, bus, job, revision, usages

WORKER = app(bus(identity="system"), cooldownPeriod=600, pollingInterval=15)
MAILER = app(bus(7), name="mailer")
NAMED = ("-n", "worker", "-g", "shop")
USAGES = f"{ENVIRONMENT}/usages"
REVISIONS = f"{WORKER['id']}/revisions"


def failing(status):
    return lambda _request: (status, {"error": {"code": "Refused", "message": "Not\ntoday."}})


@pytest.fixture(scope="session")
def newest_sdk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", str(folder)]
    sandbox.quietly([*install, "azure-mgmt-appcontainers>=5"])
    return folder


@pytest.mark.parametrize("sdk", ["az's own", "newest"])
def test_keeps_what_the_old_sdk_models_drop(azure, sdk, request):
    if sdk == "newest":
        azure.env["PYTHONPATH"] = str(request.getfixturevalue("newest_sdk"))
    azure.serve(WORKER)
    azure.env["PYTHONVERBOSE"] = "1"
    done = azure.run("propose", *NAMED)
    assert json.loads(done.stdout)["scale"] == WORKER["properties"]["template"]["scale"]
    imported = re.search(r"code object from (.*)/azure/mgmt/appcontainers/", done.stderr)[1]
    assert imported.endswith(azure.env.get("PYTHONPATH") if sdk == "newest" else "site-packages")
    assert azure.env.requests[0].query == {"api-version": "2025-07-01"}


def test_jobs_and_revisions_by_name_and_by_id(azure):
    importer, old = job(bus(3)), revision(app(bus(9)), "old")
    azure.serve(WORKER, importer, old)

    def targets(*words):
        return azure.result("explain", *words, "--query", "definition.rules[].target")

    assert targets("--job", "-n", "importer", "-g", "shop") == [3]
    assert targets(*NAMED, "--revision", "worker--old") == [9]
    results = azure.result("explain", "--ids", old["id"], importer["id"], WORKER["id"])
    assert [item["definition"]["name"] for item in results] == ["worker--old", "importer", "worker"]
    assert azure.result("propose", "--ids", old["id"], "--target", "2")["apply"]["argv"] is None


def test_the_subscription_of_the_flag_or_the_id_is_used(azure):
    azure.serve(WORKER)
    assert azure.result("explain", *NAMED, "--subscription", "Fake subscription")["findings"] == []
    other = WORKER["id"].replace(SUBSCRIPTION, "00000000-0000-0000-0000-000000000009")
    code, line = azure.error("explain", "--ids", other)
    assert (code, "000000000009" in line) == (1, True)


def test_one_failure_among_several_ids_fails(azure):
    azure.serve(WORKER)
    code, line = azure.error("explain", "--ids", WORKER["id"], MAILER["id"])
    assert code == 3
    assert "mailer" in line


def test_defaults(azure):
    everything = f"/subscriptions/{SUBSCRIPTION}/providers/Microsoft.App/containerApps"
    azure.serve(WORKER, **{APPS: {"value": [MAILER]}, everything: {"value": [MAILER, WORKER]}})
    name = ("--query", "definition.name")
    assert azure.error("explain")[0] == 2
    azure.env["AZURE_DEFAULTS_CONTAINERAPP"] = "worker"
    assert azure.result("what-if", "--queue-depth", "600")["desiredReplicas"] == 30
    azure.env["AZURE_DEFAULTS_GROUP"] = "shop"
    assert azure.result("explain", *name) == "worker"
    azure.env.requests.clear()
    assert azure.result("explain", "--file", "-", *name, input=json.dumps(MAILER)) == "mailer"
    assert azure.result("explain", "--scale-rule-type", "http")["definition"]["name"] is None
    assert azure.env.requests == []
    del azure.env["AZURE_DEFAULTS_CONTAINERAPP"]
    assert azure.result("explain", *name) == "mailer"


def test_several_apps_are_listed_across_pages(azure):
    first = {"value": [WORKER], "nextLink": f"{azure.env.url}/page2"}
    azure.serve(**{APPS: first, "/page2": {"value": [MAILER]}})
    code, line = azure.error("explain", "-g", "shop")
    assert (code, line.endswith("Pick one with -n: mailer, worker.")) == (2, True)


def test_the_token_is_not_sent_to_another_host(azure):
    with FakeArm({}, login=False) as other:
        azure.serve(**{APPS: {"value": [], "nextLink": f"{other.url}/page2"}})
        code, line = azure.error("explain", "-g", "shop")
    assert (code, "another host" in line) == (1, True)


@pytest.mark.parametrize(("status", "exit_code"), [(403, 1), (404, 3), (429, 1), (500, 1)])
def test_azure_errors(azure, status, exit_code):
    azure.serve(**{WORKER["id"]: failing(status)})
    code, line = azure.error("explain", *NAMED)
    assert code == exit_code
    assert f"Azure answered {status} (Refused): Not today." in line


def test_not_logged_in(extension_dir):
    with FakeArm({}, extension_dir=extension_dir, login=False) as env:
        done = env.az("containerapp", "scale-plan", "explain", *NAMED)
        assert (done.returncode, done.stderr) == (
            1,
            "ERROR: Please run 'az login' to setup account.\n",
        )
        done = env.az("containerapp", "scale-plan", "explain", "-f", "-", input=json.dumps(WORKER))
        assert (done.returncode, env.requests, env.blocked) == (0, [], [])


def ceilings(result):
    return {ceiling["name"]: ceiling["replicas"] for ceiling in result["ceilings"]}


def test_the_core_ceiling_counts_the_apps_own_replicas_as_free(azure):
    own = revision(WORKER, "new", replicas=6)
    azure.serve(WORKER, **{USAGES: usages(100, 93), REVISIONS: {"value": [own]}})
    assert azure.result("propose", *NAMED)["proposed"]["maxReplicas"] == 20
    assert ceilings(azure.result("propose", *NAMED, "--cpu", "1"))["cores"] == 10
    assert ceilings(azure.result("propose", *NAMED, "--core-quota", "4"))["cores"] == 8


def test_other_active_revisions_take_their_maximum(azure):
    document = app(bus(), mode="Multiple")
    listed = [
        revision(document, "new", replicas=2),
        revision(app(maxReplicas=10), "old", replicas=4),
    ]
    azure.serve(document, **{USAGES: usages(20, 3), REVISIONS: {"value": listed}})
    result = azure.result("propose", *NAMED, "--concurrency", "1", "--max-in-flight", "25")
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
def test_a_workload_profile_has_its_own_quota(azure, profile, usage, expected):
    document = app(bus())
    document["properties"]["workloadProfileName"] = "big"
    profiles = [{"name": "big", "workloadProfileType": profile, "minimumCount": 2}]
    azure.serve(
        document, **{USAGES: usage, ENVIRONMENT: {"properties": {"workloadProfiles": profiles}}}
    )
    assert ceilings(azure.result("propose", *NAMED)) == {**expected, "platform": 1000}


def test_unreadable_usages_are_reported_and_passed_over(azure):
    azure.serve(WORKER, **{USAGES: failing(403)})
    result = azure.result("propose", *NAMED, "--concurrency", "4")
    assert ceilings(result) == {"platform": 1000}
    assert "core quota could not be read (Azure answered 403" in json.dumps(result["assumptions"])
