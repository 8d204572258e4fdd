"""what-if as a gate: a pass means that the work was tried, and done."""

import re

import pytest

from dev.samples import app, bus, cron, custom, http, job
from dev.workers import DEPLOYMENT

WORK = "--processing-time 10s --concurrency 4"
NO_QUEUE = custom("azure-servicebus", "broken", identity="system", namespace="shop-bus")
HOST = bus(name="host", identity="system")
HOST["custom"]["metadata"]["namespace"] = "shop-bus.servicebus.windows.net"


def missed(result):
    return [target["name"] for target in result["targets"] if not target["met"]]


def problems(result):
    return {problem["code"]: problem["message"] for problem in result["problems"]}


@pytest.mark.parametrize("document", [app(NO_QUEUE), app(HOST), job(NO_QUEUE)])
@pytest.mark.parametrize("target", ["--drain-within 1d", "--max-in-flight 1000", "--max-lost 100"])
def test_a_rule_that_cannot_read_wakes_nothing_and_fails(plan, document, target):
    result = plan(f"what-if --queue-depth 30 {WORK} {target}", document)
    assert (result["passed"], result["peakReplicas"], result["strandedMessages"]) == (False, 0, 30)
    assert result["summary"].startswith(result["findings"][0]["message"])


def test_a_broken_rule_fails_even_where_the_minimum_copes(plan):
    result = plan(f"what-if --queue-depth 30 {WORK} --max-wait 1h", app(HOST, minReplicas=2))
    assert (missed(result), result["completedMessages"]) == (["rulesRun"], 30)


@pytest.mark.parametrize(("other", "replicas"), [(HOST, 30), (NO_QUEUE, 0)])
@pytest.mark.parametrize("work", ["", "--processing-time 1h --processing-cv 0"])
def test_an_error_stops_its_own_rule_or_all_of_them(plan, other, replicas, work):
    flags = f"what-if --queue-depth 600 --scale-rule-name orders {work}"
    result = plan(flags, app(bus(), other))
    assert (result["peakReplicas"], result["passed"]) == (replicas, None)
    assert result["rules"][1]["reading"] is None


def test_recorded_readings_of_a_broken_rule_fail_too(plan):
    readings = plan.write("readings.csv", "time,host\n0,600\n600,600\n")
    assert plan(f"what-if --readings {readings}", app(HOST))["peakReplicas"] == 0


def test_flags_alone_need_no_queue_or_credential(plan):
    flags = "--scale-rule-type azure-servicebus --target 20 --queue-depth 30 --drain-within 10m"
    assert plan(f"what-if {flags} {WORK}")["passed"] is True


def test_lost_work_fails_unless_it_is_allowed(plan):
    flags = "what-if --queue-depth 200 --processing-time 5m --max-wait 1d --percentile 50"
    result = plan(flags, job(bus(1)))
    percent = result["deadLetteredMessages"] / 2
    assert missed(result) == ["maxLost"]
    assert plan(f"{flags} --max-lost {percent}", job(bus(1)))["passed"] is True
    assert plan(f"{flags} --max-lost {percent - 0.1}", job(bus(1)))["passed"] is False


def test_requests_that_time_out_fail_a_cost_target(plan):
    flags = "--request-rate 1 --processing-time 0.1 --startup-time 5m --max-monthly-cost 5000"
    assert missed(plan(f"what-if {flags}", app(http()))) == ["maxLost"]


def test_work_that_was_deleted_first_is_lost_when_killed(plan):
    flags = "what-if --queue-depth 40 --processing-time 8m --max-wait 1d --percentile 10"
    deleted = plan(f"{flags} --counts-in-flight false", app(bus(1)))
    assert deleted["deadLetteredMessages"] == deleted["interruptedMessages"] > 0
    assert missed(deleted) == ["maxLost"]
    assert plan(flags, app(bus(1)))["deadLetteredMessages"] == 0


