"""What holds for every run."""

import math
import statistics
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from azext_scaleplan.simulation.draws import Draws
from azext_scaleplan.simulation.messages import draw_messages
from azext_scaleplan.simulation.outcome import Outcome
from azext_scaleplan.simulation.run import simulate
from azext_scaleplan.simulation.waits import Waits
from dev.experiments import experiment
from dev.samples import app, bus, cron, custom, http, job


@st.composite
def experiments(draw):
    def one(*values):
        return draw(st.sampled_from(values))

    kind, low = one("queue", "cron", "hub", "http", "job"), one(0, 0, 1, 3)
    high, target, activation = low + one(1, 5, 40), one(1, 5, 50), one(0, 0, 7)
    rule = bus(target, activationMessageCount=activation)
    flags = (
        f"--arrival-rate {one(0, 0.003, 0.1, 1.5)} --processing-time {one(0.01, 2, 45, 700)} "
        f"--processing-cv {one(0, 0.5, 2)} --concurrency {one(1, 4, 100000)} --seed {one(0, 1, 2)} "
        f"--startup-time {one(0, 30, 400)} --polling-interval {one(1, 30, 300)} "
        f"--min-replicas {low} --max-replicas {high} --counts-in-flight {one('true', 'false')} "
        + one("", "--burst 300@00:10 ", "--requests-per-minute 20 ")
        + one("", "--current-replicas 2 ")
    )
    if kind == "job":
        return job(rule, parallelism=one(1, 2)), flags + f"--queue-depth {one(0, 200)}"
    flags += f"--cooldown-period {one(0, 60, 300)} --grace-period {one(0, 30, 600)} "
    if kind == "http":
        return app(http(target)), flags
    flags += f"--queue-depth {one(0, 3, 200)}"
    if kind == "hub":
        return app(custom("kafka", lagThreshold=target)), flags + " --partitions 3"
    return app(rule, *[cron("*/20 * * * *", "1-59/20 * * * *")] * (kind == "cron")), flags


@given(experiments())
@settings(max_examples=250)
def test_every_run_ends_with_each_message_accounted_for(case):
    prepared = experiment(case[0], f"{case[1]} --duration 30m")
    run = prepared.run()
    done = [wait for wait in run.waits if wait < math.inf]
    assert len(done) + run.stranded + run.dead_lettered + run.timed_out == len(run.waits)
    assert (run.done, run.messages.total) == (len(done), len(run.waits))
    assert min(done, default=0) >= 0
    # A message that outlasts a job's timeout of 600 s is delivered up to ten times, a poll apart.
    retrying = run.interrupted * 10 * (600 + 300) * run.config.policy.is_job
    assert 1800 <= run.end_seconds < 60 * 86400 + retrying
    policy = run.config.policy
    assert all(step.replicas <= max(policy.maximum, run.steps[0].replicas) for step in run.steps)
    if not policy.is_job:
        assert all(policy.minimum <= step.replicas <= policy.maximum for step in run.steps[1:])
    assert 0 <= run.idle.area(0, run.end_seconds) <= run.billed.area(0, run.end_seconds) + 1e-6


@given(experiments())
@settings(max_examples=100)
def test_a_longer_run_starts_the_same_way(case):
    short, long = (
        experiment(case[0], f"{case[1]} --duration {span}").run() for span in (1800, 5000)
    )
    count = len(short.waits)
    assert short.messages.arrivals == long.messages.arrivals[:count]
    assert short.messages.services == long.messages.services[:count]
    # A job's endings are listed at the poll after them.
    early = 1_800_000 - short.config.policy.polling_ms
    assert [s for s in short.steps if s.ms < early] == [s for s in long.steps if s.ms < early]


def erlang_c(slots, busy):
    queued = busy**slots / math.factorial(slots) * slots / (slots - busy)
    return queued / (sum(busy**count / math.factorial(count) for count in range(slots)) + queued)


