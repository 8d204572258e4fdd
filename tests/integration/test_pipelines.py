"""Runs the steps of the documented pipelines, as their agents would."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from dev.samples import app, bus, custom, edited
from dev.sandbox import ROOT

PAGE = (ROOT / "docs/pipelines.md").read_text(encoding="utf-8")
GITHUB, AZURE = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL))
SCRIPTS = {
    step["name"]: step["run"] for step in GITHUB["jobs"]["scaling"]["steps"] if "run" in step
}

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")


@pytest.fixture
def checkout(tmp_path):
    folder = shutil.copytree(ROOT / "examples", tmp_path / "checkout")
    (folder / "az").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m azure.cli "$@"\n')
    (folder / "az").chmod(0o755)
    shutil.copytree(folder / "estate", folder / "infra", dirs_exist_ok=True)
    author = "-c user.name=test -c user.email=test@example.com"
    for line in ("init -b main", "add infra", f"{author} commit -m start", "remote add origin ."):
        subprocess.run(["git", *line.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def step(azure, checkout):
    """Gives the exit code. Azure Pipelines runs bash without -e, so this does too."""

    def run(name):
        env = {**azure.env, "PATH": f"{checkout}{os.pathsep}{azure.env['PATH']}"}
        env["GITHUB_STEP_SUMMARY"] = "summary.md"
        return subprocess.run(["bash", "-c", SCRIPTS[name]], env=env, cwd=checkout).returncode

    return run


def test_both_pipelines_run_the_same_scripts():
    scripts = {
        item["displayName"]: item.get("bash") or item["inputs"]["inlineScript"]
        for item in AZURE["steps"]
        if "displayName" in item
    }
    assert scripts == {name: script for name, script in SCRIPTS.items() if name != "Summary"}


def replace_in(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_the_gates_fail_until_the_files_are_fixed(step, checkout):
    replace_in(checkout / "infra/summarize.yaml", "maxReplicas: 40", "maxReplicas: 5")
    assert (step("Check"), step("Review"), step("Summary")) == (4, 4, 0)
    assert "namespace-is-hostname" in (checkout / "scale.sarif").read_text()
    assert "BROKEN" in (checkout / "summary.md").read_text(encoding="utf-8")
    replace_in(checkout / "infra/main.json", ".servicebus.windows.net", "")
    subprocess.run(["git", "worktree", "remove", "../main"], cwd=checkout, check=True)
    assert (step("Check"), step("Review")) == (0, 0)
    assert "| 40 → 5 |" in (checkout / "review.md").read_text(encoding="utf-8")


def test_a_proposal_is_applied_once(azure, step):
    worker = app(custom("azure-queue", queueName="q", connection="AccountKey=hunter2"))
    azure.serve(worker)
    assert (step("Apply"), step("Apply")) == (0, 0)
    scale = azure.env.resource(worker["id"])["properties"]["template"]["scale"]
    assert scale["maxReplicas"] < 50
    assert sum(request.method == "PATCH" for request in azure.env.requests) == 1


def test_a_failure_of_propose_fails_the_step_and_applies_nothing(azure, step, checkout):
    assert step("Apply") == 3
    azure.serve(app(bus()))
    replace_in(checkout / "scenario.yaml", "900k", "9k")
    assert step("Apply") == 4
    assert {request.method for request in azure.env.requests} == {"GET"}


def test_a_failure_of_provisioning_fails_the_step(azure, step):
    worker = app(bus(), cooldownPeriod=60)

    def provision(request):
        if request.method == "PATCH":
            return 202, {}
        patched = any(seen.method == "PATCH" for seen in azure.env.requests)
        return 200, edited(worker, provisioningState="Failed" if patched else "Succeeded")

    azure.serve(**{worker["id"]: provision})
    assert step("Apply") == 1
    assert [request.method for request in azure.env.requests[-2:]] == ["PATCH", "GET"]


def test_the_workflow_may_upload_its_findings():
    assert GITHUB["permissions"].items() >= {("actions", "read"), ("security-events", "write")}
