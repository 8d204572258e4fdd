from datetime import datetime, timedelta, timezone

import pytest

from azext_scaleplan.views import page_of
from dev.samples import app, bus, http

START = datetime(2027, 1, 4, 9, tzinfo=timezone.utc)
# 45 requests a second keep five replicas, with room for chance on either side.
WEB, STEADY = app(http(10), minReplicas=1), [2700] * 20


def export(name, aggregation, *series, minutes=1, start=START):
    def points(values):
        times = (start + timedelta(minutes=minutes * n) for n in range(len(values)))
        return [
            {"timeStamp": t.isoformat(), aggregation: v} for t, v in zip(times, values, strict=True)
        ]

    labelled = [
        {
            "metadatavalues": [{"name": {"value": "revisionname"}, "value": f"r{n}"}],
            "data": points(v),
        }
        for n, v in enumerate(series)
    ]
    return {
        "interval": f"PT{minutes}M",
        "value": [{"name": {"value": name}, "timeseries": labelled}],
    }


@pytest.fixture
def compare(plan):
    def run(replicas, counts=STEADY, definition=WEB, flags="--processing-time 50ms", call=plan):
        if isinstance(replicas, list):
            replicas = export("Replicas", "maximum", replicas)
        load = plan.write("load.json", export("Requests", "total", counts))
        measured = plan.write("replicas.json", replicas)
        return call(f"what-if --load {load} --measured {measured} {flags}", definition)

    return run


def warnings_of(result):
    return [finding["code"] for finding in result["findings"] if finding["severity"] != "info"]


def test_the_figures(compare):
    result = compare([5] * 10 + [6] * 3 + [9, 8, None] + [5] * 4)
    accuracy = result["accuracy"]
    assert (accuracy["minutes"], accuracy["withinOnePercent"]) == (19, 89.4)
    assert accuracy["replicaSeconds"] == {
        "measured": 105 * 60,
        "predicted": 95 * 60,
        "error": -600,
        "errorPercent": -9.5,
        "absoluteError": 600,
    }
    assert accuracy["partings"] == [
        {
            "at": "2027-01-04T09:13Z",
            "fromSeconds": 780,
            "toSeconds": 900,
            "measured": 9,
            "predicted": 5,
        }
    ]
    assert accuracy["series"]["measured"][13:17] == [9, 8, None, 5]
    assert (accuracy["series"]["stepSeconds"], accuracy["series"]["predicted"]) == (60, [5] * 20)
    assert (accuracy["fit"], warnings_of(result)) == ("good", [])
    lines = page_of("what_if", result, details=True).splitlines()
    assert ["2027-01-04", "09:13", "2", "min", "9", "5"] in map(str.split, lines)


def test_without_measured_replicas_it_is_null(plan):
    assert plan("what-if --queue-depth 5", app(bus()))["accuracy"] is None


def test_idle_time_does_not_hide_a_poor_fit(compare):
    result = compare([1] * 400 + [12] * 10, [0] * 400 + [2700] * 10)
    accuracy = result["accuracy"]
    assert accuracy["withinOnePercent"] > 97
    assert (accuracy["busyMinutes"], accuracy["busyWithinOnePercent"], accuracy["fit"]) == (
        10,
        0,
        "poor",
    )
    assert warnings_of(result) == ["model-fit-poor"]
    assert "poorly" in result["summary"]


@pytest.mark.parametrize(("ramp", "climb"), [("documented", [16, 64]), ("fast", [20, 80])])
def test_it_tells_which_ramp_fits(compare, ramp, climb):
    """The first minute has three passes, at 15, 30 and 45 s."""
    definition = app(bus(1), minReplicas=1, maxReplicas=64 if ramp == "documented" else 80)
    flags = "--processing-time 1h --sync-offset 15s"
    replicas = [climb[0], climb[1], climb[1]]
    accuracy = compare(replicas, [6000, 0, 0], definition, f"{flags} --current-replicas 1")[
        "accuracy"
    ]
    assert accuracy["betterRamp"] == ramp
    assert accuracy["ramps"][ramp]["replicaSeconds"]["absoluteError"] == 0


def test_revisions_are_added_up_and_averages_are_compared_with_averages(compare):
    both = export("Replicas", "maximum", [2] * 20, [3] * 20)
    assert compare(both)["accuracy"]["replicaSeconds"]["absoluteError"] == 0
    coarse = export("Replicas", "average", [1, 4.5, 5, 5], minutes=5)
    accuracy = compare(coarse, [0] * 5 + [2700] * 15)["accuracy"]
    assert accuracy["series"]["stepSeconds"] == 300
    assert accuracy["series"]["predicted"] == [1, pytest.approx(4.7, abs=0.2), 5, 5]


def test_series_are_lined_up_by_the_clock(compare):
    late = export("Replicas", "maximum", [5] * 60, start=START + timedelta(minutes=15))
    assert compare(late)["accuracy"]["series"]["measured"] == [None] * 15 + [5] * 5


def test_the_time_before_the_app_existed_is_left_out(compare):
    accuracy = compare([0] * 10 + [1] * 5 + [0] + [1] * 4, [0] * 10 + [6] * 10)["accuracy"]
    assert (accuracy["minutes"], accuracy["replicaSeconds"]["error"]) == (10, 60)
    assert "first 10 min are left out" in accuracy["notes"][0]


def test_a_long_run_has_at_most_720_points_and_keeps_its_peak(compare):
    replicas = [1] * 1500
    replicas[1000] = 9
    series = compare(replicas, [1] * 1500)["accuracy"]["series"]
    assert (series["stepSeconds"], len(series["measured"]), len(series["predicted"])) == (
        180,
        500,
        500,
    )
    assert series["measured"][333] == 9


def test_a_change_is_not_held_against_what_was_measured_before_it(compare):
    result = compare([5] * 20, flags="--processing-time 50ms --max-replicas 2")
    assert (result["peakReplicas"], result["accuracy"]["withinOnePercent"]) == (2, 100)


@pytest.mark.parametrize(
    ("replicas", "words"),
    [
        (export("Replicas", "total", [10] * 20), "no Maximum or Average"),
        (export("Requests", "total", STEADY), "no Maximum or Average"),
        (export("Replicas", "maximum", [-1] * 20), "not a number"),
        (export("Replicas", "maximum", *[[1] * 20] * 10), "--top 1000"),
        (
            export("Replicas", "maximum", [5] * 9, start=START - timedelta(days=1)),
            "different times",
        ),
        ("time,replicas\n09:00,5\n", "not one reply of Azure Monitor"),
    ],
)
def test_what_does_not_say_how_many_replicas_ran_is_refused(compare, plan, replicas, words):
    code, message = compare(replicas, call=plan.error)
    assert (code, words in message) == (1, True)
