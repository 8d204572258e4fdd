"""what-if with the work simulated."""

import pytest

from dev.samples import app, bus, cpu, cron, http, job
from tests.commands.rules import working

EXACT = "--processing-cv 0 --processing-time 10s"
TCP = {"name": "sockets", "tcp": {"metadata": {"concurrentConnections": "100"}}}


def problems(result):
    return {problem["code"]: problem["message"] for problem in result["problems"]}


def counts(result):
    return [(step["seconds"], step["replicas"]) for step in result["timeline"]]


def test_a_backlog_worked_out_by_hand(plan):
    # Woken at 30 s and ready at 60 s, one replica starts two messages at 60, 70, ... 100 s.
    result = plan(f"what-if --queue-depth 10 --concurrency 2 {EXACT}", app(bus()))
    assert counts(result) == [(0, 0), (30, 1), (390, 0)]
    assert result["waitSeconds"] == {"p50": 80, "p95": 100, "p99": 100, "max": 100}
    assert (result["drainSeconds"], result["replicaSeconds"], result["coldStarts"]) == (110, 360, 1)
    assert (result["messages"], result["completedMessages"], result["passed"]) == (10, 10, None)
    assert (result["desiredReplicas"], result["cost"]["monthly"]) == (1, None)


def test_without_a_processing_time_the_reading_is_held(plan):
    result = plan("what-if --queue-depth 600", app(bus()))
    assert counts(result)[-1] == (90, 30)
    assert [result[key] for key in ("waitSeconds", "drainSeconds", "cost", "passed")] == [None] * 4


def test_a_backlog_drains_by_what_the_stream_leaves(plan):
    document = app(bus(), minReplicas=10, maxReplicas=10)
    result = plan(f"what-if --queue-depth 6000 --arrival-rate 5 --concurrency 10 {EXACT}", document)
    assert result["drainSeconds"] == pytest.approx(6000 / (10 - 5), rel=0.05)


def test_a_queue_that_the_target_keeps_is_not_a_backlog(plan):
    flags = f"what-if --queue-depth 20k --arrival-rate 2 --concurrency 4 {EXACT} --duration"
    drains = {plan(f"{flags} {span}", app(bus(400)))["drainSeconds"] for span in ("6h", "12h")}
    assert len(drains) == 1
    assert 1000 < drains.pop() < 3 * 3600


@pytest.mark.parametrize(
    ("document", "flags", "words"),
    [
        (app(bus()), "--arrival-rate 100", "need 1,001 replicas"),
        (app(bus()), "--arrival-rate 5", "the maximum is 50"),
        (app(bus()), "--burst 500k@07:00", "need 58 replicas"),
        (app(bus()), "--arrival-rate 3 --core-quota 10", "room for 20"),
        (app(working("kafka")), "--arrival-rate 1 --partitions 4", "the partition count is 4"),
        (
            app(bus()),
            "--arrival-rate 2 --concurrency 1 --requests-per-minute 60",
            "the quota allows",
        ),
        (job(bus(1)), "--arrival-rate 2", "need 121 executions"),
    ],
)
def test_arrivals_that_outrun_it_never_drain(plan, document, flags, words):
    result = plan(f"what-if {flags} {EXACT} --max-wait 7d", document)
    assert (result["drainSeconds"], result["passed"]) == (None, False)
    assert words in result["summary"]
    assert "never" in result["summary"]


def test_the_replicas_that_would_cope_do(plan):
    flags = f"what-if --arrival-rate 2 {EXACT} --max-replicas"
    assert plan(f"{flags} 20", app(bus(1)))["drainSeconds"] is None
    assert plan(f"{flags} 21", app(bus(1)))["drainSeconds"] < 300


def test_partitions_cap_the_count_and_the_work(plan):
    hub = app(working("azure-eventhub", unprocessedEventThreshold=10))
    result = plan(f"what-if --queue-depth 400 --partitions 4 {EXACT}", hub)
    assert result["limitedBy"] == "partitions"
    assert result["drainSeconds"] == pytest.approx(75 + 400 * 10 / 4, abs=15)
    idle = app(working("kafka", allowIdleConsumers="true"))
    more = plan(f"what-if --queue-depth 400 --partitions 4 {EXACT}", idle)
    assert (more["peakReplicas"], more["drainSeconds"]) == (40, result["drainSeconds"])


