"""--history and --save-load."""

from datetime import datetime, timedelta, timezone
from itertools import pairwise

import pytest

from dev.running import (
    METRICS,
    STORAGE_TYPE,
    deployed,
    failing,
    holder,
    holder_id,
    listing,
    metrics,
    storage_queue,
    working,
)
from dev.samples import app, bus, custom, edited, http, revision

NAMED = ("-n", "worker", "-g", "shop")
WEB = app(http(10), minReplicas=1)
OF_APP, OF_BUS = WEB["id"] + METRICS, holder_id() + METRICS
WORK = ("--processing-time", "2s", "--concurrency", "4")


def web(**values):
    """45 requests a second, which is five replicas."""
    usual = {"Requests": 2700, "ResponseTime": 120, "Replicas": {"worker--new": 5}}
    return {**deployed(WEB, 5), OF_APP: metrics(**{**usual, **values})}


def stored(*names):
    account = holder_id("store", STORAGE_TYPE)
    return {
        **deployed(app(custom("azure-queue", accountName="store", queueName="jobs"))),
        listing(STORAGE_TYPE): {"value": [holder("store", STORAGE_TYPE)]},
        f"{account}/queueServices/default/queues": {"value": [{"name": name} for name in names]},
        f"{account}/queueServices/default/queues/jobs": storage_queue(),
        f"{account}/queueServices/default{METRICS}": metrics(
            Transactions={"PutMessage": 6, "GetMessages": 99}
        ),
    }


def assumed(result):
    return " ".join(item["message"] for item in result["assumptions"])


def test_a_week_that_fails_is_read_by_the_day_and_a_failed_day_is_not_zero(cloud):
    route, spans = metrics(IncomingMessages={"orders": 3, "other": 500}), []
    lost = f"{datetime.now(timezone.utc) - timedelta(days=4, hours=12):%Y-%m-%dT%H:%M:%SZ}"

    def answer(request):
        if request.query["metricnames"] != "IncomingMessages":
            return route(request)
        spans.append(span := request.query["timespan"].split("/"))
        return failing(400)(request) if span[0] <= lost < span[1] else route(request)

    cloud.reset({**working(), OF_BUS: answer, OF_APP: failing(403)})
    result = cloud.result("what-if", *NAMED, "--history", "7d", *WORK)
    assert len(spans) == 1 + 7
    assert all(one[1] == following[0] for one, following in pairwise(sorted(spans[1:])))
    assert result["load"]["file"]["total"] == 3 * 7 * 1440
    assert "only 6 days of the 7 days asked for (Azure answered 400" in result["summary"]
    assert "history-incomplete" in [finding["code"] for finding in result["findings"]]
    assert result["accuracy"] is None
    assert "accuracy: Azure answered 403 (Refused). The read takes Microsoft.Ins" in assumed(result)


def test_the_model_is_tested_on_the_settings_that_ran(cloud):
    now = datetime.now(timezone.utc)
    routes = web(Replicas={"worker--new": 3, "worker--canary": 2})
    latest = edited(revision(WEB, "new"), createdTime=(now - timedelta(minutes=24)).isoformat())
    earlier = revision(app(http(99), minReplicas=1), "old", active=False)
    earlier = edited(earlier, createdTime=(now - timedelta(days=9)).isoformat())
    cloud.reset({**routes, f"{WEB['id']}/revisions": {"value": [latest, earlier]}})
    changes = ("--target", "100", "--concurrency", "50")
    result = cloud.result("what-if", *NAMED, "--history", "1h", *changes)
    assert result["peakReplicas"] == 1
    assert set(result["accuracy"]["series"]["measured"]) == {None, 5}
    assert result["accuracy"]["minutes"] in (20, 21)
    assert result["accuracy"]["withinOnePercent"] == 100


def test_propose_warns_of_a_poor_fit_and_reads_azure_once(cloud):
    cloud.reset(web(Replicas={"worker--new": 20}))
    goal = ("--concurrency", "10", "--max-wait", "5s")
    result = cloud.result("propose", *NAMED, "--history", "20m", *goal)
    assert "fits this app's past poorly" in result["summary"]
    assert "model-fit-poor" in [finding["code"] for finding in result["findings"]]
    asked = [(request.path, str(request.query)) for request in cloud.requests]
    assert len(asked) == len(set(asked))


def test_the_time_before_the_app_existed_is_not_quiet_time(cloud):
    born = datetime.now(timezone.utc) - timedelta(minutes=34)
    first = born.timestamp() // 60 + 10
    routes = web(Requests=lambda minute: 60 if minute >= first else 0)
    routes[WEB["id"]]["systemData"] = {"createdAt": f"{born:%Y-%m-%dT%H:%M:%S}.1234567"}
    cloud.reset(routes)
    result = cloud.result("what-if", *NAMED, "--history", "1d")
    assert result["load"]["spanSeconds"] in (31 * 60, 32 * 60)
    assert "of the 24 h asked for" in result["summary"]


def test_coarser_counts_and_no_response_times(cloud):
    cloud.reset({**web(), OF_APP: metrics(300, Requests=600)})
    result = cloud.result("what-if", *NAMED, "--history", "1h", "--processing-time", "1s")
    assert result["load"]["file"]["intervalSeconds"] == 300
    assert result["load"]["file"]["total"] == 2 * result["load"]["spanSeconds"]
    assert "Not checked: the response times" in assumed(result)


