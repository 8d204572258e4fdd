"""Files with a count for each interval."""

import json
from datetime import datetime, timedelta, timezone

import pytest

START = datetime(2027, 1, 24, 23, 58)
EPOCH = START.replace(tzinfo=timezone.utc).timestamp()
VALUES = (12, 1500, 0, 7)
EXPECTED = {0: 12, 60: 1500, 120: 0, 180: 7}


def rows(form="{t},{n}", values=VALUES, step=60):
    lines = []
    for index, value in enumerate(values):
        moment = START + timedelta(seconds=index * step)
        epoch = int(EPOCH) + index * step
        serial = epoch / 86400 + 25569
        lines.append(form.format(t=moment, n=value, i=index, epoch=epoch, serial=serial) + "\n")
    return "".join(lines)


def backwards(text):
    return "".join(reversed(text.splitlines(keepends=True)))


PLAIN = "time,count\n" + rows()
SPELLINGS = [
    PLAIN,
    rows(),
    PLAIN.encode("utf-16"),
    PLAIN.replace("\n", "\r"),
    "\ufeffsep=;\r\nZeit;Anzahl\r\n" + rows("{t:%d.%m.%Y %H:%M};{n},0"),
    "time,orders\n" + backwards(rows()),
    "requests\tperiod\n" + rows("{n:,.1f}\t{t}"),
    "time,count\n" + rows('{t},"{n:,}"'),
    ",time,count\n" + rows("{i},{t},{n}"),
    "| time | count |\n" + rows("| {t} | {n} |"),
    "| time | count |\n|---|---:|\n" + rows("| {t} | {n} |"),
    "Traffic\nExported,2027-02-01 10:00\nRows,4\n,\n" + PLAIN + ",\nTotal,1519\n",
    "time,count\nUTC,messages\n" + rows() + "(4 rows affected)\n",
    PLAIN + PLAIN,
    "Date,Time,Requests\n" + rows("{t:%m/%d/%Y},{t:%I:%M %p},{n}"),
    "Requests,Time,Date\n" + rows("{n},{t:%H:%M:%S},{t:%Y-%m-%d} 00:00:00"),
    '"TimeGenerated [UTC]",count_\n' + rows('"{t:%m/%d/%Y, %I:%M:%S}.000\u202f{t:%p}",{n}'),
    "end,start,count\n" + rows("{t:%Y-%m-%d %H:%M}:59,{t},{n}"),
    "time,Incoming Messages (Sum),Outgoing Messages (Sum),Active Messages (Avg)\n"
    + rows("{t},{n},3,4.5"),
    'time,"Requests (Sum), active-queue-app"\n' + rows(),
    "time,requests,errors,bytes,avg_replicas,note\n" + rows("{t},{n},1,999,2.5,ok"),
    "time,count\n" + rows("{t:%a, %d %b %Y %H:%M:%S} GMT,{n}"),
    "time,count\n" + rows("{t:%d-%b-%y %H:%M},{n}"),
    "time,count\n" + rows('"{t:%B %d, %Y %I:%M %p}",{n}'),
    "time,count\n" + rows("{t:%Y/%m/%d %H:%M},{n}"),
    "time,count\n" + rows("[{t:%d/%b/%Y:%H:%M:%S} +0000],{n}"),
    "time,count\n" + rows("{t:%Y%m%dT%H%M%SZ},{n}"),
    "time,count\n" + rows("{t:%Y%m%d%H%M},{n}"),
    "time;count\n" + rows("{t:%d.%m.%Y %H.%M.%S};{n}"),
    "time,count\n" + rows("{epoch},{n}"),
    "time,count\n" + rows("{epoch}000,{n}"),
    "time,count\n" + rows("{epoch}000000000,{n}"),
    "time,count\n" + rows("{serial:.5f},{n}"),
    "time,count\n" + rows("{serial},{n}"),
    "time count\n" + rows("{t} {n}"),
    rows("{n:7} {t:%Y-%m-%dT%H:%M}"),
    "time,requests,rps\n" + rows("{t},{n},0.5"),
    "time,messages_per_interval\n" + rows(),
    "Requests per minute on the peak day\ntime,count\n" + rows(),
    "TIME,REQUESTSPERMINUTE\n" + rows(),
    "time,50%,requests\n" + rows("{epoch},3,{n}"),
    rows("None\tNone\t{t:%Y-%m-%dT%H:%M:%S}+00:00\t{n}.0"),
    "Timestamp            Name               Total\n"
    "-------------------  -----------------  -------\n"
    + rows("{t}  Incoming Messages  {n}.0")
    + rows("{t}  Outgoing Messages  1.0"),
    "TimeGenerated,MetricName,Total,Count,Maximum,Average\n"
    + rows("{t},IncomingMessages,{n},4,9,2.5")
    + rows("{t},IncomingRequests,5,4,9,2.5"),
    rows('{{"time": "{t}", "count": {n}, "tags": {{}}}}'),
    json.dumps([{"count_": str(n), "TimeGenerated": EPOCH + s} for s, n in EXPECTED.items()]),
    json.dumps(
        {
            "tables": [
                {
                    "columns": [{"name": "timestamp"}, {"name": "count_"}],
                    "rows": [[EPOCH + second, n] for second, n in EXPECTED.items()],
                }
            ]
        }
    ),
]


