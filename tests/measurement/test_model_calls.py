"""Tokens and calls for each message, from the metrics of an Azure OpenAI deployment."""

import random
import re
from dataclasses import replace

import pytest

from dev.workers import DEPLOYMENT, deployment, simulated
from tests.measurement.weeks import API, JOB, NAMED, QUEUE, assumed, codes, measured

MODEL = ("--openai-deployment", DEPLOYMENT)
THROTTLED = replace(QUEUE, calls_allowed=15)


def served(hidden=QUEUE, limit=100_000, others=0, **more):
    """Return a worker whose message makes two calls of 800 and 200 tokens."""
    week = simulated(hidden)
    return {**week.routes(**{**week.model_use(others=others), **more}), **deployment(limit)}


def charged(result):
    message = assumed(result)["measured-tokens"]
    return int(re.search(r"counts as ([\d,]*\d)", message)[1].replace(",", ""))


def test_a_message_counts_as_the_tokens_of_its_calls(cloud):
    result = measured(cloud, served(), *MODEL)
    assert "1,600 prompt and 400 generated tokens" in assumed(result)["measured-tokens"]
    assert charged(result) == 2000
    assert not {"other-callers", "calls-throttled"} & {*assumed(result), *codes(result)}
    assert charged(measured(cloud, served(), *MODEL, "--max-tokens", "1000")) == 1600 + 2 * 1000


def test_steady_other_callers_take_their_share(cloud):
    result = measured(cloud, served(others=30), *MODEL)
    assert charged(result) == pytest.approx(2000, rel=0.02)
    assert "up to 30%" in assumed(result)["other-callers"]


def test_other_callers_with_the_same_working_day_are_not_taken_for_this_app(cloud):
    draw = random.Random(0)
    others = [draw.randint(2, 8) * (9 <= minute // 60 % 24 < 17) for minute in range(7 * 1440)]
    done = simulated(QUEUE).values["CompleteMessage"]
    calls = [2 * (own or 0) + other for own, other in zip(done, others, strict=True)]
    routes = served(
        AzureOpenAIRequests={"200": calls},
        ProcessedPromptTokens=[800 * count for count in calls],
        GeneratedTokens=[200 * count for count in calls],
    )
    result = measured(cloud, routes, *MODEL, history="7d")
    assert sum(calls) * 1000 / QUEUE.messages > 4000
    assert 2000 <= charged(result) < 2500
    assert "other-callers" in assumed(result)


def test_calls_that_were_throttled_show_what_azure_really_counts(cloud):
    # The limit is reached where half of it was used.
    result = measured(cloud, served(THROTTLED, limit=2 * 15 * 2000), *MODEL, "--concurrency", "2")
    assert charged(result) == pytest.approx(4000, rel=0.2)
    assert "calls-throttled" in codes(result)


@pytest.mark.parametrize(
    "quota", [MODEL, ("--requests-per-minute", "15")], ids=["429s on record", "a limit by flag"]
)
def test_a_worker_that_waited_for_its_quota_is_not_taken_for_a_slow_one(cloud, quota):
    worker = measured(cloud, served(THROTTLED, limit=30_000), *quota, history="4d")["worker"]
    assert worker["processingSeconds"]["value"] == pytest.approx(QUEUE.seconds, rel=0.1)
    assert worker["concurrency"]["value"] == QUEUE.concurrency


def test_a_jobs_executions_that_waited_for_the_quota_are_left_out(cloud):
    week = simulated(JOB)
    times = [
        (start, end + 600 * (n >= 80)) for n, (start, end) in enumerate(week.executions[-100:])
    ]
    throttled = [int(minute >= times[80][0] // 60) for minute in range(len(week.throttled))]
    slowed = replace(week, executions=times, throttled=throttled)
    result = measured(cloud, {**slowed.routes(**slowed.model_use()), **deployment(900_000)}, *MODEL)
    rate = result["worker"]["throughputPerReplica"]["value"]
    assert rate == pytest.approx(1 / (JOB.seconds + JOB.startup), rel=0.15)


def test_too_few_tokens_in_a_flag_are_questioned(cloud):
    result = measured(cloud, served(), *MODEL, "--tokens-per-message", "500")
    assert "flag-contradicts-metrics" in codes(result)
    assert "measured-tokens" not in assumed(result)


def test_the_maximum_keeps_the_fastest_possible_worker_within_the_quota(cloud):
    cloud.reset(served(limit=150_000))
    result = cloud.result("propose", *NAMED, *MODEL, "--max-wait", "15m", "--history", "2d")
    fastest = result["worker"]["throughputPerReplica"]["high"]
    assert result["feasible"]
    assert 0.5 < result["proposed"]["maxReplicas"] * fastest * 60 * 2000 / 150_000 <= 1


def test_all_that_a_quota_lacks_is_asked_for_at_once(cloud):
    cloud.reset({**simulated(API).routes(), **deployment(100_000)})
    code, line = cloud.error("propose", *NAMED, *MODEL)
    assert code == 2
    assert "tokens of a message could not be measured" in line
    assert "or more at once" in line
    assert re.findall(r"--[a-z-]+", line) == [
        "--openai-deployment",
        "--concurrency",
        "--tokens-per-message",
    ]


def test_a_saved_load_keeps_all_that_the_measurements_need(cloud, plan, tmp_path):
    saved = tmp_path / "week.json"
    live = measured(cloud, served(others=30), *MODEL, "--save-load", str(saved))
    cloud.reset({})
    line = f"--load {saved} --tokens-per-minute 100k --requests-per-minute 600"
    again = plan(f"what-if {line}", QUEUE.document())
    assert (again["worker"], again["load"], charged(again)) == (
        live["worker"],
        live["load"],
        charged(live),
    )
    assert assumed(again)["other-callers"] == assumed(live)["other-callers"]
    assert plan(f"propose --load {saved}", QUEUE.document())["feasible"]
    assert cloud.requests == []