@pytest.mark.parametrize(
    ("routes", "exit_code", "words"),
    [
        (web(Requests={}), 1, "no values for it. Give"),
        (web(Requests=None), 1, "no values for it. Give"),
        (web(Requests=0), 1, "counted no Requests"),
        ({**web(), OF_APP: failing(403)}, 1, "Microsoft.Insights/metrics/read"),
        (web(Requests=lambda minute: 9 if minute % 3 == 0 else None), 1, "--load-gaps zero"),
        (working(app(bus())), 2, "give --namespace"),
        (stored("jobs", "mail"), 2, "storage account 'store' has 2 queues"),
        (deployed(app(custom("redis", listName="q"))), 2, "--arrival-rate or --load"),
    ],
    ids=["empty", "blank", "zeros", "403", "mostly missing", "no namespace", "storage", "redis"],
)
def test_without_arrivals_it_names_the_alternative(cloud, tmp_path, routes, exit_code, words):
    cloud.reset(routes)
    saved = tmp_path / "load.json"
    code, line = cloud.error("what-if", *NAMED, "--history", "1h", "--save-load", str(saved), *WORK)
    assert (code, words in line, saved.exists()) == (exit_code, True, False)


def test_save_load_overwrites_no_other_file(cloud, tmp_path):
    cloud.reset(web())
    (other := tmp_path / "main.json").write_text('{"resources": []}')
    assert cloud.error("what-if", *NAMED, "--history", "1h", "--save-load", str(other))[0] == 2
    assert other.read_text() == '{"resources": []}'


def test_a_storage_account_with_one_queue_counts_its_arrivals(cloud, tmp_path):
    cloud.reset(stored("jobs"))
    saved = str(tmp_path / "load.json")
    for source in (("--history", "1h", "--save-load", saved), ("--load", saved)):
        assert cloud.result("what-if", *NAMED, *source, *WORK)["load"]["file"]["total"] == 360


def test_quiet_days_have_no_series_and_no_arrivals(cloud):
    now = datetime.now(timezone.utc).timestamp() // 60
    busy = metrics(IncomingMessages=lambda minute: 0 if 900 < now - minute < 6660 else 2)
    cloud.reset({**working(), OF_BUS: busy})
    result = cloud.result("what-if", *NAMED, "--history", "7d", *WORK)
    assert result["load"]["file"]["total"] == 2 * (7 * 1440 - 5759)
    assert result["load"]["spanSeconds"] == 7 * 86400
    assert "history-incomplete" not in [finding["code"] for finding in result["findings"]]


def test_a_minute_with_no_count_is_quiet_if_the_queue_was_seen_empty(cloud):
    def arrived(minute):
        return None if minute % 3 else 9

    flow = metrics(IncomingMessages=arrived, CompleteMessage=arrived, ActiveMessages=0)
    cloud.reset({**working(), OF_BUS: flow})
    assert cloud.result("what-if", *NAMED, "--history", "1h", *WORK)["load"]["file"]["total"] == 180


@pytest.mark.parametrize(("tier", "is_said"), [("Standard", False), ("Premium", True)])
def test_only_premium_leaves_out_forwarded_messages(cloud, tier, is_said):
    cloud.reset({**working(), listing(): {"value": [holder(tier=tier)]}})
    for source in (["--history", "1h"], ["--live"]):
        assert (
            "auto-forwarded" in assumed(cloud.result("what-if", *NAMED, *source, *WORK))
        ) is is_said


@pytest.mark.parametrize(
    ("earlier", "minutes"),
    [
        (app(http(99), minReplicas=1), (20, 21)),
        # Nothing that Azure shows has changed, so the timers may have.
        (WEB, (20, 21)),
        (edited(WEB, template__containers__0__image="registry.example/main:0"), (60,)),
    ],
    ids=["rule", "timers", "image"],
)
def test_a_change_of_settings_is_seen_though_revisions_have_no_timers(cloud, earlier, minutes):
    now, timed = datetime.now(timezone.utc), app(http(10), minReplicas=1, cooldownPeriod=600)
    latest = edited(revision(timed, "new"), createdTime=(now - timedelta(minutes=24)).isoformat())
    old = edited(
        revision(earlier, "old", active=False), createdTime=(now - timedelta(days=9)).isoformat()
    )
    cloud.reset({**web(), WEB["id"]: timed, f"{WEB['id']}/revisions": {"value": [old, latest]}})
    assert cloud.result("what-if", *NAMED, "--history", "1h")["accuracy"]["minutes"] in minutes


def test_a_week_that_azure_coarsens_is_asked_for_by_the_day(cloud):
    values = {"Requests": 6, "ResponseTime": 120, "Replicas": 1}

    def answer(request):
        since, until = (
            datetime.fromisoformat(end[:-1]) for end in request.query["timespan"].split("/")
        )
        return metrics(3600 if until - since > timedelta(days=1) else 60, **values)(request)

    cloud.reset({**web(), OF_APP: answer})
    assert cloud.result("what-if", *NAMED, "--history", "2d")["accuracy"]["minutes"] == 2880
