"""--history and --save-load."""

import json

from dev.fake_arm import FakeArm
from dev.running import METRICS, deployed, metrics
from dev.samples import app, http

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
