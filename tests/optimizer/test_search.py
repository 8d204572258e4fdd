"""What the search promises, checked from outside with what-if."""

import math
from itertools import product

import pytest

from azext_scaleplan.optimizer.bisection import last_that_holds
from azext_scaleplan.views import page_of
from dev.proposals import deployed, monthly, settings
from dev.samples import app, bus, cpu, cron, custom, http, job
from dev.weeks import days_csv

sweep = pytest.mark.sweep
KAFKA = custom("kafka", bootstrapServers="kafka:9092", consumerGroup="worker", topic="orders")
WORKER = "--concurrency 4 --processing-time 10s"
TOKENS = "--tokens-per-minute 900k --tokens-per-message 1500"
TRICKLE = f"{WORKER} --arrival-rate 2/min --max-wait 10m --duration 1d"
SCENARIO = """
concurrency: 4
processing-time: 10s
tokens-per-minute: 300k
tokens-per-message: 1500
loads:
  - {name: trickle, arrival-rate: 3/min, duration: 6h, max-wait: 5m}
  - {name: morning, burst: 3k@07:00, drain-within: 30m}
"""


@pytest.mark.parametrize(
    ("size", "last", "near"), list(product((1, 2, 9), range(-1, 9, 2), (0, 4, 20)))
)
def test_the_last_value_that_holds_is_found_from_anywhere(size, last, near):
    found = last_that_holds(range(size), near, lambda value: value <= last)
    assert found == (None if last < 0 else min(last, size - 1))


@pytest.mark.parametrize(
    ("document", "flags"),
    [
        (app(bus(), maxReplicas=10), f"{WORKER} --queue-depth 2000 --drain-within 320s"),
        *(
            pytest.param(*case, marks=sweep)
            for case in [
                (app(bus()), f"{WORKER} --arrival-rate 2/min --max-wait 10m"),
                (app(bus(), maxReplicas=2), f"{WORKER} --arrival-rate 2 --max-wait 20s"),
                (app(bus()), f"{WORKER} {TOKENS} --burst 6k@07:00 --drain-within 20m"),
                (
                    app(bus()),
                    "--concurrency 1 --processing-time 4m --arrival-rate 1/min --max-wait 10m",
                ),
                (job(bus()), f"{WORKER} --arrival-rate 10/min --max-wait 2m"),
                (
                    app(http()),
                    "--concurrency 10 --processing-time 2s --request-rate 8 --max-wait 3s",
                ),
                (app(minReplicas=1), f"{WORKER} --arrival-rate 1 --max-wait 1m"),
                (app(KAFKA), f"{WORKER} --arrival-rate 1 --max-wait 1m --partitions 6"),
            ]
        ),
    ],
)
def test_what_if_confirms_it_on_other_seeds(plan, document, flags):
    result = plan(f"propose {flags}", document)
    after = deployed(result, document)
    literal = plan(f"what-if {flags}", after)
    assert (result["feasible"], literal["passed"]) == (True, True)
    assert result["outcome"]["proposed"].items() <= literal.items()
    assert result["outcome"]["current"].items() <= plan(f"what-if {flags}", document).items()
    assert all(plan(f"what-if {flags} --seed {seed}", after)["passed"] for seed in range(100, 110))
    assert all(change["reason"].count(". ") == 0 for change in result["changes"])
    assert plan(f"propose {flags}", after)["changes"] == []


@sweep
def test_a_week_holds_on_the_next(plan):
    flags = f"{WORKER} --max-wait 2m --core-quota 20"
    seen = plan.write("seen.csv", days_csv([20, 22, 18, 25, 21, 8, 7]))
    unseen = plan.write("unseen.csv", days_csv([24, 40, 19, 30, 5, 9, 60], seed=2))
    document = app(bus(4), maxReplicas=10)
    result = plan(f"propose {flags} --load {seen}", document)
    assert settings(result)["maxReplicas"] == 10
    assert not result["tooLittleData"]
    assert monthly(result["outcome"]["proposed"]) < 0.8 * monthly(result["outcome"]["current"])
    days = plan(f"what-if {flags} --load {unseen}", deployed(result, document))["days"]
    assert [day["waitSeconds"] <= 120 for day in days] == [True] * 7