def test_a_miss_names_the_target_the_figure_and_the_margin(plan):
    flags = f"what-if --queue-depth 10 --concurrency 2 {EXACT}"
    result = plan(f"{flags} --max-wait 85s", app(bus()))
    (target,) = result["targets"]
    assert [target[key] for key in ("name", "value", "margin", "met")] == [
        "maxWait",
        100,
        -15,
        False,
    ]
    assert "wait up to 100 s, 15 s over the target of 85 s" in result["summary"]
    assert (result["passed"], result["lateMessages"]) == (False, 4)
    assert plan(f"{flags} --max-wait 85s --percentile 60", app(bus()))["passed"]
    assert plan(f"{flags} --drain-within 110s --max-wait 1s", app(bus()))["passed"]
    assert plan(f"{flags} --drain-within 109s", app(bus()))["passed"] is False


def test_a_long_run_does_not_hide_a_bad_start(plan):
    flags = (
        "what-if --arrival-rate 5 --processing-time 4 --concurrency 4 --max-wait 20s --duration 6h"
    )
    result = plan(flags, app(bus(2)))
    assert result["passed"]
    assert result["worstFiveMinutes"]["fromSeconds"] == 0
    assert result["worstFiveMinutes"]["lateMessages"] == result["lateMessages"] > 200
    floor = int(problems(result)["cold-start"].split("--min-replicas ")[1].split()[0])
    assert plan(f"{flags} --min-replicas {floor}", app(bus(2)))["lateMessages"] == 0
    assert plan(f"{flags} --min-replicas {floor - 1}", app(bus(2)))["lateMessages"] > 0


def test_a_trickle_restarts_the_app(plan):
    result = plan("what-if --arrival-rate 3/min --processing-time 0.2", app(bus()))
    assert result["coldStarts"] > 5
    assert "stops and restarts" in result["summary"]
    assert not problems(
        plan("what-if --arrival-rate 3/min --processing-time 0.2", app(bus(), minReplicas=1))
    )


def test_a_high_target_makes_the_count_swing(plan):
    flags = "what-if --arrival-rate 20 --processing-time 2 --concurrency 4"
    assert "count-swings" in problems(plan(flags, app(bus(20))))
    assert not problems(plan(flags, app(bus(4))))


def test_long_work_is_killed_at_scale_in(plan):
    flags = "what-if --queue-depth 40 --processing-time 8m"
    result = plan(flags, app(bus(1)))
    assert result["interruptedMessages"] > 0
    assert "at scale-in" in problems(result)["work-interrupted"]
    assert plan(f"{flags} --processing-cv 0", app(bus(1)))["interruptedMessages"] == 0


@pytest.mark.parametrize(
    ("rule", "words", "key"),
    [
        (bus(1, activationMessageCount=1), "activation threshold of 1", "strandedMessages"),
        (working("redis", listLength=1), "does not count work in progress", "deadLetteredMessages"),
    ],
)
def test_the_app_stops_while_busy(plan, rule, words, key):
    depth = 2 if "activation" in words else 1
    flags = f"--queue-depth {depth} --processing-time 20m --processing-cv 0 --max-replicas 1"
    result = plan(f"what-if {flags}", app(rule))
    assert words in result["summary"]
    assert (result["interruptedMessages"], result[key]) == (1, 1)
    assert (result["waitSeconds"]["max"], result["drainSeconds"]) == (None, None)


def test_a_cron_rule_sweeps_what_the_threshold_strands(plan):
    gated, flags = bus(activationMessageCount=20), f"what-if --queue-depth 5 {EXACT}"
    result = plan(flags, app(gated))
    assert (result["strandedMessages"], result["replicaSeconds"]) == (5, 0)
    assert "stranded" in result["summary"]
    swept = plan(f"{flags} --at 'Mon 07:00'", app(gated, cron(replicas=1)))
    assert (swept["strandedMessages"], swept["drainSeconds"]) == (0, 3600 + 30 + 50)


@pytest.mark.parametrize(("day", "hours"), [("03-27", 23), ("10-30", 25), ("06-05", 24)])
def test_cron_rules_and_bursts_follow_the_clock(plan, day, hours):
    document = app(bus(), cron("0 8 * * *", "0 9 * * *", replicas=1))
    flags = f"--at 2027-{day}T00:00 --duration 36h --burst 1@06:00 {EXACT}"
    wakes = [second for second, count in counts(plan(f"what-if {flags}", document)) if count]
    first = [6 * 3600 + 30, 8 * 3600]
    assert wakes == [*first, *(second + hours * 3600 for second in first)]


def test_a_short_run_starts_outside_the_cron_window(plan):
    night = app(bus(), cron("0 22 * * *", "0 6 * * *"))
    result = plan(f"what-if --queue-depth 10 {EXACT}", night)
    assert result["peakReplicas"] == 1
    assert any("Mon 06:00" in item["message"] for item in result["assumptions"])