@pytest.mark.parametrize(
    ("document", "load", "grows"),
    [
        (app(bus(), maxReplicas=1), "--arrival-rate 0.11", True),
        (app(bus(), maxReplicas=1), "--arrival-rate 0.09", False),
        (app(bus(), maxReplicas=1), "--queue-depth 50k", False),
        (app(bus(), maxReplicas=1), "--burst 9k@07:00 --duration 25h", True),
        (app(bus(), maxReplicas=1), "--burst 8k@07:00 --duration 32h", False),
        (app(bus()), "--arrival-rate 1.1 --tokens-per-minute 60k --tokens-per-message 1k", True),
        # One replica for 50 of a week's 168 hours does 0.03 messages a second.
        (app(cron(replicas=1)), "--arrival-rate 0.033", True),
        (app(cron(replicas=1)), "--arrival-rate 0.027", False),
        (app(minReplicas=2, ingress=None), "--arrival-rate 0.21", True),
    ],
)
def test_a_queue_that_grows_without_end_fails(plan, document, load, grows):
    flags = f"what-if {load} --processing-time 10 --concurrency 1 --max-in-flight 1000"
    assert ("keepsUp" in missed(plan(flags, document))) is grows


@pytest.mark.parametrize("parallelism", [1, 10])
def test_a_job_keeps_up_with_what_it_does_on_a_backlog(plan, parallelism):
    document = job(bus(1), maxExecutions=10, parallelism=parallelism)
    seconds = plan("what-if --queue-depth 20k --processing-time 30", document)["drainSeconds"]
    for share, passes in ((0.97, True), (1.03, False)):
        flags = f"--arrival-rate {20_000 / seconds * share:.5f} --processing-time 30 --max-lost 0"
        assert plan(f"what-if {flags}", document)["passed"] is passes


def test_a_recorded_day_that_takes_longer_than_a_day_fails(plan):
    rows = "".join(f"2027-01-04 {hour:02}:00,400\n" for hour in range(24))
    load = plan.write("load.csv", f"time,orders\n{rows}")
    flags = f"what-if --load {load} --processing-time 10 --max-monthly-cost 999 --max-replicas"
    assert missed(plan(f"{flags} 1", app(bus()))) == ["keepsUp"]
    assert plan(f"{flags} 2", app(bus()))["passed"] is True


def test_a_load_with_no_target_of_its_own_must_keep_up(plan):
    loads = [
        {"name": "normal", "arrival-rate": 1, "max-wait": "2m"},
        {"name": "peak", "arrival-rate": 100},
    ]
    scenario = plan.write(
        "scenario.yaml", {"processing-time": 10, "concurrency": 4, "loads": loads}
    )
    result = plan(f"what-if --scenario {scenario}", app(bus()))
    assert [load["passed"] for load in result["loads"]] == [True, False]
    assert result["passed"] is False


@pytest.mark.parametrize(
    ("rule", "load"),
    [
        (bus(), "--arrival-rate 1/h --duration 1s --max-wait 1s"),
        (bus(), "--queue-depth 0 --max-in-flight 5"),
        (bus(activationMessageCount=20), "--queue-depth 5 --max-in-flight 5"),
    ],
)
def test_a_run_that_tried_nothing_does_not_pass(plan, rule, load):
    assert missed(plan(f"what-if {load} {WORK}", app(rule))) == ["messagesTried"]


def test_a_pass_names_stranded_messages(plan):
    flags = f"what-if --burst 600@07:00 5@09:00 {WORK} --max-wait 1h"
    result = plan(flags, app(bus(activationMessageCount=20)))
    assert result["passed"] is True
    assert "5 messages are left stranded" in result["summary"]


@pytest.fixture
def rush(plan):
    """Three days of 1,440 messages, and 150 more at once on the second."""
    counts = [151 if minute == 2000 else 1 for minute in range(3 * 1440)]
    rows = "".join(f"{1799020800 + 60 * minute},{count}\n" for minute, count in enumerate(counts))
    load = plan.write("rush.csv", f"timestamp,orders\n{rows}")
    return f"what-if --load {load} {WORK} --min-replicas 1 --max-replicas 1 --max-wait 30s"


def test_the_wait_must_hold_on_each_day(plan, rush):
    result = plan(rush, app(bus()))
    assert result["waitSeconds"]["p95"] < 30
    assert result["targets"][0]["value"] == result["days"][1]["waitSeconds"] > 30
    assert result["summary"].startswith("Missed. On day 2,")


def test_a_pass_names_five_minutes_that_are_far_over(plan, rush):
    result = plan(f"{rush} --percentile 85", app(bus()))
    assert result["passed"] is True
    assert "In the worst five minutes, 9 h 20 min into day 2" in result["summary"]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("target", ["", "--max-wait 1s"])
