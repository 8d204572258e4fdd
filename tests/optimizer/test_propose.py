import math
import random

import pytest

from dev.proposals import deployed
from dev.samples import app, bus, cpu, custom, http, job, revision

WORKER = "--concurrency 4 --processing-time 10s"
TOKENS = f"{WORKER} --tokens-per-minute 900k --tokens-per-message 1500"


def setting(result, name):
    proposed = result["proposed"]
    return proposed[name] if name in proposed else proposed["rules"][0][name]


def reason(result, name):
    (item,) = (item for item in result["changes"] + result["kept"] if item["setting"] == name)
    return item["reason"]


@pytest.mark.parametrize(
    ("document", "flags", "name", "replicas"),
    [
        (app(bus()), f"{TOKENS} --headroom 0", "tokensPerMinute", 25),
        (app(bus()), TOKENS, "tokensPerMinute", 22),
        (app(bus()), f"{TOKENS} --quota-share 50", "tokensPerMinute", 11),
        (
            app(bus()),
            f"{TOKENS} --requests-per-minute 600 --calls-per-message 2 --headroom 10",
            "requestsPerMinute",
            11,
        ),
        (app(bus()), f"{TOKENS} --max-in-flight 43", "maxInFlight", 10),
        (app(bus()), "--core-quota 10", "cores", 20),
        (app(bus()), "--core-quota 10 --cpu 2 --memory 4Gi", "cores", 5),
        (app(custom("kafka")), "--partitions 12", "partitions", 12),
        (job(bus(), parallelism=3), TOKENS, "tokensPerMinute", 7),
        (job(bus(), parallelism=3), "--core-quota 10", "cores", 6),
        (job(bus(), parallelism=40), "", "platform", 25),
    ],
)
def test_the_tightest_ceiling_bounds_the_maximum(plan, document, flags, name, replicas):
    result = plan(f"propose {flags}", document)
    assert (result["ceilings"][0]["name"], result["ceilings"][0]["replicas"]) == (name, replicas)
    assert (setting(result, "maxReplicas"), result["feasible"]) == (replicas, True)
    assert "max-above-quota" in [finding["code"] for finding in result["findings"]]


def test_other_active_revisions_count_against_the_ceiling(plan):
    revisions = [
        revision(app(bus(), maxReplicas=900), "gone", active=False),
        revision(app(bus(), maxReplicas=10), "old", day=2),
        revision(app(bus()), "new", day=3),
    ]
    result = plan(f"propose -n worker--new {TOKENS} --core-quota 15", revisions)
    assert [ceiling["replicas"] for ceiling in result["ceilings"]] == [12, 20, 1000]
    assert result["minProcessingSeconds"] == 8.8
    assert "revision deactivate" in " ".join(result["apply"]["notes"])
    assert plan("propose -n worker--old --max-replicas 5", revisions)["apply"]["argv"] is None


def test_the_processing_time_at_which_the_ceiling_stops_being_safe(plan):
    assert plan(f"propose {TOKENS}", app(bus()))["minProcessingSeconds"] == 8.8
    result = plan(f"propose {TOKENS}", app(bus(), maxReplicas=10))
    assert (result["minProcessingSeconds"], result["ceilings"][0]["minProcessingSeconds"]) == (
        4,
        8.8,
    )


@pytest.mark.parametrize(("tokens", "fits"), [("30k", 2), ("5k", 0)])
def test_one_replica_breaks_the_quota(plan, tokens, fits):
    result = plan(
        f"propose {WORKER} --tokens-per-minute {tokens} --tokens-per-message 1500", app(bus())
    )
    assert (result["feasible"], result["concurrencyThatFits"]) == (False, fits)
    assert ("concurrency of 2" if fits else "pace its calls") in result["summary"]
    assert result["apply"]["argv"] is result["apply"]["flags"] is None


@pytest.mark.parametrize(
    ("flags", "maximum"),
    [
        (TOKENS, 10),
        (f"{WORKER} --arrival-rate 3", 10),
        (f"{WORKER} --burst 12k@07:00", 10),
        (f"{WORKER} --arrival-rate 6", 19),
        (f"{TOKENS} --arrival-rate 8", 22),
    ],
)
def test_the_maximum_rises_only_for_a_load_that_needs_it(plan, flags, maximum):
    result = plan(f"propose {flags}", app(bus(), maxReplicas=10))
    assert (setting(result, "maxReplicas"), result["feasible"]) == (maximum, True)


def test_100_a_second_at_2_s_need_at_least_200(plan):
    result = plan("propose --arrival-rate 100 --processing-time 2 --concurrency 1", app(bus()))
    assert "need at least 200 replicas" in reason(result, "maxReplicas")
    assert setting(result, "maxReplicas") == 250


