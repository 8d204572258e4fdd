import pytest

from dev.samples import app, bus, cpu, cron, custom, http, job
from tests.commands.rules import working

GATED = bus(5, activationMessageCount=20)
HUB = working("azure-eventhub", unprocessedEventThreshold=10)
TCP = {"name": "sockets", "tcp": {"metadata": {"concurrentConnections": "100"}}}


def regex(operation):
    return app(bus(10, useRegex="true", operation=operation))


@pytest.mark.parametrize(
    ("document", "flags", "counts", "limit"),
    [
        (app(bus(5)), "--queue-depth 50", [0, 1, 4, 8, 10], "rule"),
        (app(bus()), "--queue-depth 600", [0, 1, 4, 8, 16, 30], "rule"),
        (app(bus()), "--queue-depth 600 --current-replicas 28", [28], "tolerance"),
        (app(bus()), "--queue-depth 12,000", [0, 1, 4, 8, 16, 32, 50], "maxReplicas"),
        (app(bus()), "--queue-depth 1000", [0, 1, 4, 8, 16, 32, 50], "rule"),
        (app(bus()), "--queue-depth 21", [0, 1], "tolerance"),
        (app(bus(5)), "--queue-depth 55 --current-replicas 10", [10], "tolerance"),
        (app(bus(5)), "--queue-depth 56 --current-replicas 10", [10, 12], "rule"),
        (app(bus(5)), "--queue-depth 45 --current-replicas 10", [10], "tolerance"),
        (app(bus(5)), "--queue-depth 44 --current-replicas 10", [10, 9], "rule"),
        (app(bus()), "--queue-depth 0", [0], "rule"),
        (app(bus(), minReplicas=3), "--queue-depth 10", [3], "minReplicas"),
        (app(GATED), "--queue-depth 20", [0], "activation"),
        (app(GATED), "--queue-depth 21", [0, 1, 4, 5], "rule"),
        (app(GATED), "--queue-depth 20 --current-replicas 4", [4, 0], "activation"),
        (app(GATED, minReplicas=1), "--queue-depth 20", [1, 4], "rule"),
        (app(http(100)), "--concurrent-requests 850", [0, 1, 4, 8, 9], "rule"),
        (app(http(100)), "--request-rate 300", [0, 1, 3], "rule"),
        (
            app(ingress="Auto", maxReplicas=10),
            "--request-rate 500",
            [0, 1, 4, 8, 10],
            "maxReplicas",
        ),
        (app(TCP), "--connections 250", [0, 1, 3], "rule"),
        (
            app(http(), cpu()),
            "--request-rate 400 --metric cpu=85 --current-replicas 4",
            [4, 8],
            "rule",
        ),
        (app(cpu()), "--metric cpu=90 --current-replicas 10", [10, 13], "rule"),
        (app(cpu()), "--metric cpu=1", [1], "rule"),
        (app(bus(), cpu()), "--queue-depth 0 --metric cpu=70 --current-replicas 3", [3, 0], "rule"),
        (
            app(custom("memory", type="AverageValue", value="256Mi")),
            "--metric memory=0.75Gi",
            [1, 3],
            "rule",
        ),
        (app(bus(), cron()), "--queue-depth 20 --at 'Mon 09:00'", [0, 1, 4, 5], "rule"),
        (app(working("prometheus", threshold=0.5)), "--metric rule=1.5", [0, 1, 3], "rule"),
        (
            app(working("github-runner", targetWorkflowQueueLength=3)),
            "--queue-depth 2",
            [0],
            "activation",
        ),
        (app(working("gcp-storage")), "--queue-depth 5000", [0, 1, 4, 8, 10], "rule"),
        (app(HUB), "--queue-depth 5000 --partitions 4", [0, 1, 4], "partitions"),
        (app(HUB), "--queue-depth 49 --partitions 4", [0, 1, 4, 5], "rule"),
        (
            app(working("kafka", allowIdleConsumers="true")),
            "--queue-depth 80 --partitions 4",
            [0, 1, 4, 8],
            "rule",
        ),
        (
            app(working("kafka", ensureEvenDistributionOfPartitions="true")),
            "--queue-depth 50 --partitions 12",
            [0, 1, 4, 6],
            "partitions",
        ),
        (app(bus()), "--queue-depth 600 --core-quota 3", [0, 1, 4, 6], "cores"),
        (regex("sum"), "--queue-depth 10 20 31", [0, 1, 4, 7], "rule"),
        (regex("max"), "--queue-depth 10 20 31", [0, 1, 4], "rule"),
        (regex("avg"), "--queue-depth 10 20 31", [0, 1, 2], "rule"),
        (
            app(bus(), http()),
            "--queue-depth 20 --metric web=error --current-replicas 9",
            [9],
            "rule",
        ),
        (job(bus()), "--queue-depth 600", [0, 30], "rule"),
        (job(bus()), "--queue-depth 6000", [0, 50], "maxReplicas"),
        (job(bus(), minExecutions=2), "--queue-depth 60", [2, 5], "rule"),
        (job(bus(1)), "--queue-depth 3 --current-replicas 5", [5], "rule"),
        (job(GATED), "--queue-depth 20", [0], "activation"),
        (job(bus(1, "a"), bus(50, "b")), "--metric a=8 b=100", [0, 2], "rule"),
    ],
)
def test_one_reading(plan, document, flags, counts, limit):
    result = plan(f"what-if {flags}", document)
    assert [step["replicas"] for step in result["timeline"]] == counts
    assert (result["desiredReplicas"], result["limitedBy"]) == (counts[-1], limit)
    assert result["peakReplicas"] == max(counts)
    assert all(step["reason"] for step in result["timeline"])