@pytest.mark.parametrize("content", SPELLINGS)
def test_spellings_of_one_load(load, content):
    recorded = load(content)
    assert dict(zip(recorded.seconds, recorded.counts, strict=True)) == EXPECTED
    assert (recorded.interval_seconds, recorded.span_seconds) == (60, 240)
    assert (recorded.epoch, recorded.zone) == (EPOCH, "UTC")


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("minute,count\n" + rows("{i},{n}"), ""),
        ("seconds,count\n0,12\n60,1500\n120,0\n180,7\n", ""),
        ("t,count\n0,12\n60,1500\n120,0\n180,7\n", ""),
        ("timestamp,count\n0,12\n60000,1500\n120000,0\n180000,7\n", ""),
        ("time,count\n" + rows("{t:%H:%M},{n}"), ""),
        ("time,count\n" + rows("{t:%I:%M %p},{n}"), ""),
        ("time,count\n" + rows("{t:%b %d %H:%M:%S},{n}"), ""),
        ("time,count\n" + rows("{i}m,{n}"), ""),
        ("step,count\n" + rows("{i},{n}"), "--time-column step --time-unit min"),
    ],
)
def test_times_without_a_date(load, content, line):
    assert load.counts(content, line) == EXPECTED
    assert load(content, line).epoch is None


@pytest.mark.parametrize(
    ("content", "cause", "line"),
    [
        ("t,count\n" + rows("{i},{n}"), "no unit", "--time-unit min"),
        ("time;count\n" + rows("{t};{n:,}"), "1,500 could be", "--decimal-mark point"),
        ("time,count\n" + rows().replace("1500", "1.500"), "1.500 could", "--decimal-mark comma"),
        ("time,count\n" + rows("1/2/2027 9:0{i},{n}"), "day/month", "--date-order dmy"),
        ("time,orders,mails\n" + rows("{t},{n},4"), "orders, mails", "--load-column orders"),
        ("time,requests,messages\n" + rows("{t},4,{n}"), "several columns", "--load-column 3"),
        ("time,completed\n" + rows(), "outcomes", "--load-column completed"),
        ("time,Incoming Requests (Sum)\n" + rows(), "API calls", "--load-column 2"),
        ("time,pending_orders\n" + rows(), "a level", "--load-kind count"),
        ("time,jobs per 5 min\n" + rows(), "a rate", "--load-kind count"),
        ("time,orders,seconds\n" + rows("{t},{n},2"), "unclear", "--load-column orders"),
        ("time,rate\n" + rows(), "a rate", "--load-kind per-minute"),
        ("time,Requests (Avg)\n" + rows(), "other than the sum", "--load-kind count"),
        ("time,Requests (Count)\n" + rows(), "other than the sum", "--load-kind count"),
        ("Aggregation,Max\n\ntime,Requests\n" + rows(), "other than the sum", "--load-kind count"),
        (
            "time,queue,count\n" + rows("{t},orders,{n}") + rows("{t},mails,5"),
            "2 series by queue",
            "--load-series orders",
        ),
        (
            "time,status,count\n" + rows("{t},ok,{n}") + rows("{t},Total,{n}"),
            "2 series by status",
            "--load-series status=ok",
        ),
        (
            "time,count\n" + rows(values=(10, 500, 0, 3)) + rows(values=(2, 1000, 0, 4)),
            "lines 2 and 6 have the same time",
            "--load-series all",
        ),
    ],
)
def test_the_flag_that_a_refusal_names_settles_it(load, content, cause, line):
    message = load.refusal(content)
    assert cause in message
    assert line.split()[0] in message
    assert load.counts(content, line) == EXPECTED


