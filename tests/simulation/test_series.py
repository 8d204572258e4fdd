"""The series of a result, against a plain count of every message."""

import math
from bisect import bisect_left, bisect_right

import pytest

from azext_scaleplan.simulation.intervals import peaks, round_interval
from azext_scaleplan.simulation.messages import draw_messages
from azext_scaleplan.simulation.profile import MOST_STEPS, profile_of
from azext_scaleplan.simulation.run import simulate
from dev.experiments import experiment
from dev.samples import app, bus, http, job

WORK = "--processing-time 10 --concurrency 4"


def counted_backlog(run, series):
    """The most that wait in each step: at its edges, or just before one of them starts."""
    arrivals = run.messages.arrivals
    starts = sorted(arrival + wait for arrival, wait in zip(arrivals, run.waits, strict=True))
    for index in range(len(series.backlog)):
        since = series.from_seconds + index * series.step_seconds
        until = since + series.step_seconds
        within = starts[bisect_right(starts, since) : bisect_right(starts, until)]
        yield max(
            bisect_left(arrivals, moment) - bisect_left(starts, moment)
            for moment in (since + 1e-7, *within, until)
        )


@pytest.mark.parametrize(
    ("document", "flags"),
    [
        (app(bus()), f"--queue-depth 600 {WORK}"),
        (app(bus(4)), f"--arrival-rate 1 {WORK}"),
        (app(bus(4)), f"--arrival-rate 1/min --burst 2k@07:00 {WORK}"),
        (app(bus(activationMessageCount=50)), f"--arrival-rate 30/h --duration 3h {WORK}"),
        (app(bus(4)), f"--queue-depth 3k --requests-per-minute 300 {WORK}"),
        (app(http(4)), f"--request-rate 1 {WORK}"),
        (job(bus(1)), "--arrival-rate 10/min --processing-time 2m"),
    ],
)
def test_the_backlog_of_a_small_run_is_exact(document, flags):
    run = experiment(document, flags).run()
    series = profile_of(run)
    assert series.backlog == list(counted_backlog(run, series))
    assert sum(series.arrivals) == run.messages.total
    assert sum(series.never_done) == run.stranded
    assert max(series.replicas) == max(step.replicas for step in run.steps)
    assert series.replicas[-1] == run.steps[-1].replicas


@pytest.mark.parametrize(
    "flags", ["--arrival-rate 2 --duration 1d", "--arrival-rate 1 --burst 100k@07:00"]
)
def test_a_large_run_is_read_at_enough_instants(flags):
    run = experiment(app(bus(4)), f"{flags} {WORK}").run()
    series = profile_of(run)
    exact = list(counted_backlog(run, series))
    assert max(series.backlog) == pytest.approx(max(exact), rel=0.01)
    assert sum(series.backlog) == pytest.approx(sum(exact), rel=0.1)
    assert all(shown <= most for shown, most in zip(series.backlog, exact, strict=True))
    assert max(series.wait_seconds) == max(run.waits)


def test_the_approximation_gives_the_same_picture():
    prepared = experiment(app(bus(4)), f"--arrival-rate 5 --burst 100k@01:00 --duration 4h {WORK}")
    exact, rough = (
        profile_of(simulate(prepared.config(), draw_messages(prepared.demand, 0, weight)))
        for weight in (1, 50)
    )
    for key in ("arrivals", "backlog", "replicas", "wait_seconds"):
        assert max(getattr(rough, key)) == pytest.approx(max(getattr(exact, key)), rel=0.05)
        assert sum(getattr(rough, key)) == pytest.approx(sum(getattr(exact, key)), rel=0.05)


def test_an_interrupted_message_does_not_make_those_behind_it_a_backlog():
    flags = "--arrival-rate 1 --duration 1d --processing-time 60 --processing-cv 1 --concurrency 8"
    run = experiment(app(bus(4), minReplicas=12), f"{flags} --grace-period 0").run()
    assert run.interrupted > 100
    assert max(profile_of(run).backlog) < 16


def test_requests_wait_until_they_time_out():
    flags = "--request-rate 10 --processing-time 10 --concurrency 1 --request-timeout 60"
    run = experiment(app(http(1), maxReplicas=1), flags).run()
    series = profile_of(run)
    assert max(series.backlog) == pytest.approx(10 * 60, rel=0.2)
    assert max(series.wait_seconds) == pytest.approx(60, abs=0.1)
    assert sum(series.never_done) == run.timed_out
    assert series.backlog[-1] == 0


@pytest.mark.parametrize("duration", ["1s", "199s", "1h", "30d", "365d"])
def test_the_steps_are_bounded(plan, duration):
    result = plan(f"what-if --arrival-rate 1/h --duration {duration} {WORK}", app(bus()))
    series = result["series"]
    (length,) = {len(series[key]) for key in ("arrivals", "backlog", "replicas", "waitSeconds")}
    assert 0 < length <= MOST_STEPS
    assert sum(series["meanReplicas"]) * series["stepSeconds"] == pytest.approx(
        result["replicaSeconds"], abs=0.005 * length * series["stepSeconds"]
    )
    assert sum(series["arrivals"]) == result["messages"]
    assert max(series["waitSeconds"]) == pytest.approx(result["waitSeconds"]["max"], abs=0.002)


def test_quiet_time_before_and_after_is_left_out(plan):
    series = plan(f"what-if --burst 600@07:00 {WORK}", app(bus()))["series"]
    assert (series["fromSeconds"], series["stepSeconds"]) == (7 * 3600 - 5, 5)
    assert series["backlog"][:2] == [0, 600]
    assert series["neverDone"] is None


def test_peaks_keep_a_short_spike_and_a_gap():
    changes = [(0, 1), (12, 9), (13, 2), (30, None), (40, 3)]
    assert peaks(changes, 0, 10, 6) == [1, 9, 2, None, 3, 3]


def test_round_intervals():
    found = [round_interval(seconds) for seconds in (0.1, 7, 61, 3601, 43201, math.pi * 86400)]
    assert found == [1, 10, 120, 7200, 86400, 5 * 86400]


def test_interrupted_messages_that_are_left_over_stay_in_the_backlog():
    flags = "--arrival-rate 1 --processing-time 20m --concurrency 100"
    run = experiment(app(bus(1, activationMessageCount=100)), flags).run()
    assert run.interrupted
    assert profile_of(run).backlog[-1] == run.stranded > 0
