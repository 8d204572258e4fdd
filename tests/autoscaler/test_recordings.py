from itertools import pairwise

import pytest

from dev.recordings import on_the_grid, readings_csv, recordings, starting_state

BY_KEDA = {"WokenByPoll", "Stopped", "StoppedNeverActive"}


def each(items):
    return pytest.mark.parametrize("recording", items, ids=[item["name"] for item in items])


def replayed(plan, recording, flags="", leave_out=()):
    readings = plan.write("readings.csv", readings_csv(recording, leave_out))
    line = f"what-if --readings {readings} {starting_state(recording)} {flags}"
    return plan(line, recording["scale"])["timeline"]


def assert_same_polls_and_passes(timeline, recording):
    assert [(step["seconds"], step["replicas"]) for step in timeline] == [
        (pytest.approx(seconds), count) for seconds, count in on_the_grid(recording)
    ]
    for step, actor in list(zip(timeline, recording["changedBy"], strict=True))[1:]:
        assert step["code"] == "RaisedToMinimum" or (step["code"] in BY_KEDA) == (actor == "keda")


@each(recordings("apps"))
def test_app(plan, recording):
    assert_same_polls_and_passes(replayed(plan, recording), recording)


@each(recordings("fast-ramp"))
def test_fast_ramp(plan, recording):
    assert_same_polls_and_passes(replayed(plan, recording, "--ramp fast"), recording)


@each([item for item in recordings("apps") if "startTime" in item])
def test_cron_rule_read_from_the_clock(plan, recording):
    timeline = replayed(plan, recording, f"--at {recording['startTime']}", ["schedule"])
    assert_same_polls_and_passes(timeline, recording)


@each(recordings("jobs"))
def test_job(plan, recording):
    flags = f"--processing-time {recording['jobSeconds']} --startup-time 0"
    timeline = replayed(plan, recording, flags)
    started = [
        (step["seconds"], step["replicas"] - before["replicas"])
        for before, step in pairwise(timeline)
        if step["code"] == "ExecutionsStarted"
    ]
    recorded = [(seconds, count) for seconds, count in recording["jobsCreated"] if count]
    assert started == [(pytest.approx(seconds, abs=1), count) for seconds, count in recorded]