def test_date_order_decides_the_day(load):
    content = "time,count\n" + rows("01/02/03 9:0{i},{n}")
    days = {
        order: datetime.fromtimestamp(load(content, f"--date-order {order}").epoch, timezone.utc)
        for order in ("dmy", "mdy", "ymd")
    }
    assert [f"{day:%Y-%m-%d}" for day in days.values()] == [
        "2003-02-01",
        "2003-01-02",
        "2001-02-03",
    ]
    assert "not a time" in load.refusal("time,n\n" + rows("1/24/2027 9:0{i},1"), "--date-order dmy")


@pytest.mark.parametrize(
    "heading", ["ActiveMessages", "queue_depth", "Count of active messages in a Queue/Topic. (Avg)"]
)
@pytest.mark.parametrize("line", ["", "--load-column 2"])
def test_a_gauge_is_refused(load, heading, line):
    message = load.refusal(f"time,{heading}\n" + rows(), line)
    assert "IncomingMessages" in message
    assert "--readings" in message


@pytest.mark.parametrize(
    "content",
    [
        "Metric,Active Messages\n\ntime,value\n" + rows(),
        "Queue depth of orders\ntime,value\n" + rows(),
        "time,metric,value\n" + rows("{t},ActiveMessages,{n}"),
        "time,backlog\n2027-01-04 09:00:01,5\n2027-01-04 09:00:08,9\n2027-01-04 09:03:40,2\n",
    ],
)
def test_a_gauge_is_refused_wherever_it_is_named(load, content):
    assert "--readings" in load.refusal(content)


@pytest.mark.parametrize(
    ("heading", "factor"),
    [
        ("rps", 300),
        ("Requests/sec", 300),
        ("avg_messages_per_minute", 5),
        ("jobs per hour", 1 / 12),
    ],
)
def test_a_rate_is_converted(load, heading, factor):
    recorded = load(f"time,{heading}\n" + rows(step=300))
    assert list(recorded.counts) == pytest.approx([value * factor for value in VALUES])
    assert "a rate per" in load.notes(recorded, "--load-kind")


def test_a_rate_in_a_row_of_units(load):
    assert load.counts("time,requests\nUTC,1/s\n" + rows())[0] == 720


def test_fractions_may_be_a_rate(load):
    content = "time;value\n" + rows("{t};{n},5")
    assert "--load-kind" in load.refusal(content)
    assert load.counts(content, "--load-kind per-second")[0] == 750
    assert load.counts(content, "--load-kind count")[0] == 12.5


def test_a_typed_profile_of_rates(load):
    content = "minute,rps\n0,1\n10,5\n25,2\n"
    assert "--load-gaps" in load.refusal(content)
    assert list(load(content, "--load-gaps hold").counts) == [300, 300, 1500, 1500, 1500, 600]


def test_rates_in_one_interval_are_averaged(load):
    assert load.counts("time,rps\n" + rows(), "--load-interval 2m") == {0: 90720, 120: 420}


