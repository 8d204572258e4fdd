"""A proposal does no harm, and holds when the world is a little unlike its inputs."""

import math
import random

import pytest

from azext_scaleplan.views import page_of
from azext_scaleplan.views.terminal import screen_rows
from dev.proposals import GRACE, changes, deployed, monthly, settings
from dev.samples import app, bus, cpu, cron, edited, http, job
from dev.weeks import days_csv

WORKER = "--concurrency 4 --processing-time 10s"
sweep = pytest.mark.sweep


def drawn(plan, seed):
    """Return an app or a job, the flags of its work, load and target, and its processing time."""
    draw = random.Random(f"no harm {seed}")

    def between(low, high):
        return math.exp(draw.uniform(math.log(low), math.log(high)))

    kind = draw.choice(["queue", "queue", "queue", "http", "job"])
    concurrency, seconds = draw.choice([1, 4, 16]), round(between(1, 10 if kind == "http" else 120))
    rate = min(2, between(0.05, 8) * concurrency / seconds)
    wait = draw.choice([2, 10, 60] if kind == "http" else [20, 90, 300, 900])
    flags = f"--concurrency {concurrency} --startup-time {draw.choice([10, 30, 120])}"
    shape = draw.choice(["stream", "days"] if kind == "http" else ["stream", "days", "burst"])
    if shape == "burst":
        flags += f" --burst {round(rate * 1800) + 20}@07:00 --drain-within {4 * wait + 6 * seconds}"
    elif shape == "days":
        load = days_csv([min(10, rate * 60)] * 2, draw.choice([0, 0.15]), seed)
        flags += f" --load {plan.write('load.csv', load)} --max-wait {wait}"
    else:
        stream = "--request-rate" if kind == "http" else "--arrival-rate"
        flags += f" {stream} {rate:.4f} --duration {max(2, round(0.2 / rate))}h --max-wait {wait}"
    if kind != "http" and draw.random() < 0.25:
        tokens = round(max(rate, concurrency / seconds) * 60 * between(2, 20)) + 2
        flags += f" --tokens-per-minute {tokens}k --tokens-per-message 1000"
    target, maximum = draw.choice([1, 5, 20, 100]), draw.choice([2, 10, 50])
    if kind == "job":
        return job(bus(min(target, concurrency)), maxExecutions=5 * maximum), flags, seconds
    others = draw.choice([[], [], [], [cpu()], [cron(replicas=2)]])
    rule = http(target) if kind == "http" else bus(target)
    document = app(rule, *others, minReplicas=draw.choice([0, 0, 1, 2]), maxReplicas=maximum)
    if any(it["name"] == "office" for it in others) and shape != "burst":
        flags += " --at 2026-11-02T06:00Z"
    return document, flags, seconds


def warnings(plan, document):
    return {finding for finding in plan.found(document) if not finding.startswith("info")}


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=() if seed < 5 else sweep) for seed in range(100)]
)
def test_a_proposal_for_a_random_app_does_no_harm(plan, seed):
    document, flags, seconds = drawn(plan, seed)
    allowed = random.Random(seed).choice(["", "--allow-lower-min", "--allow-new-rules"])
    line = f"{flags} --processing-time {seconds}"
    result = plan(f"propose {line} {allowed}", document)
    assert screen_rows(page_of("propose", result)) <= 45
    if not result["feasible"]:
        assert result["apply"]["command"] is None
        assert not plan(f"what-if {line}", document)["passed"]
        return
    after, before, new = deployed(result, document), result["definition"], result["proposed"]
    now, then = (plan(f"what-if {line}", it) for it in (document, after))
    assert then["passed"]
    assert then["deadLetteredMessages"] == then["timedOutRequests"] == then["throttledCalls"] == 0
    assert then["interruptedMessages"] <= now["interruptedMessages"]
    assert warnings(plan, after) <= warnings(plan, document)
    assert {rule["name"] for rule in before["rules"]} <= {rule["name"] for rule in new["rules"]}
    assert new["minReplicas"] >= before["minReplicas"] or allowed == "--allow-lower-min"
    if now["passed"]:
        assert new["maxReplicas"] <= before["maxReplicas"]
        if then["coldStarts"] > max(1, 2 * now["coldStarts"]):
            assert monthly(then) <= 0.8 * monthly(now)
    codes = {item["code"] for item in result["assumptions"]}
    if new["maxReplicas"] > before["maxReplicas"]:
        assert "maximum-raised" in codes
    if " room for " not in result["summary"] and "margin-narrowed" not in codes:
        others = [f"--processing-time {seconds * 1.25}", "--processing-cv 1", "--load-factor 0.3"]
        if "--tokens-per-minute" in flags:
            others.append(f"--processing-time {seconds / 1.25}")
        missed = [it for it in others if not plan(f"what-if {line} {it}", after)["passed"]]
        assert not missed


def test_a_quota_is_a_ceiling_and_not_a_goal(plan):
    line = f"propose {WORKER} --burst 2k@07:00 --drain-within 20m --core-quota 400"
    assert settings(plan(line, app(bus(), maxReplicas=10)))["maxReplicas"] == 10


def test_a_maximum_that_misses_rises_to_the_least_that_passes(plan):
    flags, document = f"{WORKER} --burst 2k@07:00 --drain-within 10m", app(bus(), maxReplicas=2)
    result = plan(f"propose {flags} --core-quota 400", document)
    maximum, after = settings(result)["maxReplicas"], deployed(result, document)
    slower = f"what-if {flags} --processing-time 12.5s --processing-cv 1"
    assert plan(slower, after)["passed"]
    assert not plan(f"{slower} --max-replicas {round(maximum * 0.75)}", after)["passed"]
    page = " ".join(page_of("propose", result).split())
    assert f"A month at the new maximum of {maximum} would cost $" in page


