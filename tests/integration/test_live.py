import json
import re
import signal
import subprocess
import sys
import threading
import time

import pytest

from dev import sandbox
from dev.fake_arm import SUBSCRIPTION, FakeArm
from dev.running import ROLES, failing, holder_id, listing, queue, working
from dev.samples import APPS, app, bus, job, revision
from tests.diagnosis.scenes import EXPECTED, IDS, LIVE, ROUTES

WORKER = app(bus(identity="system"), cooldownPeriod=600, pollingInterval=15)
MAILER = app(bus(7), name="mailer")
NAMED = ("-n", "worker", "-g", "shop")
BUS = holder_id()
QUEUE = f"{BUS}/queues/orders"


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


def test_the_token_is_not_sent_to_another_host(azure):
    with FakeArm({}, login=False) as other:
        azure.serve(**{APPS: {"value": [], "nextLink": f"{other.url}/page2"}})
        code, line = azure.error("explain", "-g", "shop")
    assert (code, "another host" in line) == (1, True)


def test_not_logged_in(extension_dir):
    with FakeArm({}, extension_dir=extension_dir, login=False) as env:
        done = env.az("containerapp", "scale-plan", "explain", *NAMED)
        assert (done.returncode, done.stderr) == (
            1,
            "ERROR: Please run 'az login' to setup account.\n",
        )
        done = env.az("containerapp", "scale-plan", "explain", "-f", "-", input=json.dumps(WORKER))
        assert (done.returncode, env.requests, env.blocked) == (0, [], [])


def test_an_error_of_azure_is_one_line(azure):
    azure.serve(**{WORKER["id"]: failing(403)})
    assert azure.error("explain", *NAMED) == (
        1,
        "ERROR: Azure answered 403 (Refused): Not today. The Reader role on it is enough.",
    )


def reasons(result):
    return {gap["subject"]: gap["reason"] for gap in result["live"]["notChecked"]}


def test_a_time_out_costs_one_fact_and_retry_after_is_waited_for(azure):
    released, asked = threading.Event(), []

    def throttled(request):
        asked.append(time.monotonic())
        return (
            failing(429, **{"Retry-After": "1"})(request) if len(asked) == 1 else (200, queue(600))
        )

    azure.serve(**{**working(), QUEUE: throttled, BUS + ROLES: lambda _: (released.wait(), {})})
    azure.env["AZURE_SCALEPLAN_TIMEOUT"] = "1s"
    try:
        result = azure.result("explain", *NAMED, "--live")
    finally:
        released.set()
    assert reasons(result) == {"the role of rule 'orders'": "The request to Azure timed out"}
    assert (result["live"]["expectedReplicas"], result["findings"]) == (30, [])
    assert asked[1] - asked[0] >= 1


def test_a_next_page_on_another_host_is_not_read(azure):
    with FakeArm({}, login=False) as other:
        azure.serve(**{**working(), listing(): {"value": [], "nextLink": f"{other.url}/page2"}})
        result = azure.result("explain", *NAMED, "--live")
        assert other.requests == []
    assert "another host" in reasons(result)["the queue of rule 'orders'"]
    assert (result["live"]["cause"], result["live"]["replicas"]) == (None, 30)


@pytest.mark.parametrize(
    ("words", "stalled"),
    [(("check", *NAMED, "--live"), QUEUE), (("explain", *NAMED), WORKER["id"])],
    ids=["side by side", "the app itself"],
)
def test_ctrl_c_stops_a_command_while_azure_stalls(azure, words, stalled):
    asked, released = threading.Event(), threading.Event()
    azure.serve(**{**working(), stalled: lambda _: (asked.set(), released.wait()) and (200, {})})
    command = [*sandbox.AZ, "containerapp", "scale-plan", *words]
    with subprocess.Popen(
        command,
        env=azure.env,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert asked.wait(60)
            process.send_signal(signal.SIGINT)
            # The time-out of a read is 15 s. A busy machine may take a few to end Python.
            assert process.wait(5) == 130
        finally:
            released.set()
        assert "Traceback" not in process.stderr.read()


# Runs each line of standard input as an az command, and prints its exit code.
MANY_COMMANDS = """
import shlex, sys
from azure.cli.core import get_default_cli
for line in sys.stdin.readlines():
    try:
        code = get_default_cli().invoke(shlex.split(line)[1:], out_file=sys.stderr)
    except SystemExit as stop:
        code = stop.code
    print(code)
"""


def test_az_takes_the_commands_that_are_printed(azure):
    names = [
        "well",
        "importer",
        "stuck",
        "no-cores",
        "two",
        "stopped",
        "no-queue",
        "no-role",
        "short-lock",
        "inactive",
    ]
    azure.env.reset(ROUTES)
    results = azure.result("explain", "--ids", *(IDS[name] for name in names), *LIVE)
    assert [result["live"]["replicas"] for result in results] == [EXPECTED[n][1] for n in names]
    lines = [result["live"]["nextCommand"] for result in results]
    azure.env.reset({})
    command = [sys.executable, "-c", MANY_COMMANDS]
    done = subprocess.run(
        command, input="\n".join(lines), env=azure.env, capture_output=True, text=True, check=True
    )
    # Nothing is served, so most end as not found. A command that az cannot parse ends with 2.
    codes = dict(zip(names, done.stdout.split(), strict=True))
    assert "2" not in codes.values(), done.stderr
    assert len(azure.env.requests) >= len(names)
