import pytest

from dev.samples import app, bus, cron


@pytest.mark.parametrize(
    ("rule", "at", "is_open"),
    [
        (cron(), "2027-01-04T08:00Z", True),
        (cron(), "2027-01-04T07:59:59Z", False),
        (cron(), "2027-01-04T18:00Z", False),
        (cron(), "2027-01-02T12:00Z", False),  # a Saturday
        (cron(), "2027-07-05T07:30Z", True),  # 08:30 in summer time
        (cron(), "2027-07-05 07:30", False),
        (cron(), "Mon 09:00", True),
        (cron(), "saturday 9:00", False),
        (cron("0 22 * * *", "0 6 * * *"), "03:00", True),
        (cron("0 22 * * 1-5", "0 6 * * 1-5"), "Sun 12:00", True),  # no end fires at the weekend
        # 01:30 does not exist on 28 March, so on the day before, the next end comes before the
        # next start, which KEDA takes for an open window.
        (cron("30 1 * * *", "0 5 * * *"), "2027-03-26T12:00Z", False),
        (cron("30 1 * * *", "0 5 * * *"), "2027-03-27T12:00Z", True),
        # It comes twice on 31 October.
        (cron("30 1 * * *", "45 1 * * *"), "2027-10-31T00:35Z", True),
        (cron("30 1 * * *", "45 1 * * *"), "2027-10-31T01:15Z", False),
        (cron("30 1 * * *", "45 1 * * *"), "2027-10-31T01:35Z", True),
        # Odd days or Mondays, not odd Mondays.
        (cron("0 8 */2 * 1", "0 9 * * ?"), "2027-01-04T08:30Z", True),
    ],
)
def test_window(plan, rule, at, is_open):
    assert plan(f"what-if --at '{at}'", app(rule))["desiredReplicas"] == (5 if is_open else 0)


@pytest.mark.parametrize(
    ("document", "at", "words"),
    [
        (app(cron()), "09:00", "depends on the day"),
        (app(cron("0 8 1 * *", "0 9 1 * *")), "Mon 09:00", "depends on the date"),
        (app(cron()), "tomorrow", "is not a time"),
        (app(bus()), "09:00", "only cron rules"),
    ],
)
def test_unclear_time(plan, document, at, words):
    code, message = plan.error(f"what-if --at '{at}'", document)
    assert code == 2
    assert words in message


def test_timestamps_in_readings_drive_the_window(plan):
    rows = "time,orders\n2027-01-04T07:59:00Z,0\n2027-01-04T08:05:00Z,0\n"
    result = plan(f"what-if --readings {plan.write('r.csv', rows)}", app(bus(), cron()))
    steps = [(step["seconds"], step["replicas"]) for step in result["timeline"]]
    assert steps == [(0, 0), (60, 1), (75, 4), (90, 5)]