def test_a_running_total_is_not_read_as_counts(load):
    totals = (100, 110, 130, "", 190, 191, 200, 260)
    assert "--load-kind running-total" in load.refusal("time,requests\n" + rows(values=totals))
    gains = [10, 20, 30, 30, 1, 9, 60]
    for heading, line in (("requests", "--load-kind running-total"), ("cumulative requests", "")):
        recorded = load(f"time,{heading}\n" + rows(values=totals), line)
        assert (list(recorded.counts), recorded.span_seconds) == (gains, 420)


def test_each_running_total_restarts_on_its_own(load):
    content = "time,pod,requests_total\n" + rows("{t},a,{n}", (90, 95, 3, 4))
    content += rows("{t},b,{n}", (10, 20, 30, 40))
    assert "running total" in load.refusal(content)
    assert list(load(content, "--load-kind running-total").counts) == [15, 13, 11]


def test_running_totals_that_were_sampled_in_turn_are_still_seen(load):
    lines = (f"{n * 30},{'ab'[n % 2]},{n * 10 + n % 2 * 900}\n" for n in range(20))
    assert "running total" in load.refusal("seconds,pod,requests\n" + "".join(lines))


def test_a_running_total_in_a_table_of_metrics_is_seen(load):
    content = "time,metric,value\n" + rows("{t},http_requests_total,{n}", (5, 9, 20, 31))
    assert "running total" in load.refusal(content)


def test_gaps(load):
    content = "time,count\n" + rows(values=(5, 6, "", "x", "n/a", 3, 4)).replace(
        f"{START + timedelta(minutes=3)},x\n", ""
    )
    assert "a count for only 4 of its 7 intervals. Give --load-gaps" in load.refusal(content)
    recorded = load(content, "--load-gaps zero")
    assert load.counts(content, "--load-gaps zero") == {0: 5, 60: 6, 300: 3, 360: 4}
    assert recorded.span_seconds == 420
    assert "3 of the 7 intervals" in load.notes(recorded, "--load-gaps")
    assert list(load(content, "--load-gaps hold").counts) == [5, 6, 6, 6, 6, 3, 4]


def test_counts_that_begin_late(load):
    content = "time,a,b,requests\n" + rows("{t},x,y,{n}", ["None"] * 300 + [7, 4])
    assert load.counts(content, "--load-gaps zero") == {0: 0, 18000: 7, 18060: 4}


def test_sparse_bins_keep_their_length(load):
    recorded = load("time,count\n09:00,4\n09:07,2\n09:12,9\n09:13,1\n09:30,2\n")
    assert (recorded.interval_seconds, list(recorded.seconds)) == (60, [0, 420, 720, 780, 1800])


def test_a_samplers_jitter_is_evened_out(load):
    content = "seconds,count\n0,12\n60.4,1500\n119.7,0\n181,7\n"
    assert load.counts(content) == EXPECTED


@pytest.mark.parametrize(
    "seconds",
    [
        [0, 300, 420, 1000, 1007],
        [*range(0, 3601, 300), 3660, 3900],
        [*range(0, 9000, 300), *range(9000, 15000, 60)],
    ],
)
def test_uneven_rows_need_their_interval(load, seconds):
    content = "seconds,count\n" + "".join(f"{second},2\n" for second in seconds)
    assert "--load-interval" in load.refusal(content)
    recorded = load(content, "--load-interval 5m")
    assert (sum(recorded.counts), recorded.interval_seconds) == (2 * len(seconds), 300)


def test_one_row_needs_its_interval(load):
    assert "--load-interval" in load.refusal("time,count\n" + rows(values=[9]))
    assert load("time,count\n" + rows(values=[9]), "--load-interval 1h").span_seconds == 3600


def test_parts_of_one_load_are_added(load):
    content = "time,statusCode,count\n" + rows("{t},200,{n}") + rows("{t},500,{n}")
    assert load.counts(content) == {second: 2 * n for second, n in EXPECTED.items()}
    assert "200, 500" in load.notes(load(content), "--load-series")