@pytest.mark.parametrize(
    ("replicas", "concurrency", "rate"), [(1, 1, 0.07), (3, 1, 0.24), (5, 4, 1.8), (30, 2, 5.4)]
)
def test_a_fixed_count_waits_as_erlang_c_says(replicas, concurrency, rate):
    document = app(bus(), minReplicas=replicas, maxReplicas=replicas)
    flags = (
        f"--arrival-rate {rate} --processing-time 10 --processing-cv 1 --concurrency {concurrency} "
        f"--duration {round(60_000 / rate)}"
    )
    slots, busy = replicas * concurrency, rate * 10
    chance, decay = erlang_c(slots, busy), (slots - busy) / 10
    runs = [experiment(document, f"{flags} --seed {seed}").run().waits for seed in range(10)]
    for measure, expected in (
        (statistics.fmean, chance / decay),
        (lambda waits: sum(wait > 0 for wait in waits) / len(waits), chance),
        (lambda waits: Waits.of(waits, range(len(waits))).at(95), math.log(chance / 0.05) / decay),
    ):
        values = [measure(waits) for waits in runs]
        error = statistics.stdev(values) / math.sqrt(len(values))
        assert abs(statistics.fmean(values) - expected) < 4 * error < 0.25 * expected


@pytest.mark.parametrize("spread", [0, 0.1, 0.5, 1, 2])
def test_draws_have_their_mean_and_spread(spread):
    values = Draws("seed", 3, spread).take(400_000)
    assert statistics.fmean(values) == pytest.approx(3, rel=0.01)
    assert math.dist(values, [3] * len(values)) / 3 / math.sqrt(len(values)) == pytest.approx(
        spread, rel=0.02
    )


@given(
    st.lists(st.sampled_from([0, 0.001, 2.5, 61.25, 9e6, math.inf]), min_size=1),
    st.integers(1, 100),
)
def test_a_percentile_is_the_nearest_rank(values, percentile):
    values = values * 97
    rank = -(-len(values) * percentile // 100)
    assert Waits.of(values, range(len(values))).at(percentile) == sorted(values)[rank - 1]


@pytest.mark.parametrize(
    ("document", "flags"),
    [
        (app(bus(4)), "--arrival-rate 12 --processing-time 10 --concurrency 4"),
        (app(bus(20)), "--arrival-rate 20 --processing-time 2 --concurrency 4"),
        (app(bus(4)), "--arrival-rate 5 --burst 50k@00:30 --processing-time 3 --concurrency 4"),
        (app(http()), "--request-rate 30 --processing-time 4 --concurrency 60"),
        (
            app(bus(4)),
            "--queue-depth 90k --processing-time 5 --concurrency 4 --requests-per-minute 900",
        ),
        (app(bus(), maxReplicas=2), "--arrival-rate 20 --processing-time 1"),
    ],
)
def test_the_approximation_is_within_its_stated_error(document, flags):
    prepared = experiment(document, f"{flags} --duration 2h")
    exact, rough = (
        Outcome(
            simulate(prepared.config(), draw_messages(prepared.demand, 0, weight)),
            prepared.scenario.goals,
        )
        for weight in (1, 8)
    )
    costs = [outcome.run.billed.area(0, outcome.run.end_seconds) for outcome in (exact, rough)]
    assert costs[1] == pytest.approx(costs[0], rel=0.05)
    assert rough.everything.at(95) == pytest.approx(exact.everything.at(95), rel=0.15, abs=5)
    assert rough.drain_seconds == pytest.approx(exact.drain_seconds, rel=0.15, abs=60)
    assert bool(rough.run.throttled_messages) == bool(exact.run.throttled_messages)
    assert rough.run.done == pytest.approx(exact.run.done, rel=0.02)


def test_growth_multiplies_a_recording(plan):
    rows = "".join(f"{minute * 60},{minute % 7 / 2}\n" for minute in range(700))
    path = plan.write("load.csv", f"seconds,count\n{rows}")
    demand = experiment(app(bus()), f"--load {path} --processing-time 1").demand
    counts = [len(draw_messages(replace(demand, growth=by), 0).arrivals) for by in (1, 1.5)]
    assert counts == [1050, 1575]