def test_the_grace_period_rises_for_long_work(plan):
    flags = "--concurrency 1 --processing-time 2m --arrival-rate 2/min --duration 6h --max-wait 10m"
    result = plan(f"propose {flags}", app(bus(2)))
    now, then = (it["interruptedMessages"] for it in result["outcome"].values())
    assert changes(result)[GRACE] >= 120
    assert then < now / 10
    assert f"--termination-grace-period {changes(result)[GRACE]}" in result["apply"]["command"]


@sweep
def test_work_that_no_grace_period_covers_is_not_lost(plan):
    load = plan.write("load.csv", days_csv([0.7, 0.6]))
    flags = f"--concurrency 1 --processing-time 15m --max-wait 30m --load {load}"
    result = plan(f"propose {flags}", app(bus()))
    now, then = result["outcome"].values()
    assert (result["feasible"], then["deadLetteredMessages"]) == (True, 0)
    assert then["interruptedMessages"] < now["interruptedMessages"]


def test_a_small_saving_changes_neither_the_cooldown_nor_the_maximum(plan):
    result = plan(f"propose {WORKER} --load examples/orders.csv --max-wait 2m", app(bus()))
    assert set(changes(result)) == {"target"}
    assert result["apply"]["argv"][:2] == ["containerapp", "update"]


def test_the_price_without_the_idle_rate_is_shown_beside_it(plan):
    result = plan(f"propose {WORKER} --arrival-rate 1/min --max-wait 5s", app(bus()))
    month = result["outcome"]["proposed"]["cost"]["monthly"]
    assert settings(result)["minReplicas"] == 1
    page = page_of("propose", result)
    assert f"${month['total']:.2f} to ${month['withoutIdleRate']:.2f}" in page


@pytest.mark.parametrize(("cores", "stalls"), [(7, True), (20, False)])
def test_a_rollout_needs_cores_for_both_revisions(plan, cores, stalls):
    line = f"propose {WORKER} --arrival-rate 3 --core-quota {cores}"
    warned = " ".join(plan(line, app(bus(), maxReplicas=12))["apply"]["warnings"])
    assert ("rollout may stall" in warned) == stalls


def test_a_quota_that_leaves_no_margin_is_said_first(plan):
    line = f"propose {WORKER} --queue-depth 2000 --drain-within 10m --core-quota 5"
    result = plan(line, app(bus()))
    assert result["feasible"]
    assert result["summary"].startswith("The core quota leaves no room for ")


def test_accepting_some_throttling_can_make_it_feasible(plan):
    quota = "--tokens-per-minute 200k --tokens-per-message 1000 --headroom 30"
    line = f"propose {WORKER} {quota} --queue-depth 1500 --drain-within 10m"
    assert not plan(line, app(bus()))["feasible"]
    result = plan(f"{line} --max-throttled 5", app(bus()))
    assert (result["feasible"], result["outcome"]["proposed"]["passed"]) == (True, True)
    assert result["ceilings"][0]["replicas"] < settings(result)["maxReplicas"] <= 9


def test_a_job_that_spends_its_time_starting_is_not_refused_for_its_quota(plan):
    quota = "--tokens-per-minute 2728k --tokens-per-message 1000"
    line = f"--concurrency 16 --processing-time 1s --arrival-rate 2 --max-wait 5m {quota}"
    result = plan(f"propose {line}", job(bus(1)))
    assert (result["feasible"], result["outcome"]["proposed"]["throttledCalls"]) == (True, 0)


def test_an_api_that_uses_little_of_its_quota_is_not_refused_for_what_it_could_use(plan):
    quota = "--tokens-per-minute 150k --tokens-per-message 1000"
    line = f"--concurrency 64 --processing-time 2s --request-rate 0.3 --max-wait 5s {quota}"
    result = plan(f"propose {line}", app(http(), minReplicas=1))
    assert (result["feasible"], result["changes"]) == (True, [])
    assert "No maximum can guard the token quota" in page_of("propose", result)
    refused = plan(f"propose {line} --request-rate 3", app(http(), minReplicas=1))
    assert refused["summary"].startswith("Infeasible. Calls are throttled at any maximum")


def test_less_headroom_does_not_make_it_infeasible(plan):
    line = f"propose {WORKER} --burst 3k@07:00 --drain-within 15m --requests-per-minute 360"
    assert plan(f"{line} --headroom 10", app(bus()))["feasible"]


def test_an_http_target_does_not_feed_on_itself(plan):
    flags = "--concurrency 2 --processing-time 1s --request-rate 3 --max-wait 2s"
    result = plan(f"propose {flags}", app(http(2), minReplicas=1))
    now = result["outcome"]["current"]["heldConnections"]
    assert result["heldConnections"]["peakReplicas"] < now["peakReplicas"] / 5
    assert monthly(result["heldConnections"]) < monthly(now) / 5


def test_flags_alone_are_refused_where_they_would_lose_a_setting(plan):
    document = edited(app(bus()), template__scale__cooldownPeriod=900)
    code, message = plan.error(f"propose {WORKER} --flags-only", document)
    assert (code, "Leave out --flags-only" in message) == (2, True)