@sweep
def test_one_hard_day_is_not_averaged_away(plan):
    rows = days_csv([10] * 4).splitlines()
    rows[1 + 2 * 144 + 20] = f"{2 * 86400 + 20 * 600},900"
    load = plan.write("load.csv", "\n".join(rows))
    flags = f"{WORKER} --max-wait 1m --load {load}"
    document = app(bus(24), minReplicas=1, maxReplicas=2)
    before = plan(f"what-if {flags}", document)
    assert [day["waitSeconds"] > 60 for day in before["days"]] == [False, False, True, False]
    result = plan(f"propose {flags}", document)
    assert max(day["waitSeconds"] for day in result["outcome"]["proposed"]["days"]) <= 60
    assert "the present settings miss" in result["summary"]
    assert any("on day 3" in change["reason"] for change in result["changes"])
    assert result["tooLittleData"]
    assert any("4 days of load is too little" in it["message"] for it in result["assumptions"])


def test_the_stated_headroom_is_real(plan):
    flags = f"{WORKER} --drain-within 10m --max-replicas 10 --queue-depth"
    result = plan(f"propose {flags} 1500", app(bus()))
    factor, after = result["headroom"]["loadFactor"], deployed(result, app(bus()))
    assert factor >= 1.25
    assert plan(f"what-if {flags} {round(1500 * factor * 0.98)}", after)["passed"]
    assert not plan(f"what-if {flags} {round(1500 * factor * 1.2)}", after)["passed"]
    slower = 10 * result["headroom"]["processingFactor"]
    assert slower >= 12.5
    assert plan(f"what-if {flags} 1500 --processing-time {slower * 0.98}", after)["passed"]
    assert not plan(f"what-if {flags} 1500 --processing-time {slower * 1.2}", after)["passed"]
    lightest = result["headroom"]["lowestLoadFactor"]
    assert lightest <= 0.1
    assert plan(f"what-if {flags} 1500 --load-factor {lightest}", after)["passed"]


def test_a_trivial_saving_changes_nothing(plan):
    result = plan(f"propose {WORKER} --arrival-rate 4 --max-wait 2m", app(bus(30)))
    assert (result["changes"], result["apply"]["command"]) == ([], None)
    assert result["summary"].startswith("No change to worker is needed.")
    assert result["outcome"]["current"] == result["outcome"]["proposed"]


def test_alternatives_trade_cost_against_wait(plan):
    line = f"{WORKER} --burst 2k@07:00 --drain-within 20m"
    result = plan(f"propose {line}", app(bus()))
    points = result["alternatives"]
    (ours,) = (point for point in points if point["proposed"])
    assert ours["cost"] == monthly(result["outcome"]["proposed"])
    waits, costs = ([point[key] for point in points] for key in ("drainSeconds", "cost"))
    assert len(points) >= 3
    assert (waits, costs) == (sorted(waits), sorted(costs, reverse=True))
    values = points[0]["settings"]
    flags = f"--min-replicas {values['minReplicas']} --target {values['target']}"
    assert monthly(plan(f"what-if {line} {flags}", app(bus()))) == costs[0]


def chance_of_at_least(count, mean):
    return 1 - sum(math.exp(-mean) * mean**n / math.factorial(n) for n in range(count))


def test_a_bare_threshold_fills_in_time_and_says_what_it_strands(plan):
    result = plan(f"propose {TRICKLE} --max-wait 30m --flags-only", app(bus()))
    threshold, left = settings(result)["activation"], result["leftWaiting"]
    assert result["apply"]["argv"][:2] == ["containerapp", "update"]
    assert threshold >= 8
    # At half the rate.
    assert chance_of_at_least(threshold, (1800 - 60) / 60) >= 0.95
    assert (left["messages"], left["seconds"]) == (threshold, None)
    page = " ".join(page_of("propose", result).split())
    assert f"{threshold} messages can be left waiting until more come" in page
    assert monthly(result["outcome"]["proposed"]) < monthly(result["outcome"]["current"]) * 0.8


