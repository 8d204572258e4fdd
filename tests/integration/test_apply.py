"""Runs what `propose` prints through the real az, and compares what is then stored."""

import copy
import shutil
import subprocess
import sys

import pytest

from azext_scaleplan.apply.application import Delivery, application
from azext_scaleplan.definition.changes import Changes, changed
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.definition.resource import read_resource
from dev.samples import AUTH, app, bus, custom, edited, http, job

AWKWARD = {"consumerGroup": "$Default", "glob": "*", "query": "it's `id` $(id) ; é", "empty": ""}
NEEDS_POWERSHELL = pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")


def azure_queue(length):
    return {"name": "q", "azureQueue": {"queueName": "q", "queueLength": length, "auth": AUTH}}


def stored(azure, document):
    """Without the empty auth that az adds to a rule that it writes."""

    def clean(value):
        if isinstance(value, dict):
            return {key: clean(item) for key, item in value.items() if (key, item) != ("auth", [])}
        return [clean(item) for item in value] if isinstance(value, list) else value

    return clean(azure.env.resource(document["id"]))


def in_shell(azure, shell, line, folder, exit_code=0):
    (folder / "az").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m azure.cli "$@"\n')
    (folder / "az").chmod(0o755)
    env = {**azure.env, "PATH": f"{folder}:{azure.env['PATH']}"}
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    done = subprocess.run([shell, "-c", line], env=env, cwd=folder, capture_output=True, text=True)
    assert done.returncode == exit_code, done.stderr


# Each builds the resource from the rule's target and the maximum.
ODD_KEYS = {"some_key": "a", "UPPER_KEY": "b", "quote": '"', **AWKWARD}
CASES = {
    "flags": (lambda t, m: app(bus(t, **ODD_KEYS), maxReplicas=m), "containerapp"),
    "identity and two rules": (
        lambda t, m: app(http(), bus(t, identity="system"), maxReplicas=m, ingress="Auto"),
        "rest",
    ),
    "timers": (
        lambda t, m: app(bus(t, **ODD_KEYS), maxReplicas=m, cooldownPeriod=600, pollingInterval=15),
        "rest",
    ),
    "azureQueue": (lambda t, m: app(azure_queue(t), maxReplicas=m), "rest"),
    "job": (
        lambda t, m: job(
            bus(t, identity="system"), custom("prometheus", threshold=9), maxExecutions=m
        ),
        "containerapp",
    ),
    "job by patch": (lambda t, m: job(bus(t, query="@x"), maxExecutions=m), "rest"),
}


@pytest.mark.parametrize("case", CASES)
def test_only_the_proposed_settings_change_and_rollback_restores_them(azure, plan, case, tmp_path):
    build, verb = CASES[case]
    before = build(20, 50)
    azure.serve(before)
    rule = "q" if case == "azureQueue" else "orders"
    way = plan(f"propose --scale-rule-name {rule} --target 4 --max-replicas 22", before)["apply"]
    assert way["argv"][0] == verb
    done = azure.env.az(*way["argv"])
    assert done.returncode == 0, done.stderr
    assert stored(azure, before) == build(4, 22)
    patch = next(request for request in azure.env.requests if request.method == "PATCH")
    assert "job" in case or patch.body["properties"]["template"]["revisionSuffix"] is None
    in_shell(azure, "bash", way["rollback"], tmp_path)
    assert stored(azure, before) == before


def test_the_default_rule_is_written_out_and_taken_away_again(azure, tmp_path):
    before = app(ingress="Auto")
    azure.serve(before)
    work = ["--concurrency", "100", "--processing-time", "1s", "--history", "none"]
    way = azure.result("propose", "--ids", before["id"], *work)["apply"]
    in_shell(azure, "bash", way["command"], tmp_path)
    assert stored(azure, before) == app(http(70, "http-scaler"), ingress="Auto")
    in_shell(azure, "bash", way["rollback"], tmp_path)
    assert stored(azure, before) == before


@pytest.mark.parametrize("timers", [{}, {"cooldownPeriod": 60}])
def test_a_tried_size_and_grace_period(azure, timers, tmp_path):
    before = app(bus(), **timers)
    azure.serve(before)
    flags = ["--queue-depth", "5", "--cpu", "1", "--memory", "2Gi", "--grace-period", "2m"]
    in_shell(
        azure,
        "bash",
        azure.result("what-if", "--ids", before["id"], *flags)["apply"]["command"],
        tmp_path,
    )
    expected = copy.deepcopy(before)
    template = expected["properties"]["template"]
    template["terminationGracePeriodSeconds"] = 120
    template["containers"][0]["resources"] = {"cpu": 1, "memory": "2Gi"}
    assert stored(azure, before) == expected


def test_an_inline_credential_goes_through_the_body_file(azure, tmp_path):
    before = app(bus(password="hunter2"))
    azure.serve(before)
    flags = ["--target", "4", "--body-file", "my body.json"]
    done = azure.run(
        "propose",
        "--ids",
        before["id"],
        *flags,
        "--query",
        "apply.command",
        "-o",
        "tsv",
        cwd=tmp_path,
    )
    assert "hunter2" not in done.stdout + done.stderr
    in_shell(azure, "bash", done.stdout, tmp_path)
    assert stored(azure, before) == app(bus(4, password="hunter2"))


@NEEDS_POWERSHELL
@pytest.mark.parametrize("extra", [{}, {"filter": 'say "hi"'}])
def test_powershell(azure, extra, tmp_path):
    before = app(bus(**AWKWARD, **extra))
    azure.serve(before)
    flags = ["--target", "4", "--shell", "powershell", "--body-file", "body.json"]
    way = azure.result("propose", "--ids", before["id"], *flags, cwd=tmp_path)["apply"]
    assert way["argv"][0] == ("rest" if extra else "containerapp")
    in_shell(azure, "pwsh", way["command"], tmp_path)
    assert stored(azure, before) == app(bus(4, **AWKWARD, **extra))


@pytest.mark.parametrize(
    ("document", "shell"),
    [
        (app(bus(), cooldownPeriod=60), "bash"),
        (job(bus()), "bash"),
        pytest.param(app(bus()), "powershell", marks=NEEDS_POWERSHELL),
    ],
)
def test_verify_waits_and_fails_when_provisioning_does(azure, document, shell, tmp_path):
    azure.serve(document)
    flags = ["--ids", document["id"], "--target", "4", "--shell", shell]
    way = azure.result("propose", *flags)["apply"]
    states = iter(["InProgress", "Failed"])

    def provision(request):
        if request.method == "PATCH":
            return 202, {}
        return 200, edited(document, provisioningState=next(states))

    azure.serve(**{document["id"]: provision})
    if way["argv"][0] == "rest":
        in_shell(azure, "bash", way["command"], tmp_path)
    quick = way["verify"].replace("--interval 5", "--interval 1")
    in_shell(azure, shell.replace("powershell", "pwsh"), quick, tmp_path, exit_code=1)
    assert next(states, None) is None


def test_a_replica_timeout_reaches_the_job(azure):
    before = job(bus())
    azure.serve(before)
    definition = read_definition(read_resource(before))
    way = application(definition, changed(definition, Changes(timeout_seconds=900)), Delivery())
    assert azure.env.az(*way.argv).returncode == 0
    assert int(stored(azure, before)["properties"]["configuration"]["replicaTimeout"]) == 900