def test_a_worker_on_a_schedule_alone(plan):
    result = plan(f"what-if --burst 10@07:00 {EXACT}", app(cron(replicas=1)))
    assert result["drainSeconds"] == 3600 + 30 + 100


def test_cpu_beside_a_queue_sizes_the_app_but_does_not_keep_it(plan):
    flags = f"what-if --queue-depth 10 --metric cpu=100 --current-replicas 2 {EXACT}"
    assert [count for _, count in counts(plan(flags, app(bus(), cpu(50))))] == [2, 4, 0]


def test_requests_wait_for_a_cold_start(plan):
    result = plan("what-if --request-rate 2/h --duration 6h --processing-time 0.1", app(http()))
    assert result["waitSeconds"]["p95"] == pytest.approx(30, abs=0.002)
    assert "a request waits 30 s" in result["summary"]
    (woken, _), (stopped, _) = counts(result)[1:3]
    assert 300 < stopped - woken < 380


@pytest.mark.parametrize(
    ("document", "flags", "low", "high"),
    [
        (app(http()), "--request-rate 5 --processing-time 0.1 --startup-time 5m", 250, 350),
        (
            app(http(), minReplicas=1),
            "--request-rate 0.01 --processing-time 5m --processing-cv 0",
            20,
            55,
        ),
        (
            app(http(), maxReplicas=1),
            "--request-rate 2 --processing-time 1 --concurrency 1",
            3000,
            7200,
        ),
        (app(TCP, minReplicas=5), "--connections 200 --processing-time 10m", 0, 0),
    ],
)
def test_requests_time_out(plan, document, flags, low, high):
    result = plan(f"what-if {flags}", document)
    assert low <= result["timedOutRequests"] <= high
    assert result["completedMessages"] + result["timedOutRequests"] <= result["messages"]
    assert ("requests-time-out" in problems(result)) == bool(high)


def test_calls_over_the_quota(plan):
    flags = (
        "what-if --queue-depth 12k --concurrency 4 --processing-time 10s --tokens-per-minute 900k "
        "--tokens-per-message 1500"
    )
    result = plan(flags, app(bus()))
    assert result["passed"] is False
    assert result["throttledCalls"] > 1000
    assert result["drainSeconds"] == pytest.approx(12000 / 600 * 60 + 60, abs=60)
    assert "max-above-quota" in [finding["code"] for finding in result["findings"]]
    within = plan(f"{flags} --max-replicas 22", app(bus()))
    assert (within["passed"], within["throttledCalls"]) == (True, 0)
    assert plan(f"{flags} --max-replicas 22 --quota-share 50", app(bus()))["passed"] is False
    (_, flight) = plan(f"{flags} --max-replicas 22 --max-in-flight 80", app(bus()))["targets"]
    assert (flight["value"], flight["met"]) == (88, False)


def test_token_columns_drive_the_time_and_the_quota(plan):
    rows = "".join(f"2027-01-04T09:00:{second:02}Z,5000,100\n" for second in range(10))
    load = plan.write("load.csv", f"time,prompt_tokens,completion_tokens\n{rows}")
    flags = (
        f"what-if --load {load} --concurrency 10 --min-replicas 1 --processing-time 0.5 "
        "--tokens-per-second 50 --prompt-tokens-per-second 5000 --tokens-per-minute 55k"
    )
    result = plan(flags, app(bus()))
    assert (result["load"]["processingSeconds"], result["drainSeconds"]) == (3.5, 3.5)
    assert (result["targets"][0]["value"], result["passed"]) == (51_000, True)
    assert plan(f"{flags} --max-tokens 1000", app(bus()))["throttledCalls"] == 1


def test_a_recording_is_echoed_and_kept_whole(plan):
    rows = "".join(
        f"2027-01-{4 + hour // 24:02} {hour % 24:02}:00,{hour ^ 5}\n" for hour in range(72)
    )
    load = plan.write("load.csv", f"time,orders\n{rows}")
    result = plan(f"what-if --load {load} --time-zone Asia/Tokyo {EXACT} --max-wait 2m", app(bus()))
    file = result["load"]["file"]
    assert (file["column"], file["total"], file["timeZone"]) == ("orders", 2556, "Asia/Tokyo")
    assert (result["messages"], result["load"]["spanSeconds"]) == (2556, 72 * 3600)
    assert [day["messages"] for day in result["days"]] == [276, 852, 1428]


