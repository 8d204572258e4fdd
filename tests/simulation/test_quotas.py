"""The formulas agree with the simulation, and several apps can share one rate limiter."""

import pickle
import random
from collections import Counter
from itertools import zip_longest

import pytest

from azext_scaleplan.analysis.ceilings import ceilings_of
from azext_scaleplan.analysis.evaluation import Evaluation
from azext_scaleplan.analysis.prepared import PreparedScenario
from azext_scaleplan.analysis.together import evaluate_together, on_one_clock, use_by_minute
from azext_scaleplan.definition.environment import Environment
from dev.experiments import experiment
from dev.samples import app, bus, job

WORK = "--processing-time 10s --concurrency 4 --tokens-per-message 1500"


def ceiling(flags, **options):
    prepared = experiment(app(bus()), f"--queue-depth 1 {flags}")
    scenario = prepared.scenario
    ceilings = ceilings_of(
        prepared.definition, scenario.worker, scenario.quotas, Environment(), **options
    )
    return ceilings.tightest


@pytest.mark.parametrize(
    ("quota", "replicas"), [("900k", 22), ("80k", 1), ("80k --headroom 10", 2), ("45k", 0)]
)
def test_the_default_headroom_grows_for_a_small_quota(quota, replicas):
    assert ceiling(f"{WORK} --tokens-per-minute {quota}").replicas == replicas


def test_a_simulated_load_tells_whether_one_replica_fits():
    assert ceiling(f"{WORK} --tokens-per-minute 45k", simulated=True).replicas == 1
    assert ceiling(f"{WORK} --tokens-per-minute 30k", simulated=True).replicas == 0


def test_the_peak_of_a_maximum_is_without_headroom_or_share():
    assert ceiling(f"{WORK} --tokens-per-minute 900k --quota-share 50").peak_at(10) == 360_000


@pytest.mark.parametrize(
    "seed",
    [pytest.param(seed, marks=pytest.mark.sweep if seed >= 30 else ()) for seed in range(400)],
)
def test_a_backlog_at_the_ceiling_is_not_throttled(seed):
    draw = random.Random(seed)
    seconds, concurrency = draw.choice([1, 3, 10, 25, 60, 200]), draw.choice([1, 2, 4, 16])
    per_minute = round(draw.uniform(3, 40) * concurrency * max(1, 60 / seconds))
    quota = draw.choice(["--tokens-per-message 1 --tokens-per-minute", "--requests-per-minute"])
    spread = draw.choice([0, 0.5, 0.5, 1])
    flags = f"--processing-time {seconds} --concurrency {concurrency} --processing-cv {spread}"
    flags += f" {quota} {per_minute}"
    most = ceiling(flags).replicas
    throttled = 0
    if most:
        load = f"--queue-depth {20 * per_minute} --max-replicas {most} --seed {seed}"
        throttled = experiment(app(bus(1)), f"{flags} {load}").run().throttled_messages
    assert throttled == 0


def sharing(*loads, quota="900k"):
    apart = [experiment(it, f"{flags} {WORK} --tokens-per-minute {quota}") for it, flags in loads]
    scenarios = on_one_clock([(it.definition, it.scenario) for it in apart])
    return [
        PreparedScenario.of(it.definition, scenario)
        for it, scenario in zip(apart, scenarios, strict=True)
    ]


def summed_peak(apps):
    tokens = (pickle.loads(pickle.dumps(use_by_minute(Evaluation.of(it)))).tokens for it in apps)
    return max(map(sum, zip_longest(*tokens, fillvalue=0)))


def test_apps_whose_peaks_stay_apart_behave_as_they_do_alone():
    worker = app(bus(), maxReplicas=20)
    apps = sharing(
        (worker, "--burst 3k@07:00"),
        (worker, "--burst 3k@09:00"),
        (job(bus(4)), "--arrival-rate 0.1"),
    )
    shared = evaluate_together(apps)
    assert (shared.throttled_calls, shared.asked.peak_tokens_per_minute) == (0, summed_peak(apps))
    for prepared, evaluation in zip(apps, shared.evaluations, strict=True):
        assert evaluation.outcome.run.waits == prepared.run().waits
        assert evaluation.outcome.run.messages.span_seconds == 86400


def test_apps_whose_peaks_coincide_share_the_quota():
    worker = app(bus(), maxReplicas=20)
    apps = sharing((worker, "--queue-depth 6k"), (worker, "--queue-depth 6k --seed 1"))
    assert all(Evaluation.of(it).passed for it in apps)
    assert summed_peak(apps) > 900_000
    shared = evaluate_together(apps)
    runs = [evaluation.outcome.run for evaluation in shared.evaluations]
    assert max(Counter((wait + 1e-6) // 60 for run in runs for wait in run.waits).values()) == 600
    for evaluation in shared.evaluations:
        assert evaluation.passed is False
        assert evaluation.drain_seconds == pytest.approx(12_000 / 600 * 60 + 90, rel=0.1)


def test_loads_of_different_dates_meet_by_the_time_of_day(tmp_path):
    def recorded(day, first_hour):
        rows = (
            f"2027-01-{day:02} {hour:02}:00Z,{20_000 if hour == 9 else 1}"
            for hour in range(first_hour, 12)
        )
        (path := tmp_path / f"{day}.csv").write_text("\n".join(["time,orders", *rows]))
        return app(bus(), maxReplicas=20), f"--load {path}"

    one, other = recorded(4, first_hour=6), recorded(13, first_hour=8)
    assert evaluate_together(sharing(one, other)).throttled_calls > 0
    assert summed_peak(sharing(one, other)) > 900_000
    for clock, is_throttled in (("09:30", True), ("11:00", False)):
        burst = (app(bus(), maxReplicas=20), f"--burst 3k@{clock}")
        assert bool(evaluate_together(sharing(one, burst)).throttled_calls) is is_throttled