@sweep
def test_the_quietest_hours_bound_a_bare_threshold(plan):
    def threshold(quiet):
        load = plan.write("load.csv", days_csv([3], quiet))
        return settings(
            plan(f"propose {WORKER} --max-wait 30m --flags-only --load {load}", app(bus()))
        )["activation"]

    assert 0 == threshold(0) < threshold(0.3) < threshold(1)


def test_a_threshold_comes_with_a_sweep_that_bounds_the_longest_wait(plan):
    result = plan(f"propose {TRICKLE}", app(bus()))
    outcome, after = result["outcome"]["proposed"], deployed(result, app(bus()))
    assert [rule["type"] for rule in result["proposed"]["rules"]] == ["azure-servicebus", "cron"]
    assert outcome["waitSeconds"]["max"] <= result["leftWaiting"]["seconds"] < 600
    assert monthly(outcome) < monthly(result["outcome"]["current"]) / 4
    assert monthly(plan(f"what-if {TRICKLE}", after)) == monthly(outcome)
    assert plan.found(after) == ["info prefer-managed-identity"]
    for more in ("--arrival-rate 1.4/min", "--arrival-rate 1/h", "--processing-cv 1"):
        assert plan(f"what-if {TRICKLE} {more}", after)["passed"]
    assert plan(f"propose {TRICKLE}", after)["changes"] == []


@sweep
def test_a_threshold_stays_under_every_burst(plan):
    result = plan(f"propose {TRICKLE} --burst 5@07:00 200@12:00", app(bus()))
    assert (settings(result)["activation"] <= 4, result["feasible"]) == (True, True)


def test_a_threshold_that_strands_a_backlog_goes(plan):
    line = f"propose {WORKER} --queue-depth 9 --drain-within 1h"
    values = settings(plan(line, app(bus(activationMessageCount=50))))
    assert (values["activation"], values["minReplicas"]) == (0, 0)


@sweep
def test_long_work_is_not_cut_off_by_a_threshold(plan):
    flags = "--concurrency 50 --processing-time 2m --arrival-rate 10/h --max-wait 1h --duration 1d"
    result = plan(f"propose {flags}", app(bus(50)))
    assert result["outcome"]["proposed"]["interruptedMessages"] == 0
    assert settings(result)["activation"] > 0
    assert settings(result)["cooldownPeriod"] >= 300


@sweep
def test_every_load_of_a_scenario_is_met_at_once(plan):
    scenario = f"--scenario {plan.write('scenario.yaml', SCENARIO)}"
    result = plan(f"propose {scenario}", app(bus()))
    # Seven are within the quota, but not if the work is 25% faster.
    assert (settings(result)["maxReplicas"], settings(result)["minReplicas"]) == (6, 0)
    now, then = (sum(map(monthly, side["loads"])) for side in result["outcome"].values())
    assert then < now
    for seed in range(100, 105):
        loads = plan(f"what-if {scenario} --seed {seed}", deployed(result, app(bus())))["loads"]
        assert [(load["passed"], load["throttledCalls"]) for load in loads] == [(True, 0)] * 2


def test_loads_for_different_rules_are_refused(plan):
    text = "{concurrency: 4, max-wait: 1m, loads: [{request-rate: 1}, {arrival-rate: 1}]}"
    code, message = plan.error(
        f"propose --scenario {plan.write('s.yaml', text)}", app(http(), bus())
    )
    assert (code, "One rule is tuned at a time" in message) == (2, True)


