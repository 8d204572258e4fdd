import pytest

from dev.samples import app, bus


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("explain --live --file a.json", "not --file"),
        ("check --live --file a.json", "not --file"),
        ("what-if --history 1d --file a.json", "not --file"),
        ("what-if --live --scale-rule-type http", "Name one with -n"),
        ("explain -n a --live --max-replicas 3", "what-if --live"),
        ("explain -n a --namespace bus", "--namespace needs --live."),
        ("check -n a --processing-time 5s", "--processing-time needs --live."),
        ("what-if -n a --save-load f", "--save-load needs --history."),
        ("what-if -n a --measured f", "--measured needs --load."),
        ("what-if -n a --live --history 1d", "either --live or --history"),
        ("what-if -n a --history 1d --load f", "either --history or --load"),
        ("what-if -n a --history 94d", "not from 5m to 93d"),
        ("what-if -n a --history 7", "not from 5m to 93d"),
        ("explain -n a --live --namespace one two", "RULE=NAME"),
        ("explain -n a --live --namespace /subscriptions/s/../x", "a name or a resource ID"),
    ],
)
def test_a_flag_that_would_be_ignored_is_refused(plan, line, words):
    code, message = plan.error(line)
    assert (code, words in message) == (2, True)


def test_a_connection_string_given_for_the_namespace_is_not_echoed(plan):
    text = "Endpoint=sb://bus.servicebus.windows.net/;SharedAccessKey=hunter2"
    code, message = plan.error(f"explain -n a --live --namespace '{text}'")
    assert (code, "hunter2" in message) == (2, False)


def test_a_scenario_cannot_write_a_file(plan):
    scenario = plan.write("scenario.yaml", "history: 1d\nsave-load: out.json\n")
    assert "on the command line" in plan.error(f"what-if --scenario {scenario}", app(bus()))[1]