@pytest.mark.parametrize(
    ("document", "flags", "words"),
    [
        (
            app(bus()),
            f"{TOKENS} --arrival-rate 20",
            "need at least 50 replicas, but the token quota allows 22",
        ),
        (app(bus()), f"{TOKENS} --max-replicas 30", "--max-replicas is 30"),
        (app(bus()), f"{WORKER} --arrival-rate 20 --max-replicas 30", "--max-replicas is 30"),
        (app(bus()), "--concurrency 1 --processing-time 10m --arrival-rate 2", "platform limit"),
        (app(bus(), minReplicas=30), TOKENS, "--allow-lower-min"),
        (app(bus()), f"{TOKENS} --burst 12k@07:00 --drain-within 10m", "token quota allows 22"),
        (app(bus()), f"{WORKER} --queue-depth 100 --drain-within 30s", "No count is enough"),
        (
            app(bus()),
            f"{WORKER} --queue-depth 9 --drain-within 1h --activation 50 --min-replicas 0 "
            "--flags-only",
            "only without --activation 50 or --min-replicas 0",
        ),
        (app(bus()), f"{WORKER} --max-wait 20s --min-replicas 0", "start from zero"),
        (
            app(bus()),
            f"{WORKER} --arrival-rate 1 --max-wait 2m --target 500 --min-replicas 0",
            "--target 500",
        ),
        (job(bus()), f"{WORKER} --max-wait 20s --arrival-rate 1/min", "starts cold"),
        (job(bus()), f"{WORKER} --max-wait 20s", "starts cold"),
        (
            job(bus(1)),
            "--concurrency 1 --processing-time 9m --arrival-rate 1/min --max-wait 5m",
            "Infeasible. The replica timeout of 10 min kills",
        ),
        (
            app(custom("azure-servicebus", messageCount=5)),
            f"{WORKER} --queue-depth 3000 --drain-within 10m",
            "none of the rules will run",
        ),
    ],
)
def test_infeasible(plan, document, flags, words):
    result = plan(f"propose {flags}", document)
    assert result["feasible"] is False
    assert words in result["summary"]
    assert result["apply"]["command"] is None
    assert setting(result, "maxReplicas") <= result["ceilings"][0]["replicas"]


@pytest.mark.parametrize(
    ("document", "flags", "target"),
    [
        (app(bus()), "", 20),
        (app(bus()), "--concurrency 4", 4),
        (app(bus()), f"{WORKER} --max-wait 2m", 24),
        (app(bus()), f"{WORKER} --max-wait 1s", 1),
        (app(bus()), f"{WORKER} --max-wait 2m --target 9", 9),
        (app(bus()), f"{WORKER} --scale-rule-metadata messageCount=9", 9),
        (job(bus()), f"{WORKER} --max-wait 2m", 4),
        (app(http()), "--concurrency 100", 50),
        (app(http()), "--concurrency 100 --processing-time 5s", 70),
        # A lower target could feed on itself, and a core could not serve a higher one.
        (app(http()), "--concurrency 10 --processing-time 5s", 12),
        (app(http()), "--concurrency 100 --processing-time 20ms --cpu 1 --memory 2Gi", 140),
        (app(http()), "--concurrency 10 --processing-time 100ms", 70),
        (app(ingress="Auto"), "--concurrency 100 --processing-time 5s", 70),
        (app(cpu()), "--concurrency 4", 70),
        (app(custom("prometheus", threshold=100)), "--concurrency 4", 100),
    ],
)
def test_target(plan, document, flags, target):
    assert setting(plan(f"propose {flags}", document), "target") == target


def test_the_load_picks_the_rule_to_tune(plan):
    def targets(flags):
        rules = plan(f"propose {WORKER} {flags}", app(http(), bus()))["proposed"]["rules"]
        return [rule["target"] for rule in rules]

    assert targets("--arrival-rate 1") == targets("--scale-rule-name orders") == [50, 4]
    assert targets("--request-rate 1") == [12, 20]
    assert targets("") == [50, 20]


@pytest.mark.parametrize("flags", ["", "--max-wait 5m", "--arrival-rate 1"])
def test_activation_stays_without_a_rate_and_a_wait(plan, flags):
    result = plan(f"propose {WORKER} {flags}", app(bus(activationMessageCount=7)))
    assert setting(result, "activation") == 7
    assert "a load and --max-wait" in reason(result, "activation")


@pytest.mark.parametrize(
    ("document", "flags", "minimum"),
    [
        (app(bus()), "--max-wait 59s", 1),
        (app(bus()), "--max-wait 60s", 0),
        (app(bus()), "--max-wait 20s --startup-time 5 --polling-interval 10", 0),
        (app(bus()), "--max-wait 20s --arrival-rate 1/min", 1),
        (app(http()), "--max-wait 29s", 1),
        (app(http()), "--max-wait 30s", 0),
        (app(bus(), minReplicas=3), "--max-wait 5m", 3),
        (app(bus(), minReplicas=3), "--max-wait 5m --allow-lower-min", 0),
        (app(bus(), minReplicas=3), "--max-wait 20s --allow-lower-min", 1),
        (app(cpu(), minReplicas=3), "--allow-lower-min", 1),
        (app(bus(), minReplicas=3, ingress="Auto"), "--allow-lower-min", 1),
        (app(bus(activationMessageCount=9), minReplicas=3), "--allow-lower-min", 1),
        (app(minReplicas=3), "--allow-lower-min", 3),
        (
            app(bus(), minReplicas=9),
            "--allow-lower-min --queue-depth 28 --drain-within 15s --processing-cv 0",
            9,
        ),
    ],
)
def test_minimum(plan, document, flags, minimum):
    result = plan(f"propose {WORKER} {flags}", document)
    assert (setting(result, "minReplicas"), result["feasible"]) == (minimum, True)


