"""Cron rules that warm replicas before a recurring rush."""

from datetime import timedelta

import pytest

from dev.proposals import deployed, monthly, settings
from dev.samples import app, bus, cron
from dev.weeks import A_MONDAY, days_csv, rush_csv

WORK = "--concurrency 4 --processing-time 20s --max-wait 20s --startup-time 3m --allow-lower-min"
TRIED = WORK.removesuffix(" --allow-lower-min")


def rush(plan, **shape):
    return f"--load {plan.write('load.csv', rush_csv(peak=40, minutes=30, **shape))}"


def crons(result):
    rules = [rule["custom"] for rule in result["scale"]["rules"]]
    return [rule["metadata"] for rule in rules if rule["type"] == "cron"]


def test_a_schedule_halves_the_cost_and_holds_when_the_rush_is_early(plan):
    document, flags = app(bus(5), minReplicas=6), f"{WORK} --time-zone Europe/Berlin"
    plain = plan(f"propose {flags} {rush(plan)}", document)
    result = plan(f"propose {flags} {rush(plan)} --allow-new-rules", document)
    (rule,) = crons(result)
    assert not crons(plain)
    # The rush comes at 08:30 UTC.
    assert (rule["timezone"], rule["start"]) == ("Europe/Berlin", "15 9 * * 1-5")
    before, after = (monthly(it["outcome"]["proposed"]) for it in (plain, result))
    assert after < 0.55 * before
    (offer,) = plain["opportunities"]
    assert (offer["flag"], offer["saving"]) == (
        "--allow-new-rules",
        pytest.approx(before - after, rel=0.2),
    )
    for early in (0, 10):
        line = f"what-if {TRIED} {rush(plan, week=1, early=early)}"
        assert plan(line, deployed(result, document))["passed"]


def test_a_wide_window_is_moved_to_the_rush(plan):
    document = app(bus(5), cron("0 6 * * *", "0 22 * * *", "UTC", replicas=6))
    result = plan(f"propose {WORK} {rush(plan)} --allow-new-rules", document)
    assert [rule["name"] for rule in result["proposed"]["rules"]] == ["orders", "office"]
    now, then = map(monthly, result["outcome"].values())
    assert then < 0.18 * now
    assert "in place of 6 from 06:00 to 22:00 UTC each day" in str(result["changes"])


def test_a_daily_burst_gets_a_schedule_in_place_of_a_minimum(plan):
    line = "--concurrency 4 --processing-time 10s --startup-time 3m --burst 200@07:00"
    result = plan(f"propose {line} --drain-within 3m --allow-new-rules", app(bus(5)))
    (rule,) = crons(result)
    assert (settings(result)["minReplicas"], rule["start"]) == (0, "45 6 * * *")


@pytest.mark.sweep
def test_a_smooth_load_gets_no_schedule(plan):
    rows = (row.split(",") for row in days_csv([10] * 7).splitlines()[1:])
    dated = (
        f"{A_MONDAY + timedelta(seconds=int(at)):%Y-%m-%dT%H:%M}Z,{count}" for at, count in rows
    )
    load = "--load " + plan.write("load.csv", "\n".join(["time,count", *dated]))
    assert not crons(plan(f"propose {WORK} {load} --allow-new-rules", app(bus(5))))


@pytest.mark.sweep
def test_a_rush_of_one_day_gets_no_schedule(plan):
    rows = rush_csv(peak=40, quiet=0.5).splitlines()
    once = [*rows[: 1 + 1440], *rush_csv(peak=0.5, quiet=0.5).splitlines()[1 + 1440 :]]
    load = plan.write("load.csv", "\n".join(once))
    assert not crons(plan(f"propose {WORK} --load {load} --allow-new-rules", app(bus(5))))


def test_a_load_that_shows_no_time_of_day_leaves_a_cron_rule_alone(plan):
    line = f"propose {WORK} --queue-depth 50 --drain-within 1h --at 2026-11-02T06:00Z"
    result = plan(f"{line} --allow-new-rules", app(bus(), cron()))
    assert crons(result) == [cron()["custom"]["metadata"]]
