import pytest

from dev.samples import app, bus

SCENARIO = """
processing-time: 10s
concurrency: 4
loads:
  - name: trickle
    arrival-rate: 2/min
    max-wait: 2m
  - name: morning
    burst: 12k@7:00
    drain-within: 5m
"""


def run(plan, text, flags=""):
    return plan(f"what-if --scenario {plan.write('scenario.yaml', text)} {flags}", app(bus()))


def test_it_gives_what_the_flags_give(plan):
    text = (
        "burst: [100@7:00, 50@09:30]\nprocessing_time: 10\nramp: Fast\ncounts-in-flight: "
        "false\nmax-replicas: 3"
    )
    flags = "--burst 100@7:00 50@09:30 --processing-time 10 --ramp fast --counts-in-flight false"
    assert run(plan, text) == plan(f"what-if {flags} --max-replicas 3", app(bus()))


def test_every_load_must_pass(plan):
    result = run(plan, SCENARIO)
    assert [(load["name"], load["passed"]) for load in result["loads"]] == [
        ("trickle", True),
        ("morning", False),
    ]
    assert (result["passed"], result["messages"]) == (False, 12000)
    assert result["summary"].startswith("1 of 2 loads misses. Load 'morning': The burst clears")


def test_the_command_line_wins(plan):
    assert run(plan, SCENARIO, "--concurrency 40")["passed"]


def test_loads_may_be_keyed_by_name_and_paths_start_at_the_file(plan):
    plan.write("day.csv", "seconds,count\n0,5\n60,7\n")
    result = run(plan, "version: 1\nprocessing-time: 1\nloads:\n  day: {load: day.csv}")
    assert [(load["name"], load["messages"]) for load in result["loads"]] == [("day", 12)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("arival-rate: 5", "Did you mean arrival-rate?"),
        ("seed: 1\nseed: 2", "line 2, column 1: this key is given twice"),
        ("max-wait: 1\nmax_wait: 2", "given twice"),
        ("max-wait: soon", "max-wait: 'soon' is not a duration"),
        ("max-wait:", "needs one value"),
        ("max-wait: [1, 2]", "needs one value"),
        ("ramp: slow", "documented, fast"),
        ("body-file: x", "on the command line"),
        ("scenario: x", "on the command line"),
        ("loads: [{name: a, target: 5}]", "Move it to the top"),
        ("loads: [{name: a}, {name: a}]", "the same name"),
        ("loads: []", "loads is a list"),
        ("version: 3", "newer release"),
        ("- a", "not a scenario"),
        ("", "not a scenario"),
    ],
)
def test_refusals(plan, text, words):
    _, message = plan.error(f"what-if --scenario {plan.write('s.yaml', text)}", app(bus()))
    assert words in message
