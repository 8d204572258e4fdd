import json

import pytest

from dev.samples import app, bus, cron, custom, job
from dev.sandbox import ROOT

CATALOGUE = json.loads((ROOT / "azext_scaleplan/definition/scalers.json").read_text())


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def thresholds(plan, rule):
    (read,) = plan("explain", app(rule))["definition"]["rules"]
    return read["target"], read["activation"]


def test_catalogue_has_the_78_keda_scalers_and_the_platform_rules():
    assert len(CATALOGUE.keys() - {"http", "tcp", "azure-durabletask-scheduler"}) == 78


@pytest.mark.parametrize(
    "rule_type", sorted(CATALOGUE.keys() - {"cron", "forgejo-runner", "selenium-grid"})
)
def test_every_scaler_computes_with_a_target(plan, rule_type):
    flags = f"--scale-rule-type {rule_type} --scale-rule-name r --target 7 --activation 1"
    result = plan(f"what-if {flags} --metric r=60 --current-replicas 1")
    assert result["rules"][0]["desiredReplicas"] == 9
    assert result["desiredReplicas"] == (8 if result["limitedBy"] == "tolerance" else 9)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (custom("azure-servicebus", queueName="q"), (5, 0)),
        (custom("azure-servicebus", queueName="q", messageCount=""), (5, 0)),
        (custom("azure-servicebus", queueName="q", messageCount=" 8 "), (8, 0)),
        (custom("azure-eventhub", eventHubName="h"), (64, 0)),
        (custom("artemis-queue", queueName="q"), (10, 10)),
        (custom("kafka", lagThreshold="05"), (5, 0)),
        (custom("github-runner", targetWorkflowQueueLength=3), (3, 2)),
        (custom("rabbitmq", queueName="q"), (20, 0)),
        (custom("rabbitmq", queueLength=7), (7, 0)),
        (custom("rabbitmq", mode="MessageRate", value=2.5, activationValue=0.5), (2.5, 0.5)),
        (custom("redis-streams", streamLength=9, pendingEntriesCount=3), (9, 0)),
        (custom("redis-streams", consumerGroup="g", streamLength=9, pendingEntriesCount=3), (3, 0)),
        (custom("redis-streams", consumerGroup="g", lagCount=6, activationLagCount=2), (6, 2)),
        (custom("datadog", targetValue=4, activationQueryValue=1), (4, 1)),
        (custom("memory", type="AverageValue", value="512Mi"), (2**29, None)),
        (custom("http", concurrentRequests=30), (30, None)),
        ({"name": "t", "tcp": {"metadata": {"concurrentRequests": "30"}}}, (30, None)),
        ({"name": "h", "http": {}}, (10, None)),
        ({"name": "q", "azureQueue": {"queueName": "q", "queueLength": 12}}, (12, 0)),
        (cron(replicas=6), (6, None)),
    ],
)
def test_effective_thresholds(plan, rule, expected):
    assert thresholds(plan, rule) == expected


@pytest.mark.parametrize(("transport", "rule_type"), [("Auto", "http"), ("Tcp", "tcp")])
def test_no_rules_with_ingress_means_10_within_0_to_10(plan, transport, rule_type):
    document = app(ingress=transport)
    document["properties"]["template"]["scale"] = None
    definition = plan("explain", document)["definition"]
    (rule,) = definition["rules"]
    assert (definition["minReplicas"], definition["maxReplicas"]) == (0, 10)
    assert (rule["name"], rule["type"], rule["target"], rule["implicit"]) == (
        None,
        rule_type,
        10,
        True,
    )


def test_function_app_gets_no_default_rule(plan):
    result = plan("explain", {**app(ingress="Auto"), "kind": "functionapp"})
    assert (result["definition"]["rules"], codes(result)) == ([], ["rules-generated"])


@pytest.mark.parametrize(
    ("document", "code"),
    [
        (app(bus(), minReplicas=5, maxReplicas=2), "min-above-max"),
        (app(bus(), maxReplicas=1001), "limit-out-of-range"),
        (app(bus(), maxReplicas="many"), "limit-out-of-range"),
        (app(bus(), maxReplicas=True), "limit-out-of-range"),
        (app(bus(), pollingInterval=0), "limit-out-of-range"),
        (app(bus("2.5")), "metadata-invalid"),
        (app(bus("0")), "metadata-invalid"),
        (app(bus("05")), "metadata-invalid"),
        (app(bus(), custom("prometheus", query="up")), "metadata-invalid"),
        (app(bus(), {"name": "flat", "type": "cpu"}), "rule-shape-invalid"),
        (app(bus(), bus()), "rule-shape-invalid"),
        (app(bus(), "text"), "rule-shape-invalid"),
        (app(bus(), cron(start="8am")), "cron-invalid"),
        (app(bus(), cron(start="0 0 8 * * *")), "cron-invalid"),
        (app(bus(), cron(start="0 8 * * 7")), "cron-invalid"),
        (app(bus(), cron(timezone="GMT Standard Time")), "cron-invalid"),
        (app(bus(), cron(replicas=0)), "cron-cannot-scale-down"),
    ],
)
def test_a_definition_that_would_not_run_gets_no_prediction(plan, document, code):
    result = plan("explain", document)
    assert codes(result)[0] == code
    assert (result["ladder"], result["ramp"], result["scalesToZero"]) == ([], [], None)
    for line in ("what-if --queue-depth 600", "propose"):
        exit_code, message = plan.error(line, document)
        assert exit_code == 1
        assert result["findings"][0]["message"] in message


def test_a_type_that_keda_lacks_is_named_and_computes_with_a_target(plan):
    document = app(custom("azure-cosmosdb", "feed", lagThreshold=100))
    assert plan("explain", document)["definition"]["rules"][0]["target"] is None
    code, message = plan.error("what-if --queue-depth 600", document)
    assert code == 1
    assert "no scaler of type 'azure-cosmosdb'" in message
    assert "--target" in message
    result = plan("what-if --queue-depth 600 --target 100", document)
    assert (result["desiredReplicas"], codes(result)) == (6, ["unknown-scaler-type"])
    assert result["apply"]["command"] is None
    assert (
        plan("what-if --queue-depth 6 --target 1 --activation 6", document)["desiredReplicas"] == 0
    )


def test_blanked_metadata_is_unknown_and_not_the_default(plan):
    document = app(
        bus("", queueName="", namespace="", activationMessageCount="", identity="system")
    )
    result = plan("explain", document)
    assert (result["definition"]["rules"][0]["target"], codes(result)) == (
        None,
        ["metadata-redacted"],
    )
    assert "--target" in plan.error("what-if --queue-depth 50", document)[1]
    assert "--activation" in plan.error("what-if --queue-depth 50 --target 5", document)[1]
    result = plan("what-if --queue-depth 50 --target 5 --activation 0", document)
    assert result["desiredReplicas"] == 10
    assert result["apply"]["argv"] is result["apply"]["flags"] is None


def test_scheduled_job_is_refused(plan):
    document = job()
    document["properties"]["configuration"] = {"triggerType": "Schedule"}
    assert plan.error("explain", document) == (
        1,
        "importer has the trigger type Schedule. Only event-driven jobs have scale rules.",
    )
