"""`review` through the real az, where it works in processes of its own."""

import json
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from dev import sandbox
from dev.estates import group_of
from dev.workers import Hidden, simulated

NAMES = ["a", "b", "c", "d"]


@pytest.fixture
def estate(azure):
    week = simulated(Hidden(seed=1, messages=3000, target=1))
    azure.serve(**group_of(dict.fromkeys(NAMES, week)))


def test_a_group_is_reviewed_and_reported(azure, estate, tmp_path):
    words = ["review", "-g", "shop", "--history", "3d", "--report", "all.html", "all.md"]
    result = azure.result(*words, cwd=tmp_path)
    assert [row["name"] for row in result["apps"] if row["saving"] > 0] == NAMES
    for report in ("all.html", "all.md"):
        text = (tmp_path / report).read_text(encoding="utf-8")
        assert all(f"The proposal for {name}" in text for name in NAMES)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.skipif(psutil.cpu_count() < 2, reason="one core gets no processes")
def test_ctrl_c_stops_the_processes_too(azure, estate):
    line = [*sandbox.AZ, "containerapp", "scale-plan", "review", "-g", "shop"]
    run = psutil.Popen(
        line,
        env=azure.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A test run in the background hands down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while len(children := run.children()) < 3:
        assert run.poll() is None
        time.sleep(0.02)
    run.send_signal(signal.SIGINT)
    output, errors = run.communicate()
    assert (run.returncode, output, errors.strip()) == (130, b"", b"WARNING: Stopped.")
    _, alive = psutil.wait_procs(children, timeout=10)
    assert [it for it in alive if it.status() != psutil.STATUS_ZOMBIE] == []


def test_the_gate_needs_no_login(azure, tmp_path):
    azure.env["AZURE_CONFIG_DIR"] = sandbox.variables(tmp_path / "logged-out")["AZURE_CONFIG_DIR"]
    folder = shutil.copytree(sandbox.ROOT / "examples", tmp_path / "examples")
    flags = ["--file", "estate", "--scenario", "estate.yaml", "--tokens-per-minute", "9M"]
    result = json.loads((done := azure.run("review", *flags, cwd=folder)).stdout)
    assert (done.returncode, result["passed"], azure.env.requests) == (0, True, [])
    assert [quota["met"] for quota in result["quotas"]] == [True]
