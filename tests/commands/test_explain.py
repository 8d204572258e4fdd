import pytest

from dev.samples import app, bus, cpu, cron, custom, http, job

KAFKA = {"bootstrapServers": "kafka:9092", "consumerGroup": "workers", "topic": "orders"}


def rungs(result):
    return [(rung["from"], rung["to"], rung["replicas"]) for rung in result["ladder"]]


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (app(bus(), maxReplicas=3), [(0, 0, 0), (1, 20, 1), (21, 40, 2), (41, None, 3)]),
        (app(bus(), minReplicas=2, maxReplicas=3), [(0, 40, 2), (41, None, 3)]),
        (
            app(bus(10, activationMessageCount=25), maxReplicas=4),
            [(0, 25, 0), (26, 30, 3), (31, None, 4)],
        ),
        (app(bus(10, activationMessageCount=99), maxReplicas=4), [(0, 99, 0), (100, None, 4)]),
        (
            app(custom("prometheus", threshold=0.5), maxReplicas=2),
            [(0, 0, 0), (0.001, 0.5, 1), (0.501, None, 2)],
        ),
        (app(cron()), [(0, 0, 0), (5, 5, 5)]),
        (job(bus(), minExecutions=1, maxExecutions=3), [(0, 0, 1), (1, 20, 2), (21, None, 3)]),
    ],
)
def test_ladder(plan, document, expected):
    assert rungs(plan("explain", document)) == expected


def test_ladder_agrees_with_what_if(plan):
    document = app(custom("kafka", **KAFKA, lagThreshold=10, activationLagThreshold=15))
    for bottom, top, replicas in rungs(plan("explain --partitions 4", document)):
        for depth in (bottom, top or bottom):
            result = plan(f"what-if --partitions 4 --queue-depth {depth}", document)
            # The ladder is what the rule asks for; the tolerance may stop one short of it.
            assert result["desiredReplicas"] == replicas - (result["limitedBy"] == "tolerance")


@pytest.mark.parametrize(
    ("flags", "document", "ramp", "times"),
    [
        ("", app(bus(), maxReplicas=40), [0, 1, 4, 8, 16, 32, 40], (60, 105, 180)),
        ("", app(bus(), minReplicas=1, maxReplicas=40), [1, 4, 8, 16, 32, 40], (60, 75, 150)),
        ("", app(bus(), maxReplicas=4, pollingInterval=120), [0, 1, 4], (0, 135, 150)),
        ("", app(http(), maxReplicas=10, pollingInterval=120), [0, 1, 4, 8, 10], (30, 45, 90)),
        ("--ramp fast", app(bus(), maxReplicas=30), [0, 1, 5, 10, 20, 30], (45, 90, 150)),
        ("", app(cpu(80), minReplicas=2, maxReplicas=6), [2, 3, 4, 5, 6], (45, 60, 120)),
        ("", app(cron()), [0, 1, 4, 5], (None, None, None)),
        ("--partitions 6", app(custom("kafka")), [0, 1, 4, 6], (None, None, None)),
        ("", job(bus()), [0, 50], (0, 30, None)),
    ],
)
def test_ramp_and_time_to_the_maximum(plan, flags, document, ramp, times):
    result = plan(f"explain {flags}", document)
    assert [step["replicas"] for step in result["ramp"]] == ramp
    assert tuple(result["timeToMaxSeconds"].values()) == times


@pytest.mark.parametrize(
    ("document", "sleeps"),
    [
        (app(bus()), True),
        (app(bus(), minReplicas=1), False),
        (app(cpu()), False),
        (app(bus(), cpu()), True),
    ],
)
def test_scales_to_zero(plan, document, sleeps):
    assert plan("explain", document)["scalesToZero"] is sleeps


def test_defaults_are_named(plan):
    definition = plan("explain", app(bus(), pollingInterval=10))["definition"]
    assert definition["defaults"] == ["minReplicas", "cooldownPeriod"]
    assert definition["rules"][0]["defaults"] == ["activation"]


def test_work_after_the_response_does_not_keep_an_app_running(plan):
    page = " ".join(plan.page("explain", app(ingress="Auto", maxReplicas=1)).split())
    assert "Work that goes on after the response does not keep it running" in page
    assert "0 s to 0 s" not in page
    assert "response" not in plan("explain", app(http(), bus()))["behavior"]["stops"]


def test_a_hidden_message_starts_an_execution_at_each_poll(plan):
    rule = custom("azure-queue", identity="system", queueName="work", accountName="shop")
    assert "left hidden still counts" in plan("explain", job(rule))["behavior"]["rules"][0]
    assert "hidden" not in plan("explain", app(rule))["behavior"]["rules"][0]


def test_rules_that_cannot_run_are_not_described_as_running(plan):
    result = plan("explain", app(bus(queueName="")))
    assert (
        "none of the rules will run. Once that is fixed, worker runs 0 to 50" in result["summary"]
    )
    assert (result["behavior"]["wakes"], result["scalesToZero"]) == (None, None)


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (app(ingress="Auto", maxReplicas=1), "0 -> 1, as soon as a replica has started"),
        (app(custom("memory", type="Utilization", value=50)), "it climbs to the maximum"),
        (app(http(6), maxReplicas=45), "[http-target-low]"),
    ],
)
def test_what_surprised_users_on_azure_is_said(plan, document, words):
    assert words in " ".join(plan.page("explain", document).split())
