"""Exports that could be misread into a smaller, larger or shifted load."""

import json
from datetime import datetime, timedelta, timezone

import pytest

from dev.samples import app, bus

START = datetime(2027, 7, 13, 9)
EPOCH = int(START.replace(tzinfo=timezone.utc).timestamp())
VALUES = (500, 535, 410, 605, 300, 675, 710, 265)
BERLIN = "Europe/Berlin"


def rows(form="{t},{n}", values=VALUES, step=60):
    moments = (START + timedelta(seconds=index * step) for index in range(len(values)))
    return "".join(form.format(t=t, n=n) + "\n" for t, n in zip(moments, values, strict=True))


K6 = "metric_name,timestamp,metric_value,check,method,name,scenario,status,url\n" + "".join(
    f"{metric},{EPOCH + request // 4},{value},,GET,https://a.example/,default,200,https://a.example/\n"
    for request in range(12)
    for metric, value in (("http_reqs", "1.000000"), ("data_received", 512), ("vus", 3))
)


@pytest.mark.parametrize("line", ["", "--load-series http_reqs", "--load-column http_reqs"])
def test_k6_has_a_row_for_each_request(load, line):
    recorded = load(K6, line)
    assert list(recorded.seconds) == [request / 4 for request in range(12)]
    assert (recorded.counts, recorded.epoch) == (None, EPOCH)


@pytest.mark.parametrize("line", ["--load-kind count", "--load-interval 1s"])
def test_k6_as_counts_loses_no_request(load, line):
    assert "--load-series all" in load.refusal(K6, line)
    assert list(load(K6, f"{line} --load-series all").counts) == [4, 4, 4]


def test_k6_as_json(load):
    lines = [{"type": "Metric", "data": {"type": "counter"}, "metric": "http_reqs"}]
    for ms in (100, 350, 900):
        data = {"time": f"2027-07-13T11:00:00.{ms}123456+02:00", "value": 1, "tags": {}}
        lines += [{"metric": m, "type": "Point", "data": data} for m in ("http_reqs", "iterations")]
    assert list(load("\n".join(map(json.dumps, lines))).seconds) == [0, 0.25, 0.8]


def test_jmeter(load):
    content = (
        "timeStamp,elapsed,label,responseMessage,bytes,sentBytes,allThreads,Latency,IdleTime\n"
    )
    content += "".join(f"{EPOCH}{n}00,4{n},Home,OK,1200,120,5,38,0\n" for n in (0, 2, 2))
    content += f'{EPOCH}000,124,Visit,"Number of samples in transaction : 3, number of",1,1,5,0,0\n'
    recorded = load(content)
    assert (list(recorded.seconds), recorded.epoch) == ([0, 0.2, 0.2], EPOCH)
    assert list(recorded.work_seconds) == [0.04, 0.042, 0.042]
    assert load(content, "--processing-time 1s").work_seconds is None
    header, body = content.split("\n", 1)
    assert load(f"{header.upper()}\n{body}").work_seconds == recorded.work_seconds


def test_locust_history_is_not_doubled_by_its_aggregate(load):
    content = "Timestamp,User Count,Type,Name,Requests/s,50%,Total Request Count,"
    content += "Total Average Response Time\n"
    for second, total in ((0, 0), (1, 10), (2, 40), (4, 100)):
        for name, share in (("GET,/a", 0.2), ("GET,/b", 0.8), (",Aggregated", 1)):
            content += f"{EPOCH + second},5,{name},9.5,N/A,{total * share:.0f},41.5\n"
    assert list(load(content).counts) == [10, 30, 30, 30]
    assert sum(load(content, "--load-series /a").counts) == 20
    assert "the total of the others" in load.refusal(content, "--load-series all")


def test_locusts_summary_has_no_times(load):
    content = "Type,Name,Request Count,Median Response Time\nGET,/a,90,40\n,Aggregated,120,45\n"
    assert "--time-column" in load.refusal(content)


@pytest.mark.parametrize("user", ["", "7\t"])
def test_gatling(load, user):
    content = f"RUN\tshop.Peak\tpeak\t{EPOCH}000\t \t3.9.5\nUSER\tshop\tSTART\t{EPOCH}000\n"
    content += "".join(f"REQUEST\t{user}\thome\t{EPOCH}{n}00\t{EPOCH}{n}50\tOK\t \n" for n in "148")
    recorded = load(content + f"USER\tshop\tEND\t{EPOCH}900\n")
    assert (list(recorded.seconds), list(recorded.work_seconds)) == ([0, 0.3, 0.7], [0.05] * 3)