def test_the_worst_five_minutes_are_no_better_than_the_median(plan, seed, target):
    flags = f"--request-rate 0.3 --concurrency 2 --processing-time 20s --seed {seed} {target}"
    result = plan(f"what-if {flags}", app(http(10)))
    assert result["worstFiveMinutes"]["waitSeconds"] >= result["waitSeconds"]["p50"]


def test_a_call_larger_than_the_limit_never_completes(plan):
    flags = f"what-if --queue-depth 3 {WORK} --tokens-per-minute 30k --tokens-per-message"
    result = plan(f"{flags} 30601 --max-throttled 100", app(bus()))
    assert (result["completedMessages"], missed(result)) == (0, ["maxLost"])
    assert "no scale setting helps" in result["summary"]
    assert plan(f"{flags} 30000", app(bus()))["completedMessages"] == 3
    assert plan(f"{flags} 20000 --quota-share 50", app(bus()))["completedMessages"] == 3


def test_some_throttling_can_be_accepted(plan):
    flags = f"what-if --queue-depth 1000 {WORK} --requests-per-minute 600"
    percent = plan(flags, app(bus()))["throttledCalls"] / 10
    assert percent > 0
    assert plan(f"{flags} --max-throttled {percent}", app(bus()))["passed"] is True
    assert missed(plan(f"{flags} --max-throttled {percent - 0.1}", app(bus()))) == ["maxThrottled"]


@pytest.mark.parametrize(
    ("window", "first"), [("", 50), ("--request-window 1s", 5), ("--request-window 1m", 100)]
)
def test_requests_are_limited_in_short_windows(plan, window, first):
    flags = "--queue-depth 100 --concurrency 100 --processing-time 3s --requests-per-minute 300"
    result = plan(f"what-if {flags} {window}", app(bus(), minReplicas=1, maxReplicas=1))
    assert (result["throttledCalls"], result["passed"]) == (100 - first, first == 100)


def test_the_load_factor_multiplies_every_kind_of_load(plan):
    load = plan.write("load.csv", "time,orders\n2027-01-04 09:00,10\n2027-01-04 09:01,20\n")
    for flags, messages in (
        ("--queue-depth 10", 25),
        ("--burst 10@07:00", 25),
        (f"--load {load}", 75),
        ("--arrival-rate 1", pytest.approx(9000, rel=0.03)),
    ):
        assert plan(f"what-if {flags} {WORK} --load-factor 2.5", app(bus()))["messages"] == messages
    readings = plan.write("readings.csv", "time,orders\n0,100\n600,100\n")
    for flags in ("--queue-depth 100", "--metric orders=100", f"--readings {readings}"):
        assert plan(f"what-if {flags} --load-factor 2", app(bus()))["peakReplicas"] == 10


def test_all_that_is_missing_is_named_at_once(plan):
    code, message = plan.error("what-if --arrival-rate 1 --tokens-per-minute 9k", app(bus()))
    assert code == 2
    for flag in ("--arrival-rate", "--processing-time", "--concurrency", "--tokens-per-message"):
        assert flag in message


def test_advice_fits_the_cause(plan):
    def advice(work):
        result = plan(f"what-if --queue-depth 40 --processing-time {work}", app(bus(1)))
        return problems(result)["work-interrupted"]

    assert "Raise --grace-period" in advice("8m")
    for work in ("30m", "30m --grace-period 10m", "9m --processing-cv 1 --grace-period 10m"):
        assert "as a job" in advice(work)
        assert "Raise" not in advice(work)


def test_batches_hours_apart_are_not_work_that_keeps_coming(plan):
    times = [hour * 3600 + second for hour in range(0, 24, 3) for second in (0, 100, 170)]
    rows = "".join(f"{1799020801 + second}\n" for second in times)
    load = plan.write("load.csv", f"timestamp\n{rows}")
    result = plan(f"what-if --load {load} --processing-time 1", app(bus()))
    assert result["coldStarts"] == 8
    assert "stops-and-restarts" not in problems(result)


def test_short_work_in_a_job_is_mostly_overhead(plan):
    flags = "what-if --arrival-rate 2/min --processing-time"
    assert "about 45 s for 0.4 s" in problems(plan(f"{flags} 400ms", job(bus(1))))["job-overhead"]
    assert "job-overhead" not in problems(plan(f"{flags} 1m", job(bus(1))))