def test_each_rule_has_its_plain_count(plan):
    flags = "--request-rate 400 --metric cpu=85 --current-replicas 4"
    rules = plan(f"what-if {flags}", app(http(), cpu()))["rules"]
    assert [rule["desiredReplicas"] for rule in rules] == [8, 5]


def test_slow_requests_count_while_in_progress(plan):
    (rule,) = plan("what-if --request-rate 100 --processing-time 4s", app(http()))["rules"]
    assert (rule["reading"], rule["desiredReplicas"], rule["documentedReplicas"]) == (400, 8, 2)


@pytest.mark.parametrize(
    ("document", "flags", "seconds", "capacity"),
    [
        (app(bus(5)), "--queue-depth 50", [0, 30, 45, 60, 75], 105),
        (app(bus(5), pollingInterval=20), "--queue-depth 20 --startup-time 5", [0, 20, 35], 40),
        (app(bus(5)), "--queue-depth 20 --poll-offset 2 --sync-offset 3", [0, 2, 3], 33),
        (app(bus(5)), "--queue-depth 40 --sync-interval 30", [0, 30, 60, 90], 120),
        (app(http()), "--request-rate 200", [0, 0, 15], 45),
        (app(bus()), "--queue-depth 20 --current-replicas 9", [0, 315], 0),
        (app(bus()), "--queue-depth 0 --current-replicas 9", [0, 300], 0),
        (app(bus()), "--queue-depth 0 --current-replicas 9 --last-active 4m", [0, 60], 0),
        (
            app(bus(), cooldownPeriod=86400 * 300),
            "--queue-depth 0 --current-replicas 1",
            [0, 86400 * 300],
            0,
        ),
        (app(GATED), "--queue-depth 20", [0], None),
    ],
)
def test_times(plan, document, flags, seconds, capacity):
    result = plan(f"what-if {flags}", document)
    assert [step["seconds"] for step in result["timeline"]] == seconds
    assert result["timeToCapacitySeconds"] == capacity


def test_an_unread_rule_makes_it_at_least(plan):
    assert (
        "at least 30 replicas" in plan("what-if --queue-depth 600", app(bus(), http()))["summary"]
    )
    assert "at least" not in plan("what-if --queue-depth 600", app(bus()))["summary"]


def test_a_tried_change_comes_with_apply(plan):
    assert plan("what-if --queue-depth 600", app(bus()))["apply"] is None
    result = plan("what-if --queue-depth 600 --max-replicas 12", app(bus()))
    assert (result["desiredReplicas"], result["apply"]["flags"]) == (12, ["--max-replicas", "12"])


@pytest.mark.parametrize(
    ("document", "flags", "words"),
    [
        (app(bus()), "", "--queue-depth for rule 'orders'"),
        (app(http()), "--queue-depth 5", "--request-rate"),
        (app(bus()), "--connections 5", "--queue-depth"),
        (app(cpu()), "--request-rate 5", "--metric cpu=VALUE"),
        (app(bus(), bus(name="mail")), "--queue-depth 5", "--metric orders=VALUE"),
        (app(bus()), "--queue-depth 5 6", "useRegex"),
        (app(bus()), "--queue-depth 5 --metric orders=6", "second reading"),
        (app(bus()), "--metric nope=6", "The rules are: orders"),
        (app(cpu()), "--metric cpu=0.85", "ambiguous"),
        (app(bus()), "--queue-depth 5 --partitions 4", "Event Hubs and Kafka"),
        (app(bus()), "--queue-depth -5", "negative"),
        (app(http()), "--request-rate 5/fortnight", "50/s"),
    ],
)
def test_a_flag_that_does_not_fit(plan, document, flags, words):
    code, message = plan.error(f"what-if {flags}", document)
    assert code == 2
    assert words in message
