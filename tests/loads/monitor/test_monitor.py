import json

import pytest

from azext_scaleplan.loads.monitor.arrivals import read_metrics_reply


def series(values, key="total", **dimensions):
    points = [
        {"timeStamp": f"2027-01-04T09:0{minute}:00Z", **({} if value is None else {key: value})}
        for minute, value in enumerate(values)
    ]
    pairs = [{"name": {"value": name}, "value": value} for name, value in dimensions.items()]
    return {"metadatavalues": pairs, "data": points}


def metric(name, *timeseries, **more):
    names = {"value": name, "localizedValue": name}
    return {"name": names, "unit": "Count", "timeseries": list(timeseries), **more}


def reply(*metrics):
    return {"interval": "PT1M", "value": list(metrics)}


REQUESTS = metric("Requests", series([4, 0, 9.0]), errorCode="Success")
QUEUES = reply(
    metric("IncomingMessages", series([4, 1], entityname="a"), series([20, 30], entityname="b"))
)


@pytest.mark.parametrize(
    "document",
    [
        reply(REQUESTS),
        {**reply(REQUESTS), "interval": "0:01:00"},
        f"WARNING: in preview\n```json\n{json.dumps(reply(REQUESTS), indent=1)}\n```\n",
        json.dumps(reply(REQUESTS)).encode("utf-16"),
        [REQUESTS],
        REQUESTS,
        REQUESTS["timeseries"][0]["data"],
        reply(metric("Replicas", series([1], "maximum")), REQUESTS, metric("X", errorCode="Bad")),
        reply(metric("Requests", series([3, None, 9], podname="a"), series([1, 0], podname="b"))),
        reply(
            metric(
                "Transactions",
                series([4, 0, 9], apiname="PutMessage"),
                series([70, 70, 70], apiname="GetMessages"),
            )
        ),
    ],
)
def test_forms_of_one_load(load, document):
    recorded = load(document, time_zone="Asia/Tokyo")
    assert (list(recorded.seconds), list(recorded.counts)) == ([0, 60, 120], [4, 0, 9])
    assert (recorded.epoch, recorded.zone, recorded.span_seconds) == (1799053200, "UTC", 180)


def test_a_reply_is_read_without_a_file():
    recorded = read_metrics_reply(reply(metric("Requests", series([7]))), "Azure Monitor")
    assert (recorded.source, recorded.column) == ("Azure Monitor", "Requests")
    assert (list(recorded.counts), recorded.span_seconds) == ([7], 60)


def test_queues_are_not_added_unasked(load):
    assert "--load-series from a, b" in load.refusal(QUEUES)
    assert list(load(QUEUES, "--load-series EntityName=B").counts) == [20, 30]
    for line in ("--load-series all", "--load-series a b"):
        assert list(load(QUEUES, line).counts) == [24, 31]


def test_a_metric_by_flag(load):
    document = reply(REQUESTS, metric("OutgoingMessages", series([1, 2])))
    assert list(load(document, "--load-column 'outgoing messages'").counts) == [1, 2]
    assert "It has Requests, OutgoingMessages" in load.refusal(document, "--load-column x")


@pytest.mark.parametrize("name", ["ActiveMessages", "Messages", "QueueMessageCount", "Replicas"])
def test_a_gauge_is_refused_even_when_named(load, name):
    for line in ("", f"--load-column {name} --load-kind count"):
        message = load.refusal(reply(metric(name, series([4, 5]))), line)
        assert "IncomingMessages" in message
        assert "--readings" in message


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (reply(metric("ResponseTime", series([4], "average"))), "Total of IncomingMessages"),
        (reply(metric("Requests", series([4], "average"))), "--aggregation Total"),
        (reply(metric("Requests", series([4], "count"))), "--aggregation Total"),
        (reply(metric("Requests", errorCode="Throttled")), "could not read Requests (Throttled)"),
        (reply(metric("Requests")), "no points"),
        (reply(), "no metrics"),
        (reply(metric("Requests", series([None, None]))), "no arrivals"),
        (reply(metric("OutgoingMessages", series([4]))), "--load-column"),
        (reply(metric("IncomingRequests", series([4]))), "--load-column"),
        (reply(metric("JvmThreadCount", series([4]))), "--load-column"),
        (reply(metric("Transactions", series([4]))), "PutMessage"),
        (reply(REQUESTS, REQUESTS), "twice"),
        (reply(metric("Requests", *(series([1], podname=str(n)) for n in range(10)))), "--top"),
        (reply(metric("Requests", series([-1]))), "not a number from 0"),
        (reply(metric("Requests", series([[]]))), "not a number from 0"),
        (reply(metric("Requests", {"data": [{"total": 1}]})), "timeStamp"),
        (reply(metric("Requests", 5)), "not laid out"),
        (reply(metric("Requests", series([4]), unit="Percent")), "unit is 'Percent', not Count"),
        (2 * (json.dumps(reply(REQUESTS), indent=1) + "\n"), "Give one export"),
    ],
)
def test_refusals(load, document, words):
    assert words in load.refusal(document)


def web(*more):
    requests = metric("Requests", series([10, 30, 0, 20]))
    times = metric("ResponseTime", series([100, 500, None, 900], "average"), unit="MilliSeconds")
    return reply(requests, times, *more)


def test_a_longer_interval_takes_the_mean_response_time_of_all_its_requests(load):
    recorded = load(web(), "--load-interval 2m")
    assert list(recorded.counts) == [40, 20]
    assert list(recorded.work_seconds) == pytest.approx([0.4, 0.9])


def test_a_cold_start_is_left_out_of_a_longer_interval(load):
    replicas = metric("Replicas", series([1, 1, 0, 1], "maximum"))
    recorded = load(web(replicas), "--load-interval 4m")
    assert list(recorded.work_seconds) == pytest.approx([0.4])
    assert "woke from zero" in load.notes(recorded, "--processing-time")


def test_without_replicas_no_cold_start_is_said_to_be_left_out(load):
    notes = load.notes(load(web()), "--processing-time")
    assert "woke from zero" not in notes
    assert "Cold starts count as work" in notes


@pytest.mark.parametrize("content", ["", "\r\n", "".encode("utf-16")])
def test_what_a_failed_export_leaves_is_called_empty(load, tmp_path, content):
    assert "load is empty" in load.refusal(content)
    (measured := tmp_path / "replicas").write_bytes(load.path.read_bytes())
    assert "replicas is empty" in load.refusal(reply(REQUESTS), measured=str(measured))


def test_missing_points_are_treated_as_history_treats_them(load):
    recorded = load(reply(metric("IncomingMessages", series([None, 5, 6, None, 2, 3, None]))))
    assert (list(recorded.counts), recorded.span_seconds) == ([5, 6, 2, 2, 3], 300)
    assert recorded.epoch == 1799053260
    assert "The lower of the counts on either side" in load.notes(recorded, "--load-gaps")
    assert "only 4 min of the 7 min" in recorded.incomplete
    assert "whole namespace" in load.notes(recorded, "--load")


@pytest.mark.parametrize("is_left_out", [False, True])
def test_an_export_that_is_mostly_empty_is_refused(load, is_left_out):
    points = series([20, 20, *[None] * 6, 20, 20])
    if is_left_out:
        points["data"] = [point for point in points["data"] if "total" in point]
    document = reply(metric("IncomingMessages", points))
    for line in ("", "--load-interval 5m"):
        assert "no count for 6 min of 10 min. Give --load-gaps" in load.refusal(document, line)
    assert sum(load(document, "--load-gaps zero").counts) == 80
    assert sum(load(document, "--load-gaps hold").counts) == 200