@pytest.mark.parametrize(
    "header",
    [
        "Time,sum(increase(http_requests_total[5m]))",
        'Time,"increase(orders{queue=""active"",path=""/a/*""}[300s])"',
        "Time,sum by (status) (count_over_time(requests[5m:1m]))",
        "Time,sum by (app) (increase(http_requests_total[5m]))",
        "time,requests (rolling 5 min)",
        "time,moving_sum_5m",
        "TIME,SUM(INCREASE(HTTP_REQUESTS_TOTAL[5M]))",
        "Rolling 5-minute sum of requests\ntime,value",
    ],
)
def test_a_rolling_sum_counts_each_message_once(load, header):
    recorded = load(f"{header}\n" + rows())
    assert list(recorded.counts) == pytest.approx([value / 5 for value in VALUES])
    # The first window, from 08:55 to 09:00, has its middle minute at 08:57.
    assert recorded.epoch == EPOCH - 180
    assert [a.code for a in recorded.assumptions if a.important] == ["load-kind"]


@pytest.mark.parametrize(("step", "factor", "start"), [(300, 1, -300), (900, 3, -600)])
def test_windows_that_do_not_overlap(load, step, factor, start):
    recorded = load("Time,increase(requests_total[5m])\n" + rows(step=step))
    assert list(recorded.counts) == pytest.approx([value * factor for value in VALUES])
    assert recorded.epoch == EPOCH + start


def test_a_query_among_the_labels_is_seen(load):
    content = "Time,Series,Value\n" + rows("{t},increase(requests_total[5m]),{n}")
    assert sum(load(content).counts) == pytest.approx(sum(VALUES) / 5)


def test_times_that_end_their_intervals(load):
    recorded = load("window_end,count\n" + rows())
    assert (recorded.epoch, list(recorded.counts)) == (EPOCH - 60, list(VALUES))


def test_intervals_that_overlap_are_refused(load):
    body = "".join(f"2027-07-13 09:0{n},2027-07-13 09:1{n},{VALUES[n]}\n" for n in range(8))
    assert "overlap" in load.refusal("window_start,window_end,count\n" + body)
    assert "--load-kind" in load.refusal("Requests per 5 minutes\ntime,value\n" + rows())


def test_rates_that_were_sampled_in_turn_are_not_halved(load):
    content = "time,tenant,rps\n" + rows("{t},a,1\n{t:%Y-%m-%d %H:%M}:30,b,3")
    assert "2 series by tenant" in load.refusal(content)
    assert "--load-interval 60s" in load.refusal(content, "--load-series all")
    assert list(load(content, "--load-series all --load-interval 60s").counts) == [240] * 8


def test_a_total_with_a_time_of_its_own_is_refused(load):
    content = "time,note,count\n" + rows("{t},ok,{n}") + "2027-07-13 09:08:00,Total,4000\n"
    assert "--load-series" in load.refusal(content)
    assert list(load(content, "--load-series ok").counts) == list(VALUES)


def test_a_zone_in_brackets_after_a_time_is_not_passed_over(load):
    assert "line 2, column 1" in load.refusal("time,count\n" + rows("{t} (CET),{n}"))


def test_a_promql_rate_is_per_second(load):
    assert load("Time,sum(rate(http_requests_total[5m]))\n" + rows()).counts[0] == 30_000


@pytest.mark.parametrize(
    "heading",
    [
        "increase(requests_total[$__rate_interval])",
        "increase(requests_total[5m]) / 5",
        "rate(requests_total[5m]) * 60",
        "rolling requests",
        "requests last 5 minutes",
        "requests in the past hour",
        "requests_5m",
        "max_over_time(requests[5m])",
    ],
)
def test_a_window_that_is_not_clear_is_refused(load, heading):
    assert "--load-kind" in load.refusal(f"Time,{heading}\n" + rows())


def test_a_sum_of_running_totals_is_still_a_running_total(load):
    content = "Time,sum(http_requests_total)\n" + rows(values=sorted(VALUES))
    assert "running total" in load.refusal(content)


@pytest.mark.parametrize("header", ['Time,"{status=""200""}",500', "Time,status 200,status 500"])
def test_a_column_for_each_series_is_not_taken_for_a_log(load, header):
    content = f"{header}\n" + rows("{t},{n},{n}", step=15)
    assert "--load-column" in load.refusal(content)
    assert sum(load(content, "--load-column 2 3").counts) == 2 * sum(VALUES)


UNCLEAR_ZONES = [
    '"TimeGenerated [Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna]",count',
    "TimeGenerated [Local Time],count",
    "TimeGenerated [Pacific Time (US & Canada)],count",
    '"time (UTC+01:00) Amsterdam, Berlin",count',
    "time (W. Europe Standard Time),count",
    "time (GMT Standard Time),count",
    "Zeit (MESZ),count",
    "time_cet,count",
    "TimePST,count",
    "time new_york,count",
    "local_time,count",
    "time [Mumbai],count",
    "Time zone,Central Europe\ntime,count",
    "All times are in CEST\ntime,count",
    "# timezone: Berlin\ntime,count",
    "time,count\nCET,messages",
    "time - Germany,count",
    "time EST5EDT,count",
    "time_utc_plus_2,count",
    "time (UTC+5.5),count",
]


@pytest.mark.parametrize("header", UNCLEAR_ZONES)
@pytest.mark.parametrize("zones", [{}, {"default_zone": "Asia/Tokyo"}])
def test_a_zone_that_is_named_but_not_clear_is_not_guessed(load, header, zones):
    content = f"{header}\n" + rows()
    assert "--time-zone" in load.refusal(content, **zones)
    assert load(content, time_zone=BERLIN, **zones).epoch == EPOCH - 7200