@pytest.mark.parametrize(
    ("flags", "limit", "words"),
    [
        (
            "--requests-per-minute 100 --queue-depth 900 --drain-within 6m",
            "requestsPerMinute",
            "request quota",
        ),
        *(
            pytest.param(*case, marks=sweep)
            for case in [
                (
                    f"{TOKENS} --burst 12k@07:00 --drain-within 10m",
                    "tokensPerMinute",
                    "token quota allows 22",
                ),
                (
                    "--max-in-flight 8 --arrival-rate 1 --max-wait 1m",
                    "maxInFlight",
                    "in flight allows 2",
                ),
                ("--core-quota 1 --arrival-rate 1 --max-wait 1m", "cores", "core quota allows 2"),
                (
                    "--max-replicas 2 --arrival-rate 1 --max-wait 1m",
                    "maxReplicas",
                    "--max-replicas is 2",
                ),
                (
                    "--workload-profile-type D4 --max-nodes 1 --queue-depth 2k --drain-within 6m",
                    "nodes",
                    "node limit allows 7",
                ),
            ]
        ),
    ],
)
def test_an_infeasible_one_says_what_would_be_enough(plan, flags, limit, words):
    line = f"propose {WORKER} {flags}"
    result = plan(line, app(bus()))
    assert (result["feasible"], words in result["obstacles"][0]) == (False, True)
    assert result["outcome"]["proposed"]["passed"] is False
    (enough,) = result["enough"]["limits"]
    assert enough["name"] == limit
    assert plan(f"{line} {enough['flag']} {enough['value']}", app(bus()))["feasible"]
    if concurrency := result["enough"]["concurrency"]:
        assert plan(f"{line} --concurrency {concurrency}", app(bus()))["feasible"]
    if seconds := result["reachable"]["drainSeconds"]:
        assert plan(f"{line} --drain-within {math.ceil(seconds)}", app(bus()))["feasible"]
        assert not plan(f"{line} --drain-within {seconds * 0.8}", app(bus()))["feasible"]


@sweep
def test_a_budget_narrows_the_margin_before_it_is_refused(plan):
    line = f"propose {WORKER} --arrival-rate 1 --max-wait 1s"
    cost = monthly(plan(line, app(bus()))["outcome"]["proposed"])
    narrower = plan(f"{line} --max-monthly-cost {cost - 1}", app(bus()))
    assert (narrower["feasible"], monthly(narrower["outcome"]["proposed"]) < cost) == (True, True)
    refused = plan(f"{line} --max-monthly-cost 50", app(bus()))
    assert (refused["feasible"], "--max-monthly-cost is $50.00" in refused["summary"]) == (
        False,
        True,
    )


@sweep
def test_a_budget_that_some_settings_meet_is_not_refused(plan):
    flags = f"{WORKER} --arrival-rate 1 --max-wait 1m --max-monthly-cost 105"
    assert plan(f"what-if {flags} --min-replicas 2 --target 22", app(bus()))["passed"]
    result = plan(f"propose {flags}", app(bus()))
    assert result["feasible"]
    assert plan(f"what-if {flags}", deployed(result, app(bus())))["passed"]
    assert result["headroom"]["message"].endswith(", cost aside.")


@sweep
def test_a_refused_budget_names_no_more_than_a_proposal_costs(plan):
    line = f"propose {WORKER} --max-wait 5m --load {plan.write('load.csv', days_csv([4, 5]))}"
    free, refused = (plan(line + more, app(bus())) for more in ("", " --max-monthly-cost 1"))
    assert not refused["feasible"]
    assert monthly(refused["outcome"]["proposed"]) <= monthly(free["outcome"]["proposed"])


def test_the_savings_of_the_changes_add_up_to_what_what_if_gives(plan):
    flags = f"{WORKER} --arrival-rate 1 --max-wait 2m"
    result = plan(f"propose {flags}", app(bus(5)))
    now, then = (
        monthly(plan(f"what-if {flags}", it)) for it in (app(bus(5)), deployed(result, app(bus(5))))
    )
    savings = [change["saving"] or 0 for change in result["changes"]]
    assert sum(savings) == pytest.approx(now - then, abs=0.02)
    assert now - then > 20


@sweep
def test_another_queue_is_polled_no_less_often(plan):
    flags = f"{TRICKLE} --scale-rule-name orders"
    timers = {"pollingInterval": 10, "cooldownPeriod": 30}
    alone, shared = app(bus(), **timers), app(bus(), KAFKA, **timers)
    assert settings(plan(f"propose {flags}", alone))["pollingInterval"] > 10
    assert settings(plan(f"propose {flags}", shared))["pollingInterval"] == 10


@sweep
def test_no_saving_rests_on_nodes_that_go_for_seconds(plan):
    flags = f"{WORKER} --arrival-rate 1 --max-wait 1m --workload-profile-type D4 --max-nodes 2"
    result = plan(f"propose {flags}", app(bus()))
    assert settings(result)["cooldownPeriod"] >= 300
    assert result["outcome"]["proposed"]["coldStarts"] <= 1