def test_a_large_load_is_approximated_and_says_so(plan):
    result = plan(
        "what-if --request-rate 5000 --processing-time 0.1", app(http(200), minReplicas=25)
    )
    assert result["messages"] == pytest.approx(18e6, rel=0.001)
    assert result["peakReplicas"] == 25
    assert any("approximation" in item["message"] for item in result["assumptions"])


def test_a_job_by_hand(plan):
    result = plan(f"what-if --queue-depth 5 {EXACT}", job(bus(1), maxExecutions=3))
    assert counts(result) == [(0, 0), (30, 3), (70, 0), (90, 2), (130, 0)]
    assert (result["drainSeconds"], result["replicaSeconds"], result["coldStarts"]) == (130, 200, 5)
    wide = plan(f"what-if --queue-depth 5 {EXACT}", job(bus(1), maxExecutions=3, parallelism=2))
    assert (wide["drainSeconds"], wide["replicaSeconds"]) == (70, 5 * 40 + 30)


def test_running_executions_keep_a_job_from_starting(plan):
    flags = "what-if --queue-depth 3 --current-replicas 5 --processing-time 5m --processing-cv 0"
    result = plan(flags, job(bus(1)))
    assert "5 running and 3 waiting" in result["summary"]
    assert result["waitSeconds"]["p50"] == 330


def test_the_replica_timeout_kills_long_work(plan):
    flags = "what-if --queue-depth 2 --processing-time 11m --processing-cv 0"
    result = plan(flags, job(bus(1)))
    assert (result["deadLetteredMessages"], result["replicaSeconds"]) == (2, 2 * 10 * 600)
    assert "replica timeout of 10 min" in result["summary"]
    assert plan(f"{flags} --replica-timeout 12m", job(bus(1)))["completedMessages"] == 2


def test_the_seed_picks_the_run(plan):
    flags = "what-if --arrival-rate 1 --processing-time 10"
    assert plan(flags, app(bus())) == plan(flags, app(bus()))
    assert plan(flags, app(bus()))["messages"] != plan(f"{flags} --seed 1", app(bus()))["messages"]


@pytest.mark.parametrize(
    ("document", "flags", "words"),
    [
        (app(bus()), "--arrival-rate 5", "--processing-time"),
        (app(bus()), "--queue-depth 5 --max-wait 1m", "--processing-time"),
        (app(bus()), f"--max-wait 1m {EXACT}", "Give a load"),
        (app(bus()), f"--arrival-rate 5 {EXACT} --drain-within 1m", "needs a backlog"),
        (app(bus()), f"--queue-depth 5 {EXACT} --max-monthly-cost 9", "recurs"),
        (app(bus()), f"--queue-depth 5 {EXACT} --requests-per-minute 9", "--concurrency"),
        (app(bus()), f"--queue-depth 5 {EXACT} --tokens-per-minute 9", "--tokens-per-message"),
        (app(bus()), f"--queue-depth 5 {EXACT} --tokens-per-second 9", "a column of those tokens"),
        (app(bus()), f"--burst 5@07:00 --duration 1h {EXACT}", "falls outside"),
        (app(bus()), f"--burst 5@07:00 --time-zone Mars/Base {EXACT}", "not a time zone"),
        (app(bus()), f"--arrival-rate 1M --duration 300d {EXACT}", "over the limit"),
        (app(bus(), bus(name="b")), f"--arrival-rate 5 {EXACT}", "--scale-rule-name"),
        (app(cpu()), f"--arrival-rate 5 {EXACT}", "fits no rule"),
        (job(bus()), f"--queue-depth 5 {EXACT} --startup-time 11m", "no work is done"),
    ],
)
def test_refusals(plan, document, flags, words):
    code, message = plan.error(f"what-if {flags}", document)
    assert code == 2
    assert words in message


def test_lost_work_is_in_the_summary_whatever_else_goes_wrong(plan):
    flags = "--request-rate 1 --processing-time 10 --concurrency 1 --max-monthly-cost 100"
    result = plan(f"what-if {flags}", app(http(1), maxReplicas=1))
    assert "1 request a second needs 11 replicas" in result["summary"]
    assert f"{result['timedOutRequests']:,} requests would time out" in result["summary"]


@pytest.mark.parametrize(
    ("target", "words"), [("--drain-within 1", "clears"), ("--max-monthly-cost 0", "a month")]
)
def test_a_summary_gives_a_missed_figure_once(plan, target, words):
    result = plan(f"what-if --burst 600@07:00 --processing-time 10 {target}", app(bus()))
    assert result["summary"].count(words) == 1