def test_columns_are_added(load):
    content = "time,200,500\n" + rows("{t},{n},1")
    recorded = load(content, "--load-column 200 500")
    assert (list(recorded.counts), recorded.column) == ([13, 1501, 1, 8], "200, 500")


def test_tokens_and_times_are_for_one_message(load):
    header = "time,requests,Prompt Tokens (Sum),avg_output_tokens,avg_duration_ms,bytes\n"
    recorded = load(header + rows("{t},{n},3000,40,250,1"))
    assert list(recorded.prompt_tokens) == pytest.approx([250, 2, 0, 3000 / 7])
    assert list(recorded.output_tokens) == [40, 40, 0, 40]
    assert list(recorded.work_seconds) == [0.25, 0.25, 0, 0.25]
    assert load.notes(recorded, "--load-column") == "Columns not used: bytes."


def test_a_date_and_an_hour(load):
    content = "date,hour,count\n2027-01-04,23,5\n2027-01-05,0,9\n2027-01-05,1,2\n"
    assert load.counts(content) == {0: 5, 3600: 9, 7200: 2}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ("time,count\n", "no rows"),
        ("count\n5\n9\n2\n", "no column known to hold times"),
        ("time,count\n" + rows(values=("", "")), "count is empty"),
        ("time,count\n" + rows(values=(0, 0)), "no arrivals"),
        ("time,count\n" + rows(values=(5, -1, 5)), "line 3, column 2: the value is negative"),
        ("time,count\n" + rows(values=("lots", 5, 5)), "line 2, column 2"),
        ("time,count\n" + rows(values=(5, 5, "#DIV/0!")), "line 4, column 2"),
        ("time,count\n" + rows(values=("a", "b", 5)), "line 2, column 2"),
        ("time,orders\n" + rows("{t},{n} req/s"), "the value has a unit"),
        ("time,count\n" + rows(values=(5, "1e16")), "10^15"),
        (PLAIN + "soon,5\n", "line 6, column 1: this is not a time"),
        (PLAIN + ",1519\n", "line 6, column 1: the time is missing"),
        (PLAIN + "2029-01-01 00:00,5\n", "366 days"),
        (PLAIN + "2027-01-25 00:02Z,5\n", "some times have a time zone"),
        ("time,count\n17:03.9,5\n17:04.2,5\n", "not a time"),
        (
            "time,count,note\n" + rows('{t},{n},"a', [5]) + rows("{t},{n},b"),
            "quote is never closed",
        ),
        ("time,Average Response Time\n" + rows(), "no count of arrivals"),
        ("time,tokens\n" + rows(values=range(9, 0, -1)), "no count of arrivals"),
        ("Timestamp,Name\n" + rows("{t},Requests", range(9)), "no count of arrivals"),
        ("Timestamp,Name,Average\n" + rows("{t},Requests,{n}"), "--aggregation Total"),
        ('{"time": 1,\n "count": }', "line 2, column 11: not valid JSON"),
        (b"\x1f\x8b\x08", "compressed"),
        (b"\xd0\xcf\x11\xe0", "Save the sheet as CSV"),
        pytest.param("0\n" * 2_000_300, "2,000,000 rows", id="rows"),
    ],
)
def test_refusals(load, content, words):
    assert words in load.refusal(content)


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d %H", "%Y-%m-%dT%H", "%b %d, %Y %I %p", "%Y%m%d %H", "%Y%m%d %H%M", "%H:%M %d.%m.%Y"],
)
def test_an_hour_is_kept_however_it_is_spelt(load, spelling):
    hours = [datetime(2027, 1, 24, hour, tzinfo=timezone.utc) for hour in (11, 12, 13)]
    cells = (f'"{hour:{spelling}}",{n}\n' for hour, n in zip(hours, (5, 9, 2), strict=True))
    recorded = load("time,count\n" + "".join(cells))
    assert (list(recorded.seconds), recorded.epoch) == ([0, 3600, 7200], hours[0].timestamp())
