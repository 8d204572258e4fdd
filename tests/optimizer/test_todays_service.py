"""With a recorded load and no target, waits stay as they are."""

import pytest

from dev.proposals import deployed, monthly, settings
from dev.samples import app, bus
from dev.weeks import days_csv
from dev.workers import Hidden, simulated

WORKER = "--concurrency 4 --processing-time 10s"


def test_it_saves_without_longer_waits_and_prices_longer_ones(plan):
    flags = f"{WORKER} --load {plan.write('load.csv', days_csv([6]))}"
    document = app(bus(5), minReplicas=4)
    result = plan(f"propose {flags} --allow-lower-min", document)
    now, then = (plan(f"what-if {flags}", it) for it in (document, deployed(result, document)))
    assert settings(result)["minReplicas"] < 4
    assert monthly(then) < 0.7 * monthly(now)
    assert then["waitSeconds"]["p95"] <= now["waitSeconds"]["p95"] + 3
    assert result["headroom"]["message"].startswith("It does as well as now with ")
    waits = [it["arguments"] for it in result["opportunities"]]
    assert waits == [["--max-wait", wait] for wait in ("1m", "5m", "15m")]


def test_a_longer_wait_is_priced_with_the_minimum_that_it_allows(plan):
    flags = f"{WORKER} --load {plan.write('load.csv', days_csv([1]))}"
    result = plan(f"propose {flags}", app(bus(), minReplicas=3))
    assert (result["changes"], result["headroom"]) == ([], None)
    *_, longest = result["opportunities"]
    assert longest["arguments"] == ["--max-wait", "15m", "--allow-lower-min"]
    asked = plan(f"propose {flags} {' '.join(longest['arguments'])}", app(bus(), minReplicas=3))
    now, then = map(monthly, asked["outcome"].values())
    assert 0.8 < longest["saving"] / (now - then) < 1.2


@pytest.mark.sweep
def test_what_a_longer_wait_would_save_counts_a_threshold(plan):
    line = f"propose {WORKER} --load {plan.write('load.csv', days_csv([12] * 7))}"
    *_, longest = plan(line, app(bus()))["opportunities"]
    now, then = map(monthly, plan(f"{line} --max-wait 15m", app(bus()))["outcome"].values())
    assert longest["saving"] == pytest.approx(now - then, rel=0.25)


@pytest.mark.sweep
def test_a_measured_idle_rate_buys_no_warm_replicas_for_a_small_saving(plan, cloud):
    cloud.reset(simulated(Hidden(seed=1, messages=100_000, target=1)).routes())
    result = plan("propose -n worker -g shop")
    now, then = (side["cost"]["monthly"] for side in result["outcome"].values())
    at_worst = then["withoutIdleRate"] or then["total"]
    assert now["total"] - then["total"] >= at_worst - now["total"]
    assert then["total"] < 0.95 * now["total"] or not result["changes"]