def test_no_setting_helps_a_call_that_is_over_the_token_limit(plan):
    quota = "--tokens-per-minute 1k --tokens-per-message 1500"
    result = plan(f"propose {WORKER} --queue-depth 9 --drain-within 1h {quota}", app(bus()))
    assert (result["feasible"], result["changes"]) == (False, [])
    assert "no scale setting helps" in result["summary"]


def test_a_job_with_swapped_limits_is_refused(plan):
    assert plan.error("propose", job(bus(), minExecutions=60))[0] == 1


def test_says_what_a_lower_minimum_would_save(plan):
    (lower,) = plan("propose", app(bus(), minReplicas=2))["opportunities"]
    assert (lower["flag"], "1,460 replica-hours" in lower["message"]) == ("--allow-lower-min", True)
    assert lower["saving"] > 0


def test_an_http_target_needs_the_processing_time(plan):
    result = plan("propose --concurrency 8", app(http()))
    assert (result["changes"], "Give --processing-time" in result["summary"]) == ([], True)


def test_a_pinned_setting_that_differs_is_a_change_to_apply(plan):
    result = plan("propose --min-replicas 2", app(bus()))
    (change,) = result["changes"]
    assert (change["setting"], change["from"], change["to"]) == ("minReplicas", 0, 2)
    assert "--min-replicas 2" in result["apply"]["command"]


@pytest.mark.parametrize("tokens", ["40k", "80k", "150k", "400k", "900k"])
def test_the_formulas_and_what_if_agree_on_a_quota(plan, tokens):
    flags = f"{WORKER} --tokens-per-minute {tokens} --tokens-per-message 1000"
    maximum = setting(plan(f"propose {flags}", app(bus())), "maxReplicas")
    line = f"what-if {flags} --max-replicas {maximum} --queue-depth {500 * maximum}"
    assert plan(line, app(bus()))["throttledCalls"] == 0


def test_all_that_is_missing_is_in_one_message(plan):
    line = "propose --arrival-rate 1 --max-wait 1m --tokens-per-minute 900k"
    _, message = plan.error(line, app(bus()))
    assert all(
        it in message for it in ("--concurrency", "--processing-time", "--tokens-per-message")
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (
            "--processing-time 10 --tokens-per-minute 900k --tokens-per-message 1500",
            "--concurrency",
        ),
        ("--concurrency 4 --requests-per-minute 600", "--processing-time"),
        (f"{WORKER} --tokens-per-minute 900k", "--tokens-per-message"),
        ("--max-in-flight 10", "--concurrency"),
        ("--arrival-rate 5 --processing-time 1", "--concurrency"),
        ("--concurrency 4 --max-wait 60", "--processing-time"),
        (f"{WORKER} --drain-within 5m", "--queue-depth or --burst"),
        (f"{TOKENS} --headroom 0.1", "ambiguous"),
        (f"{WORKER} --burst 12k", "12k@07:00"),
    ],
)
def test_never_guesses(plan, flags, words):
    code, message = plan.error(f"propose {flags}", app(bus()))
    assert code == 2
    assert words in message


@pytest.mark.parametrize(
    "seed", [pytest.param(it, marks=() if it == 2 else pytest.mark.sweep) for it in range(60)]
)
def test_a_feasible_proposal_is_within_quota_and_stable(plan, seed):
    draw = random.Random(seed)
    concurrency, seconds, tokens, per_minute, wait, burst = (
        round(math.exp(draw.uniform(math.log(low), math.log(high))))
        for low, high in ((1, 40), (1, 120), (10_000, 5_000_000), (1, 2000), (5, 900), (1, 3000))
    )
    as_job = seed % 2
    line = (
        f"propose --concurrency {concurrency} --processing-time {seconds} --max-wait {wait} "
        f"--tokens-per-minute {tokens} --tokens-per-message 500 --arrival-rate {per_minute}/min "
        f"--queue-depth {burst} --drain-within 1h"
    )
    document = job(bus()) if as_job else app(bus())
    result = plan(line, document)
    if not result["feasible"]:
        assert result["apply"]["argv"] is None
    else:
        capacity = setting(result, "maxReplicas") * concurrency * 60 / seconds
        assert per_minute <= capacity <= 0.9 * tokens / 500
        assert setting(result, "activation") < burst
        assert plan(line, deployed(result, document))["changes"] == []
