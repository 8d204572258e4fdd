"""The default page of what-if: one screen, nothing twice, and only the caveats that matter."""

import pytest

from azext_scaleplan.views.terminal import screen_rows
from dev.samples import app, bus, cpu, cron, custom, http, job

WORK = "--processing-time 10s --concurrency 4"
EVERY_LIMIT = (
    "--max-wait 1s --max-monthly-cost 1 --max-in-flight 2 --requests-per-minute 6 "
    "--tokens-per-minute 9k --tokens-per-message 900 --max-replicas 7 --cooldown-period 20"
)
MANY_RULES = [bus(name=f"queue-{number}") for number in range(30)]


@pytest.mark.parametrize(
    ("flags", "document"),
    [
        (
            f"--burst 300@07:00 --processing-time 9m --concurrency 4 {EVERY_LIMIT}",
            app(bus(1, activationMessageCount=3), cpu(), cron()),
        ),
        (f"--request-rate 3 --duration 10m {WORK} {EVERY_LIMIT}", app(http(2), cpu())),
        ("--metric queue-3=900 --max-replicas 1000", app(*MANY_RULES)),
    ],
)
def test_the_page_fits_one_screen(plan, flags, document):
    assert screen_rows(plan.page(f"what-if {flags}", document)) > 45
    assert screen_rows(plan.page(f"what-if {flags}", document, details=False)) <= 45


def test_many_loads_fit_one_screen(plan):
    loads = [{"name": f"load {count}", "queue-depth": count} for count in range(1, 51)]
    scenario = plan.write("scenario.yaml", {"loads": loads})
    page = plan.page(f"what-if --scenario {scenario} {WORK}", app(bus()), details=False)
    assert screen_rows(page) <= 45


@pytest.mark.parametrize(
    ("flags", "document", "cause", "fix"),
    [
        ("10s", app(custom("azure-servicebus", identity="system")), "names no queue", "queueName"),
        ("2h", job(bus(1)), "by the replica timeout", "Raise --replica-timeout"),
    ],
)
def test_a_cause_is_said_once_with_its_fix(plan, flags, document, cause, fix):
    line = f"what-if --queue-depth 5 --max-lost 0 --processing-time {flags}"
    page = " ".join(plan.page(line, document, details=False).split())
    assert page.count(cause) == 1
    assert fix in page


@pytest.mark.parametrize(
    ("flags", "document", "caveats"),
    [
        ("--queue-depth 600", app(bus()), set()),
        (f"--queue-depth 600 {WORK} --drain-within 1h", app(bus()), set()),
        (f"--queue-depth 600 {WORK} --drain-within 4m", app(bus()), {"startup-time"}),
        (f"--queue-depth 600 {WORK} --drain-within 10s", app(bus()), set()),
        (f"--queue-depth 600 {WORK}", job(bus(4)), {"startup-time", "one-batch"}),
        ("--queue-depth 40 --processing-time 8m --concurrency 1", app(bus(1)), {"processing-cv"}),
        ("--queue-depth 5 --processing-time 1s", app(bus()), {"concurrency"}),
    ],
)
def test_a_caveat_could_change_the_verdict_or_the_cost(plan, flags, document, caveats):
    assumptions = plan(f"what-if {flags}", document)["assumptions"]
    assert {it["code"] for it in assumptions if it["important"]} == caveats