def test_too_many_polls_are_refused_at_once(plan):
    flags = f"what-if --duration 365d {WORK} --polling-interval 1 --arrival-rate"
    assert "at most 37 days" in plan.error(f"{flags} 1/min", app(bus()))[1]
    assert plan(f"{flags} 0.05/h", app(bus()))["completedMessages"] > 300


def test_a_scenario_that_passes_names_the_rush_of_any_load(plan):
    loads = [
        {"name": "calm", "arrival-rate": "1/min"},
        {"name": "rush", "arrival-rate": "4/min", "burst": "150@07:00"},
    ]
    worker = {"processing-time": 10, "concurrency": 4, "max-wait": "30s"}
    scenario = plan.write("scenario.yaml", {**worker, "loads": loads})
    result = plan(f"what-if --scenario {scenario}", app(bus(), minReplicas=1, maxReplicas=1))
    assert result["passed"] is True
    assert "Load 'rush': In the worst five minutes, 7 h into the run" in result["summary"]


def test_a_missed_wait_names_the_rush(plan, rush):
    assert "In the worst five minutes" in plan(rush, app(bus()))["summary"]


def test_a_wait_target_that_covers_no_message_says_so(plan):
    flags = f"what-if --queue-depth 3000 {WORK} --max-wait 1s --drain-within 10m"
    assert "--max-wait tests nothing" in plan.page(flags, app(bus()), details=False)
    assert "do not wait" not in plan.page(flags, app(bus()))


def test_a_larger_load_can_fail_what_passes(plan):
    flags = f"what-if --arrival-rate 0.3 {WORK} --max-replicas 1 --max-lost 0"
    assert plan(flags, app(bus()))["passed"] is True
    assert missed(plan(f"{flags} --load-factor 1.5", app(bus()))) == ["keepsUp"]


def test_a_replica_that_is_too_busy_for_the_quota_gets_a_concurrency(plan):
    flags = "what-if --queue-depth 200 --processing-time 3s --requests-per-minute 300"
    findings = plan(f"{flags} --concurrency 100", app(bus()))["findings"]
    fix = next(it["fix"] for it in findings if it["code"] == "max-above-quota")
    fits = re.search("at most ([0-9]+) at once", fix)[1]
    result = plan(f"{flags} --concurrency {fits}", app(bus(), maxReplicas=1))
    assert (result["passed"], result["throttledCalls"]) == (True, 0)


@pytest.mark.parametrize(("seconds", "throttled"), [(1, 35), (10, 0)])
def test_a_deployments_own_window_is_used(plan, cloud, seconds, throttled):
    limits = [{"key": "request", "renewalPeriod": seconds, "count": 5 * seconds}]
    cloud.reset({DEPLOYMENT: {"id": DEPLOYMENT, "properties": {"rateLimits": limits}}})
    flags = (
        f"--queue-depth 40 --concurrency 40 --processing-time 3s --openai-deployment {DEPLOYMENT}"
    )
    result = plan(f"what-if {flags}", app(bus(), minReplicas=1, maxReplicas=1))
    assert (result["throttledCalls"], result["passed"]) == (throttled, not throttled)


@pytest.mark.parametrize(
    "quota",
    [
        "--tokens-per-minute 80k --tokens-per-message 1500",
        "--requests-per-minute 600",
        "--requests-per-minute 6000 --request-window 1s",
    ],
)
def test_the_maximum_proposed_for_a_quota_passes_on_a_backlog(plan, quota):
    changes = plan(f"propose {WORK} {quota}", app(bus(), maxReplicas=300))["changes"]
    most = next(change["to"] for change in changes if change["setting"] == "maxReplicas")
    result = plan(f"what-if --queue-depth 20k {WORK} {quota}", app(bus(4), maxReplicas=most))
    assert (result["passed"], result["peakReplicas"]) == (True, most)


def test_an_approximated_load_must_hold_on_each_day_too(plan):
    counts = [30_000 if minute == 2000 else 800 for minute in range(3 * 1440)]
    rows = "".join(f"{1799020800 + 60 * minute},{count}\n" for minute, count in enumerate(counts))
    load = plan.write("rush.csv", f"timestamp,requests\n{rows}")
    flags = f"what-if --load {load} --processing-time 0.2 --concurrency 10 --max-wait 1s"
    result = plan(f"{flags} --percentile 99", app(http(35), minReplicas=1))
    assert "approximation" in [item["code"] for item in result["assumptions"]]
    assert result["waitSeconds"]["p99"] < 1
    assert result["summary"].startswith("Missed. On day 2,")
