"""--history and --save-load."""

import json
from datetime import datetime, timedelta, timezone
from itertools import pairwise

import pytest

from dev.fake_arm import FakeArm
from dev.running import METRICS, deployed, failing, holder_id, metrics, working
from dev.samples import app, bus, custom, edited, http, revision

NAMED = ("-n", "worker", "-g", "shop")
WEB = app(http(10), minReplicas=1)
OF_APP, OF_BUS = WEB["id"] + METRICS, holder_id() + METRICS
WORK = ("--processing-time", "2s", "--concurrency", "4")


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


def test_a_week_is_read_a_day_at_a_time_and_a_failed_day_is_not_zero(azure):
    route, spans = metrics(IncomingMessages={"orders": 3, "other": 500}), []
    lost = f"{datetime.now(timezone.utc) - timedelta(days=4, hours=12):%Y-%m-%dT%H:%M:%SZ}"

    def answer(request):
        spans.append(span := request.query["timespan"].split("/"))
        return failing(400)(request) if span[0] <= lost < span[1] else route(request)

    azure.env.reset({**working(), OF_BUS: answer, OF_APP: failing(403)})
    result = azure.result("what-if", *NAMED, "--history", "7d", *WORK)
    assert len(spans) == 7
    assert all(one[1] == following[0] for one, following in pairwise(sorted(spans)))
    assert result["load"]["file"]["total"] == 3 * 7 * 1440
    assert "only 6 days of the 7 days asked for (Azure answered 400" in result["summary"]
    assert "history-incomplete" in [finding["code"] for finding in result["findings"]]
    assert result["accuracy"] is None
    assert "accuracy: Azure answered 403 (Refused). The read takes Microsoft.Ins" in assumed(result)


def test_the_model_is_tested_on_the_settings_that_ran(azure):
    now = datetime.now(timezone.utc)
    routes = web(Replicas={"worker--new": 3, "worker--canary": 2})
    latest = edited(revision(WEB, "new"), createdTime=(now - timedelta(minutes=24)).isoformat())
    earlier = revision(app(http(99), minReplicas=1), "old", active=False)
    earlier = edited(earlier, createdTime=(now - timedelta(days=9)).isoformat())
    azure.env.reset({**routes, f"{WEB['id']}/revisions": {"value": [latest, earlier]}})
    result = azure.result("what-if", *NAMED, "--history", "1h", "--target", "100")
    assert result["peakReplicas"] == 1
    assert set(result["accuracy"]["series"]["measured"]) == {None, 5}
    assert result["accuracy"]["minutes"] in (20, 21)
    assert result["accuracy"]["withinOnePercent"] == 100


def test_propose_warns_of_a_poor_fit_and_reads_azure_once(azure):
    azure.env.reset(web(Replicas={"worker--new": 20}))
    goal = ("--concurrency", "10", "--max-wait", "5s")
    result = azure.result("propose", *NAMED, "--history", "20m", *goal)
    assert "fits this app's past poorly" in result["summary"]
    assert "model-fit-poor" in [finding["code"] for finding in result["findings"]]
    asked = [(request.path, str(request.query)) for request in azure.env.requests]
    assert len(asked) == len(set(asked))


def test_the_time_before_the_app_existed_is_not_quiet_time(azure):
    born = datetime.now(timezone.utc) - timedelta(minutes=34)
    first = born.timestamp() // 60 + 10
    routes = web(Requests=lambda minute: 60 if minute >= first else 0)
    routes[WEB["id"]]["systemData"] = {"createdAt": f"{born:%Y-%m-%dT%H:%M:%S}.1234567"}
    azure.env.reset(routes)
    result = azure.result("what-if", *NAMED, "--history", "1d")
    assert result["load"]["spanSeconds"] in (31 * 60, 32 * 60)
    assert "of the 24 h asked for" in result["summary"]


def test_coarser_counts_and_no_response_times(azure):
    azure.env.reset({**web(), OF_APP: metrics(300, Requests=600)})
    result = azure.result("what-if", *NAMED, "--history", "1h", "--processing-time", "1s")
    assert result["load"]["file"]["intervalSeconds"] == 300
    assert result["load"]["file"]["total"] == 2 * result["load"]["spanSeconds"]
    assert "Not checked: the response times" in assumed(result)


@pytest.mark.parametrize(
    ("routes", "exit_code", "words"),
    [
        (web(Requests={}), 1, "no values for it"),
        (web(Requests=0), 1, "counted no Requests"),
        ({**web(), OF_APP: failing(403)}, 1, "Microsoft.Insights/metrics/read"),
        (web(Requests=lambda minute: 9 if minute % 3 == 0 else None), 1, "--load-gaps zero"),
        (working(app(bus())), 2, "give --namespace"),
        (deployed(app(custom("azure-queue", queueName="q"))), 2, "ApiName eq 'PutMessage'"),
        (deployed(app(custom("redis", listName="q"))), 2, "your own counts with --load"),
    ],
    ids=["empty", "zeros", "403", "mostly missing", "no namespace", "storage", "redis"],
)
def test_without_arrivals_it_names_the_alternative(azure, tmp_path, routes, exit_code, words):
    azure.env.reset(routes)
    saved = tmp_path / "load.json"
    code, line = azure.error("what-if", *NAMED, "--history", "1h", "--save-load", str(saved), *WORK)
    assert (code, words in line, saved.exists()) == (exit_code, True, False)


def test_save_load_overwrites_no_other_file(azure, tmp_path):
    azure.env.reset(web())
    (other := tmp_path / "main.json").write_text('{"resources": []}')
    assert azure.error("what-if", *NAMED, "--history", "1h", "--save-load", str(other))[0] == 2
    assert other.read_text() == '{"resources": []}'