@pytest.mark.parametrize(
    ("content", "hours_ahead"),
    [
        ("time (europe/berlin),count\n" + rows(), 2),
        ("time US/Eastern,count\n" + rows(), -4),
        ("time [+05:30],count\n" + rows(), 5.5),
        ("time (UTC\u221203:00),count\n" + rows(), -3),
        ("Local Time (UTC+02:00),count\n" + rows(), 2),
        ("time (UTC + 2),count\n" + rows(), 2),
        ("time,count\n" + rows("{t} +0200 CEST,{n}"), 2),
        ("time,count\n" + rows() + "All times are in UTC\n", 0),
        ("time (Z),count\n" + rows(), 0),
        ("time [(UTC) Coordinated Universal Time],count\n" + rows(), 0),
        ("# Time zone: Europe/Berlin\ntime,count\n" + rows(), 2),
        ("time,count,timezone\n" + rows("{t},{n},Europe/Berlin"), 2),
        ("Timestamp,Name,Total\n" + rows("{t},Requests,{n}"), 0),
        ("time (yyyy-MM-dd HH:mm:ss),count\n" + rows(), 9),
        ("Exported 2027-08-01 10:00 UTC\ntime,count\n" + rows(), 9),
    ],
)
def test_the_files_zone_comes_before_that_of_the_cron_rule(load, content, hours_ahead):
    recorded = load(content, default_zone="Asia/Tokyo")
    assert recorded.epoch == EPOCH - hours_ahead * 3600
    assert ("file-zone" in [a.code for a in recorded.assumptions]) == (hours_ahead == 9)


def test_readings_do_not_guess_a_zone_either(plan):
    file = plan.write("r.csv", "time (CET),orders\n" + rows())
    assert "--time-zone" in plan.error(f"what-if --readings {file}", app(bus()))[1]


def test_readings_of_one_time_may_not_differ_around_an_empty_cell(plan):
    file = plan.write("r.csv", "t,orders\n0,900\n0,\n0,5\n60,5\n")
    assert "same time" in plan.error(f"what-if --readings {file}", app(bus()))[1]


@pytest.mark.parametrize(
    ("body", "total"),
    [
        (rows("{t},{n}\n{t},{n}"), 2 * sum(VALUES)),
        (rows(values=[5] * 8) * 2, 80),
        (rows() + rows(values=VALUES[:1]), sum(VALUES) + VALUES[0]),
    ],
)
def test_rows_of_one_time_are_not_dropped(load, body, total):
    assert "--load-series all" in load.refusal("time,count\n" + body)
    assert sum(load("time,count\n" + body, "--load-series all").counts) == total


def test_exports_that_overlap_count_once(load):
    recorded = load("time,count\n" + rows(values=VALUES[:4]) + "time,count\n" + rows())
    assert list(recorded.counts) == list(VALUES)
    assert [a.code for a in recorded.assumptions if a.important] == ["repeated-rows"]


def test_rates_of_one_time_are_added_and_not_averaged(load):
    content = "time,rps\n" + rows("{t},1\n{t},3")
    assert list(load(content, "--load-series all").counts) == [240] * 8


@pytest.mark.parametrize("total", ["Total", "ALL", "Aggregated", "Grand Total", "_Total", "*"])
@pytest.mark.parametrize("line", ["", "--load-series all"])
def test_a_series_of_totals_is_not_added_to_its_parts(load, total, line):
    content = "time,path,count\n" + rows("{t},/a,{n}") + rows(f"{{t}},{total},{{n}}")
    assert "--load-series" in load.refusal(content, line)


@pytest.mark.parametrize("first", ["#104{n}", "#general", "# a note"])
def test_a_row_that_begins_with_a_hash_is_no_comment(load, first):
    content = "order id,time\nA1,2027-07-13 08:59:30\n" + rows(first + ",{t}")
    assert len(load(content).seconds) == 9


def test_a_last_row_with_a_time_is_no_total(load):
    content = "time,step,tokens\n" + rows("{t},map,{n}", VALUES[:3]) + "2027-07-13 09:02:07,sum,\n"
    assert len(load(content).seconds) == 4


@pytest.mark.parametrize(
    "body",
    [
        rows(values=[9, *[""] * 8, 7]),
        rows(values=[9, *["null"] * 8, 7]),
        rows(values=[9, 0, 7]) + "2027-07-13 09:09:00,4\n",
    ],
)
def test_a_mostly_empty_table_needs_its_gaps_explained(load, body):
    assert "--load-gaps" in load.refusal("time,count\n" + body)
    assert len(load("time,count\n" + body, "--load-gaps hold").counts) == 10


def test_a_few_empty_cells_are_no_arrivals(load):
    recorded = load("time,count\n" + rows(values=[4, "", *VALUES]))
    assert sum(recorded.counts) == 4 + sum(VALUES)
    assert [a.code for a in recorded.assumptions if a.important] == ["load-gaps"]
