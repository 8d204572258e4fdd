"""The history of a running app, through the real az."""

import json
import os
import threading

import pytest

from dev.fake_arm import FakeArm
from dev.running import METRICS, deployed, failing, holder_id, metrics, working
from dev.samples import app, http
from dev.terminal import on_a_terminal
from dev.workers import DEPLOYMENT, Hidden, deployment, simulated

NAMED = ("-n", "worker", "-g", "shop")
WEB = app(http(10), minReplicas=1)
OF_APP = WEB["id"] + METRICS


def web(**values):
    """45 requests a second, which is five replicas."""
    usual = {"Requests": 2700, "ResponseTime": 120, "Replicas": {"worker--new": 5}}
    return {**deployed(WEB, 5), OF_APP: metrics(**{**usual, **values})}


def assumed(result):
    return " ".join(item["message"] for item in result["assumptions"])


def test_a_saved_load_gives_the_same_result_with_no_login(azure, extension_dir, tmp_path):
    azure.env.reset(web(Requests=lambda minute: 2700 if minute % 30 != 7 else None))
    saved = str(tmp_path / "load.json")
    live = azure.result("what-if", *NAMED, "--history", "1h", "--save-load", saved)
    assert live["load"]["processingSeconds"] == 0.12
    assert (live["accuracy"]["fit"], live["accuracy"]["withinOnePercent"]) == ("good", 100)
    # A missing minute at either end is left out, and the others are not compared.
    assert live["accuracy"]["minutes"] == 58
    assert live["load"]["file"]["total"] == 2700 * live["load"]["spanSeconds"] / 60
    assert "Not checked: the arrivals in" in assumed(live)
    with FakeArm({}, extension_dir=extension_dir, login=False) as env:
        words = ("containerapp", "scale-plan", "what-if", "--file", "-", "--load", saved)
        done = env.az(*words, input=json.dumps(WEB))
        assert env.requests == []
    again = json.loads(done.stdout)
    for finding in again["findings"]:
        finding.update(file=None, line=None)
    assert again == live


def test_a_name_and_a_deployment_give_a_proposal(azure):
    faults = {"missing": 0.03, "drift": 0.03, "before_rollout": 1.6, "idle_weekend": True}
    week = simulated(Hidden(seconds=40, concurrency=2, messages=6000, in_bursts=0.3, **faults))
    azure.env.reset({**week.routes(**week.model_use()), **deployment(120_000)})
    result = azure.result("propose", *NAMED, "--openai-deployment", DEPLOYMENT)
    rate = result["worker"]["throughputPerReplica"]
    assert rate["value"] == pytest.approx(2 / 40, rel=0.1)
    # A message takes 2,000 tokens, so the quota is 1 a second.
    assert 0.5 < result["proposed"]["maxReplicas"] * rate["high"] <= 1
    assert result["outcome"]["proposed"]["passed"]
    assert "--max-replicas" in result["apply"]["argv"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminal.")
@pytest.mark.parametrize("shown_first", ["Reading from Azure...", "s, as Azure asked..."])
def test_a_wait_for_azure_shows_on_a_terminal_and_stops_at_ctrl_c(azure, shown_first):
    released = threading.Event()
    throttled = failing(429, **{"Retry-After": "50"})
    route = throttled if "asked" in shown_first else lambda _: (released.wait(), {})
    azure.env.reset({**working(), holder_id() + METRICS: route})
    try:
        exit_code, shown = on_a_terminal(azure.env, ["propose", *NAMED], interrupt_at=shown_first)
    finally:
        released.set()
    assert (exit_code, "Stopped." in shown, "Traceback" in shown) == (130, True, False)
    # The line is drawn four times a second, so this counts how long the command went on.
    assert shown.partition(shown_first)[2].count("Ctrl-C stops it") <= 5