def test_the_best_there_is_names_its_own_limits(plan):
    result = plan(f"propose {WORKER} --queue-depth 1 --drain-within 5s", app(bus()))
    assert (settings(result)["minReplicas"], settings(result)["maxReplicas"]) == (1, 50)
    assert result["reachable"]["message"].startswith("At best, with 1 to 50 replicas, ")


def test_the_other_rules_keep_what_they_have(plan):
    document = app(bus(1), http(), cpu())
    result = plan(f"propose {WORKER} --burst 2k@07:00 --drain-within 1h", document)
    assert result["scale"]["rules"][1:] == document["properties"]["template"]["scale"]["rules"][1:]
    assert settings(result)["target"] > 1
    assert (settings(result)["maxReplicas"], settings(result)["cooldownPeriod"]) == (50, 300)


def test_a_cron_rule_is_counted_and_kept(plan):
    document = app(bus(), cron("0 6 * * *", "0 8 * * *", replicas=20))
    flags = f"{WORKER} --burst 1k@07:00 --drain-within 3m"
    result = plan(f"propose {flags}", document)
    assert (settings(result)["minReplicas"], result["scale"]["rules"][1]) == (
        0,
        document["properties"]["template"]["scale"]["rules"][1],
    )
    assert settings(plan(f"propose {flags} --max-replicas 20", app(bus())))["minReplicas"] > 0


def test_pins_stay(plan):
    pins = "--target 7 --cooldown-period 2m --polling-interval 20 --max-replicas 9 --activation 1"
    values = settings(plan(f"propose {TRICKLE} {pins} --min-replicas 0", app(bus())))
    keys = ("target", "cooldownPeriod", "pollingInterval", "maxReplicas", "activation")
    assert [values[key] for key in keys] == [7, 120, 20, 9, 1]


def test_the_minimum_is_lowered_only_when_allowed(plan):
    document = app(bus(), minReplicas=3)
    line = f"propose {WORKER} --burst 2k@07:00 --drain-within 20m"
    kept, lowered = (plan(line + more, document) for more in ("", " --allow-lower-min"))
    assert [settings(it)["minReplicas"] for it in (kept, lowered)] == [3, 0]
    saving = monthly(kept["outcome"]["proposed"]) - monthly(lowered["outcome"]["proposed"])
    offered = {it["flag"]: it["saving"] for it in kept["opportunities"]}
    assert offered["--allow-lower-min"] == pytest.approx(saving, rel=0.1)
    assert not lowered["opportunities"]


def test_a_maximum_that_throttles_in_practice_is_lowered(plan):
    flags = f"{WORKER} {TOKENS} --headroom 0 --queue-depth 12k"
    result = plan(f"propose {flags}", app(bus()))
    assert result["ceilings"][0]["replicas"] == 25 > settings(result)["maxReplicas"] >= 21
    assert result["outcome"]["proposed"]["throttledCalls"] == 0


def test_a_recording_needs_a_time_target_where_there_are_no_present_settings(plan):
    load = plan.write("l.csv", days_csv([1]))
    code, message = plan.error(f"propose {WORKER} --scale-rule-type azure-queue --load {load}")
    assert (code, "--max-wait or --drain-within" in message) == (2, True)


def test_the_same_input_gives_the_same_proposal(plan):
    line = f"propose {WORKER} --queue-depth 500 --drain-within 5m"
    assert plan(line, app(bus())) == plan(line, app(bus()))


def test_an_empty_load_is_refused(plan):
    code, message = plan.error(f"propose {WORKER} --arrival-rate 0 --max-wait 1m", app(bus()))
    assert (code, message) == (2, "The load has no messages, so there is nothing to search on.")


def test_room_is_not_given_up_for_nothing(plan):
    line = "propose --concurrency 1 --processing-time 50ms --burst 200@07:00 --drain-within 5m"
    values = settings(plan(line, app(bus(5))))
    assert (values["target"] <= 220, values["maxReplicas"]) == (True, 50)
