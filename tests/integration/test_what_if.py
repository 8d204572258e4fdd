"""The simulation, its page and its reports through the real az."""

import json
import re
import sys

import pytest

from dev import sandbox
from dev.samples import ENVIRONMENT, app, bus, edited
from dev.terminal import on_a_terminal

WORKER = ("--file", str(sandbox.ROOT / "examples" / "worker.yaml"))
BACKLOG = ("what-if", *WORKER, "--queue-depth", "600", "--processing-time", "10s")

needs_a_terminal = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


@pytest.mark.parametrize(("limit", "exit_code"), [("10m", 0), ("1m", 4)])
def test_a_miss_exits_4_with_the_whole_result_and_its_reports(azure, tmp_path, limit, exit_code):
    flags = ("--drain-within", limit, "--report", "plan.html", "plan.md")
    done = azure.run(*BACKLOG, *flags, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (exit_code, "")
    result = json.loads(done.stdout)
    assert (result["passed"], result["completedMessages"]) == (not exit_code, 600)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["plan.html", "plan.md"]
    for path in tmp_path.iterdir():
        text = path.read_text(encoding="utf-8")
        assert ("Missed" in text) == bool(exit_code)
        assert f"--drain-within {limit} --report plan.html plan.md" in text


def test_no_credential_reaches_a_report(azure, tmp_path):
    document = json.dumps(app(bus(connection="Endpoint=sb://bus/;SharedAccessKey=hunter2")))
    flags = "-f - --queue-depth 600 --srm password=hunter3 --report plan.html plan.md"
    azure.result("what-if", *flags.split(), input=document, cwd=tmp_path)
    for name in ("plan.html", "plan.md"):
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert "password=***" in text
        assert "hunter" not in text


@needs_a_terminal
@pytest.mark.parametrize(
    ("variables", "colour", "bar"),
    [
        ({}, True, "█"),
        ({"NO_COLOR": "1"}, False, "█"),
        ({"AZURE_CORE_NO_COLOR": "true"}, False, "█"),
        ({"PYTHONIOENCODING": "cp1252"}, True, "#"),
    ],
)
def test_the_page_suits_the_terminal(azure, variables, colour, bar):
    env = {**azure.env, "NO_COLOR": "", "PYTHONIOENCODING": "utf-8", **variables}
    exit_code, shown = on_a_terminal(env, BACKLOG)
    assert exit_code == 0
    assert bool(re.search(r"\x1b\[[1-9]", shown)) == colour
    assert bar * 10 in shown
    assert shown.isascii() == bar.isascii()


def test_a_pipe_gets_no_colour(azure):
    page = azure.run(*BACKLOG, "--pretty").stdout
    assert "Replicas" in page
    assert "\x1b" not in page


@needs_a_terminal
def test_long_work_shows_progress_and_stops_at_ctrl_c(azure, tmp_path):
    # Minutes of work on any machine, so that it cannot end before it is stopped.
    loads = [{"name": seed, "seed": seed} for seed in range(50)]
    (tmp_path / "long.json").write_text(json.dumps({"loads": loads}))
    flags = "--arrival-rate 5 --duration 365d --processing-time 10 --concurrency 4"
    words = ["what-if", *WORKER, *flags.split(), "--scenario", str(tmp_path / "long.json")]
    words += ["--report", str(tmp_path / "plan.html")]
    exit_code, shown = on_a_terminal(azure.env, words, interrupt_at="% (")
    *progress, wiped, last = re.sub(r"\x1b\[[0-9;]*m", "", shown).split("\r")
    assert re.match(
        r"Simulating\.\.\. \d+% \(\d+ s; Ctrl-C stops it\)", "".join(progress[-2:])[-79:]
    )
    assert (exit_code, wiped.strip(), last) == (130, "", "Stopped.\n")
    assert not (tmp_path / "plan.html").exists()


def test_a_live_dedicated_profile_is_priced_by_its_nodes(azure):
    profile = {"name": "big", "workloadProfileType": "D4", "minimumCount": 1, "maximumCount": 2}
    environment = {"id": ENVIRONMENT, "properties": {"workloadProfiles": [profile]}}
    azure.serve(edited(app(bus(1)), workloadProfileName="big"), environment)
    flags = "-n worker -g shop --arrival-rate 2 --processing-time 10 --concurrency 1"
    result = azure.result("what-if", *flags.split())
    # Two nodes of 4 cores, less a tenth, hold 7 replicas of half a core each.
    assert result["peakReplicas"] == 14
    month = result["cost"]["monthly"]
    assert {item["name"]: item["quantity"] for item in month["items"]} == {
        "D4 vCPU": pytest.approx(2 * 4 * 730),
        "D4 memory": pytest.approx(2 * 16 * 730),
        "Environment management": pytest.approx(730),
    }
    assert month["total"] == pytest.approx(730 * (8 * 0.057077 + 32 * 0.004978 + 0.1))
